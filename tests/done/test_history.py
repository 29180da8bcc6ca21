"""`wardmote done --history` in a real git repository."""

import json
import re
from pathlib import Path

import pytest
from inline_snapshot import snapshot

from bot.services.git import reader
from tests.done.project import CONFIG, FILES, PY, PY_TEST
from tests.done.test_terminal import git

SKIPPED = FILES[PY_TEST].replace("def test_discount", "@pytest.mark.skip\ndef test_discount")
UNTESTED = FILES[PY].replace("* 9", "* 8")
NEW_TEST = "def test_rounding():\n    assert round(2.6) == 3\n"


def commit(message, files, *options):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    git("add", ".")
    git("commit", "-qm", message, "--allow-empty", *options)


@pytest.fixture
def shop(world, monkeypatch):
    (root := world.folder / "shop").mkdir()
    monkeypatch.chdir(root)
    git("init", "-qb", "main")
    commit("Start", {PY: FILES[PY], PY_TEST: FILES[PY_TEST]})
    return root


def replayed(world, count, *arguments):
    result = world.terminal("done", "--history", str(count), "--json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def results(report):
    return [(change["result"], *change["exemptions"]) for change in report["changes"]]


def test_each_change_counts_once_under_its_worst_result_and_no_file_is_touched(world, shop):
    commit("Write a README", {"README.md": "A shop.\n"})
    commit("Give a fifth off", {PY: UNTESTED})
    commit("Add a blob", {"shop/blob.py": "\0"})
    commit("Skip a test", {PY_TEST: SKIPPED, "shop/other.py": "\0"})
    Path(PY).write_text("unfinished work\n")
    before = {path: path.read_bytes() for path in shop.rglob("*") if path.is_file()}

    result = world.terminal("done", "--history", "10")

    assert (result.exit_code, re.sub(r"`[0-9a-f]{8}`", "`COMMIT`", result.stdout)) == snapshot(
        (
            0,
            """\
### Blocked

- `COMMIT` Skip a test
  - **Blocks:** `test_discount` is skipped by `@pytest.mark.skip`. (`tests/test_cart.py:11`)
  - **Unknown:** `shop/other.py` could not be read, as it is binary.

### Undetermined

- `COMMIT` Add a blob
  - **Unknown:** `shop/blob.py` could not be read, as it is binary.

### Warned

- `COMMIT` Give a fifth off
  - **Warning:** Logic changed here, and no test was added or changed. (`shop/cart.py:6`)

### The last 4 changes of `main`

| Worst result | Changes | Rate |
|---|--:|--:|
| Blocked | 1 | 25.0% |
| Warned, or undetermined | 2 | 50.0% |
| No finding | 1 | 25.0% |

Of the warned, 1 would have waited for a review or a waiver.

`main` has 4 changes after its first commit.

No model was asked and no test was run. Criteria, CI, labels and waivers are not replayed.
""",
        )
    )
    report = replayed(world, 10)
    assert report["totals"] == {"changes": 4, "blocked": 1, "warned": 2, "undetermined": 1, "clean": 1}
    assert report["rates"] == {"blocked": 0.25, "warned": 0.5, "undetermined": 0.25, "clean": 0.25}
    assert {path: path.read_bytes() for path in shop.rglob("*") if path.is_file()} == before


def test_the_config_is_the_one_in_the_working_tree(world, shop):
    commit("Skip a test", {PY_TEST: SKIPPED})
    Path(CONFIG).parent.mkdir()
    Path(CONFIG).write_text("done: {require_issue: true, rules: {weakening: warn, proof: block}}")
    assert results(replayed(world, 1)) == [("warned",)]


def test_the_tests_outside_a_change_are_searched_as_on_its_pull_request(world, shop):
    special = FILES[PY].replace("    return amount *", "    if amount == 100:\n        return 90\n    return 0 *")
    commit("Make the test pass", {PY: special})
    [change] = replayed(world, 1)["changes"]
    assert "input-special-cased" in [finding["kind"] for finding in change["findings"]]


def test_a_merge_is_one_change_by_whoever_began_its_branch(world, shop):
    git("checkout", "-qb", "bump")
    commit("Bump", {PY: UNTESTED}, "--author", "dependabot[bot] <bot@example.com>")
    commit("Tidy", {"README.md": "A shop.\n"})
    git("checkout", "-q", "main")
    git("merge", "--no-ff", "-m", "Merge pull request #7 from acme/bump\n\nBump a library", "bump")
    report = replayed(world, 5)
    assert results(report) == [("clean", "dependency bot")]
    assert report["changes"][0]["title"] == "Bump a library (#7)"


@pytest.mark.parametrize(
    ("message", "also", "expected"),
    [
        ("Undo it\n\nThis reverts commit {}.", {}, ("clean", "revert")),
        ('Revert "Test rounding" (#8)', {}, ("clean", "revert")),
        ("Undo it\n\nThis reverts commit {}.", {PY_TEST: SKIPPED}, ("blocked",)),
    ],
)
def test_only_an_exact_revert_is_exempt(world, shop, message, also, expected):
    commit("Test rounding (#7)", {"tests/test_rounding.py": NEW_TEST})
    reverted = Path(".git/refs/heads/main").read_text().strip()
    git("revert", "--no-edit", "HEAD")
    commit(message.format(reverted), also, "--amend")
    assert results(replayed(world, 1)) == [expected]


def test_a_clone_replays_its_default_branch_and_says_if_it_is_shallow(world, shop, monkeypatch):
    for number in range(3):
        commit(f"Note {number}", {"README.md": f"{number}\n"})
    git("clone", "-q", "--depth=2", shop.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    git("checkout", "-qb", "work")
    commit("Skip a test", {PY_TEST: SKIPPED})

    report = replayed(world, 3)

    assert (report["base"], results(report)) == ("origin/main", [("clean",)])
    assert report["notes"] == [
        "This shallow clone has 1 change of `origin/main`. For more, run `git fetch --deepen=2`."
    ]
    assert results(replayed(world, 1, "--base", "work")) == [("blocked",)]


def test_a_change_that_is_too_large_is_undetermined_and_the_others_are_still_read(world, shop, monkeypatch):
    monkeypatch.setattr(reader, "MAX_DIFF_FILES", 1)
    commit("Skip a test", {PY_TEST: SKIPPED})
    commit("Add two files", {"a.md": "a\n", "b.md": "b\n"})
    assert results(replayed(world, 2)) == [("undetermined",), ("blocked",)]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("0", "from 1 to 1,000"),
        ("1001", "from 1 to 1,000"),
        ("5 --prove", "Leave out `--issue` and `--prove`"),
        ("5 --base nowhere", "`nowhere` is not a branch"),
        ("5", "`main` has 0 changes after its first commit"),
    ],
)
def test_a_mistake_says_what_to_do(world, shop, arguments, error):
    result = world.terminal("done", "--history", *arguments.split())
    assert result.exit_code == 2
    assert error in result.stderr
