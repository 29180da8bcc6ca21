"""All that the detection of one tool family is given."""

from dataclasses import dataclass

from bot.analysis.projects.ci import Workflows
from bot.analysis.projects.files import Files
from bot.analysis.projects.make import Makefile
from bot.analysis.projects.shell import Step


@dataclass(frozen=True)
class Project:
    """A project in one folder of a repository."""

    files: Files
    workflows: Workflows
    makefile: Makefile
    steps: tuple[Step, ...]
    """What CI runs in this folder, and then what the Makefile does."""
    folder: str

    @classmethod
    def at(cls, folder: str, root: Files, workflows: Workflows) -> "Project":
        files = root if folder == "." else root.under(folder)
        makefile = Makefile(files)
        return cls(files, workflows, makefile, (*workflows.commands(folder), *makefile.commands()), folder)

    def runs(self, *start: str) -> list[Step]:
        """Return the steps that begin with these words."""
        return [step for step in self.steps if (step.program, *step.words[1 : len(start)]) == start]
