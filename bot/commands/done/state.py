"""What the check remembers, in markers: in its own check run, and in its replies to what people consent to."""

from pydantic import Field

from bot.analysis.proof import Proof
from bot.commands.done.review import Review
from bot.commands.done.snapshot import Criterion
from bot.domain import Value
from bot.text.markers import Marker, pack, unpack

_MOST_BYTES = 60_000  # of the 65,535 of a check's text, which also holds the end of a long summary
_MOST_PACKED = 30_000
_MOST_PACKED_REVIEWS = 10_000
_EVER_FEWER_CHARACTERS = (160, 80, 40, 20, 0)


class _Judgements(Value):
    by_question: dict[str, Criterion] = Field(default_factory=dict)


class _Reviews(Value):
    by_question: dict[str, Review] = Field(default_factory=dict)


class CheckMarker(Marker):
    """The state that one evaluation leaves for the next, hidden in the text of the check run."""

    kind = "check"

    since: str
    """When Wardmote first saw the commit."""
    verdict: str = "pending"
    ci: str = ""
    """A digest of how CI stood. Empty unless the evaluation was complete."""
    ids: dict[str, str] = Field(default_factory=dict)
    """The digest that a waiver would cover, for each id that the check shows."""
    judged: str = ""
    """The model's judgements of the criteria, packed. `judgements` unpacks them."""
    diff: str = ""
    """The exact id of the commit's diff, if it needs an approval. A later commit with the same one inherits that."""
    pressed: str = ""
    """A digest that identifies the last `/done`, or press of the re-run button."""
    ordered: str = ""
    """The id of the job that is to prove red-green."""
    proved: str = ""
    """A digest of what `proof` is about."""
    proof: str = ""
    """The result of the red-green proof, packed."""
    issues: dict[str, str] | None = None
    """A fingerprint of each linked issue, by its name. None until an evaluation has read them."""
    picks: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The ids of the passages that a model picked as criteria, by a digest of the issue's version, oldest first."""
    reviewed: str = ""
    """The reviewer's accounts of the changes to the tests, packed. `reviews` unpacks them."""

    @property
    def reviews(self) -> dict[str, Review]:
        """The remembered reviews, each keyed by a digest of the diff and the issues' text."""
        return (unpack(_Reviews, self.reviewed) or _Reviews()).by_question

    def remembering_review(self, question: str, review: Review) -> "CheckMarker":
        """Return a copy that stores this review, and as many earlier ones as fit.

        If it does not fit alone, its words are cut. No account is dropped, as it would be asked for again.
        """
        earlier = [(key, other) for key, other in self.reviews.items() if key != question]
        lengths = list(_EVER_FEWER_CHARACTERS)
        while len(packed := pack(_Reviews(by_question={question: review, **dict(earlier)}))) > _MOST_PACKED_REVIEWS:
            if earlier:
                earlier.pop()
            elif lengths:
                review = review.cut_to(lengths.pop(0))
            else:
                break
        return self.but(reviewed=packed)

    @property
    def judgements(self) -> dict[str, Criterion]:
        """The remembered judgements, each keyed by a digest of the diff and the criterion's text."""
        return (unpack(_Judgements, self.judged) or _Judgements()).by_question

    def remembering(self, judgements: dict[str, Criterion], *, needed: int = 0) -> "CheckMarker":
        """Return a copy that stores as many of these judgements as fit, dropping the last ones first.

        The first `needed` have their words cut instead, as one that is dropped would be asked for again. A criterion's
        id and text are not stored, as its key stands for the text.
        """
        kept = [(key, criterion.but(id="", text="")) for key, criterion in judgements.items()]
        lengths = list(_EVER_FEWER_CHARACTERS)
        while len(packed := pack(_Judgements(by_question=dict(kept)))) > _MOST_PACKED:
            if len(kept) <= needed and lengths:
                characters = lengths.pop(0)
                kept = [(key, criterion.cut_to(characters)) for key, criterion in kept]
            else:
                kept.pop()
        return self.but(judged=packed if kept else "")

    def fitted(self) -> "CheckMarker":
        """Return the state as small as a check's text needs it. Its parts each fit alone, and may not fit together.

        It gives up words first, and then the proof, which can be read or run again. Every answer of a model is kept.
        """
        state = self
        for characters in _EVER_FEWER_CHARACTERS:
            if len(str(state)) <= _MOST_BYTES:  # a marker is ASCII
                return state
            state = self._cut_to(characters)
        return state if len(str(state)) <= _MOST_BYTES else state.but(proved="", proof="")

    def _cut_to(self, characters: int) -> "CheckMarker":
        judgements = {key: criterion.cut_to(characters) for key, criterion in self.judgements.items()}
        reviews = {key: review.cut_to(characters) for key, review in self.reviews.items()}
        proof = unpack(Proof, self.proof)
        return self.but(
            judged=pack(_Judgements(by_question=judgements)),
            reviewed=pack(_Reviews(by_question=reviews)),
            proof=pack(proof.cut_to(characters)) if proof else "",
        )


class ReceiptMarker(Marker):
    """A record that ties a waiver, a sign-off or an acceptance to what it covered when it was written.

    It means nothing without the person's own comment.
    """

    kind = "receipt"

    comment: int
    id: str = ""
    """The id of what was waived or accepted. Empty for a sign-off."""
    covers: str
    accepted: str = ""
    """For `/done accept`, the `Acceptance`, packed. It is kept here, as the editor can delete the issue's history."""
