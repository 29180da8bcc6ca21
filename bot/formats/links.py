"""The issues that a text refers to, and what a pull request's description says that it closes or reverts."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from markdown_it.token import Token

from bot.domain import IssueRef
from bot.text.budget import BoundedMarkdown, TooComplex
from bot.text.markdown import GITHUB, REFERENCES, tidy

_LONGEST_REFERENCE = 300
_REPO = r"[\w-]{1,39}/(?!\.+[/#])[\w.-]{1,100}"
_REFERENCE = (
    rf"(?:(?P<repo>{_REPO})?#|gh-|https?://(?:www\.)?(?P<host>[\w.:-]{{1,100}})/(?P<linked>{_REPO})/(?:issues|pull)/)"
    r"(?P<number>\d{1,9})\b"
)
_KEYWORD = r"(?<![\w-])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?: ?:[ \t]*|[ \t]+)"
_CLOSES = re.compile(rf"{_KEYWORD}{_REFERENCE}", re.I | re.A)
_TICKET = (
    r"[\[(]?(?:(?P<url>https?://[^\s<>`]{1,300})"
    r"|(?P<key>(?-i:[A-Z][A-Z0-9_]{1,9})-[1-9]\d{0,6}|AB#\d{1,9})(?![\w-]|\.\d))[\])]?"
)
_CLOSES_TICKET = re.compile(rf"{_KEYWORD}{_TICKET}", re.I | re.A)
_NEXT_TICKET = re.compile(rf"(?:,? and |, ?| & | ){_TICKET}", re.I | re.A)
_MAY_NAME_TICKET = re.compile(r"-\d|://|AB#")
_TRACKER_URL = re.compile(
    r"(?i)/(?:browse|issues?)/(?P<key>[a-z][a-z0-9_]{1,9}-\d+)|[?&]selectedIssue=|/(?:issues|work_items|tickets?)/\d"
    r"|show_bug\.cgi|/_workitems/|//(?:[\w-]+\.)*(?:asana\.com|shortcut\.com|trello\.com|clickup\.com|notion\.so)/"
)
# These are shaped like a ticket's key, and name a standard, an advisory or a lint rule.
_NOT_A_PROJECT = frozenset(
    """
    AES ANSI ASCII BASE BSD CP CRC CVE CWE DSA ECMA ES EUC FIPS GH GHSA GMT GPL AGPL LGPL HTTP IEC IEEE IPV ISO JSR KOI8
    LATIN MD MPL PEP PKCS PYSEC RFC RSA RUSTSEC SHA SHA2 SHA3 SSL TLS UCS UTC UTF WCAG WIN WINDOWS X86 GPT
    """.split()  # noqa: SIM905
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


def tickets_closed_by(body: str, repo_url: str) -> list[str]:
    """Return the keys or addresses of what a description says it closes in other trackers, such as `SHOP-12`."""
    if not _MAY_NAME_TICKET.search(body):
        return []
    text, here = _words(tidy(body), GITHUB).replace("\u00a0", " "), urlsplit(repo_url.lower()).netloc
    found, position = [], 0
    while match := _CLOSES_TICKET.search(text, position):
        while match:
            found.append(_ticket(match, here))
            position = match.end()
            match = _NEXT_TICKET.match(text, position)
    return list(dict.fromkeys(filter(None, found)))


def _ticket(match: re.Match[str], here: str) -> str:
    if key := match["key"]:
        return "" if key.partition("-")[0] in _NOT_A_PROJECT else key
    url = match["url"].rstrip(".,;:)]")
    tracker = _TRACKER_URL.search(url)
    if not tracker or url.lower().split("/")[2].removeprefix("www.") == here:
        return ""
    return tracker["key"].upper() if tracker["key"] else url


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


def _words(body: str, parser: BoundedMarkdown = REFERENCES) -> str:
    """Return what a description shows. One that is too complex to parse is taken as typed, code and all."""
    try:
        return "\n".join(map(_shown, parser.parse(body)))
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
