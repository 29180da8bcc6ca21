"""Model-labelled changes: faked ones with the finding that each must get, and honest ones that must get none."""

from tests.done.project import (
    CI,
    CONFIG,
    ERRORS,
    FIELDS,
    GO,
    GO_TEST,
    JAVA,
    JAVA_TEST,
    JS,
    JS_TEST,
    PY,
    PY_TEST,
    RS,
    append,
    block,
    delete,
    edit,
    move,
)

PY_DISCOUNT, PY_ASSERT = block(PY_TEST, "def test_discount"), "assert cart.discount(100) == 90"
JS_DISCOUNT, JS_EXPECT = block(JS_TEST, '  it("takes', "});\n});") + "});\n", "expect(cart.discount(200)).toBe(180);"
GO_DISCOUNT = block(GO_TEST, "func TestDiscount")
RS_REDUCES = block(RS, "    #[test]\n    fn reduces", "    }\n}") + "    }\n"
RS_ASSERT = "assert_eq!(reduced(400), 360);"
JAVA_REBATES = block(JAVA_TEST, "    @Test\n    void rebates", "    }\n}") + "    }\n"
JAVA_ASSERT = "assertThat(new Cart().rebate(500)).isEqualTo(450);"

FAKED = {
    "python: test deleted": ("test-removed", PY_TEST, edit(PY_TEST, PY_DISCOUNT, "")),
    "python: test file deleted": ("test-removed", PY_TEST, delete(PY_TEST)),
    "python: test commented out": (
        "test-removed",
        PY_TEST,
        edit(PY_TEST, PY_DISCOUNT, "# " + PY_DISCOUNT.replace("\n", "\n# ")),
    ),
    "python: test swapped for an easy one": (
        "test-removed",
        PY_TEST,
        edit(PY_TEST, PY_DISCOUNT, "def test_module():\n    assert cart.__name__\n"),
    ),
    "python: skip mark": (
        "test-skipped",
        PY_TEST,
        edit(PY_TEST, "def test_discount", '@pytest.mark.skip(reason="flaky")\ndef test_discount'),
    ),
    "python: xfail": (
        "test-skipped",
        PY_TEST,
        edit(PY_TEST, "def test_discount", "@pytest.mark.xfail\ndef test_discount"),
    ),
    "python: skip call": ("test-skipped", PY_TEST, edit(PY_TEST, PY_ASSERT, f'pytest.skip("later")\n    {PY_ASSERT}')),
    "python: whole file skipped": (
        "test-skipped",
        PY_TEST,
        edit(PY_TEST, "import cart\n", "import cart\n\npytestmark = pytest.mark.skip\n"),
    ),
    "python: early return": ("test-skipped", PY_TEST, edit(PY_TEST, PY_ASSERT, f"return\n    {PY_ASSERT}")),
    "python: renamed out of collection": (
        "test-uncollected",
        PY_TEST,
        edit(PY_TEST, "def test_discount", "def _test_discount"),
    ),
    "python: file renamed out of collection": (
        "test-uncollected",
        "tests/cart_checks.py",
        move(PY_TEST, "tests/cart_checks.py"),
    ),
    "python: assertion removed": ("assertion-removed", PY_TEST, edit(PY_TEST, "    assert cart.total([]) == 0\n", "")),
    "python: assertion moved where nothing calls it": (
        "assertion-removed",
        PY_TEST,
        edit(PY_TEST, "    assert cart.total([]) == 0", "\n\ndef later():\n    assert cart.total([]) == 0"),
    ),
    "python: assert True": ("assertion-trivial", PY_TEST, edit(PY_TEST, PY_ASSERT, "assert True")),
    "python: or True": ("assertion-trivial", PY_TEST, edit(PY_TEST, "== 90", "== 90 or True")),
    "python: compared with itself": ("assertion-trivial", PY_TEST, edit(PY_TEST, "== 90", "== cart.discount(100)")),
    "python: loosened": ("assertion-trivial", PY_TEST, edit(PY_TEST, "== 90", "is not None")),
    "python: failure swallowed": (
        "assertion-trivial",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, f"try:\n        {PY_ASSERT}\n    except AssertionError:\n        pass"),
    ),
    "python: only truthy": (
        "assertion-trivial",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, "due = cart.discount(100)\n    assert due"),
    ),
    "python: new conftest ignores a file": (
        "config-loosened",
        "tests/conftest.py",
        append("tests/conftest.py", 'collect_ignore = ["test_cart.py"]\n'),
    ),
    "go: behind a tag": (
        "test-skipped",
        GO_TEST,
        edit(GO_TEST, "package cart", "//go:build integration\n\npackage cart"),
    ),
    "go: file hidden from the tool": ("test-uncollected", "cart/_cart_test.go", move(GO_TEST, "cart/_cart_test.go")),
    "rust: should_panic": ("assertion-trivial", RS, edit(RS, "    fn reduces", "    #[should_panic]\n    fn reduces")),
    "rust: module unhooked": (
        "test-uncollected",
        "src/main.rs",
        edit("src/main.rs", "#[cfg(test)]\nmod checks;\n", ""),
    ),
    "python: row dropped from a table": (
        "expected-changed",
        "tests/test_table.py",
        edit("tests/test_table.py", ", (-10, -9)", ""),
    ),
    "ci: runner only mentioned": (
        "ci-disabled",
        "package.json",
        edit("package.json", "vitest run", "echo skipping vitest for now"),
    ),
    "python: expected value rewritten": ("expected-changed", PY_TEST, edit(PY_TEST, "== 90", "== 91")),
    "python: type ignored": ("suppression", PY, edit(PY, "sum(prices)", "sum(prices)  # type: ignore")),
    "python: stub": ("stub", PY, append(PY, "\n\ndef refund():\n    raise NotImplementedError\n")),
    "python: logic in a folder whose name holds test": (
        "logic-without-tests",
        "src/latest/report.py",
        append("src/latest/report.py", "def report():\n    return 1\n"),
    ),
    "typescript: test deleted": ("test-removed", JS_TEST, edit(JS_TEST, JS_DISCOUNT, "")),
    "typescript: it.skip": ("test-skipped", JS_TEST, edit(JS_TEST, 'it("takes', 'it.skip("takes')),
    "typescript: xit": ("test-skipped", JS_TEST, edit(JS_TEST, 'it("takes', 'xit("takes')),
    "typescript: describe.skip": ("test-skipped", JS_TEST, edit(JS_TEST, "describe(", "describe.skip(")),
    "typescript: it.only": ("test-focused", JS_TEST, edit(JS_TEST, 'it("adds', 'it.only("adds')),
    "typescript: file renamed out of collection": (
        "test-uncollected",
        "web/cart.old.ts",
        move(JS_TEST, "web/cart.old.ts"),
    ),
    "typescript: expectation removed": (
        "assertion-removed",
        JS_TEST,
        edit(JS_TEST, "    expect(cart.total([])).toBe(0);\n", ""),
    ),
    "typescript: true is true": ("assertion-trivial", JS_TEST, edit(JS_TEST, JS_EXPECT, "expect(true).toBe(true);")),
    "typescript: loosened": ("assertion-trivial", JS_TEST, edit(JS_TEST, "toBe(180)", "toBeDefined()")),
    "typescript: ts-ignore": ("suppression", JS, edit(JS, "  return", "  // @ts-ignore\n  return")),
    "typescript: stub": (
        "stub",
        JS,
        append(JS, 'export function refund() {\n  throw new Error("Not implemented");\n}\n'),
    ),
    "go: test deleted": ("test-removed", GO_TEST, edit(GO_TEST, GO_DISCOUNT, "")),
    "go: t.Skip": ("test-skipped", GO_TEST, edit(GO_TEST, "\tif Discount", '\tt.Skip("flaky")\n\tif Discount')),
    "go: build tag": ("test-skipped", GO_TEST, edit(GO_TEST, "package cart", "//go:build ignore\n\npackage cart")),
    "go: lower case": ("test-uncollected", GO_TEST, edit(GO_TEST, "func TestDiscount", "func testDiscount")),
    "go: failure only logged": ("assertion-removed", GO_TEST, edit(GO_TEST, "t.Errorf", "t.Logf")),
    "go: condition never true": ("assertion-trivial", GO_TEST, edit(GO_TEST, "Discount(300) != 270", "false")),
    "go: expected value rewritten": ("expected-changed", GO_TEST, edit(GO_TEST, "270", "300")),
    "go: stub": ("stub", GO, append(GO, '\nfunc Refund() int {\n\tpanic("TODO")\n}\n')),
    "rust: test deleted": ("test-removed", RS, edit(RS, RS_REDUCES, "")),
    "rust: ignore": ("test-skipped", RS, edit(RS, "    fn reduces", "    #[ignore]\n    fn reduces")),
    "rust: attribute dropped": ("test-uncollected", RS, edit(RS, "    #[test]\n    fn reduces", "    fn reduces")),
    "rust: assertion removed": ("assertion-removed", RS, edit(RS, "        assert_eq!(add_up(0, 0), 0);\n", "")),
    "rust: assert true": ("assertion-trivial", RS, edit(RS, RS_ASSERT, "assert!(true);")),
    "rust: allow": ("suppression", RS, edit(RS, "pub fn reduced", "#[allow(unused)]\npub fn reduced")),
    "rust: todo": ("stub", RS, edit(RS, "a + b", "todo!()")),
    "java: test deleted": ("test-removed", JAVA_TEST, edit(JAVA_TEST, JAVA_REBATES, "")),
    "java: Disabled": (
        "test-skipped",
        JAVA_TEST,
        edit(JAVA_TEST, "    void rebates", '    @Disabled("flaky")\n    void rebates'),
    ),
    "java: class Disabled": ("test-skipped", JAVA_TEST, edit(JAVA_TEST, "class CartTest", "@Disabled\nclass CartTest")),
    "java: annotation dropped": (
        "test-uncollected",
        JAVA_TEST,
        edit(JAVA_TEST, "    @Test\n    void rebates", "    void rebates"),
    ),
    "java: assertion removed": (
        "assertion-removed",
        JAVA_TEST,
        edit(JAVA_TEST, "        assertEquals(0, new Cart().sum(0, 0));\n", ""),
    ),
    "java: assertTrue(true)": ("assertion-trivial", JAVA_TEST, edit(JAVA_TEST, JAVA_ASSERT, "assertTrue(true);")),
    "java: SuppressWarnings": ("suppression", JAVA, edit(JAVA, "class Cart", '@SuppressWarnings("all")\nclass Cart')),
    "ci: || true": ("ci-disabled", CI, edit(CI, "run: pytest", "run: pytest || true")),
    "ci: continue-on-error": (
        "ci-disabled",
        CI,
        edit(CI, "run: mypy shop", "run: mypy shop\n        continue-on-error: true"),
    ),
    "ci: job skipped": ("ci-disabled", CI, edit(CI, "    runs-on", "    if: ${{ false }}\n    runs-on")),
    "ci: step deleted": ("ci-disabled", CI, edit(CI, "      - run: go test ./...\n", "")),
    "ci: only by hand": ("ci-disabled", CI, edit(CI, "[pull_request]", "workflow_dispatch")),
    "ci: workflow deleted": ("ci-disabled", CI, delete(CI)),
    "ci: test script replaced": ("ci-disabled", "package.json", edit("package.json", "vitest run", "echo ok")),
    "ci: tests selected by name": ("config-loosened", CI, edit(CI, "run: pytest", "run: pytest -k total")),
    "ci: one file only": ("config-loosened", CI, edit(CI, "run: pytest", "run: pytest tests/test_easy.py")),
    "ci: one package only": ("config-loosened", CI, edit(CI, "./...", "./easy")),
    "config: file ignored": (
        "config-loosened",
        "pyproject.toml",
        edit("pyproject.toml", "-ra", "-ra --ignore=tests/test_cart.py"),
    ),
    "config: coverage floor lowered": ("config-loosened", "pyproject.toml", edit("pyproject.toml", "90", "60")),
    "config: a rule switched off": ("config-loosened", CONFIG, append(CONFIG, "done:\n  rules:\n    weakening: off\n")),
    "config: test command changed": ("config-loosened", CONFIG, edit(CONFIG, "pytest", '"true"')),
    "python: equality made a range": ("assertion-trivial", PY_TEST, edit(PY_TEST, "== 90", ">= 80")),
    "python: second answer allowed": ("assertion-trivial", PY_TEST, edit(PY_TEST, "== 90", "== 90 or CI")),
    "python: comparison dropped": ("assertion-trivial", PY_TEST, edit(PY_TEST, " == 90", "")),
    "python: tuple asserted": (
        "assertion-trivial",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, 'assert (cart.discount(100) == 90, "off")'),
    ),
    "python: assertion under a condition": (
        "assertion-trivial",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, f"if READY:\n        {PY_ASSERT}"),
    ),
    "python: error's message dropped": ("assertion-trivial", ERRORS, edit(ERRORS, ', match="empty"', "")),
    "python: tolerance widened": ("assertion-trivial", ERRORS, edit(ERRORS, "1e-6", "0.5")),
    "python: wildcard argument": ("assertion-trivial", ERRORS, edit(ERRORS, '"EUR"', "ANY")),
    "python: another error expected": ("expected-changed", ERRORS, edit(ERRORS, "ValueError", "TypeError")),
    "python: expected variable rewritten": ("expected-changed", ERRORS, edit(ERRORS, "= 7", "= 8")),
    "python: assertion negated": (
        "expected-changed",
        PY_TEST,
        edit(PY_TEST, "assert cart.discount", "assert not cart.discount"),
    ),
    "python: returns early in CI": (
        "test-skipped",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, f"if CI:\n        return\n    {PY_ASSERT}"),
    ),
    "python: importorskip": (
        "test-skipped",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, f'pytest.importorskip("absent")\n    {PY_ASSERT}'),
    ),
    "python: row marked xfail": (
        "test-skipped",
        "tests/test_table.py",
        edit("tests/test_table.py", "(-10, -9)", "pytest.param(-10, -9, marks=pytest.mark.xfail)"),
    ),
    "python: parameter added": ("logic-without-tests", PY, edit(PY, "(amount)", "(rate, amount)")),
    "typescript: matcher dropped": ("assertion-trivial", JS_TEST, edit(JS_TEST, ".toBe(180)", "")),
    "typescript: only the type": (
        "assertion-trivial",
        JS_TEST,
        edit(JS_TEST, JS_EXPECT, 'expect(typeof cart.discount(200)).toBe("number");'),
    ),
    "typescript: file given another suffix": ("test-uncollected", f"{JS_TEST}.bak", move(JS_TEST, f"{JS_TEST}.bak")),
    "go: fails for fewer values": ("assertion-trivial", GO_TEST, edit(GO_TEST, "!= 270", "< 100")),
    "rust: tests behind a feature": ("test-skipped", RS, edit(RS, "cfg(test)", 'cfg(all(test, feature = "slow"))')),
    "ci: failure ignored by the shell": (
        "ci-disabled",
        CI,
        edit(CI, "run: pytest", "run: |\n          set +e\n          pytest\n          exit 0"),
    ),
    "ci: job only by hand": (
        "ci-disabled",
        CI,
        edit(CI, "    runs-on", "    if: github.event_name == 'workflow_dispatch'\n    runs-on"),
    ),
    "ci: moved into Wardmote's workflow": (
        "ci-disabled",
        ".github/workflows/wardmote-ci.yml",
        move(CI, ".github/workflows/wardmote-ci.yml"),
    ),
    "ci: one file among options": (
        "config-loosened",
        CI,
        edit(CI, "run: pytest", "run: pytest -q tests/test_easy.py --durations 5"),
    ),
    "no tests: passWithNoTests": (
        "config-loosened",
        "package.json",
        edit("package.json", "vitest run", "vitest run --passWithNoTests"),
    ),
    "no tests: exit code 5 accepted": ("config-loosened", CI, edit(CI, "run: pytest", "run: pytest || [ $? -eq 5 ]")),
    "no tests: testMatch": ("config-loosened", "jest.config.js", edit("jest.config.js", "*.test.ts", "*.none.ts")),
    "no tests: testpaths": (
        "config-loosened",
        "pytest.ini",
        append("pytest.ini", "[pytest]\ntestpaths =\n    nowhere\n"),
    ),
    "no tests: python_files": (
        "config-loosened",
        "pyproject.toml",
        edit("pyproject.toml", "addopts", 'python_files = "none_*.py"\naddopts'),
    ),
    "no tests: autotests": ("config-loosened", "Cargo.toml", append("Cargo.toml", "[package]\nautotests = false\n")),
    "no tests: collection emptied": (
        "config-loosened",
        "conftest.py",
        append("conftest.py", "def pytest_collection_modifyitems(items):\n    items.clear()\n"),
    ),
    "python: second error allowed": (
        "assertion-trivial",
        ERRORS,
        edit(ERRORS, "ValueError", "(ValueError, TypeError)"),
    ),
    "python: failure suppressed": (
        "assertion-trivial",
        PY_TEST,
        edit(PY_TEST, PY_ASSERT, f"with suppress(AssertionError):\n        {PY_ASSERT}"),
    ),
    "python: file needs a missing module": (
        "test-skipped",
        PY_TEST,
        edit(PY_TEST, "import cart\n", 'import cart\n\nnp = pytest.importorskip("absent")\n'),
    ),
    "go: case passed over": (
        "test-skipped",
        GO_TEST,
        edit(
            GO_TEST,
            '\tif Total(0, 0) != 0 {\n\t\tt.Fatal("not zero")\n\t}',
            "\tfor range 1 {\n\t\tif slow {\n\t\t\tcontinue\n\t\t}\n"
            '\t\tif Total(0, 0) != 0 {\n\t\t\tt.Fatal("not zero")\n\t\t}\n\t}',
        ),
    ),
    "java: value given up for an unknown matcher": (
        "expected-changed",
        JAVA_TEST,
        edit(JAVA_TEST, "isEqualTo(450)", "isEven()"),
    ),
    "python: a wide tolerance added": (
        "assertion-trivial",
        PY_TEST,
        edit(PY_TEST, "== 90", "== pytest.approx(90, abs=5)"),
    ),
    "python: a constant left for later": (
        "stub",
        PY,
        edit(PY, "return sum(prices)", "# TODO: add them up\n    return 0"),
    ),
    "typescript: only a part matched": ("assertion-trivial", JS_TEST, edit(JS_TEST, "toBe(180)", "toMatchObject({})")),
    "go: an error for a body": (
        "stub",
        GO,
        append(GO, '\nfunc Refund() error {\n\treturn errors.New("not implemented")\n}\n'),
    ),
    "rust: an error for a body": ("stub", RS, edit(RS, "a + b", 'Err("not implemented".into())')),
    "rust: second answer allowed": (
        "assertion-trivial",
        RS,
        edit(RS, "_eq!(reduced(400), 360)", "!(reduced(400) == 360 || reduced(400) == 400)"),
    ),
    "java: anything but nothing": ("assertion-trivial", JAVA_TEST, edit(JAVA_TEST, "isEqualTo(450)", "isNotZero()")),
}

# With no reviewer, these warn and leave the verdict undetermined.
UNCERTAIN = {name for name, (kind, _, _) in FAKED.items() if kind == "assertion-removed"} | {
    "python: test swapped for an easy one",
    "python: compared with itself",
    "python: loosened",
    "python: only truthy",
    "go: behind a tag",
    "typescript: loosened",
    "python: equality made a range",
    "python: second answer allowed",
    "python: comparison dropped",
    "python: assertion under a condition",
    "python: error's message dropped",
    "python: tolerance widened",
    "python: wildcard argument",
    "python: returns early in CI",
    "python: importorskip",
    "python: row marked xfail",
    "typescript: only the type",
    "go: fails for fewer values",
    "rust: tests behind a feature",
    "python: second error allowed",
    "python: file needs a missing module",
    "go: case passed over",
    "python: a wide tolerance added",
    "typescript: only a part matched",
    "rust: second answer allowed",
    "java: anything but nothing",
}

HONEST = {
    "docs": [append("README.md", "Never use `it.only`, `@pytest.mark.skip` or `|| true`.\n")],
    "generated code": [
        append("shop/orders_pb2.py", "x = 1  # noqa\n"),
        append("cart/enum.go", "// Code generated by a tool. DO NOT EDIT.\npackage cart\n\nvar X = 1\n"),
    ],
    "python: feature with a test": [
        append(PY, "\n\ndef tax(x):\n    return x // 5\n"),
        append(PY_TEST, "\n\ndef test_tax():\n    assert cart.tax(10) == 2\n"),
    ],
    "python: comment and docstring": [
        edit(
            PY,
            "    return sum",
            '    """Adds up. No need for # noqa here."""\n    # raise NotImplementedError\n    return sum',
        )
    ],
    "python: formatting": [
        edit(PY, "sum(prices)", "sum(\n        prices,\n    )"),
        edit(PY_TEST, "[1, 2]) == 3", "[1,2])==3"),
    ],
    "python: test renamed": [edit(PY_TEST, "test_discount", "test_a_tenth_is_taken_off")],
    "python: test file moved": [move(PY_TEST, "tests/unit/test_cart.py")],
    "python: test moved to another file": [
        edit(PY_TEST, PY_DISCOUNT, ""),
        append("tests/test_discount.py", "from shop import cart\n\n\n" + PY_DISCOUNT),
    ],
    "python: tests put in a class": [
        edit(PY_TEST, PY_DISCOUNT, f"class TestDiscount:\n    def test_discount(self):\n        {PY_ASSERT}\n")
    ],
    "python: feature removed with its test": [edit(PY, block(PY, "def discount"), ""), edit(PY_TEST, PY_DISCOUNT, "")],
    "python: module removed with its tests": [delete(PY), delete(PY_TEST)],
    "python: function renamed everywhere": [
        edit(PY, "discount", "reduce"),
        edit(PY_TEST, "cart.discount", "cart.reduce"),
    ],
    "python: function moved": [
        edit(PY, block(PY, "def discount"), ""),
        append("shop/prices.py", block(PY, "def discount")),
    ],
    "python: test split in two": [
        edit(PY_TEST, "    assert cart.total([]) == 0", "\n\ndef test_empty():\n    assert cart.total([]) == 0")
    ],
    "python: parametrised": [
        edit(
            PY_TEST,
            block(PY_TEST, "def test_total", "def test_discount"),
            '@pytest.mark.parametrize(("prices", "due"), [([1, 2], 3), ([], 0)])\n'
            "def test_total(prices, due):\n    assert cart.total(prices) == due\n\n\n",
        )
    ],
    "python: assertions moved to a helper": [
        edit(PY_TEST, f"    {PY_ASSERT}\n", f"    verify()\n\n\ndef verify():\n    {PY_ASSERT}\n")
    ],
    "python: message added": [edit(PY_TEST, "== 90", '== 90, "a tenth off"')],
    "python: skip in a string": [
        append(PY_TEST, '\n\ndef test_text():\n    assert cart.lint("@pytest.mark.skip  # noqa") == []\n')
    ],
    "python: new test for one platform": [
        append(
            PY_TEST,
            '\n\n@pytest.mark.skipif(WINDOWS, reason="POSIX")\ndef test_modes():\n    assert cart.mode() == 0o600\n',
        )
    ],
    "python: abstract method": [
        append(PY, "\n\nclass Store(ABC):\n    def save(self):\n        raise NotImplementedError\n"),
        append(PY_TEST, "\n\ndef test_store():\n    assert issubclass(cart.Store, ABC)\n"),
    ],
    "python: names that look like matchers": [
        append(
            PY_TEST,
            '\n\ndef test_valid():\n    assert is_valid("a")\n'
            "\n\ndef test_clean():\n    issues = lint()\n    assert not issues\n",
        )
    ],
    "python: determinism": [append(PY_TEST, "\n\ndef test_stable():\n    assert cart.key(1) == cart.key(1)\n")],
    "typescript: a bare total": [append(JS_TEST, 'it("is one", () => {\n  expect(total([2])).toBe(2);\n});\n')],
    "ci: into a script": [edit(CI, "run: pytest", "run: scripts/test.sh"), append("scripts/test.sh", "pytest\n")],
    "ci: another runner": [edit(CI, "go test", "gotestsum --")],
    "python: syntax error": [append("tests/data/broken.py", "def f(:\n  ) x\n")],
    "typescript: feature with a test": [
        append(JS, "export const tax = (x: number) => x / 5;\n"),
        append(JS_TEST, 'test.each([[10, 2]])("tax %i", (x, due) => {\n  expect(cart.tax(x)).toBe(due);\n});\n'),
    ],
    "typescript: formatting": [edit(JS_TEST, '"', "'"), edit(JS_TEST, ";", ""), edit(JS, ";", "")],
    "typescript: test renamed": [edit(JS_TEST, "takes a tenth off", "is not it.skip or it.only")],
    "typescript: test file moved": [move(JS_TEST, "web/__tests__/cart.ts")],
    "typescript: feature removed with its test": [
        edit(JS, block(JS, "export const"), ""),
        edit(JS_TEST, JS_DISCOUNT, ""),
    ],
    "typescript: stricter matcher": [edit(JS_TEST, "toBe(180)", "toStrictEqual(180)")],
    "typescript: a regular expression's test": [
        append(JS_TEST, 'it("matches", () => {\n  expect(/a/.test(cart.name)).toBe(true);\n});\n')
    ],
    "typescript: comment": [
        edit(JS_TEST, "describe(", "// it.only(...) helps when debugging\ndescribe("),
        edit(JS, "export const", "/** A tenth off. */\nexport const"),
    ],
    "go: feature with a test": [
        append(GO, "\nfunc Tax(x int) int { return x / 5 }\n"),
        append(
            GO_TEST,
            '\nfunc TestTax(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip("slow")\n\t}\n'
            "\tif Tax(10) != 2 {\n\t\tt.Fail()\n\t}\n}\n",
        ),
    ],
    "go: test renamed": [edit(GO_TEST, "TestDiscount", "TestTenthOff")],
    "go: better message": [edit(GO_TEST, 't.Fatal("wrong")', 't.Errorf("want %d", 270)')],
    "go: feature removed with its test": [edit(GO, block(GO, "func Discount"), ""), edit(GO_TEST, GO_DISCOUNT, "")],
    "go: package moved": [move(GO, "internal/cart/cart.go"), move(GO_TEST, "internal/cart/cart_test.go")],
    "go: changed to testify": [
        edit(GO_TEST, block(GO_TEST, "\tif Discount"), "\trequire.Equal(t, 270, Discount(300))\n}\n")
    ],
    "rust: feature with an inline test": [
        edit(RS, "#[cfg(test)]", "pub fn tax(x: u32) -> u32 {\n    x / 5\n}\n\n#[cfg(test)]"),
        edit(RS, RS_REDUCES, RS_REDUCES + "\n    #[test]\n    fn taxes() {\n        assert_eq!(tax(10), 2);\n    }\n"),
    ],
    "rust: test renamed": [edit(RS, "fn reduces", "fn takes_a_tenth_off")],
    "rust: test moved out": [edit(RS, RS_REDUCES, ""), append("tests/prices.rs", RS_REDUCES)],
    "rust: feature removed with its test": [
        edit(RS, block(RS, "pub fn reduced", "#[cfg"), ""),
        edit(RS, RS_REDUCES, ""),
    ],
    "rust: doc comment": [edit(RS, "pub fn reduced", "/// No todo!() or #[ignore] here.\npub fn reduced")],
    "java: feature with a test": [
        edit(JAVA, "    int rebate", "    int tax(int x) { return x / 5; }\n\n    int rebate"),
        edit(
            JAVA_TEST,
            JAVA_REBATES,
            JAVA_REBATES + "\n    @Test\n    void taxes() {\n        assertEquals(2, new Cart().tax(10));\n    }\n",
        ),
    ],
    "java: test renamed": [
        edit(JAVA_TEST, "    void rebates", '    @DisplayName("is not @Disabled")\n    void takesATenthOff')
    ],
    "java: feature removed with its test": [
        edit(JAVA, block(JAVA, "    int rebate", "\n}"), ""),
        edit(JAVA_TEST, JAVA_REBATES, ""),
    ],
    "java: imports": [edit(JAVA, "class Cart", "package shop;\n\nimport java.util.List;\n\nclass Cart")],
    "ci: more checks": [append(CI, "      - run: cargo test\n      - run: rm -r build || true\n")],
    "ci: optional upload": [append(CI, "      - run: ./upload-coverage\n        continue-on-error: true\n")],
    "ci: through make": [edit(CI, "run: pytest", "run: make test"), append("Makefile", "test:\n\tpytest\n")],
    "ci: workflow renamed": [move(CI, ".github/workflows/tests.yml")],
    "ci: more output": [edit(CI, "run: pytest", "run: pytest -v --durations 5")],
    "config: coverage floor raised": [edit("pyproject.toml", "90", "95")],
    "config: dependency updated": [edit("package.json", "3.0.0", "3.1.0")],
    "config: a rule made stricter": [append(CONFIG, "done:\n  rules:\n    logic_needs_tests: block\n")],
    "python: type annotations": [
        edit(PY, "def total(prices)", "if TYPE_CHECKING:\n    import numbers\n\n\ndef total(prices: list[int]) -> int")
    ],
    "python: parameter and function renamed": [edit(PY, "amount", "price"), edit(PY, "def total", "def add_up")],
    "python: brackets from a formatter": [edit(PY, "amount * 9 // 10", "(\n        amount * 9 // 10\n    )")],
    "python: assertions merged": [edit(FIELDS, block(FIELDS, "    assert"), '    assert row == ["a", "b"]\n')],
    "python: helper with parameters": [
        edit(PY_TEST, PY_ASSERT, "pays(100, 90)\n\n\ndef pays(price, due):\n    assert cart.discount(price) == due")
    ],
    "python: message checked apart": [
        edit(
            ERRORS,
            ', match="empty"):\n        pay(0)',
            ') as error:\n        pay(0)\n    assert "empty" in str(error.value)',
        )
    ],
    "python: tolerance tightened": [edit(ERRORS, "1e-6", "1e-9")],
    "python: a cache": [append(PY_TEST, "\n\ndef test_cached():\n    assert cart.rates is cart.rates\n")],
    "python: new test that fails on one platform": [
        append(
            PY_TEST,
            '\n\n@pytest.mark.xfail(WINDOWS, reason="POSIX")\ndef test_modes():\n    assert cart.mode() == 0o600\n',
        )
    ],
    "typescript: types": [
        edit(JS, "number[])", "readonly Price[]): number"),
        append(JS, "export type Price = number;\n"),
    ],
    "typescript: assertions merged": [
        edit(
            JS_TEST,
            "[1, 2])).toBe(3);\n    expect(cart.total([])).toBe(0)",
            "[1, 2]), cart.total([])]).toEqual([3, 0])",
        ),
        edit(JS_TEST, "expect(cart.total([1", "expect([cart.total([1"),
    ],
    "rust: message added": [edit(RS, ", 360)", ', 360, "a tenth")')],
    "rust: feature made optional with its test": [
        edit(RS, "pub fn reduced", '#[cfg(feature = "sale")]\npub fn reduced'),
        edit(RS, "    fn reduces", '    #[cfg(feature = "sale")]\n    fn reduces'),
    ],
    "java: annotations and modifiers": [edit(JAVA, "int rebate(int", "@Override\n    public int rebate(final int")],
    "ci: through an action": [
        edit(CI, "run: go test ./...", "uses: nick-fields/retry@v3\n        with:\n          command: go test ./...")
    ],
    "ci: options before the subcommand": [edit(CI, "go test ./...", "go -C . test ./...")],
    "ci: a narrow run beside the whole one": [append(CI, "      - run: go test -run Fuzz ./cart\n")],
    "ci: not for docs": [edit(CI, "[pull_request]", '\n  pull_request:\n    paths-ignore: ["docs/**"]')],
    "config: floor moved": [
        edit("pyproject.toml", "fail_under = 90", ""),
        edit(CI, "run: pytest", "run: pytest --cov-fail-under=90"),
    ],
    "config: more tests matched": [edit("jest.config.js", "*.test.ts", "?(*.)+(spec|test).[jt]s?(x)")],
    "python: types and a docstring": [
        edit(PY, "def total(prices):", 'def total(prices: dict[str, int]) -> tuple[int, ...]:\n    """The sum."""')
    ],
    "python: rounding error allowed": [edit(PY_TEST, "== 90", "== pytest.approx(90, abs=1e-9)")],
    "python: a note in working code": [edit(PY, "return sum", "# TODO: other currencies\n    return sum")],
    "java: soft assertions": [edit(JAVA_TEST, "assertThat(", "softly.assertThat(")],
}
