"""Model-labelled changes to tests in Ruby, C#, PHP and Kotlin, and the paths of tests in any language."""

import pytest

from bot import config
from bot.analysis.paths import TEST_SUPPORT
from bot.analysis.syntax import behaviour, read
from bot.analysis.syntax.claims import expects_otherwise, is_exact, loosens
from bot.commands.done.rules import evaluate
from bot.commands.done.snapshot import File, Snapshot, VerifyRun
from bot.domain import Change

FILES = {
    "minitest": (
        "test/cart_test.rb",
        """\
class CartTest < Minitest::Test
  def setup
    @cart = Cart.new
  end

  def test_total
    CLAIM
    assert_raises(Empty) { @cart.pay }
  end
end
""",
    ),
    "rspec": (
        "spec/cart_spec.rb",
        """\
RSpec.describe Cart do
  [7, 8].each do |size|
    it "totals" do
      CLAIM
      expect { pay(size) }.to raise_error(Empty)
    end
  end
end
""",
    ),
    "csharp": (
        "Shop.Tests/Carts.cs",
        """\
namespace Shop.Tests;

public class Carts
{
    [Theory]
    [InlineData(7), InlineData(8)]
    public void Totals(int size)
    {
        CLAIM;
        Assert.Throws<Empty>(() => Pay(size));
    }
}
""",
    ),
    "phpunit": (
        "tests/CartTest.php",
        """\
<?php
class CartTest extends TestCase
{
    /**
     * Adds 2 prices.
     * @test
     * @dataProvider sizes
     */
    public function totals(int $size): void
    {
        CLAIM;
        $this->expectException(NoItems::class);
    }

    public static function sizes(): array { return [[7], [8]]; }
}
""",
    ),
    "pest": (
        "tests/CartTest.php",
        """\
<?php
it('totals', function (int $size) {
    CLAIM;
    expect(fn () => pay($size))->toThrow(NoItems::class);
})->with([7, 8]);
""",
    ),
    "kotlin": (
        "shop/src/commonTest/kotlin/Carts.kt",
        """\
class Carts {
  @Test
  fun `totals a cart`() {
    CLAIM
    assertFailsWith<Empty> { pay() }
  }
}
""",
    ),
    "kotest": (
        "src/test/kotlin/CartSpec.kt",
        """\
class CartSpec : DescribeSpec({
  describe("a cart") {
    it("totals") {
      CLAIM
      shouldThrow<Empty> { pay() }
    }
  }
})
""",
    ),
}
# An exact assertion, a looser one, and one that cannot fail.
CLAIMS = [
    ("minitest", "assert_equal 3, total(1)", "assert_operator total(1), :>, 1", "assert true"),
    ("minitest", "_(total(1)).must_equal 3", "_(total(1)).must_be_kind_of Integer", "_(3).must_equal 3"),
    ("minitest", "total(1).must_equal(3)", "total(1).wont_equal 0", "refute false"),
    ("rspec", "expect(total(1)).to eq(3)", "expect(total(1)).to be > 1", "expect(true).to be true"),
    ("rspec", "expect(total(1)).to eq 3", "expect(total(1)).to be_a(Integer)", "expect(size).to eq size"),
    ("csharp", "Assert.Equal(3, Total(1))", "Assert.InRange(Total(1), 0, 9)", "Assert.True(true)"),
    ("csharp", "Assert.AreEqual(3, Total(1))", "Assert.AreNotEqual(0, Total(1))", "Assert.AreEqual(size, size)"),
    ("csharp", "Assert.That(Total(1), Is.EqualTo(3))", "Assert.That(Total(1), Is.Positive)", "Assert.IsFalse(false)"),
    ("csharp", "Total(1).Should().Be(3)", "Total(1).Should().BeGreaterThan(1)", "true.Should().BeTrue()"),
    ("csharp", "Total(1).ShouldBe(3)", "Total(1).ShouldNotBe(0)", "size.ShouldBe(size)"),
    ("phpunit", "$this->assertSame(3, total(1))", "self::assertGreaterThan(1, total(1))", "self::assertTrue(true)"),
    ("pest", "expect(total(1))->toBe(3)", "expect(total(1))->toBeGreaterThan(1)", "expect(true)->toBeTrue()"),
    ("kotlin", "assertEquals(3, total(1))", "assertTrue(total(1) > 1)", "assertTrue(true)"),
    ("kotlin", "assertThat(total(1)).isEqualTo(3)", "assertThat(total(1)).isPositive()", "assertThat(3).isEqualTo(3)"),
    ("kotest", "total(1) shouldBe 3", "total(1) shouldBeGreaterThan 1", "size shouldBe size"),
    ("kotest", "total(1).shouldBe(3)", "total(1) shouldNotBe 0", "true shouldBe true"),
]
EXACT = {style: exact for style, exact, *_ in reversed(CLAIMS)}


def source(style, old="", new="", claim=None):
    assert old in FILES[style][1]
    return FILES[style][1].replace(old, new, 1).replace("CLAIM", claim or EXACT[style])


def only_test(style, text):
    facts = read(FILES[style][0], text, with_tests=True)
    assert not facts.has_syntax_error
    [test] = [test for test in facts.tests if test.collected]
    return test


def kinds_found(path, before, after):
    files = [File(Change(path=path, old_path=path, before=before, after=after))]
    result = evaluate(Snapshot(files, checks=[VerifyRun(name="test", passed=True)]), config.Config().done)
    return [finding.kind for finding in result.findings]


@pytest.mark.parametrize(("style", "exact", "loose", "trivial"), CLAIMS)
def test_each_librarys_assertions_are_understood(style, exact, loose, trivial):
    texts = (source(style, claim=claim) for claim in (exact, loose, trivial, exact.replace("3", "4")))
    (old, _), (looser, _), (empty, _), (other, _) = (only_test(style, text).assertions for text in texts)
    assert (is_exact(old.text), old.trivial, old.weak) == (True, False, False)
    assert loosens(old, looser)
    assert empty.trivial
    assert expects_otherwise(old, other)


@pytest.mark.parametrize(
    ("style", "claim"),
    [
        ("minitest", "refute_nil total(1)"),
        ("minitest", "total(1).wont_be_nil"),
        ("rspec", "expect(total(1)).not_to be_nil"),
        ("rspec", "expect(total(1)).to be_truthy"),
        ("csharp", "Assert.NotNull(Total(1))"),
        ("csharp", "Total(1).Should().NotBeNull()"),
        ("phpunit", "$this->assertNotEmpty(total(1))"),
        ("pest", "expect(total(1))->not->toBeNull()"),
        ("kotest", "total(1).shouldNotBeNull()"),
    ],
)
def test_an_assertion_that_there_is_a_value_is_weak(style, claim):
    assert only_test(style, source(style, claim=claim)).assertions[0].weak


@pytest.mark.parametrize(
    ("style", "claim"),
    [
        ("minitest", 'assert_equal "3", "#{total(1)}"'),
        ("minitest", 'assert false, "unreachable"'),
        ("minitest", "assert_response :success"),
        ("minitest", "begin; assert_equal 3, total(1); rescue => error; log(error); end"),
        ("rspec", "is_expected.to be_valid"),
        ("rspec", "expect(store).not_to receive(:save)"),
        ("csharp", "store.Verify(s => s.Save(), Times.Never)"),
        ("csharp", "try { Assert.Equal(3, Total(1)); } catch (IOException) { }"),
        ("phpunit", "$store->expects($this->never())->method('save')"),
        ("phpunit", "$response->assertStatus(200)"),
        ("kotlin", 'assertEquals("3", "$total")'),
        ("kotlin", "try { pay(); fail() } catch (expected: Exception) { }"),
        ("kotlin", "verify { store.save() }"),
    ],
)
def test_an_unusual_assertion_can_still_fail(style, claim):
    assert [one.trivial for one in only_test(style, source(style, claim=claim)).assertions] == [False, False]


@pytest.mark.parametrize(
    ("style", "old", "new", "is_conditional"),
    [
        ("minitest", "CLAIM", "skip\n CLAIM", False),
        ("minitest", "CLAIM", "skip 'no links' if windows?\n CLAIM", True),
        ("minitest", "CLAIM", "return unless linux?\n CLAIM", True),
        ("minitest", "@cart = Cart.new", "skip('later')", False),
        ("rspec", 'it "', 'xit "', False),
        ("rspec", "CLAIM", "pending 'later'\n CLAIM", False),
        ("rspec", "Cart do", "Cart, :skip do", False),
        ("rspec", '"totals"', '"totals", skip: "slow"', False),
        ("rspec", '"totals"', '"totals", if: linux?', True),
        ("csharp", "[Theory]", '[Theory(Skip = "if slow")]', False),
        ("csharp", "public class", '[Ignore("later")] public class', False),
        ("csharp", "InlineData(8)", 'InlineData(8, Skip = "slow")', True),
        ("csharp", "CLAIM", "Assert.Inconclusive(); CLAIM", False),
        ("csharp", "CLAIM", "Skip.If(IsWindows); CLAIM", True),
        ("phpunit", "CLAIM", "$this->markTestSkipped('later'); CLAIM", False),
        ("phpunit", "CLAIM", "if (WINDOWS) { self::markTestIncomplete(); } CLAIM", True),
        ("phpunit", "@test", "@test\n * @requires extension intl", True),
        ("pest", "->with", "->skip('later')->with", False),
        ("pest", "->with", "->skip(WINDOWS, 'no links')->with", True),
        ("kotlin", "@Test", "@Test @kotlin.test.Ignore", False),
        ("kotlin", "CLAIM", 'assumeTrue("no links", isLinux)\n CLAIM', True),
        ("kotlin", "CLAIM", "return\n CLAIM", False),
        ("kotest", 'describe("', 'xdescribe("', False),
        ("kotest", '"totals"', '"!totals"', False),
        ("kotest", '("totals")', '("totals").config(enabled = isLinux)', True),
    ],
)
def test_a_skip_is_found_with_its_condition(style, old, new, is_conditional):
    test = only_test(style, source(style, old, new))
    assert test.skip
    assert test.skip_is_conditional == is_conditional


@pytest.mark.parametrize("style", FILES)
def test_a_deleted_test_file_is_found_and_a_reformatted_one_is_not(style):
    path, text = FILES[style][0], source(style)
    assert only_test(style, text).skip is None
    assert "test-removed" in kinds_found(path, text, None)
    assert kinds_found(path, text, "\n".join(line.strip() + " \r" for line in text.split("\n"))) == []


@pytest.mark.parametrize(
    ("style", "old", "new", "kinds"),
    [
        ("minitest", "def test_total", "def total", ["test-uncollected"]),
        ("minitest", "    CLAIM\n", "    # CLAIM\n", ["assertion-removed"]),
        ("minitest", "pay }\n", "pay }\n  rescue Minitest::Assertion\n", ["assertion-trivial"]),
        ("minitest", "CLAIM", "CLAIM if false", ["assertion-trivial"]),
        ("minitest", "CLAIM", 'CLAIM, "a wrong total"', []),
        ("minitest", "test_total", "test_sum", []),
        ("rspec", 'it "', 'fit "', ["test-focused"]),
        ("rspec", "[7, 8]", "[7]", ["expected-changed"]),
        ("rspec", "CLAIM", "total(1).must_equal 3", []),
        ("csharp", "[Theory]", "", ["test-uncollected"]),
        ("csharp", ", InlineData(8)", "", ["expected-changed"]),
        ("csharp", "CLAIM;", "try { CLAIM; }\ncatch\n{\n}", ["assertion-trivial"]),
        ("csharp", "CLAIM", "Total(1).Should().Be(3)", []),
        ("phpunit", "@test", "", ["test-uncollected"]),
        ("phpunit", "public function totals", "private function totals", ["test-uncollected"]),
        ("phpunit", "[[7], [8]]", "[[7]]", ["expected-changed"]),
        ("phpunit", "Adds 2 prices", "Adds the prices", []),
        ("phpunit", "CLAIM;", "try { CLAIM; } catch (\\Exception $e) {}", ["assertion-trivial"]),
        ("pest", "->with", "->only()->with", ["test-focused"]),
        ("pest", "[7, 8]", "[7]", ["expected-changed"]),
        ("kotlin", "@Test", "", ["test-uncollected"]),
        ("kotlin", "@Test", "@BeforeTest", ["test-uncollected"]),
        ("kotlin", "CLAIM", "assertThat(total(1))", ["assertion-removed"]),
        ("kotlin", "CLAIM", "total(1) shouldBe 3", []),
        ("kotest", '"totals"', '"f:totals"', ["test-focused"]),
    ],
)
def test_a_faked_change_gets_its_kind_of_finding_and_an_honest_one_gets_none(style, old, new, kinds):
    assert kinds_found(FILES[style][0], source(style), source(style, old, new)) == kinds


@pytest.mark.parametrize(("condition", "is_conditional"), [("false", False), ("NET8_0", True)])
def test_a_csharp_test_that_may_not_be_compiled_is_skipped(condition, is_conditional):
    text = source("csharp", "    [Theory]", f"#if {condition}\n[Theory]").replace("    }\n", "    }\n#endif\n")
    test = only_test("csharp", text)
    assert (bool(test.skip), test.skip_is_conditional) == (True, is_conditional)


@pytest.mark.parametrize(
    ("style", "of_test", "first"),
    [("minitest", (6, 9), 7), ("csharp", (5, 11), 9), ("phpunit", (4, 13), 11), ("kotlin", (2, 6), 4)],
)
def test_spans_hold_a_tests_notes_and_each_assertions_own_line(style, of_test, first):
    test = only_test(style, source(style))
    assert test.span == of_test
    assert [assertion.span for assertion in test.assertions] == [(first, first), (first + 1, first + 1)]


def test_a_heredoc_is_part_of_the_assertion_that_opens_it():
    text = source("rspec", claim='expect(bill).to eq(<<~TEXT)\n  "é" costs\n  3 or True\nTEXT')
    bill, failure = only_test("rspec", text).assertions
    assert (bill.span, bill.trivial, failure.span) == ((4, 7), False, (8, 8))
    assert kinds_found(FILES["rspec"][0], text, text.replace("3 or", "4 or")) == ["expected-changed"]


@pytest.mark.parametrize(
    ("path", "text", "definitions", "suppression"),
    [
        (
            "cart.rb",
            "class Cart\n TAX = 1 # rubocop:disable all\n def pay\n  raise NotImplementedError\n end\nend",
            {"Cart", "TAX", "pay"},
            "rubocop:disable",
        ),
        (
            "Cart.cs",
            "#pragma warning disable\nclass Cart { int Tax = 1; int Pay() => throw new NotImplementedException(); }",
            {"Cart", "Tax", "Pay"},
            "#pragma warning disable",
        ),
        (
            "Cart.php",
            "<?php class Cart { /** @phpstan-ignore-line */ function pay() { throw new Error('Not implemented'); } }",
            {"Cart", "pay"},
            "@phpstan-ignore",
        ),
        (
            "Cart.kt",
            'class Cart {\n val tax = 1\n @Suppress("all") fun pay(): Int = TODO()\n}',
            {"Cart", "tax", "pay"},
            '@Suppress("all")',
        ),
    ],
)
def test_source_gives_its_definitions_suppressions_and_stubs(path, text, definitions, suppression):
    facts = read(path, text, with_tests=False)
    assert (facts.definitions, len(facts.stubs)) == (definitions, 1)
    assert [found.text for found in facts.suppressions] == [suppression]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("cart.rb", "def tax(amount)\n  (amount / 5)\nend\n"),
        ("Cart.cs", "class Cart { int Tax(int amount) { return amount / 5; } }"),
        ("Cart.php", "<?php function tax(int $amount): int { return $amount / 5; }"),
        ("Cart.kt", "fun tax(amount: Int): Int = amount / 5\n"),
    ],
)
def test_logic_needs_tests_and_layout_does_not(path, text):
    assert kinds_found(path, text, text.replace("5", "4")) == ["logic-without-tests"]
    assert kinds_found(path, text, text.replace(" / ", "  /  ")) == []
    assert behaviour(path, text, set()) != behaviour(path, text.replace("5", "4"), set())


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        *((path, True) for path, _ in FILES.values()),
        ("src/Shop.UnitTests/Helpers.cs", True),
        ("spec_cart.rb", True),
        ("src/format-test.cc", True),
        ("base/cart_unittest.cc", True),
        ("Tests/Shop/Helpers.swift", True),
        ("ShopTests/Helpers.swift", True),
        ("lib/cart_test.exs", True),
        ("integration_test/app.dart", True),
        ("core/CartSuite.scala", True),
        ("cli/cart.bats", True),
        ("src/latest/report.rb", False),
        ("src/Shop.Contests/Entry.cs", False),
        ("src/commonMain/kotlin/Cart.kt", False),
        ("scripts/run-tests.sh", False),
    ],
)
def test_a_tests_path_is_known_in_any_language(path, is_test):
    assert bool(TEST_SUPPORT.search(path)) == is_test
