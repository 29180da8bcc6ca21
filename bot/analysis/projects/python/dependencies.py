"""The dependencies that a Python project declares, and which of them its checks need."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from bot.analysis.projects.files import Files, at, items, strings, table
from bot.analysis.projects.shell import UNKNOWN, Step, unquoted

REQUIREMENTS = (
    *("requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt"),
    *("requirements-test.txt", "test-requirements.txt"),
)
TESTS = re.compile(r"(py)?test(s|ing)?")
CHECKS = re.compile(r"typ(e|es|ing|e.?check(ing)?)|mypy|pyright|lint(ing|ers?)?|style|format(ting)?")
DEVELOPMENT = re.compile(r"dev(el(op(ment)?)?)?|ci")

_NOT_FOR_CHECKS = re.compile(
    r"(pip|wheel|build|twine|uv|poetry|pipx|pipenv|pdm|hatch|virtualenv|tox|nox|pre-commit|prek|codecov|coveralls)(-.*)?"
)


@dataclass
class Needs:
    """What to install beside the project itself."""

    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    """The paths of requirements files."""
    packages: list[str] = field(default_factory=list)

    def __add__(self, other: "Needs") -> "Needs":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Needs(*(list(dict.fromkeys([*own, *more])) for own, more in pairs))

    def __bool__(self) -> bool:
        return any(vars(self).values())


def name_of(requirement: str) -> str:
    """Return the normalised name of the package that a requirement asks for."""
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0]).lower()


class Dependencies:
    """A project's extras, dependency groups and requirements files, each with the requirements that it holds."""

    def __init__(self, files: Files) -> None:
        self._files = files
        pyproject = files.toml("pyproject.toml")
        poetry = table(pyproject, "tool", "poetry")
        # A `pyproject.toml` beside a requirements file may hold nothing but the settings of tools.
        is_declared = files.has("setup.py") or poetry or {"project", "build-system"} & set(pyproject)
        is_refused = False in (poetry.get("package-mode"), at(pyproject, "tool", "uv", "package"))
        self.is_package = bool(is_declared or (pyproject and not files.has("requirements.txt"))) and not is_refused
        self.own = strings(pyproject, "project", "dependencies")
        self.extras = dict(_setup_extras(files))
        for name, listed in (table(poetry, "extras") | table(pyproject, "project", "optional-dependencies")).items():
            self.extras[name] = strings(listed)
        self.standard_groups = table(pyproject, "dependency-groups")
        self.groups = {name: self._group(name) for name in self.standard_groups}
        others = {name: _from_poetry(table(group, "dependencies")) for name, group in table(poetry, "group").items()}
        others |= {
            name: strings(listed) for name, listed in table(pyproject, "tool", "pdm", "dev-dependencies").items()
        }
        development = [
            *_from_poetry(table(poetry, "dev-dependencies")),
            *strings(pyproject, "tool", "uv", "dev-dependencies"),
        ]
        for name, listed in [*others.items(), ("dev", development)]:
            if listed:
                self.groups[name] = [*self.groups.get(name, []), *listed]
        found = files.matching(r"((tests?|ci)/)?[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt")
        self.requirements = found or [path for path in REQUIREMENTS if files.has(path)]

    def named(self, purpose: re.Pattern[str]) -> Needs:
        """Return the extras, groups and requirements files whose names say that they have this purpose."""
        return Needs(
            extras=list(filter(purpose.fullmatch, self.extras)),
            groups=list(filter(purpose.fullmatch, self.groups)),
            requirements=[path for path in self.requirements if purpose.fullmatch(_purpose(path))],
        )

    def asked_by(self, installs: Iterable[Step]) -> Needs:
        """Return what these arguments to `pip install` ask for, as far as the project has it."""
        needs = Needs()
        for step in installs:
            needs.groups += [name for name in step.values("--group") if name in self.groups]
            needs.requirements += [
                path.removeprefix("./") for path in step.values("-r|--requirement") if self._files.has(path)
            ]
            rest = step.without(
                "-[^e].*|-e", valued="--group|-[rcif]|--(requirement|constraint|python|.*-(url|binary))"
            )
            for word in map(unquoted, rest.words):
                if own := re.fullmatch(r"(?:-e ?)?\./?\[(.*)\]", word):
                    needs.extras += [name for name in re.findall(r"[\w.-]+", own[1]) if name in self.extras]
                elif re.fullmatch(f"[A-Za-z][^$/{UNKNOWN}]*", word) and not _NOT_FOR_CHECKS.fullmatch(name_of(word)):
                    needs.packages.append(word)
        return Needs() + needs

    def listed(self, needs: Needs) -> list[str]:
        """Return the requirements that installing these needs asks for by name."""
        return [
            *self.own,
            *(one for name in needs.extras for one in self.extras[name]),
            *(one for name in needs.groups for one in self.groups[name]),
            *(one for path in needs.requirements for one in self._file(path)),
            *needs.packages,
        ]

    def requirement(self, package: str) -> str | None:
        """Return the project's own requirement for a package, or the version that its pre-commit hook has."""
        everything = Needs(list(self.extras), list(self.groups), self.requirements)
        if found := next((one for one in self.listed(everything) if name_of(one) == package), None):
            return found
        for hook in items(self._files.yaml(".pre-commit-config.yaml"), "repos"):
            if re.search(rf"/(mirrors-)?{package}(-pre-commit(-mirror)?)?(\.git)?$", str(at(hook, "repo"))):
                # A frozen hook has a commit, and its version in a comment.
                line = re.search(rf"{re.escape(str(at(hook, 'rev')))}.*", self._files.text(".pre-commit-config.yaml"))
                version = re.search(r"\d+(\.\d+)+", line[0]) if line else None
                return f"{package}=={version[0]}" if version else package
        return None

    def _group(self, name: str) -> list[str]:
        """Return the requirements of a group, and those of each group that it includes, once."""
        names, seen = [name], {name}
        for group in names:
            for entry in items(self.standard_groups, group):
                included = [other for other in strings(entry, "include-group") if other not in seen]
                seen.update(included)
                names += included
        return [one for group in names for one in strings(self.standard_groups, group)]

    def _file(self, path: str, depth: int = 0) -> Iterator[str]:
        for line in self._files.text(path).split("\n"):
            if (included := re.match(r"-r\s*([\w./-]+)", line)) and depth < 3:
                beside = path[: path.rfind("/") + 1] + included[1]
                yield from self._file(beside, depth + 1) if self._files.has(beside) else ()
            elif re.match("[A-Za-z]", line):
                yield re.split(r"\s+[#\\]|\s+--", line)[0].strip()

    def has_hashes(self, path: str) -> bool:
        """Return whether a requirements file has hashes, with which pip installs nothing else in the same run."""
        return "--hash" in self._files.text(path)

    @property
    def main(self) -> Needs:
        """The requirements files that have no special purpose."""
        return Needs(requirements=[path for path in self.requirements if _purpose(path) in ("", "base")])


def _purpose(path: str) -> str:
    return re.sub(r"requirements|\.txt$", "", path).strip("/._-")


def _from_poetry(dependencies: dict[str, object]) -> list[str]:
    """Return Poetry's dependencies as requirements. Only an exact version, or a caret's major one, is kept."""
    found = []
    for name, wanted in dependencies.items():
        version = str(at(wanted, "version") or wanted)
        if re.fullmatch(r"\d+(\.\d+)+", version):
            found.append(f"{name}=={version}")
        elif caret := re.fullmatch(r"\^([1-9]\d*)[\d.]*", version):
            found.append(f"{name}=={caret[1]}.*")
        else:
            found.append(name)
    return found


def _setup_extras(files: Files) -> Iterator[tuple[str, list[str]]]:
    for name, listed in files.ini("setup.cfg").get("options.extras_require", {}).items():
        yield name, listed.strip().split("\n")
    try:
        module = ast.parse(files.text("setup.py"))
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(module):
        if isinstance(node, ast.keyword | ast.Assign) and isinstance(node.value, ast.Dict):
            target = node.arg if isinstance(node, ast.keyword) else ast.unparse(node.targets[0])
            if "extra" in str(target).lower():
                for key, value in zip(node.value.keys, node.value.values, strict=True):
                    if isinstance(key, ast.Constant):
                        yield (
                            str(key.value),
                            [str(one.value) for one in ast.walk(value) if isinstance(one, ast.Constant)],
                        )
