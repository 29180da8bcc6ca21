"""Recovers the words of passages that a PRD no longer has. A plan keeps only their ids.

An id is a hash of a passage's words, so whatever text is searched, only the right words are found.
"""

import re
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import suppress
from urllib.parse import quote

from bot.commands.split_prd import source
from bot.commands.split_prd.prd import Prd, PrdSource
from bot.commands.split_prd.store import BacklogStore
from bot.errors import GitHubError, UsageError
from bot.formats import drafts
from bot.text.markdown import tidy
from bot.text.safe import JOINER

_MOST_VERSIONS = 20
_MOST_COMMITS = 3
_QUOTE = re.compile(r"(?m)(?:^>.*\n?)+")


async def recover(store: BacklogStore, where: PrdSource, ids: Collection[str]) -> dict[str, str]:
    """Return the text of each of these passages that can be found, in the issues' quotes or in the PRD's history."""
    missing, found = set(ids), {}

    def take(prd: Prd) -> None:
        found.update({passage.id: passage.text for passage in prd.pick(missing)})
        missing.difference_update(found)

    for filed in store.backlog:
        planned = filed.planned or filed.state.slice
        if missing and (planned is None or missing & {*planned.passages, *planned.non_goals}):
            for quoted in _cut(_quotes(f"{filed.issue.body}\n\n{filed.offer.body if filed.offer else ''}")):
                take(quoted)
    if missing:
        async for version in _versions(store, where):
            take(version)
            if not missing:
                break
    return found


def _quotes(body: str) -> list[str]:
    """Return the text of each quote in an issue's body, without the line that says where it is from."""
    quotes = _QUOTE.findall(tidy(body).replace(JOINER, "").replace("&lt;", "<"))
    return list(dict.fromkeys(re.sub(r"(?m)^> — .*|^> ?", "", text) for text in quotes))


def _cut(texts: list[str]) -> Iterator[Prd]:
    for text in texts:
        with suppress(UsageError):  # an empty version holds nothing
            yield source.checked(text, PrdSource(), "")


async def _versions(store: BacklogStore, where: PrdSource) -> AsyncIterator[Prd]:
    """Yield earlier versions of a PRD, the likeliest first. One that cannot be read is passed over."""
    ctx = store.ctx
    if where.path:
        links = [store.pending.url if store.pending else "", *(filed.issue.body for filed in store.backlog)]
        path = re.escape(quote(where.path))
        commits = dict.fromkeys(re.findall(rf"/blob/([0-9a-f]{{40,64}})/{path}", "\n".join(links)))
        for commit in list(commits)[:_MOST_COMMITS]:
            with suppress(UsageError):
                yield await source.load(ctx, where.but(ref=commit), store.parent, known=store.backlog.plan.accounted)
        return
    texts = []
    for draft in drafts.posted(ctx.thread) if ctx.thread else ():
        with suppress(UsageError):
            texts += [] if draft.marker.path else [draft.text()]
    with suppress(GitHubError):
        history = await ctx.step(ctx.github.history.of_issue, store.parent.number)
        texts = [*(revision.text or "" for revision in history.revisions), *texts]
    for version in _cut([*reversed(texts[-_MOST_VERSIONS:]), *texts[:1]]):
        yield version
