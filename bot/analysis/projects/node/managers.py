"""How npm, pnpm, Yarn and Bun install a project.

The set-up installs the manager itself, at the project's version, into the sandbox's home. So only Node is needed
outside, and no later command has to download one, as Corepack's shims would.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.analysis.projects.files import at
from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import Candidate

_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_NPM_LOCKS = ("package-lock.json", "npm-shrinkwrap.json")
FILES = (*_LOCKS, *_NPM_LOCKS, ".yarnrc.yml")

_PNPM_BY_LOCK = {"5": "7", "6": "8"}
_VERSION = r"\d+(\.\d+){0,2}(-[\w.]+)?"


@dataclass(frozen=True)
class Install:
    """One way to install the dependencies, and the manager that runs scripts after it."""

    setup: Candidate
    manager: str

    @property
    def run(self) -> str:
        """The words before a script's name."""
        return f"{self.manager} run "

    @property
    def execute(self) -> str:
        """The words before a dependency's program. Under Yarn, there may be no `node_modules` for npx to look in."""
        return "yarn run " if self.manager == "yarn" else "npx "


def manager(project: Project) -> tuple[str, str]:
    """Return the project's package manager, and the npm package of it at the project's version."""
    files, package = project.files, project.files.json("package.json")
    engine = at(package, "devEngines", "packageManager")
    declared = str(package.get("packageManager") or f"{at(engine, 'name')}@{at(engine, 'version')}")
    pinned = re.match(rf"(npm|pnpm|yarn|bun)@[\^~]?({_VERSION})?", declared)
    locked = [name for lock, name in _LOCKS.items() if files.has(lock)]
    if files.has(*_NPM_LOCKS) and not any(project.runs(name) for name in locked):
        locked = []
    name = pinned[1] if pinned else next(iter(locked), "npm")
    version = pinned[2] if pinned else None
    if name == "pnpm" and not version:
        in_ci = [one for one in project.workflows.inputs("pnpm/action-setup", "version") if re.fullmatch(_VERSION, one)]
        lock = re.search(r"lockfileVersion: '?(\d+)", files.text("pnpm-lock.yaml"))
        version = in_ci[0] if in_ci else _PNPM_BY_LOCK.get(lock[1] if lock else "", "10")
    if name == "yarn":
        # Yarn 1 hands over to a release that the project has committed.
        if "yarnPath" in files.text(".yarnrc.yml"):
            return name, "yarn@1"
        version = version or ("4" if "__metadata:" in files.text("yarn.lock") else "1")
        if version.partition(".")[0] != "1":  # npm does not have every patch release of the later ones
            return name, "@yarnpkg/cli-dist@" + ".".join(version.split(".")[:2])
    return name, f"{name}@{version}" if version else name


def installs(project: Project) -> Iterator[Install]:
    """Yield the ways to install a project, from the most faithful to the most forgiving."""
    files = project.files
    name, package = manager(project)
    source = next((lock for lock in _LOCKS if _LOCKS[lock] == name and files.has(lock)), "package.json")

    def by(package: str, command: str) -> Install:
        return Install(Candidate(f"npm install -g --prefix ~/.local {package} && {command}", source), name)

    if name == "pnpm":
        yield by(package, "pnpm install")
        yield by(package, "pnpm install --no-frozen-lockfile --ignore-scripts")
        if re.match(r"pnpm@(1[1-9]|[2-9]\d)", package):  # which needs Node 22 or later
            stay = "echo manage-package-manager-versions=false >> ~/.npmrc"
            yield by("pnpm@10", f"{stay} && pnpm install --no-frozen-lockfile --config.engine-strict=false")
    elif name == "yarn" and ("cli-dist" in package or files.has(".yarnrc.yml")):
        yield by(package, "yarn install")
        yield by(re.sub(r"\.\d+$", "", package), "yarn install --no-immutable")
        yield by(package, "yarn install --no-immutable --mode=skip-build")
    elif name == "yarn":
        yield by(package, "yarn install --frozen-lockfile")
        yield by(package, "yarn install --ignore-engines --ignore-scripts")
    elif name == "bun":
        yield by(package, "bun install")
    elif lock := next((lock for lock in _NPM_LOCKS if files.has(lock)), None):
        yield Install(Candidate("npm ci", lock), "npm")
    if name == "npm":
        yield Install(Candidate("npm install", "package.json"), "npm")
    yield Install(Candidate("npm install --force --ignore-scripts", "package.json"), "npm")
