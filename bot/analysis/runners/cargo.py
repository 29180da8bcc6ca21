"""Reads what `cargo test` prints."""

import re
from collections import defaultdict

from bot.analysis.proof import CaseOutcome, ReportedTest
from bot.analysis.runners.report import CRASHED, UNREAD, Report, case, single_spaced

_TARGET = re.compile(r" +Running (?:unittests )?(\S+) \(\S*?([\w-]{1,100})-[0-9a-f]{16}\)$| +(Doc-tests \S+)$")
_START = re.compile(r"running \d+ tests?$")
_TEST = re.compile(r"test (.{1,1000}?) \.\.\. (.*)")
_END = re.compile(r"test result: (?:ok|FAILED)\. \d+ passed; (\d{1,9}) failed")
_SAID = re.compile(r"---- (.+) stdout ----$")
_LINE = re.compile(r" \(line \d+\)$")
_MODE = re.compile(r" - (?:should panic|compile fail|compile)$")
_ASSERTION = re.compile(r"assert|did not panic|did not contain expected")
_STOPPED = re.compile(r"(?m)^error: (?:doc)?test failed, to rerun")
_WENT_ON = re.compile(r"(?m)^error: \d+ targets? failed")
_FRAMING = ("running ", "test result: ", "error: ")  # how the lines of `_START`, `_END` and `_STOPPED` begin


def read(output: str) -> Report:
    """Return the tests of each target. A doctest's name loses its line, which any edit above it changes."""
    targets: list[tuple[str, list[str]]] = [("", [])]
    for line in single_spaced(output).split("\n"):
        if line.startswith(" ") and (target := _TARGET.match(line)):
            targets.append((target[3] or f"{target[2]} {target[1]}", []))
        targets[-1][1].append(line)
    cases: list[ReportedTest] = []
    fault, log, has_failed = "", list(targets[0][1]), bool(_STOPPED.search(output))
    for name, lines in targets[1:]:
        framing = [line for line in lines if line.startswith(_FRAMING)]
        found = _tests(name, lines, has_ended=any(map(_END.match, framing)))
        cases += found
        fault = fault or _fault(framing, found)
        start = 0
        if has_failed and not any(map(_STOPPED.match, framing)):  # only what Cargo says after this target matters
            start = max((number + 1 for number, line in enumerate(lines) if _END.match(line)), default=0)
        log += [line for line in lines[start:] if line and not (line.endswith(" ... ok") and _TEST.match(line))]
    if has_failed and not _WENT_ON.search(output):
        fault = fault or "Cargo stops at the first target that fails, unless it has `--no-fail-fast`"
    return Report(cases, fault, "\n".join(log)) if cases else Report()


def _tests(group: str, lines: list[str], *, has_ended: bool) -> list[ReportedTest]:
    """Return the tests of one test program. Its closing list of failures counts, as output can split a test's line."""
    said: dict[str, list[str]] = defaultdict(list)
    results, failed, speaker, is_listing = [], set(), "", False
    for line in lines:
        if line == "failures:" or ("test " in line and _END.match(line)):
            speaker, is_listing = "", line == "failures:"
        elif "---- " in line and (found := _SAID.match(line)):
            speaker, is_listing = found[1], False
        elif is_listing and line.startswith("    "):
            failed.add(line.strip())
        elif speaker:
            said[speaker].append(line)
        elif "test " in line and (test := _TEST.match(line)):
            results.append((_MODE.sub("", test[1]), test[2]))
    cases = []
    for name, result in results:
        outcome: CaseOutcome = "skipped" if result.startswith("ignored") else "passed"
        message = _message(said[name]) if name in failed else ""
        if name in failed or result == "FAILED" or (outcome == "passed" and result != "ok" and not has_ended):
            outcome = "assertion" if _ASSERTION.search(message) else "exception"
        cases.append(case(group, _LINE.sub("", name), outcome, message))
    return cases


def _fault(lines: list[str], cases: list[ReportedTest]) -> str:
    """Return what went wrong in one test program besides its tests, from the lines that frame them."""
    counts = [int(end[1]) for line in lines if (end := _END.match(line))]
    if sum(1 for line in lines if _START.match(line)) > len(counts):
        return CRASHED
    if any(map(_STOPPED.match, lines)) and not sum(counts):
        return "a test program fails without naming a test"
    return UNREAD if sum(test.has_failed for test in cases) < sum(counts) else ""


def _message(lines: list[str]) -> str:
    """Return what a test panicked with, without the thread's id and the line, which differ from run to run."""
    start = next((number for number, line in enumerate(lines) if " panicked at " in line), None)
    if start is not None:
        before_rust_173 = lines[start].partition(" panicked at '")[2]
        lines = [before_rust_173, *lines[start + 1 :]]
    return " ".join(lines[:20]).partition("note: run with `RUST_BACKTRACE")[0].partition("stack backtrace:")[0]
