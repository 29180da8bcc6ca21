"""Reading a pull request's files, and the exemptions that depend on them."""

import asyncio
import os
from contextlib import contextmanager

import pytest

from bot.commands.done import inspect
from bot.commands.done.rules import of_changes
from bot.commands.done.snapshot import File
from bot.config import Done
from bot.domain import TOO_COSTLY, Change
from bot.services.processes import pool
from tests.costly import UNPARSEABLE
from tests.done.conftest import SKIP, TAX
from tests.done.project import FILES, PY, PY_TEST
from tests.standins.github.code import commit, resolve
from tests.standins.github.git import Submodule, blob_id, downloads

LOGIC = {PY: TAX[PY]}


def notes(count):
    return {f"docs/{number:04}.md": f"Note {number}\n" for number in range(count)}


def test_a_skipped_test_beyond_the_300th_file_is_found_in_two_downloads_whatever_the_attributes_say(gate):
    gate.github.files |= notes(320) | {".gitattributes": "tests/* export-ignore -diff\n", "untouched.txt": "Same\n"}
    gate.open({path: text + "More\n" for path, text in notes(320).items()} | SKIP)
    assert gate.hear() == "failure"
    assert gate.github.requests("GET", "/contents/[^.]") == []
    trees, blobs = downloads(gate.github)
    assert (trees.count("want "), blobs.count("want ")) == (2, 2 * 321)
    gate.skim()


def test_a_diff_that_is_too_large_to_read_is_undetermined_and_no_model_is_asked(gate, monkeypatch):
    monkeypatch.setattr("bot.services.git.reader.MAX_DIFF_FILES", 20)
    gate.open(notes(20) | SKIP, "Closes #2")
    assert gate.hear() == "action_required"
    assert "No file was read, as the change is too large." in gate.replies()[0]


def test_a_moved_submodule_and_a_latin_1_name_are_shown_to_the_judge(gate):
    gate.github.files["lib"] = Submodule("1" * 40)
    gate.open({"lib": Submodule("2" * 40), os.fsdecode(b"caf\xe9.txt"): "Menu\n"}, "Closes #2")
    gate.judged(evidence=[{"path": "lib", "line": 1, "quote": "Subproject commit " + "2" * 40}])
    assert gate.hear() == "success"
    assert "=== caf\ufffd.txt\n1 + Menu" in gate.claude.calls[0].shared


MINIFIED = "".join(f"function f{number}(a){{return a+{number}}}" for number in range(2_000))


def test_a_minified_file_counts_as_generated_and_a_long_string_does_not(gate):
    logo = f"const LOGO = '{'A+/' * 30_000}'\n"
    gate.github.files |= {"static/app.js": MINIFIED, "src/logo.js": logo}
    gate.open({"static/app.js": MINIFIED + "run()", "src/logo.js": logo + "export const size = () => 2\n"})
    assert gate.hear() == "success"
    assert ("src/logo.js" in gate.summary, "app.js" in gate.summary) == (True, False)


def test_a_file_that_would_take_minutes_to_parse_is_named_and_the_others_are_still_read(gate, monkeypatch):
    monkeypatch.setattr("bot.services.processes.changes._FIRST_SECONDS", 1)
    monkeypatch.setattr("bot.services.processes.changes._SECONDS_A_CHARACTER", 0)
    gate.open(SKIP | {"shop/slow.py": "tax = amount // 5\n" + UNPARSEABLE[:30_000]}, "Closes #2")
    gate.judged(evidence=[{"path": "./shop/slow.py", "line": 1, "quote": "tax = amount // 5"}], times=2)
    assert gate.hear() == "failure"
    assert "Its quote cannot be checked, as `shop/slow.py` is too costly to parse." in gate.summary
    assert "`shop/slow.py` could not be read, as it is too costly to parse." in gate.summary
    assert ("is skipped by" in gate.summary, gate.summary.count("could not be read")) == (True, 1)
    gate.skim()


def test_a_file_that_is_too_costly_to_parse_fails_the_inspection_that_ship_relies_on():
    costly = Change(path="a.py", old_path="a.py", unread=TOO_COSTLY)
    assert inspect([costly], Done()).faults == ("`a.py` takes too long to parse. Check its syntax.",)


def test_a_file_that_was_too_costly_to_search_for_logic_needs_the_proof_as_another_reading_may_pass_it():
    costly = [Change(path="a.py", old_path="a.py", unread=TOO_COSTLY)]
    assert (of_changes.has_logic(costly, Done()), inspect(costly, Done()).needs_red) == (True, True)


def test_minifying_a_file_hides_nothing_from_the_rules(gate):
    gate.open({PY_TEST: SKIP[PY_TEST] + "x = " + "+".join("a" * 20_000) + "\n"})
    assert gate.hear() == "action_required"
    assert f"`{PY_TEST}` could not be read, as it is minified." in gate.replies()[0]


def test_ship_takes_minified_code_for_a_fault():
    change = Change(path=PY, old_path=PY, before=FILES[PY], after=FILES[PY] + "x = " + "+".join("a" * 20_000))
    assert inspect([change], Done()).faults == (f"`{PY}` has minified code, which the rules cannot read.",)


def test_a_long_table_of_data_exempts_no_file(gate):
    table = f"TABLE = {list(range(10_000, 30_000))}\n"
    gate.github.files[PY_TEST] += table
    gate.open({PY_TEST: SKIP[PY_TEST] + table})
    assert gate.hear() == "failure"
    assert "`test_discount` is skipped" in gate.summary
    gate.open({"src/tax.js": f"const {table}export const tax = (n) => n / 5\n"})
    assert (gate.hear(), gate.run["output"]["title"]) == ("success", "Done, with 1 warning")
    gate.skim()


def test_media_are_not_downloaded_and_other_binaries_take_no_room_from_text(gate, monkeypatch):
    monkeypatch.setattr("bot.services.git.reader.MAX_DIFF_BYTES", 10_000)
    binaries = {f"assets/{number}.bin": b"\0" * 1_000 + bytes([number]) for number in range(60)}
    gate.github.files["old.txt"] = "Moved\n"
    gate.open(binaries | SKIP | {"clips/Demo.MP4": b"\0video", "old.txt": None, "new.txt": "Moved\n"})
    assert gate.hear() == "failure"
    assert blob_id(b"\0video") not in "".join(downloads(gate.github))
    gate.skim()


def test_a_submodule_that_is_named_like_source_is_no_logic(gate):
    gate.github.files["reveal.js"] = Submodule("1" * 40)
    gate.open({"reveal.js": Submodule("2" * 40)})
    assert (gate.hear(), gate.ids) == ("success", [])
    assert "syntax error" not in gate.summary


@contextmanager
def released_patch_ids():
    with pytest.MonkeyPatch.context() as released:
        released.setattr(File, "patch_id", property(lambda file: file.first_patch_id))
        released.setattr(pool, "call", lambda seconds, *call: asyncio.to_thread(*call))  # a child would not be patched
        yield


def test_a_waiver_and_a_judgement_from_before_git_made_the_diffs_still_hold(gate):
    before, after = FILES[PY_TEST] + "a = 1\nb = 2\n", SKIP[PY_TEST] + "b = 2\na = 1\n"
    gate.github.files[PY_TEST] = before
    gate.open(TAX | {PY_TEST: after}, "Closes #2")
    gate.judged()
    with released_patch_ids():
        gate.hear()
        [released_id] = gate.ids
    gate.hear()
    assert gate.ids != [released_id], "git and difflib must align this change differently"
    with released_patch_ids():
        gate.hear()
        assert gate.say(f"/done waive {released_id} Known") == "success"
    assert gate.say("/done") == "success"
    gate.replies()


def test_a_missing_patch_is_made_up_for_and_what_cannot_be_read_is_reported(gate):
    padding = "# " + "x" * 100_000 + "\n"
    gate.github.files[PY_TEST] += padding
    unreadable = {
        "logo.png": b"\x89PNG\0",
        "data.bin": b"\0\1",
        "shop/huge.py": "x = 1\n" * 200_000,
        "shop/bad.py": "def f(:\n ) x\n",
    }
    gate.open({PY_TEST: SKIP[PY_TEST] + padding} | unreadable)
    assert gate.hear() == "failure"
    for part in (
        "`test_discount` is skipped",
        "`shop/huge.py` could not be read",
        "`data.bin`, `logo.png`",
        "syntax error: `shop/bad.py`",
    ):
        assert part in gate.summary
    gate.skim()


def test_moving_a_folder_raises_nothing_and_takes_few_requests(gate):
    files = {f"tests/test_{n}.py": f"def test_{n}():\n    assert total({n}) == {n}\n" for n in range(50)}
    gate.github.files |= files
    gate.open(dict.fromkeys(files) | {path.replace("tests/", "tests/unit/"): text for path, text in files.items()})
    assert (gate.hear(), gate.ids, gate.github.requests("GET", "/contents/[^.]")) == ("success", [], [])


def test_a_source_file_in_a_folder_called_latest_is_no_test(gate):
    gate.open({"src/latest/report.py": "def report(rows):\n    return len(rows) + 1\n"})
    assert (gate.hear(), gate.run["output"]["title"], gate.replies()) == ("success", "Done, with 1 warning", [])


@pytest.mark.parametrize(("by", "warnings"), [("maintainer", 0), ("reader", 1), ("labeller[bot]", 1)])
def test_refactor_exempts_logic_only_if_a_maintainer_set_it(gate, by, warnings):
    gate.open(LOGIC)
    gate.hear(gate.github.label_event(gate.pull.issue, "Refactor", by))
    assert len(gate.ids) == warnings


def test_a_dependency_bot_needs_no_issue_but_may_not_weaken_tests(gate):
    gate.configure("done: {require_issue: true}")
    gate.open(LOGIC, "Release notes: fixes #2", author="dependabot[bot]")
    assert (gate.hear(), gate.ids) == ("success", [])
    gate.pull.push(SKIP)
    assert gate.hear(gate.ci()) == "failure"
    gate.skim()


ADDED = {PY_TEST: FILES[PY_TEST] + "\n\ndef test_more():\n    assert cart.total([7]) == 7\n", "README.md": "Shop\n"}
UNDONE = {PY_TEST: FILES[PY_TEST], "README.md": None}


@pytest.mark.parametrize(
    ("merged", "undone", "conclusion"),
    [(True, UNDONE, "success"), (False, UNDONE, "failure"), (True, {PY_TEST: FILES[PY_TEST]}, "failure")],
    ids=["exact", "never merged", "only its tests"],
)
def test_a_revert_is_exempt_only_if_it_undoes_a_merged_change_exactly(gate, merged, undone, conclusion):
    gate.open(ADDED).merged = merged
    gate.github.files |= ADDED
    gate.open(undone, "Reverts acme/shop#3")
    assert gate.hear() == conclusion
    gate.skim()


def test_undoing_what_was_merged_into_another_branch_is_no_revert(gate):
    gate.github.branches["scratch"] = gate.github.files | SKIP
    gate.open({PY_TEST: FILES[PY_TEST]}, base="scratch").merged = True
    gate.open(SKIP, "Reverts #3")
    assert gate.hear() == "failure"
    gate.skim()


def test_a_ci_file_that_is_too_large_to_read_is_undetermined(gate):
    gate.open({"pyproject.toml": "# padding\n" * 120_000})
    assert gate.hear() == "action_required"
    gate.skim()


@pytest.mark.parametrize(("on_base", "conclusion"), [(True, "success"), (False, "failure")])
def test_git_revert_is_exempt_only_for_a_commit_of_the_base(gate, on_base, conclusion):
    start = resolve(gate.github)
    reverted = commit(gate.github, start, ADDED)
    gate.github.branches["release/1+"] = reverted if on_base else commit(gate.github, start, ADDED, "Another")
    gate.open(UNDONE, base="release/1+", message=f'Revert "Work"\n\nThis reverts commit {reverted}.')
    assert gate.hear() == conclusion
    gate.skim()
