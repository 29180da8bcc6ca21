"""Finds which of many pieces of code is closest to another, by the rare words that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Set
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)

_MOST_COMPARED = 20


class Weights:
    """How much each word says: the more pieces of code have it, the less."""

    def __init__(self, pieces: Collection[Set[str]]) -> None:
        self._counts = Counter(word for words in pieces for word in words)
        self._total = len(pieces)

    def of(self, words: Iterable[str]) -> float:
        """Return the weight of these words together."""
        return math.fsum(math.log(1 + (self._total + 1) / max(self._counts[word], 1)) for word in words)

    def share(self, words: Set[str], among: Set[str]) -> float:
        """Return how much of `words` is `among` the others, from 0 to 1."""
        return self.of(words & among) / self.of(words) if words else 0


class Index(Generic[T]):
    """Pieces of code by their words. A search compares only a few, so its cost does not grow with their number."""

    def __init__(self, pieces: Mapping[T, Set[str]], weights: Weights) -> None:
        self._pieces, self._weights = pieces, weights
        self._sizes = {piece: weights.of(words) for piece, words in pieces.items()}
        self._with_word: dict[str, list[T]] = defaultdict(list)
        for piece, words in pieces.items():
            for word in words:
                self._with_word[word].append(piece)

    def closest(self, words: Set[str]) -> list[tuple[float, T]]:
        """Return the pieces that share the rarest of these words, the closest first, with likenesses from 0 to 1."""
        candidates: dict[T, None] = {}
        for word in sorted(words & self._with_word.keys(), key=lambda word: (len(self._with_word[word]), word)):
            if len(candidates) < _MOST_COMPARED:
                candidates |= dict.fromkeys(self._with_word[word][:_MOST_COMPARED])
        size, weight_of = self._weights.of(words), self._weights.of
        scored = [(2 * weight_of(words & self._pieces[p]) / (size + self._sizes[p]), p) for p in candidates]
        return sorted(scored, key=lambda found: -found[0])


def match(old: Mapping[T, Set[str]], new: Mapping[U, Set[str]], weights: Weights, least: float) -> dict[T, U]:
    """Pair old pieces with new ones that are at least this alike: the closest first, and each only once."""

    def offers() -> Iterator[tuple[float, T, U]]:
        index = Index(new, weights)
        for one, words in old.items():
            yield from ((likeness, one, other) for likeness, other in index.closest(words) if likeness >= least)

    pairs: dict[T, U] = {}
    taken: set[U] = set()
    for _, one, other in sorted(offers(), key=lambda offer: -offer[0]):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs
