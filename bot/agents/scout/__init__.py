"""An agent that looks through a repository with the read-only tools, and writes one brief for the agents after it."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from bot.agents.asking import Agents
from bot.agents.briefs import Brief, Failure
from bot.agents.code_tools import CodeTools, Origin
from bot.agents.investigation import Allowance, Inquiry, Outcome, investigate
from bot.agents.references import References
from bot.agents.scout.excerpts import MOST_SPANS, Copier, Excerpts, Span
from bot.agents.tools import READ_ISSUE, read_only
from bot.domain import Image, Reply, Text, Value
from bot.errors import WardmoteError
from bot.formats import decisions
from bot.formats.decisions import Conflict
from bot.services.durable.steps import Steps
from bot.services.git.memos import Memos
from bot.services.models.interface import can_use_tools
from bot.text.context import clip, estimate_tokens
from bot.text.markers import digest, pack, unpack
from bot.text.secrets import redact_json
from bot.text.templates import counted, prompt

TURNS = 12
FEWEST_CALLS = 4
"""The calls without which a scout is not worth sending: to look twice, to report, and one to spare."""

_SHARE_OF_BUDGET = 0.35
_TOKENS_A_LINE = 20  # on the high side, which leaves room for the brief


# The scout's answer. It names lines, and code copies them.
class Report(Reply, Value):
    brief: Text
    excerpts: list[Span] = Field(default_factory=list)
    conflicts: list[Conflict] = Field(default_factory=list)


class Findings(Value):
    """What the scout learnt about a repository, for the agents that come after it."""

    brief: str = ""
    missing: str = ""
    """What the agents were not told, as a sentence for the reply."""
    excerpts: str = ""
    """Real lines, which the scout chose and code copied, with the rest of their functions."""
    decisions: str = ""
    records: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    commit: str = ""
    """The commit that the scout was sent to, if there was code to read."""

    @property
    def for_agents(self) -> str:
        """The findings as text for a prompt."""
        return prompt(__name__, "findings", found=self)


async def scout(
    origin: Origin | None,
    purpose: str,
    agents: Agents,
    step: Steps,
    *,
    records: str | None = "",
    issues: References | None = None,
    images: Sequence[Image] = (),
) -> Findings:
    """Explore the repository, and return what a planner needs to know about it for this `purpose`.

    A command can go on without a brief, so a repository that cannot be read, or a scout that fails, is reported in
    `missing` and is not an error.
    """
    if not can_use_tools(agents.model):
        return Findings(missing="The code was not read, as this model cannot use tools.")
    try:
        commit = await step(origin.commit) if origin else None
        repository = CodeTools(origin, commit) if origin and commit else None
        tree = await step(repository.tree) if repository else ""
    except WardmoteError as error:
        return Findings(missing=f"The repository could not be read. {error}")
    if not (repository and tree):
        return Findings(missing="There is no committed code to read.")
    tokens = agents.model.window // 8
    return await explore(
        repository,
        tree,
        purpose,
        agents,
        step,
        aim="plan",
        records=records,
        tokens=tokens,
        issues=issues,
        images=images,
    )


async def explore(
    repository: CodeTools,
    tree: str,
    purpose: str,
    agents: Agents,
    step: Steps,
    *,
    aim: Literal["plan", "question"],
    records: str | None,
    tokens: int,
    calls_kept: int = 0,
    issues: References | None = None,
    images: Sequence[Image] = (),
) -> Findings:
    """Let the scout look until it can report, and return its findings.

    `records` is the folder of decision records, or None to find it. `tokens` is the room for all that is found. The
    scout leaves the command `calls_kept` calls.
    """
    texts = await step(repository.records, records) if records != "" else {}
    shown, unread = decisions.for_agents(texts, min(tokens // 3, 8_000))
    notes = [f"The agents did not see the oldest {counted(unread, 'decision record')}."] if unread else []
    found = Findings(decisions=shown, records=tuple(texts), commit=repository.commit)

    window, copier = agents.model.window, Copier(repository)
    room = tokens - estimate_tokens(shown)
    purpose, tree = clip(purpose, window // 6), clip(tree, window // 8)
    shared = prompt(__name__, "shared", aim=aim, purpose=purpose, tree=tree, decisions=shown)
    task = prompt(__name__, "task", aim=aim, decisions=shown, most=MOST_SPANS, lines=room // _TOKENS_A_LINE)
    told = Brief(prompt(__name__, "system"), shared, images=tuple(images))

    key = digest(repository.commit, agents.model.name, agents.language, shared, task, [image.data for image in images])
    memos = Memos(repository.reader, repository.commit) if repository.has_history else None
    if kept := unpack(Report, await agents.briefs.recall(key, memos, step)):
        outcome = Outcome(kept)
    else:
        tools = read_only(repository, step, window=window, issues=issues)
        inquiry = Inquiry(task, partial(_faults, copier, step))
        outcome = await investigate(
            agents, Report, told, inquiry, tools, Allowance(TURNS, _SHARE_OF_BUDGET, calls_kept)
        )
    if isinstance(report := outcome.answer, Failure):
        notes.insert(0, f"The code was not taken into account, as the scout failed: {report.cause}.")
        return found.but(missing=" ".join(notes))

    report = Report.model_validate(redact_json(report.model_dump(mode="json")))  # nothing redacts it once it is packed
    brief = clip(report.brief, min(tokens // 3, 3_000))
    if not outcome.note and READ_ISSUE not in outcome.used:  # an issue can change while the commit does not
        await agents.briefs.keep(key, pack(report.but(brief=brief)), memos, step)
    spans = report.excerpts[:MOST_SPANS]
    copied = await step(copier.copy, spans, room - estimate_tokens(brief)) if spans else Excerpts()
    if copied.left_out:
        notes.append(f"The agents had no room for {', '.join(f'`{place}`' for place in copied.left_out)}.")
    missing = " ".join(filter(None, [outcome.note, *notes]))
    conflicts = decisions.real(report.conflicts, texts)
    return found.but(brief=brief, excerpts=copied.text, conflicts=conflicts, missing=missing)


async def _faults(copier: Copier, step: Steps, report: Report) -> str:
    unreal = await step(copier.unreal, report.excerpts[:MOST_SPANS]) if report.excerpts else []
    return f"These excerpts name no lines that can be read: {', '.join(unreal)}." if unreal else ""
