"""Reads what `go test -v` or `go test -json` prints."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from bot.analysis.proof import CaseOutcome, ReportedTest
from bot.analysis.runners.report import CRASHED, Report, case, single_spaced

_TURN = re.compile(r"=== (?:RUN|PAUSE|CONT|NAME) +(\S*)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S{1,1000}) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)( \[(?:build|setup) failed\])?")
_CRASH = ("panic: ", "fatal error: ", "signal: ", "*** Test killed")
_PLACE = re.compile(r"^\S+\.go:\d+: ")
_MOST_LINES = 20  # of a failure's message


def read(output: str) -> Report:
    """Return each package's tests. A package that does not build is one failure, with no name."""
    lines = list(_lines(single_spaced(output)))
    is_verbose = any(line.startswith("=== RUN") for line in lines)
    cases: list[ReportedTest] = []
    log: list[str] = []
    fault, start = "", 0
    for end, line in enumerate(lines):
        if "\t" not in line or not (package := _PACKAGE.match(line)):
            continue
        found, kept, has_crashed = _package(package[2], lines[start:end])
        if package[3]:
            found.append(case(package[2], "", "setup", package[3]))
        elif not is_verbose:  # only failures are named then, so nothing would show that a test passes
            return Report()
        elif package[1] == "FAIL" and (has_crashed or not any(test.has_failed for test in found)):
            fault = CRASHED
        cases += found
        log += [*kept, line]
        start = end + 1
    if any(line.startswith("=== RUN") for line in lines[start:]):
        fault = CRASHED
    return Report(cases, fault, "\n".join([*log, *lines[start:]])) if cases else Report()


def _package(name: str, lines: list[str]) -> tuple[list[ReportedTest], list[str], bool]:
    """Return one package's tests, the lines that are not from a test that passed, and whether it crashed."""
    results: dict[str, str] = {}
    said: dict[str, list[str]] = defaultdict(list)
    owned, test, crash = [], "", ""
    for line in lines:  # most are the tests' own output, which `in` passes over faster than a pattern
        if "=== " in line and (turn := _TURN.match(line)):
            test = turn[1]
            results.setdefault(test, "")
            continue
        if "--- " in line and (result := _RESULT.search(line)):
            test = result[2]
            results[test] = "FAIL" if results.get(test) == "FAIL" else result[1]  # `-count` repeats a test
        elif line.startswith(_CRASH):
            test, crash = "", crash or line
        elif line in ("PASS", "FAIL"):
            test, crash = "", ""  # the program reached its end, so a test only printed those words
        elif len(said[test]) < _MOST_LINES:
            said[test].append(_PLACE.sub("", line.strip()))
        owned.append((test, line))
    results.pop("", None)
    panicked = {test for test, result in results.items() if crash and result == "FAIL" and not said[test]}
    cases = []
    for test, word in results.items():
        if word in ("PASS", "SKIP"):
            cases.append(case(name, test, "passed" if word == "PASS" else "skipped"))
        elif word or crash:
            outcome: CaseOutcome = "exception" if test in panicked or not word else "assertion"
            message = crash if outcome == "exception" else " ".join(said[test]) or "A subtest fails."
            cases.append(case(name, test, outcome, message))
    kept = [line for test, line in owned if results.get(test) not in ("PASS", "SKIP") and line != "PASS"]
    return cases, kept, bool(crash) or "" in results.values()


def _lines(output: str) -> Iterator[str]:
    """Yield the lines of the output. JSON events become the text that they hold, one package after another."""
    by_package: dict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        try:
            event = json.loads(line) if line.startswith(('{"Time":', '{"ImportPath":', '{"Action":')) else {}
        except (ValueError, RecursionError):
            event = {}
        if "Action" in event:
            by_package[str(event.get("Package", ""))].append(str(event.get("Output", "")))
        else:
            yield line
    for parts in by_package.values():
        yield from "".join(parts).removesuffix("\n").split("\n")
