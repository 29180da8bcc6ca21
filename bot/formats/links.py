"""The issues that a text refers to, and what a pull request's description says that it closes or reverts."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from markdown_it.token import Token

from bot.domain import IssueRef
from bot.text.budget import TooComplex
from bot.text.markdown import REFERENCES, tidy

_LONGEST_REFERENCE = 300
_REPO = r"[\w-]{1,39}/(?!\.+[/#])[\w.-]{1,100}"
_REFERENCE = (
    rf"(?:(?P<repo>{_REPO})?#|gh-|https?://(?:www\.)?(?P<host>[\w.:-]{{1,100}})/(?P<linked>{_REPO})/(?:issues|pull)/)"
    r"(?P<number>\d{1,9})\b"
)
_CLOSES = re.compile(
    rf"(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?: ?:[ \t]*|[ \t]+){_REFERENCE}", re.I | re.A
)
_REVERTS = re.compile(rf"\breverts?:?[ \t]+{_REFERENCE}", re.I | re.A)
# A reference starts a word, and is not the end of a path. People also write `#1/#2` and `PR#3`.
_MENTIONS = re.compile(rf"(?:(?<![\w./-])|(?<!\w)(?=#)|(?<=\bpr)(?=#)|(?<=\bissue)(?=#)){_REFERENCE}", re.I | re.A)
_REVERTS_COMMIT = re.compile(r"\breverts commit ([0-9a-f]{7,40})\b")
_HTML = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<(pre|code)\b.*?(?:</\1>|\Z)|<[^<>]*>")


def mentioned_in(text: str, repo_url: str) -> list[IssueRef]:
    """Return the issues and pull requests that a text refers to, outside code and HTML comments."""
    return [ref for ref in _references(_MENTIONS, text, repo_url) if ref.number]


def closed_by(body: str, repo_url: str) -> list[IssueRef]:
    """Return the issues that a description says it closes.

    Each issue needs a keyword of its own, outside code and HTML comments.
    """
    return _references(_CLOSES, body, repo_url)


def reverted_pulls(body: str, repo_url: str) -> list[IssueRef]:
    return _references(_REVERTS, body, repo_url)


def reverted_commits(text: str) -> list[str]:
    return list(dict.fromkeys(_REVERTS_COMMIT.findall(text)))


def _references(pattern: re.Pattern[str], body: str, repo_url: str) -> list[IssueRef]:
    here = urlsplit(repo_url.lower())
    found = (
        IssueRef(repo=(match["repo"] or match["linked"] or here.path[1:]).lower(), number=int(match["number"]))
        for match in pattern.finditer(_words(tidy(body)).replace("\u00a0", " "))
        if (match["host"] or here.netloc).lower() == here.netloc
    )
    return list(dict.fromkeys(found))


def _words(body: str) -> str:
    """Return what a description shows. One that is too complex to parse is taken as typed, code and all."""
    try:
        return "\n".join(map(_shown, REFERENCES.parse(body)))
    except TooComplex:
        return body


def _shown(block: Token) -> str:
    return _HTML.sub(" ", block.content) if block.type == "html_block" else "".join(_inline(block.children or []))


def _inline(tokens: list[Token]) -> Iterator[str]:
    """Yield the words of inline tokens, with a link's address before its text."""
    for token in tokens:
        if token.type == "text":
            yield token.content
        elif token.type == "link_open":
            yield str(token.attrs["href"])[:_LONGEST_REFERENCE] + " "
        elif token.type in ("code_inline", "softbreak", "hardbreak"):
            yield "\n"
