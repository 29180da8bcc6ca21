"""Makes the issues on GitHub match a plan. Every write can be repeated, so a run that died is simply run again."""

from collections import Counter
from dataclasses import dataclass, field

from bot.commands.split_prd import bodies, conflicts, offers, old_wording, placement, render, rules
from bot.commands.split_prd.backlog import READY, Backlog, Filed, Pending, fingerprint
from bot.commands.split_prd.bodies import IssueDraft
from bot.commands.split_prd.placement import Placement
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.render import FilingOutcome
from bot.commands.split_prd.store import BacklogStore
from bot.services.github.issues import Label
from bot.services.github.relations import MAX_CHILDREN, MAX_LINKS
from bot.text.markers import IssueMarker, digest, pack

LABELS = (
    Label(name="afk", color="1d76db", description="An agent can finish this, and a command can verify it"),
    Label(name="hitl", color="fbca04", description="A person must make a decision"),
    Label(name=READY, color="0e8a16", description="Nothing blocks this"),
)


async def file(
    store: BacklogStore, prd: Prd, plan: Plan, origin: Pending | None = None, placed: Placement | None = None
) -> FilingOutcome:
    """Make the backlog match a plan, and return what was done. A started slice only gets a comment.

    `origin` tells how the plan came about, which those comments pass on.
    """
    pending = origin.but(status="filing", plan=plan) if origin else Pending(status="filing", plan=plan)
    placed = placed or Placement()
    filing = _Filing(store, prd, pending, placed, resuming=store.was_interrupted)
    ctx, backlog = store.ctx, store.backlog
    await store.save(pending)
    await ctx.progress("Filing the issues")
    await ctx.step(ctx.github.issues.define_labels, LABELS)
    for filed in list(backlog):
        if moved := await placement.move(ctx, filed.issue, filed.marker, placed):
            backlog.add(moved)
            filing.outcome.placed.append(moved.number)
    for position, slice_ in enumerate(rules.in_order(plan), 1):
        if position % 10 == 0:
            await ctx.step(ctx.check_cancelled)
        await filing.put(slice_.key, bodies.slice_issue(slice_, plan, prd, render.names(backlog), store.parent.number))
    for filed in [filed for key, filed in backlog.slices.items() if key not in plan.by_key]:
        await filing.drop(filed)
    for key in sorted(backlog.locked):
        closed = backlog.slices[key]
        follow_ups = backlog.follow_ups(key) if conflicts.lacks_its_offer(closed) else []
        backlog.slices[key] = await offers.end(ctx, closed, "lapsed", max(follow_ups, default=None))
    await free_orphans(store)
    if backlog.qa and not backlog.qa.issue.is_open and _has_more_to_check(plan, backlog):
        backlog.qa = None
    key = backlog.qa.marker.key if backlog.qa else f"qa:{backlog.qa_issues + 1}"
    await filing.put(key, bodies.qa_issue(plan, prd, render.names(backlog), store.parent))
    await store.save(None)
    return filing.outcome


def _has_more_to_check(plan: Plan, backlog: Backlog) -> bool:
    """Return whether a plan holds work, or a constraint or a check, that the backlog's closed QA issue never saw."""
    checked = backlog.plan
    return (
        any(filed.issue.is_open and filed.planned for filed in backlog)
        or not plan.aside("constraint") <= checked.aside("constraint")
        or not set(plan.qa_checks) <= set(checked.qa_checks)
    )


async def warn_of_change(store: BacklogStore, filed: Filed, plan: Plan) -> None:
    """Tell an open slice that the plan has gone on without it, once for each version of the PRD."""
    follow_ups = store.backlog.follow_ups(filed.marker.key)
    text = render.reply("outdated", parent=store.parent.number, follow_ups=follow_ups)
    await offers.tell(store.ctx, filed.issue.number, f"outdated-{digest(plan.digest, follow_ups)}", text)


async def retire(store: BacklogStore, filed: Filed) -> None:
    """Close an issue, and take it out of the backlog. Its marker changes last, so a crash leaves no stray link."""
    ctx, backlog = store.ctx, store.backlog
    for other in backlog:
        if filed.marker.key in other.state.blocked_by:
            await ctx.step(ctx.github.relations.unblock, other.issue.number, filed.issue.id)
        if other.marker.key in filed.state.blocked_by:
            await ctx.step(ctx.github.relations.unblock, filed.issue.number, other.issue.id)
    if filed.issue.has_parent:
        await ctx.step(ctx.github.relations.detach, store.parent.number, filed.issue.id)
    body = filed.marker.but(retired=True, state="").on(filed.issue.body)
    labels = [label for label in filed.issue.labels if label != READY]
    fields = {"state": "closed", "state_reason": "not_planned", "body": body, "labels": labels}
    await ctx.step(ctx.github.issues.update, filed.issue, fields)
    backlog.remove(filed)


async def free_orphans(store: BacklogStore) -> None:
    """Update the `ready` label of each kept slice that has lost a blocker, as that may have been its last."""
    for filed in store.backlog.slices.values():
        if not store.backlog.slices.keys() >= set(filed.planned_state.blocked_by):
            await mark_ready(store, filed)


async def mark_ready(store: BacklogStore, filed: Filed) -> None:
    """Add the `ready` label if work on the issue can start, and otherwise remove the label."""
    ctx, ready = store.ctx, store.backlog.can_start(filed)
    if ready != (READY in filed.issue.labels):
        await ctx.step(
            ctx.github.issues.add_label if ready else ctx.github.issues.remove_label, filed.issue.number, READY
        )


@dataclass
class _Filing:
    store: BacklogStore
    prd: Prd
    pending: Pending
    placed: Placement
    resuming: bool
    outcome: FilingOutcome = field(default_factory=FilingOutcome)
    _blocking: Counter[str] = field(default_factory=Counter)

    async def put(self, key: str, draft: IssueDraft) -> None:
        """Create or update the issue with this key, or offer it the change, and link it to its parent and blockers."""
        backlog = self.store.backlog
        old = backlog.get(key)
        if old is None:
            await self._create(key, draft)
        elif old is backlog.qa or not old.started:
            await self._update(old, draft)
        elif old.issue.is_open:
            await self._offer(old, draft)
        elif old.state.slice != draft.state.slice:
            await self._record(old, draft)

        blockers = [blocker for blocker in draft.state.blocked_by if blocker in backlog.slices]
        links = [blocker for blocker in blockers if self._blocking[blocker] < MAX_LINKS][:MAX_LINKS]
        self._blocking.update(links)
        self.outcome.as_text |= links != blockers
        # A link that was there before is not written again, as a person may have removed it.
        linked = old.planned_state.blocked_by if old and not self.resuming else ()
        missing = [b for b in links if b not in linked or backlog.slices[b].issue.number in self.outcome.created]
        filed, is_changed = backlog.get(key), old is None or old.planned_state != draft.state
        if filed and filed.issue.is_open and (is_changed or missing or self.resuming):
            await self._link(filed, missing)
            await mark_ready(self.store, filed)

    async def drop(self, filed: Filed) -> None:
        """Tell a slice why it is no longer needed and where its passages went, and close it unless it is started."""
        ctx, backlog, number = self.store.ctx, self.store.backlog, filed.issue.number
        if filed.is_unneeded and filed.issue.is_open:
            await offers.end_older(ctx, filed)
        elif filed.started and filed.issue.is_open:
            backlog.slices[filed.marker.key] = await offers.give_notice(ctx, filed, await self._farewell(filed))
            self.outcome.noticed.append(number)
        else:
            if not filed.is_unneeded:
                await offers.tell(ctx, number, "unneeded", await self._farewell(filed))
            await retire(self.store, filed)
            await offers.end(ctx, filed, "lapsed")
            self.outcome.closed += [number] if filed.issue.is_open else []
            return
        await mark_ready(self.store, backlog.slices[filed.marker.key])

    async def _farewell(self, filed: Filed) -> str:
        ids = filed.planned.passages if filed.planned else ()
        gone = [id_ for id_ in ids if id_ not in self.prd.passages]
        wording = await old_wording.recover(self.store, self.pending.plan.source, gone)
        return render.unneeded(filed, self.pending, self.prd, self.store.backlog, wording)

    async def _offer(self, old: Filed, draft: IssueDraft) -> None:
        plan, key = self.pending.plan, old.marker.key
        if not self.prd.passages.keys() >= set(plan.by_key[key].passages):  # it was locked when the plan was made
            await warn_of_change(self.store, old, plan)
            self.outcome.outdated.append(old.issue.number)
            return
        await self._unblock(old, draft)
        why = render.why(self.pending, self.store.backlog, self.store.parent.number)
        filed = await offers.make(self.store.ctx, old, draft, why)
        self.store.backlog.slices[key] = filed
        if filed.offer and old.offer != filed.offer:
            self.outcome.offered.append(old.issue.number)

    async def _record(self, old: Filed, draft: IssueDraft) -> None:
        """Keep a closed slice's place in the plan in its marker. Its text stays as it was built."""
        ctx, state = self.store.ctx, draft.state.but(content=old.state.content)
        body = old.marker.but(state=pack(state)).on(old.issue.body)
        self.store.backlog.add(await ctx.step(ctx.github.issues.update, old.issue, {"body": body}))

    async def _unblock(self, old: Filed, draft: IssueDraft) -> None:
        """Remove the links that the draft lacks. That comes first, as what it replaces is their only record."""
        ctx, backlog = self.store.ctx, self.store.backlog
        for key in old.planned_state.blocked_by:
            if key not in draft.state.blocked_by and key in backlog.slices:
                await ctx.step(ctx.github.relations.unblock, old.issue.number, backlog.slices[key].issue.id)

    async def _create(self, key: str, draft: IssueDraft) -> None:
        ctx, parent = self.store.ctx, self.store.parent
        labels = [draft.kind, *([READY] if self.store.backlog.is_ready(draft.state) else []), *self.placed.labels]
        parent_id = parent.id if parent.children + len(self.outcome.created) < MAX_CHILDREN else None
        written = fingerprint(draft.title, draft.body)
        marker = IssueMarker(parent=parent.number, key=key, written=written, state=pack(draft.state))
        marker, fields = self.placed.recorded_in(marker), self.placed.fields
        issue = await ctx.step(ctx.github.issues.create, marker, draft.title, draft.body, labels, parent_id, **fields)
        self.store.backlog.add(issue)
        self.outcome.created.append(issue.number)

    async def _update(self, old: Filed, draft: IssueDraft) -> None:
        ctx, backlog, number = self.store.ctx, self.store.backlog, old.issue.number
        if old.state == draft.state:
            return
        await self._unblock(old, draft)
        if old.offers:  # one that matches the old text would otherwise seem to wait again
            backlog.slices[old.marker.key] = await offers.end(ctx, old, "superseded")
        if old.is_edited or not old.issue.is_open:  # only the QA issue, whose marker must follow the plan
            body = old.issue.body + (render.qa_additions(old.state, draft.state, self.prd) if old.issue.is_open else "")
            fields: dict[str, object] = {"body": old.marker.but(state=pack(draft.state)).on(body)}
        else:
            marker = old.marker.but(written=fingerprint(draft.title, draft.body), state=pack(draft.state))
            fields = {"title": draft.title, "body": marker.on(draft.body)}
            if old.state.slice and old.state.slice.kind != draft.kind:
                fields["labels"] = old.labels_as(draft.kind)
            if old.state.content != draft.state.content:
                self.outcome.updated.append(number)
        backlog.add(await ctx.step(ctx.github.issues.update, old.issue, fields))

    async def _link(self, filed: Filed, blockers: list[str]) -> None:
        ctx, issue, relations = self.store.ctx, filed.issue, self.store.ctx.github.relations
        # One refusal means that the server lacks the feature, or that the parent is full.
        if not issue.has_parent and not self.outcome.unattached:
            self.outcome.unattached = not await ctx.step(
                relations.attach, self.store.parent.number, issue.number, issue.id
            )
        for key in blockers:
            self.outcome.as_text |= not await ctx.step(
                relations.block, issue.number, self.store.backlog.slices[key].issue.id
            )
