"""What a source file's syntax tree says: its tests, assertions, definitions, suppressions and stubs."""

from bot.analysis.syntax.behaviour import behaviour
from bot.analysis.syntax.facts import Assertion, Facts, Snippet, Test
from bot.analysis.syntax.reader import language_of, read

__all__ = ["Assertion", "Facts", "Snippet", "Test", "behaviour", "language_of", "read"]
