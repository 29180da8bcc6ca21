"""HTML as Markdown, through Beautiful Soup and markdownify."""

import email
import email.policy
import re
import warnings
from itertools import zip_longest
from typing import Any

from bs4 import BeautifulSoup, Tag, UnicodeDammit
from markdownify import MarkdownConverter

from bot.errors import UsageError
from bot.formats.documents import editors, tables
from bot.formats.documents.literal import escaped
from bot.formats.passages.words import is_demand
from bot.text.image_data import without_image_data
from bot.text.templates import fence_for

MAX_TAGS = 200_000

_UNSEEN = ["title", "script", "style", "template", "noscript", "svg", "nav", "del", "iframe"]
_BLOCKS = ["header", "footer", "main", "aside", "figure", "figcaption", "details", "summary", "dt", "dd", "center"]
_WIDEST_SPAN = 100
_POWER = re.compile(r"[-−]?\d+")
_LONGEST_ICON_NAME = 20
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")


def decoded(data: bytes) -> str:
    """Return a page's text, in UTF-8 or else in the encoding that it declares."""
    return UnicodeDammit(data, is_html=True, user_encodings=["utf-8"]).unicode_markup or ""


def from_archive(data: bytes) -> str:
    """Return the page in a web archive. Confluence's "Export to Word" writes one, and calls it `.doc`."""
    parts = email.message_from_bytes(data, policy=email.policy.default).walk()
    page = next(part for part in parts if part.get_content_type() == "text/html").get_payload(decode=True)
    return decoded(page) if isinstance(page, bytes) else ""


def as_markdown(page: str, name: str) -> str:
    """Return what a page shows as Markdown, without its pictures, styles and navigation."""
    if page.count("<") > 2 * MAX_TAGS:
        raise UsageError(f"`{name}` has more than {MAX_TAGS:,} elements. Divide it into smaller documents.")
    with warnings.catch_warnings(action="ignore"):  # that a page looks like XML, or like a file's name
        soup = BeautifulSoup(without_image_data(page), "lxml")
    editors.normalise(soup)
    for tag in soup.find_all(_UNSEEN):
        tag.extract()
    for tag in soup.find_all(_BLOCKS):
        tag.name = "div"
    for table in soup.find_all("table"):
        _unwrap_if_layout(table)
    for listing in soup.find_all("ol"):
        items = listing.find_all("li", recursive=False)
        if items[1:] or listing.has_attr("start"):  # a list of one is part of a longer one, whose count is not known
            for number, item in enumerate(items, _number(listing, "start")):
                item["data-number"] = str(number)
    text = _Converter(heading_style="atx", wrap=True, wrap_width=None, escape_asterisks=False, escape_underscores=False)
    return _INVISIBLE.sub("", text.convert_soup(soup)).replace("\xa0", " ").strip() + "\n"


class _Converter(MarkdownConverter):
    """Writes each element so that it is cut well, and so that exporting the document again gives the same words."""

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("href", ""))
        if "_noformat" in parent_tags or not text.strip() or "\n" in text.strip():
            return text
        if address == editors.CONTENTS:
            return f"[{text.strip()}](#)"
        if not address.startswith(("http://", "https://")) or text.strip() == address:
            return text
        return text.replace(text.strip(), f"[{text.strip()}]({address.replace(' ', '%20')})")

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        caption = str(el.get("alt", ""))
        return f" {caption} " if is_demand(caption) and "generated" not in caption else ""

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return "[x] " if el.get("type") == "checkbox" and el.has_attr("checked") else ""

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"^{text}" if _POWER.fullmatch(text) else text  # or 10 to the 6th would read as 106

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        title = " ".join(text.replace("**", "").split())
        return f"\n\n{'#' * min(n, 6)} {title}\n\n" if title and "_inline" not in parent_tags else f" {title} "

    def convert_p(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        is_plain = parent_tags.isdisjoint({"_inline", "_noformat"})
        return str(super().convert_p(el, escaped(text) if is_plain else text, parent_tags))  # type: ignore[misc]

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not text.strip():
            return ""
        marker = f"{el['data-number']}. " if el.has_attr("data-number") else "- "
        if "_inline" in parent_tags:
            return f" {marker.replace('-', '•')}{text.strip()} "
        text = escaped(text)
        if text.lstrip().startswith(("# ", "##", "```", "|")):  # an item that only numbers a block
            return f"\n\n{text}\n\n"
        margin = "    " * _number(el, editors.LEVEL, 0)
        if el.parent and el.parent.parent and el.parent.parent.name in ("ul", "ol"):  # a list directly in a list
            margin += "    " * len(el.parent.find_parents(["ul", "ol"]))
        return margin + marker + text.strip().replace("\n", f"\n{margin}    ") + "\n"

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags or not text.strip():
            return f" {text} "
        language = re.search(r"language-([\w+-]+)", f"{el.get('class')} {el.code and el.code.get('class')}")
        code, fence = text.strip("\n"), fence_for(text)
        return f"\n\n{fence}{language[1] if language else ''}\n{code}\n{fence}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    convert_th = convert_td

    def process_tag(self, node: Tag, parent_tags: Any = None) -> str:
        if node.name == "table":
            return self._table(node)
        return str(super().process_tag(node, parent_tags))  # type: ignore[misc]

    def _table(self, table: Tag) -> str:
        """Return a table in which a cell that spans rows is repeated in each, so that every row stands alone."""
        rows = _rows(table)
        grid: list[dict[int, str]] = [{} for _ in rows]
        for at, row in enumerate(rows):
            column = 0
            for cell in _cells(row):
                while column in grid[at]:
                    column += 1
                text = self._inside(cell)
                width = min(max(_number(cell, "colspan"), 1), _WIDEST_SPAN)
                for below in grid[at : at + max(_number(cell, "rowspan"), 1)]:
                    below.update({column + right: text if at == 0 or not right else "" for right in range(width)})
                column += width
        cells = [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in grid]
        has_header = bool(rows) and all(cell.name == "th" for cell in _cells(rows[0]))
        if cells[2:] and _heads_two_rows(rows[0]):
            names = zip_longest(cells[0], cells[1], fillvalue="")
            cells[:2] = [[" ".join(dict.fromkeys(name.replace("**", "") for name in both)) for both in names]]
        caption = self._inside(table.caption) if table.caption else ""
        return f"\n\n{caption}\n\n{tables.as_markdown(cells, has_header=has_header)}\n\n"

    def _inside(self, cell: Tag) -> str:
        return self.process_tag(cell, {"_inline"}).strip() or _icon_name(cell)


def _icon_name(cell: Tag) -> str:
    """Return the name of the icon in a cell, such as the tick that says which plan has a feature."""
    name = str(cell.img.get("alt", "")) if cell.img else ""
    return name if len(name) <= _LONGEST_ICON_NAME and "." not in name else ""


def _rows(table: Tag) -> list[Tag]:
    return [row for row in table.find_all("tr") if row.find_parent("table") is table]


def _cells(row: Tag) -> list[Tag]:
    return list(row.find_all(["td", "th"], recursive=False))


def _heads_two_rows(first: Tag) -> bool:
    """Return whether a table's first row groups some columns, whose own names are in the row below."""
    spans = {(_number(cell, "rowspan"), _number(cell, "colspan") > 1) for cell in _cells(first)}
    return spans == {(2, False), (1, True)}


def _unwrap_if_layout(table: Tag) -> None:
    """Turn a table that only boxes or places other blocks into those blocks."""
    rows = _rows(table)
    if table.find(["table", "h1", "h2"]) or all(len(_cells(row)) < 2 for row in rows):
        for tag in (table, *rows, *(cell for row in rows for cell in _cells(row))):
            tag.name = "div"


def _number(tag: Tag, attribute: str, default: int = 1) -> int:
    value = str(tag.get(attribute, "")).strip()
    return int(value) if value.isdecimal() and len(value) < 6 else default
