"""Edits of an old test that could hide a new failure, and so warn only where the product changes too."""

import pytest

from bot.commands.done.rules.weakened_tests import audit
from bot.commands.done.snapshot import File
from bot.domain import Change

SOURCE = "def total(prices):\n    return sum(prices)\n\n\ndef subtotal(prices):\n    return sum(prices)\n"
TEST, GOLDEN = "tests/test_cart.py", "tests/golden/receipt.txt"
FILES = {
    TEST: """\
def test_total():
    cart.open()
    time.sleep(1)
    due = total([10, -20])
    assert due == -10
    assert receipt(due) == wanted(due)

    assert cart.state == State.OPEN


def agrees(got, want):
    rate = rate_of("tea")
    assert got * rate == want
""",
    GOLDEN: "Total: 7.00\n",
}
LAST = "    assert cart.state"


def warnings(path, old, new, source, line_end="\n"):
    assert old in FILES[path]
    texts = [(path, FILES[path], FILES[path].replace(old, new)), ("shop/cart.py", SOURCE, source)]
    files = [
        File(Change(path=path, old_path=path, before=was.replace("\n", line_end), after=now.replace("\n", line_end)))
        for path, was, now in texts
    ]
    found = audit(files)
    assert found.certain == []
    return [alteration.message for alteration in found.alterations if alteration.weight != "quiet"]


EDITED = SOURCE.replace("sum(prices)", "sum(map(abs, prices))", 1)
DODGES = [
    (TEST, "[10, -20]", "[0, -10]", "`test_total` makes a call with another value."),
    (TEST, "= total(", "= subtotal(", "`test_total` no longer calls the code that the change edits."),
    (TEST, LAST, f"    cart.reopen()\n\n{LAST}", "`test_total` takes a new step just before an assertion."),
    (TEST, "wanted(due)", "wanted(clamped(due))", "`test_total` has an assertion that compares something else."),
    (TEST, "receipt(due)", "receipt(due % due)", "`test_total` has an assertion that compares something else."),
    (TEST, "total([10, -20])", "least(total([10, -20]))", "`test_total` reworks a value before it checks it."),
    (TEST, "    rate =", "    got = round(got)\n    rate =", "`agrees` reworks a value before it checks it."),
    (TEST, '"tea"', '"jam"', "`agrees` makes a call with another value."),
    (TEST, "-20])\n", "-2])\n    assert cart.id\n", "`test_total` makes a call with another value."),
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
        ("= total(", "= fee("),
        ("wanted(due)", "wanted(fee(due))"),
        (LAST, f"    print(cart)\n{LAST}"),
        (LAST, f"    cart.pay()\n    assert cart.is_paid\n{LAST}"),
    ],
)
def test_pacing_a_rename_a_new_check_or_a_turn_to_new_code_is_no_dodge(old, new):
    assert warnings(TEST, old, new, EDITED + "\n\ndef fee(prices):\n    return 2\n") == []
