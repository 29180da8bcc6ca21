"""Settings that say which files hold tests, pointed at fewer of them or at none."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from bot.commands.done.rules.settings import for_tests, setting
from bot.commands.done.snapshot import File, Finding

_PYTHON = ("test_a.py", "a_test.py")
_SCRIPTS = tuple(f"a.{kind}.{suffix}" for kind in ("test", "spec") for suffix in ("js", "ts", "jsx", "tsx", "mjs"))
_USUAL_FOLDERS = ("", "tests/", "test/", "testing/", "spec/", "src/", "lib/", "app/", "__tests__/", "src/__tests__/")
# Each setting, with names that it is expected to select.
_SELECTS = {
    "testpaths": _PYTHON,
    "python_files": (*_PYTHON, "tests.py"),
    "python_functions": ("test_a",),
    "python_classes": ("TestA", "ATest", "ATests"),
    "testMatch": _SCRIPTS,
    "roots": _SCRIPTS,
    "include": _SCRIPTS,
    "spec": _SCRIPTS,
}
_FOLDERS = ("testpaths", "roots")
_EXCLUDES = (
    "paths-ignore", "testPathIgnorePatterns", "coveragePathIgnorePatterns", "norecursedirs", "collect_ignore",
    "collect_ignore_glob", "exclude", "modulePathIgnorePatterns", "testIgnore", "ignore",
)  # fmt: skip
_ONLY_IN = {
    "include": r"vite(st)?\.config",
    "exclude": r"vite(st)?\.config|\.mocharc",
    "spec": r"\.mocharc",
    "ignore": r"\.mocharc",
    "roots": r"jest|package\.json",
}
_HOLDS_NO_TESTS = re.compile(
    r"(?i)\b(docs?|md|rst|license|readme|changelog|node_modules|dist|build|coverage|venv|git|tox|next|eggs?|setup\.py)\b"
)
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}|([?+@*])\(([^()]*)\)")
_MOST_PATTERNS = 100
_LONGEST_PATTERN = 500


def narrowed_selection(gates: Sequence[File], files: Sequence[File]) -> Iterator[Finding]:
    """Yield a warning for each setting, such as `testpaths`, that now leaves out files that were checked."""
    moved = [file.path for file in files if file.is_test and file.path != file.change.old_path]
    for key in (*_SELECTS, *_EXCLUDES, "testRegex"):
        # A setting may move from one file to another.
        earlier = {file.path: _setting(key, file.change.old_path, file.change.before)[0] or [] for file in gates}
        anywhere = [value for values in earlier.values() for value in values]
        for file in gates:
            now, line = _setting(key, file.path, file.change.after)
            is_new_part = file.change.before is None and "/" in file.path and not file.path.endswith("conftest.py")
            if not line or is_new_part:
                continue
            were = earlier[file.path] or anywhere
            if now is None:
                message = f"`{key}` has too many unclosed lists to be read, so it may leave out files."
            elif now != were and _is_narrower(key, were, now, moved):
                message = f"`{key}` now leaves out files that were checked."
            else:
                continue
            yield Finding(kind="config-loosened", severity="warn", path=file.path, line=line, message=message)


def selects(config_path: str, text: str | None, path: str) -> bool:
    """Return False if a config's settings for the language of a test file do not take that file in."""
    folder = config_path.rpartition("/")[0]
    keys = ("testpaths", "python_files") if path.endswith(".py") else ("testMatch", "roots", "include", "spec")
    if not re.search(r"\.(py|[cm]?[jt]sx?)$", path) or not path.startswith(folder):
        return True
    names = [path.removeprefix(folder).lstrip("/"), path.rpartition("/")[2]]
    found = ((key, _setting(key, config_path, text)[0]) for key in keys)
    return all(_selected(_patterns(values, key in _FOLDERS), names) for key, values in found if values)


def _setting(key: str, path: str, text: str | None) -> tuple[list[str] | None, int | None]:
    if not text or key not in text or not re.search(_ONLY_IN.get(key, ""), path):
        return [], None
    return setting(key, for_tests(path, text))


def _is_narrower(key: str, were: list[str], now: list[str], moved: list[str]) -> bool:
    if key in _EXCLUDES:
        return any(not _HOLDS_NO_TESTS.search(value) for value in set(now) - set(were))
    if key == "testRegex":
        return not any(re.search("(?i)test|spec", value) for value in now)
    old, new = (_patterns(values, key in _FOLDERS) for values in (were, now))
    if _selected(new, moved):
        return False
    folders = {*_USUAL_FOLDERS, *(pattern.partition("*")[0].rpartition("/")[0] + "/" for pattern in old)}
    probes = [folder + name for folder in folders for name in _SELECTS[key]]
    had, has = _selected(old, probes), _selected(new, probes)
    return bool(had - has) if had else bool(were and set(were) - set(now)) or not has


def _selected(patterns: list[str], paths: list[str]) -> set[str]:
    return {path for path in paths if any(fnmatchcase(path, pattern) for pattern in patterns)}


def _patterns(values: list[str], are_folders: bool) -> list[str]:
    """Return the values as patterns for `fnmatch`, which has no alternatives and whose `*` crosses folders.

    Those past the limits select nothing, so they can raise a warning and cannot prevent one.
    """
    short = [value for value in values[:_MOST_PATTERNS] if len(value) <= _LONGEST_PATTERN]
    waiting = [re.sub(r"^(<rootDir>|\.)(/|$)", "", value) for value in short]
    patterns: list[str] = []
    while waiting and len(patterns) < _MOST_PATTERNS:
        value = waiting.pop()
        if found := _ALTERNATIVES.search(value):
            options = re.split("[,|]", found[1] or found[3] or "")
            if found[2] in ("?", "*"):
                options.append("")
            waiting += [value[: found.start()] + option + value[found.end() :] for option in options]
        else:
            folder = f"{value.rstrip('/')}/*".lstrip("/")
            patterns.append((folder if are_folders else value).replace("**/", "*"))
    return patterns
