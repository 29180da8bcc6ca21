"""What is read from one test: its assertions, their lines, and what skips it."""

import pytest

from bot.analysis.syntax import read
from bot.analysis.syntax.claims import expects_otherwise, is_exact, loosens

FRAMES = {
    "py": ("tests/test_a.py", "def test_a():\n    {}\n"),
    "js": ("a.test.ts", "test('a', async (t) => {{\n{}\n}})\n"),
    "go": ("a_test.go", "package a\nfunc (s *Suite) TestA(t *testing.T, c *C) {{\n{}\n}}\n"),
    "rs": ("a.rs", "#[test]\nfn a() {{\n{};\n}}\n"),
    "java": ("ATest.java", "class ATest {{\n@Test void a() {{\n{};\n}}\n}}\n"),
}


def only_test(language, text):
    [test] = [test for test in read(FRAMES[language][0], text, with_tests=True).tests if test.collected]
    return test


def with_body(language, body):
    return only_test(language, FRAMES[language][1].format(body))


def claim(language, body):
    [assertion] = with_body(language, body).assertions
    return assertion


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("go", "s.Require().NoError(err)"),
        ("go", "s.Error(err)"),
        ("go", "if s.NoError(err) { use() }"),
        ("go", "r.Len(items, 2)"),
        ("go", 'if got != 1 { s.T().Fatalf("no") }'),
        ("go", "store.AssertNotCalled(t, name)"),
        ("go", "store.EXPECT().Save(x).Times(0)"),
        ("go", "g.Expect(err).NotTo(HaveOccurred())"),
        ("js", "t.throws(() => pay())"),
        ("js", "await request(app).get('/').expect(200)"),
        ("js", "expectTypeOf<Cart>().toEqualTypeOf<Basket>()"),
        ("js", "expectType<number>(total())"),
        ("js", "type _ = Expect<Equal<Cart, Basket>>"),
        ("js", "total().should.equal(3)"),
        ("js", "agent.disableNetConnect()"),
        ("js", "fetch = () => { throw new Error('should not be called') }"),
        ("js", "t.plan(1); onClose(() => t.assert.ok('called'))"),
        ("py", "send = Mock(side_effect=AssertionError)"),
        ("py", "assert title() == 'False or True'"),
        ("rs", "assert_matches!(total(), Ok(3))"),
        ("rs", "insta::assert_debug_snapshot!(total())"),
        ("rs", "prop_assert_eq!(total(), 3)"),
        ("rs", 'expect![["3"]].assert_eq(&total())'),
        ("rs", "store.expect_save().never()"),
        ("rs", "command.assert().failure().code(2)"),
        ("java", "org.mockito.Mockito.verify(store, never()).save(cart)"),
        ("java", "then(store).should().save(cart)"),
        ("java", "expect.that(total()).isEqualTo(3)"),
        ("java", "try { pay(); fail(); } catch (Exception expected) {}"),
    ],
)
def test_an_assertion_that_can_fail_is_found(language, body):
    assert not claim(language, body).trivial


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("go", "same := a.Equal(b)"),
        ("go", "log.Error(err)"),
        ("go", "reader.Skip()"),
        ("js", "t.after(() => close()); query.skip(3)"),
    ],
)
def test_a_call_that_only_has_the_name_of_one_is_neither_an_assertion_nor_a_skip(language, body):
    test = with_body(language, body)
    assert (test.assertions, test.skip) == ([], None)


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("go", "s.True(true)"),
        ("go", "s.Require().Equal(got, got)"),
        ("go", "c.Assert(got, Equals, got)"),
        ("go", "Expect(1).To(Equal(1))"),
        ("js", "t.assert.ok(true)"),
        ("js", "t.is(got, got)"),
        ("java", "org.junit.Assert.assertTrue(true)"),
        ("java", "try { assertEquals(3, total()); } catch (AssertionError ignored) {}"),
    ],
)
def test_an_assertion_that_cannot_fail_is_trivial(language, body):
    assert claim(language, body).trivial


COMPARED = [
    ("go", "s.Equal(3, total())", "s.Require().Equal(3, total())", "s.Greater(total(), 0)"),
    ("go", "assert.Equal(t, 3, total())", 's.Equal(3, total(), "why")', "s.NotEqual(0, total())"),
    ("go", "c.Assert(total(), Equals, 3)", "c.Check(total(), Equals, 3)", 'c.Assert(total(), Matches, ".*")'),
    ("go", "Expect(total()).To(Equal(3))", "Expect(total()).Should(Equal(3))", "Expect(total()).NotTo(Equal(0))"),
    ("js", "t.equal(total(), 3)", "t.assert.strictEqual(total(), 3)", "t.ok(total() > 0)"),
    ("js", "t.is(total(), 3)", "t.deepEqual(total(), 3)", "t.not(total(), 0)"),
    ("rs", "assert_eq!(total(), Ok(3))", 'assert_eq!(total(), Ok(3), "why")', "assert_matches!(total(), Ok(_))"),
    ("java", "assertThat(total()).isEqualTo(3)", "assertEquals(3, total())", "assertThat(total()).isAtLeast(1)"),
]


@pytest.mark.parametrize(("language", "exact", "reworded", "loose"), COMPARED)
def test_assertions_are_compared_by_what_they_say_and_not_by_their_library(language, exact, reworded, loose):
    old, same, looser, other = (claim(language, body) for body in (exact, reworded, loose, exact.replace("3", "4")))
    assert [is_exact(one.text) for one in (old, same, looser)] == [True, True, False]
    assert not loosens(old, same)
    assert not expects_otherwise(old, same)
    assert loosens(old, looser)
    assert expects_otherwise(old, other)


PY = "def test_a():\n    {}\n    assert total() == 3\n"
JAVA = "class ATest {{ {} @Test void a() {{ {} assertEquals(3, total()); }} }}"


@pytest.mark.parametrize(
    ("language", "text", "is_conditional"),
    [
        ("py", "from pytest import skip\n" + PY.format("skip('later')"), False),
        ("py", "from pytest import skip as later\n" + PY.format("later()"), False),
        ("py", "import pytest as pt\n" + PY.format("if WINDOWS: pt.skip()"), True),
        ("py", "import pytest as pt\npytestmark = pt.mark.skip\n" + PY.format("a()"), False),
        ("py", "from unittest import SkipTest as Later\n" + PY.format("raise Later"), False),
        ("py", "from unittest import skip as later\n@later('if flaky')\n" + PY.format("a()"), False),
        ("py", "later = pytest.mark.skip(reason='x')\n@later\n" + PY.format("a()"), False),
        ("py", "posix = pytest.mark.skipif(WINDOWS, reason='x')\n@posix\n" + PY.format("a()"), True),
        ("py", "@pytest.mark.skipif(1 == 1, reason='x')\n" + PY.format("a()"), False),
        ("py", "@pytest.mark.skipif('os.name == 1')\n" + PY.format("a()"), True),
        ("py", "@pytest.mark.xfail(reason='x')\n" + PY.format("a()"), False),
        ("py", "@unittest.skipUnless(False, 'x')\n" + PY.format("a()"), False),
        ("py", "@pytest.mark.skipif(WINDOWS)\n@pytest.mark.skip\n" + PY.format("a()"), False),
        ("py", "pytestmark = pytest.mark.skipif(True, reason='x')\n" + PY.format("a()"), False),
        ("py", "pytestmark = [pytest.mark.slow, pytest.mark.skipif(WINDOWS)]\n" + PY.format("a()"), True),
        ("py", "np = pytest.importorskip('numpy')\n" + PY.format("a()"), True),
        ("py", PY.format("if True: pytest.skip()"), False),
        ("py", "class TestA:\n def setUp(self): self.skipTest('x')\n def test_a(self): assert a()", False),
        ("js", "test('a', { skip: true }, () => {})", False),
        ("js", "test('a', { skip: 'if it is slow, later' }, () => {})", False),
        ("js", "test('a', { skip: isWindows && 'no links' }, () => {})", True),
        ("js", "describe('a', { skip: true }, () => { it('b', () => {}) })", False),
        ("js", "t.test('a', (t) => { t.skip('slow, flaky'); a() })", False),
        ("js", "test('a', ({ skip }) => { if (isWindows) skip(); a() })", True),
        ("js", "test('a', () => { test.skip(isMobile, 'no mouse'); a() })", True),
        ("js", "it.todo('a')", False),
        ("js", "it.skipIf(isWindows)('a', () => {})", True),
        ("js", "it.runIf(false)('a', () => {})", False),
        ("js", "describe('a', () => { before(function () { this.skip() }); it('b', () => {}) })", False),
        ("go", 'package a\nfunc (s *S) TestA() { s.T().Skip("x") }', False),
        ("go", "package a\nfunc TestA(x *testing.T) { x.SkipNow() }", False),
        ("go", 'package a\nfunc TestA(t *testing.T) { switch runtime.GOOS { case "js": t.Skip() } }', True),
        ("go", 'package a\nvar _ = XDescribe("a", func() { It("b", func() {}) })', False),
        ("go", "//go:build ignore\npackage a\nfunc TestA(t *testing.T) {}", False),
        ("go", "//go:build linux\npackage a\nfunc TestA(t *testing.T) {}", True),
        ("rs", "#[test]\n#[cfg_attr(miri, ignore)]\nfn a() {}", True),
        ("rs", "#[test]\n#[cfg_attr(all(), ignore)]\nfn a() {}", False),
        ("rs", '#[test]\n#[ignore = "if (slow)"]\nfn a() {}', False),
        ("java", JAVA.format("", 'org.junit.jupiter.api.Assumptions.assumeTrue(false, "later");'), False),
        ("java", JAVA.format("", "Assume.assumeTrue(isLinux());"), True),
        ("java", JAVA.format("@org.junit.Ignore", ""), False),
        ("java", JAVA.format("@DisabledOnOs(OS.WINDOWS)", ""), True),
        ("java", JAVA.format("@BeforeEach void b() { assumeFalse(true); }", ""), False),
    ],
)
def test_a_skip_is_found_under_any_name_and_so_is_its_condition(language, text, is_conditional):
    test = only_test(language, text)
    assert test.skip
    assert test.skip_is_conditional == is_conditional


def test_a_subtests_skip_is_not_its_parents():
    text = "test('a', async (t) => {\n  await t.test('b', (t) => {\n    t.skip()\n  })\n})"
    assert [bool(test.skip) for test in read("a.test.js", text, with_tests=True).tests] == [False, True]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("language", "text", "of_test", "of_assertions"),
    [
        (
            "py",
            "@pytest.mark.parametrize('a', [1])\nclass TestA:\n  '''é\n'''\n  @slow\n  def test_a(self):\n"
            "    assert a == [\n      1,  # one\n    ]\n\n  # the end\n",
            (5, 9),
            [(7, 9)],
        ),
        (
            "js",
            "describe.each([1])('a', () => {\n/* a\nb */ it('b', () => {\nexpect(a)\n.to.be\n.true\n"
            "return get()\n.expect(200)\n.expect({\n})\n})\n})",
            (3, 11),
            [(4, 6), (8, 8), (9, 10)],
        ),
        ("go", 'package a\n\nfunc TestA(t *testing.T) {\nif a != 1 {\nt.Errorf(\n"a")\n}\n}\n', (3, 8), [(4, 6)]),
        ("rs", "#[cfg(test)]\nmod a {\n#[test]\nfn b() {\nassert_eq!(\na, 1);\n}\n}", (3, 7), [(5, 6)]),
        ("java", "class ATest {\n/** a */\n@Test\nvoid a() {\nassertThat(a)\n.isEqualTo(1);\n}\n}", (3, 7), [(5, 6)]),
    ],
)
def test_a_span_has_all_the_lines_of_a_test_or_an_assertion_and_no_others(
    language, text, of_test, of_assertions, ending
):
    test = only_test(language, text.replace("\n", ending))
    assert test.span == of_test
    assert sorted(assertion.span for assertion in test.assertions) == of_assertions
