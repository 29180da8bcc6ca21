"""Bills a request by the documented rules of the prompt cache, at four characters a token."""

import hashlib
import json

from tests.standins.wire import schema_of

SHORTEST_CACHED = 512
_LOOK_BACK = 20
_IMAGE_CHARACTERS = 4 * 1_600


class PromptCache:
    def __init__(self):
        self._kept = set()

    def bill(self, body):
        """Return a request's usage, and the entries that it writes once its reply begins."""
        ends = list(_prefixes(body))
        marks = [place for place, (_, size, is_marked) in enumerate(ends) if is_marked and size >= SHORTEST_CACHED]
        total = ends[-1][1]
        if not marks:
            return {"input_tokens": total, "cache_read_input_tokens": None, "output_tokens": 1}, set()
        in_reach = (end for mark in marks for end in ends[max(0, mark - _LOOK_BACK) : mark + 1])
        read = max((size for name, size, _ in in_reach if name in self._kept), default=0)
        marked = ends[marks[-1]][1]
        cached = {"cache_read_input_tokens": read, "cache_creation_input_tokens": marked - read}
        usage = {"input_tokens": total - marked, "output_tokens": 1} | {kind: n for kind, n in cached.items() if n}
        return usage, {ends[mark][0] for mark in marks}

    def keep(self, entries):
        self._kept |= entries


def _prefixes(body):
    """Yield for each block the name of the prefix that ends with it, that prefix's tokens, and whether it is marked."""
    tools = json.dumps(body["tools"]) if "tools" in body else ""
    system = str(body.get("system", ""))
    name = hashlib.sha256(json.dumps([body["model"], schema_of(body), tools, system]).encode())
    tokens, waiting = 0, len(tools + system)
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            bare = json.dumps({key: value for key, value in block.items() if key != "cache_control"})
            name.update(bare.encode())
            size = (
                _IMAGE_CHARACTERS
                if block["type"] == "image"
                else len(block.get("text") or block.get("content") or bare)
            )
            tokens, waiting = tokens + (waiting + size) // 4, 0
            yield name.hexdigest(), tokens, "cache_control" in block
