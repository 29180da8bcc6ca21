"""Reads the lines and the ruled tables of a PDF's pages, through pdfplumber."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pdfplumber
from pdfminer.pdfdocument import PDFEncryptionError
from pdfplumber.page import Page
from pdfplumber.table import Table
from pdfplumber.utils.exceptions import PdfminerException
from pdfplumber.utils.text import extract_words

from bot.errors import UsageError
from bot.formats.documents import layout
from bot.formats.documents.layout import Grid, Line, Sheet
from bot.formats.passages.prose import unwrap

MAX_PAGES = 200

_Object = dict[str, Any]
"""A character, word or shape, as pdfplumber gives it."""

_BOLD = re.compile(r"bold|black|heavy|demi|cmbx", re.IGNORECASE)
_FIXED_WIDTH = re.compile(r"mono(?!type)|courier|consolas|menlo|cmtt", re.IGNORECASE)
_UNKNOWN = re.compile(r"\(cid:\d+\)")
_PADDING = re.compile(r"(?<=\() | (?=[,.)](?:\W|$))")  # around inline code
_RIGHT_TO_LEFT = "\u0590-\u065f\u066a-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RUN_TO_THE_LEFT = re.compile(rf"[{_RIGHT_TO_LEFT}](?:[ ,.'-]*[{_RIGHT_TO_LEFT}])*")
_RUN_TO_THE_RIGHT = re.compile(rf"[^\W{_RIGHT_TO_LEFT}](?:[ ,.:/'-]*[^\W{_RIGHT_TO_LEFT}])*")
_GLYPH_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")  # radicals, ligatures and joined letters
_LINES_OF_A_COLUMN = 8


def as_markdown(data: bytes, name: str) -> str:
    """Return the text of a PDF as Markdown. Raise `UsageError` if it holds none, or needs a password."""
    try:
        with pdfplumber.open(io.BytesIO(data)) as document:
            if len(document.pages) > MAX_PAGES:
                raise UsageError(f"`{name}` has more than {MAX_PAGES} pages. Divide it into smaller documents.")
            sheets = layout.without_running_lines([_sheet(page) for page in document.pages])
    except PdfminerException as error:
        cause = error.args[0]
        if isinstance(cause, PDFEncryptionError):
            raise UsageError(f"`{name}` is protected by a password. Save a copy without one.") from None
        raise cause from None
    text = layout.as_markdown(sheets)
    if not any(sheet.pieces for sheet in sheets) or text.count("\ufffd") * 10 > len(text):
        raise UsageError(
            f"`{name}` holds no text that can be read, as in a scan. Export it from its editor, or run OCR on it first."
        )
    return text


def _sheet(page: Page) -> Sheet:
    chars = list({(c["text"], round(c["x0"]), round(c["top"])): c for c in page.chars if _is_level(c)}.values())
    grids = []
    for table in page.filter(_is_not_shading).find_tables():
        if grid := _grid(table, chars):
            grids.append(grid)
            chars = [char for char in chars if not _is_in(char, table.bbox)]
    dots = [shape for shape in (*page.curves, *page.rects) if 2 < shape["width"] < 7 and 2 < shape["height"] < 7]
    rows, in_columns = _rows(_words(chars), page.width)
    lines = (_line(row, dots) for row in rows)
    pieces: list[Line | Grid] = [*(line for line in lines if line.text.strip()), *grids]
    if not in_columns:
        pieces.sort(key=lambda piece: piece.top)
    is_picture = any(image["width"] * image["height"] > page.width * page.height / 4 for image in page.images)
    sheet = Sheet(page.page_number, page.height, pieces, is_picture)
    page.close()
    return sheet


def _is_level(char: _Object) -> bool:
    """Return whether a character is not set at a slant, as a watermark is."""
    across, up = char["matrix"][:2]
    return not 0.2 * abs(across) < abs(up) < 5 * abs(across)


def _is_not_shading(shape: _Object) -> bool:
    """Return whether a shape may be a table's rule. The edges of a filled box would cut a cell into several."""
    return bool(shape["object_type"] != "rect" or shape["stroke"] or min(shape["width"], shape["height"]) < 3)


def _is_in(char: _Object, box: Sequence[float]) -> bool:
    return bool(box[0] <= (char["x0"] + char["x1"]) / 2 < box[2] and box[1] <= _middle(char) < box[3])


def _middle(shape: _Object) -> float:
    return float(shape["top"] + shape["bottom"]) / 2


def _words(chars: list[_Object]) -> list[_Object]:
    return extract_words(chars, use_text_flow=True, return_chars=True, x_tolerance_ratio=0.15)


def _rows(words: list[_Object], width: float) -> tuple[list[list[_Object]], bool]:
    """Return the words of each line, and whether the page has columns, which are read in the order of their drawing."""
    drawn: list[list[_Object]] = []
    for word in words:
        if drawn and abs(_middle(word) - _middle(drawn[-1][-1])) < word["height"] / 2:
            drawn[-1].append(word)
        else:
            drawn.append([word])
    long = [row for row in drawn if row[-1]["x1"] - row[0]["x0"] > width / 4]
    left, right = sum(row[-1]["x1"] < width * 0.52 for row in long), sum(row[0]["x0"] > width * 0.48 for row in long)
    if min(left, right) >= _LINES_OF_A_COLUMN:
        return drawn, True
    levels: list[list[_Object]] = []
    for row in sorted(drawn, key=lambda row: _middle(row[-1])):
        if levels and _middle(row[-1]) - _middle(levels[-1][-1]) < 4:
            levels[-1] += row
        else:
            levels.append(row)
    return [sorted(level, key=lambda word: word["x0"]) for level in levels], False


def _line(words: list[_Object], dots: Sequence[_Object] = ()) -> Line:
    chars = [char for word in words for char in word["chars"]]
    letters = [char for char in chars if char["text"].isalnum()] or chars
    size = Counter(round(char["size"] * 2) / 2 for char in letters).most_common(1)[0][0]
    text, first = _spelt(words[0]), words[0]
    for before, word in pairwise(words):
        touches = abs(word["x0"] - before["x1"]) <= word["height"] / 10
        text += (_between(before["chars"][-1], word["chars"][0]) if touches else " ") + _spelt(word)
    text = _in_reading_order(text)
    is_code = all(_FIXED_WIDTH.search(str(char["fontname"])) for char in letters)
    if not is_code:
        text = _PADDING.sub("", text)
    # Browsers draw a bullet as a shape.
    if any(0 < first["x0"] - dot["x1"] < 20 and first["top"] < _middle(dot) < first["bottom"] for dot in dots):
        text = f"• {text}"
    return Line(
        text=_UNKNOWN.sub("\ufffd", text).replace("\0", "\ufffd").replace("\u200b", ""),
        left=first["x0"],
        right=words[-1]["x1"],
        top=min(char["top"] for char in letters),
        size=size,
        is_bold=all(_BOLD.search(str(char["fontname"])) for char in letters),
        is_code=is_code,
    )


def _spelt(word: _Object) -> str:
    chars = word["chars"]
    return str(chars[0]["text"]) + "".join(_between(before, char) + char["text"] for before, char in pairwise(chars))


def _between(before: _Object, char: _Object) -> str:
    """Return a caret before a raised digit that follows a digit, or 10 to the 6th would read as 106."""
    is_raised = char["size"] < before["size"] and before["bottom"] - char["bottom"] > before["size"] / 4
    return "^" if is_raised and before["text"].isdigit() and char["text"].isdigit() else ""


def _in_reading_order(printed: str) -> str:
    """Return a line as it was typed. A PDF holds Arabic and Hebrew as they are seen: from the left, in glyphs."""
    if sum(map(len, _RUN_TO_THE_LEFT.findall(printed))) * 2 > len(printed):
        typed = _RUN_TO_THE_RIGHT.sub(lambda run: run[0][::-1], printed[::-1])
    else:
        typed = _RUN_TO_THE_LEFT.sub(lambda run: run[0][::-1], printed)
    return _GLYPH_FORMS.sub(lambda glyphs: unicodedata.normalize("NFKC", glyphs[0]), typed)


def _grid(table: Table, chars: list[_Object]) -> Grid | None:
    """Return a table's cells, with one that spans rows repeated in each, or None if the rules only draw a box."""
    inside = [char for char in chars if _is_in(char, table.bbox)]
    lefts, tops = (sorted({cell[side] for cell in table.cells}) for side in (0, 1))
    rows: list[list[list[str]]] = [[[] for _ in lefts] for _ in tops]
    placed: set[int] = set()
    for cell in table.cells:
        own = [char for char in inside if id(char) not in placed and _is_in(char, cell)]
        placed.update(map(id, own))
        lines = [_line(row).text for row in _rows(_words(own), float("inf"))[0]]
        for row, top in zip(rows, tops, strict=True):
            if cell[1] <= top < cell[3]:
                row[lefts.index(cell[0])] = lines
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    has_lost_text = any(id(char) not in placed and char["text"].strip() for char in inside)
    if len(columns) < 2 or has_lost_text:
        return None
    if len(rows) == 1 and len({len(column[0]) for column in columns}) == 1:  # no rules between the rows
        return Grid([list(row) for row in zip(*(column[0] for column in columns), strict=True)], table.bbox[1])
    return Grid([[unwrap(lines) for lines in row] for row in zip(*columns, strict=True)], table.bbox[1])
