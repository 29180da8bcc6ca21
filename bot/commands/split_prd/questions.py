"""The questions that a PRD leaves open: which slices they concern, and how they are shown."""

from collections.abc import Sequence
from typing import Any

from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.schemas import Question, Slice
from bot.text import templates

MOST_BLOCKING = 5
MOST_OPEN = 12


def concerning(slice_: Slice, plan: Plan) -> list[Question]:
    """Return the plan's questions about a passage that this slice's issue quotes, or about the PRD as a whole."""
    quoted = {*slice_.passages, *slice_.non_goals, *plan.aside("constraint")}
    return [question for question in plan.questions if not question.passages or quoted & set(question.passages)]


def not_ready(blocking: Sequence[Question], prd: Prd, notes: Sequence[str], *, typed: str, is_terminal: bool) -> str:
    """Return the reply for a PRD that cannot be planned yet. `typed` is the file that the command named, if any."""
    command = f"{'wardmote ' if is_terminal else '/'}split-prd {typed}".strip()
    values = {"questions": blocking, "prd": prd, "notes": notes, "command": command, "is_terminal": is_terminal}
    return templates.reply(__package__, "not_ready", **values)


def summary(blocking: Sequence[Question]) -> str:
    """Return the questions as a later planner sees them in the thread, above people's answers by number."""
    return templates.prompt(__package__, "asked", questions=blocking)


def data(questions: Sequence[Question]) -> list[dict[str, Any]]:
    """Return the questions for JSON output."""
    shown = {"path", "first_line", "last_line", "quote", "url"}
    return [
        question.model_dump(mode="json")
        | {"citations": [cited.model_dump(include=shown) for cited in question.citations]}
        for question in questions
    ]
