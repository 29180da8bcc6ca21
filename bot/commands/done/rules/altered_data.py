"""Data that tests lose or rewrite outside their assertions: rows of tables, expected values and long texts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from bot.analysis import diffs, similarity
from bot.analysis.syntax.data import Datum, data_at
from bot.analysis.syntax.facts import literals, words
from bot.commands.done.alterations import Alteration, Weight
from bot.commands.done.rules.edits import Explained, lines_of_tests, name_at
from bot.commands.done.snapshot import File

_LEAST_LIKENESS = 0.3
_LONG_TEXT = re.compile(r""""" " |`|\br # |< < [~<-]""")
_LABEL = re.compile(r'(?i)\b(?:name|desc|description|title|id|msg|message)"? [:=] "[^"]*"|^(?:\{ )?"[^"]* [^"]*"')


def altered_data(files: Sequence[File], explained: Explained, gone: Set[str]) -> Iterator[Alteration]:
    """Yield an alteration for each datum that is in none of these files any more, unless it is `explained`.

    The lines of all changed data are explained from then on. `gone` names what the product lost.
    """
    old = {datum: file for file in files for datum in _changed(file, is_old=True)}
    new = {datum: file for file in files for datum in _changed(file, is_old=False)}
    had, has = (Counter(datum.code for datum in side) for side in (old, new))
    lost = {
        datum: _words_of(datum)
        for datum, file in old.items()
        if had[datum.code] > has[datum.code] and datum.span[0] not in explained.old[file.path]
    }
    fresh = {datum: _words_of(datum) for datum in new if has[datum.code] > had[datum.code]}
    heirs = similarity.match(lost, fresh, similarity.Weights([*lost.values(), *fresh.values()]), _LEAST_LIKENESS)
    present = {word for said in fresh.values() for word in said}
    for datum, said in lost.items():
        file, heir = old[datum], heirs.get(datum)
        weight: Weight = "changed" if not said & gone and _loses_values(datum, heir, present) else "quiet"
        name = name_at(file, file.before, datum.span[0])
        what = "lost or changed a case in its table" if datum.kind == "row" else "expects another value than before"
        yield Alteration(
            subject="row" if datum.kind == "row" else "snapshot",
            kind="expected-changed",
            weight=weight,
            name=name,
            message=f"`{name}` {what}.",
            path=new[heir].path if heir else file.path,
            line=heir.span[0] if heir else None,
            before=file.excerpt(datum.span, is_old=True),
            after=new[heir].excerpt(heir.span, is_old=False) if heir else None,
        )
    for datum in lost:
        explained.add(old[datum], datum.span, is_old=True)
    for datum in fresh:
        explained.add(new[datum], datum.span, is_old=False)


def _words_of(datum: Datum) -> set[str]:
    """Return the words by which a datum is paired. A long text may be one literal, so it counts by what is in it."""
    return words(datum.code) | (set(re.findall(r"\w+", datum.code)) if datum.kind == "text" else set())


def _changed(file: File, *, is_old: bool) -> list[Datum]:
    """Return the data in and beside the changed lines of one version of a file."""
    text, facts = (file.change.before, file.before) if is_old else (file.change.after, file.after)
    if not text or not (facts.definitions or facts.chunks or facts.tests):  # it could not be parsed
        return []
    spans = [(h.old_start, h.old_end) if is_old else (h.start, h.end) for h in diffs.hunks_of(file.change)]
    # A datum that only gains or loses lines has none of its own changed on the other side.
    in_tests = lines_of_tests(file, is_old=is_old)
    lines = sorted({number for start, end in spans for number in range(start, end + 2) if number in in_tests})
    return data_at(file.change.old_path if is_old else file.path, text, lines)


def _loses_values(old: Datum, new: Datum | None, present: Set[str]) -> bool:
    """Return whether a datum has values, other than the name of a case, that its successor has not.

    A variable or a text that is gone shows in the assertions that used it. A row may have moved into `present` data.
    """
    had = Counter(literals(_LABEL.sub("", old.code)))
    if new is None:
        return old.kind == "row" and not {value.strip('"') for value in had} <= present
    if old.kind == "text" or (old.kind == "expected" and _LONG_TEXT.search(old.code)):
        return not Counter(old.code.split()) <= Counter(new.code.split())
    return not had <= Counter(literals(new.code)) and _joined(old) != _joined(new)


def _joined(datum: Datum) -> str:
    return "".join(value.strip('"') for value in literals(datum.code))
