"""Taking a change into a text that people have edited."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.commands.split_prd import conflicts, merging
from bot.commands.split_prd.backlog import Backlog, Filed, State
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.schemas import Slice
from bot.domain import Issue
from bot.formats import criteria
from bot.text.markers import IssueMarker
from tests.split_prd.script import slice_


def body(*items, goal="Save."):
    boxes = "".join(f"- [ ] It does {item}.\n" for item in items)
    return f"## Goal\n\n{goal}\n\n## Acceptance criteria\n\n{boxes}\n## How to verify\n\n```\npytest\n```"


WRITTEN = body("a", "b", "c")
ITEMS = st.lists(st.sampled_from("abcdefg"), min_size=1, unique=True)


@settings(max_examples=100)
@given(ITEMS, ITEMS, st.randoms(use_true_random=False))
def test_peoples_lines_and_ticks_stay_and_the_criteria_become_the_new_ones(old, new, random):
    moved, ticked = random.sample(old, len(old)), random.sample(old, random.randint(0, len(old)))
    lines = body(*moved).split("\n")
    notes = [f"Note {number}." for number in range(random.randint(0, 3))]
    for note in notes:
        lines.insert(random.randint(0, len(lines)), note)
    current = "\r\n".join(line.replace("[ ]", "[x]") if line[-2:-1] in ticked else line for line in lines)
    merged = merging.merge(body(*old), current, body(*new, goal="Keep.")).text.split("\n")
    assert sorted(line for line in merged if line.startswith("Note")) == notes
    expected = [f"- [{'x' if item in ticked else ' '}] It does {item}." for item in new]
    assert sorted(line for line in merged if "It does" in line) == sorted(expected)
    assert ("Keep." in merged, "Save." in merged) == (True, False)


@settings(max_examples=50)
@given(ITEMS, ITEMS)
def test_a_text_that_nobody_edited_becomes_the_new_one(old, new):
    assert merging.merge(body(*old), body(*old), body(*new)) == merging.Merged(body(*new))


@pytest.mark.parametrize(
    ("current", "wanted", "asked", "contested"),
    [
        (body("a", "c"), body("a", "b", "c", "d"), "acd", ()),
        (body("b", "c"), body("b", "c", "a"), "bc", ()),
        (body("a", "b", "c", "d"), body("a", "b", "c", "d"), "abcd", ()),
        (body("a", "x", "c"), body("a", "y", "c"), "axyc", ("It does x.",)),
        (body("a", "x", "c"), body("a", "b", "c", "d"), "axcd", ()),
        (WRITTEN.replace("- [ ]", "1. [ ]"), body("a", "c"), "ac", ()),
        ("All mine now.", body("a", "b", "c", "d"), "d", ()),
    ],
    ids=["deleted", "deleted and moved", "added by both", "reworded by both", "reworded", "numbered", "rewritten"],
)
def test_what_people_did_to_the_criteria_stands(current, wanted, asked, contested):
    merged = merging.merge(WRITTEN, current, wanted)
    assert criteria.extract(merged.text) == [f"It does {item}." for item in asked]
    assert merged.contested == contested


def test_a_new_criterion_does_not_come_between_an_old_one_and_the_notes_below_it():
    current = WRITTEN.replace("does c.", "does c.\n  - On phones too.")
    assert "does c.\n  - On phones too.\n- [ ] It does d." in merging.merge(WRITTEN, current, body(*"abcd")).text


def test_a_diff_shows_no_link_that_only_moved():
    before, after = (f"## From the PRD\n\n> Words.\n>\n> — PRD, [line {n}](https://x.example/#L{n})" for n in (1, 2))
    assert merging.difference(before, after) == []


def test_a_waiting_plan_keeps_a_decision_that_was_taken_into_a_slice_meanwhile():
    base = Slice(**slice_("share", ["p1"], kind="hitl", decision="Expire?", criteria=["a", "b"]))
    decided = base.but(kind="afk", decision="", verify="pytest", criteria=("a", "decided"))
    issue = Issue(id=1, number=4, title="", body="", author="", url="")
    backlog = Backlog({"share": Filed(issue, IssueMarker(parent=1, key="share"), State(slice=decided))})
    assert conflicts.fit(Plan(slices=(base,)), [base], backlog) == (Plan(slices=(decided,)), [])
    plan, met = conflicts.fit(Plan(slices=(base.but(title="New", criteria=("b", "c")),)), [base], backlog)
    assert plan.slices == (decided.but(title="New", criteria=("c", "decided")),)
    assert met == [conflicts.Conflict("changed", 4)]
