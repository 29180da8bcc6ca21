"""What code can tell from a criterion's own words."""

import pytest

from bot.commands.done.rules import demands
from tests.done.project import PY
from tests.done.test_judge import CLOSES, answer, asks


@pytest.mark.parametrize(
    ("criterion", "kinds"),
    [
        ("The docstring documents every argument.", ["text"]),
        ("`tax`’s docstring  must explain\r\n`a, b`", ["text"]),
        ("CHANGELOG is updated", ["text"]),
        ("`--fast` is documented in the README", ["text"]),
        ("`Signer` is not changed.", ["absence"]),
        ("Nothing imports `six`", ["absence"]),
        ("All existing tests pass and mypy is clean", ["checks"]),
        ("The README explains tax, and `ruff check .` passes", ["text", "checks"]),
        ("The README explains tax, and tax is a fifth", []),
        ("The README explains tax but the cart hides it", []),
        ("The docs mention it. Refunds are rejected", []),
        ("`tax` rounds down, as the README explains", []),
        ("The behaviour of `total` is unchanged", []),
        ("The docs say nothing of Python 2", []),
        ("The docs page loads in a second", []),
        ("Nothing calls `save` twice", []),
        ("Le README explique la taxe", []),
        ("The README explains " + "tax " * 100, []),
        ("", []),
    ],
)
def test_code_knows_what_a_criterion_demands_only_if_every_clause_is_plain(criterion, kinds):
    assert demands.plain_demands(criterion) == kinds


@pytest.mark.parametrize(
    ("criterion", "tools"),
    [
        ("Tax is a fifth, and mypy is clean", ["mypy"]),
        ("Ruff, black and `mypy --strict` pass in CI.", ["ruff", "black", "mypy"]),
        ("No new ESLint warnings", ["eslint"]),
        ("The code passes `cargo clippy`", ["clippy"]),
        ("Replace flake8 with ruff, and CI passes", []),
        ("The button is black and the tests pass", []),
    ],
)
def test_a_tool_must_pass_only_where_the_criterion_says_so(criterion, tools):
    assert demands.tools_to_pass(criterion) == tools


def test_a_lone_plain_criterion_takes_one_request_with_only_what_bears_on_it(gate):
    asks(gate, "Nothing imports `decimal`")
    gate.claude.expect("Judgement", answer(absent=[{"kind": "no-match", "path": "", "name": "decimal"}]))
    gate.open(body=CLOSES)
    assert gate.hear() == "success"
    [call] = gate.claude.calls
    assert ('"no-match"' in call.task, "<issue>" in call.shared, "<checks>" in call.shared) == (True, False, False)


def test_a_plain_criterion_needs_evidence_for_each_of_its_clauses(gate):
    asks(gate, "The README explains tax, and `total` is unchanged")
    gate.claude.expect("Judgement", answer(absent=[{"kind": "unchanged", "path": PY, "name": "total"}]), times=2)
    gate.open(body=CLOSES)
    assert gate.hear() == "failure"
    assert "this criterion needs a quote of a comment or a document" in gate.summary
    gate.skim()
