"""Shares one room among several texts."""

from collections.abc import Sequence

from bot.domain import logs


def shared_out(texts: Sequence[str], characters: int) -> list[str]:
    """Return the texts within this many characters in all. The longest are cut at a line, to spare the others."""
    kept = list(texts)
    for done, place in enumerate(sorted(range(len(texts)), key=lambda place: len(texts[place]))):
        kept[place] = logs.head(texts[place], characters // (len(texts) - done))
        characters -= len(kept[place])
    return kept
