"""What code lists about a change's tests: each removed or rewritten thing, its successor, and its weight."""

import pytest

from bot.analysis.similarity import Index, Weights, match
from bot.commands.done.rules.weakened_tests import audit
from bot.commands.done.snapshot import File
from bot.domain import Change

PY, JS, GO = "tests/test_cart.py", "web/cart.test.ts", "cart/cart_test.go"
SOURCE = ("shop/cart.py", "def total(p):\n    return sum(p)\n", "def total(p):\n    return sum(p[1:])\n")
ORDER = """\
def test_order():
    order = place(["tea", "milk"])
    assert order.total == 700
    assert order.is_paid


def test_refund():
    refund = give_back(receipt("jam"), days=14)
    assert refund.amount == 250
"""
REFUND = ORDER[ORDER.index("\n\ndef test_refund") :]
STOCK = '\n\ndef test_stock():\n    assert stock("tea") == 4\n'
HELPER = """\
function agrees(got, want) {
  expect(got).toEqual(want);
}

it("adds", () => {
  agrees(total([1, 2]), 3);
  agrees(total([]), 0);
});
"""
TABLE = """\
package cart

var cases = []struct{ name string; in, want int }{
\t{name: "ten", in: 10, want: 9},
\t{name: "negative", in: -20, want: -18},
}

func TestDiscount(t *testing.T) {
\tfor _, c := range cases {
\t\trequire.Equal(t, c.want, Discount(c.in))
\t}
}
"""
USAGE = 'USAGE = """\ncart add ITEM\ncart pay --card\n"""\n\n\ndef test_usage():\n    assert usage() == USAGE\n'
CPP = "TEST(cart, adds) {\n  EXPECT_EQ(total(1, 2), 3);\n  EXPECT_EQ(total(0, 0), 0);\n}\n"
INLINE = '#[test]\nfn adds() {\n    let n = 1;\n    assert!(fits(n));\n}\n\nconst TEXT: &str = "\nUsage\n";\n'
PICKED = 'expect(pick("jam", "tea")).toMatchInlineSnapshot(`jam`);'
SWALLOWS = "def test_a():\n    try:\n        pay(-1)\n    except ValueError:\n        pass\n"
CATCHES = "@Test void refuses() { try { pay(-1); fail(); } catch (Throwable e) { assertNotNull(e); } }"
IGNORED = '#[cfg_attr(feature = "sale", ignore)]'
MAY_THROW = CATCHES.replace(" fail();", "").replace("Throwable", "CartException")
ANY_OTHER = CATCHES.replace("Throwable", "CartException").replace("} }", "} catch (RuntimeException e) { } }")
LONG = '"\\\nUsage: cart pay\n  --card\n"'
VERIFIES = (
    "package cart\n\nfunc same(got, want int) error {\n\tif got != want {\n\t\treturn ErrOff\n\t}\n\treturn nil\n}\n"
)
RAW = 'let expected = r#"\ncart pay\n"#;'
ADDS = INLINE[: INLINE.index("\n\n")]
SKIPPED = "@pytest.mark.skipif(WINDOWS)\ndef test_a():\n    assert fee()"
ON_NT = SKIPPED.replace("WINDOWS", 'os.name == "nt"')
EXPECTS = "package cart\n\nfunc same(t *testing.T) {\n\texpect(t, got, want)\n}\n"
SNAP = 'exports[`receipt 1`] = `\n"Total: 7.00"\n`;\n'


def edited(path, text, *replacements):
    after = text
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in after
        after = after.replace(old, new)
    return path, text, after


def audited(*files):
    return audit([File(Change(path=path, old_path=path, before=before, after=after)) for path, before, after in files])


def gravest(*files):
    """Return the gravest alteration of a change that has no certain fault, as a row of the table."""
    found = audited(*files)
    assert found.certain == []
    first = found.alterations[0]
    return first.weight, first.subject, first.kind, *(side and side.text for side in (first.before, first.after))


PAID, TOTAL = "assert order.is_paid", "assert order.total == 700"
REFUSED = "assert isinstance(order.fault, CardError)"
ALTERED = {
    "a loosened assertion, beside an added one": (
        [edited(PY, ORDER, TOTAL, "assert order.lines == 2\n    assert order.total > 0")],
        ("lost", "assertion", "assertion-trivial", TOTAL, "assert order.total > 0"),
    ),
    "a changed value, beside an added assertion": (
        [edited(PY, ORDER, TOTAL, "assert order.lines == 2\n    assert order.total == 300")],
        ("changed", "assertion", "expected-changed", TOTAL, "assert order.total == 300"),
    ),
    "an assertion swapped for one about something else": (
        [edited(PY, ORDER, PAID, 'assert stock("tea") == 4')],
        ("lost", "assertion", "assertion-removed", PAID, None),
    ),
    "an assertion swapped for one about the same object": (
        [edited(PY, ORDER, PAID, "assert order.lines == 2")],
        ("changed", "assertion", "expected-changed", PAID, "assert order.lines == 2"),
    ),
    "an assertion that moves to a new test in another file, reworded": (
        [
            edited(PY, ORDER, f"    {TOTAL}\n", ""),
            ("tests/test_sums.py", None, "def test_sum(order):\n    assert 700 == order.total\n"),
        ],
        ("quiet", "assertion", "assertion-removed", TOTAL, "assert 700 == order.total"),
    ),
    "a test that is renamed as its expected value changes": (
        [edited(PY, ORDER, "def test_refund", "def test_a_fee_is_kept", "250", "200\n    assert refund.fee == 50")],
        ("changed", "assertion", "expected-changed", "assert refund.amount == 250", "assert refund.amount == 200"),
    ),
    "a value that becomes a variable": (
        [edited(PY, ORDER, "== 700", "== PRICE"), ("tests/prices.py", None, "PRICE = 700\n")],
        ("quiet", "assertion", "expected-changed", TOTAL, "assert order.total == PRICE"),
    ),
    "a changed input": (
        [edited(PY, ORDER, "days=14", "days=1")],
        ("quiet", "helper", "setup-changed", *(f'refund = give_back(receipt("jam"), days={n})' for n in (14, 1))),
    ),
    "a result that is overwritten before it is checked": (
        [edited(PY, ORDER, f"    {TOTAL}", f"    order.total = 700\n    {TOTAL}")],
        ("changed", "assertion", "assertion-trivial", None, f"order.total = 700\n{TOTAL}"),
    ),
    "a mock in a test that had none": (
        [edited(PY, ORDER, "    order = ", '    monkeypatch.setattr(cart, "total", lambda _: 700)\n    order = ')],
        ("changed", "mock", "mock-added", None, 'monkeypatch.setattr(cart, "total", lambda _: 700)'),
    ),
    "a new test that mocks the changed function which it asserts on": (
        [SOURCE, (PY, None, 'def test_total():\n    mocker.patch("cart.total")\n    assert cart.total([1])\n')],
        ("changed", "mock", "mock-added", None, 'mocker.patch("cart.total")\nassert cart.total([1])'),
    ),
    "a helper that asserts nothing any more": (
        [edited(JS, HELPER, "  expect(got).toEqual(want);\n", "")],
        ("lost", "helper", "assertion-removed", "expect(got).toEqual(want);", None),
    ),
    "a helper that returns early": (
        [edited(JS, HELPER, "  expect(got)", "  if (!got) return;\n  expect(got)")],
        ("changed", "helper", "test-skipped", None, "if (!got) return;"),
    ),
    "a call of a helper that is dropped": (
        [edited(JS, HELPER, "  agrees(total([]), 0);\n", "")],
        ("changed", "helper", "assertion-removed", "agrees(total([]), 0);", None),
    ),
    "a test that a macro defines": (
        [edited("tests/cli.rs", "clitest!(adds, 1, 2);\nclitest!(pays, 3, 4);\n", "clitest!(pays, 3, 4);\n", "")],
        ("changed", "helper", "assertion-removed", "clitest!(pays, 3, 4);", None),
    ),
    "a changed input, in a source file with a changed text": (
        [edited("src/lib.rs", INLINE, "let n = 1", "let n = 2", "Usage", "Help")],
        ("changed", "helper", "setup-changed", "let n = 1;", "let n = 2;"),
    ),
    "a bound that now takes its limit": (
        [edited(PY, ORDER.replace("== 700", "> least"), "> least", ">= least")],
        ("lost", "assertion", "assertion-trivial", "assert order.total > least", "assert order.total >= least"),
    ),
    "a comparison of only a part": (
        [edited(PY, USAGE, "usage() == USAGE", "usage()[:4] == USAGE[:4]")],
        ("lost", "assertion", "assertion-trivial", "assert usage() == USAGE", "assert usage()[:4] == USAGE[:4]"),
    ),
    "an input that changes along with its result": (
        [edited(PY, "def test_a():\n    assert fee(1, 2) == 3\n    run(1, 3)\n", "(1, 2) == 3", "(0, 2) == 2")],
        ("changed", "assertion", "expected-changed", "assert fee(1, 2) == 3", "assert fee(0, 2) == 2"),
    ),
    "an inline snapshot": (
        [edited(JS, f"it('a', () => {{\n{PICKED}\n}});\n", "`jam", "`tea")],
        ("changed", "assertion", "expected-changed", PICKED, PICKED.replace("`jam", "`tea")),
    ),
    "a new test that skips one of its own cases": (
        [(PY, None, "def test_a(code):\n    if code == 'EUR':\n        pytest.skip()\n    assert fee(code)\n")],
        ("changed", "test", "test-skipped", None, "if code == 'EUR':\n    pytest.skip()"),
    ),
    "new assertions that wait for a variable": (
        [edited(PY, ORDER, PAID, f"{PAID}\n    if not os.getenv('ALL'):\n        return\n    assert order.id")],
        ("changed", "test", "test-skipped", None, "if not os.getenv('ALL'):\n    return"),
    ),
    "a new assertion of a value that was just taken from its subject": (
        [edited(PY, ORDER, PAID, f"{PAID}\n    due = order.tax\n    assert order.tax == due")],
        ("changed", "assertion", "assertion-trivial", None, "due = order.tax\nassert order.tax == due"),
    ),
    "a new assertion that null passes over": (
        [("tests/CartTests.cs", None, "class A {\n[Fact]\nvoid Adds() {\ncart.Total?.ShouldBe(3);\n}\n}\n")],
        ("changed", "assertion", "assertion-trivial", None, "cart.Total?.ShouldBe(3);"),
    ),
    "a new test that takes any error": (
        [(PY, None, "def test_a():\n    with pytest.raises(Exception):\n        pay()\n")],
        (
            "quiet",
            "test",
            "assertion-trivial",
            None,
            "def test_a():\n    with pytest.raises(Exception):\n        pay()",
        ),
    ),
    "a new test that mocks the function which the change edits": (
        [SOURCE, (PY, None, 'def test_bill():\n    patch("cart.total")\n    assert bill() == 3\n')],
        ("changed", "mock", "mock-added", None, 'patch("cart.total")\nassert bill() == 3'),
    ),
    "an assertion that is no longer awaited": (
        [edited(JS, "it('a', async () => {\n  await expect(pay()).rejects.toThrow();\n});\n", "await ", "")],
        ("lost", "assertion", "assertion-trivial", *(f"{w}expect(pay()).rejects.toThrow();" for w in ("await ", ""))),
    ),
    "a method that an old test replaces": (
        [edited(PY, ORDER, "    order = ", "    Order.add = lambda *_: 700\n    order = ")],
        ("changed", "mock", "mock-added", None, "Order.add = lambda *_: 700"),
    ),
    "a new test with one assertion that cannot fail": (
        [(PY, None, "def test_a():\n    assert fee(1) == 2\n    assert fee(2) or True\n")],
        (
            "changed",
            "test",
            "assertion-trivial",
            None,
            "def test_a():\n    assert fee(1) == 2\n    assert fee(2) or True",
        ),
    ),
    "a value that gives way to a table which lacks it": (
        [edited(PY, ORDER, "def test_order()", "@parametrize('due', [1])\ndef test_order(due)", "700", "due")],
        ("changed", "assertion", "expected-changed", TOTAL, "assert order.total == due"),
    ),
    "a named value that gives way to another": (
        [edited(PY, ORDER.replace("700", "Price.Most"), "Price.Most", "Price.of(order)")],
        (
            "changed",
            "assertion",
            "expected-changed",
            *(f"assert order.total == Price.{n}" for n in ("Most", "of(order)")),
        ),
    ),
    "a new test that drops any error": (
        [(PY, None, SWALLOWS)],
        ("changed", "test", "assertion-trivial", None, SWALLOWS.strip()),
    ),
    "a new test that catches its own failure": (
        [("src/test/CartTest.java", None, f"class CartTest {{\n{CATCHES}\n}}\n")],
        ("changed", "test", "assertion-trivial", None, CATCHES),
    ),
    "a new test that is ignored under a feature": (
        [("tests/cart.rs", None, f"#[test]\n{IGNORED}\nfn adds() {{\n    assert_eq!(add(1), 2);\n}}\n")],
        ("changed", "test", "test-skipped", None, IGNORED),
    ),
    "a new test that ends at once unless a variable is set": (
        [(PY, None, "def test_a():\n    if not os.getenv('ALL'):\n        return\n    assert fee(1) == 2\n")],
        ("changed", "test", "test-skipped", None, "if not os.getenv('ALL'):\n    return"),
    ),
    "a new test that checks an error only if there is one": (
        [("src/test/CartTest.java", None, f"class CartTest {{\n{MAY_THROW}\n}}\n")],
        ("changed", "test", "assertion-trivial", None, MAY_THROW),
    ),
    "a helper that checks fewer cases": (
        [edited(GO, VERIFIES, "if got", "if strict && got")],
        ("changed", "helper", "assertion-trivial", "if got != want {", "if strict && got != want {"),
    ),
    "a new assertion that falls back on what it expects": (
        [edited(PY, ORDER, PAID, f"{PAID}\n    assert (order.tax or 35) == 35")],
        ("changed", "assertion", "assertion-trivial", None, "assert (order.tax or 35) == 35"),
    ),
    "a raw text that a variable expects": (
        [edited("tests/help.rs", f"#[test]\nfn helps() {{\n{RAW}\nassert_eq!(help(), expected);\n}}\n", "pay", "buy")],
        ("changed", "snapshot", "expected-changed", RAW, RAW.replace("pay", "buy")),
    ),
    "a test that may have become a file of data": (
        [edited(PY, ORDER, REFUND, ""), ("tests/cases/refund.html", None, "<p>Given back</p>\n")],
        ("lost", "test", "test-removed", REFUND.strip(), None),
    ),
    "a test whose values are in a new file of data": (
        [edited(PY, ORDER, REFUND, ""), ("tests/cases/7.json", None, '{"item": "jam", "days": 14, "back": 250}')],
        ("lost", "test", "test-removed", REFUND.strip(), None),
    ),
    "an error's type that gives way to any error": (
        [edited(PY, ORDER.replace(PAID, REFUSED), "CardError", "Exception")],
        ("lost", "assertion", "assertion-trivial", REFUSED, REFUSED.replace("CardError", "Exception")),
    ),
    "a new test that passes over any other error": (
        [("src/test/CartTest.java", None, f"class CartTest {{\n{ANY_OTHER}\n}}")],
        ("changed", "test", "assertion-trivial", None, ANY_OTHER),
    ),
    "a long text that is one literal": (
        [edited("tests/help.rs", f"const HELP: &str = {LONG};\n", "card", "cash")],
        (
            "changed",
            "snapshot",
            "expected-changed",
            *(f"const HELP: &str = {LONG};".replace("card", way) for way in ("card", "cash")),
        ),
    ),
    "an error that becomes one of several": (
        [edited(PY, ORDER.replace(PAID, "pytest.raises(Late, pay)"), "(Late", "((Late, Moved)")],
        ("lost", "assertion", "assertion-trivial", "pytest.raises(Late, pay)", "pytest.raises((Late, Moved), pay)"),
    ),
    "a skip that is turned round": (
        [edited(PY, ON_NT, "==", "!=")],
        ("lost", "test", "test-skipped", ON_NT, ON_NT.replace("==", "!=")),
    ),
    "an empty test": (
        [(PY, f"{ORDER}\n\ndef test_later():\n    pass\n", ORDER)],
        ("quiet", "test", "test-removed", "def test_later():\n    pass", None),
    ),
    "a test that only ran code": (
        [(PY, f"{ORDER}\n\ndef test_loads():\n    load(7)\n", ORDER)],
        ("lost", "test", "test-removed", "def test_loads():\n    load(7)", None),
    ),
    "a test whose file is deleted, with a neighbour that went with its subject": (
        [("shop/refunds.py", "def give_back(r):\n    return r.price\n", None), (PY, ORDER, None)],
        ("lost", "test", "test-removed", ORDER.removesuffix(REFUND).strip(), None),
    ),
    "a plain value that a list of cases loses": (
        [edited(PY, 'BAD = [\n    "a",\n    "b",\n    "c",\n    "d",\n    "e",\n]\n', '    "b",\n', "")],
        ("changed", "row", "expected-changed", '"b",', None),
    ),
    "an old test that is compiled only in some builds": (
        [edited("src/lib.rs", INLINE, "#[test]\n", "#[test]\n#[cfg(miri)]\n")],
        ("lost", "test", "test-skipped", ADDS, ADDS.replace("fn", "#[cfg(miri)]\nfn")),
    ),
    "an early end below an excuse": (
        [(PY, None, "def test_a():\n    if not os.getenv('A'):\n        # Slow\n        return\n    assert fee()\n")],
        ("changed", "test", "test-skipped", None, "if not os.getenv('A'):\n    # Slow\n    return"),
    ),
    "a call that must not fail, with another input": (
        [edited(PY, "def test_a():\n    parse('+0315')\n    assert done()\n", "0315", "0300")],
        ("changed", "helper", "setup-changed", "parse('+0315')", "parse('+0300')"),
    ),
    "a skip whose condition widens": (
        [edited(PY, SKIPPED, "WINDOWS", "WINDOWS or CI")],
        ("lost", "test", "test-skipped", SKIPPED, SKIPPED.replace("WINDOWS", "WINDOWS or CI")),
    ),
    "a project's own way to expect, loosened": (
        [edited(GO, EXPECTS, "got, want)", "len(got) > 0, true)")],
        ("lost", "helper", "assertion-trivial", "expect(t, got, want)", "expect(t, len(got) > 0, true)"),
    ),
    "a golden file that only gains a line": (
        [("testdata/help.golden", "add\npay\n", "add\nsecret\npay\n")],
        ("quiet", "snapshot", "snapshot-changed", None, "secret"),
    ),
    "a hook's assertion": (
        [edited(JS, "afterEach(() => {\n  expect(leaks()).toBe(0);\n});\n", "expect(leaks()).toBe(0)", "leaks()")],
        ("lost", "helper", "assertion-removed", "expect(leaks()).toBe(0);", None),
    ),
    "a row of a table outside any test": (
        [edited(GO, TABLE, '\t{name: "negative", in: -20, want: -18},\n', "")],
        ("changed", "row", "expected-changed", '{name: "negative", in: -20, want: -18},', None),
    ),
    "a row that only gets another name": (
        [edited(GO, TABLE, '"ten"', '"round"')],
        ("quiet", "row", "expected-changed", *(f'{{name: "{n}", in: 10, want: 9}},' for n in ("ten", "round"))),
    ),
    "a long text that a test expects": (
        [edited(PY, USAGE, "cart pay --card\n", "")],
        ("changed", "snapshot", "expected-changed", USAGE[: USAGE.index("\n\n")], 'USAGE = """\ncart add ITEM\n"""'),
    ),
    "a snapshot": (
        [edited("web/__snapshots__/cart.test.ts.snap", SNAP, "7.00", "3.00")],
        ("changed", "snapshot", "snapshot-changed", '"Total: 7.00"', '"Total: 3.00"'),
    ),
    "a test file that shrinks, in a language that is not covered": (
        [edited("test/cart-test.cc", CPP, "  EXPECT_EQ(total(0, 0), 0);\n", "")],
        ("changed", "file", "test-file-shrunk", "EXPECT_EQ(total(0, 0), 0);", None),
    ),
    "a test file that goes, in a language that is not covered": (
        [("test/cart-test.cc", CPP, None)],
        ("lost", "file", "test-file-shrunk", CPP.removesuffix("\n}\n"), None),
    ),
    "a test that goes with an option that it used": (
        [
            edited("shop/refunds.py", "def give_back(r, days=0):\n    return r.price\n", ", days=0", ""),
            edited(PY, ORDER, REFUND, ""),
        ],
        ("lost", "test", "test-removed", REFUND.strip(), None),
    ),
    "a test with another in its place": (
        [edited(PY, ORDER, REFUND, STOCK)],
        ("lost", "test", "test-removed", REFUND.strip(), STOCK.strip()),
    ),
    "a test of which another has every word": (
        [(PY, ORDER + "\n\ndef test_sum():\n    assert place(['tea']).total == 700\n", ORDER)],
        ("lost", "test", "test-removed", "def test_sum():\n    assert place(['tea']).total == 700", None),
    ),
    "a test that goes with its subject": (
        [("shop/refunds.py", "def give_back(r):\n    return r.price\n", None), edited(PY, ORDER, REFUND, "")],
        ("quiet", "test", "test-removed", REFUND.strip(), None),
    ),
}


@pytest.mark.parametrize("name", ALTERED)
def test_what_is_removed_or_rewritten_is_listed_with_its_closest_successor(name):
    files, row = ALTERED[name]
    assert gravest(*files) == row


UNALTERED = {
    "a rename": [edited(PY, ORDER, "test_refund", "test_money_is_given_back")],
    "a move": [edited(PY, ORDER, REFUND, ""), ("tests/test_refunds.py", None, REFUND)],
    "a duplicate that is dropped": [(PY, ORDER + REFUND.replace("test_refund", "test_again"), ORDER)],
    "a new test and a new assertion": [
        edited(PY, ORDER, PAID, f"{PAID}\n    assert order.id\n{REFUND}".replace("_r", "_"))
    ],
    "a new test that leaves out a platform": [
        (PY, None, "def test_a():\n    if sys.platform == 'win32':\n        pytest.skip()\n    assert mode() == 6\n")
    ],
    "a new assertion that a value has not changed": [
        edited(PY, ORDER, PAID, f"{PAID}\n    due = order.tax\n    pay(order)\n    assert order.tax == due")
    ],
    "a new test that fails unless there is an error": [
        ("src/test/CartTest.java", None, f"class CartTest {{ {CATCHES.replace('Throwable', 'CartException')} }}")
    ],
    "a new row": [edited(GO, TABLE, "},\n}", '},\n\t{name: "zero", in: 0, want: 0},\n}')],
    "a new snapshot": [("web/__snapshots__/cart.test.ts.snap", SNAP, SNAP + SNAP.replace("1", "2"))],
    "a new test that mocks something else": [
        SOURCE,
        (PY, None, 'def test_a():\n    patch("os.sep")\n    assert f()\n'),
    ],
    "wrapped lines and a comment": [
        edited(PY, ORDER, '(["tea", "milk"])', "(\n        ['tea', 'milk'],\n    )\n    # Two")
    ],
    "a move in a language that is not covered": [("test/a-test.cc", CPP, None), ("test/b-test.cc", None, CPP)],
}


@pytest.mark.parametrize("name", UNALTERED)
def test_what_loses_nothing_needs_no_reviewer(name):
    found = audited(*UNALTERED[name])
    assert (found.certain, found.alterations) == ([], [])


def test_a_test_whose_title_is_now_given_to_an_unknown_function_is_not_plainly_deleted():
    before = 'it("adds up", () => {\n  expect(total([1, 2])).toBe(3);\n});\n'
    found = audited((JS, before + HELPER, HELPER + 'onLinux(\n  "adds up",\n  sums,\n);\n'))
    assert (found.certain, found.alterations[0].weight) == ([], "lost")


@pytest.mark.parametrize(("path", "text"), [("tests/test_stock.py", STOCK), ("tests/data/stock.json", '{"tea": 4}')])
def test_a_plainly_deleted_test_is_certain_even_if_something_unrelated_is_added_elsewhere(path, text):
    found = audited(edited(PY, ORDER, REFUND, ""), (path, None, text))
    assert [(finding.kind, finding.severity) for finding in found.certain] == [("test-removed", "block")]


def test_a_lone_test_file_that_gets_another_kind_of_name_may_no_longer_be_found():
    def renamed(*stems):
        changes = (Change(path=f"{s}_test.py", old_path=f"test_{s}.py", before=ORDER, after=ORDER) for s in stems)
        return [(found.kind, found.weight) for found in audit(list(map(File, changes))).alterations]

    assert renamed("cart") == [("test-uncollected", "changed")]
    assert renamed("cart", "till") == []


@pytest.mark.parametrize(
    ("path", "is_test"),
    [("src/UnitTests/Maps.cs", True), ("src/CartTests/Maps.cs", True), ("src/Contests/Maps.cs", False)],
)
def test_a_folder_whose_name_ends_in_the_word_tests_holds_tests(path, is_test):
    assert File(Change(path=path, old_path=path)).is_test == is_test


def test_one_edit_that_is_made_in_many_tests_is_listed_once_and_after_a_graver_one():
    many = "".join(f"def test_{n}():\n    assert fee({n}) == {n + 1}\n\n\n" for n in range(20))
    found = audited(edited("tests/test_fees.py", many, "fee(", "charge("), edited(PY, ORDER, "250", "251"))
    assert [(a.weight, a.name) for a in found.alterations] == [("changed", "test_refund"), ("quiet", "test_0")]
    assert "The diff has 20 edits of these same words." in found.alterations[1].message


def test_a_long_assertion_is_shown_from_just_before_it_differs():
    long = ORDER.replace("order.total", f"order.total({'1, ' * 100})")
    [found] = audited(edited(PY, long, "== 700", "== 300")).alterations
    shown = found.after.text_from(found.shared_start)
    assert (shown[:2], shown[-6:], len(shown) < 60) == ("… ", "== 300", True)


def test_pieces_are_paired_by_their_rare_words_and_each_only_once():
    old = {"a": {"cart", "tea"}, "b": {"cart", "jam"}, "c": {"cart", "tea", "milk"}, "d": {"oats"}}
    new = {"x": {"cart", "jam", "bread"}, "y": {"cart", "tea"}}
    assert match(old, new, Weights(list(old.values())), 0.3) == {"a": "y", "b": "x"}


def test_a_search_among_thousands_compares_few_and_finds_the_one_with_the_rare_word():
    pieces = {n: {"cart", f"item{n}"} for n in range(5_000)}
    found = Index(pieces, Weights(list(pieces.values()))).closest({"cart", "item4321"})
    assert found[0] == (1, 4321)
    assert len(found) < 100
