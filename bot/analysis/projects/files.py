"""A project's files, read forgivingly: one that is missing or malformed says nothing."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import yaml

Read = Callable[[str], str | None]
"""A function that returns a file's text, or None if there is no such file."""


class Files:
    """The files of a project, by their paths from its root."""

    def __init__(self, read: Read, paths: Iterable[str] = ()) -> None:
        self._read = read
        self.paths = sorted(paths)
        """Every file's path. It is empty where only files of known names can be read."""
        self._entries = {path[: end.start()] for path in self.paths for end in re.finditer("/|$", path)}

    def under(self, folder: str) -> "Files":
        """Return the files of the project in a folder of this one."""
        paths = [path.removeprefix(f"{folder}/") for path in self.paths if path.startswith(f"{folder}/")]
        return Files(lambda path: self._read(f"{folder}/{path}"), paths)

    def has(self, *paths: str) -> bool:
        """Return whether any of these files or folders exists."""
        if self.paths:
            return any(path.removeprefix("./").rstrip("/") in self._entries for path in paths)
        return any(self._read(path) is not None for path in paths)

    def matching(self, pattern: str) -> list[str]:
        """Return the paths that this regular expression matches whole."""
        return list(filter(re.compile(pattern).fullmatch, self.paths))

    def text(self, path: str) -> str:
        return (self._read(path) or "").removeprefix("\ufeff").replace("\r\n", "\n")

    def fault(self, path: str) -> str:
        """Return why a JSON or TOML file cannot be parsed, or "" if it can, or is missing."""
        try:
            if self._read(path) is not None:
                (json.loads if path.endswith(".json") else tomllib.loads)(self.text(path))
        except (ValueError, RecursionError) as error:
            return str(error)
        return ""

    def toml(self, path: str) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            return tomllib.loads(self.text(path))
        return {}

    def json(self, path: str) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            return table(json.loads(self.text(path)))
        return {}

    def yaml(self, path: str) -> dict[str, Any]:
        """Return a YAML file with every value as text, so that `3.10` keeps its zero and `on` stays a word."""
        with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
            return table(yaml.load(self.text(path), yaml.BaseLoader))
        return {}

    def ini(self, path: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
        with suppress(configparser.Error):
            parser.read_string(self.text(path))
        return {name: dict(parser[name]) for name in parser.sections()}


def at(value: Any, *keys: str) -> Any:
    """Return what nested tables hold under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Return the table under these keys, or an empty one if there is anything else."""
    found = at(value, *keys)
    return dict(found) if isinstance(found, Mapping) else {}


def items(value: Any, *keys: str) -> list[Any]:
    """Return the list under these keys. A single value counts as a list of one."""
    found = at(value, *keys)
    if found is None:
        return []
    return found if isinstance(found, list) else [found]


def strings(value: Any, *keys: str) -> list[str]:
    """Return the texts in the list under these keys."""
    return [item for item in items(value, *keys) if isinstance(item, str)]
