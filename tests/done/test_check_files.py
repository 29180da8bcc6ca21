"""Reading a pull request's files, and the exemptions that depend on them."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.analysis import diffs
from tests.done.conftest import SKIP, TAX
from tests.done.project import FILES, PY, PY_TEST
from tests.standins.github.code import commit, resolve

LOGIC = {PY: TAX[PY]}
TEXT = st.lists(st.sampled_from(["a\n", "b\r\n", "\n", "@@ -1 +1 @@\n", "\\ x\n", "-\n", "é\f\n", "c"]), max_size=25).map("".join)  # fmt: skip


@settings(max_examples=120)
@given(TEXT, TEXT)
def test_undoing_gits_own_patch_gives_the_old_file(tmp_path_factory, before, after):
    old, new = (tmp_path_factory.getbasetemp() / name for name in ("old", "new"))
    old.write_bytes(before.encode())
    new.write_bytes(after.encode())
    output = subprocess.run(["git", "diff", "--no-index", old, new], capture_output=True).stdout.decode()
    patch = "".join(output.partition("\n@@")[1:]).strip("\n")
    assert diffs.unpatched(after.encode(), patch) == before.encode()


def test_a_patch_of_another_version_is_not_applied():
    assert diffs.unpatched(b"a\nc\n", "@@ -1,2 +1,2 @@\n a\n-x\n+b") is None


def notes(count):
    return {f"docs/{number:04}.md": f"Note {number}\n" for number in range(count)}


def test_a_skipped_test_beyond_the_300th_file_is_found_even_if_archives_leave_it_out(gate):
    gate.github.files |= notes(320) | {".gitattributes": "tests/ export-ignore\n"}
    gate.open({path: text + "More\n" for path, text in notes(320).items()} | SKIP)
    assert gate.hear() == "failure"
    assert [request.path.rpartition("contents/")[2] for request in gate.github.requests("GET", "/contents/[^.]")] == [
        PY_TEST
    ]
    gate.skim()


def test_a_diff_that_github_does_not_list_whole_is_undetermined(gate):
    gate.open(notes(320) | SKIP)
    shape, listed = gate.pull.shape(), gate.pull.entries()[:-1]
    gate.pull.shape, gate.pull.entries = lambda: shape, lambda: listed
    assert gate.hear() == "action_required"
    assert "did not list every changed file" in gate.replies()[0]


def test_a_missing_patch_is_made_up_for_and_what_cannot_be_read_is_reported(gate):
    padding = "# " + "x" * 100_000 + "\n"
    gate.github.files[PY_TEST] += padding
    unreadable = {"logo.png": b"\x89PNG\0", "data.bin": b"\0\1", "shop/huge.py": "x = 1\n" * 200_000, "shop/bad.py": "def f(:\n ) x\n"}  # fmt: skip
    gate.open({PY_TEST: SKIP[PY_TEST] + padding} | unreadable)
    assert gate.hear() == "failure"
    for part in ("`test_discount` is skipped", "`shop/huge.py` could not be read", "`data.bin`, `logo.png`", "syntax error: `shop/bad.py`"):  # fmt: skip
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
