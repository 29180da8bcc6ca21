"""A file's lines without what does not run, each at its own number."""

import re

from bot.analysis.languages.base import find
from bot.analysis.syntax.reader import language_of, prose
from bot.analysis.syntax.trees import parse

_ONE_LINE_STRING = r"""(?P<kept>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
_COMMENT = re.compile(
    r"(?<![\w*./])/\*[\s\S]*?(?:\*/|\Z)|<!--[\s\S]*?(?:-->|\Z)|^=begin\b[\s\S]*?(?:^=end|\Z)"
    rf"|(?<![^\s;,)])(?:#(?![\[!{{]|include|define)|//|-- ).*|{_ONE_LINE_STRING}",
    re.MULTILINE,
)
_LONG_STRING = re.compile(rf"(?P<fence>\"\"\"|'''|`)[\s\S]*?(?:(?P=fence)|\Z)|{_ONE_LINE_STRING}")


def without_comments(path: str, text: str) -> list[str]:
    """Return the lines without comments and docstrings. Where the language is not covered, their marks tell."""
    if (language := language_of(path)) is None:
        return without_marked_comments(text)
    root = parse(language.grammar, text)
    blanks = [node.replace("\n" * node.text().count("\n")) for node in find(root, prose(language))]
    return ("\n" * root.range().start.line + root.commit_edits(blanks) if blanks else text).split("\n")


def without_marked_comments(text: str) -> list[str]:
    """Return the lines without what starts like a comment in any common language. Nothing is parsed."""
    return _COMMENT.sub(_blank, text).split("\n")


def without_long_strings(lines: list[str]) -> list[str]:
    """Return the lines without the strings that are in triple quotes or backticks."""
    return _LONG_STRING.sub(_blank, "\n".join(lines)).split("\n")


def _blank(found: re.Match[str]) -> str:
    return found["kept"] or "\n" * found[0].count("\n")
