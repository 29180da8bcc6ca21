"""The vote's record, and its reply."""

from bot.agents.choices import normalise
from bot.agents.questions import headline
from bot.commands.consensus.rules import Ballot, Confidence, TallyRow
from bot.domain import Value
from bot.text.templates import reply


class Poll(Value):
    """The whole record of a vote, from which its reply and its JSON are made."""

    question: str
    answer: str | None
    confidence: Confidence
    tally: tuple[TallyRow, ...]
    votes: tuple[Ballot, ...]
    not_asked: int
    grouped_by: str
    """What decided which answers are the same: `code` or `model`."""
    missing: tuple[str, ...]
    """What the voters say that the question leaves open."""
    one_model: bool
    suggests_debate: bool
    commit: str | None
    notes: tuple[str, ...]

    @property
    def score(self) -> str:
        """The vote counts, largest first, joined by dashes. A lone answer's count is followed by a 0."""
        counts = [str(len(row.votes)) for row in self.tally]
        if len(counts) == 1:
            counts.append("0")
        return "–".join(counts)

    @property
    def has_dropped_dissent(self) -> bool:
        """Whether a dropped vote gave an answer that no counted vote gave."""
        said = {normalise(ballot.answer) for ballot in self.votes if not ballot.dropped}
        return any(ballot.answer and normalise(ballot.answer) not in said for ballot in self.votes)

    @property
    def speaker(self) -> Ballot:
        """The ballot whose reason is shown for the majority: the first of those with the most citations."""
        return max((b for b in self.votes if b.number in self.tally[0].votes), key=lambda ballot: len(ballot.citations))

    @property
    def outliers(self) -> list[Ballot]:
        """The counted ballots outside the majority, or all of them if there is no majority."""
        majority = self.tally[0].votes if self.answer else ()
        return [ballot for ballot in self.votes if not ballot.dropped and ballot.number not in majority]


def comment(poll: Poll) -> str:
    """Return the reply that reports a vote, in Markdown."""
    by_number = {ballot.number: ballot for ballot in poll.votes}
    return reply(__package__, "result", poll=poll, headline=headline(poll.question), by_number=by_number)


def summary(poll: Poll) -> str:
    """Return the vote's question and outcome in one sentence."""
    outcome = f"answered, {poll.score}: {poll.answer}" if poll.answer else "found no majority."
    return f"A vote on “{headline(poll.question)}” {outcome}"
