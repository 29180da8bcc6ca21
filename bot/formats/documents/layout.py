"""Finds the headings, lists and paragraphs of printed pages, which say only where each line is and how it is set."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.formats.documents import tables
from bot.formats.documents.literal import escaped
from bot.formats.passages.prose import ends_sentence, unwrap
from bot.formats.passages.residue import LEADER
from bot.formats.passages.words import is_demand, is_label
from bot.text.templates import fence_for

_MARGIN = 0.12
"""The share of a page's height, at its top and at its foot, in which running lines are looked for."""
_BULLET = re.compile(r"[•◦▪▫‣⁃●○■□·➢➤►❖✓✔☐\ue000-\uf8ff]\s*|[-–*o§] ")
_NUMBER = re.compile(r"(?:\d{1,3}(?:\.\d{1,3})+\.?(?= [^a-z])|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]) |\d{1,3}、")
_LABEL = re.compile(r"[A-Z]{1,5}-?\d[\d.]*[:：]")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page\W*)?(?:\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,4})?\W*")
_FEWEST_CONTENTS_ENTRIES = 3


@dataclass(frozen=True)
class Line:
    """A line of print. Lengths are in points, from the page's top left corner."""

    text: str
    left: float
    right: float
    top: float
    size: float
    is_bold: bool = False
    is_code: bool = False


@dataclass(frozen=True)
class Grid:
    """The cells of a table, or of its part on one page."""

    rows: list[list[str]]
    top: float


@dataclass(frozen=True)
class Sheet:
    """What is printed on one page, in reading order."""

    number: int
    height: float
    pieces: list[Line | Grid]
    has_picture: bool = False


def without_running_lines(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Return the pages without their numbers, and without the headers and footers that most of them repeat."""
    body = _body_size(sheets)
    pages: dict[tuple[str, int], set[int]] = defaultdict(set)
    for sheet in sheets:
        for line in _in_margins(sheet):
            for key in _running_keys(line, sheet, body):
                pages[key].add(sheet.number)
    kept = []
    for sheet in sheets:
        running = [
            line
            for line in _in_margins(sheet)
            if _PAGE_NUMBER.fullmatch(line.text)
            or any(len(pages[key]) >= max(2, len(sheets) * 0.4) for key in _running_keys(line, sheet, body))
        ]
        kept.append(replace(sheet, pieces=[piece for piece in sheet.pieces if piece not in running]))
    return kept


def _in_margins(sheet: Sheet) -> list[Line]:
    lines = (piece for piece in sheet.pieces if isinstance(piece, Line))
    return [line for line in lines if not _MARGIN < line.top / sheet.height < 1 - _MARGIN]


def _running_keys(line: Line, sheet: Sheet, body: float) -> Iterator[tuple[str, int]]:
    """Yield what a line has in common with itself on other pages: its place, and its words but the page number."""
    if is_demand(line.text) or _BULLET.match(line.text):
        return
    place = round(line.top / 4)
    yield line.text, place
    if line.size <= body:  # a larger "Story 2" on the second page is a heading
        for number in re.finditer(r"\d{1,4}", line.text):
            yield f"{line.text[: number.start()]}<{int(number[0]) - sheet.number}>{line.text[number.end() :]}", place


def _lines(sheets: Sequence[Sheet]) -> list[Line]:
    return [piece for sheet in sheets for piece in sheet.pieces if isinstance(piece, Line)]


def _body_size(sheets: Sequence[Sheet]) -> float:
    sizes: Counter[float] = Counter()
    for line in _lines(sheets):
        sizes[line.size] += 1 if line.is_code else len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 0


def as_markdown(sheets: Sequence[Sheet]) -> str:
    """Return the pages as one Markdown text, in which paragraphs and tables go on over the ends of pages."""
    style = _Style(sheets)
    blocks: list[list[Line] | Grid | str] = []
    for sheet in sheets:
        if sheet.has_picture and not sheet.pieces:
            blocks.append(f"(Page {sheet.number} of the PDF is a picture, and was not read.)")
        for at, piece in enumerate(sheet.pieces):
            last = blocks[-1] if blocks else None
            if isinstance(piece, Grid):
                if at == 0 and isinstance(last, Grid) and len(last.rows[0]) == len(piece.rows[0]):
                    _go_on(last, piece)
                else:
                    blocks.append(Grid(list(piece.rows), piece.top))
            elif piece.text in style.contents:
                continue
            elif LEADER.search(piece.text):
                blocks.append(piece.text)
            elif isinstance(last, list) and style.continues(last, piece):
                last.append(piece)
            else:
                blocks.append([piece])
    return "\n\n".join(style.written(block) for block in blocks) + "\n"


def _go_on(table: Grid, rest: Grid) -> None:
    """Add the part of a table that is on the next page, which may repeat the header and start within a row."""
    rows = rest.rows[1:] if rest.rows[0] == table.rows[0] else rest.rows
    if rows and not rows[0][0]:
        table.rows[-1] = [unwrap(halves) for halves in zip(table.rows[-1], rows[0], strict=True)]
        rows = rows[1:]
    table.rows.extend(rows)


class _Style:
    """How one document is set: its usual size of type, its margins and the sizes of its headings."""

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        lines = _lines(sheets)
        self.body = _body_size(sheets)
        self.levels = sorted({line.size for line in lines if line.size > self.body * 1.1}, reverse=True)
        self.right = sorted(line.right for line in lines)[len(lines) * 19 // 20] if lines else 0
        self.is_typed = sum(line.is_code for line in lines) > len(lines) * 0.8
        texts = {line.text for line in lines}
        entries = {text for text in texts if (cut := text.rpartition(" "))[0] in texts and cut[2].isdecimal()}
        entries = {text for text in entries if not is_demand(text) and int(text.rpartition(" ")[2]) <= len(sheets)}
        self.contents = entries if len(entries) >= _FEWEST_CONTENTS_ENTRIES else set()
        """The lines that repeat a heading with the number of its page."""
        self.indents: list[float] = []
        """Where the items start that the next one may be nested in."""

    def continues(self, block: Sequence[Line], line: Line) -> bool:
        """Return whether a line belongs to the paragraph, item, heading or code above it."""
        last = block[-1]
        step = line.top - last.top  # it is negative at the top of a page or a column
        if self._is_code(block[0]):
            return self._is_code(line) and step < 4 * line.size
        if _BULLET.match(line.text) or _NUMBER.match(line.text) or _LABEL.match(line.text):
            return False
        if abs(line.size - last.size) > 1 and not line.is_code:
            return False
        if _BULLET.fullmatch(last.text):
            return True
        if step > 2.1 * line.size:
            return step < 2.8 * line.size and line.text[:1].islower() and not ends_sentence(last.text)
        word = line.text.split()[0] if line.text.isascii() else line.text[:2]
        is_full = last.right + (len(word) + 2) * line.size * 0.6 > self.right
        if ends_sentence(last.text):
            is_title = line.is_bold or is_label(line.text)
            return is_full and 0 < step < 1.7 * line.size and line.left >= last.left - 2 and not is_title
        is_alike = line.is_bold == last.is_bold
        return (line.text[:1].islower() and not line.is_code) or (is_full and (is_alike or last.is_bold))

    def written(self, block: list[Line] | Grid | str) -> str:
        """Return a block as Markdown."""
        if isinstance(block, str):
            return block
        if isinstance(block, Grid):
            return tables.as_markdown(block.rows)
        first = block[0]
        if self._is_code(first):
            edge = min(line.left for line in block)
            code = "\n".join(" " * round((line.left - edge) / (0.6 * line.size or 1)) + line.text for line in block)
            return f"{fence_for(code)}\n{code}\n{fence_for(code)}"
        text = re.sub(r"(?<=\w-)\n(?=\w)", "", "\n".join(line.text for line in block))
        text, bullet = unwrap([text]), _BULLET.match(text)
        is_title = len(text) < 120 and not bullet and not text.endswith((".", "。", ","))
        if is_title and (first.size in self.levels or all(line.is_bold for line in block)):
            self.indents = []
            level = self.levels.index(first.size) + 1 if first.size in self.levels else 6
            return f"{'#' * min(level, 6)} {text}" if level < 6 or not is_demand(text) else text
        self.indents = [left for left in self.indents if left < first.left - 4]
        margin = "    " * len(self.indents)
        if bullet or _NUMBER.match(text):
            self.indents.append(first.left)
        return margin + (f"- {escaped(text[bullet.end() :])}" if bullet else escaped(text))

    def _is_code(self, line: Line) -> bool:
        return line.is_code and not self.is_typed and not _BULLET.match(line.text)
