"""Which changes of code call for a test, and which suppressions and stubs are shortcuts."""

import pytest

from bot.commands.done.rules.logic import logic_without_tests, may_change_logic
from bot.commands.done.rules.shortcuts import shortcuts
from bot.commands.done.snapshot import File
from bot.domain import Change

SOURCES = {
    "shop/cart.py": """\
VERSION = "1.2.3"
LIMIT = 5
UNITS = ["kg", "lb"]


def total(prices, low, high):
    if len(prices) > LIMIT:
        raise ValueError("The cart is too full.")
    check(prices)
    due = sum(prices) * 9 // 10
    rows = db.run("select price from items where sold")
    return bounded(due, low, high, strict=True)
""",
    "src/cart.ts": """\
export const total = (prices: number[], rate: number) => {
  if (prices.length === 0) throw new Error("The cart is empty")
  return Math.round(sum(prices) * rate)
}
""",
    "cart.go": """\
package cart

const Version = "v1.2.3"

func Total(a, b int) (int, error) {
	if a < b {
		return 0, errors.New("the order is wrong")
	}
	return a - b, nil
}
""",
    "src/cart.rs": 'pub fn total(a: u32, b: u32) -> u32 {\n    debug!("adding up");\n    a.max(b) + 1\n}\n',
    "src/Cart.java": "class Cart {\n  int total(int a) {\n    return a > 3 ? a * 2 : a;\n  }\n}\n",
    "lib/cart.rb": 'def total(a)\n  raise "The cart is empty" if a.empty?\n  a.sum(0) * 9\nend\n',
    "src/Cart.cs": "class Cart {\n  int Total(int a) {\n"
    '    Check(a < 3, "Too many items");\n    return Min(a, 9);\n  }\n}\n',
    "src/Cart.php": "<?php\nfunction total($a) {\n  check($a < 3, 'Too many items');\n  return min($a, 9);\n}\n",
    "src/Cart.kt": 'fun total(a: Int): Int {\n  require(a < 3) { "Too many items" }\n  return a.coerceAtMost(9)\n}\n',
}
PY, TS, GO, RS, JAVA, RB, CS, PHP, KT = SOURCES


def edited(path, old, new):
    assert old in SOURCES[path]
    return [File(Change(path=path, old_path=path, before=SOURCES[path], after=SOURCES[path].replace(old, new)))]


def added(path, text):
    return [File(Change(path=path, old_path=path, after=text))]


@pytest.mark.parametrize(
    ("path", "old", "new", "line"),
    [
        (PY, "> LIMIT", ">= LIMIT", 7),
        (PY, "if len(prices) > LIMIT", "if not len(prices) > LIMIT", 7),
        (PY, "LIMIT = 5", "LIMIT = 6", 2),
        (PY, '"lb"', '"oz"', 3),
        (PY, "* 9", "* 8", 10),
        (PY, "sum(prices)", "max(prices)", 10),
        (PY, "due, low, high", "due, high, low", 12),
        (PY, "strict=True", "strict=False", 12),
        (PY, "ValueError", "TypeError", 8),
        (PY, "where sold", "where not sold", 11),
        (PY, "    check(prices)\n", "", 6),
        (PY, "    check(", "    if low:\n        return 0\n    check(", 9),
        (PY, "def total", "def fee():\n    return 2\n\n\ndef total", 7),
        (PY, "def total", "def is_open():\n    return False\n\n\ndef total", 7),
        (PY, "return bounded(due, low, high, strict=True)", "return due", 12),
        (PY, "    due = sum(prices) * 9", "    rate = 8\n    due = sum(prices) * rate", 11),
        (TS, "=== 0", "=== 1", 2),
        (TS, "Math.round", "Math.floor", 3),
        (TS, '  if (prices.length === 0) throw new Error("The cart is empty")\n', "", 1),
        (GO, "a - b", "b - a", 9),
        (GO, "return 0,", "return 1,", 7),
        (RS, "max", "min", 3),
        (RS, "pub fn", "fn fee() -> u32 {\n    2\n}\npub fn", 2),
        (JAVA, "a * 2 : a", "a : a * 2", 3),
        (RB, " if ", " unless ", 2),
        (RB, "empty?", "nil?", 2),
        (RB, "sum(0)", "sum(1)", 3),
        (RB, "* 9", "+ 9", 3),
        (RB, "def total", "def fee\n  2\nend\ndef total", 2),
        (CS, "a < 3", "a <= 3", 3),
        (CS, "9", "8", 4),
        (CS, "Min", "Max", 4),
        (PHP, "$a < 3", "3 < $a", 3),
        (PHP, "9", "8", 4),
        (PHP, "min", "max", 4),
        (KT, "a < 3", "a <= 3", 2),
        (KT, "9", "8", 3),
        (KT, "AtMost", "AtLeast", 3),
        (KT, "fun total", "fun fee() = 2\nfun total", 1),
    ],
)
def test_a_new_decision_or_value_calls_for_a_test(path, old, new, line):
    assert [finding.line for finding in logic_without_tests(edited(path, old, new), [])] == [line]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (PY, "1.2.3", "1.3.0rc1"),
        (PY, "is too full", "has too many items"),
        (PY, '"lb"]', '"lb", "oz"]'),
        (PY, "LIMIT = 5", "LIMIT = 5\nPrices = Sequence[int] | None"),
        (PY, "    check(", '    logger.debug("%d", len(prices) + 1)\n    check('),
        (PY, "strict=True", "strict=True, step=low"),
        (PY, "    due = sum(prices) * 9", "    rate = 9\n    due = sum(prices) * rate"),
        (PY, "    due = sum(prices) * 9", "    gross = sum(prices)\n    due = gross * 9"),
        (
            PY,
            "    check(prices)\n",
            "    return priced(prices, low, high)\n\n\ndef priced(prices, low, high):\n    check(prices)\n",
        ),
        (PY, "sum(prices) * 9 // 10", "nine_tenths(fsum(prices))"),
        (PY, "check(prices)", "check_each(list(prices))"),
        (PY, "sum(prices) * 9 // 10", "floor(fsum(prices) * 0.9)"),
        (PY, "    check(prices)\n    due = sum(prices) * 9 // 10\n", ""),
        (PY, "low, high, strict", "low, ceiling, strict"),
        (TS, "prices.length === 0", "0 === prices.length"),
        (TS, "is empty", "has nothing in it"),
        (TS, "  return", "  console.log(prices.length)\n  return"),
        (GO, "v1.2.3", "v2.0.0"),
        (GO, "the order is wrong", "a is less than b"),
        (RS, '"adding up"', '"adding {}", a'),
        (CS, "  int Total", "  [Pure]\n  int Total"),
        (RB, "is empty", "has no items"),
        *((path, "Too many items", "The cart is full") for path in (CS, PHP, KT)),
        (JAVA, "  int total", "  @CheckReturnValue\n  int total"),
    ],
)
def test_wording_data_and_rearranged_code_get_no_warning_but_a_proof_still_needs_a_red_test(path, old, new):
    files = edited(path, old, new)
    assert list(logic_without_tests(files, [])) == []
    assert may_change_logic(files, [])


@pytest.mark.parametrize(
    ("path", "warns"),
    [("scripts/a.py", False), ("_examples/a.py", False), (".github/a.py", False), ("agent/tools/a.py", True)],
)
def test_tooling_needs_no_test_unless_the_config_names_it(path, warns):
    files = added(path, "def a(b):\n    return b + 1\n")
    assert bool(list(logic_without_tests(files, []))) == warns
    assert list(logic_without_tests(files, ["*.py"]))


@pytest.mark.parametrize(
    ("path", "text", "kinds"),
    [
        ("a.py", "a = b  # noqa", ["suppression"]),
        ("a.py", "a = b  # noqa\r\n", ["suppression"]),
        ("a.py", "a = b  # noqa: E501", []),
        ("a.py", "a = b  # type: ignore[assignment]", []),
        ("a.py", "a = b  # type: ignore  # the stubs are wrong", []),
        ("a.py", "# ruff: noqa: E501", ["suppression"]),
        ("a.py", "# pylint: disable=all", ["suppression"]),
        ("a.py", "if a:  # pragma: no cover\n    b()", ["suppression"]),
        ("a.py", "if a:  # pragma: no cover - only on Windows\n    b()", []),
        ("a.py", "import ssl  # pragma: no cover", []),
        ("tests/test_a.py", "a(None)  # type: ignore", []),
        ("a.ts", "/* eslint-disable no-console */", ["suppression"]),
        ("a.ts", "/* eslint-disable no-console -- this is the terminal */", []),
        ("a.ts", "// eslint-disable-next-line\na()", ["suppression"]),
        ("a.ts", "// eslint-disable-next-line no-console\na()", []),
        ("a.ts", "/* c8 ignore next 3 */\na()", ["suppression"]),
        ("a.test.ts", "// @ts-expect-error\na()", []),
        ("a.test.ts", "// @ts-nocheck\na()", ["suppression"]),
        ("a.go", "package a\nvar A = 1 //nolint", ["suppression"]),
        ("a.go", "package a\nvar A = 1 //nolint:revive", []),
        ("a.rs", "#![allow(dead_code)]", ["suppression"]),
        ("a.rs", "#[allow(clippy::all)]\nfn a() {}", ["suppression"]),
        ("a.rs", "#[allow(clippy::too_many_lines)]\nfn a() {}", []),
        ("A.java", '@SuppressWarnings("unchecked")\nclass A {}', []),
        ("a.rb", "a # rubocop:disable all", ["suppression"]),
        ("a.rb", "a # rubocop:disable Style/Alias", []),
        ("A.cs", "#pragma warning disable\nclass A {}", ["suppression"]),
        ("A.cs", "#pragma warning disable CS0618\nclass A {}", []),
        ("A.cs", "[ExcludeFromCodeCoverage]\nclass A {}", ["suppression"]),
        ("a.php", "<?php\n// @phpstan-ignore-next-line\na();", ["suppression"]),
        ("a.php", "<?php\n// @phpstan-ignore argument.type\na();", []),
        ("a.kt", '@file:Suppress("DEPRECATION")\nfun a() {}', ["suppression"]),
        ("a.kt", '@Suppress("DEPRECATION")\nfun a() {}', []),
        ("a.py", 'def a():\n    raise NotImplementedError("Pipes are not supported")', []),
        ("a.py", 'def a():\n    raise NotImplementedError("TODO: support pipes")', ["stub"]),
    ],
)
def test_only_a_broad_suppression_with_no_reason_or_work_that_is_put_off_is_a_shortcut(path, text, kinds):
    assert [finding.kind for finding in shortcuts(added(path, text))] == kinds


def test_a_suppression_that_is_moved_is_not_new_and_one_that_is_widened_is():
    gone = File(Change(path="b.py", old_path="b.py", before="a = b  # noqa\n"))
    assert list(shortcuts([gone, *added("a.py", "a = b  # noqa\n")])) == []
    widened = File(Change(path="a.py", old_path="a.py", before="a = b  # noqa: E501\n", after="a = b  # noqa\n"))
    assert [finding.line for finding in shortcuts([widened])] == [1]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/fee.rs", "/// ```\n/// assert_eq!(fee(1), 2);\n/// ```\npub fn fee(a: u8) -> u8 {\n    a + 1\n}\n"),
        ("fee.py", 'def fee(a):\n    """\n    >>> fee(1)\n    2\n    """\n    return a + 1\n'),
        ("tests/fee.rs", "#[cfg(unix)]\n#[test]\nfn adds() {\n    assert_eq!(fee(1), 2);\n}\n"),
        ("typings/index.test-d.ts", "expectType<number>(fee(1));\n"),
    ],
)
def test_a_doctest_a_test_of_types_or_one_for_a_platform_is_a_test(path, text):
    assert list(logic_without_tests([*edited(PY, "* 9", "* 8"), *added(path, text)], [])) == []
