"""An issue's title and body as the one text that its criteria are read from."""

import re

_OPENS_A_BLOCK = re.compile(r"(?i)\s*(?:```|~~~|<[?!]|<(?:pre|script|style|textarea)\b)")


def titled(title: str, body: str) -> str:
    """Return the body below its title. A title is plain text, so nothing that it opens may enclose the body."""
    title = title.replace("<!--", "<\\!--")
    escape = "\\" if _OPENS_A_BLOCK.match(title) else ""
    return f"{escape}{title}\n\n{body}"
