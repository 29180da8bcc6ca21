"""Take the items that have no label, ask for one each, and add it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bot.agents.briefs import Failure
from bot.command import Context, Result
from bot.commands.triage import labeller, render
from bot.commands.triage.render import TriageReport, TriageRow
from bot.config import Taxonomy
from bot.errors import Disconnected, GitHubError, MailError, Outage, OverBudget, SettingsError, UsageError
from bot.services.inbox import Inbox, Untriaged
from bot.services.inbox.issues import IssueInbox
from bot.text.templates import counted, reply

_AT_ONCE = 10
_ITEM_TOKENS = 4_000
_REASON_CHARACTERS = 300


async def of_issue(ctx: Context, number: int, *, dry_run: bool) -> Result:
    """Label one issue, or say why it is left as it is."""
    inbox = IssueInbox(ctx.github, ctx.config.triage)
    exemption = await ctx.step(inbox.exemption, number)
    backlog = Untriaged(next=(), size=0) if exemption else Untriaged(next=(number,), size=1)
    report = await _triage(ctx, inbox, backlog, "issue", ctx.config.triage, dry_run)
    if report.left:
        return _result(report)
    row, exemption = next(iter(report.rows), None), exemption or "someone labelled it meanwhile"
    text = reply(__package__, "one", number=number, row=row, exemption=exemption, dry_run=dry_run)
    return Result(text, render.data(report))


async def of_issues(ctx: Context, limit: int, *, dry_run: bool) -> Result:
    """Label the newest open issues that have none of the taxonomy's labels, up to `limit`."""
    inbox = IssueInbox(ctx.github, ctx.config.triage)
    return _result(await _triage(ctx, inbox, await ctx.step(inbox.backlog, limit), "issue", ctx.config.triage, dry_run))


async def of_mail(ctx: Context, limit: int, *, dry_run: bool) -> Result:
    """Label up to `limit` emails. The report leaves out their content unless the output is private."""
    if ctx.mail is None or ctx.invocation.issue:
        raise UsageError("A report on email is never posted to an issue. Leave out `--issue`.")
    # The program may be run in a job of any repository. Only the Action knows whose summary and log it writes to.
    is_private = not ctx.mail.output_is_logged
    if ctx.is_action:
        is_private = await ctx.step(ctx.github.visibility) == "private"
    taxonomy = ctx.config.triage.mail
    async with ctx.mail.open(taxonomy, read_only=dry_run) as inbox:
        report = await _triage(ctx, inbox, await ctx.step(inbox.backlog, limit), "email", taxonomy, dry_run)
    return _result(report if is_private else report.without_content())


def _result(report: TriageReport) -> Result:
    return Result(render.markdown(report), render.data(report), ok=not (report.failed or report.stopped))


async def _triage(
    ctx: Context, inbox: Inbox, backlog: Untriaged, kind: labeller.ItemKind, taxonomy: Taxonomy, dry_run: bool
) -> TriageReport:
    """Label the backlog's items, and return the report.

    Each batch is labelled before the next is read, so that whatever stops a run loses little.
    """
    report = TriageReport(kind, taxonomy, dry_run, left=backlog.size)
    if not backlog.next:
        return report
    ctx.agents.use_cheap_model(ctx.config.triage.model)
    await ctx.progress(f"Sorting {counted(len(backlog.next), kind)}")
    waiting = list(backlog.next)
    try:
        while waiting:
            size = max(1, min(_AT_ONCE, ctx.agents.budget.calls_left))
            batch, waiting = waiting[:size], waiting[size:]
            if await _sort(ctx, inbox, batch, kind, report) == _AT_ONCE and waiting:
                report.stopped = f"{_AT_ONCE} in a row failed, so the rest would too."
                break
    except (OverBudget, SettingsError, Outage, Disconnected) as error:
        report.stopped = str(error)
    return report


async def _sort(ctx: Context, inbox: Inbox, batch: list[int], kind: labeller.ItemKind, report: TriageReport) -> int:
    """Label one batch, add its rows to the report, and return how many the model's API or the inbox turned away."""
    tokens, items, refusals = min(_ITEM_TOKENS, ctx.agents.model.window // 4), [], 0
    for number in batch:
        with _reporting_failure(report, TriageRow(number)):
            item = await ctx.step(inbox.read, number, tokens)
            if item is None:
                report.left -= 1
            else:
                items.append(item)
    answers = await labeller.choose(ctx.agents, report.taxonomy, kind, [item.text for item in items])
    for item, answer in zip(items, answers, strict=True):
        row, left = TriageRow(item.id, item.title, item.sender, item.url), report.left
        if isinstance(answer, Failure):
            report.rows.append(replace(row, reason=answer.cause))
            if answer.is_lasting:
                refusals += 1
            continue
        with _reporting_failure(report, row):
            if report.dry_run or await ctx.step(inbox.add_label, item.id, answer.label):
                report.rows.append(replace(row, label=answer.label, reason=answer.reason[:_REASON_CHARACTERS]))
            report.left -= 1
        if report.left == left:
            refusals += 1
    return refusals


@contextmanager
def _reporting_failure(report: TriageReport, row: TriageRow) -> Iterator[None]:
    """Record an error from GitHub or the mailbox as this item's failure, and go on. An outage is still raised.

    One item's trouble must not keep the others waiting, in this run or in every later one.
    """
    try:
        yield
    except (Outage, Disconnected):
        raise
    except (GitHubError, MailError) as error:
        report.rows.append(
            replace(row, reason=re.sub(r"^(The|It)\b", lambda word: word[0].lower(), str(error)).rstrip("."))
        )
