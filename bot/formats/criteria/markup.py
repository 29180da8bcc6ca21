"""Turns the HTML and the Jira markup that people paste into an issue into Markdown."""

import re

from bot.text.markdown import tidy

END = "·"
"""The title of the heading that stands for the end of a `<details>`."""

# Each of these first matches a code span, which is kept as it is.
_SPAN = r"(?P<span>`[^`\n]*`)"
_COMMENT = re.compile(rf"(?s){_SPAN}|<!--.*?(?:-->|\Z)")
_HEADING = re.compile(
    rf"(?i){_SPAN}|<(?:h(?P<level>[1-6])|summary)\b[^<>]*>(?P<title>.{{0,200}}?)</(?:h[1-6]|summary)>"
)
_BLOCK_TAG = re.compile(rf"(?i){_SPAN}|<(?P<tag>/?(?:[uo]l|li|p|div|details|hr|table|tbody|t[rdh]))(?:\s[^<>]*|/)?>")
_TABLE = re.compile(r"(?is)^ {0,3}<table\b(?:(?!<table\b).)*?</table>", re.MULTILINE)
_ROW = re.compile(r"(?i)<tr\b[^<>]*>")
_CELL = re.compile(r"(?i)<t[dh]\b[^<>]*>")
_TABLE_END_TAG = re.compile(r"(?i)</(?:t[rdh]|thead|tbody|table)>|<tbody>")
_HAS_HEADING = re.compile(r"(?i)<h[1-6]\b|\n#{1,6} ")
_JIRA_HEADING = re.compile(r"(?m)^h([1-6])\. +")
_JIRA_ITEM = re.compile(r"(?m)^ ?(?:#|\*[*#]+) +")
_QUOTE = re.compile(r"(?m)(?:^>.*\n?)+")
_PLACE_IN_A_PRD = re.compile(r"> — (?:.*, )?\[?(?:lines? \d+(?:–\d+)?|in the PRD)(?:\]\(\S+\))?(?: \([^()]*\))? *")
_BLOCKS = {"li": "\n- ", "/details": f"\n\n###### {END}\n\n", "hr": "\n\n---\n\n"}


def without_comments(body: str) -> str:
    """Return the text without its HTML comments."""
    return _COMMENT.sub(lambda match: match["span"] or "", tidy(body))


def without_quotes_of_a_prd(body: str) -> str:
    """Return the text without what `/split-prd` quoted in it, as a PRD has headings for criteria of its own."""

    def kept(quote: re.Match[str]) -> str:
        return "" if _PLACE_IN_A_PRD.fullmatch(quote[0].rstrip("\n").rpartition("\n")[2]) else quote[0]

    return _QUOTE.sub(kept, tidy(body)) if "> — " in body else body


def as_markdown(body: str) -> str:
    """Return the text with its headings, lists and tables in Markdown."""
    text = without_comments(body).replace("\u00a0", " ")
    if _JIRA_HEADING.search(text):
        text = _JIRA_HEADING.sub(lambda match: f"\n{'#' * int(match[1])} ", _JIRA_ITEM.sub("* ", text))
    if "<" not in text:
        return text
    text = _HEADING.sub(_heading, _TABLE.sub(_table, text))
    return "\n".join(map(_without_block_tags, text.split("\n")))


def _heading(match: re.Match[str]) -> str:
    return match["span"] or f"\n\n{'#' * int(match['level'] or 6)} {re.sub('<[^<>]*>', '', match['title'])}\n\n"


def _table(match: re.Match[str]) -> str:
    """Return an HTML table as a Markdown one. A table that only lays out a page, with headings in it, is left."""
    _, *pieces = _ROW.split(_TABLE_END_TAG.sub("", match[0]))
    rows = [[_cell(cell) for cell in _CELL.split(piece)[1:]] for piece in pieces]
    width = max(map(len, rows), default=0)
    if not width or _HAS_HEADING.search(match[0]):
        return match[0]
    has_header = "<th" in pieces[0].lower() or "<b>" in pieces[0].lower()
    header = rows.pop(0) if has_header else []
    lines = [[*header, *[""] * (width - len(header))], ["-"] * width, *rows]
    return "\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + "\n\n"


def _cell(html: str) -> str:
    return html.strip().replace("|", "\\|").replace("\n", "<br>")


def _without_block_tags(line: str) -> str:
    if line.startswith("|"):  # a table's row must stay one line
        return _BLOCK_TAG.sub(lambda match: match["span"] or "<br>", line)
    if not any(match["tag"] for match in _BLOCK_TAG.finditer(line)):
        return line
    return _BLOCK_TAG.sub(lambda match: match["span"] or _BLOCKS.get(match["tag"].lower(), "\n"), line)
