"""`wardmote done --prove` on a base that has failures of its own, and with runners other than a plain pytest."""

import json
import shutil

import pytest

from tests.ship.conftest import CONFIG, PYTEST, TAXED, TEST_TAX, git
from tests.ship.test_proof import ANYWAY, prove

OLD = "def test_old():\n    assert 1 == 2\n"
FIX = {"shop/cart.py": TAXED, "tests/test_tax.py": TEST_TAX}
FAILS_ONCE = """\
from pathlib import Path


def test_unsteady():
    seen = Path({path!r})
    was_seen = seen.exists()
    seen.touch()
    assert was_seen
"""
STARTS_PYTEST = """\
import os
import subprocess
import sys


def test_a_plugin():
    assert os.environ.get("PYTEST_ADDOPTS", "-ra") == "-ra"
    subprocess.run([sys.executable, "-m", "pytest", "--version"], check=True)
"""
# It has Vitest's path and takes its flag. Its one test also fails if it can see how the flag got there.
VITEST = """\
import fs from "node:fs";
if (!process.argv.includes("--run")) throw new Error("Waiting for file changes");
const passes = fs.readFileSync("shop/cart.py", "utf8").includes("taxed") && !process.env.NODE_OPTIONS;
const failure = passes ? "" : '<failure type="AssertionError" message="expected 10 to be 12"/>';
const report = process.argv.find((flag) => flag.startsWith("--outputFile.junit=")).split("=")[1];
fs.writeFileSync(report, `<a><testcase classname="cart.test.js" name="cart > taxes">${failure}</testcase></a>`);
console.log("\\x1b[32mDone\\x1b[0m");
process.exit(passes ? 0 : 1);
"""
# It has Jest's path, and like Jest reads its flags at once and runs its test later, in the same process.
JEST = """\
const fs = require("fs");
if (!process.argv.includes("--ci")) throw new Error("Missing snapshots would be written");
const report = process.argv.find((flag) => flag.startsWith("--outputFile=")).split("=")[1];
setTimeout(() => {
  const passes = fs.readFileSync("shop/cart.py", "utf8").includes("taxed") && process.argv.length === 2;
  const status = passes ? "passed" : "failed";
  const test = { title: "taxes", fullName: "taxes", ancestorTitles: [], status, failureMessages: ["expect(a)"] };
  fs.writeFileSync(report, JSON.stringify({ testResults: [{ name: "cart.test.js", assertionResults: [test] }] }));
  process.exit(passes ? 0 : 1);
}, 50);
"""


def commit(checkout, files, **verify):
    for path, text in (files | {CONFIG: json.dumps({"verify": {"test": PYTEST} | verify})}).items():
        (checkout / path).parent.mkdir(parents=True, exist_ok=True)
        (checkout / path).write_text(text)
    git("add", ".")
    git("commit", "-qm", "Base")


def said(report):
    return " ".join(finding["message"] for finding in report["findings"])


def test_old_failures_and_old_type_errors_are_reported_and_not_held_against_the_change(shop, checkout):
    typecheck = 'echo "shop/cart.py:$(wc -c < shop/cart.py): error: Old"; false'
    commit(checkout, {"tests/test_aged.py": OLD}, test=f"{PYTEST} -x", typecheck=typecheck)
    report = prove(shop, checkout, FIX)
    assert (report["verdict"], report["proof"]["excused"]) == ("done", ["test", "typecheck"])
    assert report["proof"]["notes"] == [
        "Already failing on the base, and not held against the change: `test_old`.",
        "The typecheck already fails on the base, and the change adds no error to it.",
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"shop/cart.py": TAXED, "tests/test_a.py": ANYWAY}, "no new test fails without the change"),
        (FIX | {"tests/test_tax.py": TEST_TAX.replace("12", "13")}, "failed. New failures: `test_total_has_tax`."),
    ],
    ids=["is not the red", "hides nothing"],
)
def test_an_old_failure_does_not_help_a_change(shop, checkout, files, message):
    commit(checkout, {"tests/test_aged.py": OLD})
    report = prove(shop, checkout, files)
    assert (report["verdict"], message in said(report)) == ("not-done", True)


def test_a_change_that_mends_a_failing_test_is_proved_by_it(shop, checkout):
    commit(checkout, {"tests/test_tax.py": TEST_TAX})
    proof = prove(shop, checkout, {"shop/cart.py": TAXED})["proof"]
    assert proof["faults"] == []
    assert proof["tests"] == [{"name": "test_total_has_tax", "before": "exception", "after": "passed"}]


def test_a_test_that_fails_once_and_then_passes_is_reported_as_flaky(shop, checkout, tmp_path):
    commit(checkout, {"tests/test_unsteady.py": FAILS_ONCE.format(path=str(tmp_path / "seen"))})
    report = prove(shop, checkout, FIX, "--no-sandbox")
    note = "Failing only sometimes, and counted neither as red nor as green: `test_unsteady`."
    assert (report["verdict"], report["proof"]["notes"]) == ("done", [note])


def test_a_broken_set_up_names_its_cause_and_its_key(shop, checkout):
    commit(checkout, {}, test="no-such-runner")
    report = prove(shop, checkout, FIX)
    assert (report["verdict"], report["proof"]["red"]) == ("not-done", None)
    assert "`no-such-runner` is missing. Correct `verify.test`, or install it with `verify.setup`" in said(report)


@pytest.mark.parametrize(
    ("command", "rows"), [(f"PYTEST_ADDOPTS=-ra {PYTEST}", 1), ("sh run.sh", 0)], ids=["its own options", "a script"]
)
def test_a_pytest_that_a_test_starts_inherits_no_option(shop, checkout, command, rows):
    commit(checkout, {"tests/test_plugin.py": STARTS_PYTEST, "run.sh": PYTEST}, test=command)
    report = prove(shop, checkout, FIX)
    assert (report["verdict"], len(report["proof"]["tests"])) == ("done", rows)


def test_a_pytest_inside_a_script_has_a_table(shop, checkout):
    commit(checkout, {"run.sh": PYTEST}, test="sh run.sh")
    assert [row["name"] for row in prove(shop, checkout, FIX)["proof"]["tests"]] == ["test_total_has_tax"]


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_vitest_has_a_table_however_deep_in_the_scripts_it_runs(shop, checkout):
    package = json.dumps({"scripts": {"test": "node tools/vitest/vitest.mjs run && true"}})
    commit(checkout, {"package.json": package, "tools/vitest/vitest.mjs": VITEST}, test="npm test")
    proof = prove(
        shop, checkout, {"shop/cart.py": TAXED, "cart.test.js": 'it("taxes", () => expect(a()).toBe(12));\n'}
    )["proof"]
    assert proof["tests"] == [{"name": "cart > taxes", "before": "assertion", "after": "passed"}]
    assert (proof["green"]["command"], "\nDone\n" in proof["green"]["output"]) == ("npm test", True)


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_a_test_that_parses_the_command_line_does_not_see_the_flags_for_jest(shop, checkout):
    package = json.dumps({"scripts": {"test": "node tools/jest/bin/jest.js"}})
    commit(checkout, {"package.json": package, "tools/jest/bin/jest.js": JEST}, test="npm test")
    files = {"shop/cart.py": TAXED, "cart.test.js": 'it("taxes", () => expect(a()).toBe(12));\n'}
    assert prove(shop, checkout, files)["proof"]["tests"] == [
        {"name": "taxes", "before": "assertion", "after": "passed"}
    ]
