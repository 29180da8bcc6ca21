"""Settings that say which files hold tests, pointed at fewer of them or at none."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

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
    "collect_ignore_glob", "exclude",
)  # fmt: skip
_ONLY_IN = {"include": r"vite(st)?\.config", "exclude": r"vitest\.config", "spec": r"\.mocharc"}
_HOLDS_NO_TESTS = re.compile(
    r"(?i)\b(docs?|md|rst|license|readme|changelog|node_modules|dist|build|coverage|venv|git|tox|next|eggs?|setup\.py)\b"
)
_LIST = r"""\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"']++)*+\]"""
_LINES = r"[^\n]*(?:\n[ \t]++- [^\n]*|\n[ \t][^\n:=]++$)*+"
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}|([?+@*])\(([^()]*)\)")
_MOST_PATTERNS = 100
_LONGEST_PATTERN = 500
_MOST_UNCLOSED = 10  # the end of each such list is sought in all the rest of the file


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


def _setting(key: str, path: str, text: str | None) -> tuple[list[str] | None, int | None]:
    """Return a setting's values and first line, from TOML, INI, YAML, JSON, Python or JavaScript.

    The values are None if they cannot be read.
    """
    if not text or key not in text or not re.search(_ONLY_IN.get(key, ""), path):
        return [], None
    text = re.sub(r"(?m)(^|[ \t])(#|//).*", "", text)
    setting = rf"""(?m)\b{key}["']?[ \t]*(?:[:=]|\+=|\.append\(|\.extend\()[ \t]*(?:({_LIST})|({_LINES}))"""
    values: list[str] = []
    line, unclosed = None, 0
    for found in re.finditer(setting, text):
        line = line or text.count("\n", 0, found.start()) + 1
        if found[2] and found[2].startswith("["):
            unclosed += 1
        if unclosed > _MOST_UNCLOSED:
            return None, line
        values += _values(found[1] or found[2])
    return values, line


def _values(text: str) -> list[str]:
    quoted = re.findall(r"""["']([^"'\n]*)["']""", text)
    return [word for word in " ".join(quoted or [text.strip("[]")]).split() if word != "-"]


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
