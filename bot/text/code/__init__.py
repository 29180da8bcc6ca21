"""What a source file's syntax tree says: its tests, assertions, definitions, suppressions and stubs."""

from bot.text.code.behaviour import behaviour
from bot.text.code.facts import Assertion, Facts, Mark, Test
from bot.text.code.reader import language_of, read

__all__ = ["Assertion", "Facts", "Mark", "Test", "behaviour", "language_of", "read"]
