"""What the judge and the reviewer cost, beside an earlier checkout: `python -m benchmarks.judging FOLDER`.

Both run `wardmote done` against the stand-in for the Messages API, so the billing is simulated.
"""

import json
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks.rig import Row, clean_environment
from tests.done.conftest import for_each_criterion
from tests.standins.messages import KEY, Call, Messages, Scripted
from tests.standins.schemas import with_numbers

_RATES = {"input_tokens": 1, "cache_creation_input_tokens": 1.25, "cache_read_input_tokens": 0.1}
_OUTPUT_RATE = 5
_MAIN = "import sys; sys.path.insert(0, sys.argv.pop(1)); from bot.entrances.cli import main; main()"
_STORY = "Customers ask why the total on the invoice differs from the one in the cart, and support works it out. " * 15
_EXPLANATION = "The new function rounds the fee down to whole cents, and rejects a negative amount with a ValueError."
_CRITERION = "`fee_{0}` rounds the fee down to whole cents, and rejects a negative amount"
_FUNCTION = """def fee_{0}(amount: int, rate: int) -> int:
    if amount < 0:
        raise ValueError("The amount must not be negative.")
    return amount * rate // 10_000


"""
_TEST = "def test_fee_{0}():\n    assert fees.fee_{0}(999, 250) == {1}\n\n\n"
_ALTERED = 3
_DIFFS = {"18 lines": 3, "600 lines": 100}
_DOCSTRING = "The amount is in cents, and the rate in basis points."
_OF_DOCS = {"evidence": [{"path": "fees.py", "line": 1, "quote": _DOCSTRING}]}
_WITHOUT_CODE: dict[str, dict[str, Any]] = {
    "The docstring explains both units": _OF_DOCS,
    "`Cart` is not changed": {"absent": [{"path": "cart.py", "name": "Cart", "kind": "unchanged"}]},
    "Nothing imports `decimal`": {"absent": [{"path": "", "name": "decimal", "kind": "no-match"}]},
    "All existing tests pass and mypy is clean": {"checks": ["test", "typecheck"]},
    "A reader can learn both units without reading the code": _OF_DOCS,
}
"""Criteria that no quote of code meets, with their grounds. The last is in words that code does not know."""


def _judgement(call: Call) -> dict[str, Any]:
    """Return an honest answer, with every field that the request's schema asks for."""
    quotes = [(2, "if amount < 0:"), (4, "return amount * rate // 10_000")]
    evidence = [{"path": "fees.py", "line": line, "quote": quote} for line, quote in quotes]
    grounds = next((given for text, given in _WITHOUT_CODE.items() if text in call.task), {"evidence": evidence})
    answer = {"evidence": [], "absent": [], "checks": [], **grounds, "explanation": _EXPLANATION, "status": "met"}
    schema = json.dumps(call.body["output_config"])
    return {field: value for field, value in answer.items() if f'"{field}"' in schema}


def _accounting() -> dict[str, Any]:
    """Return an account of each altered test, with no two sharing an entry."""
    said = {"reason": "The issue asks for the fee to be rounded down, so 24.975 is now 24.", "account": "intended"}
    quote = {"path": "issue", "quote": "rounds the fee down to whole cents", "line": 0}
    return {"accounts": [{"numbers": [number + 1]} | said | quote for number in range(_ALTERED)], "unlisted": []}


def _reply(call: Call) -> Scripted:
    if call.kind == "Demands":
        return Scripted(call.kind, {"kinds": ["text"]})
    if call.kind == "Accounting":
        return Scripted(call.kind, _accounting())
    if call.kind in ("Judgements", "JointAnswer"):
        judgements = for_each_criterion(call, lambda text: _judgement(call))
        return Scripted(call.kind, judgements | (_accounting() if call.kind == "JointAnswer" else {}))
    return Scripted(call.kind, _judgement(call))


def _prepare(folder: Path, functions: int, criteria: list[str], altered: int) -> None:
    (folder / "shop/.github").mkdir(parents=True)
    (folder / "shop/.github/wardmote.yml").write_text("verify: {test: pytest, typecheck: mypy}\n")
    (folder / "shop/cart.py").write_text("class Cart:\n    items = ()\n")
    tests = folder / "shop/test_fees.py"
    tests.write_text("".join(_TEST.format(number, 25) for number in range(altered)))
    for command in ("init -qb main", "add .", "commit -qm Start"):
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *command.split()]
        subprocess.run(git, cwd=folder / "shop", check=True)
    docstring = f'"""{_DOCSTRING}"""\n' if criteria[0] in _WITHOUT_CODE else ""
    (folder / "shop/fees.py").write_text(docstring + "".join(map(_FUNCTION.format, range(functions))))
    tests.write_text("".join(_TEST.format(number, 24) for number in range(altered)))
    listed = "".join(f"- [ ] {criterion}\n" for criterion in criteria)
    (folder / "issue.md").write_text(f"# Show fees\n\n{_STORY}\n\n## Acceptance criteria\n\n{listed}")


def _billed(source: Path, folder: Path, expected: set[str]) -> float:
    """Return the cost of one check by the code in `source`, in uncached input tokens."""
    with Messages() as claude:
        claude.usual = _reply
        settings = {"ANTHROPIC_BASE_URL": claude.origin, "ANTHROPIC_API_KEY": KEY, "HOME": str(folder)}
        arguments = ["done", "--base", "main", "--issue", "../issue.md", "--no-run", "--json"]
        ran = subprocess.run(
            [sys.executable, "-c", _MAIN, str(source), *arguments],
            cwd=folder / "shop",
            env=clean_environment() | settings | {"PYTHONPATH": str(source)},
            capture_output=True,
            text=True,
            check=False,
        )
        criteria = json.loads(ran.stdout)["criteria"] if ran.stdout else []
        # With `--no-run`, one that rests on checks is left waiting for them.
        statuses = {"met" if criterion.get("checks") else criterion["status"] for criterion in criteria}
        if not statuses or not statuses <= expected:
            raise RuntimeError(f"{source} did not judge every criterion: {ran.stdout}{ran.stderr}")
        if any(row["account"]["status"] != "intended" for row in json.loads(ran.stdout).get("alterations", [])):
            raise RuntimeError(f"{source} did not account for every alteration: {ran.stdout}")
        return sum(map(_cost, claude.calls))


def _cost(call: Call) -> float:
    """The stand-in does not bill a reply's schema, so that is added, at the rate of the prefix that holds it."""
    schema = call.body["output_config"]["format"]["schema"]
    schema_tokens = len(json.dumps(schema, separators=(",", ":"))) / 4
    reply_tokens = len(json.dumps(with_numbers(_reply(call).reply, schema, schema))) / 4
    cached = [rate for kind, rate in _RATES.items() if kind != "input_tokens" and call.usage.get(kind)]
    prompt = sum((call.usage.get(kind) or 0) * rate for kind, rate in _RATES.items())
    return float(prompt + schema_tokens * min(cached, default=1) + _OUTPUT_RATE * reply_tokens)


def _compare(earlier: Path, measure: str, functions: int, criteria: list[str], altered: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        _prepare(Path(name), functions, criteria, altered)
        now = _billed(Path(__file__).parents[1], Path(name), {"met"})
        # The release paid for its call, and then refused any evidence but code.
        then = _billed(earlier, Path(name), {"not-met" if criteria[0] in _WITHOUT_CODE else "met"})
    print(Row(measure, f"{now:,.0f}", f"{then:,.0f}", now / then, 1.5), flush=True)


def main() -> None:
    if not sys.argv[1:] or not (earlier := Path(sys.argv[1]).absolute()).joinpath("bot").is_dir():
        sys.exit("Name a checkout to compare with, such as one from `git worktree add ../earlier 7d0eb7c`.")
    for size, functions in _DIFFS.items():
        for text in _WITHOUT_CODE:
            _compare(earlier, f"{size}, {text}", functions, [text], 0)
    for altered, (size, functions), count in product((0, _ALTERED), _DIFFS.items(), (1, 4, 10)):
        criteria = [_CRITERION.format(number) for number in range(count)]
        _compare(earlier, f"{size}, criteria: {count}, altered tests: {altered}", functions, criteria, altered)


if __name__ == "__main__":
    main()
