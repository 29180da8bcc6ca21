"""The vote's record, and its reply."""

from bot.agents.choices import normalise
from bot.agents.questions import headline
from bot.commands.consensus.rules import Ballot, Confidence, TallyRow, alike, discoveries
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
    cannot_tell: bool = False
    """Whether most voters could not tell, which leaves no answer."""
    discoveries: tuple[str, ...] = ()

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
        """The ballot whose reason is shown for the majority: that with the most citations, and then the fullest."""
        majority = (ballot for ballot in self.votes if ballot.number in self.tally[0].votes)
        return max(majority, key=lambda ballot: (len(ballot.citations), len(ballot.reason)))

    @property
    def has_majority(self) -> bool:
        """Whether most voters said the same, be that an answer or that they cannot tell."""
        return bool(self.answer) or self.cannot_tell

    @property
    def findings(self) -> list[list[Ballot]]:
        """The ballots that found something, in groups of those whose discoveries are alike."""
        return alike(discoveries(self.votes), self.question)

    @property
    def finders(self) -> list[Ballot]:
        """The ballots whose discoveries are shown on the first screen. The others are shown with their votes."""
        return [group[0] for group in self.findings]

    @property
    def outliers(self) -> list[Ballot]:
        """The counted ballots outside the majority, or all of them if there is no majority."""
        majority = self.tally[0].votes if self.has_majority else ()
        return [ballot for ballot in self.votes if not ballot.dropped and ballot.number not in majority]


def comment(poll: Poll) -> str:
    """Return the reply that reports a vote, in Markdown."""
    by_number = {ballot.number: ballot for ballot in poll.votes}
    return reply(__package__, "result", poll=poll, headline=headline(poll.question), by_number=by_number)


def summary(poll: Poll) -> str:
    """Return the vote's question and outcome in one sentence."""
    outcome = f"answered, {poll.score}: {poll.answer}" if poll.answer else "found no majority."
    if poll.cannot_tell:
        outcome = " ".join(["could not tell.", *(f"Missing: {fact}" for fact in poll.missing[:2])])
    return f"A vote on “{headline(poll.question)}” {outcome}"
