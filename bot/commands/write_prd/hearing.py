"""Gathers the posts that a PRD may rest on: the issue, and the comments of maintainers and of the issue's author."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import takewhile

from bot.command import Context
from bot.commands.write_prd import rounds
from bot.commands.write_prd.paths import path_and_words
from bot.commands.write_prd.posts import Post, Stretch, letters_of, stretches
from bot.domain import Access, Comment, Thread
from bot.errors import UsageError
from bot.text import email_replies
from bot.text.context import estimate_tokens
from bot.text.markdown import tidy
from bot.text.markers import RunMarker, without_markers
from bot.text.templates import counted

_MOST_TOKENS = 60_000
_MOST_NAMED = 5
_MOST_RESULTS = 5
_COMMAND = re.compile(r"(?im)^[ \t]*(?:@\S+[ \t]+/?|/)write-prd\b[:,.!：，]?(.*)")
_FLAG = re.compile(r"(?i)(?:^|\s)(?:--|[—–])anyway\.?(?=\s|$)")
_OTHER_COMMAND = re.compile(r"/[a-z][\w-]*(?: +[\w./-]+)?(?: +--\S+)*", re.IGNORECASE)

_letters_of_reply = lru_cache(maxsize=32)(letters_of)  # each quote-reply is compared with every reply before it


@dataclass
class Heard:
    """What the model is told of the thread."""

    posts: list[Post]
    """The idea, and then the rest, oldest first."""
    thread: Thread | None = None
    """The thread with only those posts, whose pictures and links the agents may follow."""
    results: list[str] = field(default_factory=list)
    """What Wardmote's debates in the thread found, in brief."""
    notes: list[str] = field(default_factory=list)

    @property
    def digests(self) -> tuple[str, ...]:
        return tuple(post.digest for post in self.posts)


async def hear(ctx: Context, words: str, answers: str) -> Heard:
    """Return the posts. `words` and `answers` came with the command, and count even if no comment holds them."""
    thread, invocation = ctx.thread, ctx.invocation
    heard = await _of_thread(ctx, thread) if thread else Heard([])
    if thread and (invocation.typed_in == "description" or any(c.id == invocation.comment for c in thread.comments)):
        words = ""
    if thread and (asked := next((one for one in rounds.posted(thread) if one.typed), None)):
        heard.posts.insert(1, Post("earlier", asked.by, "", stretches(asked.typed)))
    for name, text in (("typed", words), ("answers", answers)):
        if said := stretches(text):
            author = invocation.actor or (await ctx.step(ctx.github.login) if thread else "")
            heard.posts.append(Post(name, author, "", said))
    _fit(heard, min(ctx.agents.model.window // 3, _MOST_TOKENS))
    return heard


async def _of_thread(ctx: Context, thread: Thread) -> Heard:
    issue = thread.issue
    # From a terminal, Wardmote posts as a person too.
    by_people = [c for c in thread.comments if not (c.author.endswith("[bot]") or RunMarker.read(c.body))]
    authors = sorted({issue.author, *(comment.author for comment in by_people)})
    maintainers = {author for author in authors if await ctx.step(ctx.github.access, author) >= Access.WRITE}

    idea = stretches(f"{issue.title}\n\n{_without_command(tidy(issue.body))}")
    posts, comments = [Post("issue", issue.author, issue.url, idea, issue.author in maintainers)], []
    for comment in by_people:
        if comment.author in {*maintainers, issue.author} and (said := _said_in(comment, thread)):
            comments.append(comment)
            posts.append(Post(f"C{len(comments)}", comment.author, comment.url, said, comment.author in maintainers))
    runs = filter(None, (RunMarker.believed(comment, thread.bots) for comment in thread.comments))
    results = [run.summary for run in runs if run.summary and run.command in ("debate", "consensus", "decide")]
    heard = Heard(posts, thread.but(comments=tuple(comments)), results[-_MOST_RESULTS:])
    if others := [author for author in authors if author not in {*maintainers, issue.author}]:
        names = ", ".join(f"`{author}`" for author in others[:_MOST_NAMED])
        more = f" and {counted(len(others) - _MOST_NAMED, 'other')}" if others[_MOST_NAMED:] else ""
        heard.notes.append(
            f"Comments by {names}{more} were not used, for lack of write access. To take one in, quote it in a reply."
        )
    return heard


def _said_in(comment: Comment, thread: Thread) -> tuple[Stretch, ...]:
    """Return what a person's comment says, which is nothing if it is only a command."""
    lines = tidy(comment.body).split("\n")
    text = _without_command("\n".join(lines[: email_replies.own_lines(lines, len(lines))])).strip()
    if _OTHER_COMMAND.fullmatch(text):
        return ()
    earlier = takewhile(lambda other: other is not comment, thread.comments) if ">" in text else ()
    replies = [without_markers(other.body) for other in earlier if RunMarker.believed(other, thread.bots)]
    return stretches(text, "".join(map(_letters_of_reply, replies)))


def _without_command(text: str) -> str:
    """Return the text without `/write-prd`, its flag and its path, but with any words after those."""
    return _COMMAND.sub(lambda command: path_and_words(_FLAG.sub("", command[1]))[1], text)


def _fit(heard: Heard, tokens: int) -> None:
    """Keep the newest comments that fit, and say how many did not. Raise UsageError if the idea alone does not."""
    if not heard.posts:
        return
    idea, *later = heard.posts
    room = tokens - estimate_tokens(idea.text)
    if room < 0:
        raise UsageError(
            f"The idea is longer than the {tokens * 3:,} bytes that this model can take. If it is a PRD already, "
            "type `/split-prd`."
        )
    kept: list[Post] = []
    for post in reversed(later):
        # A long quote-reply must not crowd out what people wrote.
        shorter = tuple(replace(one, text=one.text[:4_000]) if one.is_wardmotes else one for one in post.stretches)
        post = replace(post, stretches=shorter)
        if (size := estimate_tokens(post.text)) <= room:
            kept.insert(0, post)
            room -= size
    if left_out := len(later) - len(kept):
        heard.notes.append(f"The thread was too long for the model, which did not see {counted(left_out, 'comment')}.")
    heard.posts = [idea, *kept]
