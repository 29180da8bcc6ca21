"""A file that is made to be costly takes bounded work, and hides nothing. `benchmarks.changed_files` times these."""

import re
from itertools import product

import pytest

from bot.analysis import proof
from bot.analysis.patterns import LinePattern
from bot.analysis.syntax.facts import canonical, literals
from bot.commands.done.rules.inspection import inspect
from bot.commands.done.rules.steps import steps
from bot.commands.done.snapshot import File
from bot.config import Done
from bot.domain import Change, Inspection, ShellRun
from tests.costly import FILE_SHAPES, REWRITTEN_SHAPES, judged, rewritten
from tests.test_parser_costs import calls_made

TEST = "tests/test_a.py"


def messages(result):
    return [finding.message for finding in result.findings]


@pytest.mark.parametrize(
    "name",
    [
        "narrow commands",
        "alternatives",
        "a long condition",
        "skips",
        "helpers",
        "a long block",
        "a much used helper",
        "a stack of attributes",
    ],
)
def test_twice_the_file_takes_about_twice_the_calls(name):
    path, shape = FILE_SHAPES[name]
    short, long = (calls_made(lambda text: judged(path, text), shape(size)) for size in (10_000, 20_000))
    assert long < 2.3 * short


@pytest.mark.parametrize("name", REWRITTEN_SHAPES)
def test_twice_the_rewritten_tests_take_about_twice_the_calls(name):
    short, long = (calls_made(lambda size: rewritten(name, size), size) for size in (5_000, 10_000))
    assert long < 2.4 * short


def test_a_line_pattern_finds_what_the_plain_alternation_finds():
    fast, plain = LinePattern("cc", ("a", "b"), ("b", "c")), re.compile("cc|a.*b|b.*c")
    for line in map("".join, product("abc ", repeat=5)):
        assert repr(fast.search(line)) == repr(plain.search(line))


@pytest.mark.parametrize(
    ("padding", "end", "kind"),
    [
        ("pytest ", "-k easy", "config-loosened"),
        ("jest ", "--onlyChanged", "config-loosened"),
        ("mvn ", "test || true", "ci-disabled"),
    ],
)
def test_a_weakening_at_the_end_of_a_very_long_line_is_found(padding, end, kind):
    result = judged("Makefile", f"test:\n\t{padding * 30_000}{end}\n")
    assert kind in [finding.kind for finding in result.findings]


def test_a_narrow_line_is_found_below_more_lines_than_are_compared():
    before = "test:\n\tpytest -m fast\n"
    padding = "".join(f"\tA={n} pytest -m fast\n" for n in range(200))
    result = judged("Makefile", f"test:\n{padding}\tpytest -k easy\n", before)
    assert messages(result) == ["`pytest -k easy` narrows what is checked."]


def test_a_setting_that_cannot_be_read_gets_a_warning():
    result = judged("pytest.ini", "testpaths = tests\n" + "testpaths = [\n" * 11)
    assert messages(result) == ["`testpaths` has too many unclosed lists to be read, so it may leave out files."]


def test_a_pattern_that_is_too_long_selects_nothing():
    result = judged("pytest.ini", "testpaths = " + "{a,b}" * 10_000)
    assert messages(result) == ["`testpaths` now leaves out files that were checked."]


def test_a_short_workflow_may_use_aliases_but_cannot_stand_for_a_long_one():
    workflow = "on: push\njobs:\n  a: &a {steps: [&s {run: pytest}, *s]}\n  b: *a\n"
    assert len(steps(".github/workflows/ci.yml", workflow, "pytest")) == 4
    grown = workflow.replace("*s", "*s," * 50) + "".join(f"  c{n}: *a\n" for n in range(50))
    assert steps(".github/workflows/ci.yml", grown, "pytest") == []


@pytest.mark.parametrize("name", ["nested tests", "a chain of calls", "a long guard", "a much decorated class"])
def test_code_that_is_too_nested_to_read_never_passes(name):
    path, shape = FILE_SHAPES[name]
    result = judged(path, text := shape(20_000))
    assert f"`{path}` could not be read, as it is nested too deeply." in result.undetermined
    assert result.verdict != "done"
    file = File(Change(path=path, old_path=path, after=text))
    assert inspect([file], Done()).faults == (f"`{path}` is nested too deeply for the rules to read.",)


def test_tests_cannot_be_deleted_unseen_from_a_file_that_was_too_nested():
    path, shape = FILE_SHAPES["nested tests"]
    assert judged(path, "\n", before=shape(20_000)).verdict == "undetermined"


@pytest.mark.parametrize(
    "text",
    [
        "def test_a():\n assert a == (\n" + " b +\n" * 300 + " c)\n",
        "@pytest.mark.parametrize('a', [\n"
        + "".join(f" 'the case with the number {n}',\n" for n in range(150))
        + "])\nclass TestA:\n"
        + "".join(f" def test_{n}(self, a):\n  assert b(a) == {n}\n" for n in range(100)),
    ],
    ids=["a long sum", "a table above a class"],
)
def test_honest_nesting_is_read(text):
    assert judged("tests/test_b.py", text).verdict == "done"


def test_each_block_is_judged_on_its_own_for_swallowing_failures():
    text = "def test_a():\n try:\n  assert a == 1\n except Exception:\n  assert b == 2\n"
    text += " try:\n  assert c == 3\n except:\n  1\n"
    file = File(Change(path=TEST, old_path=TEST, after=text))
    assert [assertion.trivial for assertion in file.after.assertions] == [False, False, True]


def test_an_escaped_quote_opens_no_string():
    assert canonical(r"""\'a\' + 'b\'c'""") == r"""\ ' a \ ' + "b\'c" """.strip()
    assert literals(canonical(r"'a' \'")) == ['"a"']


def test_a_report_is_matched_to_its_new_tests_without_comparing_every_pair():
    names = [f"test_{n}" for n in range(1_000)]
    forms = ["{}[a(]", "Suite {}", "a::{}", "a.{}(int)", "{}/case", "not_{}"]
    cases = [proof.ReportedTest(group="", name=forms[n % 6].format(names[n]), outcome="passed") for n in range(1_000)]
    suite = proof.Suite(run=ShellRun(command="a", passed=True, output=""), cases=tuple(cases))

    def judge(new_tests):
        return proof.judge(Inspection(new_tests=tuple(new_tests)), suite, suite, None)

    assert [row.name for row in judge(names[:6]).tests] == [case.name for case in cases[:5]]
    assert calls_made(judge, names) < 50_000
