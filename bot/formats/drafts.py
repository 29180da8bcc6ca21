"""A PRD that `/write-prd` drafted: where a thread keeps it, and which of its lines only name a statement's source."""

import re
from dataclasses import dataclass

from bot.domain import Comment, Thread
from bot.errors import UsageError
from bot.text.markdown import tidy
from bot.text.markers import DraftMarker, RunMarker

START = "<!-- The PRD starts here. Edit it as you like. -->"
END = "<!-- The PRD ends here. -->"

# An editor may have changed the item's marker, or wrapped its line.
SOURCE = re.compile(
    r"^[ \t]*[-*+][ \t]+<sub><kbd>(?:said|code|decision|asked|assumption|by\s+hand)</kbd>"
    r"(?:[^\n]*\n(?![ \t]*(?:[-*+#]\s|$))){0,20}?[^\n]*</sub>[ \t]*$",
    re.MULTILINE,
)
"""An item below a statement that says whose words it came from, or that it is an assumption."""

_DELIMITER = re.compile(rf"^(?:{re.escape(START)}|{re.escape(END)})", re.MULTILINE)
_CONTINUED = "*Continued in the next comment.*"
# What the runner adds to any reply.
_AROUND = re.compile(
    rf"^(?:<!-- wardmote:.*-->|{re.escape(_CONTINUED)}|<sub>.* · run `\w+`</sub>"
    r"|> \[!NOTE\]\n> The model's API .*)[ \t]*$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class PostedDraft:
    """A reply of Wardmote's with a draft, and the comments that continue it, by their part's number."""

    marker: DraftMarker
    parts: dict[int, Comment]

    @property
    def url(self) -> str:
        return self.parts[1].url

    def text(self) -> str:
        """Return the PRD as it stands, with any edits by hand. Raise UsageError if a part of it is gone."""
        text = self._joined()
        start = re.search(rf"^{re.escape(START)}|^(?=# )", text, re.MULTILINE)
        if start is None:
            raise UsageError(
                f"[The draft]({self.url}) has lost its first lines. Edit it to start the PRD with a title: `# TITLE`."
            )
        prd = _DELIMITER.sub("", text[start.end() :]).strip()
        return f"{prd}\n" if prd else ""

    def _joined(self) -> str:
        text = _bare(self.parts[1])
        part = 1
        while _CONTINUED in self.parts[1].body and f"\n{END}" not in f"\n{text}":
            part += 1
            if part not in self.parts:
                raise UsageError(
                    f"[The draft]({self.url}) goes on in a comment that is gone, or has lost its last line, `{END}`. "
                    "Put that line where the PRD ends, or delete the draft and type `/write-prd`."
                )
            more = _bare(self.parts[part])
            text += ("\n" if more.startswith(("- ", " ")) else "\n\n") + more
        return text


def _bare(comment: Comment) -> str:
    return _AROUND.sub("", tidy(comment.body)).strip("\n")


def posted(thread: Thread) -> list[PostedDraft]:
    """Return the thread's drafts, oldest first. Only Wardmote's own comments count."""
    runs: dict[str, dict[int, Comment]] = {}
    for comment in thread.comments:
        if run := RunMarker.believed(comment, thread.bots):
            runs.setdefault(run.key, {})[run.part] = comment
    marked = ((DraftMarker.read(parts[1].body), parts) for parts in runs.values() if 1 in parts)
    return [PostedDraft(marker, parts) for marker, parts in marked if marker]


def in_comment(found: list[PostedDraft]) -> PostedDraft | None:
    """Return the latest of these drafts that its reply holds, and no file."""
    return next((draft for draft in reversed(found) if not draft.marker.path), None)


def overlooked_edit(thread: Thread) -> str:
    """Return a sentence for a reply if someone has edited a draft that a later one had replaced, or else ""."""
    found = posted(thread)
    for draft in found[:-1]:
        if not draft.marker.path and draft.parts[1].updated_at > found[-1].parts[1].created_at:
            return f"[An earlier draft]({draft.url}) was edited after it was replaced, so that edit does not count."
    return ""


def without_sources(text: str) -> str:
    """Return a PRD with its statements' sources left blank, so that every other line keeps its number."""
    if "<kbd>" not in text:
        return text
    return SOURCE.sub(lambda source: "\n" * source[0].count("\n"), tidy(text))
