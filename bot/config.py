"""A repository's `.github/wardmote.yml`."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from bot.errors import SettingsError, did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

PATH = ".github/wardmote.yml"
MAX_BYTES = 64_000


def check_model_name(name: str) -> str:
    if not re.fullmatch(r"claude-[\w.-]+|local(:.+)?|(bedrock|vertex|openai):\w[\w./:@+-]{0,200}", name):
        raise ValueError(
            "must be a Claude id such as `claude-sonnet-5-6`, `local`, `local:HUB_ID_OR_FOLDER`, "
            "`bedrock:ID`, `vertex:ID` or `openai:NAME`"
        )
    return name


def _check_folder(folder: str) -> str:
    parts = [part for part in folder.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts:
        raise ValueError("must be a folder inside the repository, such as `docs/decisions`")
    return "/".join(parts)


ModelName = Annotated[str, AfterValidator(check_model_name)]
Effort = Literal["low", "medium", "high", "xhigh", "max"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: Any) -> Any:
        """A key whose lines are all commented out reads as null."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class Limits(Section):
    cost_usd: float | None = Field(default=None, gt=0, description="The most that one run may cost.")
    calls: int | None = Field(default=None, gt=0, description="The most model calls in one run.")
    tokens: int | None = Field(default=None, gt=0, description="The most tokens in one run, in and out.")
    minutes: float | None = Field(default=None, gt=0, description="How long one run may keep calling the model.")


class Split(Section):
    approval: Literal["auto", "required"] = Field(
        default="auto", description="With `required`, `/split-prd` always shows its plan and waits for `apply`."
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
        default="docs/decisions", description="Where decision records are read and written."
    )


class Verify(Section):
    setup: str | None = Field(default=None, description="The command that installs dependencies in the sandbox.")
    typecheck: str | None = Field(default=None, description="The command that checks types.")
    test: str | None = Field(default=None, description="The command that runs the tests.")
    junit: str | None = Field(default=None, description="Where that writes JUnit XML, as in `.gitignore`.")
    minutes: float = Field(default=10, gt=0, description="How long one command may take in the sandbox.")

    @property
    def checks(self) -> dict[str, str]:
        return {name: command for name, command in (("typecheck", self.typecheck), ("test", self.test)) if command}


class Ship(Section):
    steps: int = Field(default=60, gt=0, le=500, description="The most turns that the agent takes on one issue.")
    loop_slices: int = Field(default=5, gt=0, le=100, description="The most slices that one `/ship all` starts.")
    loop_cost_usd: float = Field(default=20, gt=0, description="The most that one `/ship all` may cost.")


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
    ci_start_seconds: int = Field(
        default=60, ge=0, le=3_600, description="How long the App waits for CI to appear on a new commit."
    )
    allow_self_approval: bool = Field(
        default=False, description="Whether authors may sign off and waive their own work."
    )
    dependency_bots: list[str] = Field(
        default=["dependabot[bot]", "renovate[bot]"], description="Authors who need neither an issue nor tests."
    )
    judge_forks: bool = Field(
        default=False, description="Whether the Action asks the model about a fork's work before anyone types `/done`."
    )


class Config(Section):
    model: ModelName | None = Field(default=None, description="The model, unless the operator chose one.")
    models: list[ModelName] = Field(default_factory=list, description="More models that a comment may pick.")
    limits: Limits = Field(default_factory=Limits)
    debate: Debate = Field(default_factory=Debate)
    consensus: Consensus = Field(default_factory=Consensus)
    decide: Decide = Field(default_factory=Decide)
    split: Split = Field(default_factory=Split)
    ship: Ship = Field(default_factory=Ship)
    verify: Verify = Field(default_factory=Verify)
    done: Done = Field(default_factory=Done)


class _Loader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would silently drop a cap."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse(source: bytes) -> Config:
    """Read a config file. A mistake raises an error that names its key or line."""
    if len(source) > MAX_BYTES:
        raise SettingsError(f"`{PATH}` is larger than {MAX_BYTES:,} bytes.")
    try:
        data = yaml.load(source, _Loader)
        return Config.model_validate({} if data is None else data)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = " It holds a non-breaking space, which cannot indent." if "\u00a0".encode() in source else ""
        raise SettingsError(f"`{PATH}` is not valid YAML{line}: {error.problem}.{cause}") from None
    except yaml.YAMLError:
        raise SettingsError(f"`{PATH}` is not readable text. Save it as UTF-8.") from None
    except ValidationError as error:
        faults = "\n".join(f"- {_explain(fault)}" for fault in error.errors())
        raise SettingsError(f"`{PATH}` needs a correction:\n\n{faults}") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"`{PATH}` is not valid YAML: {error}.") from None


def keys(section: type[Section] = Config, prefix: str = "") -> dict[str, str]:
    """Every dotted key, with its description."""
    found: dict[str, str] = {}
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            found |= keys(field.annotation, f"{prefix}{name}.")
        else:
            found[prefix + name] = field.description or ""
    return found


def _explain(fault: "ErrorDetails") -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        if "." in str(fault["loc"][-1]):
            return f"`{key}` must be nested: write the part after the dot on an indented line of its own."
        if "seats" in fault["loc"][:-1]:
            return f"`{key}` is not a setting. {did_you_mean(str(fault['loc'][-1]), Seat.model_fields)}"
        known = {*keys(), *(name.rpartition(".")[0] for name in keys())} - {""}
        return f"`{key}` is not a setting. {did_you_mean(key, known)}"
    if fault["type"] == "model_type":
        return f"{f'`{key}`' if key else 'The file'} must hold `key: value` lines."
    return f"`{key}` {fault['msg'].removeprefix('Value error, ').removeprefix('Input ')}."
