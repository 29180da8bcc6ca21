"""The questions that were asked about an idea, as they are kept until someone answers."""

from bot.domain import Thread, Value
from bot.text.markers import Marker, RunMarker, unpack


class AskedQuestion(Value):
    """A question, with the answer that was suggested."""

    question: str
    suggestion: str


class Asked(Value):
    """The one round of questions about an idea."""

    questions: tuple[AskedQuestion, ...]
    heard: tuple[str, ...] = ()
    """A digest of each post that there was by then. Only later ones can be answers."""
    path: str = ""
    """The file that the PRD was asked for as, so that nobody has to type it twice."""
    typed: str = ""
    """What came with the command and is in no comment, as in a terminal. `by` typed it."""
    by: str = ""
    url: str = ""


class QuestionsMarker(Marker):
    """A marker on the reply that asks the questions."""

    kind = "questions"

    asked: str
    """The `Asked`, encoded by `pack`."""


def asked_in(thread: Thread) -> Asked | None:
    """Return the questions that Wardmote last asked in a thread, with the address of that reply."""
    for comment in reversed(thread.comments):
        marker = QuestionsMarker.read(comment.body) if RunMarker.believed(comment, thread.bots) else None
        if marker and (asked := unpack(Asked, marker.asked)):
            return asked.but(url=comment.url)
    return None
