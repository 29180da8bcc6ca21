"""The skills that are there already, and where a new one goes: a pull request, or the user's disk."""

from dataclasses import dataclass, field
from pathlib import Path

from bot.command import Context
from bot.commands.skill import Scope
from bot.domain import BRANCH_PREFIX
from bot.errors import UsageError
from bot.formats import skills
from bot.formats.skills import ENTRY, HOME, Skill
from bot.services import skill_files
from bot.services.durable.steps import step_named
from bot.services.skill_files import CommittedSkills, SkillFiles, SkillsOnDisk
from bot.text.markers import PullMarker
from bot.text.secrets import redact

BRANCH = f"{BRANCH_PREFIX}skill-"
"""What a skill's branch starts with, unless the config gives another prefix."""


@dataclass
class Library:
    """The existing skills of a repository, a checkout or the user's home folder."""

    ctx: Context
    source: SkillFiles
    skills: dict[str, Skill] = field(default_factory=dict)
    """The skills that can be read, by the names of their folders."""
    broken: dict[str, str] = field(default_factory=dict)
    """The reason for each `SKILL.md` that cannot be read, by the name of its folder."""
    proposed: dict[str, str] = field(default_factory=dict)
    """The branch of each skill that waits in a pull request of Wardmote's."""

    @classmethod
    async def open(cls, ctx: Context, scope: Scope = Scope.PROJECT) -> "Library":
        """Read the skills from disk if the run has only a checkout, or else from the default branch."""
        if ctx.repo and scope is Scope.USER:
            raise UsageError("`--repo` opens a pull request, so it cannot go with `--scope user`.")
        if ctx.checkout and not ctx.repo:
            library = cls(ctx, SkillsOnDisk(Path.home() if scope is Scope.USER else ctx.checkout.root))
        elif commit := await ctx.step(ctx.github.commit):
            library = cls(ctx, CommittedSkills(ctx.github.reader, commit))
        else:
            raise UsageError("The repository has no commit yet.")
        for name, text in (await ctx.step(library._entries)).items():
            library._note(name, text)
        return library

    @property
    def names(self) -> list[str]:
        """The sorted names of all the skills, broken ones included."""
        return sorted({*self.skills, *self.broken})

    async def with_proposals(self) -> "Library":
        """Add the skills that wait in Wardmote's open pull requests, and return this library.

        A second request then revises the open pull request, and opens no rival.
        """
        if (repo := self.ctx.repo) is None:
            return self
        for pull in await self.ctx.step(repo.proposals.all_open):
            marker = PullMarker.read(pull.body) if "skill-" in pull.branch else None
            is_skill = marker is not None and any(path.startswith(f"{HOME}/") for path in marker.files)
            is_wardmotes = is_skill and await self.ctx.step(repo.vouches, pull.author)
            for folder in marker.files[:1] if marker and is_wardmotes else ():
                self.proposed[name := folder.rpartition("/")[2]] = pull.branch
                self._note(name, (await self.files(name)).get(ENTRY) or "")
        return self

    async def files(self, name: str) -> dict[str, str | None]:
        """Return a skill's files by path, from the branch of its open pull request if it has one."""
        return await self.ctx.step(self._files, name, self.proposed.get(name))

    @step_named("_entries")
    async def _entries(self) -> dict[str, str]:
        return {name: redact(text) for name, text in (await skill_files.entries(self.source)).items()}

    @step_named("_files")
    async def _files(self, name: str, branch: str | None) -> dict[str, str | None]:
        tip = await self.ctx.github.commit(branch) if branch else None
        source = CommittedSkills(self.ctx.github.reader, tip) if tip else self.source
        return await skill_files.files(source, f"{HOME}/{name}")

    def _note(self, name: str, text: str) -> None:
        try:
            self.skills[name] = skills.read(text)
        except skills.Malformed as error:
            self.broken[name] = str(error)
