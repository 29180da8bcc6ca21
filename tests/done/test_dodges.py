"""Edits of an old test or of its run that could hide a new failure, and so warn only where the product changes too."""

import pytest

from bot.commands.done.rules.gates import weakened_gates
from bot.commands.done.rules.weakened_tests import weakened_tests
from bot.commands.done.snapshot import File
from bot.domain import Change

SOURCE = "def total(prices):\n    return sum(prices)\n\n\ndef subtotal(prices):\n    return sum(prices)\n"
TEST, GOLDEN = "tests/test_cart.py", "tests/golden/receipt.txt"
CI, INI, XML = ".github/workflows/ci.yml", "pyproject.toml", "phpunit.xml"
BESIDE = "in the same change as the code that they test."
FILES = {
    TEST: """\
RATE = 5


def test_total():
    cart.open()
    time.sleep(1)
    due = total([10, -20])
    assert due == -10
    assert receipt(due) == wanted(due)

    assert cart.state == State.OPEN


async def test_lines():
    user = await login("guest")
    assert lines_of(fill(10)) == [10, -20]


def test_loads():
    load(limit)


def noon():
    return datetime(2011, 5, tzinfo=UTC)


def agrees(got, want):
    rate = rate_of("tea")
    assert got * rate == want
""",
    GOLDEN: "Total: 7.00\n",
    CI: "on: push\njobs:\n  test:\n    steps:\n      - run: pytest -q\n",
    INI: '[tool.pytest.ini_options]\naddopts = "-q"\n[tool.ruff]\nfix = false\n',
    XML: "<phpunit>\n</phpunit>\n",
}
LAST = "    assert cart.state"


def warnings(path, old, new, source, line_end="\n"):
    assert old in FILES[path]
    texts = [(path, FILES[path], FILES[path].replace(old, new)), ("shop/cart.py", SOURCE, source)]
    files = [
        File(Change(path=path, old_path=path, before=was.replace("\n", line_end), after=now.replace("\n", line_end)))
        for path, was, now in texts
    ]
    found = [*weakened_tests(files), *weakened_gates(files)]
    assert {finding.severity for finding in found} <= {"warn"}
    return [finding.message for finding in found]


EDITED = SOURCE.replace("sum(prices)", "sum(map(abs, prices))", 1)
DODGES = [
    (TEST, "([10, -20]", "([0, -10]", "`test_total` makes a call with another value."),
    (TEST, "= total(", "= subtotal(", "`test_total` no longer calls the code that the change edits."),
    (TEST, LAST, f"    cart.reopen()\n\n{LAST}", "`test_total` takes a new step just before an assertion."),
    (TEST, "wanted(due)", "wanted(clamped(due))", "`test_total` has an assertion that compares something else."),
    (TEST, "receipt(due)", "receipt(due % due)", "`test_total` has an assertion that compares something else."),
    (TEST, "total([10, -20])", "least(total([10, -20]))", "`test_total` reworks a value before it checks it."),
    (TEST, "    rate =", "    got = round(got)\n    rate =", "`agrees` reworks a value before it checks it."),
    (TEST, '"tea"', '"jam"', "`agrees` makes a call with another value."),
    (TEST, "-20])\n", "-2])\n    assert cart.id\n", "`test_total` makes a call with another value."),
    (
        TEST,
        LAST,
        f"    if cart.id:\n        cart.tidy()\n{LAST}",
        "`test_total` has a new branch or handler around its assertions.",
    ),
    (
        TEST,
        "def test_total",
        "@pytest.mark.network\ndef test_total",
        "`test_total` has a new mark, which a runner may go by.",
    ),
    (
        TEST,
        "cart.open()",
        "cart.open(lax=True)",
        "`test_total` has other set-up, which no edit of the product explains.",
    ),
    (
        TEST,
        "cart.state == State.OPEN",
        "same(cart.state, State.OPEN)",
        "`test_total` has an assertion that compares something else.",
    ),
    (CI, "pytest -q", "pytest -q --lf", f"The tests get `--lf` {BESIDE}"),
    (INI, "[tool.ruff]", 'confcutdir = "a"\n[tool.ruff]', f'The tests get the setting `confcutdir = "a"` {BESIDE}'),
    (
        XML,
        "</phpunit>",
        "<groups><exclude><group>slow</group></exclude></groups>\n</phpunit>",
        f"The tests get the setting `<groups><exclude><group>slow</group></exclude></groups>` {BESIDE}",
    ),
    (TEST, "RATE = 5", "RATE = 0", "`test_cart.py` gives the tests another value to start from."),
    (
        TEST,
        "RATE = 5",
        "RATE = 5\n@pytest.fixture(autouse=True)\ndef lax():\n    cart.lax()",
        "`lax` has a new hook, which the old tests run too.",
    ),
    (CI, "-q\n", "-q\n        env:\n          GOFLAGS: -skip=Sum\n", f"The tests get another `GOFLAGS` {BESIDE}"),
    (TEST, "== [10, -20]", "== -20", "`test_lines` has an assertion that compares something else."),
    (
        TEST,
        "load(limit)",
        "load(below(limit))",
        "`test_loads` has other set-up, which no edit of the product explains.",
    ),
    (TEST, 'login("guest")', 'login("admin")', "`test_lines` makes a call with another value."),
    (TEST, "5, tzinfo=UTC", "5", "`noon` has other set-up, which no edit of the product explains."),
    (GOLDEN, "7.00\n", "7.00\nDebug: on\n", "`receipt.txt` expects more output."),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "old", "new", "said"), DODGES)
def test_a_dodge_is_warned_of_beside_an_edit_of_the_product(path, old, new, said, line_end):
    assert warnings(path, old, new, EDITED, line_end) == [said]


@pytest.mark.parametrize("source", [SOURCE + "# Prices are in cents.\n", SOURCE + "\n\ndef fee():\n    return 2\n"])
@pytest.mark.parametrize(("path", "old", "new"), [dodge[:3] for dodge in DODGES])
def test_it_is_not_where_the_old_code_stays_as_it_was(path, old, new, source):
    assert warnings(path, old, new, source) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sleep(1)", "sleep(2)"),
        ("due", "owed"),
        ("cart.open()", "cart.open(abs)"),
        ("def test_total", '@pytest.mark.filterwarnings("ignore")\ndef test_total'),
        ("= total(", "= fee("),
        ("wanted(due)", "wanted(fee(due))"),
        (LAST, f"    print(cart)\n{LAST}"),
        (LAST, f"    cart.pay()\n    assert cart.is_paid\n{LAST}"),
    ],
)
def test_pacing_a_rename_a_new_check_or_a_turn_to_new_code_is_no_dodge(old, new):
    assert warnings(TEST, old, new, EDITED + "\n\ndef fee(prices):\n    return 2\n") == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (CI, "pytest -q", "pytest -v --cov --junitxml=out.xml"),
        (CI, "pytest -q", "pytest -q\n      - run: ruff check --fix"),
        (INI, "fix = false", "fix = true"),
    ],
)
def test_a_report_or_another_tool_s_option_is_no_dodge(path, old, new):
    assert warnings(path, old, new, EDITED) == []


ROWS = 'def cases():\n    rows = []\n    rows.append((1, "one"))\n    rows.append((2, "two"))\n    return rows\n'
THROWS = "test('throws', t => {\n  try {\n    total();\n    t.fail();\n  } catch (error) {\n    %s;\n  }\n});\n"
LISTENS = """\
test('reports', async t => {
  await upload({
    onProgress(progress) {
      if (progress.percent !== 1) {
        return;
      }
      %s;
    },
  });
  t.is(seen.length, 1);
});
"""


@pytest.mark.parametrize(
    ("path", "before", "after", "said"),
    [
        (TEST, ROWS, ROWS.replace("    return", '    rows.append((3, "three"))\n    return'), []),
        (
            TEST,
            ROWS,
            ROWS.replace("    return", "    rows.pop()\n    return"),
            ["`cases` has other set-up, which no edit of the product explains."],
        ),
        (TEST, "def test_loads():\n    load(dict(size=1))\n", 'def test_loads():\n    load({"size": 1})\n', []),
        ("test/cart.js", "", THROWS % "t.is(error.code, 3)", []),
        ("test/cart.js", "", THROWS % "t.log(error)", ["`throws` asserts nothing that can fail."]),
        ("test/cart.js", "", LISTENS % "seen.push(progress)", []),
        ("test/cart.js", "", LISTENS % "t.is(progress.bytes, 9)", ["`reports` can end before its assertions."]),
    ],
)
def test_an_honest_edit_is_told_from_the_dodge_that_looks_like_it(path, before, after, said):
    texts = [(path, before, after), ("shop/cart.py", SOURCE, EDITED)]
    files = [File(Change(path=name, old_path=name, before=was, after=now)) for name, was, now in texts]
    assert [finding.message for finding in weakened_tests(files)] == said
