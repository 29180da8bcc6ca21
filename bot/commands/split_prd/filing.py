"""Makes the issues on GitHub match a plan. Every write can be repeated, so a run that died is simply run again."""

from collections import Counter
from dataclasses import dataclass, field

from bot.commands.split_prd import bodies, render, rules
from bot.commands.split_prd.backlog import READY, Filed, Pending, State, fingerprint
from bot.commands.split_prd.bodies import IssueDraft
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd
from bot.commands.split_prd.render import FilingOutcome
from bot.commands.split_prd.store import BacklogStore
from bot.services.github.issues import Label
from bot.services.github.relations import MAX_CHILDREN, MAX_LINKS
from bot.text.markers import IssueMarker, pack

LABELS = (
    Label(name="afk", color="1d76db", description="An agent can finish this, and a command can verify it"),
    Label(name="hitl", color="fbca04", description="A person must make a decision"),
    Label(name=READY, color="0e8a16", description="Nothing blocks this"),
)


async def file(store: BacklogStore, prd: Prd, plan: Plan) -> FilingOutcome:
    """Create, update and close issues until the backlog matches the plan, and return what was done."""
    filing = _Filing(store, prd, resuming=store.was_interrupted)
    ctx, backlog = store.ctx, store.backlog
    await store.save(Pending(status="filing", plan=plan))
    await ctx.progress("Filing the issues")
    await ctx.step(ctx.github.issues.define_labels, LABELS)
    for position, slice_ in enumerate(rules.in_order(plan), 1):
        if position % 10 == 0:
            await ctx.step(ctx.check_cancelled)
        await filing.put(slice_.key, bodies.slice_issue(slice_, plan, prd, render.names(backlog), store.parent.number))
    for filed in [filed for key, filed in backlog.slices.items() if key not in plan.by_key and not filed.touched]:
        await retire(store, filed)
        filing.outcome.closed.append(filed.issue.number)
    await free_orphans(store)
    if backlog.qa and not backlog.qa.issue.is_open and not backlog.is_ready(backlog.qa.state):
        backlog.qa = None
    key = backlog.qa.marker.key if backlog.qa else f"qa:{backlog.qa_issues + 1}"
    await filing.put(key, bodies.qa_issue(plan, prd, render.names(backlog), store.parent))
    await store.save(None)
    return filing.outcome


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
        if not store.backlog.slices.keys() >= set(filed.state.blocked_by):
            await mark_ready(store, filed)


async def mark_ready(store: BacklogStore, filed: Filed) -> None:
    """Add the `ready` label if the issue is open and nothing blocks it, and otherwise remove the label."""
    ctx, ready = store.ctx, filed.issue.is_open and store.backlog.is_ready(filed.state)
    if ready != (READY in filed.issue.labels):
        await ctx.step(
            ctx.github.issues.add_label if ready else ctx.github.issues.remove_label, filed.issue.number, READY
        )


@dataclass
class _Filing:
    store: BacklogStore
    prd: Prd
    resuming: bool
    outcome: FilingOutcome = field(default_factory=FilingOutcome)
    _blocking: Counter[str] = field(default_factory=Counter)

    async def put(self, key: str, draft: IssueDraft) -> None:
        """Create or update the issue with this key, and link it to its parent and its blockers."""
        backlog = self.store.backlog
        old = backlog.get(key)
        if old is None:
            await self._create(key, draft)
        elif old.state != draft.state and (old is backlog.qa or not old.touched):
            await self._update(old, draft)

        blockers = [blocker for blocker in draft.state.blocked_by if blocker in backlog.slices]
        links = [blocker for blocker in blockers if self._blocking[blocker] < MAX_LINKS][:MAX_LINKS]
        self._blocking.update(links)
        self.outcome.as_text |= links != blockers
        # A link that was there before is not written again, as a person may have removed it.
        linked = old.state.blocked_by if old and not self.resuming else ()
        missing = [b for b in links if b not in linked or backlog.slices[b].issue.number in self.outcome.created]
        filed = backlog.get(key)
        if filed and filed.issue.is_open and (filed is not old or missing or self.resuming):
            await self._link(filed, missing)
            await mark_ready(self.store, filed)

    async def _create(self, key: str, draft: IssueDraft) -> None:
        ctx, parent = self.store.ctx, self.store.parent
        labels = [draft.kind, *([READY] if self.store.backlog.is_ready(draft.state) else [])]
        parent_id = parent.id if parent.children + len(self.outcome.created) < MAX_CHILDREN else None
        marker = self._marker(key, draft.state, fingerprint(draft.title, draft.body))
        issue = await ctx.step(ctx.github.issues.create, marker, draft.title, draft.body, labels, parent_id)
        self.store.backlog.add(issue)
        self.outcome.created.append(issue.number)

    async def _update(self, old: Filed, draft: IssueDraft) -> None:
        ctx, backlog, number = self.store.ctx, self.store.backlog, old.issue.number
        for key in old.state.blocked_by:  # before the marker, which is the only record of these links
            if key not in draft.state.blocked_by and key in backlog.slices:
                await ctx.step(ctx.github.relations.unblock, number, backlog.slices[key].issue.id)
        if old.is_edited or not old.issue.is_open:  # only the QA issue, whose marker must follow the plan
            body = old.issue.body + (render.qa_additions(old.state, draft.state, self.prd) if old.issue.is_open else "")
            fields: dict[str, object] = {"body": self._marker(old.marker.key, draft.state, old.marker.written).on(body)}
        else:
            marker = self._marker(old.marker.key, draft.state, fingerprint(draft.title, draft.body))
            fields = {"title": draft.title, "body": marker.on(draft.body)}
            if old.state.slice and old.state.slice.kind != draft.kind:
                fields["labels"] = [draft.kind]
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

    def _marker(self, key: str, state: State, written: str) -> IssueMarker:
        return IssueMarker(parent=self.store.parent.number, key=key, written=written, state=pack(state))
