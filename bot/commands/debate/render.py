"""The debate's prompts and replies."""

from functools import partial

from bot.commands.debate.rules import Debate
from bot.text import templates

prompt = partial(templates.prompt, "bot.commands.debate")
_reply = partial(templates.reply, "bot.commands.debate")


def comment(debate: Debate, *, stopped: str = "") -> str:
    return _reply("result", debate=debate, headline=_headline(debate), stopped=stopped)


def summary(debate: Debate) -> str:
    return f"A debate on “{_headline(debate)}” recommended: {debate.recommendation}"


def too_few(debate: Debate) -> str:
    causes = "; ".join(dict.fromkeys(absence.cause for absence in debate.absences))
    return f"A debate needs two debaters, and too few answered: {causes}."


def _headline(debate: Debate) -> str:
    first = debate.question.partition("\n")[0]
    return first if len(first) <= 300 else first[:300] + "…"
