"""What an editor's export leaves in a PRD that asks for nothing: front matter, contents, spacers and pictures."""

import html
import re
from collections.abc import Sequence

from bot.formats.passages.blocks import Block
from bot.formats.passages.words import EXCLUSION, is_demand
from bot.text.image_data import LEFT_OUT
from bot.text.markdown import tidy

_HEADING_ID = re.compile(r"\{#[^{}]*\}$")
_PICTURE = re.compile(
    rf"!\[(?P<alt>[^\[\]]*)\](?:\[image\d+\]|\(<?{LEFT_OUT}[^()]*\))"
    rf"|\[[^\[\]]+\]: <?{LEFT_OUT}>?|<img\b(?=[^<>]*?{LEFT_OUT})[^<>]*>|{LEFT_OUT}"
)
_ENTITY = re.compile(r"&#?\w{1,10};")
_ENTRY = re.compile(r"[*_]*\[((?:\\.|[^\[\]\\])+)\]\(#\S*\)[*_]*(?: \d{1,4})?")
_NUMBERING = re.compile(r"^[\d. ]+")
_PAGE = re.compile(r"[. ]+\d{1,4}$")
LEADER = re.compile(r"(?<![.…])(?:…|\.[. ])[.… ]{3,200}+(?:\d{1,4}|[ivx]{1,5})\**$")
"""The row of dots and the page's number that end a line in a table of contents."""
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n((?:.*\n){1,200}?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"([\w.-]+(?: [\w.-]+){0,2})(?::(?: |$)| = )(.*)")
_METADATA_KEY = re.compile(
    r"(?i)(?:^|[_. -])(?:id|url|by|at|time|date|title|name|description|owners?|authors?|reviewers?|team|status|source"
    r"|tags|type|category|created|updated)$"
)
_CONTENT_KEY = re.compile(r"goal|requirement|scope|criteri|feature|stor(?:y|ies)|constraint|problem|task", re.I)


def residue(found: Sequence[Block], text: str) -> list[bool]:
    """Return, for each block of a text, whether it is only left over from an export."""
    titles = {_bare(block.words) for block in found if block.kind == "heading"}
    typed_contents = _typed_contents(found)
    metadata = _metadata_lines(tidy(text))
    return [
        (block.line in metadata and block.end_line in metadata)
        or block.words in typed_contents
        or (block.kind != "code" and (is_blank_or_picture(block.words) or _is_contents_entry(block.words, titles)))
        for block in found
    ]


def plain_title(heading: str) -> str:
    """Return a heading without its emphasis, escapes, pictures and `{#id}`."""
    words = _PICTURE.sub("", _HEADING_ID.sub("", heading)).replace("**", "")
    return " ".join(re.sub(r"\\(?=[^\w\s])", "", words).split()).strip("*_ ")


def is_blank_or_picture(words: str) -> bool:
    """Return whether a text shows only spaces and embedded pictures. A picture's caption may still ask for much."""
    if not ("&" in words or "[image" in words or LEFT_OUT in words or "{#" in words):
        return False
    rest = _PICTURE.sub(lambda picture: picture[0] if is_demand(picture["alt"] or "") else "", words)
    rest = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _HEADING_ID.sub("", rest))
    return not any(map(str.isalnum, rest))


def _is_contents_entry(words: str, titles: set[str]) -> bool:
    entry = _ENTRY.fullmatch(words) if "](#" in words else None
    if entry is None:
        return False
    title = _bare(entry[1])
    return title in titles or _PAGE.sub("", title) in titles


def _typed_contents(found: Sequence[Block]) -> set[str]:
    """Return the lines that end in dots and a number, if most name a part of the text. Otherwise they list values."""
    leaders = {
        block.words: LEADER.search(block.words[-250:]) for block in found if block.words[-1:] in "0123456789ivx*"
    }
    titles = {words: _bare(words.removesuffix(leader[0])) for words, leader in leaders.items() if leader}
    parts = {_bare(block.words) for block in found} if titles else set()
    return set(titles) if sum(title in parts for title in titles.values()) * 2 > len(titles) else set()


def _bare(title: str) -> str:
    return _NUMBERING.sub("", plain_title(title[:400])).rstrip(" :").casefold()


def _metadata_lines(text: str) -> set[int]:
    """Return the numbers of the lines of front matter, apart from the fields in which someone wrote a requirement."""
    front = _FRONT_MATTER.match(text)
    if front is None:
        return set()
    fields: list[list[tuple[int, str]]] = []
    for number, line in enumerate(front[2].split("\n"), 2):
        if _FIELD.match(line):
            fields.append([(number, line)])
        elif fields and line[:1] in ("", " ", "\t", "-", "#", "["):
            fields[-1].append((number, line))
        else:
            return set()  # prose between two rules
    is_all = not text[front.end() :].strip()
    metadata = [field for field in fields if not _may_ask([line for _, line in field], is_all=is_all)]
    return {number for field in metadata for number, _ in field} | {1, front[2].count("\n") + 2}


def _may_ask(lines: Sequence[str], *, is_all: bool) -> bool:
    """Return whether a field may hold a requirement. `is_all` says that the file has nothing but its front matter."""
    key, value = re.split(r":| = ", lines[0], maxsplit=1)
    if any(is_demand(line) or line.startswith("#") for line in lines) or EXCLUSION.match(key.replace("_", " ")):
        return True
    if _METADATA_KEY.search(key):
        return False
    words = re.findall(r"[^\W\d_]{2,}(?= |[.,]?$)", value) if value.strip()[:1] not in "[{" else []
    return bool(_CONTENT_KEY.search(key)) or (len(words) > 1 and not is_all)
