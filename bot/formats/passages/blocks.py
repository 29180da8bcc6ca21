"""A PRD's blocks, found in one pass. A Markdown parser is too slow, and misses the lists that people paste."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from bot.formats.passages.prose import ends_sentence, statements, unwrap
from bot.formats.passages.words import BEFORE_EXCLUSION, EXCLUSION, continues_scenario, is_demand, is_label, step
from bot.text.markdown import tidy

Kind = Literal["heading", "prose", "item", "row", "code", "markup"]

_BOLD_LEVEL = 7
SUMMARY_LEVEL = 8

_MARKER = re.compile(
    r"(?:(?:\\?[-*+–—](?:\s+|$)|[•◦▪▫‣⁃●○■□·・➢➤►✓✔☐☑☒\uf0b7\uf0a7]\s*|o\t)"
    r"|(?P<number>(?:\d{1,6}\\?[.)]|\d{1,3}(?:\.\d{1,3}){1,5}\.?(?=\s+[^\sa-z])|\((?:\d{1,3}|[a-z]|[ivx]{2,4})\)"
    r"|(?:[a-zA-Z]|[ivx]{2,4})\\?[.)])(?:\s+|$)|(?:\d{1,3}[、．）]|（\d{1,3}）|[一二三四五六七八九十]{1,3}、|[①-⑳])(?!\d)\s*))"
    r"(?:\\?\[(?P<tick>[ xX])\\?\](?:\s+|$))?|\[(?P<lone_tick>[ xX])\]\s+"
)
_QUOTE = re.compile(r"(?:>(?![=\d]) ?)+")
_ATX = re.compile(r"(#{1,6})(?:\s+|$|(?<=##)|(?=[^\x00-\x7f]))")
_BOLD = re.compile(r"(\*\*\*?|__)([^*_]{1,80})\1[:：]?")
_RULE = re.compile(r"[-=*_][-=*_ ]{2,}")
_FENCE = re.compile(r"(`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$))(.*)")
_DELIMITER = re.compile(r"[|:\s]*-[-|:\s]*")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_KEY = re.compile(r"([\w-]+):(?: |$)")
_TAGS = r"</?(?:details|summary|h[1-6]|ul|ol|li|p|div|table|thead|tbody|tr|br|hr)(?: [^<>]{0,200}|/)?>"
_TAG = re.compile(f"({_TAGS})")
_PROSE_FENCES = ("", "text", "txt", "plain", "plaintext", "gherkin", "feature", "cucumber")
_METADATA = ("name", "about", "title", "labels", "assignees", "author", "date", "status", "version", "tags", "layout")


@dataclass(frozen=True, slots=True)
class Frame:
    """The table or the code fence that a block is part of."""

    line: int
    head: str
    """A table's header, or a fence's language."""
    margin: str = ""
    """The indent of the block's first line of code."""


@dataclass(slots=True)
class Block:
    """A heading, statement, list item, table row, or piece of code or markup, with the lines that it spans."""

    kind: Kind
    words: str
    line: int
    end_line: int
    depth: int = 0
    """A heading's level, or anything else's indent."""
    marker: str = ""
    """An item's number or tick, which is shown but is no part of its identity."""
    lead: str = ""
    frame: Frame | None = None
    parent: int | None = None
    """The position of the item that it is nested in, or else of the line that introduces it."""


def blocks(text: str) -> list[Block]:
    """Return a PRD's blocks, in order."""
    return _Scanner(tidy(text).split("\n")).scan()


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _unquote(line: str) -> str:
    body = line.lstrip()
    return body[quote.end() :] if body[:1] == ">" and (quote := _QUOTE.match(body)) else line


def _cells(row: str) -> list[str]:
    return [" ".join(cell.split()) for cell in _CELL_EDGE.split(row.strip().removeprefix("|").removesuffix("|"))]


def _shown(marker: re.Match[str]) -> str:
    if not marker.lastgroup:
        return ""
    number = marker["number"].replace("\\", "").strip() + " " if marker["number"] else ""
    return number + ("[x] " if (marker["tick"] or marker["lone_tick"]) in ("x", "X") else "")


class _Scanner:
    """A single pass over a PRD's lines, which collects its blocks.

    Each reader method takes the line at `at`, and returns the next line to read, or 0 if the line is not its kind.
    """

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.found: list[Block] = []
        self.open: Block | None = None
        self.run: list[str] = []
        self.hanging: list[bool] = []
        self.unclosed: set[str] = set()
        self.wrapper = ""

    def scan(self) -> list[Block]:
        at = self._front_matter()
        while at < len(self.lines):
            at = self._read(at)
        self._close()
        return self.found

    def _read(self, at: int) -> int:
        raw = _unquote(self.lines[at])
        line = raw.strip()
        if not line:
            self._close()
            return at + 1
        indent = _indent(raw) if raw[0] != line[0] else 0
        if line[0] in "#`~<-=*_" and (after := self._structure(at, line, indent)):
            return after
        marker = _MARKER.match(line)
        if not marker and "|" in line and (after := self._table(at, line, indent)):
            return after
        self._text(at, line, indent, marker)
        return at + 1

    def _structure(self, at: int, line: str, indent: int) -> int:
        if line[0] == "#":
            return self._heading(at, line)
        if line[0] in "`~":
            return self._fence(at, line, indent)
        if line[0] == "<":
            return self._comment(at, line) or self._html(at, line)
        return self._rule(at, line) or (0 if line[0] in "-=" else self._bold(at, line, indent))

    def _text(self, at: int, line: str, indent: int, marker: re.Match[str] | None) -> None:
        if marker and not (self.open and self._is_mid_sentence(self.open, marker[0], indent)):
            self._close()
            self.open = Block("item", "", at + 1, at + 1, indent, _shown(marker))
            line = line[marker.end() :]
        elif self.open is None:
            self.open = Block("prose", "", at + 1, at + 1, indent)
        if line or not self.run:
            self.run.append(line)
            self.hanging.append(indent > self.open.depth)

    def _is_mid_sentence(self, block: Block, marker: str, indent: int) -> bool:
        """Return whether what looks like a list marker only continues the sentence above.

        Wrapping can bring a dash, or the `30.` that ends a sentence, to the start of a line.
        """
        if (block.kind == "item" and indent <= block.depth) or not self.run[-1][-1:].islower():
            return False
        return len(self.run[-1]) > 50 and bool(re.fullmatch(r"(?:(?:[2-9]|\d\d+)[.)]|—)\s*", marker))

    def _close(self) -> None:
        block, run, hanging = self.open, self.run, self.hanging
        if block is None:
            return
        self.open, self.run, self.hanging = None, [], []
        if len(run) == 1:
            block.words = " ".join(run[0].split())
            self._keep(block)
            return
        for start, end in statements(run, hanging, item=block.kind == "item"):
            words, first, last = unwrap(run[start:end]), block.line + start, block.line + end - 1
            if start:
                depth = block.depth + 1 if hanging[start] else block.depth
                self._keep(Block("prose", words, first, last, depth))
            else:
                self._keep(Block(block.kind, words, first, last, block.depth, block.marker))

    def _keep(self, block: Block) -> None:
        self.found.append(block)
        if ":" in block.words or "：" in block.words:
            block.words, *exclusions = BEFORE_EXCLUSION.split(block.words)
            self.found += (Block("prose", words, block.line, block.end_line, block.depth) for words in exclusions)

    def _add(self, block: Block) -> int:
        self._close()
        self.found.append(block)
        return block.end_line

    def _front_matter(self) -> int:
        lines = self.lines
        if lines[0].strip() != "---" or len(lines) < 3 or not _KEY.match(lines[1]):
            return 0
        end = next((at for at in range(1, len(lines)) if lines[at].strip() == "---"), 0)
        for at in range(1, end):
            if (key := _KEY.match(lines[at])) and key[1] in _METADATA and not is_demand(lines[at]):
                self._add(Block("markup", lines[at].strip(), at + 1, at + 1))
            elif key:
                self._close()
                self._text(at, lines[at].strip(), 0, None)
            elif (after := self._read(at)) > at + 1:
                return after  # a fence, comment or table: this was a rule and not front matter
        self._close()
        return end + 1 if end else 0

    def _heading(self, at: int, line: str) -> int:
        if not (hashes := _ATX.match(line)):
            return 0
        title = line[hashes.end() :]
        if title.rstrip("#").endswith(" "):
            title = title.rstrip("#")
        return self._add(Block("heading", unwrap([title]), at + 1, at + 1, len(hashes[1])))

    def _bold(self, at: int, line: str, indent: int) -> int:
        bold = _BOLD.fullmatch(line)
        if not bold or is_demand(line) or bold[2].endswith((".", "。", "!")) or (indent and self.open):
            return 0
        following = self.lines[at + 1] if at + 1 < len(self.lines) else ""
        if self.run and self.run[-1][-1:].islower() and following[:1].islower():
            return 0  # emphasis that wrapping left alone on a line
        return self._add(Block("heading", unwrap([bold[2]]), at + 1, at + 1, _BOLD_LEVEL))

    def _rule(self, at: int, line: str) -> int:
        if not _RULE.fullmatch(line):
            return 0
        underlines = not line.strip("=") or not line.strip("-")
        if underlines and self.open and self.open.kind == "prose" and len(self.run) == 1:
            title = self.run[0]
            if not ends_sentence(title.rstrip(":：?")) and not is_demand(title):
                self.open, self.run, self.hanging = None, [], []
                return self._add(Block("heading", unwrap([title]), at, at + 1, 1 if line[0] == "=" else 2))
        return self._add(Block("markup", line, at + 1, at + 1))

    def _comment(self, at: int, line: str) -> int:
        """Read an HTML comment. One left open is read as text, or it would hide the requirements after it."""
        if not line.startswith("<!--"):
            return 0
        parts, end = [line], at
        while "-->" not in parts[-1]:
            end += 1
            if end == len(self.lines) or "<!--" in self.lines[end].partition("-->")[0]:
                return 0
            parts.append(self.lines[end])
        parts[-1], _, rest = parts[-1].partition("-->")
        self._add(Block("markup", unwrap(parts) + " -->", at + 1, end + 1))
        if rest := rest.strip():
            self._text(end, rest, 0, _MARKER.match(rest))
        return end + 1

    def _html(self, at: int, line: str) -> int:
        if not _TAG.match(line):
            return 0
        tag = ""
        for piece in filter(None, map(str.strip, _TAG.split(line))):
            if _TAG.fullmatch(piece):
                tag = piece[1:-1].partition(" ")[0]
                self._add(Block("markup", piece, at + 1, at + 1))
            elif tag == "summary" or tag[1:].isdigit():
                level = SUMMARY_LEVEL if tag == "summary" else int(tag[1])
                self._add(Block("heading", unwrap([piece]), at + 1, at + 1, level))
            else:
                self._text(at, piece, 0, None)
        return at + 1

    def _table(self, at: int, line: str, indent: int) -> int:
        below = _unquote(self.lines[at + 1]) if at + 1 < len(self.lines) else ""
        if "|" not in below or not _DELIMITER.fullmatch(below):
            return self._add(Block("row", " | ".join(_cells(line)), at + 1, at + 1, indent)) if line[0] == "|" else 0
        header = _cells(line)
        lead = " | ".join(header)
        plain = all(len(cell) <= 24 for cell in header) and not is_demand(lead) and not re.search(r"\d", lead)
        excluded = {column for column, cell in enumerate(header) if EXCLUSION.match(cell)}
        end = at + 2
        while end < len(self.lines) and "|" in (row := _unquote(self.lines[end]).strip()):
            if row[0] != "|" and (line[0] == "|" or _ATX.match(row)):
                break
            end += 1
        frame = Frame(at + 1, lead)
        kind: Kind = "markup" if (plain and end > at + 2) or is_label(lead) else "row"
        self._add(Block(kind, lead, at + 1, at + 2, indent, frame=frame))
        for number in range(at + 3, end + 1):
            self._row(Block("row", "", number, number, indent, lead=lead, frame=frame), header, excluded)
        return end

    def _row(self, row: Block, header: list[str], excluded: set[int]) -> None:
        cells = _cells(_unquote(self.lines[row.line - 1]))
        apart = [column for column, cell in enumerate(cells) if column in excluded and cell] if excluded else []
        exclusions = [
            replace(row, words=cells[at], lead=header[at], frame=row.frame and Frame(row.frame.line, header[at]))
            for at in apart
        ]
        for column in apart:
            cells[column] = ""
        if header[0][:4].lower() in ("#", "no", "no.", "序号") and cells[0].rstrip(".").isdigit():
            row.marker = cells.pop(0) + " | "
        row.words = " | ".join(cells).strip()
        self.found += (row, *exclusions)

    def _fence(self, at: int, line: str, indent: int) -> int:
        if not (fence := _FENCE.match(line)):
            return 0
        # Only a few lengths are told apart, so that the searches for a missing end stay linear.
        marks, info = fence[1][:5], fence[2].strip()
        if not info and marks == self.wrapper:
            self.wrapper = ""
        elif info.lower() in ("markdown", "md"):
            self.wrapper = marks  # a chat's way to hand over the whole document
        elif end := self._fence_end(at, marks):
            self._close()
            self._code(at + 1, end, indent, info)
            return end + 1
        return self._add(Block("markup" if info.isalpha() or not info else "prose", line, at + 1, at + 1))

    def _fence_end(self, at: int, marks: str) -> int:
        if marks not in self.unclosed:
            for end in range(at + 1, len(self.lines)):
                if marks in self.lines[end] and not _unquote(self.lines[end]).strip().strip(marks[0]):
                    return end
            self.unclosed.add(marks)
        return 0

    def _code(self, start: int, end: int, indent: int, info: str) -> None:
        quoted = self.lines[start - 1].lstrip().startswith(">")
        lines = [(_unquote(line) if quoted else line).rstrip() for line in self.lines[start:end]]
        if info:
            self.found.append(Block("markup" if " " not in info else "code", f"```{info}", start, start, indent))
        edges = _scenario_starts(lines) if info.lower() in _PROSE_FENCES else [0]
        for first, last in zip(edges, [*edges[1:], len(lines)], strict=False):
            if words := "\n".join(lines[first:last]).strip():
                while not lines[first]:
                    first += 1
                line = start + first + 1
                frame = Frame(start, info.partition(" ")[0], lines[first].removesuffix(lines[first].lstrip()))
                self.found.append(Block("code", words, line, line + words.count("\n"), indent, frame=frame))


def _scenario_starts(lines: list[str]) -> list[int]:
    starts, first, previous, above = [0], "", "", ""
    for at, line in enumerate(map(str.strip, lines)):
        following = step(line)
        goes_on = above and continues_scenario(first, previous, following)
        if line and not goes_on and (_opens_statement(above, line) or following in ("title", "given")):
            starts.append(at)
            first = following
        previous, above = following, line
    return starts


def _opens_statement(above: str, line: str) -> bool:
    if not above or _MARKER.match(line) or EXCLUSION.match(line):
        return True
    return above.endswith((".", "。")) and line[0].isalpha() and not line[0].islower()
