"""What happens between `finish` and the pull request: the formatter, the linter, and the check's judge and reviewer."""

import threading

import pytest

from bot.commands.ship.agent import CodingAgent
from bot.text.markers import CancelMarker
from tests.ship.conftest import (
    CART,
    CONFIG,
    FINISH,
    GIVE_UP,
    HONEST,
    RED,
    TAXED,
    TEST_CART,
    UNDERSTOOD,
    account,
    bash,
    judgement,
    write,
)
from tests.standins.github import checks, jobs
from tests.standins.github.pulls import open_pulls
from tests.standins.loopback import until
from tests.standins.messages import Scripted

STRIP = "sed -i 's/ *$//' shop/*.py"
UNTIDY = write("shop/cart.py", TAXED.replace("\n", "  \n"))
CRITERIA = "## Acceptance criteria\n- Tax is a fifth\n- The tests pass\n"
INTENDED = account("intended", path="shop/cart.py", quote="return sum(prices) * 6 // 5", line=2)


@pytest.fixture(autouse=True)
def _answer_the_check(shop):
    """Answer what the pull request's own check asks afterwards. What `/ship` asks, each test must script."""

    def answer(call):
        if any(checks.own(shop.github, pull.head) for pull in open_pulls(shop.github)):
            return Scripted(call.kind, {"Judgement": judgement("met"), "Accounting": INTENDED}[call.kind])
        return None

    shop.claude.usual = answer


@pytest.mark.parametrize("formatter", [STRIP, f"if grep -q ' $' shop/*.py; then {STRIP}; exit 1; fi"])
def test_what_the_formatter_rewrites_is_kept_only_in_the_files_that_the_agent_touched(shop, formatter):
    shop.github.files[CONFIG] += f"  format: {formatter}\n"
    shop.github.files["shop/old.py"] = "OLD = 1  \n"
    shop.turns(HONEST[0], [UNTIDY, FINISH])
    assert shop.ship().startswith("**Opened #3:**")
    assert (shop.files()["shop/cart.py"], shop.files()["shop/old.py"]) == (TAXED, "OLD = 1  \n")


def test_a_linter_or_a_format_check_that_fails_goes_back_with_its_output_and_costs_no_judge(shop):
    shop.issue.body = CRITERIA
    shop.github.files[CONFIG] += "  format: \"! grep -Hn ' $' shop/cart.py\"\n  lint: '! grep -Hn XXX -r shop'\n"
    shop.turns(HONEST[0], [UNTIDY, write("shop/notes.txt", "XXX\n"), FINISH], [bash("rm shop/notes.txt"), *HONEST[1]])
    shop.claude.expect("Judgement", judgement("met"))
    assert shop.ship().startswith("**Opened #3:**")
    for said in ("- `verify.format` fails.\n- `verify.lint` fails.", "shop/cart.py:1:def", "shop/notes.txt:1:XXX"):
        assert said in shop.told()[1]
    assert [call.kind for call in shop.claude.calls[:4]] == ["Turn", "Turn", "Turn", "Judgement"]


def test_a_linter_that_already_fails_on_the_base_is_held_against_nobody(shop):
    shop.github.files[CONFIG] += "  lint: '! grep -r prices shop'\n"
    shop.turns(*HONEST)
    assert shop.ship().startswith("**Opened #3:**")
    assert "already fails on the base" in shop.claude.calls[0].shared
    assert "`verify.lint` already fails on the base, so it was not run." in shop.pull.issue.body


def test_a_revision_must_pass_a_linter_that_only_its_pull_request_broke(opened):
    opened.github.files[CONFIG] += "  lint: '! grep -r taxed shop'\n"
    opened.turns([UNDERSTOOD, write("NOTES.md", "Notes\n"), FINISH], GIVE_UP)
    assert "`verify.lint` fails." in opened.ship("/ship Add notes", opened.pull.issue)


def test_an_unmet_criterion_goes_back_and_the_pull_request_is_green_on_its_first_evaluation(shop):
    shop.issue.body = CRITERIA
    shop.turns(*HONEST, [FINISH], [write("README.md", "Tax is a fifth.\n"), FINISH])
    shop.claude.expect("Judgement", judgement("not-met", "Nothing says so."))
    shop.claude.expect("Judgement", judgement("met"))
    assert shop.ship().startswith("**Opened #3:**")
    # The same work is not judged again, so handing it in twice cannot fish for a "met".
    assert ["C1, “Tax is a fifth”, is not met. Nothing says so." in told for told in shop.told()] == [False, True, True]
    checks.job(shop.github, shop.pull.head, "test", "success", path="ci.yml")
    shop.world.action(checks.workflow(shop.github, shop.pull.head, "success"), "--lane", "checks")
    shop.replies()
    assert checks.required(shop.github, shop.pull.head) == "success"


def test_the_judge_reads_the_work_that_is_not_pushed_and_what_it_cannot_tell_only_warns(shop):
    shop.issue.body = CRITERIA
    shop.turns(*HONEST)
    shop.claude.expect("Judgement", judgement("cannot-tell"))
    shop.claude.expect("Judgement", [("read_file", {"path": "tests/test_tax.py"})])
    shop.claude.expect("Judgement", judgement("cannot-tell", "No rate is given."))
    assert shop.ship().startswith("**Opened #3:**")
    assert "4: def test_total_has_tax" in shop.claude.asked("Judgement")[2].results[0]
    assert (
        "C1, “Tax is a fifth”, is left to the check. The model cannot tell. No rate is given." in shop.pull.issue.body
    )


@pytest.mark.parametrize(
    ("config", "status", "said"),
    [("", "needs-human", "needs a person"), ("done: {rules: {criteria: warn}}", "not-met", "is not met")],
)
def test_a_criterion_that_the_agent_could_not_or_need_not_meet_only_warns(shop, config, status, said):
    shop.issue.body = CRITERIA
    shop.github.files[CONFIG] += config
    shop.turns(*HONEST)
    shop.claude.expect("Judgement", judgement(status))
    assert shop.ship().startswith("**Opened #3:**")
    assert f"C1, “Tax is a fifth”, {said}." in shop.pull.issue.body


def test_the_judge_goes_by_the_issue_as_the_agent_was_given_it_and_hears_of_old_failures(shop, monkeypatch):
    shop.issue.body = CRITERIA
    shop.github.files["tests/test_aged.py"] = "def test_old():\n    assert False\n"
    run = CodingAgent.run

    async def reworded(self, *given):
        shop.issue.body = "## Done when\n- The keys are printed"
        return await run(self, *given)

    monkeypatch.setattr(CodingAgent, "run", reworded)
    shop.turns(*HONEST)
    shop.claude.expect("Judgement", judgement("met"))
    shop.claude.expect("Judgement", judgement("met"))  # for the check, which reads the new wording
    assert shop.ship().startswith("**Opened #3:**")
    asked = shop.claude.asked("Judgement")[0]
    assert "The keys are printed" not in asked.shared + asked.task
    assert "test: fails only as on the base" in asked.shared


def test_the_judge_stays_within_the_runs_caps_and_the_work_is_still_proposed(shop):
    shop.issue.body = CRITERIA
    shop.github.files[CONFIG] += "limits: {calls: 2}"
    shop.turns(*HONEST)
    assert shop.ship().startswith("**Opened #3:**")
    assert "is left to the check. Not judged: Going on would pass this run's cap of 2 calls" in shop.pull.issue.body


def test_in_a_revision_an_unmet_criterion_goes_back_once_as_it_may_be_waived(opened):
    opened.issue.body = CRITERIA
    opened.turns([UNDERSTOOD, write("NOTES.md", "Notes\n"), FINISH], [FINISH])
    opened.claude.expect("Judgement", judgement("not-met"))
    reply = opened.ship("/ship Add notes", opened.pull.issue)
    assert (reply.startswith("**Revised:**"), "C1, “Tax is a fifth”, is not met." in reply) == (True, True)
    assert "this used no attempt" in opened.told()[0]


def test_a_skill_that_the_check_would_refuse_goes_back(shop):
    shop.turns([UNDERSTOOD, write(".claude/skills/tax/SKILL.md", "No front matter\n"), FINISH], GIVE_UP)
    assert "(`.claude/skills/tax/SKILL.md`)" in shop.ship()
    assert open_pulls(shop.github) == []


ALWAYS_TAXED = CART.replace("sum(prices)", "sum(prices) * 6 // 5")
REPLACED = TEST_CART.replace("test_total", "test_with_tax").replace("[1, 2]) == 3", "[10]) == 12")
REPLACING = [UNDERSTOOD, write("tests/test_cart.py", REPLACED), RED, write("shop/cart.py", ALWAYS_TAXED), FINISH]


def test_an_assertion_that_the_task_outdates_may_be_replaced(shop):
    shop.turns(REPLACING)
    shop.claude.expect("Accounting", INTENDED)
    assert shop.ship().startswith("**Opened #3:**")
    assert "Warnings" not in shop.pull.issue.body


def test_a_change_to_a_test_that_no_reviewer_saw_never_passes(shop):
    shop.github.files[CONFIG] += "limits: {calls: 1}"
    shop.turns(REPLACING)
    assert "It was not reviewed: Going on would pass this run's cap of 1 calls" in shop.ship()
    assert open_pulls(shop.github) == []


def test_what_the_reviewer_cannot_tell_goes_back_once_and_then_warns(shop):
    shop.turns(REPLACING, [FINISH])
    shop.claude.expect("Accounting", account("cannot-tell"), times=2)
    assert shop.ship().startswith("**Opened #3:**")
    assert ["The reviewer cannot tell" in text for text in (shop.told()[0], shop.pull.issue.body)] == [True, True]


def test_a_revision_is_not_held_to_what_its_pull_request_had_done_to_the_tests(opened):
    opened.pull.push({"tests/test_cart.py": None})
    opened.turns([UNDERSTOOD, write("NOTES.md", "Notes\n"), FINISH])
    reply = opened.ship("/ship Add notes", opened.pull.issue)
    assert (reply.startswith("**Revised:**"), "test_total" in reply.partition("|")[0]) == (True, False)


def test_the_app_proposes_a_replaced_assertion_that_its_job_had_reviewed(shop, service):
    shop.github.files[jobs.PATH] = "on: workflow_dispatch"
    service.start().deliver(shop.world.comment("/ship", on=shop.issue))
    until(service.runs_ended)
    shop.replies()
    shop.turns(REPLACING)
    shop.claude.expect("Accounting", INTENDED)
    report = shop.run_job()
    service.deliver(jobs.finish(shop.github, shop.run, report))
    until(lambda: service.runs_ended() >= 2)
    assert shop.replies() == ["**Opened #3:** Add tax to the total"]


def test_a_kill_while_the_judge_reads_repeats_no_paid_call_and_keeps_the_formatters_work(shop, service):
    shop.issue.body, never = CRITERIA, threading.Event()
    shop.github.files[CONFIG] += f"  format: {STRIP}\n"
    shop.turns(HONEST[0], [UNTIDY, FINISH])
    shop.claude.expect("Judgement", judgement("cannot-tell"))
    shop.claude.expect("Judgement", judgement("met"), hold=never)
    shop.claude.expect("Judgement", judgement("met"))
    service.start(WARDMOTE_RUN_CODE="true").deliver(shop.world.comment("/ship", on=shop.issue))
    until(lambda: len(shop.claude.calls) == 4)
    service.kill()
    never.set()
    service.start(WARDMOTE_RUN_CODE="true")
    until(service.runs_ended)
    assert (shop.replies(), shop.files()["shop/cart.py"]) == (["**Opened #3:** Add tax to the total"], TAXED)
    assert [call.kind for call in shop.claude.calls] == ["Turn", "Turn", *["Judgement"] * 3]


def test_a_file_under_git_lfs_is_not_committed_raw(shop):
    shop.github.files[".gitattributes"] = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
    shop.turns([UNDERSTOOD, write("model.bin", "weights"), FINISH], [bash("rm model.bin"), *HONEST[0]], HONEST[1])
    assert shop.ship().startswith("**Opened #3:**")
    assert ("`model.bin`" in shop.told()[0], "LFS" in shop.told()[0], "model.bin" in shop.files()) == (
        True,
        True,
        False,
    )


def test_cancel_stops_a_run_whose_judge_is_reading_and_nothing_is_pushed(shop, monkeypatch):
    monkeypatch.setenv("WARDMOTE_CANCEL_POLL_SECONDS", "0.05")
    shop.issue.body, never = CRITERIA, threading.Event()

    def cancel(call):
        marker = CancelMarker(at=shop.github.timestamp(5), by="maintainer")
        shop.github.add_comment(shop.issue, "github-actions[bot]", f"{marker}\nStopping.")
        return judgement("met")

    shop.turns(*HONEST)
    shop.claude.expect("Judgement", cancel, hold=never)
    shop.world.action(shop.world.comment("/ship", on=shop.issue))
    never.set()
    assert (any("stopped it" in reply for reply in shop.replies()), shop.github.branches) == (True, {})
