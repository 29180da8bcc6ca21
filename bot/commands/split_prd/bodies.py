"""The titles and bodies of the issues that a plan is filed as."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bot.commands.split_prd import questions, rules
from bot.commands.split_prd.backlog import State
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.schemas import SIZES, Question, Slice
from bot.domain import Issue
from bot.formats import criteria
from bot.formats.passages import Passage
from bot.text import templates
from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS
from bot.text.markers import digest, pack
from bot.text.safe import defuse
from bot.text.secrets import redact
from bot.text.split import MAX_BYTES, size

_reply = partial(templates.reply, "bot.commands.split_prd")


@dataclass(frozen=True)
class IssueDraft:
    """An issue as it is to be filed, with the state that its marker will hold."""

    title: str
    body: str
    kind: str
    state: State


def slice_issue(slice_: Slice, plan: Plan, prd: Prd, named: Mapping[str, str], parent: int | None) -> IssueDraft:
    """Return the draft of a slice's issue. `named` says how to refer to each other slice, by key."""
    non_goals = sorted(plan.aside("out_of_scope", "deferred").intersection(slice_.non_goals))
    constraints = sorted(plan.aside("constraint"))
    blockers = [named[key] for key in slice_.blocked_by if key in named]
    asked = questions.concerning(slice_, plan)
    # Defaults are left out, and questions come last, so that a slice which has neither keeps its released digest.
    content = [slice_.model_dump(exclude_defaults=True), non_goals, constraints, blockers]
    content += [question.model_dump() for question in asked]
    state = State(slice=slice_, blocked_by=slice_.blocked_by, content=digest(*content))
    quoted: dict[str, Sequence[Passage | Question]] = {
        "builds": prd.pick(slice_.passages),
        "non_goals": prd.pick(non_goals),
        "constraints": prd.pick(constraints),
        "questions": asked,
    }
    values = {"slice": slice_, "prd": prd, "blockers": blockers, "parent": parent, "sizes": SIZES}
    body = _fitted("slice", state, quoted, opens_a_section=_opens_a_section, **values)
    return IssueDraft(redact(slice_.title), body, slice_.kind, state)


def qa_issue(plan: Plan, prd: Prd, named: Mapping[str, str], parent: Issue | None) -> IssueDraft:
    """Return the draft of the final QA issue, whose marker holds all of the plan but its slices."""
    last, constraints = rules.last_slices(plan), sorted(plan.aside("constraint"))
    everything = [named[slice_.key] for slice_ in rules.in_order(plan)]
    state = State(
        rest=plan.but(slices=()), blocked_by=last, content=digest(plan.qa_checks, constraints, everything, last)
    )
    values = {"plan": plan, "prd": prd, "slices": everything, "blockers": [named[key] for key in last]}
    body = _fitted("qa", state, {"constraints": prd.pick(constraints)}, parent=parent and parent.number, **values)
    return IssueDraft(f"Final QA: {parent.title if parent else prd.source.path}"[:250], body, "hitl", state)


def files(plan: Plan, prd: Prd) -> dict[str, str]:
    """Return the plan's issues as Markdown files, by file name, for `--out`."""
    ordered = rules.in_order(plan)
    paths = {slice_.key: f"{position:02}-{slice_.key}.md" for position, slice_ in enumerate(ordered, 1)}
    named = {key: f"[{key}]({path})" for key, path in paths.items()}
    drafts = {paths[slice_.key]: slice_issue(slice_, plan, prd, named, None) for slice_ in ordered}
    drafts[f"{len(ordered) + 1:02}-final-qa.md"] = qa_issue(plan, prd, named, None)
    return {path: _reply("file", draft=draft) + "\n" for path, draft in drafts.items()}


def _opens_a_section(text: str) -> bool:
    """Return whether a planner's text would pass for a part of the issue, such as its criteria or its decisions."""
    shown = defuse(text)
    try:
        return criteria.read(shown).has_heading or any(token.type == "heading_open" for token in BLOCKS.parse(shown))
    except TooComplex:
        return True


def _fitted(template: str, state: State, quoted: Mapping[str, Sequence[Passage | Question]], **values: Any) -> str:
    """Return an issue's body with as many quotes and questions as fit beside its marker. It says what is left out."""
    room = MAX_BYTES - len(pack(state)) - 500
    most = max(map(len, quoted.values()))
    while size(body := _reply(template, most=most, **quoted, **values)) > room and most:
        most //= 2
    return body
