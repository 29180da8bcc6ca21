"""The simple commands in a project's scripts, and what each is for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

UNKNOWN = "\0"
"""What stands in a command for a value that only its own runner knows, such as a secret."""

_TOKEN = re.compile(r"""\n|&&|\|\||[;|]|#.*|(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\$\([^()]*\)|&(?!&)|[^\s;|&])+""")
_OPERATORS = ("\n", "&&", "||", ";", "|")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REDIRECTION = re.compile(r"[\d&]?[<>]")


@dataclass(frozen=True)
class Step:
    """One simple command of a project. Its words keep their quotes, so joining them gives the command again."""

    words: tuple[str, ...]
    source: str
    variables: tuple[str, ...] = ()
    """The assignments before the program, such as `TZ=UTC`."""

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""

    @property
    def is_literal(self) -> bool:
        """Whether it means the same outside the script that it came from."""
        return not re.search(f"[${UNKNOWN}`]", self.text)

    def with_words(self, words: Sequence[str]) -> "Step":
        return replace(self, words=tuple(words))

    def without(self, flags: str, valued: str = "(?!)") -> "Step":
        """Return the step without the options that these patterns match. A `valued` one takes its value with it."""
        kept, is_value = [], False
        for word in self.words:
            name = word.partition("=")[0]
            if is_value and not word.startswith("-"):
                is_value = False
            elif re.fullmatch(valued, name):
                is_value = name == word
            else:
                is_value = False
                if not re.fullmatch(flags, name):
                    kept.append(word)
        return self.with_words(kept)

    def values(self, option: str) -> list[str]:
        """Return, unquoted, every value that is given to the options which this pattern matches."""
        found = []
        for word, following in pairwise((*self.words, "")):
            name, equals, value = word.partition("=")
            if re.fullmatch(option, name):
                found.append(unquoted(value if equals else following))
        return [value for value in found if value and not re.search(f"[${UNKNOWN}`]", value)]

    def command(self, prefix: str = "") -> str:
        """Return the command to run, with `prefix` between its variables and its program."""
        known = [variable for variable in self.variables if not re.search(f"[${UNKNOWN}`]", variable)]
        return " ".join([*known, prefix + self.text])


def steps(script: str, source: str) -> Iterator[Step]:
    """Yield the simple commands of a script, without their redirections or the filters that they are piped to."""
    words: list[str] = []
    is_filter = is_redirected = False
    for token in [*_TOKEN.findall(script.replace("\\\n", " ")), "\n"]:
        if token in _OPERATORS:
            while words and words[0] in ("then", "else", "do", "time", "env", "cross-env", "exec"):
                del words[0]
            start = next((index for index, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
            if words[start:] and not is_filter:
                yield Step(tuple(words[start:]), source, tuple(words[:start]))
            words, is_filter, is_redirected = [], token == "|", False
        elif _REDIRECTION.match(token):
            is_redirected = True
        elif not token.startswith("#") and not is_redirected:
            words.append(token)


def unquoted(word: str) -> str:
    return re.sub(r"""(["'])(.*?)\1""", r"\2", word)
