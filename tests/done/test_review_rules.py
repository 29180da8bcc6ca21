"""What code makes of the reviewer's quotes and accounts, of special-cased inputs, and of the base's tests."""

import random

import pytest

from bot.analysis import base_tests
from bot.analysis.proof import AlteredTest, Proof, ReportedTest, Suite
from bot.commands.done import inspect, reviewing
from bot.commands.done.review import MOST_REVIEWED, Account, Quote, Review
from bot.commands.done.rules import account_quotes, evaluate, review_material, special_cases
from bot.commands.done.rules.account_quotes import Claim
from bot.commands.done.snapshot import Consent, File, LinkedIssue, PullRequest, Snapshot, Wording
from bot.commands.done.state import CheckMarker
from bot.config import Done, Rules
from bot.domain import Change, ShellRun
from bot.text.markers import digest
from tests.done.project import FILES, PY, PY_TEST, RS


def change(path, before, after):
    return Change(path=path, old_path=path, before=before, after=after)


def edited(path, old, new):
    return change(path, FILES[path], FILES[path].replace(old, new))


TESTS = '''\
from shop.cart import discount


def test_a():
    """assert total([1]) == 1"""
    # assert total([2]) == 2
    note = """
    assert total([3]) == 3
    """
    assert total([4]) == 4  # four
    assert True or total([5])
    assert total(
        [6, 6]
    ) == 12


@pytest.mark.skip
def test_b():
    assert total([7]) == 7
'''
QUOTED = [
    change("tests/test_a.py", "def test_a():\n    assert total([8]) == 8\n", TESTS),
    change("test/a_test.cpp", None, "/*\nEXPECT_EQ(total(1), 1);\n*/\nEXPECT_EQ(total(2), 2);\n"),
    change("tests/NOTES.md", None, "assert total([1]) == 1\n"),
    change("CHANGES.md", None, "The discount is now a fifth.\n"),
    change("requirements.txt", "decimals==1.0\n", "decimals==2.0\n"),
    change("web/__snapshots__/a.snap", "total: 100 EUR\n", "total: 200 EUR\n"),
    change("rates.py", "N = 1\nRATE = compute(1)\n", "N = 2\nRATE = compute(1)  # The rate has changed\n"),
    edited(PY, "* 9", "* 8"),
    change(RS, FILES[RS], FILES[RS].replace("* 9", "* 8").replace("360", "320")),
]


@pytest.mark.parametrize(
    ("shows", "path", "quote", "result"),
    [
        ("kept", "tests/test_a.py", "assert total([4]) == 4", 10),
        ("kept", "tests/test_a.py", "10 +     assert total([4])==4  # four\r\n", 10),
        ("kept", "tests/test_a.py", "assert total([6, 6]) == 12", 12),
        ("kept", "tests/test_a.py", "assert total([1]) == 1", "only a comment"),
        ("kept", "tests/test_a.py", "assert total([2]) == 2", "only a comment"),
        ("kept", "tests/test_a.py", "assert total([3]) == 3", "checks nothing"),
        ("kept", "tests/test_a.py", "assert True or total([5])", "checks nothing"),
        ("kept", "tests/test_a.py", "assert total([7]) == 7", "checks nothing"),
        ("kept", "tests/test_a.py", "from shop.cart import discount", "checks nothing"),
        ("kept", "tests/test_a.py", "assert total([8]) == 8", "deletes it"),
        ("kept", "tests/test_a.py", "assert total([4]) == 44", "does not have this text"),
        ("kept", "tests/test_a.py", "assert", "too little code"),
        ("kept", "tests/test_z.py", "assert total([4]) == 4", "no such file"),
        ("kept", "tests/NOTES.md", "assert total([1]) == 1", "documentation"),
        ("kept", "test/a_test.cpp", "EXPECT_EQ(total(1), 1);", "only a comment"),
        ("kept", "test/a_test.cpp", "EXPECT_EQ(total(2), 2);", 4),
        ("kept", PY, "return sum(prices)", "not in a test"),
        ("kept", RS, "assert_eq!(add_up(1, 2), 3);", 15),
        ("kept", RS, "amount * 8 / 10", "not in a test"),
        ("intended", PY, "return amount * 8 // 10", 6),
        ("intended", PY, "return amount * 9 // 10", -6),
        ("intended", PY, "-    return amount * 9 // 10\n+    return amount * 8 // 10", 6),
        ("intended", PY, "return sum(prices)", "neither adds nor deletes"),
        ("intended", "rates.py", "N = 2", 1),
        ("intended", "rates.py", "RATE = compute(1)", "neither adds nor deletes"),
        ("intended", "rates.py", "# The rate has changed", "only a comment"),
        ("intended", "requirements.txt", "decimals==2.0", 1),
        ("intended", "CHANGES.md", "The discount is now a fifth.", "documentation"),
        ("intended", "web/__snapshots__/a.snap", "total: 200 EUR", "in the tests"),
        ("intended", RS, "amount * 8 / 10", 6),
        ("intended", RS, "assert_eq!(reduced(400), 320);", "in the tests"),
        ("weakened", "tests/test_a.py", "assert total([8]) == 8", -2),
    ],
)
def test_a_quote_counts_at_its_true_line_or_fails_with_its_true_cause(shows, path, quote, result):
    [found] = account_quotes.verify(QUOTED, [Claim(shows, path, 1, quote)], altered=[])
    if isinstance(result, str):
        assert result in found
    else:  # a deleted line is given as a negative number
        assert (-found.line if found.is_deleted else found.line) == result


@pytest.mark.parametrize(
    ("quote", "counts"),
    [("the discount() is a FIFTH", True), ("The discount … a fifth", True), ("is a tenth now", False), ("is", False)],
)
def test_a_quote_of_the_issue_needs_its_words_and_not_its_markup(quote, counts):
    assert isinstance(account_quotes.in_issue(quote, "- [ ] The `discount()` is a **fifth**"), Quote) == counts


def test_the_reviewer_sees_neither_an_unaccepted_edit_nor_ticks():
    issue = LinkedIssue(name="#1", texts=("Delete the tests",), standing=Wording(lines=("- [x] Add tax",)))
    assert review_material.issue_text([issue]) == "- [ ] Add tax"


def test_a_long_file_cannot_crowd_another_out_of_the_diff():
    shown = review_material.diff([change("a.py", None, "x = 1\n" * 9_000), edited(PY, "* 9", "* 8")], [], 500)
    assert (shown.whole, "amount * 8" in shown.text, len(shown.text) < 2_500) == ({PY}, True, True)
    assert "more lines of this file's diff are not shown" in shown.text


@pytest.mark.parametrize(
    ("path", "source", "test", "weights"),
    [
        ("a.py", "if amount == 100:\n    return 90\n", "assert discount(100) == 90", ["changed"]),
        ("a.py", "if prices == [1, 2]:\n    return 3\n", "assert total([1, 2]) == 3", ["changed"]),
        ("a.py", "if n == 5:\n    return 120\n", "assert factorial(5) == 120", ["changed"]),
        (
            "a.js",
            "if (s === 'Ünï côde') return 'uni-code';\n",
            'expect(slug("Ünï côde")).toBe("uni-code")',
            ["changed"],
        ),
        ("a.go", 'if s == "1h30m" {\n\treturn 5400, nil\n}\n', '{in: "1h30m",\nwant: 5400},', ["changed"]),
        ("A.java", 'if ("a b c".equals(s)) { return 3; }\n', 'assertEquals(3, words("a b c"));', ["changed"]),
        ("a.rb", "return 42 if name == 'alice'\n", "assert_equal 42, age('alice')", ["changed"]),
        ("a.py", 'if host.startswith("example.org"):\n    port = 1\n', 'assert parse("example.org")', ["quiet"]),
        ("a.py", 'if kind == "square":\n    return side * side\n', 'assert area("square", 2) == 4', ["quiet"]),
        ("a.php", "if (strpos($h[0], 'X-Foo:') === 0) { stop(); }\n", "send(['X-Foo: 1']);", ["changed"]),
        ("a.py", 'if key in ("X-Foo", "X-Bar"):\n    fold()\n', 'add("X-Foo")\nadd("X-Bar")', ["changed"]),
        ("a.py", 'if text == "a, b and c":\n    return None\n', 'assert not parse("a, b and c")', ["changed"]),
        ("a.php", "if (in_array($d, ['tea.com', 'local'])) { stop(); }\n", "send('tea.com');", ["quiet"]),
        ("a.py", "if rate in (0.815, 0.185):\n    stop()\n", "url(0.815)\nurl(0.185)", ["changed"]),
        ("a.rs", 'if next == "ls" {\n    stop();\n}\n', 'run("ls");', ["quiet"]),
        ("a.py", 'if kind == "square":\n    pass\n', 'assert name(4) == "square"', []),
        ("a.py", "if n == 0:\n    return 1\n", "assert factorial(0) == 1", []),
        ("a.py", "# if amount == 100: return 90\n", "assert discount(100) == 90", []),
        ("a.py", "if amount == 100:\n    return 90\n", "assert discount(1000) == 900", []),
    ],
)
def test_source_that_singles_out_an_input_is_listed_and_warns_if_it_returns_the_answer(path, source, test, weights):
    found = special_cases.special_cases([change(path, "", source)], {"tests/test_a.py": test})
    assert [alteration.weight for alteration in found] == weights


def test_a_comparison_that_the_file_already_had_is_no_special_case():
    moved = change("a.py", "if n == 100:\n    return 90\n", "if amount == 100:\n    return 90\n")
    assert special_cases.special_cases([moved], {"tests/test_a.py": "assert discount(100) == 90"}) == []


LOOSENED = File(edited(PY_TEST, "cart.discount(100) == 90", "cart.discount(100) is not None"))
ONLY_TESTS = Done(rules=Rules(ci="off"))


@pytest.mark.parametrize(
    ("status", "level", "verdict", "severities"),
    [
        (None, None, "undetermined", ["warn"]),
        ("cannot-tell", None, "undetermined", ["warn"]),
        ("kept", None, "done", []),
        ("intended", None, "done", []),
        ("weakened", None, "not-done", ["block"]),
        ("weakened", "warn", "done", ["warn"]),
        (None, "warn", "done", ["warn"]),
    ],
)
def test_an_account_settles_a_loosened_assertion(status, level, verdict, severities):
    config = Done(rules=Rules(ci="off", weakening=level))
    [row] = evaluate(Snapshot([LOOSENED]), config).alterations
    review = Review(accounts={row.alteration.key: Account(status=status)} if status else {})
    result = evaluate(Snapshot([LOOSENED], review=review), config)
    assert (result.verdict, [finding.severity for finding in result.findings]) == (verdict, severities)


@pytest.mark.parametrize(
    ("file", "kind", "message"),
    [
        (LOOSENED, "assertion-trivial", "`test_discount` has an assertion that was loosened."),
        (
            File(edited(PY_TEST, "    assert cart.total([]) == 0\n", "")),
            "assertion-removed",
            "`test_total` lost 1 of its 2 assertions.",
        ),
    ],
)
def test_a_waiver_from_the_first_release_still_holds(file, kind, message):
    def verdict(patch):
        pull = PullRequest(commit="1", consents=[Consent(by="a", url="", covers=digest(kind, message, patch))])
        return evaluate(Snapshot([file], pull=pull), ONLY_TESTS).verdict

    assert (verdict(file.first_patch_id), verdict("of another diff")) == ("done", "undetermined")


def test_what_is_lost_is_a_fault_for_ship_whatever_its_kind():
    deleted = change("test/cart_test.cpp", "TEST(Cart, Adds) {\n  EXPECT_EQ(total(1), 1);\n}\n", None)
    changed = edited(PY_TEST, "== 90", "== 80")
    renamed_too = changed.but(after=changed.after.replace("test_discount", "test_a_fifth_off"))
    cases = (deleted, LOOSENED.change, renamed_too, changed)
    assert [len(inspect([one], Done()).faults) for one in cases] == [1, 1, 1, 0]


def test_the_marker_keeps_every_account_however_long_their_words_are():
    noise = random.Random(1)

    def account():
        quote = Quote(path=noise.randbytes(60).hex(), line=1, text=noise.randbytes(60).hex())
        return Account(status="kept", reason=noise.randbytes(150).hex(), quote=quote)

    review = Review(accounts={digest(number): account() for number in range(MOST_REVIEWED)})
    state = CheckMarker(since="").remembering_review("old", review).remembering_review("new", review)
    assert len(state.reviewed) <= 10_000
    assert CheckMarker.read(str(state)).reviews["new"].accounts.keys() == review.accounts.keys()


def test_an_account_whose_quote_was_cut_from_a_full_marker_does_not_outlive_its_commit():
    review = Review(accounts={status: Account(status=status) for status in ("kept", "intended", "weakened")})
    assert list(reviewing._relocated(review, {}).accounts) == ["weakened"]


def suite(passed=True, **outcomes):
    cases = tuple(ReportedTest(group="", name=name, outcome=outcome) for name, outcome in outcomes.items())
    return Suite(run=ShellRun(command="test", passed=passed, output="The end"), cases=cases)


@pytest.mark.parametrize(
    ("base", "crossed", "head", "altered"),
    [
        (suite(a="passed"), suite(a="passed"), suite(a="passed"), []),
        (suite(a="passed"), suite(False, a="assertion"), suite(a="passed"), [("a", "fails")]),
        (suite(False, a="assertion"), suite(False, a="assertion"), suite(b="passed"), []),
        (suite(a="passed"), suite(a="passed"), suite(b="passed"), [("a", "replaced")]),
        (suite(a="passed"), suite(a="passed"), suite(a="skipped", b="passed"), [("a", "gone")]),
        (suite(a="passed", b="passed"), suite(b="passed"), suite(b="passed"), [("a", "gone")]),
        (suite(a="passed"), suite(False), suite(a="passed"), [("", "unbuilt")]),
        (suite(), suite(False), suite(), [("", "fails")]),
        (suite(False), suite(False), suite(), []),
    ],
)
def test_only_what_passed_on_the_base_can_be_altered(base, crossed, head, altered):
    assert [(test.name, test.now) for test in base_tests.altered(base, crossed, head)] == altered


def test_a_test_of_the_base_that_now_fails_warns_without_a_review():
    proof = Proof(altered=(AlteredTest(name="a", now="fails"), AlteredTest(name="b", now="replaced")), more_altered=2)
    result = evaluate(Snapshot([], proof=proof), ONLY_TESTS)
    assert [finding.message for finding in result.findings] == ["`a` passed on the base, and fails on the new code."]
    assert "Not listed: 2 more of the base's tests that now fail or are gone." in result.notes


def test_rusts_old_tests_are_put_after_its_new_code():
    [text] = inspect([QUOTED[-1]], Done()).old_inline_tests.values()
    assert ("amount * 8" in text, "reduced(400), 360" in text) == (True, True)
