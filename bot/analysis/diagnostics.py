"""Reads the complaints of a type checker or a linter, in a form that stays the same when their lines move."""

import hashlib
import re

_NOT_A_BARE_WORD = re.compile(r"(?m)^[^\n :(]*+[ :(].*")  # every complaint has one of these three
_PLACE = re.compile(r"(?<=\w):\d+(?::\d+)?(?=[: ]|$)|(?<=\w)\(\d+,\d+\)|(?<=\w):\[\d+,\d+\]|^\d+:\d+(?= )")
_HEADLINE = re.compile(r"(?:error|warning)(?:\[[\w-]+\])?: |[A-Z]{1,5}\d{3,4} |Would reformat|would reformat|\[warn\] ")
_WITHOUT_PLACE = re.compile(r"\S+: error: ")
_ASIDE = re.compile(r": note: |^(?:File \"|at |\$ |> )|^error: (?:could not compile|aborting due)|generated \d+ warn")
_COUNT = re.compile(r"\bline \d+")
_STOPPED = re.compile(
    r"(?m)errors prevented further checking|too many errors|could not compile|INTERNAL ERROR|^Traceback \(most"
    r"|COMPILATION ERROR|^vet: |error TS(?:1\d{3}|5\d{3}|6053|2688|18003)\b"  # tsc checks no types after these
    r"|^error TS"  # nor after one that is in no file
)


def fingerprints(output: str) -> list[str]:
    """Return a short hash of each line that complains of something, leaving out its line and column."""
    found = []
    for line in map(str.strip, _NOT_A_BARE_WORD.findall(output)):
        if (_PLACE.search(line) or _HEADLINE.match(line) or _WITHOUT_PLACE.match(line)) and not _ASIDE.search(line):
            words = _COUNT.sub("", _PLACE.sub("", line)).split()
            found.append(hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:10])
    return found


def stopped_early(output: str) -> bool:
    """Return whether the tool gave up before it had checked everything, so that other faults may lie behind."""
    return bool(_STOPPED.search(output))
