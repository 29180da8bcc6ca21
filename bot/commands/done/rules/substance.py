"""Tells a change that calls for a test from one that only rearranges code, rewords it or adds to its data."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from bot.analysis.syntax import language_of
from bot.analysis.syntax.workings import PARAMETER, TEXT, Workings, workings
from bot.commands.done.snapshot import File

_RENAMED = "<renamed>"
_STEPS_OF_A_SMALL_EDIT = 2
_GROWTH_OF_A_REWRITE = 1.5


class _Part(NamedTuple):
    """A step or a value as it is compared: with its file, and without its line."""

    path: str
    owner: str
    words: tuple[str, ...]
    place: tuple[str, ...] | None


class _Side:
    """The parts of all the files on one side of a change."""

    def __init__(self, files: Mapping[str, Workings], renamed: Set[str]) -> None:
        self.lines: dict[_Part, int] = {}
        self.steps: Counter[tuple[str, ...]] = Counter()
        self.values: Counter[tuple[str, ...]] = Counter()
        for path, file in files.items():
            for part in file.parts:
                is_parameter = PARAMETER in (part.place or ())
                assigned = {} if is_parameter else file.assigned
                words = tuple(_resolved(word, assigned, renamed) for word in part.words)
                if words[0] in ("==", "!=", "===", "!=="):
                    words = (words[0], *sorted(words[1:]))
                if words != (_RENAMED,) or is_parameter:
                    self.lines.setdefault(_Part(path, part.owner, words, part.place), part.line)
                    (self.steps if part.place is None else self.values)[words] += 1


def lines_to_test(files: Sequence[File]) -> dict[str, int]:
    """Return, by path, the first line at which a file decides or computes something else. This may raise TooNested."""
    old = {file.path: _read(file.change.old_path, file.change.before) for file in files}
    new = {file.path: _read(file.path, file.change.after) for file in files}
    had, has = ({name for file in side.values() for name in file.functions} for side in (old, new))
    renamed = (had ^ has) | (_variables(old) ^ _variables(new))
    before, after = _Side(old, renamed), _Side(new, renamed)
    lines: dict[str, int] = {}
    if not _is_a_rewrite(before.steps - after.steps, after.steps - before.steps):
        for path, line in _differences(before, after, has - had):
            lines.setdefault(path, line)
    return lines


def _is_a_rewrite(lost: Counter[tuple[str, ...]], gained: Counter[tuple[str, ...]]) -> bool:
    """Return whether several steps go, or give way to others that decide and compute little more, as in a refactoring.

    The tests that were there are the ones to hold such a change, so it needs no new one.
    """
    if not gained:
        return lost.total() > _STEPS_OF_A_SMALL_EDIT and not any(words[0] in ("raise", "throw") for words in lost)
    had, has = (sum(not words[0].endswith("()") for words in side.elements()) for side in (lost, gained))
    if not lost or _is_a_small_edit(list(lost.elements()), list(gained.elements())):
        return False
    return has == 0 or (lost.total() > 1 and has <= _GROWTH_OF_A_REWRITE * had + 1)


def _is_a_small_edit(lost: list[tuple[str, ...]], gained: list[tuple[str, ...]]) -> bool:
    """Return whether a step or two are as they were but for one word, or the order of their operands."""
    if not len(lost) == len(gained) <= _STEPS_OF_A_SMALL_EDIT:
        return False
    return all(any(len(set(old) - set(new)) <= 1 and len(old) == len(new) for new in gained) for old in lost)


def _differences(before: _Side, after: _Side, new_functions: Set[str]) -> Iterator[tuple[str, int]]:
    """Yield the place of each step that is new or gone, and of each value that takes the place of another."""
    lost = [part for part in before.lines if part not in after.lines]
    vacated = {(part.path, part.owner, part.place) for part in lost if part.place}
    starts: dict[tuple[str, str], int] = {}
    for part, line in after.lines.items():
        starts.setdefault((part.path, part.owner), line)
        if part in before.lines:
            continue
        if part.place is None:
            counts = after.steps[part.words] > before.steps[part.words]
        elif part.owner in new_functions:
            counts = _is_constant(part) and after.values[part.words] > before.values[part.words]
        else:
            counts = (part.path, part.owner, part.place) in vacated and not _is_respelt(part, before)
        if counts:
            yield part.path, line
    for part in lost:
        if part.place is None and not after.steps[part.words] and (line := starts.get((part.path, part.owner), 0)):
            yield part.path, line


def _is_respelt(value: _Part, before: _Side) -> bool:
    """Return whether a value is a name that the code did not have, as when a path or a variable gets another."""
    [word] = value.words
    if PARAMETER in (value.place or ()):
        return False
    is_name = word.strip(".()").isidentifier() and word.lower() not in ("true", "false", "none", "null", "nil")
    return word in (TEXT, _RENAMED) or (
        is_name and not word.lstrip(".")[0].isupper() and not before.values[value.words]
    )


def _read(path: str, text: str | None) -> Workings:
    return workings(path, text) if text and language_of(path) else Workings()


def _variables(files: Mapping[str, Workings]) -> set[str]:
    return {name for file in files.values() for name in (*file.variables, *file.assigned) if name.isidentifier()}


def _resolved(word: str, assigned: Mapping[str, str], renamed: Set[str]) -> str:
    """Return the word or, for a name that only one side of the change has, what it stands for."""
    if word in renamed:
        word = assigned.get(word, word)
    return _RENAMED if word.strip(".()") in renamed else word


def _is_constant(value: _Part) -> bool:
    """Return whether a value is a literal or a member, as opposed to a message or a variable."""
    [word] = value.words
    return word.lower() in ("true", "false") or not (word.isidentifier() or word in (TEXT, _RENAMED))
