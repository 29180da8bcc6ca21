"""What Wardmote knows of test runners: the flags that make them report each test, and how to read what they print."""

from collections.abc import Sequence

from bot.analysis.proof import ReportedTest, Suite
from bot.analysis.runners import cargo, faults, flags, go, mocha, node, unittest
from bot.analysis.runners.steps import Step
from bot.domain import ShellRun, logs

_READERS = (
    (go.read, flags.GO),
    (cargo.read, flags.CARGO),
    (unittest.read, flags.UNITTEST),
    (node.read, None),
    (mocha.read, None),
)


def suite(run: ShellRun, steps: Sequence[Step], reported: Sequence[ReportedTest] = ()) -> Suite:
    """Return the suite of a run with its whole output, whose report files hold the tests in `reported`.

    Beside such files, only the output of a runner that the command names is read, as a test may print another's.
    """
    cases, fault, log = list(reported), "", run.output
    for read, program in _READERS:
        if cases and not (program and any(program.search(step.text) for step in steps)):
            continue
        report = read(log)
        cases += report.cases
        fault, log = fault or report.other_fault, report.log or log
    if run.passed and faults.WROTE_SNAPSHOTS.search(run.output):
        run, fault = run.but(passed=False), "it had to write snapshots that are missing, which CI would refuse"
    fault = "" if run.passed else fault or faults.of_run(run, steps)
    return Suite(run=run.but(output=logs.shortened(log)), cases=tuple(cases), other_fault=fault)
