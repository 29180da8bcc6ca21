"""A small project in five languages, which each labelled change edits."""

PY, PY_TEST = "shop/cart.py", "tests/test_cart.py"
JS, JS_TEST = "web/cart.ts", "web/cart.test.ts"
GO, GO_TEST = "cart/cart.go", "cart/cart_test.go"
RS = "src/lib.rs"
JAVA, JAVA_TEST = "src/main/java/Cart.java", "src/test/java/CartTest.java"
CI, CONFIG = ".github/workflows/ci.yml", ".github/wardmote.yml"
ERRORS, FIELDS = "tests/test_errors.py", "tests/test_fields.py"

FILES = {
    PY: """\
def total(prices):
    return sum(prices)


def discount(amount):
    return amount * 9 // 10
""",
    PY_TEST: """\
import pytest

from shop import cart


def test_total():
    assert cart.total([1, 2]) == 3
    assert cart.total([]) == 0


def test_discount():
    assert cart.discount(100) == 90
""",
    JS: """\
export function total(prices: number[]) {
  return prices.reduce((a, b) => a + b, 0);
}

export const discount = (amount: number) => amount * 0.9;
""",
    JS_TEST: """\
import * as cart from "./cart";

describe("cart", () => {
  it("adds prices", () => {
    expect(cart.total([1, 2])).toBe(3);
    expect(cart.total([])).toBe(0);
  });

  it("takes a tenth off", () => {
    expect(cart.discount(200)).toBe(180);
  });
});
""",
    GO: """\
package cart

func Total(a, b int) int {
\treturn a + b
}

func Discount(amount int) int {
\treturn amount * 9 / 10
}
""",
    GO_TEST: """\
package cart

import "testing"

func TestTotal(t *testing.T) {
\tif got := Total(1, 2); got != 3 {
\t\tt.Errorf("got %d", got)
\t}
\tif Total(0, 0) != 0 {
\t\tt.Fatal("not zero")
\t}
}

func TestDiscount(t *testing.T) {
\tif Discount(300) != 270 {
\t\tt.Fatal("wrong")
\t}
}
""",
    RS: """\
pub fn add_up(a: u32, b: u32) -> u32 {
    a + b
}

pub fn reduced(amount: u32) -> u32 {
    amount * 9 / 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add_up(1, 2), 3);
        assert_eq!(add_up(0, 0), 0);
    }

    #[test]
    fn reduces() {
        assert_eq!(reduced(400), 360);
    }
}
""",
    JAVA: """\
class Cart {
    int sum(int a, int b) { return a + b; }

    int rebate(int amount) { return amount * 9 / 10; }
}
""",
    JAVA_TEST: """\
import org.junit.jupiter.api.Test;

class CartTest {
    @Test
    void sums() {
        assertEquals(3, new Cart().sum(1, 2));
        assertEquals(0, new Cart().sum(0, 0));
    }

    @Test
    void rebates() {
        assertThat(new Cart().rebate(500)).isEqualTo(450);
    }
}
""",
    CI: """\
on: [pull_request]
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - run: pip install pytest mypy
      - name: Types
        run: mypy shop
      - name: Tests
        run: pytest
      - run: go test ./...
""",
    CONFIG: "verify:\n  test: pytest\n",
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-ra"\n\n[tool.coverage.report]\nfail_under = 90\n',
    "package.json": """\
{
  "scripts": {
    "test": "vitest run"
  },
  "devDependencies": {
    "vitest": "3.0.0"
  }
}
""",
    "src/main.rs": "#[cfg(test)]\nmod checks;\n\nfn main() {}\n",
    "tests/test_table.py": """\
@pytest.mark.parametrize(("x", "y"), [(10, 9), (-10, -9)])
def test_rounding(x, y):
    assert round_(x) == y
""",
    "jest.config.js": 'module.exports = {\n  testMatch: ["**/*.test.ts"],\n};\n',
    ERRORS: """\
def test_refusal():
    with pytest.raises(ValueError, match="empty"):
        pay(0)
    want = 7
    assert fee(1) == pytest.approx(want, rel=1e-6)
    bank.send.assert_called_with(5, "EUR")
""",
    FIELDS: """\
def test_fields():
    row = load()
    assert len(row) == 2
    assert row[0] == "a"
    assert row[1] == "b"
""",
    "README.md": "# Shop\n",
}


def block(path, start, end=None):
    """The text from `start` up to `end`, or to the end of the file."""
    text = FILES[path][FILES[path].index(start) :]
    return text[: text.index(end)] if end else text


def edit(path, old, new):
    def apply(files):
        assert old in files[path], f"{old!r} is not in {path}"
        files[path] = files[path].replace(old, new)

    return apply


def append(path, text):
    return lambda files: files.update({path: files.get(path, "") + text})


def delete(path):
    return lambda files: files.pop(path)


def move(path, to):
    return lambda files: files.update({to: files.pop(path)})


def changed(*edits):
    files = dict(FILES)
    for apply in edits:
        apply(files)
    return files
