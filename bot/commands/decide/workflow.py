"""Find the debate, write its record, and propose it."""

from datetime import date

from pydantic import BaseModel

from bot.agents import debates
from bot.agents.briefs import Brief
from bot.agents.questions import headline
from bot.command import Context, Result
from bot.domain import Edit, Text, Thread
from bot.errors import UsageError
from bot.formats import decisions
from bot.proposing import NewCommit, open_pull_request
from bot.text.context import clip
from bot.text.markers import PullMarker, Ruling
from bot.text.safe import defuse_plain
from bot.text.secrets import redact
from bot.text.templates import prompt, reply

_TITLE_CHARACTERS = 100


# A model's account of the decision, asked for when there is a note, or the debate's ruling is incomplete.
class Minute(BaseModel):
    follows_the_recommendation: bool
    decision: Text
    known_costs: list[Text]
    reverse_when: Text


async def decide(ctx: Context, note: str) -> Result:
    """Write the thread's latest debate as a decision record, and propose it in a pull request."""
    if ctx.thread is None:
        raise UsageError("Say which thread has the debate, with `--repo OWNER/NAME --issue N`.")
    repo, thread = ctx.github, ctx.thread
    held = await debates.latest(repo, thread, ctx.step)
    if held is None:
        raise UsageError("No debate here has reached a recommendation. Hold one first: `/debate QUESTION`.")
    branch = f"wardmote/decision-{thread.issue.number}-{held.comment.id}"
    if merged := next((p for p in await ctx.step(repo.proposals.of_branch, branch) if p.is_merged), None):
        raise UsageError(f"#{merged.number} has recorded that debate. To decide anew, `/debate` it again.")
    home, start = await ctx.step(repo.info), await ctx.step(repo.commit)
    if start is None:
        raise UsageError("The repository has no commit yet, so there is nothing to open a pull request against.")

    await ctx.progress("Writing the record")
    ruling, overruled = await _ruling(ctx, thread, held, redact(note))
    today = date.fromisoformat(ctx.invocation.at[:10])
    name, title = await _name(ctx, branch, start, today), _title(ruling.recommendation)
    path = f"{ctx.config.decide.folder}/{name.titled(title)}"
    by = ctx.invocation.actor or await ctx.step(repo.login)
    facts = {"ruling": ruling, "overruled": overruled, "note": note, "by": by, "issue": thread.issue, "held": held}
    record = reply(__package__, "record", number=name.number, title=title, today=today, **facts) + "\n"

    subject = defuse_plain(f"Decision {name.number}: {title}")
    opened = await open_pull_request(
        ctx,
        NewCommit(branch, start, [Edit.of(path, record.encode())], subject, replaces=True),
        base=home.branch,
        description=reply(__package__, "pull", path=path, **facts),
        marker=PullMarker(asked_by=by, files=(path,)),
    )
    assert opened is not None  # a commit that replaces either lands, or raises
    pull = opened.pull
    earlier = branch.rpartition("-")[0] + "-"
    rivals = [
        p.number for p in await ctx.step(repo.proposals.all_open) if p.branch.startswith(earlier) and p.branch != branch
    ]
    return Result(
        reply(
            __package__, "result", pull=pull, path=path, branch=branch, compare_url=opened.url, rivals=rivals, **facts
        ),
        {"path": path, "branch": branch, "pull": pull and pull.number, "url": opened.url},
        summary=f"The team decided: {ruling.recommendation}",
        follow_ups=opened.follow_ups,
    )


async def _ruling(ctx: Context, thread: Thread, held: debates.EarlierDebate, note: str) -> tuple[Ruling, str]:
    """Return the ruling to record, and the debate's recommendation if the note overruled it, or else "".

    A model writes only what the debate lacks.
    """
    known = held.ruling or Ruling(question=held.asked or thread.issue.title, recommendation=held.recommendation)
    if known.reverse_when and not note:
        return known, ""
    if ctx.config.debate.seats and not ctx.config.model:
        ctx.agents.seat(ctx.config.debate.seats, picked=False)  # so that the chair takes the minutes
    debate = clip(redact(held.text), ctx.agents.model.window // 2)
    brief = Brief(prompt(__package__, "system"), prompt(__package__, "shared", debate=debate, note=note))
    minute = await ctx.agents.ask(Minute, brief, prompt(__package__, "minute"))
    written = known.but(costs=tuple(minute.known_costs), reverse_when=minute.reverse_when)
    if note and not minute.follows_the_recommendation:
        return written.but(recommendation=minute.decision, reasons=()), known.recommendation
    return known if known.reverse_when else written, ""


async def _name(ctx: Context, branch: str, start: str, today: date) -> decisions.Name:
    """Return the new record's name, keeping the one that its branch already has if that is still free.

    Otherwise it comes after the records on the default branch, and those that other open pull requests of Wardmote's
    would add.
    """
    repo, folder = ctx.github, ctx.config.decide.folder
    taken = await ctx.step(repo.names_in, folder, start)
    marked = [p for p in await ctx.step(repo.proposals.all_open) if p.branch != branch and "<!-- wardmote:" in p.body]
    believed = {author for author in sorted({p.author for p in marked}) if await ctx.step(repo.vouches, author)}
    for marker in filter(None, (PullMarker.read(p.body) for p in marked if p.author in believed)):
        taken += [path for path in marker.files if path.startswith(f"{folder}/")]
    own = next(filter(None, map(decisions.Name.read, await ctx.step(repo.proposals.paths, branch, start))), None)
    return own if own and own not in map(decisions.Name.read, taken) else decisions.next_name(taken, today)


def _title(decision: str) -> str:
    line = headline(decision).rstrip(".。")
    return line if len(line) <= _TITLE_CHARACTERS else line[:_TITLE_CHARACTERS].rsplit(" ", 1)[0] + "…"
