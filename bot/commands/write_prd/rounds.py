"""Finds the questions that were asked about an idea: in its thread or, without one, in the git folder."""

import math
from itertools import pairwise

from bot.command import Context
from bot.commands.write_prd.posts import Post
from bot.domain import Thread
from bot.services.git.memos import Memos
from bot.text.markers import Asked, QuestionsMarker, RunMarker, pack, unpack


def posted(thread: Thread) -> list[Asked]:
    """Return the rounds of questions that Wardmote has asked in a thread, oldest first, each with its address."""
    rounds = []
    for comment in thread.comments:
        marker = QuestionsMarker.read(comment.body) if RunMarker.believed(comment, thread.bots) else None
        if marker and (asked := unpack(Asked, marker.asked)):
            rounds.append(asked.but(url=comment.url))
    return rounds


async def recall(ctx: Context, posts: list[Post]) -> list[Asked]:
    """Return the rounds that these posts may answer, oldest first.

    Those of `/split-prd` count once someone has written after them, as "1 yes" then means their first question.
    """
    if ctx.thread is None:
        memos = await _memos(ctx)
        kept = unpack(Asked, await ctx.step(memos.read, _key(posts))) if memos else None
        return [kept] if kept else []
    urls = [ctx.thread.issue.url, *(comment.url for comment in ctx.thread.comments)]
    places = {url: place for place, url in enumerate(urls)}
    found = posted(ctx.thread)
    starts = [*(places[asked.url] for asked in found), math.inf]
    written = [(places.get(post.url, len(urls)), post) for post in posts]  # what was typed in a terminal comes last
    rounds = []
    for asked, (start, end) in zip(found, pairwise(starts), strict=True):
        if asked.heard:
            rounds.append(asked)
        elif any(start < place < end for place, _ in written):
            rounds.append(asked.but(heard=tuple(post.digest for place, post in written if place < start)))
    return rounds


async def keep_in_checkout(ctx: Context, posts: list[Post], asked: Asked) -> bool:
    """Keep the questions for the next run with the same idea. Return False if there is no git repository for that."""
    memos = await _memos(ctx)
    if memos:
        await ctx.step(memos.write, _key(posts), pack(asked))
    return memos is not None


async def _memos(ctx: Context) -> Memos | None:
    commit = await ctx.step(ctx.checkout.commit) if ctx.checkout else None
    return Memos(ctx.checkout.reader, commit) if ctx.checkout and commit else None


def _key(posts: list[Post]) -> str:
    return f"questions-{posts[0].digest}"
