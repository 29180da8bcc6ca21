"""Writes a grid of cells as a Markdown table."""

from collections.abc import Sequence

from bot.formats.passages.words import is_label

_LONGEST_COLUMN_NAME = 40


def as_markdown(rows: Sequence[Sequence[str]], *, has_header: bool = False) -> str:
    """Return the rows as a table. Unless `has_header` says so, the first row heads it only if it reads like a header.

    Rows of one cell at the top are the table's title, and go above it.
    """
    grid = [[" ".join(cell.split()) for cell in row] for row in rows if any(map(str.strip, row))]
    start = 0
    while start < len(grid) and len(set(filter(None, grid[start]))) == 1 and grid[start][0]:
        start += 1
    titles, grid = [row[0] for row in grid[:start]], grid[start:]
    width = max(map(len, grid), default=0)
    lines = [_line([*row, *[""] * (width - len(row))]) for row in grid]
    if grid[1:] and (has_header or _names_columns(grid[0])):
        lines[:1] = [lines[0].replace("**", ""), _line(["---"] * width)]
    return "\n\n".join([*titles, "\n".join(lines)])


def _names_columns(row: Sequence[str]) -> bool:
    if any(len(cell) > _LONGEST_COLUMN_NAME for cell in row):
        return False
    # Two columns are as often a list of names and values, whose first row says as much as any other.
    return len(row) > 2 or all(cell.startswith("**") for cell in row) or is_label(" ".join(row))


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
