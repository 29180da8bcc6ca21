"""A PRD cut into passages: each list item, table row, paragraph or scenario, with its place and a lasting id."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.domain import Value
from bot.errors import UsageError
from bot.formats.drafts import without_sources
from bot.formats.passages.blocks import SUMMARY_LEVEL, Block, Frame, Kind, blocks
from bot.formats.passages.ids import ids
from bot.formats.passages.prose import ends_sentence
from bot.formats.passages.residue import is_blank_or_picture, residue
from bot.formats.passages.words import is_demand, is_filler, is_label
from bot.text.image_data import without_image_data, without_wrapped_image_data

MAX_BYTES = 2_000_000
TOO_LARGE = f"The PRD is larger than the limit of {MAX_BYTES:,} bytes. Divide it into smaller documents."

_CONTEXT_LIMIT = 160
_PLAIN_LEVEL = SUMMARY_LEVEL + 1
_LINE = re.compile(r"\S[^\r\n]*")
_ANCHOR_LINK = re.compile(r"\[([^\[\]]+)\]\(#[^()]*\)")


class Passage(Value):
    """One list item, table row, paragraph or scenario of a PRD."""

    id: str
    text: str
    section: str
    """The headings above it, joined by ` > `."""
    line: int
    end_line: int
    lead: str = ""
    """The context that explains it: its table's header, its parent item, or the line that introduces it."""
    filler: bool = False
    """Whether it is text that can hold no requirement, such as markup or a placeholder."""
    kind: Kind = "prose"
    frame: Frame | None = None
    parent: str = ""
    """The id of the item that it is nested in, or else of the line that introduces it."""


def decode(data: bytes, name: str) -> str:
    """Return a PRD file's text. Raise a `UsageError` that names the file if it is not UTF-8 text."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"Line {line} of `{name}` is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"`{name}` holds NUL bytes, so it is not UTF-8 text. Save the file as UTF-8.")
    return text


def cut(text: str, *, most_pieces: int = MAX_BYTES, keep_residue: bool = False) -> list[Passage]:
    """Cut a PRD into its passages, in order. Raise `UsageError` if it is too large.

    `most_pieces` limits both the lines that hold text and the blocks, as the time goes by these more than by bytes.
    With `keep_residue`, what an export left behind is not filler, as in plans that were made before it was.
    """
    text = without_sources(without_wrapped_image_data(text))
    if len(text) > MAX_BYTES or len(text.encode(errors="surrogatepass")) > MAX_BYTES:
        raise UsageError(TOO_LARGE)
    too_many = UsageError(f"The PRD has more than {most_pieces:,} lines or items. Divide it into smaller documents.")
    if len(_LINE.findall(text)) > most_pieces:
        raise too_many
    found = blocks(text)
    if len(found) > most_pieces:
        raise too_many
    written = [block.words for block in found]  # an id comes from all that was written, so that it never changes
    if without_image_data(text) != text:
        for block in found:
            _drop_image_data(block)
    _add_leads(found)
    placed = list(_outline(found, [False] * len(found) if keep_residue else residue(found, text)))
    places = [(section, found[at].lead) for at, section, _ in placed]
    names = dict(zip((at for at, _, _ in placed), ids([written[at] for at, _, _ in placed], places), strict=True))
    return [_passage(found[at], names[at], section, filler, names) for at, section, filler in placed]


def _passage(block: Block, name: str, section: str, filler: bool, names: dict[int, str]) -> Passage:
    return Passage(
        id=name,
        text=(block.marker + block.words).rstrip(),
        section=section,
        line=block.line,
        end_line=block.end_line,
        lead=block.lead,
        filler=filler,
        kind=block.kind,
        frame=block.frame,
        parent="" if block.parent is None else names.get(block.parent, ""),
    )


def _drop_image_data(block: Block) -> None:
    block.words, block.lead = without_image_data(block.words), without_image_data(block.lead)
    if block.frame:
        block.frame = replace(block.frame, head=without_image_data(block.frame.head))


def _short(text: str) -> str:
    return text if len(text) <= _CONTEXT_LIMIT else text[: _CONTEXT_LIMIT - 1] + "…"


def _introduces(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def _add_leads(found: list[Block]) -> None:
    parents: list[int] = []
    intro, intro_at, reach = "", 0, 0
    for at, block in enumerate(found):
        if block.kind == "markup":
            continue
        while parents and (block.kind == "heading" or found[parents[-1]].depth >= block.depth):
            parents.pop()
        if block.kind == "heading" or (block.kind == "prose" and not parents and block.line != reach):
            intro = ""
        opens = block.kind == "prose" and not parents and (_introduces(block.words) or is_label(block.words))
        block.lead = "" if opens else _short(block.lead or (found[parents[-1]].words if parents else intro))
        if parents or (intro and not opens):
            block.parent = parents[-1] if parents else intro_at
        if opens:
            intro = block.words if len(block.words) <= _CONTEXT_LIMIT else "…" + block.words[1 - _CONTEXT_LIMIT :]
            intro_at = at
        if block.kind == "item":
            parents.append(at)
        reach = block.end_line + 1 if block.kind == "prose" else 0


def _outline(found: list[Block], left_over: list[bool]) -> Iterator[tuple[int, str, bool]]:
    """Yield the position of each block that is a passage, with its section and whether it is filler."""
    titles = [block.words for block in found if block.kind == "heading"]
    known, plain = set(titles), len(titles) <= 1
    fillers = [is_left_over or _is_filler(block, known) for block, is_left_over in zip(found, left_over, strict=True)]
    path: list[tuple[int, str]] = [(0, "")]
    for at, block in enumerate(found):
        level = block.depth if block.kind == "heading" else 0
        if plain and block.kind == "prose" and _is_plain_heading(found, at):
            level = _PLAIN_LEVEL
        closes = level or (block.words == "</details>" and SUMMARY_LEVEL)
        while closes and path[-1][0] >= closes:
            path.pop()
        section = path[-1][1]
        if not level:
            if block.words or block.marker:
                yield at, section, fillers[at]
            continue
        if block.words and (block.kind != "heading" or _stands_alone(found, fillers, left_over, at)):
            yield at, section, fillers[at] or is_label(block.words) or block.words.endswith("?")
        title = _short(block.words.rstrip(":：") or block.words)
        path.append((level, f"{section} > {title}" if section and title else section or title))


def _is_filler(block: Block, titles: set[str]) -> bool:
    words = block.words
    if block.kind in ("markup", "code"):
        return block.kind == "markup"
    if words[:1] == "[" and (link := _ANCHOR_LINK.fullmatch(words)):
        return link[1] in titles  # a table of contents
    return is_filler(words) or (block.kind == "prose" and _introduces(words) and is_label(words))


def _stands_alone(found: list[Block], fillers: list[bool], left_over: list[bool], at: int) -> bool:
    """Return whether a heading must be a passage, because no passage under it would carry what it says."""
    heading = found[at]
    if len(heading.words) > _CONTEXT_LIMIT:
        return True
    end = at + 1
    while end < len(found) and found[end].kind != "heading":
        if heading.depth == SUMMARY_LEVEL and found[end].words == "</details>":
            return True
        if not fillers[end]:
            return False
        end += 1
    if end < len(found) and found[end].depth > heading.depth and found[end].words:
        return False
    prompted = any(
        block.words.startswith("<!--")
        or (block.kind != "markup" and block.words and not (is_left_over and is_blank_or_picture(block.words)))
        for block, is_left_over in zip(found[at + 1 : end], left_over[at + 1 : end], strict=True)
    )
    return not prompted or is_demand(heading.words)


def _is_plain_heading(found: list[Block], at: int) -> bool:
    """Guess whether a line without markup is a heading. As it is only a guess, the line also stays a passage."""
    block = found[at]
    if len(block.words) > 40 or block.depth or at + 1 == len(found) or not block.words[:1].isalpha():
        return False
    if _introduces(block.words) or is_label(block.words):
        return _introduces(block.words) or not ends_sentence(block.words)
    following = found[at + 1]
    if following.kind == "prose" and not ends_sentence(following.words):
        return False
    if at and found[at - 1].kind == "prose" and not ends_sentence(found[at - 1].words):
        return False
    return not ends_sentence(block.words) and block.words.count(" ") < 4 and not is_demand(block.words)
