"""A repository's guides for coding agents: where they are, which files they are for, and what they import."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator

from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, check_backticks, code_spans

_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s`])+)")
_AFTER_A_PATH = ".,;:!?)]*\"'"
_WORD = re.compile(r"[^\s`'\"()<>\[\]{},;:#|&=*\\]+")
_MOST_NAMESAKES = 3


def by_folder(paths: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Return the guides among a repository's paths, by the folder that they are for. The root is the empty text."""
    folders = {
        posixpath.dirname(path).removesuffix("/.claude") for path in paths if posixpath.basename(path) in _NAMES
    } | {""}
    found = {
        folder: tuple(path for name in _NAMES if (path := posixpath.join(folder, name)) in paths)
        for folder in sorted(folders - {".claude"})
    }
    return {folder: guides for folder, guides in found.items() if guides}


def folders_over(paths: Iterable[str], folders: Iterable[str]) -> list[str]:
    """Return those of the folders that are, or hold, one of the paths. Each comes before those inside it."""
    inside = [f"{path}/" for path in paths]
    return sorted(folder for folder in folders if any(path.startswith(f"{folder}/") for path in inside))


def words(text: str) -> list[str]:
    """Return each word of some prose or of a command line, as the path that it would be."""
    found = (posixpath.normpath(word.rstrip(".!?") or ".") for word in _WORD.findall(text))
    return list(dict.fromkeys(found))


def named(text: str, paths: Collection[str]) -> list[str]:
    """Return the files and folders that a text names: by their path or its end, or in a link or a trace."""
    known, by_name = set(paths), dict[str, list[str]]()
    for path in paths:
        by_name.setdefault(posixpath.basename(path), []).append(path)
        while (path := posixpath.dirname(path)) and path not in known:
            known.add(path)
    found = []
    for word in words(text):
        if "/" not in word and "." not in word:  # such as "docs", which is more often a word than a folder
            continue
        parts = word.split("/")
        ends = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))[-30:]]
        if whole := next((end for end in ends if end in known), None):
            found.append(whole)
        else:
            alike = [path for path in by_name.get(parts[-1], ()) if path.endswith(f"/{word}")]
            found += alike if len(alike) <= _MOST_NAMESAKES else []
    return found


def imports(path: str, text: str, paths: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the files that a guide imports by `@FILE` outside code, and the imports that lead out of the repository.

    A word that names no file, such as a person's handle or a package, is no import.
    """
    inside, outside = [], []
    for written in _IMPORT.findall("\n".join(_prose(text))):
        spelt = written.replace("\\ ", " ").partition("#")[0]
        bare = spelt.rstrip(_AFTER_A_PATH)
        targets = [posixpath.normpath(posixpath.join(posixpath.dirname(path), one)) for one in (spelt, bare)]
        if spelt.startswith(("~/", "/")) or targets[-1].startswith("../"):
            outside.append(bare)
        else:
            inside += [target for target in targets if target in paths][:1]
    return list(dict.fromkeys(inside)), list(dict.fromkeys(outside))


def _prose(text: str) -> Iterator[str]:
    """Yield the pieces of a Markdown text that are neither code nor HTML. One that is too complex to parse has none."""
    try:
        check_backticks(text)
        tokens = BLOCKS.parse(text)
    except TooComplex:
        return
    for token in tokens:
        if token.type == "inline":
            yield from (piece for is_code, piece in code_spans(token.content) if not is_code)
