"""The commands in a shell script, and whether the script fails when one of them does."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

DOES_NOTHING = re.compile(r"(true|:|exit( 0)?|(echo|printf)\b.*)$")
_TOKEN = re.compile(r"""\\.|"[^"]*"|'[^']*'|\$\{\{[^{}]*\}\}|&&|\|\||[<>]&|&>|[^"'&|;<>$\\]+|.""")
_OPERATORS = ("&&", "||", "|", ";", "&")
_FILTER = re.compile(r"(tee|cat|head|tail|sed|awk|sort|cut|tr|true)\b")
_FAILS = re.compile(r"\b(exit (?!0\b)\S|return [1-9$]|false\b)")
_STOPS = re.compile(r"(?m)^#!.* -\w*e|\bset (-\w*e|-o errexit)|^[ \t]*(trap|source|\.) ")
_READS_STATUS = re.compile(r"\$\?|PIPESTATUS|LASTEXITCODE|\bwait\b")
_OPENS_OR_CLOSES = re.compile(r"(fi|done|esac|else|elif|if|while|until)\b|[})]")

Limits = Mapping[str, frozenset[str]]
"""What decides whether a workflow's step runs, such as `if` or `paths`, each with the values that let it run."""


@dataclass(frozen=True)
class Script:
    """A workflow's step, a package's script, a target of a Makefile or a whole shell script."""

    name: str
    blocks: tuple[str, ...]
    """Its text, in the parts that each get a shell of their own."""
    counts: bool = True
    """Whether it runs for a change, and can fail the build."""
    stops: bool = False
    """Whether its shell starts with `set -e`."""
    has_pipefail: bool = False
    limits: Limits = field(default_factory=dict)


def code_lines(text: str | None) -> dict[str, int]:
    """Return each line that holds code, stripped of any comment, with its number."""
    return {line: number for number, line in enumerate(map(_code, (text or "").split("\n")), 1) if line}


def commands(script: str, *, stops: bool, has_pipefail: bool) -> Iterator[tuple[str, bool]]:
    """Yield each command, and False if its failure is certain to be lost or it is never reached.

    `stops` and `has_pipefail` say whether the shell starts with `set -e` and with `set -o pipefail`.
    """
    script = script.replace("\r\n", "\n").replace("\\\n", " ")
    reads_status = bool(_READS_STATUS.search(script))
    stops = stops or bool(_STOPS.search(script))
    has_pipefail = has_pipefail or "pipefail" in script or reads_status
    lines = [(_split(code), line[0].isspace()) for line in script.split("\n") if (code := _code(line))]
    is_reached = True
    for number, (parts, is_indented) in enumerate(lines, 1):
        following = lines[number][0][0][0] if number < len(lines) else ""
        goes_on = (not stops or parts[0][0] == "set +e") and not reads_status
        hidden = _hidden(parts, following, goes_on=goes_on, has_pipefail=has_pipefail)
        previous = ("", ";")
        for (command, operator), is_hidden in zip(parts, hidden, strict=True):
            is_passed_over = previous in (("true", "||"), (":", "||"), ("false", "&&"))
            is_detached = operator == "&" and not reads_status
            yield command, is_reached and not (is_hidden or is_passed_over or is_detached)
            if command == "exit 0" and not (is_indented or previous[0] or _OPENS_OR_CLOSES.match(following)):
                is_reached = False
            if re.match(r"set [+-]\w*e", command):
                stops = command.startswith("set -")
            previous = command, operator


def _code(line: str) -> str:
    return re.sub(r"(^|\s)(#|//|<!--).*", "", line).strip()


def _split(line: str) -> list[tuple[str, str]]:
    """Return each command of a line, with the operator that follows it."""
    parts = []
    words: list[str] = []
    for token in [*_TOKEN.findall(line), ";"]:
        if token in _OPERATORS:
            parts.append((" ".join("".join(words).split()), token))
            words = []
        else:
            words.append(token)
    return [part for part in parts if part[0]] or [(line, ";")]


def _hidden(parts: list[tuple[str, str]], following: str, *, goes_on: bool, has_pipefail: bool) -> list[bool]:
    """Return, for each command of a line, whether what comes after it hides its failure."""
    hidden, is_hidden, fails_later = [], False, False
    for command, operator in reversed(parts):
        if operator == "||":
            is_hidden = bool(DOES_NOTHING.match(following.strip("({}) "))) and following != "exit" and not fails_later
        elif operator == "|" and not has_pipefail and _FILTER.match(following):
            is_hidden = True
        elif operator == ";":
            is_last = not following or _OPENS_OR_CLOSES.match(following)
            is_hidden = goes_on and not is_last and not _OPENS_OR_CLOSES.match(command)
        hidden.append(is_hidden)
        following, fails_later = command, fails_later or bool(_FAILS.search(command))
    return hidden[::-1]
