"""What a run of triage came to, as a reply and as JSON."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from bot.config import Taxonomy
from bot.text.templates import reply


@dataclass(frozen=True)
class TriageRow:
    """The outcome for one issue or email."""

    id: int
    title: str = ""
    sender: str = ""
    url: str = ""
    label: str | None = None
    """The label that was chosen, or None if the item could not be labelled."""
    reason: str = ""
    """The model's reason for the label, or the cause of the failure."""


@dataclass
class TriageReport:
    """The outcome of a run of triage: a row for each item, and how many are left."""

    kind: str
    taxonomy: Taxonomy
    dry_run: bool
    left: int
    """The number of items that still have no label, apart from those that a dry run shows."""
    rows: list[TriageRow] = field(default_factory=list)
    stopped: str | None = None
    is_withheld: bool = False

    @property
    def labelled(self) -> list[TriageRow]:
        return [row for row in self.rows if row.label]

    @property
    def failed(self) -> list[TriageRow]:
        return [row for row in self.rows if not row.label]

    @property
    def counts(self) -> dict[str, int]:
        """The number of items that were given each of the taxonomy's labels."""
        counts = Counter(row.label for row in self.rows)
        return {label: counts[label] for label in self.taxonomy.labels}

    def without_content(self) -> "TriageReport":
        """Return the report without titles, senders, links or the model's reasons, for output that others can read."""
        rows = [TriageRow(row.id, label=row.label, reason="" if row.label else row.reason) for row in self.rows]
        return replace(self, rows=rows, is_withheld=True)


def markdown(report: TriageReport) -> str:
    """Return the reply, which lists the failures and the items that need action, or every item in a dry run."""
    failures = defaultdict(list)
    for row in report.failed:
        failures[row.reason].append(row)
    shown = [row for row in report.labelled if report.dry_run or report.taxonomy.calls_for_action(row.label or "")]
    return reply(__package__, "result", report=report, shown=shown, failures=failures)


def data(report: TriageReport) -> dict[str, Any]:
    """Return the report as data for JSON output."""
    return {
        "kind": report.kind,
        "dry_run": report.dry_run,
        "counts": report.counts,
        "items": [
            asdict(row) | {"needs_action": report.taxonomy.calls_for_action(row.label or "")} for row in report.labelled
        ],
        "failed": [{"id": row.id, "cause": row.reason} for row in report.failed],
        "left": report.left,
        "stopped": report.stopped,
    }
