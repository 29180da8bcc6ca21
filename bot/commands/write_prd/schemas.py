"""What the model replies. The prompts explain each field."""

from pydantic import Field

from bot.domain import Reply, Text
from bot.formats.decisions import Conflict


class Quote(Reply):
    source: str
    quote: str
    line: int = 0


class Question(Reply):
    question: Text
    why: str = ""
    suggestion: Text
    quotes: list[Quote] = Field(default_factory=list)


class Finding(Reply):
    finding: Text
    quotes: list[Quote] = Field(default_factory=list)


class Questions(Reply):
    settled: list[Finding] = Field(default_factory=list)
    questions: list[Question]


class Statement(Reply):
    replaces: str = ""
    asked_in: str = ""
    section: str = ""
    text: str
    quotes: list[Quote] = Field(default_factory=list)
    assumption: str = ""
    question: int = 0


class Removal(Reply):
    statement: str
    asked_in: str


class PrdChanges(Reply):
    title: str = ""
    statements: list[Statement]
    removals: list[Removal] = Field(default_factory=list)
    conflicts: list[Conflict] = Field(default_factory=list)
    not_done: list[str] = Field(default_factory=list)
