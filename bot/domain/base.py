"""Names and kinds of value that the others build on."""

import re
from enum import Enum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
ACTIONS_BOT = "github-actions[bot]"
BOT_NAME = "wardmote"
"""The name by which Wardmote can be mentioned everywhere."""
CHECK_NAME = "Definition of done"
WORK_WORKFLOW = ".github/workflows/wardmote-work.yml"
REVIEWS_WORKFLOW = ".github/workflows/wardmote-reviews.yml"
BRANCH_PREFIX = "wardmote/"
"""What the names of Wardmote's branches start with, unless the config says otherwise."""
COMMIT_TRAILER = "Wardmote-Tree: "
"""The trailer that marks a commit as Wardmote's. It names the commit's tree, so a person's amendment breaks it."""
LINK = "120000"
"""The mode that git gives a symbolic link."""
AFK = "afk"
"""The label of an issue that an agent can finish alone."""
HITL = "hitl"
"""The label of an issue whose work a person must approve."""

RepoName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$")]
Sha = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]


class HostKind(Enum):
    """Where a run takes place."""

    APP = "app"
    """The GitHub App, a service that many repositories share.

    Only it can run something later, or remember what it has spent.
    """
    ACTION = "action"
    TERMINAL = "terminal"


def is_check_name(context: str) -> bool:
    """Return whether a commit status has the name of Wardmote's check. GitHub ignores the case of such names."""
    return context.lower() == CHECK_NAME.lower()


def is_branch_name(name: str) -> bool:
    """Return whether git allows a branch to have this name."""
    forbidden = r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/]|[/.]$|(^|/)\.|\.lock(/|$)"
    return name not in ("", "@", "HEAD") and not re.search(forbidden, name)


def _says_something(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("it holds no words")
    return text.strip()


Text = Annotated[str, AfterValidator(_says_something)]
"""A string that must hold a letter or a digit, for a field that a model must really fill in."""


def is_empty(value: object) -> bool:
    """Return whether a value is empty, as the `exclude_if` of a field that was added after a release.

    A value that the release stored then dumps as it did, and so keeps its digest.
    """
    return not value


class Value(BaseModel):
    """Immutable data that a step can store as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """Return a copy with these fields changed. A name that is no field is an error."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}.")
        return self.model_copy(update=changes)


def _require_all(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    for field in schema["properties"].values():
        field.pop("default", None)


class Reply(BaseModel):
    """What a model must answer. It is asked for every field, and one with a default is forgiven if it is left out."""

    model_config = ConfigDict(json_schema_extra=_require_all)
