"""Keeps a document's own words from being read as Markdown."""

import re

_NUMBER_SIGN = re.compile(r"^ *#(?= [a-z])")  # a typed "# Goals" is still the heading that its author meant
_COMMENT = re.compile(r"^ *<!--")


def escaped(block: str) -> str:
    """Return a paragraph or an item so that it is not cut as a heading or a comment, as "# of seats" would be."""
    return _COMMENT.sub("`<!--`", _NUMBER_SIGN.sub(r"\\#", block))
