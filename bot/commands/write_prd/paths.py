"""Tells the path at the start of the command's text from the words after it."""

import re

from bot.errors import UsageError

_LONGEST = 200
_FIRST_WORD = re.compile(r"""[ \t]*(?:[`"“']([^`"”'\n]+\.\w+)[`"”']|(\S+?))[:,.]?(?=\s|$)""")
_MARKDOWN = re.compile(r"\.(?:md|markdown)$", re.IGNORECASE)
_OTHER_FILE = re.compile(r"[\w./-]+(?:/|\.(?:txt|rst|adoc|html?|docx?|pdf))", re.IGNORECASE)


def path_and_words(text: str) -> tuple[str, str]:
    """Return the Markdown file that the text starts with, as it was typed, and the rest. Either may be empty."""
    first = _FIRST_WORD.match(text)
    word = (first[1] or first[2]) if first else ""
    if first and _MARKDOWN.search(word) and "://" not in word:
        return word, text[first.end() :].strip()
    return "", text.strip()


def check_no_other_file(words: str) -> None:
    """Raise UsageError if all that was typed is a folder, or a document that is not Markdown."""
    if _OTHER_FILE.fullmatch(words.strip("`\"'")):
        raise UsageError("The PRD is written in Markdown. Name a file that ends in `.md`: `/write-prd docs/prd.md`.")


def in_repository(typed: str) -> str:
    """Return a typed path as git spells it. Raise UsageError if no file of the repository can have it."""
    parts = [part for part in typed.replace("\\", "/").split("/") if part not in ("", ".")]
    path = "/".join(parts)
    is_outside = any(part.lower() in ("..", ".git", "~") for part in parts)
    if is_outside or len(path) > _LONGEST or re.search(r"""[\x00-\x1f:*?"<>|`\[\]]""", path):
        raise UsageError("The PRD needs a plain path inside the repository, such as `docs/prd.md`.")
    return path
