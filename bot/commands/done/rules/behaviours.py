"""The base's tests that a proof saw fail on the new code, or go, as alterations for the reviewer."""

from bot.analysis.proof import AlteredTest, Proof
from bot.commands.done.alterations import Alteration, Excerpt

_WHAT = {
    "fails": "passed on the base, and fail{s} on the new code",
    "unbuilt": "passed on the base, and cannot all be built or run with the new code",
    "gone": "passed on the base, and no longer runs",
    "replaced": "passed on the base, and no longer runs under that name",
}


def altered(proof: Proof) -> list[Alteration]:
    """Return an alteration for each behaviour that the proof saw change."""
    return [_alteration(test) for test in proof.altered]


def _alteration(test: AlteredTest) -> Alteration:
    name = f"{test.group} {test.name}".strip().replace("`", "'")
    what = _WHAT[test.now].format(s="s" if name else "")
    return Alteration(
        subject="behaviour",
        kind="behaviour-changed",
        weight="quiet" if test.now == "replaced" else "changed",
        name=name or "The base's tests",
        message=f"`{name}` {what}." if name else f"The base's tests {what}.",
        path="",
        before=Excerpt(path="", line=0, text="passed"),
        after=Excerpt(path="", line=0, text=test.said) if test.said else None,
    )
