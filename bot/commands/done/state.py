"""What the check remembers, in markers: in its own check run, and in its replies to waivers and sign-offs."""

from pydantic import Field

from bot.commands.done.snapshot import Criterion
from bot.domain import Value
from bot.text.markers import Marker, pack, unpack

_MOST_PACKED = 30_000  # of the 65,535 bytes of a check's text, which also holds the ids and a proof


class _Judgements(Value):
    by_question: dict[str, Criterion] = Field(default_factory=dict)


class CheckMarker(Marker):
    kind = "check"

    since: str
    """When Wardmote first saw the commit."""
    verdict: str = "pending"
    ci: str = ""
    """A digest of how CI stood. Empty unless the evaluation was complete."""
    ids: dict[str, str] = Field(default_factory=dict)
    """What each id that the check shows covers."""
    judged: str = ""
    """Packed."""
    pressed: str = ""
    """The last `/done`, or press of the re-run button."""
    ordered: str = ""
    """The id of the job that is to prove red-green."""
    proved: str = ""
    """A digest of what `proof` is about."""
    proof: str = ""
    """Packed."""

    @property
    def judgements(self) -> dict[str, Criterion]:
        return (unpack(_Judgements, self.judged) or _Judgements()).by_question

    def remembering(self, judgements: dict[str, Criterion]) -> "CheckMarker":
        """As many as fit. Their keys stand for their text."""
        kept = [(key, criterion.but(id="", text="")) for key, criterion in judgements.items()]
        while len(packed := pack(_Judgements(by_question=dict(kept)))) > _MOST_PACKED:
            kept.pop()
        return self.but(judged=packed if kept else "")


class ReceiptMarker(Marker):
    """Ties a person's comment to what it covered when they wrote it. Without that comment it means nothing."""

    kind = "receipt"

    comment: int
    id: str = ""
    """What was waived. Empty for a sign-off."""
    covers: str
