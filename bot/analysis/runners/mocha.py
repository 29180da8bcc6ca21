"""Reads what Mocha's default reporter, `spec`, prints."""

import re

from bot.analysis.proof import ReportedTest, failure_kind
from bot.analysis.runners.report import UNREAD, Report, case

_SUMMARY = re.compile(r"(?m)^  (\d{1,9}) passing \(\w{1,9}\)\n(?:  \d+ pending\n)?(?:  (\d{1,9}) failing$)?")
_INDENTED = re.compile(r"(?m)^  .*")
_TEST = re.compile(r"([✔✓√]|-|\d{1,9}\)) (.*)")
_TIME = re.compile(r" \(\d+ms\)$")
_FAILURE = re.compile(r"  (\d{1,9}\)) ")
_ERROR = re.compile(r" +(\w*(?:Error|Exception)\b.*)")
_HOOK = re.compile(r'"(?:before|after) (?:all|each)" hook')
_DEEPEST = 20


def read(output: str) -> Report:
    """Return each test under the names of its suites, or none if another reporter was chosen."""
    if not (summary := _SUMMARY.search(output)):
        return Report()
    said = _messages(output[summary.end() :])
    cases: list[ReportedTest] = []
    suites: list[str] = []
    for raw in _INDENTED.findall(output, 0, summary.start()):
        line = raw.lstrip(" ")
        depth, odd = divmod(len(raw) - len(line), 2)
        if not line or odd or depth > min(len(suites) + 1, _DEEPEST):  # a test printed it
            continue
        if not (test := _TEST.match(line)):
            suites[depth - 1 :] = [line[:200]]
            continue
        name, message = " > ".join([*suites[: depth - 1], _TIME.sub("", test[2])]), said.get(test[1], "")
        if test[1] in said:
            cases.append(case("", name, "setup" if _HOOK.match(test[2]) else failure_kind(message), message))
        elif not test[1].endswith(")"):
            cases.append(case("", name, "skipped" if test[1] == "-" else "passed"))
    if sum(test.outcome == "passed" for test in cases) < int(summary[1]) or _SUMMARY.search(output, summary.end()):
        return Report()  # it was not one run in this format
    return Report(cases, UNREAD if sum(test.has_failed for test in cases) < int(summary[2] or 0) else "")


def _messages(epilogue: str) -> dict[str, str]:
    """Return the first line of each failure's error, by the number that the failure is listed under."""
    said, number = {}, ""
    for line in epilogue.split("\n"):
        if failure := _FAILURE.match(line):
            number = failure[1]
            said[number] = ""
        elif number and not said[number] and (error := _ERROR.match(line)):
            said[number] = error[1]
    return said
