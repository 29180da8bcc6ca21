"""Reads what `python -m unittest -v` prints."""

import re

from bot.analysis.proof import CaseOutcome, ReportedTest
from bot.analysis.runners.report import UNREAD, Report, case

_SUMMARY = re.compile(r"(?m)^Ran (\d{1,9}) tests? in [\d.]+s\n\n?(?:OK|FAILED)(.*)")
_COUNT = re.compile(r"(?:\(|, )(?:failures|errors|unexpected successes)=(\d{1,9})")
_TEST = re.compile(r"(\w+) \(([\w.]+)\)(?: \.\.\. |$)")
_FAILURE = re.compile(r"(FAIL|ERROR): (\w+) \(([\w.]+)\)(.*)")
_ERROR = re.compile(r"[\w.]*(?:Error|Exception|Exit)\b.*")
_RULE = "\n" + "=" * 70 + "\n"
_FIXTURES = ("setUpClass", "setUpModule", "tearDownClass", "tearDownModule")


def read(output: str) -> Report:
    """Return each test, or none if the run was not verbose. A failed subtest has its parameters after its name."""
    if not (summaries := _SUMMARY.findall(output)):
        return Report()
    outcomes: dict[tuple[str, str], CaseOutcome] = {}
    last = None
    for line in output.split("\n"):
        if test := _TEST.match(line):
            last = test[2].removesuffix(f".{test[1]}"), test[1]
            outcomes[last] = "passed"
        if last and (" ... skipped" in line or line.endswith("expected failure")) and not line.startswith(" "):
            outcomes[last] = "skipped"
    if not outcomes:
        return Report()
    failures = [found for block in output.split(_RULE)[1:] if (found := _failure(block))]
    failed = {(test.group, test.name.partition("[")[0]) for test in failures}
    cases = [case(*key, outcome) for key, outcome in outcomes.items() if key not in failed]
    counted = sum(int(count) for _, counts in summaries for count in _COUNT.findall(counts))
    return Report([*cases, *failures], UNREAD if len(failures) < counted else "")


def _failure(block: str) -> ReportedTest | None:
    if not (found := _FAILURE.match(block)):
        return None
    word, name, group, parameters = found.groups()
    said = [line for line in block.split("\n")[1:] if _ERROR.match(line)]
    outcome: CaseOutcome = "assertion" if word == "FAIL" else "exception"
    if "_FailedTest" in group or name in _FIXTURES:
        outcome = "setup"
    title = f"{name}[{parameters.strip()}]" if parameters else name
    return case(group.removesuffix(f".{name}"), title, outcome, said[-1] if said else "")
