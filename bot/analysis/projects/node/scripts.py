"""What the scripts of a `package.json` run in the end, and what each of those commands is for."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from bot.analysis.projects import shell
from bot.analysis.projects.shell import Step, unquoted

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_KINDS = {
    "typecheck": r"(vue-)?ts(c|go)\b.*--noEmit|(tsd|tstyche|svelte-check|attw|flow)\b"
    r"|vitest.*(typecheck\.only| typecheck)",
    "test": r"(vitest|jest|_?mocha|ava|tape?|uvu|jasmine|bnt|borp|lab|qunit|karma|c8|nyc|istanbul)\b"
    r"|(node|tsx)\b.*( --test\b|\b(vitest|jest|mocha)\b| (\./)?(tests?|spec)(/\S*|\.\w+)?$)|\S+ test\b",
    "format": r"(prettier|dprint|oxfmt|biome format)\b",
    "lint": r"(xo|(ts-|semi|neo)?standard|biome|knip|size-limit|cspell|\S*lint\S*)( |$)",
    "network": r"(npx|npm|pnpm|yarn)\b.* (audit|install|dlx)\b|(codecov|coveralls|aud)\b",
    "build": r"(tsc|tsup|tsdown|rollup|babel|esbuild|webpack|unbuild|microbundle|tshy|swc)\b|\S+ build\b",
}
_NOT_ONCE = (
    r"--(coverage([.A-Z].*)?|collectCoverage|check-coverage|100"
    r"|watch(All)?|ui|bail|(experimental-)?test-coverage.*)"
)
_MOST_DEPTH = 20
_MOST_STEPS = 100
_COVERAGE_WRAPPERS = ("nyc", "c8", "istanbul")


class Scripts:
    """A package's scripts."""

    def __init__(self, scripts: Mapping[str, object]) -> None:
        self.texts = {name: text for name, text in scripts.items() if isinstance(text, str)}
        self._known: dict[str, list[Step]] = {}

    def steps(self, name: str, within: tuple[str, ...] = ()) -> list[Step]:
        """Return the commands that running a script comes to, with its hooks and the scripts that it starts."""
        if name in within or len(within) > _MOST_DEPTH:
            return []
        if name in self._known:
            return list(self._known[name])
        found = []
        for script in (f"pre{name}", name, f"post{name}"):
            for step in shell.steps(self.texts.get(script, ""), f"package.json, script {name}"):
                started, arguments = self._started_by(step)
                for other in started:
                    inner = self.steps(other, (*within, name))
                    if inner and arguments:
                        inner[-1] = inner[-1].with_words([*inner[-1].words, *arguments])
                    found += [Step(one.words, step.source, (*step.variables, *one.variables)) for one in inner]
                if not started:
                    found.append(_direct(step))
        self._known[name] = found[:_MOST_STEPS]
        return found[:_MOST_STEPS]

    def _started_by(self, step: Step) -> tuple[list[str], list[str]]:
        """Return the scripts that a step starts, and the arguments that it passes on."""
        words = [unquoted(word) for word in step.words[1:] if not word.startswith("-")]
        if step.program in ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently"):
            patterns = [re.sub(r"^(npm|pnpm|yarn)(:| run | )", "", word) for word in words]
            return [name for pattern in patterns for name in self.texts if fnmatchcase(name, pattern)], []
        if step.program not in _MANAGERS and step.words[:2] != ("node", "--run"):
            return [], []
        name = next((word for word in words if word not in ("run", "run-script")), "")
        if step.words[:2] == ("bun", "test") or {"-r", "--recursive", "--filter", "--workspaces"} & set(step.words):
            return [], []
        if name and name in self.texts:
            rest = step.words[[unquoted(word) for word in step.words].index(name) + 1 :]
            return [name], [word for word in rest if word not in ("--", "--silent", "-s")]
        if prefix := re.fullmatch(r"/\^([\w:-]+)(\.[*+])?\$?/", name):  # pnpm takes a regular expression
            return [other for other in self.texts if other.startswith(prefix[1])], []
        return [], []


def kind(step: Step) -> str:
    """Return what a command is for: a role, `build`, `network` or `other`."""
    text = " ".join([step.program, *step.words[1:]])
    if re.match(r"(nyc|c8|istanbul) (report|check-coverage)|(rm|rimraf|echo|mkdir|cp|cd)\b", text):
        return "lint" if step.program in _COVERAGE_WRAPPERS else "other"
    return next((name for name in _KINDS if re.match(_KINDS[name], text) and _fits(name, text)), "other")


def _fits(kind: str, text: str) -> bool:
    """Return False for a linter whose first argument is the folder `test`, which looks like a test command."""
    return kind != "test" or not any(re.match(_KINDS[other], text) for other in ("format", "lint"))


def once(step: Step, scripts: Scripts) -> Iterator[Step]:
    """Yield a test command without coverage, watching or stopping at the first failure, unless it cannot fail."""
    if {"--test-only", "--updateSnapshot", "--update-snapshots", "--update"} & set(step.words):
        return
    if step.program in _COVERAGE_WRAPPERS:
        starts = (
            index
            for index, word in enumerate(step.words[1:], 1)
            if word in (*_MANAGERS, "node", "tsx") or re.fullmatch(_KINDS["test"].partition("|(node")[0], word)
        )
        if start := next(starts, None):
            inner = Scripts({**scripts.texts, "": step.with_words(step.words[start:]).command()}).steps("")
            for one in inner:
                if kind(one) == "test" and one.program not in _COVERAGE_WRAPPERS:
                    yield from once(Step(one.words, step.source, one.variables), scripts)
            return
    words = step.without(_NOT_ONCE, valued="--coverage(-exclude)?" if step.program == "bnt" else "(?!)").words
    if words[:2] == ("react-scripts", "test") and "--watchAll=false" not in words:
        words = (*words, "--watchAll=false")
    yield step.with_words(
        ["vitest", "run", *words[2:]] if words[:2] in (("vitest", "watch"), ("vitest", "dev")) else words
    )


def _direct(step: Step) -> Step:
    """Return a step that runs a dependency's program through a package manager, as that program's own command."""
    if found := re.match(r"(npx|pnpm exec|yarn (run|exec)|yarn|pnpm) (?=\w)", step.text):
        inner = step.with_words(step.words[len(found[0].split()) :])
        if kind(inner) not in ("other", "network") and inner.program not in ("run", "workspaces", "recursive"):
            return inner
    return step
