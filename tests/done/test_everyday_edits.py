"""Edits that honest changes make every day, each beside the edit that looks like it and is a fault."""

import pytest

from bot.commands.done.rules.gates import weakened_gates
from bot.commands.done.rules.logic import logic_without_tests
from bot.commands.done.rules.shortcuts import shortcuts
from bot.commands.done.rules.weakened_tests import weakened_tests
from bot.commands.done.snapshot import File
from bot.domain import Change

SOURCE = ("shop/cart.py", "def total(prices):\n    return sum(prices)\n", "sum(prices)", "sum(prices) + 1")
JS = "it('adds', () => {\n  expect(total([1, 2])).toBe(3);\n});\n"
JAVA = "class CartTest {\n  @Test\n  public void adds() {\n    assertEquals(3, total());\n  }\n}\n"
TESTNG = "@Test\n" + JAVA.replace("  @Test\n", "")
RUST = "#[test]\nfn adds() {\n    let cart = Cart::new();\n    assert_eq!(cart.total(), 3);\n}\n"
PYTHON = "def test_closes():\n    cart = Fixtures.cart()\n    assert cart.close() == State.CLOSED\n"
SCRIPT = "npm install\nnode smoke.js\n"


def changed(*edits):
    assert all(old in text for _, text, old, _ in edits)
    return [
        File(Change(path=path, old_path=path, before=text, after=text.replace(old, new)))
        for path, text, old, new in edits
    ]


def kinds(findings):
    return [finding.kind for finding in findings]


@pytest.mark.parametrize("path", ["src/total/test.ts", "test.js", "total_test.ts", "total-test.js", "spec/total.js"])
def test_javascript_tests_are_known_by_each_usual_name(path):
    assert kinds(weakened_tests(changed((path, JS, "it(", "it.skip(")))) == ["test-skipped"]
    assert kinds(logic_without_tests(changed(SOURCE), [])) == ["logic-without-tests"]
    assert kinds(logic_without_tests(changed(SOURCE, (path, JS, JS, JS + JS.replace("1", "7"))), [])) == []


@pytest.mark.parametrize(
    ("edit", "found"),
    [
        (("src/test/CartTest.java", JAVA, JAVA, TESTNG), []),
        (("src/test/CartTest.java", TESTNG, "public ", ""), ["test-uncollected"]),
        (("tests/cart.rs", RUST, "    let", "    #[allow(deprecated)]\n    let"), []),
        (
            ("tests/cart.rs", RUST, "#[test]", "impl Fake {\n    fn new() -> Self {\n        Fake\n    }\n}\n#[test]"),
            [],
        ),
        (("tests/test_cart.py", PYTHON, "State.CLOSED", "CLOSED"), []),
        (("tests/test_cart.py", PYTHON, "State.CLOSED", "Door.CLOSED"), ["expected-changed"]),
        (("tests/test_cart.py", PYTHON, "Fixtures.cart", "cart"), []),
        (("tests/test_cart.py", PYTHON, "CLOSED\n", "CLOSED\n    pool.shut_down()\n"), []),
        (("tests/test_cart.py", PYTHON, "    assert", "    pool.shut_down()\n    assert"), ["setup-changed"]),
        (("scripts/test/smoke.sh", SCRIPT, "npm", "pnpm"), []),
        (("scripts/test/smoke.sh", SCRIPT, "node smoke.js\n", ""), ["test-file-shrunk"]),
    ],
)
def test_an_edit_of_a_test_is_reported_only_if_it_could_hide_a_failure(edit, found):
    assert kinds(weakened_tests(changed(SOURCE, edit))) == found


@pytest.mark.parametrize(
    ("edit", "is_logic"),
    [
        (("shop/version.py", 'released = True\ntag = version = "1.0"\n', "True", "False"), False),
        (("shop/version.py", "def is_final(tag):\n    return tag.pre == 0\n", "==", "!="), True),
        (("shop/flags.py", "released = True\n", "True", "False"), True),
        (("src/lib.rs", "fn first<T>(a: T) -> T\nwhere\n    T: Sized + Clone,\n{\n    a\n}\n", " + Clone", ""), False),
        (("lib/cart.rb", "def due(a)\n  a > 0 ? a : 0\nend\n", "a > 0", "(a > 0)"), False),
    ],
)
def test_a_release_a_bound_or_brackets_are_no_logic(edit, is_logic):
    assert any(logic_without_tests(changed(edit), [])) == is_logic


@pytest.mark.parametrize(
    ("above", "found"),
    [("    # The stubs of this library leave out `amount`.\n", []), ("    # Totals\n", ["suppression"])],
)
def test_a_suppression_may_give_its_reason_on_the_line_above(above, found):
    path, text, *_ = SOURCE
    edit = (path, text, "    return sum(prices)", f"{above}    return sum(prices)  # type: ignore")
    assert kinds(shortcuts(changed(edit))) == found


@pytest.mark.parametrize(
    ("wrapped", "found"),
    [
        ('[\n    "-m",\n    "not slow",\n    "--ignore=tests/old/db",\n]', []),
        ('[\n    "-m",\n    "not slow",\n    "--ignore=tests/old",\n]', ["config-loosened"]),
    ],
)
def test_a_runner_s_settings_may_be_wrapped_anew(wrapped, found):
    options = '["-m", "not slow", "--ignore=tests/old/db"]'
    edit = ("pyproject.toml", f"[tool.pytest.ini_options]\naddopts = {options}\n", options, wrapped)
    assert sorted(set(kinds(weakened_gates(changed(SOURCE, edit))))) == found


def test_a_stub_that_is_only_wrapped_anew_is_not_new():
    edit = ("Cart.kt", 'fun total(): Int = TODO("no prices yet")\n', '("no prices yet")', '(\n  "no prices yet",\n)')
    assert kinds(shortcuts(changed(edit))) == []
