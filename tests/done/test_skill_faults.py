"""The check reports only the faults that a change gave a skill."""

import pytest

from bot.commands.done.rules import skills
from bot.commands.done.snapshot import File
from bot.domain import Change
from tests.skill.script import FOLDER, NAME, TEXT

OWN_STYLE = f"---\nname: {NAME}\ndescription: Drafts notes.\n---\nRead the log, and sum it up.\n"
MISNAMED = OWN_STYLE.replace(NAME, "other")
BROKEN_LINK = "[More](more.md)\n"


def kinds(before, after, old_folder=FOLDER):
    change = Change(path=f"{FOLDER}/SKILL.md", old_path=f"{old_folder}/SKILL.md", before=before, after=after)
    return [finding.kind for finding in skills.findings({FOLDER: {"SKILL.md": after}}, [File(change)])]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (None, OWN_STYLE, []),
        (None, MISNAMED, ["skill-invalid"]),
        (OWN_STYLE, MISNAMED, ["skill-invalid"]),
        (MISNAMED, MISNAMED + "More.\n", []),
        (MISNAMED, MISNAMED + BROKEN_LINK, ["skill-invalid"]),
        (OWN_STYLE + BROKEN_LINK, OWN_STYLE + "\nMore.\n" + BROKEN_LINK, []),
        (OWN_STYLE.replace("notes.", "a" * 1_100), OWN_STYLE.replace("notes.", "a" * 1_200), []),
        (OWN_STYLE, OWN_STYLE + "More.\n" * 60, []),
        (TEXT, TEXT + "More.\n" * 60, ["skill-style"]),
    ],
)
def test_a_fault_counts_if_it_is_new_and_the_house_style_only_where_it_was_kept(before, after, expected):
    assert kinds(before, after) == expected


def test_a_moved_skill_keeps_its_old_faults_and_answers_for_its_new_name():
    assert kinds(OWN_STYLE + BROKEN_LINK, OWN_STYLE + BROKEN_LINK, f"skills/{NAME}") == []
    assert kinds(MISNAMED, MISNAMED, "skills/other") == ["skill-invalid"]
