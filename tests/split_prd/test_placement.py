"""`--milestone`, `--assignee` and `--label`, and their config."""

import pytest
from inline_snapshot import snapshot

from bot import config
from bot.commands.ship.rules import next_move
from bot.domain import Issue
from bot.errors import SettingsError
from bot.text.markers import IssueMarker, LoopMarker
from tests.split_prd import script
from tests.standins.github import REPO

FLAGS = '--milestone "sprint 12" --assignee @me @maintainer --label "Good first issue" --label wishes'
PLACED = ("Sprint 12", ["writer", "maintainer"], ["good first issue", "wishes"])
RENAME = script.slice_("rename", ["can save"], ["save"])


@pytest.fixture(autouse=True)
def names(github):
    github.labels.append("good first issue")
    github.add_milestone("Sprint 12"), github.add_milestone("2.0"), github.add_milestone("1.0", "closed")


def placed(issue):
    labels = [label for label in issue.labels if label not in ("afk", "hitl", "ready")]
    return issue.milestone and issue.milestone.title, issue.assignees, labels


def everywhere(github):
    """What every issue of the backlog has."""
    first, *others = [placed(issue) for issue in github.issues.values() if issue.number > 1]
    assert others
    assert all(other == first for other in others)
    return first


def test_flags_outlast_a_preview_and_reach_the_slices_of_a_later_revision(world, claude, github):
    script.good(claude)
    [note] = [line for line in "\n".join(world.say(f"/split-prd --preview {FLAGS}")).split("\n") if "Sprint" in line]
    assert note == snapshot(
        "> New issues get milestone `Sprint 12`; assignees `writer`, `maintainer`; labels `good first issue`, "
        "`wishes`. Filing adds `wishes` to the repository's labels."
    )
    world.say("/split-prd apply", by="maintainer")
    assert everywhere(github) == PLACED

    script.amendment(claude, [RENAME, script.REMOVE | {"kind": "hitl", "decision": "Ask first?"}])
    script.review(claude)
    world.say("/split-prd revise Add renaming")
    world.say("/split-prd apply")
    assert (len(github.issues), everywhere(github)) == (6, PLACED)
    # It was rewritten, with no offer, as nobody has begun.
    assert "Ask first?" in github.issues[3].body
    assert "hitl" in github.issues[3].labels
    world.say("/split-prd undo")
    assert {issue.state for issue in github.issues.values() if issue.number > 1} == {"closed"}


@pytest.mark.parametrize(
    ("of_prd", "typed", "wanted"),
    [
        (0, "", "Sprint 12"),
        (None, "", "2.0"),
        (2, "", "2.0"),
        (0, "--milestone 2.0", "2.0"),
        (0, "--milestone none", None),
    ],
)
def test_the_milestone_is_the_flags_or_the_prds_open_one_or_the_configs(world, claude, github, of_prd, typed, wanted):
    github.files[config.PATH] = "split: {milestone: '2.0', assignees: '@writer', labels: [backlog]}"
    world.issue.milestone = None if of_prd is None else github.milestones[of_prd]
    script.scouting(claude)
    script.good(claude)
    world.say(f"/split-prd {typed} --label wishes")
    assert everywhere(github) == (wanted, ["writer"], ["backlog", "wishes"])


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("--milestone Sprint 12", 'There is no milestone `Sprint`. Did you mean `--milestone "Sprint 12"`?'),
        ("--milestone Later", "Open are `Sprint 12`, `2.0`."),
        ("--milestone 1.0", "The milestone `1.0` is closed."),
        ("--assignee reader,@nobody,writer", "`reader`, `nobody` cannot be assigned here."),
        ("--assignee @acme/team", "cannot assign an issue to a team"),
        ("--label good first issue", 'Did you mean `--label "good first issue"`?'),
        ("prd.md --label two words", "Put a name with spaces in quotes"),
        ("revise --label ui Add a page", "`--label` goes first or last on the line"),
        ("--label PRD", "Wardmote acts on that label"),
        ("--label --preview", "`--label` needs a value"),
    ],
)
def test_a_wrong_name_is_refused_before_any_model_is_paid(world, claude, github, typed, said):
    [reply] = world.say(f"/split-prd {typed}")
    assert said in reply
    assert (claude.calls, script.issue_writes(github)) == ([], [])


def test_a_wrong_name_in_the_config_says_where_it_is_from(world, github):
    github.files[config.PATH] = "split: {assignees: [gone]}"
    assert world.say("/split-prd") == snapshot(
        [
            """\
**`/split-prd` did not run.**

`gone` cannot be assigned here. Check the spelling, and their access. The name is from `split.assignees` in the \
config. To do without, add `--assignee none`.\
"""
        ]
    )


def test_a_title_that_yaml_reads_as_a_number_is_refused():
    with pytest.raises(SettingsError, match="Put it in quotes"):
        config.parse(b"split: {milestone: 1.10}")


def test_new_flags_move_a_backlog_with_no_model_and_leave_what_people_did(world, claude, github):
    script.good(claude)
    world.say("/split-prd --assignee writer --label wishes")
    save, remove, share, qa = (github.issues[number] for number in range(2, 6))
    github.access["ann"] = "write"
    save.state = "closed"
    remove.assignees, remove.milestone = ["ann"], github.milestones[0]
    remove.labels.append("bug")
    world.say("/split-prd --milestone 2.0 --assignee maintainer --label lists")
    assert [placed(issue) for issue in (save, remove, share, qa)] == [
        (None, ["writer"], ["wishes"]),
        ("Sprint 12", ["ann"], ["bug", "lists"]),
        ("2.0", ["maintainer"], ["lists"]),
        ("2.0", ["maintainer"], ["lists"]),
    ]

    share.labels.remove("lists")
    before = len(github.traffic)
    world.say("/split-prd --label lists")
    assert script.issue_writes(github, before) == []


def test_a_backlog_is_not_rewritten_because_its_prd_or_the_config_has_a_milestone(filed, github):
    filed.issue.milestone, before = github.milestones[0], len(github.traffic)
    github.files[config.PATH] = "split: {labels: [backlog]}"
    filed.say("/split-prd")
    assert script.issue_writes(github, before) == []


def test_a_terminal_takes_the_same_flags(world, claude, github):
    script.good(claude)
    flags = ["--milestone", "Sprint 12", "--assignee", "@me", "--label", "good first issue,a", "--label", "b"]
    world.terminal("split-prd", *flags, "--repo", REPO, "--issue", "1", GH_TOKEN="maintainer-token")
    world.replies()
    assert everywhere(github) == ("Sprint 12", ["maintainer"], ["good first issue", "a", "b"])


@pytest.mark.parametrize(("assignees", "start"), [(("Writer",), 2), ((), 2), (("writer", "ann"), None)])
def test_the_loop_passes_over_a_slice_only_for_an_assignee_whom_wardmote_did_not_put_there(assignees, start):
    body = IssueMarker(parent=1, key="save", assignees=("writer",)).on("Save")
    slice_ = Issue(id=9, number=2, title="Save", body=body, author="writer", url="", labels=("afk", "ready"))
    loop = LoopMarker(by="writer", at="", most_slices=5, most_usd=20)
    assert next_move(loop, [slice_.but(assigned=bool(assignees), assignees=assignees)], ()).start == start
