"""A thread as text for a model, cut to the room that there is."""

from dataclasses import dataclass

from bot.domain import CommentedLines, Thread
from bot.text.image_data import without_image_data
from bot.text.markdown import tidy
from bot.text.markers import RunMarker
from bot.text.secrets import redact
from bot.text.templates import counted, tagged

_PLACES = {"review": ", in a review", "line": ", on the commented lines"}


@dataclass(frozen=True)
class Excerpt:
    """As much of a thread as fits in a prompt."""

    text: str = ""
    left_out: str = ""
    """A sentence for the reply that says what did not fit. It is empty if everything did."""


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens from its size in bytes.

    It errs high for English and code, and is about right for scripts that take three bytes a character.
    """
    return len(text.encode()) // 3 + 1


def clip(text: str, tokens: int) -> str:
    """Return the start of the text, up to about this many tokens."""
    return text.encode()[: tokens * 3].decode(errors="ignore")


def remarks(thread: Thread) -> list[str]:
    """Return what people said in a thread, and the bot's earlier results in brief, oldest first."""
    said = []
    for comment in thread.comments:
        marker = RunMarker.believed(comment, thread.bots)
        if text := (marker.summary if marker else without_image_data(tidy(comment.body)).strip()):
            said.append(tagged(redact(f"{comment.author}{_PLACES.get(comment.typed_in, '')}: {text}"), "comment"))
    return said


def commented_lines(lines: CommentedLines, tokens: int) -> str:
    """Tell a model which lines a command was typed on, with as much of the diff down to them as fits in `tokens`."""
    if lines.last_line is None:
        place = f"the whole file {lines.path}"
    elif lines.first_line == lines.last_line:
        place = f"line {lines.last_line} of {lines.path}"
    else:
        place = f"lines {lines.first_line} to {lines.last_line} of {lines.path}"
    side = "the pull request's base" if lines.is_old_side else f"commit {lines.commit[:7]}"
    said = f'The request was typed in a review comment on {place}, as of {side}. Words like "this" mean that code.'
    if lines.diff and lines.last_line:
        end = redact(tidy(lines.diff)).encode()[-max(tokens, 1) * 3 :].decode(errors="ignore")
        said += f" This piece of the diff ends with it:\n{end}"
    return tagged(said, "commented_lines")


def excerpt(thread: Thread, tokens: int, *, with_body: bool = True) -> Excerpt:
    """Return the issue, and then as many of its latest comments as fit in `tokens`."""
    issue = thread.issue
    body = redact(without_image_data(tidy(issue.body)).strip()) if with_body else ""
    kept = clip(body, tokens // 2)
    kind = "Pull request" if issue.is_pull_request else "Issue"
    head = f"{kind} #{issue.number}: {issue.title}\n{kept}".strip()
    if thread.lines:
        head += "\n" + commented_lines(thread.lines, tokens // 4)
    said = remarks(thread)
    room = tokens - estimate_tokens(head)
    first = len(said)
    while first and (room := room - estimate_tokens(said[first - 1])) >= 0:
        first -= 1
    missing = [
        *([f"the last {counted(len(body) - len(kept), 'character')} of the description"] if kept != body else []),
        *([f"the oldest {counted(first, 'comment')}"] if first else []),
    ]
    left_out = f"The thread was too long for the model, which did not see {' or '.join(missing)}." if missing else ""
    return Excerpt("\n".join([head, *said[first:]]), left_out)
