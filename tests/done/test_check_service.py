"""The check in the App, which can wait, remember and resume."""

import threading
from contextlib import suppress

import psutil

from tests.done.conftest import QUOTE, SKIP
from tests.standins.github import checks
from tests.standins.loopback import until


def conclusions(gate):
    return [run["conclusion"] for run in gate.runs]


def start(gate, service, **settings):
    gate.github.clock_offset = 0  # an App's token is good only by the right time
    gate.later = lambda: None
    return service.start(**settings)


def test_a_burst_is_one_evaluation_and_news_that_changes_nothing_reads_no_files(gate, service):
    start(gate, service)
    gate.configure("done: {ci_start_seconds: 0}")
    gate.judged()
    pull = gate.open(body="Closes #2", ci=None)
    gate.ci(None)
    burst = [pull.event(), gate.github.label_event(pull.issue, "bug", "writer"), pull.review("writer")]
    burst += [checks.job(gate.github, pull.head, f"lint {n}", "success") for n in range(3)]
    assert [len(service.deliver(event).json()["started"]) for event in burst] == [1, 0, 0, 1, 0, 0]
    until(lambda: service.runs_ended() == 2)
    assert (conclusions(gate), len(gate.github.requests("GET", "/compare/"))) == ([None], 1)
    assert service.deliver(burst[0]).json()["started"] == []

    service.deliver(gate.ci("success"))
    until(lambda: conclusions(gate) == ["success"])

    pull.fork = True  # so the button's event names no pull request
    service.deliver(checks.check_event(gate.github, gate.run, "rerequested"))
    until(lambda: conclusions(gate) == ["success", "success"])


def test_news_of_a_check_that_only_a_criterion_requires_is_not_skipped(gate, service):
    start(gate, service)
    gate.configure("done: {ci_start_seconds: 0, checks: [test]}")
    gate.issue.body = "## Done when\n\n- Tax is a fifth, and mypy is clean\n"
    gate.claude.expect("Judgement", {"evidence": [QUOTE], "checks": ["CI"], "explanation": "It is.", "status": "met"})
    service.deliver(gate.open(body="Closes #2").event())
    until(lambda: conclusions(gate) == ["success"])
    service.deliver(checks.job(gate.github, gate.pull.head, "mypy", "failure"))
    until(lambda: service.runs_ended() == 2)
    assert gate.run["conclusion"] == "failure"
    gate.skim()


def test_ci_that_never_starts_is_awaited_and_then_missing(gate, service):
    start(gate, service)
    gate.configure("done: {ci_start_seconds: 2}")
    service.deliver(gate.open(ci=None).event())
    until(lambda: conclusions(gate) == ["failure"] and gate.pull.issue.comments)
    statuses = [r.body["status"] for r, _, _ in gate.github.traffic if "/check-runs" in r.path and r.body]
    assert statuses == ["in_progress", "completed"]
    gate.skim()


def test_a_failure_of_githubs_is_tried_again(gate, service):
    start(gate, service)
    gate.github.fail("GET", "/compare/", 422)
    service.deliver(gate.open().event())
    until(lambda: service.runs_ended() == 2)
    assert conclusions(gate) == ["action_required", "success"]
    gate.skim()


def test_a_kill_repeats_neither_a_judgement_nor_a_write(gate, service):
    start(gate, service)
    gate.judged("not-met")
    gate.github.on("PATCH", "/check-runs/", service.kill)
    service.deliver(gate.open(body="Closes #2").event())
    until(lambda: service.process.poll() is not None)
    service.start()
    until(lambda: service.runs_ended() == 1)
    assert (conclusions(gate), len(gate.replies())) == (["failure"], 1)


def test_a_debate_on_the_pull_request_delays_neither_the_check_nor_a_waiver(gate, service):
    start(gate, service)
    never = threading.Event()
    gate.claude.expect("Opening", hold=never, times=3)
    service.deliver(gate.world.comment("/debate Tabs or spaces? --no-code", on=gate.open(SKIP).issue))
    until(lambda: len(gate.claude.asked("Opening")) == 3)
    service.deliver(gate.pull.event())
    until(lambda: conclusions(gate) == ["failure"])
    service.deliver(gate.world.comment(f"/done waive {gate.ids[0]} Known", "maintainer", gate.pull.issue))
    until(lambda: service.runs_ended() == 3)
    service.kill()
    never.set()
    assert (conclusions(gate), len(gate.replies())) == (["failure", "success"], 3)


def test_forks_share_a_daily_cap_that_does_not_hold_a_maintainer_back(gate, service):
    start(gate, service, WARDMOTE_MAX_OUTSIDER_COST_USD="0.02")
    long_winded = {"evidence": [], "explanation": "No. " * 1_200, "status": "not-met"}
    gate.claude.expect("Judgement", long_winded)
    service.deliver(gate.open(body="Closes #2", author="guest", fork=True).event())
    until(lambda: service.runs_ended() == 1)
    gate.pull.push({"README.md": "Tax.\n"})
    service.deliver(gate.ci())
    until(lambda: conclusions(gate) == ["action_required"])
    assert "WARDMOTE_MAX_OUTSIDER_COST_USD" in gate.summary
    gate.judged()
    service.deliver(gate.world.comment("/done", "maintainer", gate.pull.issue))
    until(lambda: service.runs_ended() == 5)
    assert conclusions(gate)[-1] == "success"
    gate.skim()


def test_a_change_that_is_slow_to_read_holds_up_only_its_authors_checks_and_those_are_tried_again(gate, service):
    def child():
        with suppress(psutil.Error):  # a git that has just ended
            children = psutil.Process(service.process.pid).children()
            return next((one for one in children if "bot.services.processes.child" in one.cmdline()), None)

    def verdicts(pull):
        return [run["conclusion"] for run in checks.own(gate.github, pull.head)]

    start(gate, service)
    first = gate.open({"a.md": "First"}, author="reader")
    service.deliver(first.event())
    slow = until(child)
    slow.suspend()  # as it starts, and so before it can answer
    try:
        second, another = (gate.open({"a.md": author}, author=author) for author in ("reader", "writer"))
        for pull in (second, another):
            service.deliver(pull.event())
        until(lambda: (verdicts(second), verdicts(another)) == (["action_required"], ["success"]))
        summary = checks.own(gate.github, second.head)[0]["output"]["summary"]
        assert "Another change by `reader` is taking long to read" in summary
    finally:
        slow.resume()
    until(lambda: (verdicts(first), verdicts(second)) == (["success"], ["action_required", "success"]))
    until(lambda: "### Done" in second.issue.comments[-1].body)  # which is edited after the check
    gate.skim()
