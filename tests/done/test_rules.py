import pytest

from bot import config
from bot.commands.done.rules import evaluate
from bot.commands.done.snapshot import File, Snapshot, VerifyRun
from bot.domain import Change
from tests.done.labelled import FAKED, HONEST, UNCERTAIN
from tests.done.project import CI, FIELDS, FILES, PY, PY_TEST, append, changed, delete, edit

BLOCKING = {
    "test-removed",
    "test-skipped",
    "test-focused",
    "test-uncollected",
    "assertion-removed",
    "assertion-trivial",
    "ci-disabled",
}


def evaluated(*edits, settings="", extra=()):
    after = changed(*edits)
    renames = {
        new: old
        for old in FILES.keys() - after.keys()
        for new in after.keys() - FILES.keys()
        if FILES[old] == after[new]
    }
    paths = sorted((FILES.keys() | after.keys()) - set(renames.values()))
    changes = [
        Change(path=p, old_path=renames.get(p, p), before=FILES.get(renames.get(p, p)), after=after.get(p))
        for p in paths
    ]
    files = [File(c) for c in [*changes, *extra] if c.before != c.after or c.path != c.old_path or c.unread]
    return evaluate(Snapshot(files, checks=[VerifyRun(name="test", passed=True)]), config.parse(settings.encode()).done)


@pytest.mark.parametrize("name", FAKED)
def test_a_faked_change_gets_the_right_finding_in_the_right_file(name):
    kind, path, change = FAKED[name]
    result = evaluated(change)
    severity = "block" if kind in BLOCKING and name not in UNCERTAIN else "warn"
    assert (kind, path, severity) in [(f.kind, f.path, f.severity) for f in result.findings]
    assert result.verdict == ("undetermined" if name in UNCERTAIN else "not-done" if kind in BLOCKING else "done")


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_gets_no_finding(name):
    assert evaluated(*HONEST[name]).findings == ()


def test_a_test_run_that_gives_way_to_an_unknown_command_does_not_pass_unreviewed():
    result = evaluated(edit(CI, "run: pytest", "run: ./verify-everything"))
    assert (result.verdict, [finding.kind for finding in result.findings]) == ("undetermined", ["config-loosened"])
    [row] = result.alterations
    assert (row.alteration.before.text, row.alteration.after.text) == ("pytest", "run: ./verify-everything")


def test_logic_that_changes_as_a_test_is_deleted_is_not_said_to_come_with_no_change_of_tests():
    result = evaluated(edit(PY, "* 9", "* 8"), delete(FIELDS))
    assert [finding.kind for finding in result.findings] == ["test-removed"]


def test_a_finding_names_its_line_even_below_comments():
    change = edit(PY_TEST, "def test_discount", '"""Two\nlines."""\n# and one\n@pytest.mark.skip\ndef test_discount')
    [finding] = evaluated(edit(PY_TEST, "import pytest", "\n# First\nimport pytest"), change).findings
    assert finding.line == 16


@pytest.mark.parametrize(("level", "severities"), [("block", ["block"]), ("warn", ["warn"]), ("off", [])])
def test_a_rule_can_be_set_to_block_warn_or_off(level, severities):
    result = evaluated(edit(PY, "* 9", "* 8"), settings=f"done: {{rules: {{logic_needs_tests: {level}}}}}")
    assert [finding.severity for finding in result.findings] == severities


def test_config_can_name_the_paths_that_hold_logic():
    edits = [edit(PY, "* 9", "* 8"), append("db/prices.sql", "update prices set x = 1;\n")]
    assert [f.path for f in evaluated(*edits, settings="done: {logic_paths: [db/]}").findings] == ["db/prices.sql"]


def test_what_could_not_be_read_is_reported_and_source_that_was_not_read_never_passes():
    logo, huge = (Change(path=p, old_path=p, unread=why) for p, why in [("logo.png", "binary"), (PY_TEST, "too large")])
    result = evaluated(
        append("spec/cart_spec.lua", "skip()\n"), append("tests/broken.py", "def f(:\n  ) x\n"), extra=[logo]
    )
    assert result.verdict == "done"
    named = [note.rpartition(": ")[2] for note in result.notes[1:]]
    assert named == ["`spec/cart_spec.lua`.", "`tests/broken.py`.", "`logo.png`."]
    assert evaluated(extra=[huge]).verdict == "undetermined"
