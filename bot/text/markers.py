"""State kept in hidden HTML comments: `<!-- wardmote:KIND:VERSION {json} -->`.

Reading a marker says nothing of who wrote it. The caller decides whether to believe the author.
"""

import json
import re
from typing import ClassVar, Self

from pydantic import ValidationError

from bot.domain import Value
from bot.errors import Status
from bot.text.markdown import BLOCKS

_LINE = re.compile(r"<!-- wardmote:([a-z-]+):(\d{1,4}) (\{.*\}) -->\s*")


class Marker(Value):
    kind: ClassVar[str]
    version: ClassVar[int] = 1

    def __str__(self) -> str:
        data = json.dumps(self.model_dump(mode="json", exclude_defaults=True), separators=(",", ":"))
        return f"<!-- wardmote:{self.kind}:{self.version} {re.sub('[<>@]|--', _escape, data)} -->"

    @classmethod
    def read(cls, body: str) -> Self | None:
        """The marker of this kind, where it is a block of its own. A copy in a quote or in code is not one."""
        prefix = f"<!-- wardmote:{cls.kind}:{cls.version} "
        if prefix not in body:
            return None
        for token in BLOCKS.parse(body):
            if token.type == "html_block" and token.level == 0 and token.content.startswith(prefix):
                match = _LINE.fullmatch(token.content)
                try:
                    return cls.model_validate_json(match[3]) if match else None
                except ValidationError:
                    return None
        return None


def _escape(match: re.Match[str]) -> str:
    return "".join(f"\\u{ord(character):04x}" for character in match[0])


class RunMarker(Marker):
    """Says which run a comment of the bot's belongs to."""

    kind = "run"

    key: str
    status: Status | None = None
    """None while the run is going."""
    part: int = 1
    summary: str = ""
    """The result in a few lines, for later commands to take as context."""


class CancelMarker(Marker):
    """Stops every run on its issue that was asked for before it."""

    kind = "cancel"

    at: str
    by: str | None = None
    comment: int | None = None

    def covers(self, at: str, comment: int | None) -> bool:
        """GitHub's times are in whole seconds, so comment ids break a tie."""
        return at < self.at or (at == self.at and (not self.comment or (comment or 0) < self.comment))
