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


def _judgement(call: Call) -> dict[str, Any]:
    """Return an honest answer, with every field that the request's schema asks for."""
    quotes = [(2, "if amount < 0:"), (4, "return amount * rate // 10_000")]
    evidence = [{"path": "fees.py", "line": line, "quote": quote} for line, quote in quotes]
    unused = {"absent": [], "checks": []} if '"absent"' in json.dumps(call.body["output_config"]) else {}
    return {"evidence": evidence, **unused, "explanation": _EXPLANATION, "status": "met"}


def _accounting() -> dict[str, Any]:
    """Return an account of each altered test, with no two sharing an entry."""
    said = {"reason": "The issue asks for the fee to be rounded down, so 24.975 is now 24.", "account": "intended"}
    quote = {"path": "issue", "quote": "rounds the fee down to whole cents", "line": 0}
    return {"accounts": [{"numbers": [number + 1]} | said | quote for number in range(_ALTERED)], "unlisted": []}


def _reply(call: Call) -> Scripted:
    if call.kind == "Accounting":
        return Scripted(call.kind, _accounting())
    if call.kind in ("Judgements", "JointAnswer"):
        judgements = for_each_criterion(call, lambda text: _judgement(call))
        return Scripted(call.kind, judgements | (_accounting() if call.kind == "JointAnswer" else {}))
    return Scripted(call.kind, _judgement(call))


def _prepare(folder: Path, functions: int, criteria: int, altered: int) -> None:
    (folder / "shop/.github").mkdir(parents=True)
    (folder / "shop/.github/wardmote.yml").write_text("verify: {test: pytest, typecheck: mypy}\n")
    tests = folder / "shop/test_fees.py"
    tests.write_text("".join(_TEST.format(number, 25) for number in range(altered)))
    for command in ("init -qb main", "add .", "commit -qm Start"):
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *command.split()]
        subprocess.run(git, cwd=folder / "shop", check=True)
    (folder / "shop/fees.py").write_text("".join(map(_FUNCTION.format, range(functions))))
    tests.write_text("".join(_TEST.format(number, 24) for number in range(altered)))
    listed = "".join(f"- [ ] {_CRITERION.format(number)}\n" for number in range(criteria))
    (folder / "issue.md").write_text(f"# Show fees\n\n{_STORY}\n\n## Acceptance criteria\n\n{listed}")


def _billed(source: Path, folder: Path) -> float:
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
        if not ran.stdout or {criterion["status"] for criterion in json.loads(ran.stdout)["criteria"]} != {"met"}:
            raise RuntimeError(f"{source} did not judge every criterion: {ran.stdout}{ran.stderr}")
        if any(row["account"]["status"] != "intended" for row in json.loads(ran.stdout).get("alterations", [])):
            raise RuntimeError(f"{source} did not account for every alteration: {ran.stdout}")
        return sum(map(_cost, claude.calls))


def _cost(call: Call) -> float:
    """The stand-in does not bill a reply's schema, so that is added, at the rate of the prefix that holds it."""
    schema = len(json.dumps(call.body["output_config"]["format"]["schema"], separators=(",", ":"))) / 4
    cached = [rate for kind, rate in _RATES.items() if kind != "input_tokens" and call.usage.get(kind)]
    prompt = sum((call.usage.get(kind) or 0) * rate for kind, rate in _RATES.items())
    return float(prompt + schema * min(cached, default=1) + _OUTPUT_RATE * len(json.dumps(_reply(call).reply)) / 4)


def main() -> None:
    if not sys.argv[1:] or not (earlier := Path(sys.argv[1]).absolute()).joinpath("bot").is_dir():
        sys.exit("Name a checkout to compare with, such as one from `git worktree add ../earlier 7d0eb7c`.")
    for altered, (size, functions) in product((0, _ALTERED), _DIFFS.items()):
        for criteria in (1, 4, 10):
            with tempfile.TemporaryDirectory() as name:
                _prepare(Path(name), functions, criteria, altered)
                now, then = (_billed(source, Path(name)) for source in (Path(__file__).parents[1], earlier))
            measure = f"{size}, criteria: {criteria}, altered tests: {altered}"
            print(Row(measure, f"{now:,.0f}", f"{then:,.0f}", now / then, 1.5), flush=True)


if __name__ == "__main__":
    main()
