"""Which issues a pull request closes, and what happens to them while it is open."""

import pytest
from inline_snapshot import snapshot

from bot.formats.links import closed_by, tickets_closed_by
from tests.done.conftest import ISSUE

HERE = "https://github.example/Acme/Shop"


@pytest.mark.parametrize(
    ("body", "closed"),
    [
        ("Fixes: #1", ["#1"]),
        ("**Closes:** #1", ["#1"]),
        ("\ufeff- _resolved_ #1.\r\nFIX GH-2", ["#1", "#2"]),
        ("Closes\u00a0acme/shop#1 and closes other/Repo#2", ["#1", "other/repo#2"]),
        (f"Fixes {HERE}/issues/1#issuecomment-5", ["#1"]),
        (f"Fixes [the bug]({HERE}/issues/1), fixes <{HERE}/issues/2>", ["#1", "#2"]),
        ("<details>\nCloses #1\n</details>", ["#1"]),
        ("| Closes #1 |\n|---|", ["#1"]),
        ("Closes #1, #2", ["#1"]),
        ("#1, Refs #2, Part of #3, prefixes #4, hot-fix #5, closes #6a", []),
        ("<!-- Closes #1 -->\n\ntext <!-- fixes #2 --> `fixes #3`\n\n```\nfixes #4\n```", []),
        ("Closes\n#1", []),
        ("Fixes https://elsewhere.example/acme/shop/issues/1, fixes acme/..#2", []),
    ],
)
def test_what_a_description_closes(body, closed):
    assert [ref.seen_from("Acme/Shop") for ref in closed_by(body, HERE)] == closed


@pytest.mark.parametrize(
    ("body", "tickets"),
    [
        ("Fixes SHOP-12.", ["SHOP-12"]),
        ("\ufeff**Closes:** [SHOP-12], SHOP-13 and OPS-4\r\nresolves AB#7", ["SHOP-12", "SHOP-13", "OPS-4", "AB#7"]),
        ("Fixes [SHOP-12](https://jira.example/browse/SHOP-12)", ["SHOP-12"]),
        ("Closes https://linear.example/acme/issue/eng-7/add-tax.", ["ENG-7"]),
        ("Fixes <https://lab.example/acme/shop/-/issues/3>", ["https://lab.example/acme/shop/-/issues/3"]),
        (f"Fixes {HERE}/issues/1, fixes #2, fixes GH-3, fixes https://shop.example/cart", []),
        ("fixes UTF-8 handling. Fix CVE-2024-1, fix SHA-256, fix ISO-8601, fix PEP-8, fix TLS-1.2, fix top-10", []),
        ("See SHOP-12, `fixes SHOP-13` <!-- Fixes SHOP-14 -->", []),
    ],
)
def test_what_a_description_closes_in_other_trackers(body, tickets):
    assert tickets_closed_by(body, HERE) == tickets


def test_a_ticket_in_another_tracker_is_said_to_be_unchecked(gate):
    gate.open(body="Fixes SHOP-12")
    assert gate.hear() == "success"
    assert "Unchecked, as Wardmote reads only this GitHub's issues: `SHOP-12`." in gate.summary


def test_a_link_in_the_sidebar_counts_and_so_does_a_keyword_on_another_base(gate):
    gate.judged("not-met", times=2)
    gate.open(sidebar=[gate.issue])
    assert gate.hear() == "failure"
    gate.github.branches["next"] = gate.github.files
    gate.open(body="Fixes: #2", base="next", message="Other work")
    assert gate.hear() == "failure"
    gate.skim()


def test_without_an_issue_the_other_rules_apply_unless_one_is_required(gate):
    gate.open(body="Part of #2")
    assert gate.hear() == "success"
    assert "No issue is linked" in gate.summary
    gate.configure("done: {require_issue: true}")
    assert gate.hear() == "failure"
    assert "Write `Closes #NUMBER`" in gate.replies()[0]


def test_an_issue_with_no_criteria_is_judged_whole_and_never_passes_unjudged(gate):
    gate.issue.body = "<!-- Describe it -->Charge a fifth.\n\n### Acceptance criteria\n\n_No response_"
    gate.judged("not-met", to="Add tax\n\nCharge a fifth.")
    gate.open(body="Closes #2")
    assert gate.hear() == "failure"
    assert "#2 lists no acceptance criteria" in gate.summary
    gate.skim()


def test_a_red_check_turns_green_when_the_issue_is_corrected_and_shows_the_edit(gate):
    gate.judged("not-met")
    gate.open(body="Closes #2")
    assert gate.hear() == "failure"
    gate.judged(to="a fifth, rounded down")
    correction = gate.github.edit_event(gate.issue, ISSUE.replace("fifth", "fifth, rounded down"), "writer")
    assert gate.hear(correction) == "success"
    assert gate.replies() == snapshot(
        [
            """\
### Done, with 1 warning

- ⚠️ The criteria of #2 changed after this was opened. Removed: “Tax is a fifth”. \
Added: “Tax is a fifth, rounded down”. <sub>`F783BB0`</sub>

<sub>[Definition of done](/runs/N) on `HEAD`</sub>\
"""
        ]
    )


def test_ticking_a_box_or_editing_before_the_pull_request_is_no_change_of_criteria(gate):
    gate.issue.body, gate.issue.at = "## Done when\n- Something else", gate.github.timestamp(-5)
    gate.github.edit_event(gate.issue, ISSUE, "writer")
    gate.judged()
    gate.open(body="Closes #2")
    gate.hear(gate.github.edit_event(gate.issue, ISSUE.replace("[ ]", "[x]") + "\n## Notes\nSoon.", "writer"))
    assert gate.run["output"]["title"] == "Done"


def test_an_edit_that_was_wiped_from_the_history_is_still_shown(gate):
    gate.open(body="Closes #2")
    event = gate.github.edit_event(gate.issue, "## Done when\n- The tests pass", "writer")
    gate.issue.edits[0] = (*gate.issue.edits[0][:2], None)
    gate.hear(event)
    assert "deleted from its history" in gate.summary


def test_criteria_in_a_comment_count_from_a_maintainer_only_and_editing_them_out_is_shown(gate):
    gate.issue.body = "## Done when\n- The tests pass"
    gate.world.comment("Acceptance criteria:\n- It is free", "reader", gate.issue)
    gate.world.comment("Acceptance criteria:\n- Tax is a fifth", "maintainer", gate.issue)
    gate.judged("not-met", to="Tax is a fifth")
    gate.open(body="Closes #2")
    assert gate.hear() == "failure"
    assert gate.hear(gate.world.edit(gate.world.last, "Never mind.")) == "success"
    assert "Removed: “Tax is a fifth”." in gate.replies()[0]


@pytest.mark.parametrize("how", ["description", "sidebar"])
def test_a_removed_link_is_a_finding(gate, how):
    gate.open(body="Closes #2" if how == "description" else "")
    if how == "sidebar":
        gate.pull.issue.timeline.append(("DisconnectedEvent", "writer", gate.github.timestamp(), gate.issue))
    gate.hear(gate.github.edit_event(gate.pull.issue, "Refs #2", "writer"))
    assert "The link to #2 was removed" in gate.summary


def test_an_issue_that_does_not_exist_is_undetermined(gate):
    gate.open(body="Closes #99")
    assert gate.hear() == "action_required"
    assert "The linked issue #99 does not exist" in gate.replies()[0]


@pytest.mark.parametrize(
    ("there", "here", "is_read"), [(False, False, True), (True, False, False), (True, True, False)]
)
def test_another_repositorys_issue_is_never_shown_to_those_who_cannot_read_it(gate, there, here, is_read):
    gate.github.neighbours["acme/plans"], gate.github.is_private = there, here
    gate.judged(times=is_read)
    gate.open(body="Closes acme/plans#2")
    assert gate.hear() == ("success" if is_read else "action_required")
    assert ("Tax is a fifth" in gate.summary) == is_read
    gate.skim()


def test_chatter_and_other_labels_on_an_issue_start_nothing(gate):
    gate.open(body="Closes #2")
    for event in (gate.world.comment("Any news?", on=gate.issue), gate.github.label_event(gate.issue, "bug", "writer")):
        gate.world.action(event)
    assert gate.github.traffic == []
