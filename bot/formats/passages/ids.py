"""Ids that follow a passage's words, with no memory of earlier versions."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import blake2s

from bot.formats.passages.prose import without_optional_spaces

Place = tuple[str, str]
"""A section and a lead."""

_NUMBERING = re.compile(r"(?:^|(?<= > ))\d[\d.\\)]* ")


def ids(words: Sequence[str], places: Sequence[Place]) -> list[str]:
    """Return a distinct id for each passage, from its words. Passages with the same words are told apart by place."""
    keys = [_canonical(text) for text in words]
    copies: dict[str, list[int]] = defaultdict(list)
    counts = Counter(keys)
    for at, key in enumerate(keys):
        if counts[key] > 1:
            copies[key].append(at)
    for key, positions in copies.items():
        salts = _salts({places[at] for at in positions})
        seen = dict.fromkeys(salts.values(), 0)
        for at in positions:
            salt = salts[places[at]]
            keys[at] = f"{key}\n{salt}\n{seen[salt]}" if salt or seen[salt] else key
            seen[salt] += 1
    return _distinct(keys)


def _canonical(text: str) -> str:
    if "\n" in text or "  " in text:
        text = " ".join(text.split())
    return text if text.isascii() else without_optional_spaces(unicodedata.normalize("NFC", text))


def _salts(places: set[Place]) -> dict[Place, str]:
    """Return, for each place, the least context that tells its copy of a passage from the others.

    No copy keeps the plain id: if a goal did, deleting it would hand that id to the non-goal with the same words.
    """
    if len(places) == 1:
        return dict.fromkeys(places, "")
    choices = {place: _contexts(*place) for place in places}
    counts = Counter(context for contexts in choices.values() for context in contexts)
    return {
        place: next((context for context in contexts if counts[context] == 1), contexts[-1])
        for place, contexts in choices.items()
    }


def _contexts(section: str, lead: str) -> tuple[str, str, str]:
    path, lead = _canonical(_NUMBERING.sub("", section)), _canonical(lead)
    heading = path.rpartition(">")[2].strip()
    return f"#{heading}", f"#{heading}\t{lead}", f"/{path}\t{lead}"


def _distinct(keys: list[str]) -> list[str]:
    """Hash each key to an id of its own. Both sides of a collision move, so that neither inherits the other's id."""
    names = [_name(key) for key in keys]
    counts = Counter(names)
    for at in [at for at, name in enumerate(names) if counts[name] > 1]:
        while names[at] in counts:
            keys[at] += "\n"
            names[at] = _name(keys[at])
        counts[names[at]] = 1
    return names


def _name(key: str) -> str:
    return "p" + blake2s(key.encode(errors="surrogatepass")).hexdigest()[:6]
