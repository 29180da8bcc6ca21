"""The commands that set up and check a project, taken from what the project already does."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from bot.analysis.projects import cargo, go, jvm, make, node, python, ruby, toolchains
from bot.analysis.projects.ci import Workflows
from bot.analysis.projects.files import Files, Read
from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import ROLES, Candidate, Recipe, Role
from bot.analysis.projects.toolchains import Toolchain
from bot.config import Verify

__all__ = ["FILES", "Read", "Toolchain", "detect", "suggest", "toolchain"]

_FAMILIES = (node, python, go, cargo, jvm, ruby)
_MANIFEST = (
    r"(?!(docs?|examples?|samples?|bench\w*|tests?|vendor|third.party|website|\.\w+)/)([^/]+/){1,2}"
    r"(package\.json|pyproject\.toml|setup\.py|requirements\.txt|go\.mod|Cargo\.toml|pom\.xml|gradlew|Gemfile)"
)

FILES = (*make.FILES, *(name for family in _FAMILIES for name in family.FILES))
"""The names of the files that `suggest` needs when it is given no paths."""


def suggest(read: Read, paths: Iterable[str] = ()) -> Verify:
    """Return the likeliest commands to set up and check a project, none of which has been run."""
    return next((recipe.likeliest for recipe in detect(read, paths)), Verify())


def detect(read: Read, paths: Iterable[str] = ()) -> list[Recipe]:
    """Return the ways to set up and check a project, with the likeliest first.

    `paths` are those of all its files. Without them, its workflows are not found, nor a project in a subfolder.
    """
    project = _main_project(Files(read, paths))
    by_setup: dict[str, Recipe] = {}
    for recipe in _recipes(project):
        by_setup.setdefault(recipe.setup.command if recipe.setup else "", recipe)
    return [_in_folder(recipe, project.folder) for recipe in by_setup.values()]


def unreadable(read: Read) -> dict[str, str]:
    """Return the manifests at a project's root that cannot be parsed, each with the reason."""
    faults = {name: Files(read).fault(name) for name in ("package.json", "pyproject.toml", "Cargo.toml")}
    return {name: fault for name, fault in faults.items() if fault}


def toolchain(verify: Verify, read: Read = lambda _: None, paths: Iterable[str] = ()) -> Toolchain:
    """Return what a machine needs in order to run these commands on a project."""
    project = _main_project(Files(read, paths))
    usual = next((recipe.likeliest for recipe in _recipes(project)), Verify())
    return toolchains.needed(_commands(verify), _commands(usual), project)


def _commands(verify: Verify) -> list[str]:
    return [command for key in ("setup", *ROLES) if (command := getattr(verify, key))]


def _main_project(files: Files) -> Project:
    """Return the project at the root, or if that has no tests, the largest one in a folder that has."""
    workflows = Workflows(files)
    folders = {path.rpartition("/")[0] for path in files.matching(_MANIFEST)}
    sizes = {folder: sum(path.startswith(f"{folder}/") for path in files.paths) for folder in sorted(folders)[:50]}
    for folder in [".", *sorted(sizes, key=lambda folder: -sizes[folder])]:
        project = Project.at(folder, files, workflows)
        if any(recipe.candidates["test"] for recipe in _recipes(project)):
            return project
    return Project.at(".", files, workflows)


def _recipes(project: Project) -> list[Recipe]:
    """Return every family's recipes. Those that can test come first, and of those the language with most files."""
    families = sorted(_FAMILIES, key=lambda family: -len(project.files.matching(family.SOURCES)))
    found = [_with_make(recipe, project) for family in families for recipe in family.recipes(project)]
    return sorted([*found, *project.makefile.recipes()], key=lambda recipe: not recipe.candidates["test"])


def _with_make(recipe: Recipe, project: Project) -> Recipe:
    """Return the recipe with the Makefile's targets after its own commands.

    `make test` goes first where it only tests, and the first command came out of it anyway.
    """
    if not (tests := recipe.candidates["test"]):
        return recipe
    # A target finds the environment's programs only if it is started inside it.
    prefix = next((words for words in ("uv run --no-sync ", "poetry run ") if words in tests[0].command), "")

    def merged(role: Role) -> Iterator[Candidate]:
        targets = [target.after(prefix) for target in project.makefile.candidates(role)[:1]]
        if role == "test" and project.makefile.only_tests and ", target " in tests[0].source:
            yield from targets
        yield from (*recipe.candidates[role], *targets)

    return Recipe.of(recipe.setup, {role: merged(role) for role in ROLES}, recipe.if_missing)


def _in_folder(recipe: Recipe, folder: str) -> Recipe:
    if folder == ".":
        return recipe
    prefix = f"cd {shlex.quote(folder)} && "
    candidates = {role: tuple(one.after(prefix) for one in found) for role, found in recipe.candidates.items()}
    return replace(recipe, setup=recipe.setup and recipe.setup.after(prefix), candidates=candidates)
