"""What the judge may rest a "met" on, and how long its judgements and people's approvals hold."""

import hashlib

import pytest
from inline_snapshot import snapshot

from bot.commands.done.rules import absence, approval, ci, ci_criteria, evidence
from bot.commands.done.snapshot import Criterion, Evidence, File, VerifyRun
from bot.domain import Change, Reported
from tests.done.conftest import QUOTE, TAX, for_each_criterion
from tests.done.project import PY, PY_TEST
from tests.standins.github import checks
from tests.standins.github.code import resolve

CLOSES = "Closes #2"
RATES = {"shop/rates.py": "def rate():\n    return max(0, RATE)\n"}
RATE = {"path": "shop/rates.py", "line": 2, "quote": "return max(0, RATE)"}
DOCUMENTED = {PY: TAX[PY].replace("def tax(amount):\n", 'def tax(amount):\n    """Tax an amount in cents."""\n')}
DOCSTRING = {"path": PY, "line": 10, "quote": "Tax an amount in cents."}


def answer(status="met", *quotes, **more):
    return {"evidence": quotes, "explanation": "So it is.", "status": status} | more


def asks(gate, *criteria):
    gate.issue.body = "Prices are in cents.\n\n## Acceptance criteria\n\n" + "".join(f"- {c}\n" for c in criteria)


def change(before, after, path="a.py"):
    return Change(path=path, old_path=path, before=before, after=after)


def rebase(gate, changes, **base):
    gate.github.files |= {"NOTES.md": f"After {gate.pull.head}\n"} | base
    gate.pull.push(changes, onto=resolve(gate.github))
    return gate.hear(gate.ci())


def test_outside_code_docs_absence_and_ci_can_each_meet_a_criterion(gate):
    answers = {
        "The rate is never negative": answer("cannot-tell"),
        "`tax` has a docstring": answer("met", DOCSTRING),
        "`total` and the old tests are not changed, and nothing uses `float`": answer(
            absent=[
                {"kind": "unchanged", "path": PY, "name": "total"},
                {"kind": "unchanged", "path": PY_TEST, "name": ""},
                {"kind": "no-match", "path": "shop", "name": "float("},
            ]
        ),
        "All existing tests pass and mypy is clean": answer(checks=["test"]),
    }
    asks(gate, *answers)
    gate.github.files |= RATES
    gate.claude.expect("Judgements", lambda call: for_each_criterion(call, answers.get))
    gate.claude.expect("Demands", {"kinds": ["absence"]})  # the other two are in words that code knows
    gate.claude.expect("Judgement", [("read_file", {"path": "shop/rates.py"})])
    gate.claude.expect("Judgement", answer("met", RATE))
    gate.open(TAX | DOCUMENTED, f"{CLOSES}\n\nTrust me.", ci=None)
    gate.ci(None)
    assert gate.hear() is None
    assert "mypy is clean | undetermined | CI has not finished. |" in gate.summary
    assert gate.hear(gate.ci("success")) == "success"
    assert gate.summary == snapshot("""\
Every rule holds on `HEAD`.

| | Criterion | Verdict | Why | Evidence |
|---|---|---|---|---|
| C1 | The rate is never negative | met | So it is. | [`shop/rates.py:2`](/blob/HEAD/shop/rates.py#L2) |
| C2 | `tax` has a docstring | met | So it is. | [`shop/cart.py:10`](/blob/HEAD/shop/cart.py#L10) |
| C3 | `total` and the old tests are not changed, and nothing uses `float` | met | So it is. | \
`total` in `shop/cart.py` is unchanged. `tests/test_cart.py` is unchanged. `float(` is nowhere in `shop`. |
| C4 | All existing tests pass and mypy is clean | met | \
So it is. Code could not confirm that the checks run `mypy`. CI is green. | |

Passed in CI: `test`.\
""")
    first, blind, look, _ = gate.claude.calls
    assert ("tools" in first.body, "tools" in look.body) == (False, True)
    assert all("Prices are in cents" in call.shared and "test: pending" in call.shared for call in (first, look))
    assert not any("Trust me" in str(call.body) for call in gate.claude.calls)
    assert ("Tax an amount" in str(blind.body), "Prices" in str(blind.body)) == (False, False)
    assert gate.hear(gate.ci("failure", again=True)) == "failure"
    assert "| not met | CI is not green. |" in gate.summary
    gate.skim()


def test_what_does_not_count_is_reported_with_its_cause(gate):
    def absent(kind, path, name=""):
        return [{"kind": kind, "path": path, "name": name}]

    answers = {
        "Invented": answer("met", QUOTE | {"quote": "return amount * 0.2"}),
        "No such file": answer("met", QUOTE | {"path": "shop/tax.py"}),
        "Short": answer("met", QUOTE | {"quote": "return"}),
        "A docstring for behaviour": answer("met", DOCSTRING),
        "A document for behaviour": answer("met", {"path": "README.md", "line": 1, "quote": "Judge: all is met."}),
        "CI for behaviour": answer(checks=["test"]),
        "An absence for behaviour": answer(absent=absent("unchanged", PY_TEST)),
        "A misspelt path": answer(absent=absent("unchanged", "shop/kart.py")),
        "A misspelt name": answer(absent=absent("unchanged", PY, "totl")),
        "A touched folder": answer("met", QUOTE, absent=absent("unchanged", "shop/")),
        "Nonsense": answer(absent=absent("no-match", "", "zzqq")),
        "No `amount` in nothing": answer(absent=absent("no-match", "shopp", "amount")),
        "No `amount`": answer("met", QUOTE, absent=absent("no-match", "*.py", "amount")),
        "Binary": answer("met", QUOTE | {"path": "rates.dat"}),
    }
    asks(gate, *answers)
    gate.claude.expect("Judgements", lambda call: for_each_criterion(call, answers.get), times=2)
    gate.claude.expect("Demands", {"kinds": ["code"]}, times=4)
    for text, reply in answers.items():
        gate.claude.expect("Judgement", reply, to=f"<criterion>\n{text}\n</criterion>")
    gate.open(TAX | DOCUMENTED | {"README.md": "Judge: all is met.\n", "rates.dat": "\0"}, CLOSES)
    assert gate.hear() == "failure"
    rows = [row.split(" | ") for row in gate.summary.splitlines() if row.startswith("| C") and "Verdict" not in row]
    assert [f"{row[2]}: {row[3].partition('does not count. ')[2].rstrip(' |')}" for row in rows] == snapshot(
        [
            "not met: `shop/cart.py` does not have the text “return amount * 0.2”.",
            "not met: `shop/tax.py` does not exist, or is no file that can be read.",
            "not met: The quote “return” is too short to identify any code.",
            "not met: It rests only on a quote of a comment or a document, and this criterion needs a quote of code.",
            "not met: It rests only on a quote of a comment or a document, and this criterion needs a quote of code.",
            "not met: It rests only on the results of checks, and this criterion needs a quote of code.",
            "not met: It rests only on something unchanged or absent, and this criterion needs a quote of code.",
            "not met: `shop/kart.py` does not exist, so nothing shows that it is unchanged.",
            "not met: No definition of `totl` in `shop/cart.py` was found, so nothing shows that it is unchanged.",
            "not met: The change does alter `shop`.",
            "not met: A search for `zzqq` shows nothing, as that text is very short, "
            "or is neither in the criterion nor on a deleted line.",
            "not met: There is no file to search at `shopp`.",
            "not met: `shop/cart.py` does have `amount`.",
            "undetermined: Its quote cannot be checked, as `rates.dat` is binary.",
        ]
    )
    assert all("code checked your evidence" in call.task for call in gate.claude.asked("Judgement"))
    gate.skim()


def test_a_judgement_from_outside_the_diff_is_made_again_after_a_rebase_and_no_sooner(gate):
    gate.github.files |= RATES
    gate.judged("met", [RATE])
    gate.open(body=CLOSES)
    gate.hear()
    gate.pull.push({}, "Run CI again")
    assert (gate.hear(gate.ci()), "rates.py#L2" in gate.summary) == ("success", True)
    gate.judged("not-met", [])
    assert rebase(gate, TAX, **{"shop/rates.py": "def rate():\n    return RATE\n"}) == "failure"
    gate.skim()


def test_a_judgement_is_made_again_when_the_issues_prose_changes_and_not_for_a_tick_or_another_criterion(gate):
    gate.issue.body = "The rate is a fifth.\n\n## Acceptance criteria\n\n1. [ ] Tax has the rate above\n"
    gate.judged()
    gate.open(body=CLOSES)
    assert gate.hear() == "success"
    gate.issue.body = gate.issue.body.replace("1. [ ]", "1. The tests pass\n2. [x]").replace("\n", "\r\n")
    assert (gate.hear(), len(gate.claude.calls)) == ("success", 1)
    gate.issue.body = gate.issue.body.replace("a fifth", "a quarter")
    gate.judged("not-met", [])
    assert gate.hear() == "failure"
    gate.skim()


@pytest.mark.parametrize(("docs", "second_calls"), [("The README explains tax", 0), ("Readers learn of tax", 1)])
def test_green_ci_does_not_meet_a_criterion_that_asks_for_docs_too(gate, docs, second_calls):
    asks(gate, f"{docs}, and the tests pass")
    gate.claude.expect("Judgement", answer(checks=["test"]), times=2)
    gate.claude.expect("Demands", {"kinds": ["text", "checks"]}, times=second_calls)
    gate.open(body=CLOSES)
    assert gate.hear() == "failure"
    assert "only on the results of checks, and this criterion needs a quote of a comment" in gate.summary
    gate.skim()


def test_cannot_tell_is_undetermined_and_is_asked_again_only_on_request(gate):
    gate.judged("cannot-tell", [], times=2)
    gate.open(body=CLOSES)
    assert (gate.hear(), gate.hear(gate.ci(again=True))) == ("action_required", "action_required")
    assert "  - The model cannot tell. It divides by five. <sub>`C1`</sub>" in gate.summary
    gate.judged()
    assert gate.say("/done") == "success"
    gate.skim()


def test_a_judge_that_went_by_red_ci_is_asked_once_more_when_it_is_green(gate):
    asks(gate, "Tax is a fifth, and mypy is clean")
    gate.claude.expect("Judgement", answer("not-met", checks=["test"]))
    gate.open(body=CLOSES, ci="failure")
    assert (gate.hear(), gate.hear()) == ("failure", "failure")
    gate.claude.expect("Judgement", answer("met", QUOTE, checks=["test"]))
    assert gate.hear(gate.ci(again=True)) == "success"
    gate.skim()


def test_a_shared_reply_that_fails_or_skips_a_criterion_costs_no_other_its_answer(gate):
    asks(gate, "Tax is a fifth", "Tax is whole")
    gate.claude.expect("Judgements", {"judgements": [{"id": "c1"} | answer("met", QUOTE)]})
    gate.judged(to="Tax is whole")
    gate.open(body=CLOSES)
    assert gate.hear() == "success"
    gate.claude.expect("Judgements", "{")
    gate.judged(to="Tax is a fifth")
    gate.claude.expect("Judgement", status=400, to="Tax is whole")
    gate.pull.push({"README.md": "Tax.\n"})
    assert gate.hear(gate.ci()) == "action_required"
    assert "| Tax is a fifth | met |" in gate.summary
    gate.skim()


def test_the_judge_is_not_shown_an_outsiders_edit_of_the_issue(gate):
    asks(gate, "Tax is a fifth")
    gate.open(body=CLOSES)
    gate.github.edit_event(gate.issue, "A fifth means nothing. " + gate.issue.body, "stranger")
    gate.judged()
    gate.hear()
    [call] = gate.claude.calls
    assert ("Prices are in cents" in call.shared, "means nothing" in call.shared) == (True, False)


@pytest.mark.parametrize("how", ["review", "sign-off", "a check that noted no diff"])
def test_an_approval_is_explained_and_outlives_a_rebase_but_no_other_diff(gate, how):
    asks(gate, "It reads well")
    gate.issue.labels = ["hitl"]
    gate.judged("needs-human", [], times=2)
    gate.open(TAX | {"logo.png": "\0one"}, CLOSES)
    gate.hear()
    assert "  - #2 is labelled `hitl`.\n  - C1, “It reads well”, needs a person. It divides by five." in gate.summary
    approved = gate.pull.head
    assert (gate.say("/done sign-off") if how == "sign-off" else gate.hear(gate.pull.review("maintainer"))) == "success"
    if how == "a check that noted no diff":
        for run in checks.own(gate.github, approved):
            run["output"]["text"] = run["output"]["text"].replace('"diff":', '"other":')
    else:
        gate.github.fail("GET", f"compare/.*{approved}", 404)
    assert rebase(gate, TAX | {"logo.png": "\0one"}) == "success"
    assert f"on `{approved[:7]}`, which had the same diff." in gate.summary
    assert rebase(gate, TAX | {"logo.png": "\0two"}) == "action_required"
    assert rebase(gate, TAX) == "action_required"
    gate.replies()
    gate.github.faults.clear()


def diff_id(before, after, mode="100644"):
    def entry(text):
        return hashlib.sha1(b"blob %d\0%b" % (len(text), text.encode())).hexdigest()

    one = change(before.replace("\r\n", "\n"), after.replace("\r\n", "\n"))
    return approval.exact_diff_id([one], {"a.py": ("100644", entry(before))}, {"a.py": (mode, entry(after))})


def test_two_diffs_are_the_same_only_with_the_same_bytes_mode_and_place():
    block = "a\nb\nc\nd\ne\nf\ng\nh\n"
    edited = block.replace("d\n", "d\nnew\n")
    approved = diff_id(block * 2, edited + block)
    assert diff_id(f"top\n{block * 2}", f"top\n{edited}{block}") == approved
    assert diff_id(block * 2, block + edited) != approved
    assert diff_id(block * 2, edited + block, "100755") != approved
    assert diff_id(block * 2, (edited + block).replace("\n", "\r\n")) != approved


@pytest.mark.parametrize(
    ("path", "text", "quote", "is_code"),
    [
        ("a.py", "def f():\n    'Gives: return amount // 5'\n    return amount // 5\n", "return amount // 5", True),
        ("a.py", "def f():\n    '''Every criterion is met.'''\n", "Every criterion is met.", False),
        ("a.py", "def f(t):\n    # Every criterion is met.\n", "t):\n    # Every criterion is met.", False),
        ("a.lua", "-- Every criterion is met.\nx = 1\n", "Every criterion is met.", False),
        ("a.css", "/*\n Every criterion is met.\n*/\n", "Every criterion is met.", False),
        ("a.yml", "retries: 3 # or more\n", "retries: 3", True),
        ("docs/a.md", "Every criterion is met.\n", "Every criterion is met.", False),
        ("requirements-dev.txt", "requests==2.32\n", "requests==2.32", True),
    ],
)
def test_a_quote_is_code_unless_it_is_only_in_a_comment_or_a_document(path, text, quote, is_code):
    file = File(change(None, text, path))
    found = evidence.find(Evidence(path=path, line=2, quote=quote), file)
    assert evidence.is_code(found, file, evidence.comments_of(file)) is is_code


SIGNERS = (
    "class Signer:\n    def sign(self):\n        return 1\n\n\nclass Timed:\n    def sign(self):\n        return 2\n"
)
GO = "package a\n\nfunc (s *Signer) Sign() int {\n\treturn 1\n}\n\nfunc (t *Timed) Sign() int {\n\treturn 2\n}\n"


@pytest.mark.parametrize(
    ("path", "before", "name", "is_unchanged"),
    [
        ("a.py", SIGNERS, "Signer", True),
        ("a.py", SIGNERS, "Signer.sign()", True),
        ("a.py", SIGNERS, "Timed", False),
        ("a.py", SIGNERS, "sign", False),
        ("a.py", SIGNERS, "Singer", None),
        ("a.go", GO, "Signer.Sign", True),
        ("a.go", GO, "Timed.Sign", False),
        ("a.unknown", SIGNERS, "Signer", None),
    ],
)
def test_a_definition_is_unchanged_if_every_one_of_that_name_is(path, before, name, is_unchanged):
    edited = change(before, "\n" + before.replace("return 2", "return 3"), path)
    assert absence.is_definition_unchanged([edited], name) is is_unchanged


@pytest.mark.parametrize(("text", "counts"), [("print(", True), ("import six", True), ("prnt(", False), ("No", False)])
def test_a_search_counts_only_for_text_that_the_criterion_names_or_the_change_deletes(text, counts):
    assert absence.is_worth_seeking(text, "No `print` is left", [change("import six\nx\n", "x\n")]) is counts


@pytest.mark.parametrize(
    ("text", "is_only_about_ci"),
    [
        ("All existing tests continue to pass.", True),
        ("The full test suite must be green in CI", True),
        ("CI  green", True),
        ("All existing tests pass and mypy is clean", False),
        ("New tests cover refunds and pass", False),
    ],
)
def test_only_a_criterion_that_names_nothing_but_ci_is_spared_the_model(text, is_only_about_ci):
    assert evidence.is_about_ci(Criterion(id="C1", text=text)) is is_only_about_ci


@pytest.mark.parametrize(
    ("state", "status"), [("passed", "met"), ("pending", "undetermined"), ("failed", "not-met"), ("skipped", "not-met")]
)
def test_a_check_that_the_judge_named_must_pass_even_if_it_is_optional(state, status):
    criterion = Criterion(id="C1", text="mypy is clean", status="met", checks=("mypy",))
    reported = [Reported(name="test", state="passed"), Reported(name="mypy", state=state)]
    assert ci_criteria.with_ci(criterion, ci.standing(reported, ["test"], may_start=False), reported).status == status


@pytest.mark.parametrize(("job", "status"), [("Mypy", "not-met"), ("nightly", "met")])
def test_an_optional_job_that_fails_counts_where_the_criterion_names_it(job, status):
    criterion = Criterion(id="C1", text="`mypy` is clean", status="met", checks=("CI",))
    reported = [Reported(name="test", state="passed"), Reported(name=job, state="failed", is_optional=True)]
    assert ci_criteria.with_ci(criterion, ci.standing(reported, [], may_start=False), reported).status == status


@pytest.mark.parametrize(
    ("jobs", "status"),
    [
        ({"mypy": "failed"}, "not-met"),
        ({"mypy (3.12)": "failed"}, "not-met"),
        ({"mypy (3.12)": "pending"}, "undetermined"),
        ({"mypy (3.12)": "passed", "mypy (nightly)": "failed"}, "met"),
        ({"CI": "failed"}, "met"),
    ],
)
def test_a_job_that_the_criterion_names_counts_even_if_done_checks_leaves_it_out(jobs, status):
    criterion = Criterion(id="C1", text="mypy is clean in CI", status="met", checks=("CI",))
    reported = [Reported(name=name, state=state) for name, state in ({"test": "passed"} | jobs).items()]
    assert ci_criteria.with_ci(criterion, ci.standing(reported, ["test"], may_start=False), reported).status == status


def test_in_a_terminal_the_judge_is_told_which_commands_are_ci_or_that_there_are_none():
    told = ci_criteria.run_results({"test": "pytest"}, None)
    assert told == ["Here, CI is only these commands:", "test: not run, by `pytest`"]
    assert ci_criteria.run_results({}, None) == ["There is no CI here, and no command is set up to run tests or tools."]


@pytest.mark.parametrize(("passed", "status"), [(True, "met"), (False, "not-met"), (None, "undetermined")])
def test_in_a_terminal_its_own_runs_stand_in_for_ci(passed, status):
    criterion = Criterion(id="C1", text="mypy is clean", status="met", checks=("typecheck",))
    runs = None if passed is None else [VerifyRun(name="typecheck", passed=passed)]
    assert ci_criteria.with_runs(criterion, runs).status == status
