"""Finds the waiver of a test's finding that was given when the rules worded that finding differently."""

from collections.abc import Iterator, Sequence

from bot.commands.done.alterations import Alteration
from bot.commands.done.snapshot import File, PullRequest
from bot.text.markers import digest

_WORDINGS = {
    "test-removed": ["was removed, but what it tests was not"],
    "test-skipped": ["now passes over some of its cases"],
    "assertion-trivial": [
        "has an assertion that was loosened",
        "has an assertion that cannot fail",
        "has an assertion that now runs only under a condition",
        "asserts nothing that can fail",
    ],
    "expected-changed": [
        "has fewer assertions, and other ones",
        "expects another value than before",
        "no longer expects the value that it did",
        "lost or changed a case in its table",
    ],
}


class ReleasedWaivers:
    """A pull request's waivers, as the first release tied them to its one finding about each test's body."""

    def __init__(self, files: Sequence[File], pull: PullRequest) -> None:
        self._files = {file.path: file for file in files}
        self._waived = {consent.covers for consent in pull.consents}
        self._found: dict[tuple[str, str], str] = {}

    def covering(self, alteration: Alteration) -> str:
        """Return the digest under which the alteration's test was waived in this very diff of its file, or ""."""
        file, key = self._files.get(alteration.path), (alteration.path, alteration.name)
        if not (file and self._waived):
            return ""
        if key not in self._found:
            self._found[key] = next(filter(self._waived.__contains__, _digests(alteration.name, file)), "")
        return self._found[key]


def _digests(name: str, file: File) -> Iterator[str]:
    counts = {len(test.assertions) for test in file.before.tests if test.name == name}
    lost = [f"lost {some} of its {count} assertions" for count in counts for some in range(1, count + 1)]
    for kind, wordings in (_WORDINGS | {"assertion-removed": lost}).items():
        for what in wordings:
            yield from (digest(kind, f"`{name}` {what}.", patch) for patch in (file.patch_id, file.first_patch_id))
