"""The keys of the config."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer

from bot.config.base import Effort, ModelName, Names, Section
from bot.config.placement import checked_labels, checked_logins
from bot.config.triage import Triage
from bot.domain import BRANCH_PREFIX, is_branch_name


def _check_folder(folder: str) -> str:
    parts = [part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts:
        raise ValueError("must be a folder inside the repository, such as `docs/decisions`")
    return "/".join(parts)


def _check_mention(name: str) -> str:
    name = name.strip().lower().removeprefix("@").removesuffix("[bot]")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,38}", name):
        raise ValueError("must be one name of letters, digits and hyphens, such as `shop-bot`")
    return name


def _check_branch(name: str) -> str:
    if not is_branch_name(name):
        raise ValueError("must be the name of a branch, such as `develop`")
    return name


def _check_prefix(prefix: str) -> str:
    ended = prefix if prefix.endswith(("/", "-", "_")) else f"{prefix}/"
    if not (re.fullmatch(r"[A-Za-z0-9_./-]{2,100}", ended) and is_branch_name(f"{ended}issue-1")):
        raise ValueError("must be the start of a branch's name, such as `feature/` or `bot-`")
    return ended


def _as_title(title: object) -> object:
    if isinstance(title, int | float):  # `1.10` has become 1.1 by now
        raise ValueError("is read by YAML as a number, or as yes or no. Put it in quotes")
    return title


class Limits(Section):
    cost_usd: float | None = Field(default=None, gt=0, description="The most that one run may cost.")
    calls: int | None = Field(default=None, gt=0, description="The most model calls in one run.")
    tokens: int | None = Field(default=None, gt=0, description="The most tokens in one run, in and out.")
    minutes: float | None = Field(default=None, gt=0, description="How long one run may keep calling the model.")


class Split(Section):
    approval: Literal["auto", "required"] = Field(
        default="auto", description="With `required`, `/split-prd` always shows its plan and waits for `apply`."
    )
    milestone: Annotated[str, BeforeValidator(_as_title)] | None = Field(
        default=None, description="The title of the milestone for slices whose PRD is in none."
    )
    assignees: Annotated[Names, AfterValidator(checked_logins)] = Field(
        default_factory=list, description="Who is assigned to new slices. `@me` is whoever splits the PRD."
    )
    labels: Annotated[Names, AfterValidator(checked_labels)] = Field(
        default_factory=list, description="Labels for every new slice, beside Wardmote's own."
    )


class Seat(Section):
    """One agent of a panel."""

    name: str = Field(default="", max_length=60)
    stance: str = Field(default="", max_length=1_000)
    persona: str = Field(default="", max_length=1_000)
    model: ModelName | None = None
    effort: Effort | None = None


class Debate(Section):
    seats: list[Seat] | None = Field(default=None, min_length=2, max_length=5, description="The debaters, from 2 to 5.")
    effort: Effort | None = Field(default=None, description="For each debater whose seat names none.")


class Consensus(Section):
    agents: int | None = Field(default=None, ge=3, le=9, description="How many may vote: 5, or else one for each seat.")
    seats: list[Seat] | None = Field(default=None, min_length=3, max_length=9, description="The voters, from 3 to 9.")
    effort: Effort | None = Field(default=None, description="For each voter whose seat names none.")


class Decide(Section):
    folder: Annotated[str, AfterValidator(_check_folder)] = Field(
        default="docs/decisions",
        description="Where decision records are read and written. By default, the folder that already holds some.",
    )

    @property
    def chosen_folder(self) -> str | None:
        """The folder that the config names, or None if it leaves Wardmote to find one."""
        return self.folder if "folder" in self.model_fields_set else None

    @model_serializer(mode="wrap", when_used="json")
    def _as_chosen(self, serialise: SerializerFunctionWrapHandler) -> Any:
        """Leave out a folder that nobody chose, which would otherwise count as chosen once a step has stored it."""
        return serialise(self) if self.chosen_folder else {}


class Verify(Section):
    setup: str | None = Field(default=None, description="The command that installs dependencies in the sandbox.")
    typecheck: str | None = Field(default=None, description="The command that checks types.")
    test: str | None = Field(default=None, description="The command that runs the tests.")
    lint: str | None = Field(default=None, description="The linter that `/ship` must pass before it proposes.")
    format: str | None = Field(
        default=None, description="The formatter, or its check, that `/ship` runs before it proposes."
    )
    junit: str | None = Field(default=None, description="Where that writes JUnit XML, as in `.gitignore`.")
    minutes: float = Field(default=10, gt=0, description="How long one command may take in the sandbox.")

    @property
    def checks(self) -> dict[str, str]:
        """The typecheck and test commands that are set, by name."""
        return {name: command for name, command in (("typecheck", self.typecheck), ("test", self.test)) if command}


class Ship(Section):
    steps: int = Field(default=60, gt=0, le=500, description="The most turns that the agent takes on one issue.")
    loop_slices: int = Field(default=5, gt=0, le=100, description="The most slices that one `/ship all` starts.")
    loop_cost_usd: float = Field(default=20, gt=0, description="The most that one `/ship all` may cost.")
    base: Annotated[str, AfterValidator(_check_branch)] | None = Field(
        default=None, description="The branch that `/ship` starts from and proposes to. By default, the default branch."
    )
    revisions: int = Field(
        default=2, ge=0, le=2, description="How often it revises one pull request without being asked. 0 is never."
    )
    revise_on: list[Literal["ci", "review"]] = Field(
        default=["ci", "review"], description="What starts such a revision: failed CI, and a request for changes."
    )


# YAML reads a bare `off` as false.
Level = Annotated[
    Literal["block", "warn", "off"] | None, BeforeValidator(lambda level: "off" if level is False else level)
]


class Rules(Section):
    criteria: Level = Field(default=None, description="The issue's acceptance criteria are met.")
    ci: Level = Field(default=None, description="Typecheck and tests pass.")
    logic_needs_tests: Level = Field(default=None, description="Logic comes with tests.")
    weakening: Level = Field(default=None, description="No test or gate was weakened.")
    hitl: Level = Field(default=None, description="A person approves the work on a `hitl` issue.")
    skills: Level = Field(default=None, description="The skills that it touches pass the linter.")
    proof: Level = Field(default="off", description="New tests fail on the base and pass on the head. Off by default.")


class Done(Section):
    rules: Rules = Field(default_factory=Rules)
    logic_paths: list[str] = Field(
        default_factory=list, description="The paths that hold logic, as in `.gitignore`. By default, all source files."
    )
    require_issue: bool = Field(default=False, description="Whether work without an issue is not done.")
    mode: Literal["enforce", "advisory"] = Field(
        default="enforce", description="With `advisory`, the check reports and never fails."
    )
    checks: list[str] = Field(
        default_factory=list, description="The jobs, statuses or workflows that must pass. By default, all of CI."
    )
    ci_start_seconds: int = Field(default=60, ge=0, le=3_600, description="How long CI has to appear on a new commit.")
    allow_self_approval: bool = Field(
        default=False, description="Whether authors may sign off and waive their own work."
    )
    dependency_bots: list[str] = Field(
        default=["dependabot[bot]", "renovate[bot]"], description="Authors who need neither an issue nor tests."
    )
    judge_forks: bool = Field(
        default=False,
        description="Whether the Action asks the model about a fork's or outsider's work before anyone types `/done`.",
    )


class Config(Section):
    model: ModelName | None = Field(default=None, description="The model, unless the operator chose one.")
    models: list[ModelName] = Field(default_factory=list, description="More models that a comment may pick.")
    fallback_model: ModelName | None = Field(
        default=None, description="The model to ask when one of the same provider refuses."
    )
    responder: Literal["auto", "app", "action"] = Field(
        default="auto",
        description="Who answers if both are installed. With `auto`, the Action wherever its workflow is.",
    )
    language: str | None = Field(
        default=None,
        min_length=2,
        max_length=60,
        description="The language that models write in, such as `German`. By default, that of the question.",
    )
    mention: Annotated[str, AfterValidator(_check_mention)] | None = Field(
        default=None, description="A name that Wardmote answers to, beside `@wardmote` and the App's own."
    )
    branch_prefix: Annotated[str, AfterValidator(_check_prefix)] = Field(
        default=BRANCH_PREFIX,
        description="What the branches of `/ship`, `/decide`, `/write-prd` and `/skill` start with.",
    )
    limits: Limits = Field(default_factory=Limits)
    debate: Debate = Field(default_factory=Debate)
    consensus: Consensus = Field(default_factory=Consensus)
    decide: Decide = Field(default_factory=Decide)
    split: Split = Field(default_factory=Split)
    ship: Ship = Field(default_factory=Ship)
    verify: Verify = Field(default_factory=Verify)
    done: Done = Field(default_factory=Done)
    triage: Triage = Field(default_factory=Triage)
