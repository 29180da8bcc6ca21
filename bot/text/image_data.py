"""Takes embedded pictures out of a text. Editors export them as `data:` URLs, which no model should pay to read."""

import re

LEFT_OUT = "data:…"
"""What stands where a `data:` URL stood."""

_TYPE = r"(?:;[\w=.-]{1,40}){0,3}"
_BASE64 = r"[A-Za-z0-9+/=]"
# A payload of a few characters is an example in someone's sentence, and stays.
_ON_ONE_LINE = re.compile(
    rf"data:(?:[\w.+/-]{{0,100}}{_TYPE};base64, ?[\w+/=%-]{{32,}}+"
    rf"|image/[\w.+-]{{1,40}}{_TYPE},(?:<svg\b(?:(?!data:|</svg>).)*+</svg>|[^\s\"()<>]{{32,}}+))",
    re.IGNORECASE | re.ASCII,
)
_WRAPPED = re.compile(
    rf"data:[\w.+/-]{{0,100}}{_TYPE};base64,{_BASE64}*+(?:\r?\n[ \t]*+{_BASE64}{{40,}}+)++"
    rf"(?:\r?\n[ \t]*+{_BASE64}*+(?=[\"')>]))?",
    re.IGNORECASE,
)
_BREAK = "\ufdd0"  # a noncharacter, which Unicode keeps for a program's own use


def without_image_data(text: str) -> str:
    """Return the text without the contents of its `data:` URLs. Every other word stays on its line."""
    return _ON_ONE_LINE.sub(LEFT_OUT, without_wrapped_image_data(text))


def without_wrapped_image_data(text: str) -> str:
    """Return the text without the contents of those `data:` URLs that run over several lines."""
    marked, count = _WRAPPED.subn(lambda url: LEFT_OUT + _BREAK * url[0].count("\n"), text)
    if not count:
        return text
    return "\n".join(line.replace(_BREAK, "") + "\n" * line.count(_BREAK) for line in marked.split("\n"))
