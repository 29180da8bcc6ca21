"""An evaluation as a check run, and as the comment that says what to do next."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from bot.commands.done.review import Quote
from bot.commands.done.rules import Evaluation
from bot.commands.done.snapshot import Evidence, Finding, Gap
from bot.commands.done.state import CheckMarker
from bot.commands.done.table import Table, table
from bot.domain import ACTIONS_BOT, Pull
from bot.text.secrets import redact
from bot.text.split import size, split
from bot.text.templates import Trusted, counted, reply

MOST_SHOWN = 200
_MOST_IN_COMMENT = 10
_FIELD_BYTES = 65_000  # GitHub takes 65,535 in `summary`, and as many in `text`
_DATA_CHARACTERS = 450_000  # a job's outputs may take 1 MB, which GitHub measures in UTF-16
_LONG_LISTS = ("undetermined", "findings", "alterations")

_CONCLUSIONS = {
    "done": "success",
    "not-done": "failure",
    # Never `neutral` or `skipped`, which satisfy a required check.
    "needs-human": "action_required",
    "undetermined": "action_required",
}


@dataclass(frozen=True)
class View:
    """An evaluation, with what the templates of the check and the comment need to show it."""

    result: Evaluation
    pull: Pull
    head: str
    found_at: Mapping[str, str]
    """The commit to link to for each file that the head no longer has, by path."""
    is_advisory: bool
    fork: str = ""
    """The commit at which the change left its base, which has the lines that it deletes."""

    @property
    def table(self) -> Table:
        return table(self.result.alterations, self.link)

    @property
    def title(self) -> str:
        result = self.result
        blocks = sum(finding.severity == "block" for finding in result.findings)
        caveats = [
            counted(len(items), noun)
            for noun, items in (("warning", result.findings), ("waiver", result.waived))
            if items
        ]
        return {
            "done": f"Done, with {' and '.join(caveats)}" if caveats else "Done",
            "not-done": f"Not done: {counted(blocks, 'thing')} to fix",
            "needs-human": "Needs a person's approval",
            "undetermined": "Undetermined",
            "pending": self._awaited,
        }[result.verdict]

    @property
    def _awaited(self) -> str:
        if self.pull.is_draft:
            return "Waiting until this is no draft"
        if not self.result.awaits_ci:
            return "Waiting for the red-green proof"
        if self.result.unapproved_ci:
            return "Waiting for someone to approve CI"
        return "Waiting for CI" if self.result.pending else "Waiting for CI to start"

    @property
    def is_by_a_workflow(self) -> bool:
        """Whether a workflow's own token opened the pull request, in which case GitHub starts no CI unaided."""
        return self.pull.author == ACTIONS_BOT

    def link(self, place: Finding | Evidence | Quote) -> Trusted:
        """Return a Markdown link to the file and line of a finding or a quote."""
        path = place.path or ""
        commit = self.fork if isinstance(place, Quote) and place.is_deleted else self.found_at.get(path, self.head)
        url = f"{self.pull.repo_url}/blob/{commit}/{quote(path)}"
        label = f"{path}:{place.line}" if place.line else path
        if place.line:
            url += f"#L{place.line}"
        return reply(__package__, "link", label=label, url=Trusted(url))

    def id_of(self, item: Finding | Gap) -> str:
        """Return the id by which a finding or a gap can be waived, or "" if it has none."""
        return _id_of(item, self.result)


def _id_of(item: Finding | Gap, result: Evaluation) -> str:
    criterion = next((c.id for c in result.criteria if c.covers == item.covers), None)
    return criterion or (f"F{item.covers[:6].upper()}" if item.covers else "")


def ids(result: Evaluation) -> dict[str, str]:
    """Return the digest of each thing that can be waived, by the id that the check shows for it."""
    items: list[Finding | Gap] = [*result.findings[:MOST_SHOWN], *result.gaps[:MOST_SHOWN]]
    unsettled = {c.id: c.covers for c in result.criteria if c.status not in ("met", "waived")}
    return unsettled | {_id_of(item, result): item.covers for item in items if item.covers}


def data(result: Evaluation) -> dict[str, Any]:
    """Return the evaluation as JSON that fits the Action's output and a stored run, with a note for any list cut."""
    whole = result.model_dump(mode="json")
    room = _DATA_CHARACTERS - len(json.dumps({key: part for key, part in whole.items() if key not in _LONG_LISTS}))
    for key in _LONG_LISTS:
        items = whole.get(key, [])
        totals = [total for total in accumulate(len(json.dumps(item)) + len(", ") for item in items) if total <= room]
        room -= max(totals, default=0)
        if left_out := len(items) - len(totals):
            whole[key] = items[: len(totals)]
            whole["notes"].append(f"`{key}` leaves out the last {left_out:,} of {len(items):,}, for lack of room.")
    return whole


def working(title: str, state: CheckMarker) -> dict[str, Any]:
    """Return the fields of a check run that shows an evaluation in progress."""
    output = {"title": title, "summary": "This takes a moment.", "text": str(state.fitted())}
    return {"status": "in_progress", "output": output}


def check_run(view: View, state: CheckMarker) -> dict[str, Any]:
    """Return the fields of the check run that shows an evaluation's result."""
    summary, *rest = split(reply(__package__, "check", view=view, most=MOST_SHOWN), _FIELD_BYTES)
    text = str(state.fitted())
    if rest:
        more, *left_out = split("\n".join(rest), _FIELD_BYTES - size(text))
        text += f"\n\n{more}"
        if left_out:
            text += "\n\n*The rest is more than a check can hold.*"
    output: dict[str, Any] = {"title": view.title, "summary": summary, "text": text}
    if view.result.verdict == "pending":
        return {"status": "in_progress", "output": output}
    conclusion = _CONCLUSIONS[view.result.verdict]
    output["annotations"] = [_annotation(view, found) for found in view.result.findings[:MOST_SHOWN] if found.path]
    return {
        "status": "completed",
        "conclusion": "neutral" if view.is_advisory and conclusion != "success" else conclusion,
        "details_url": view.pull.url,
        "output": output,
    }


def _annotation(view: View, finding: Finding) -> dict[str, Any]:
    return {
        "path": finding.path,
        "start_line": finding.line or 1,
        "end_line": finding.line or 1,
        "annotation_level": "failure" if finding.severity == "block" else "warning",
        "title": f"{view.id_of(finding)} {finding.kind}",
        "message": redact(finding.message)[:2_000],
    }


def comment(view: View, check_url: str) -> str:
    """Return the text of the comment that says what to do next, cut to fit one comment."""
    return split(reply(__package__, "comment", view=view, most=_MOST_IN_COMMENT, check_url=Trusted(check_url)), 60_000)[
        0
    ]
