"""Gathers the posts that a PRD may rest on: the issue, and the comments of maintainers and of the issue's author."""

import re
from dataclasses import dataclass, field, replace

from bot.command import Context
from bot.commands.write_prd import rounds
from bot.commands.write_prd.paths import path_and_words
from bot.commands.write_prd.posts import Post, Version, letters_of, stretches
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
_LONGEST_ECHO = 4_000  # characters of a quotation from Wardmote
_COMMAND = re.compile(r"(?im)^[ \t]*(?:@\S+[ \t]+/?|/)write-prd\b[:,.!：，]?(.*)")
_FLAG = re.compile(r"(?i)(?:^|\s)(?:--|[—–])anyway\.?(?=\s|$)")
_OTHER_COMMAND = re.compile(r"/[a-z][\w-]*(?: +[\w./-]+)?(?: +--\S+)*", re.IGNORECASE)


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
    authors = sorted({issue.author, *(comment.author for comment in thread.comments if _is_by_person(comment))})
    maintainers = {author for author in authors if await ctx.step(ctx.github.access, author) >= Access.WRITE}

    idea = stretches(f"{issue.title}\n\n{_without_command(tidy(issue.body))}")
    posts = [Post("issue", issue.author, issue.url, idea, issue.author in maintainers)]
    comments: list[Comment] = []
    results, replies = [], ""
    for comment in thread.comments:
        if run := RunMarker.believed(comment, thread.bots):
            replies += letters_of(without_markers(comment.body))
            if run.summary and run.command in ("debate", "consensus", "decide"):
                results.append(run.summary)
        is_heard = _is_by_person(comment) and (comment.author in maintainers or comment.author == issue.author)
        if is_heard and (said := stretches(_said_in(comment.body), replies)):
            comments.append(comment)
            posts.append(Post(f"C{len(comments)}", comment.author, comment.url, said, comment.author in maintainers))
    thread = thread.but(comments=tuple(comments))
    notes = _on_unheard([author for author in authors if author not in {*maintainers, issue.author}])
    return Heard(await _with_versions(ctx, thread, posts), thread, results[-_MOST_RESULTS:], notes)


def _is_by_person(comment: Comment) -> bool:
    """Return whether a person wrote the comment. From a terminal, Wardmote posts as a person too."""
    return not (comment.author.endswith("[bot]") or RunMarker.read(comment.body))


def _on_unheard(authors: list[str]) -> list[str]:
    """Return the note, if one is needed, that these people's comments were not used."""
    if not authors:
        return []
    names = ", ".join(f"`{author}`" for author in authors[:_MOST_NAMED])
    more = f" and {counted(len(authors) - _MOST_NAMED, 'other')}" if authors[_MOST_NAMED:] else ""
    return [f"Comments by {names}{more} were not used, for lack of write access. To take one in, quote it in a reply."]


async def _with_versions(ctx: Context, thread: Thread, posts: list[Post]) -> list[Post]:
    """Return the posts of the thread's issue and comments, with the history of each that someone else has edited."""
    history, issue = ctx.github.history, thread.issue
    of_issue = await ctx.step(history.of_issue, issue.number)
    of_comments = await ctx.step(history.of_comments, [comment.node_id for comment in thread.comments])

    renames = of_issue.renames
    titles = [Version(issue.author, renames[0].before if renames else issue.title)]
    titles += [Version(rename.by, rename.after) for rename in renames]
    bodies = [Version(one.by, one.text and _without_command(tidy(one.text))) for one in of_issue.revisions]
    histories = [[*titles, *(bodies or [Version(issue.author, _without_command(tidy(issue.body)))])]]
    for comment in thread.comments:
        revisions = of_comments.get(comment.node_id, ())
        histories.append([Version(one.by, one.text and _said_in(one.text)) for one in revisions])
    return [
        replace(post, versions=tuple(versions)) if any(one.by != post.author for one in versions) else post
        for post, versions in zip(posts, histories, strict=True)
    ]


def _said_in(body: str) -> str:
    """Return what a person's comment says, which is nothing if it is only a command."""
    lines = tidy(body).split("\n")
    text = _without_command("\n".join(lines[: email_replies.own_lines(lines, len(lines))])).strip()
    return "" if _OTHER_COMMAND.fullmatch(text) else text


def _without_command(text: str) -> str:
    """Return the text without `/write-prd`, its flag and its path, but with any words after those."""
    return _COMMAND.sub(lambda command: path_and_words(_FLAG.sub("", command[1]))[1], text)


def _fit(heard: Heard, tokens: int) -> None:
    """Keep the newest comments that fit, maintainers' first. Raise UsageError if the idea alone does not fit."""
    if not heard.posts:
        return
    idea, *later = heard.posts
    room = tokens - estimate_tokens(idea.text)
    if room < 0:
        raise UsageError(
            f"The idea is longer than the {tokens * 3:,} bytes that this model can take. If it is a PRD already, "
            "type `/split-prd`."
        )
    later = [_with_short_echoes(post) for post in later]
    kept = set()
    newest_first = later[::-1]
    for post in sorted(newest_first, key=lambda post: not post.is_maintainers):
        if (size := estimate_tokens(post.text)) <= room:
            kept.add(post.name)
            room -= size
    if left_out := len(later) - len(kept):
        heard.notes.append(f"The thread was too long for the model, which did not see {counted(left_out, 'comment')}.")
    heard.posts = [idea, *(post for post in later if post.name in kept)]


def _with_short_echoes(post: Post) -> Post:
    """Return the post with what it quotes from Wardmote cut short, so that this crowds out nobody's own words."""
    shorter = (
        replace(one, text=one.text[:_LONGEST_ECHO]) if one.text[_LONGEST_ECHO:] and one.is_wardmotes else one
        for one in post.stretches
    )
    return replace(post, stretches=tuple(shorter))
