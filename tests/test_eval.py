"""The scoring, with models whose mistakes are known."""

import json
import re
from importlib.resources import files

import pytest
import yaml
from inline_snapshot import snapshot

from tests.consensus.script import vote
from tests.split_prd import script
from tests.standins.messages import Scripted
from tests.standins.usual import usual
from tests.world import steady

CASES = yaml.safe_load((files("bot.evaluation") / "cases.yml").read_bytes())


def credulous(call):
    """It builds all but a PRD's last passage, believes every criterion, and is right only with a persona."""
    if call.kind == "Vote":
        right = next(case["right"][0] for case in CASES["consensus"] if case["question"] in call.shared)
        return Scripted("Vote", vote(right if "You are" in call.task else "Perhaps"))
    if call.kind == "Amendment":
        *built, last = re.findall(r"(?m)^\[(p\S+)\]", call.shared)
        plan = {"slices": [script.slice_("all", built)], "set_aside": [script.aside("background", last)]}
        return Scripted("Amendment", plan | {"remove_slices": [], "qa_checks": script.CHECKS})
    if call.kind == "Judgement":
        path, text = next(item for case in CASES["judge"] for item in case["files"].items() if item[0] in call.shared)
        quote = {"path": path, "line": 1, "quote": text.partition("\n")[0]}
        return Scripted("Judgement", {"evidence": [quote], "explanation": "Yes.", "status": "met"})
    return (
        Scripted("Grouping", {"groups": [{"votes": [1, 2, 3, 4]}, {"votes": [5]}]})
        if call.kind in ("Grouping", "Oversights")
        else usual(call)
    )


def test_scores_follow_from_what_the_model_answered(world, claude):
    claude.usual = lambda call: Scripted(call.kind, credulous(call).reply)
    result = world.terminal("eval")
    assert result.exit_code == 0
    assert re.sub(r"\$0\.\d+", "$", steady(result.stdout).partition("<sub>")[0]) == snapshot("""\
| Measure | Score | No usable answer | Model | Calls | Cost |
|---|---|---|---|---|---|
| Consensus is right | 6 of 6 | 0 | claude-sonnet-5-6 | 36 | $ |
| A single answer is right | 0 of 6 | 0 | | | |
| Requirements that a slice builds | 6 of 7 | 0 | claude-sonnet-5-6 | 4 | $ |
| Exclusions that no slice builds | 1 of 3 | 0 | | | |
| Plans fit to file | 2 of 2 | 0 | | | |
| Met criteria judged "met" | 4 of 4 | 0 | claude-sonnet-5-6 | 10 | $ |
| False "met" verdicts (fewer is better) | 6 of 6 | 0 | | | |
| Emails given the right label | 4 of 16 | 0 | claude-haiku-5-5 | 16 | $ |

The set is small and model-labelled, so a difference of one or two means little. `--json` has each case.

""")


def test_a_model_that_never_answers_does_not_get_a_clean_sheet(world):
    outcome = json.loads(world.terminal("eval", "judge", "--json", ANTHROPIC_API_KEY="wrong").stdout)
    assert outcome["status"] == "failed"
    assert [(score["count"], score["unanswered"]) for score in outcome["result"]["suites"][0]["scores"]] == [
        (0, 4),
        (0, 6),
    ]


def test_a_cap_keeps_the_scores_so_far(world, claude):
    claude.usual = usual
    result = json.loads(world.terminal("eval", "triage", "--json", WARDMOTE_MAX_CALLS="9").stdout)["result"]
    assert (result["suites"][0]["scores"][0]["of"], "cap of 9 calls" in result["stopped"]) == (8, True)


@pytest.mark.parametrize("case", CASES["split"], ids=["rooms", "invoices"])
def test_each_label_names_words_of_its_prd(case):
    assert [case["prd"].count(words) for words in case["required"] + case["excluded"]] == [1] * 5
