"""Reads what `node --test` prints: TAP up to Node 22, and its `spec` format from then on."""

import re
from dataclasses import dataclass, field

from bot.analysis.proof import ReportedTest, failure_kind
from bot.analysis.runners.report import UNREAD, Report, case

_SUMMARY = re.compile(r"(?m)^[#ℹ] tests \d+\n[#ℹ] suites \d+\n[#ℹ] pass \d+\n[#ℹ] fail (\d{1,9})$")
_START = re.compile(r"(?:# Subtest:|▶) (.*)")
_TAP_RESULT = re.compile(r"(ok|not ok) \d+ - (.*)")
_TAP_FIELD = re.compile(r"(error|name): (.*)")
_SPEC_RESULT = re.compile(r"([✔✖﹣⚠]) (.*) \([\d.]{1,30}ms\)( # .*)?$")
_RESULT_STARTS = ("ok ", "not ok ", *"✔✖﹣⚠")
_ESCAPE = re.compile(r"\\([\\#])")
_FILE = re.compile(r"\S+\.[cm]?[jt]s")
_DEEPEST = 20


@dataclass
class _Result:
    name: str
    has_failed: bool
    is_skipped: bool
    is_parent: bool
    said: list[str] = field(default_factory=list)


def read(output: str) -> Report:
    """Return each test under the names of its suites. A suite counts only if it fails while all in it pass."""
    if not (failures := _SUMMARY.findall(output)):
        return Report()
    results: list[_Result] = []
    suites: list[tuple[int, str, int]] = []  # the depth and name of each open one, and where its results start
    last_failure, in_error = -1, False
    for raw in filter(None, output.split("\n")):
        line = raw.lstrip()
        depth = len(raw) - len(line)
        if line == "✖ failing tests:":
            break
        if start := _START.match(line):
            suites = [*(suite for suite in suites[:_DEEPEST] if suite[0] < depth), (depth, start[1], len(results))]
        elif line.startswith(_RESULT_STARTS) and (result := _result(line)):
            first = next((begun for level, _, begun in suites if level == depth), len(results))
            suites = [suite for suite in suites if suite[0] < depth]
            result.name = _ESCAPE.sub(r"\1", " > ".join([*(name[:200] for _, name, _ in suites), result.name]))
            result.is_parent = first < len(results) and (not result.has_failed or last_failure >= first)
            if result.has_failed:
                last_failure = len(results)
            results.append(result)
        elif results and results[-1].has_failed and len(results[-1].said) < 3:
            told = _TAP_FIELD.match(line)
            if told or in_error or re.match(r"\w*Error\b", line):
                results[-1].said.append(line if not told else told[2].removeprefix("|-").strip("'\""))
            in_error = bool(told and told[2] == "|-")
    cases = [_case(result) for result in results if not result.is_parent]
    is_unread = sum(result.has_failed for result in results) < sum(map(int, failures))
    return Report(cases, UNREAD if is_unread else "")


def _result(line: str) -> _Result | None:
    if tap := _TAP_RESULT.match(line):
        name, is_skipped, _ = tap[2].partition(" # ")
        return _Result(name, tap[1] == "not ok" and not is_skipped, bool(is_skipped), is_parent=False)
    if spec := _SPEC_RESULT.match(line):
        is_skipped = bool(spec[3])
        return _Result(spec[2], spec[1] == "✖" and not is_skipped, is_skipped, is_parent=False)
    return None


def _case(result: _Result) -> ReportedTest:
    if not result.has_failed:
        return case("", result.name, "skipped" if result.is_skipped else "passed")
    said = " ".join(result.said)
    return case("", result.name, "setup" if _FILE.fullmatch(result.name) else failure_kind(said), said)
