"""What detection proposes: ways to set a project up, each with the commands to try after it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from bot.config import Verify

Role = Literal["test", "typecheck", "lint", "format"]
ROLES: tuple[Role, ...] = ("test", "typecheck", "lint", "format")


@dataclass(frozen=True)
class Candidate:
    """A command that may do a job, and where in the project it came from."""

    command: str
    source: str

    def after(self, prefix: str) -> "Candidate":
        """Return the candidate with this text before its command."""
        return replace(self, command=prefix + self.command)


@dataclass(frozen=True)
class Recipe:
    """One way to set a project up, and the commands that may work after it, with the likeliest first."""

    setup: Candidate | None
    candidates: Mapping[Role, tuple[Candidate, ...]]
    if_missing: str = ""
    """A program. The recipe is worth trying only on a machine that lacks it."""

    @classmethod
    def of(
        cls, setup: Candidate | None, candidates: Mapping[Role, Iterable[Candidate]], if_missing: str = ""
    ) -> "Recipe":
        """Return a recipe that has every role, and each command once."""
        return cls(setup, {role: _distinct(candidates.get(role, ())) for role in ROLES}, if_missing)

    @classmethod
    def configured(cls, verify: Verify, source: str) -> "Recipe":
        """Return the recipe that holds just the commands of a config."""
        commands = {role: [Candidate(command, source)] for role in ROLES if (command := getattr(verify, role))}
        return cls.of(Candidate(verify.setup, source) if verify.setup else None, commands)

    @property
    def likeliest(self) -> Verify:
        """The set-up, and the first candidate of each role."""
        first = {role: found[0].command for role, found in self.candidates.items() if found}
        return Verify.model_validate({"setup": self.setup and self.setup.command, **first})


def _distinct(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    by_command: dict[str, Candidate] = {}
    for candidate in candidates:
        by_command.setdefault(candidate.command, candidate)
    return tuple(by_command.values())
