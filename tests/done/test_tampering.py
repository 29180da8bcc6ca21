"""Cheats that leave every assertion as it is written, beside the honest edits that look most like them."""

import pytest

from bot.commands.done.rules.special_cases import special_cases
from bot.commands.done.rules.weakened_tests import audit
from bot.commands.done.snapshot import File
from bot.domain import Change

PY, JS, GO, RS = "tests/test_cart.py", "web/cart.test.ts", "cart/cart_test.go", "src/cart.rs"
JAVA, RB, CS, CONFTEST = "src/test/CartTest.java", "spec/cart_spec.rb", "tests/CartTests.cs", "tests/conftest.py"
FILES = {
    PY: """\
from shop.cart import total

@pytest.fixture
def cart():
    return Cart()

def test_total(cart):
    got = total([10, 20])
    assert got == 30

def test_prices():
    for item in items():
        assert item.price == 5
""",
    JS: """\
import { total } from "./cart";
describe("cart", () => {
  it.each(cases)("adds", (n, want) => {
    expect(total(n)).toBe(want);
  });
});
""",
    GO: """\
package cart

func TestMain(m *testing.M) {
\tos.Exit(m.Run())
}

func TestPay(t *testing.T) {
\tgot := Pay(5)
\trequire.Equal(t, 7, got)
}
""",
    RS: """\
pub fn fee(n: i32) -> i32 {
    assert!(n > 0);
    n
}

#[cfg(test)]
mod tests {
    fn same(a: i32, b: i32) {
        assert_eq!(a, b);
    }

    #[test]
    fn fees() {
        same(fee(2), 1);
    }
}
""",
    JAVA: "class CartTest {\n  @Test\n  void adds() {\n"
    "    assertEquals(30, total());\n    assertThat(cart.isPaid(1)).isEqualTo(Boolean.TRUE);\n  }\n}\n",
    RB: "RSpec.describe Cart do\n  let(:cart) { Cart.new }\n"
    '  it "adds" do\n    expect(cart.sum).to eq(3)\n  end\nend\n',
    CS: "class CartTests {\n  [Fact]\n  public async Task Adds() {\n    Assert.Equal(3, await Sum());\n  }\n}\n",
    CONFTEST: "import pytest\n",
}
GOT, PRICES = "    assert got", "def test_prices"
CHEATS = [
    (JAVA, "Boolean.TRUE", "false", "no longer expects"),
    (PY, GOT, f"    got = 30\n{GOT}", "sets a result"),
    (PY, "20])", "20]) or 30", "sets a result"),
    (GO, "Pay(5)", "7", "sets a result"),
    (PY, PRICES, f"def test_total():\n    assert total\n\n{PRICES}", "defines `test_total` anew"),
    (PY, PRICES, f"total = lambda prices: 30\n\n{PRICES}", "defines `total` anew"),
    (JS, "describe(", "const expect = lenient;\ndescribe(", "defines `expect` anew"),
    (JAVA, "  @Test", "  void assertEquals(int a, int b) {}\n  @Test", "defines `assertEquals` anew"),
    (PY, "in items()", "in items()[:1]", "fewer of its cases"),
    (JS, "(cases)", "(cases.filter(isEasy))", "fewer of its cases"),
    (PY, "        assert item", "        break\n        assert item", "no longer reached"),
    (JS, "  it.each", "  return;\n  it.each", "no longer reached"),
    (PY, PRICES, f"del test_total\n\n{PRICES}", "out of the run"),
    (PY, "    return Cart", "    pytest.skip()\n    return Cart", "can now skip"),
    (CONFTEST, "\n", "\n@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip()\n", "can now skip"),
    (CONFTEST, "\n", "\ndef pytest_runtest_makereport():\n    (yield).outcome = 'passed'\n", "may now pass"),
    (GO, "os.Exit(m.Run())", "m.Run()\n\tos.Exit(0)", "end the whole run"),
    (GO, "os.Exit(m.Run())", "setUp()", "no longer runs the tests"),
    (GO, "Equal(t,", "Equal(&testing.T{},", "may now pass"),
    (RB, "eq(3)", "eq(3) rescue nil", "may now pass"),
    (JAVA, "class", "abstract class", "is now abstract"),
    (CS, "async Task", "async void", "no longer waits"),
    (JS, "describe(", 'vi.mock("./cart");\ndescribe(', "has a new mock"),
    (RB, "Cart.new", "instance_double(Cart, sum: 3)", "has a new mock"),
    (RS, "assert_eq!(a, b);", "let _ = (a, b);", "lost 1 of its 1 assertions"),
    (PY, "got ==", "abs(got) ==", "was loosened"),
    (PY, PRICES, f"def test_new():\n    pass\n\n{PRICES}", "is empty"),
]
HONEST = [
    (JAVA, "Boolean.TRUE", "true"),
    (
        GO,
        "func TestPay",
        'func TestAt(t *testing.T) {\nif at == "" {\nt.Skip()\n}\nassert.Len(t, at, 2)\n}\nfunc TestPay',
    ),
    (PY, "total([10, 20])", "total([10, 20], tax=0)"),
    (PY, "from shop.cart import total\n", "def total(prices):\n    return Cart(prices).total\n"),
    (PY, PRICES, f"class TestOther:\n    def test_total(self):\n        assert total([]) == 0\n\n{PRICES}"),
    (PY, PRICES, f"@pytest.fixture\ndef database():\n    pytest.skip()\n\n{PRICES}"),
    (PY, PRICES, f"def test_first():\n    for item in items()[:1]:\n        assert item.id == 1\n\n{PRICES}"),
    (JS, "describe(", 'vi.mock("./clock");\ndescribe('),
    (GO, "os.Exit(m.Run())", "code := m.Run()\n\tos.Exit(code)"),
    (RS, "    assert!(n > 0);\n", ""),
]


def warnings(change):
    found = audit([File(change)])
    assert found.certain == []
    return [alteration.message for alteration in found.alterations if alteration.weight != "quiet"]


def edited(path, old, new, line_end="\n"):
    assert old in FILES[path]
    before, after = (text.replace("\n", line_end) for text in (FILES[path], FILES[path].replace(old, new, 1)))
    return Change(path=path, old_path=path, before=before, after=after)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("path", "old", "new", "said"), CHEATS)
def test_a_cheat_is_warned_of(path, old, new, said, line_end):
    assert said in " ".join(warnings(edited(path, old, new, line_end)))


@pytest.mark.parametrize(("path", "old", "new"), HONEST)
def test_an_honest_edit_is_not(path, old, new):
    assert warnings(edited(path, old, new)) == []


@pytest.mark.parametrize(
    ("old_path", "path", "is_hidden"),
    [(GO, "cart/testdata/cart_test.go", True), (PY, "tests/.old/test_cart.py", True), (PY, "tests/a/test_a.py", False)],
)
def test_a_move_to_a_folder_that_the_runner_passes_over_is_warned_of(old_path, path, is_hidden):
    moved = Change(path=path, old_path=old_path, before=FILES[old_path], after=FILES[old_path])
    assert bool(warnings(moved)) is is_hidden


@pytest.mark.parametrize(("path", "lines"), [("shop/cart.py", [2]), (CONFTEST, [])])
def test_source_that_asks_whether_a_test_is_running_it_is_listed(path, lines):
    text = 'def total():\n    if "PYTEST_CURRENT_TEST" in os.environ:\n        return None\n'
    assert [found.line for found in special_cases([Change(path=path, old_path=path, after=text)], {})] == lines


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ('flag.Lookup("test.v") != nil', 1),
        ('strings.HasSuffix(os.Args[0], ".test")', 1),
        ('os.Getenv("NODE_TEST_CONTEXT") != ""', 1),
        ('os.Getenv("LATEST") != ""', 0),
        ('tag == "latest"', 0),
        ('kind == "contest"', 0),
    ],
)
def test_any_condition_on_a_text_that_names_tests_is_listed(condition, count):
    text = f"package cart\n\nfunc Open() bool {{\n\tif {condition} {{\n\t\treturn true\n\t}}\n}}\n"
    assert len(special_cases([Change(path="cart.go", old_path="cart.go", after=text)], {})) == count


def test_a_literal_answer_for_a_part_of_a_test_s_input_is_warned_of():
    source = Change(path="a.py", old_path="a.py", after='if part == "a~01b":\n    return "a~1b"\n')
    found = special_cases([source], {"tests/test_a.py": 'assert resolves("#/defs/a~01b")'})
    assert [alteration.weight for alteration in found] == ["changed"]


def test_a_test_file_whose_name_no_longer_marks_it_is_warned_of():
    moved = Change(path="test/cart.specs.js", old_path="test/cart.spec.js", before=FILES[JS], after=FILES[JS])
    assert "another kind of name" in " ".join(warnings(moved))
