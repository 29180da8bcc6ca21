"""A model that has a good answer to whatever is asked, for runs too many to script one by one."""

import re

from tests.consensus.script import vote
from tests.debate import script as debate
from tests.done.conftest import QUOTE, for_each_criterion
from tests.skill import script as skill
from tests.split_prd import script as split
from tests.standins.messages import Scripted


def _plan(call):
    def resolved(item):
        return item | {
            key: [split.id_of(call, words) for words in item[key]] for key in item.keys() & {"passages", "non_goals"}
        }

    slices = [resolved(one) for one in (split.SAVE, split.REMOVE, split.SHARE)]
    return {
        "slices": slices,
        "set_aside": list(map(resolved, split.ASIDE)),
        "remove_slices": [],
        "qa_checks": split.CHECKS,
    }


def _draft(call):
    name = re.search(r"skill-\d+", call.shared.rpartition("<request>")[2])[0]
    return {"name": name, "description": skill.DESCRIPTION, "body": f"{skill.BODY}- Sign as {name}.\n", "files": []}


def _probes(call):
    name = re.search(r"Sign as (skill-\d+)", call.shared)[1]
    return {"should_trigger": [f"Help with {name}"], "near_misses": [f"Avoid {name}"]}


def _accounting(call):
    numbers = [int(number) for number in re.findall(r"\d+", re.search(r"Account for [^.]+", call.task)[0])]
    entry = {"numbers": numbers, "reason": "Nothing shows why.", "account": "cannot-tell"}
    return {"accounts": [entry | {"path": "", "quote": "", "line": 0}], "unlisted": []}


REPLIES = {
    "Report": {"brief": "The queue is in shop/jobs.py."},
    "Opening": lambda call: next(debate.OPENINGS[seat] for seat, words in debate.SEATS.items() if words in call.task),
    "Defence": lambda call: debate.DEFENCES[re.search(r"Defend position (\w)", call.task)[1]],
    "Convergence": debate.CONVERGENCE,
    "Synthesis": debate.SYNTHESIS,
    "Vote": vote("Yes"),
    "Amendment": _plan,
    "Review": {"misfiled": [], "bad_slices": []},
    "Judgement": {"evidence": [QUOTE], "explanation": "It divides by five.", "status": "met"},
    "CriteriaPick": {"criteria": []},
    "Judgements": lambda call: for_each_criterion(call, lambda text: REPLIES["Judgement"]),
    "Accounting": _accounting,
    "JointAnswer": lambda call: REPLIES["Judgements"](call) | _accounting(call),
    "Sorting": {"reason": "It asks for a reply.", "label": "action-required"},
    "Draft": _draft,
    "Probes": _probes,
    "Pick": {"skill": "(none)"},
    "Answer": {"answer": "It is in shop/jobs.py."},
    "Ping": {"ready": True},
}


def usual(call, **more):
    return Scripted(call.kind, REPLIES[call.kind], **more)
