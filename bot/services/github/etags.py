"""GitHub's recent answers, kept so that a repeated read can ask whether anything has changed.

An answer of 304 costs nothing of the rate limit. GitHub is asked every time, so nothing stale is ever used.
"""

import json
import threading
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

PAGE_SIZE = 100
_MOST_CHARACTERS = 16_000_000
_LARGEST_ANSWER = 1_000_000
_OVERHEAD = 3_000  # an entry's key and headers


@dataclass(frozen=True)
class Response:
    """GitHub's answer to one request."""

    status: int
    headers: Mapping[str, str]
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


class Answers:
    """The latest answers that have an ETag, up to a fixed size in all. Threads may share it."""

    def __init__(self) -> None:
        self._kept = LRUCache[Hashable, Response](_MOST_CHARACTERS, lambda response: len(response.text) + _OVERHEAD)
        self._lock = threading.Lock()

    def get(self, request: Hashable) -> Response | None:
        with self._lock:
            return self._kept.get(request)

    def keep(self, request: Hashable, response: Response) -> None:
        """Keep an answer, if a 304 would later show that all of it still holds."""
        is_small = len(response.text) <= _LARGEST_ANSWER
        if response.status == 200 and "etag" in response.headers and is_small and not _is_full_last_page(response):
            with self._lock:
                self._kept[request] = response


def _is_full_last_page(response: Response) -> bool:
    """Return whether a list could gain another page without this one's ETag changing."""
    is_last = 'rel="next"' not in response.headers.get("link", "")
    return is_last and response.text.startswith("[") and len(response.json()) >= PAGE_SIZE
