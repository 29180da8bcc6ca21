"""Commands that people type: in comments, in reviews, and in a new issue's text."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bot.command import Invocation
from bot.errors import UsageError
from bot.registry import TYPED
from bot.routing import posts
from bot.routing.posts import Post
from bot.text import commands
from bot.text.budget import TooComplex

MAX_COMMANDS = 10
MAX_COMMENT_CHARACTERS = 262_144  # four times what GitHub documents, and the most that it has been seen to accept
_SLASH = re.compile(r"/(?<![\w/]/)")  # which is not part of a path or a URL


def route(name: str, payload: dict[str, Any]) -> Iterator[Invocation]:
    """Yield an invocation for each command in a new post, or for each command that an edit adds."""
    post = posts.read(name, payload)
    if post is None or not _SLASH.search(post.body):
        return
    if len(post.body) > MAX_COMMENT_CHARACTERS:
        raise UsageError(f"The comment is longer than {MAX_COMMENT_CHARACTERS:,} characters.")
    try:
        typed = _find(post, post.body)
    except TooComplex:
        hint = f"Nothing ran: that {post.noun} is too complex to read. Post the command in a comment of its own."
        yield post.hint("help", hint)
        return
    if len(typed) > MAX_COMMANDS:
        hint = f"Nothing ran: that {post.noun} has {len(typed)} commands. Post at most {MAX_COMMANDS} in one comment."
        yield post.hint(typed[0].name, hint)
    elif typed:
        yield from _added(post, typed)
    elif post.before is None and (meant := commands.near_miss(post.body, TYPED)):
        hint = f"Nothing ran. If you meant `/{meant}`, post it at the start of a line, outside backticks and quotes."
        yield post.hint(meant, hint if f"/{meant}" in post.body.lower() else f"Nothing ran. Did you mean `/{meant}`?")


def _find(post: Post, text: str) -> list[commands.Typed]:
    # What follows a command in an issue's text is the issue, which every command reads anyway.
    return commands.find(text, TYPED, one_line=post.typed_in == "description")


def _added(post: Post, typed: list[commands.Typed]) -> Iterator[Invocation]:
    """Yield an invocation for each of these commands that the post did not hold before an edit."""
    try:
        before = _find(post, (post.before or "")[:MAX_COMMENT_CHARACTERS])
    except TooComplex:
        before = []  # none of them ran
    seen = Counter(command.name for command in before)
    totals = Counter(command.name for command in typed)
    unchanged = Counter(before)
    for command in typed:
        unchanged[command] -= 1
        if unchanged[command] < 0 and seen[command.name] < totals[command.name]:
            seen[command.name] += 1
            yield post.invocation(command, f".{seen[command.name]}" if seen[command.name] > 1 else "")
