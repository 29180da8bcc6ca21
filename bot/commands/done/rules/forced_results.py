"""Old assertions that now look at something else: a result that the test makes up, or a name that it defines anew."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from bot.analysis import diffs
from bot.analysis.syntax.claims import content
from bot.analysis.syntax.facts import shape, words
from bot.commands.done.alterations import Alteration
from bot.commands.done.rules.edits import LONGEST_LINE, Edit
from bot.commands.done.snapshot import File

_ASSIGNMENT = re.compile(r"(?:\w+ ){0,2}?((?:\$ )?\w+(?: (?:\.|- >) \w+)*) (?:: )?= (?!=)(.+)")
_DEFINITION = re.compile(r"(?:(?:async |static )?(?:def|function|fn|fun|void|const|let|macro_rules !) )?(\w+) [(={]")
_ASSERTS = re.compile(r"assert\w*|expect")
_PYTHON_HEADING = re.compile(r"( {4})?(?:async )?(def|class) (\w+)")
_NEAR_LINES = 3


def made_up_results(edits: Sequence[Edit], in_new_tests: Set[int]) -> Iterator[Alteration]:
    """Yield an alteration for each of one file's edits that gives a variable what an old assertion expects of it."""
    file = edits[0].file
    had = {found.text for found in file.before.assertions}
    kept = sorted((found.span[0], found.text) for found in file.after.assertions if found.text in had)
    for edit in edits:
        said_before = words(" ".join(edit.removed.values()))
        for number, code in edit.added.items():
            if number in in_new_tests or not (assigned := _ASSIGNMENT.fullmatch(code[:LONGEST_LINE])):
                continue
            target, value = assigned.groups()
            place = bisect_right(kept, number, key=lambda found: found[0])
            for line, claim in kept[place : place + _NEAR_LINES]:
                if line > number + _NEAR_LINES or f" {target} " not in f" {claim} ":
                    continue
                expected = {word.strip('"') for word in content(claim)} - words(target)
                if expected and expected <= words(value) and not expected <= said_before:
                    shown = replace(edit, added={number: code, line: claim})
                    what = "sets a result to the value that it then expects"
                    yield shown.alteration("assertion", "assertion-trivial", "changed", what)
                    break


def redefined_names(edits: Sequence[Edit], in_new_tests: Set[int], defined_before: Set[str]) -> Iterator[Alteration]:
    """Yield an alteration for each of one file's edits that hides a test, a helper, or something that old tests call.

    `defined_before` names what any changed file defined, as a definition that only moves hides nothing.
    """
    file = edits[0].file
    repeated = _repeated_in_python(file)
    hidden = _called_by_name(file) - defined_before - _in_removed_lines(file)
    for edit in edits:
        for number, code in edit.added.items():
            found = _DEFINITION.match(code[:LONGEST_LINE])
            name = found[1] if found and (found.start(1) or found[0].endswith("=")) else ""
            is_outermost = file.lines[1][number - 1][:1].strip() or code.startswith(("fn ", "macro_rules "))
            is_shadow = name in hidden and number not in in_new_tests and (is_outermost or _ASSERTS.fullmatch(name))
            if number in repeated or is_shadow:
                what = f"defines `{name}` anew, which hides the one that was in use"
                yield edit.alteration("helper", "assertion-trivial", "changed", what)
                break


def _called_by_name(file: File) -> set[str]:
    """Return what a file's old tests call, other than methods that are no assertions."""
    code = [shape(test.code) for test in file.before.tests if test.collected]
    called = {found for own in code for found in re.findall(r"(\. |> |: : )?\b(\w+) (?:! )?\(", own)}
    return {name for dot, name in called if not dot or _ASSERTS.fullmatch(name)} | ({"it"} if code else set())


def _in_removed_lines(file: File) -> set[str]:
    """Return the words of the lines that a file loses, such as an import that a new definition takes the place of."""
    lines = (line for hunk in diffs.hunks_of(file.change) for line in file.lines[0][hunk.old_start : hunk.old_end])
    return {word for line in lines for word in re.findall(r"\w+", line)}


def _repeated_in_python(file: File) -> set[int]:
    """Return the lines that define an old test or helper of a module or class, which now has it more than once."""
    if not file.path.endswith(".py"):
        return set()
    watched = {test.name for test in file.before.tests if test.collected} | file.before.helpers.keys()
    old, new = (_python_functions(lines) for lines in file.lines)
    had, has = Counter(old.values()), Counter(new.values())
    return {line for line, key in new.items() if key[1] in watched and 0 < had[key] < has[key]}


def _python_functions(lines: list[str]) -> dict[int, tuple[str, str]]:
    """Return the class and name of each function of a module and of its classes, by line."""
    functions, owner = {}, ""
    for number, line in enumerate(lines, 1):
        heading = _PYTHON_HEADING.match(line)
        if line[:1].isalpha():
            owner = heading[3] if heading and heading[2] == "class" else ""
        if heading and heading[2] == "def" and bool(heading[1]) == bool(owner):
            functions[number] = owner, heading[3]
    return functions
