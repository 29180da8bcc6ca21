"""Tells from three runs which of the base's tests a change breaks or drops, and so which behaviour it alters."""

from bot.analysis.proof import AlteredTest, Fate, ReportedTest, Suite
from bot.domain import logs

MOST_ALTERED = 30
_OUTPUT_CHARACTERS = 1_200
_GRAVEST_FIRST = ("fails", "gone", "unbuilt", "replaced")


def altered(base: Suite, crossed: Suite, head: Suite) -> list[AlteredTest]:
    """Return the tests that pass on the base, and now fail or are gone, the gravest first.

    `base` and `head` are each side's own run, and `crossed` is that of the base's tests on the new code.
    """
    broke = [AlteredTest(now="fails", said=logs.tail(crossed.run.output, _OUTPUT_CHARACTERS))]
    if not base.cases:
        return broke if base.run.passed and not crossed.run.passed else []
    on_new_code, in_head = ({case.id: case for case in suite.cases} for suite in (crossed, head))
    were = {case.id for case in base.cases}
    has_new_tests = any(case.outcome == "passed" and case.id not in were for case in head.cases)
    found = []
    for case in base.cases:
        again = on_new_code.get(case.id)
        if case.outcome == "passed" and (now := _fate(again, in_head.get(case.id), has_new_tests)):
            name, said = case.name.partition("[")[0] or case.name, again.message if again else ""
            found.append(AlteredTest(group=case.group[-100:], name=name[:120], now=now, said=said))
    # A test that no longer compiles or imports is missing from the report, so only the output tells of it.
    old = {case.id for case in base.failures}
    is_as_before = crossed.run.passed or (crossed.failures and all(case.id in old for case in crossed.failures))
    if not is_as_before and any(case.outcome == "passed" and case.id not in on_new_code for case in base.cases):
        found += [broke[0].but(now="unbuilt")]
    by_test: dict[tuple[str, str], AlteredTest] = {}  # the cases of one test count once
    for test in sorted(found, key=lambda test: _GRAVEST_FIRST.index(test.now)):
        by_test.setdefault((test.group, test.name), test)
    return list(by_test.values())


def _fate(again: ReportedTest | None, own: ReportedTest | None, has_new_tests: bool) -> Fate | None:
    """Return what became of a test, from its result on the new code and that of its namesake in the head."""
    if again and again.has_failed:
        return "fails"
    if own is None:
        return "replaced" if has_new_tests else "gone"
    return "gone" if own.outcome == "skipped" else None
