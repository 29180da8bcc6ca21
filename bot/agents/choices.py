"""Tells whether two short answers are the same, without a model."""

import re
import unicodedata

_LEAD_IN = re.compile(
    r"^(?:(?:we|i|you|should|must|would|let['’]s|just|simply|recommend|use|using|choose|pick|adopt|prefer|"
    r"go with|go for|opt for|the|an?|option) )+"
)
_TAIL = re.compile(r" (?:is (?:the )?(?:best|better|right)(?: choice| option)?|it is|option|approach)$")


def normalise(choice: str) -> str:
    """Return a choice without its emphasis, punctuation and filler words, so that equal choices compare equal.

    Word order, symbols and camel case are kept: "^1.2" is not "~1.2", nor is "userId" "userID".
    """
    plain = re.sub(r"(?<!\S)(\*\*?)(\w[^*]*)(?<! )\1(?![\w*])", r"\2", unicodedata.normalize("NFKC", choice))
    words = (word.rstrip(".,!;:。").strip("\"'`“”‘’()") for word in plain.split())
    folded = (word if word[:1].islower() else word.casefold() for word in words if word)
    return _TAIL.sub("", _LEAD_IN.sub("", " ".join(folded))) or choice
