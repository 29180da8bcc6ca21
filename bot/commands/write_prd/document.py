"""A draft as headings and statements, which can be changed one at a time while all else stays as it was typed."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from bot.domain import Value
from bot.formats.drafts import SOURCE
from bot.text.markdown import tidy
from bot.text.markers import digest
from bot.text.safe import JOINER

OUTSIDER = "(no write access)"

_HEADLINE = 300
_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_ITEM = re.compile(r" ?(?:[-*+]|\d{1,9}[.)])[ \t]+")
_FENCE = re.compile(r"[ \t]*(?:- )?(`{3,}+(?!.*`)|~{3,})")
_PARTS = re.compile(
    r"<kbd>(?P<kind>.*?)</kbd>(?:(?<!assumption</kbd>) \[?`(?P<name>[^`]+)`(?:\]\((?P<url>\S+)\))?)?(?P<rest>.*)</sub>"
)


class Source(Value):
    """A line below a statement that says where it came from."""

    kind: str
    name: str = ""
    """A person's login, a place in a file, or a question's number."""
    url: str = ""
    text: str = ""


@dataclass(eq=False)
class Block:
    """A heading, or a statement with its sources. A statement is a list item, or else any block that a person added."""

    raw: str
    is_spaced: bool = False
    """Whether a blank line comes before it."""

    @property
    def level(self) -> int:
        """A heading's level, or 0 for a statement."""
        return len(heading[1]) if (heading := _HEADING.match(self.raw)) else 0

    @property
    def is_item(self) -> bool:
        return bool(_ITEM.match(self.raw))

    @property
    def wording(self) -> str:
        """Its Markdown without its sources."""
        return SOURCE.sub("", self.raw).rstrip()

    @property
    def text(self) -> str:
        """What it says, without its list marker or the marks of a heading."""
        wording = self.wording.replace(JOINER, "")
        if heading := _HEADING.match(wording):
            return heading[2].strip()
        first, _, rest = wording.partition("\n")
        return f"{_ITEM.sub('', first, count=1)}\n{dedent(rest)}".strip() if self.is_item else wording

    @property
    def headline(self) -> str:
        """The start of its text, for a list of changes."""
        first = self.text.partition("\n")[0][:_HEADLINE]
        return first if first == self.text else f"{first} …"

    @property
    def digest(self) -> str:
        """A digest of its words, which wrapping them anew does not change."""
        return digest(self.text.split())[:6]

    @property
    def sources(self) -> list[Source]:
        found = (_PARTS.search(" ".join(line.replace(JOINER, "").split())) for line in SOURCE.findall(self.raw))
        return [
            Source(kind=p["kind"], name=p["name"] or "", url=p["url"] or "", text=p["rest"].lstrip(": "))
            for p in found
            if p
        ]

    @property
    def is_assumption(self) -> bool:
        return any(source.kind == "assumption" for source in self.sources)

    @property
    def is_by_hand(self) -> bool:
        """Whether a person wrote or edited it in the draft, which settles it."""
        kinds = {source.kind for source in self.sources}
        return not kinds or ("by hand" in kinds and "assumption" not in kinds)

    @property
    def is_maintainers(self) -> bool:
        """Whether a maintainer wrote it by hand, or it rests on a maintainer's words."""
        return self.is_by_hand or any(s.kind == "said" and not s.text.startswith(OUTSIDER) for s in self.sources)

    def with_lines(self, lines: Collection[str], *, instead: bool = False) -> str:
        """Return its Markdown with these sources below the ones that it has, or `instead` of them."""
        margin = " " * (len(item[0]) if (item := _ITEM.match(self.raw)) else 0)
        return "\n".join([self.wording if instead else self.raw, *(f"{margin}- {line}" for line in lines)])


@dataclass
class Document:
    """A draft. Each statement keeps the name that it had when the draft was read, such as `S3`."""

    blocks: list[Block] = field(default_factory=list)
    names: dict[str, Block] = field(default_factory=dict)

    @classmethod
    def read(cls, markdown: str) -> "Document":
        blocks = list(_blocks(tidy(markdown).strip().split("\n")))
        statements = (block for block in blocks if not block.level)
        return cls(blocks, {f"S{number}": block for number, block in enumerate(statements, 1)})

    @property
    def markdown(self) -> str:
        lines = []
        for above, block in zip([None, *self.blocks], self.blocks, strict=False):
            if above and (block.is_spaced or not (above.is_item and block.is_item)):
                lines.append("")
            lines.append(block.raw)
        return "\n".join(lines) + "\n"

    @property
    def title(self) -> str:
        return self.blocks[0].text if self.blocks and self.blocks[0].level == 1 else ""

    @property
    def statements(self) -> list[Block]:
        return [block for block in self.blocks if not block.level]

    @property
    def digests(self) -> tuple[str, ...]:
        return tuple(block.digest for block in self.statements)

    def name_of(self, block: Block) -> str:
        return next((name for name, named in self.names.items() if named is block), "")

    def section_of(self, block: Block) -> str:
        """Return the heading above a statement."""
        return next((above.text for above in reversed(self.blocks[: self.blocks.index(block)]) if above.level), "")

    def retitle(self, title: str) -> None:
        """Give the draft this title, which must be safe to post."""
        self.blocks[: 1 if self.title else 0] = [Block(f"# {title}")]

    def add(self, block: Block, section: str) -> None:
        """Put a statement at the end of the section with this heading, which is made if there is none."""
        heading = Block(f"## {section}")
        known = [one for one in self.blocks if one.level and is_same_heading(one.text, heading.text)]
        if not known:
            self.blocks += [heading, block]
            return
        below = range(self.blocks.index(known[-1]) + 1, len(self.blocks))
        self.blocks.insert(next((at for at in below if self.blocks[at].level), len(self.blocks)), block)

    def remove(self, block: Block) -> None:
        self.blocks.remove(block)

    def drop_empty_sections(self) -> None:
        """Remove the headings that have nothing below them, which a planner would take for requirements."""
        kept: list[Block] = []
        for block in reversed(self.blocks):
            is_empty = block.level > 1 and (not kept or 0 < kept[-1].level <= block.level)
            if not is_empty:
                kept.append(block)
        self.blocks = kept[::-1]


def is_same_heading(one: str, other: str) -> bool:
    return one.casefold().strip("#:： ") == other.casefold().strip("#:： ")


def in_fences(lines: list[str]) -> Iterator[bool]:
    """Yield for each line whether a code fence above it is still open."""
    fence = ""
    for line in lines:
        yield bool(fence)
        if marks := _FENCE.match(line):
            if not fence:
                fence = marks[1]
            elif marks[1].startswith(fence) and not line[marks.end() :].strip():
                fence = ""


def _blocks(lines: list[str]) -> Iterator[Block]:
    """Yield a block for each heading, list item and paragraph at the margin, with all that is indented below it."""
    run: list[str] = []
    is_spaced = False
    for line, is_code in zip(lines, in_fences(lines), strict=True):
        if run and line.strip() and not is_code and not SOURCE.match(line):
            follows_gap, follows_heading = not run[-1].strip(), bool(_HEADING.match(run[0]))
            is_new_paragraph = follows_gap and not line[0].isspace()
            if is_new_paragraph or follows_heading or _HEADING.match(line) or _ITEM.match(line):
                yield Block("\n".join(run).rstrip(), is_spaced)
                run, is_spaced = [], follows_gap and not follows_heading
        run.append(line)
    if any(run):
        yield Block("\n".join(run).rstrip(), is_spaced)
