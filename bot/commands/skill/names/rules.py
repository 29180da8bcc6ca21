"""Gives each path and command of a skill its verdict, from a snapshot of the repository."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from bot.analysis.projects.files import Files
from bot.commands.skill.names.mentions import Mention, mentions
from bot.commands.skill.names.paths import Tree, ends_of, path_in, with_folders
from bot.commands.skill.names.tasks import Call, Tasks, calls
from bot.commands.skill.names.verdicts import Name, Names, Status
from bot.formats import skills
from bot.text.budget import TooComplex

MOST_NAMES = 500
_MOST_MENTIONS = 20_000
_TEMPLATES = re.compile(r"(?i)(^|/)assets/|example|template")
_PROGRAM = re.compile(r"[a-z][a-z\d_-]+")
_NOT_WORTH_LISTING = re.compile(
    "if|fi|for|done|case|esac|while|elif|cd|echo|export|set|source|exit|cat|ls|cp|mv|rm|mkdir|touch|bash|sh"
)


@dataclass(frozen=True)
class Repository:
    """A repository's paths, with the texts of the files that define tasks and of its `.gitignore` files."""

    files: Files
    opaque: Collection[str] = ()
    """Its links and submodules."""


def check(folder: str, own: skills.Files, repository: Repository | None, declared: Collection[str] = ()) -> Names:
    """Return the verdict on each name in the Markdown files of a skill that lives in `folder`.

    Without a repository, only the skill's own files can be found. `declared` is what its author says need not exist.
    """
    found, unread = _mentions(own)
    judge = _Judge(folder, own, repository, found, declared)
    names: dict[str, Name] = {}
    for name in (name for mention in found for name in judge.names(mention)):
        # A name that is given once as an example and once in earnest must exist.
        if name.text not in names or (name.status == "missing" and names[name.text].status == "optional"):
            if name.text not in names and len(names) == MOST_NAMES:
                unread.append(f"Only the first {MOST_NAMES} names were checked.")
                break
            names[name.text] = name
    return Names(names=tuple(names.values()), unread=" ".join(unread))


def check_revision(
    folder: str, after: skills.Files, before: skills.Files, repository: Repository | None, declared: Collection[str]
) -> Names:
    """Like `check`, for a skill that had other files before. A name that the revision made vanish is always missing."""
    earlier = {name.text: name.status for name in check(folder, before, repository).names} if before else {}

    def compared(name: Name) -> Name:
        if earlier.get(name.text) == "found" and name.status in ("unknown", "optional"):
            return name.but(status="missing")
        return name.but(was_missing=earlier.get(name.text) == "missing")

    now = check(folder, after, repository, declared)
    return now.but(names=tuple(map(compared, now.names)))


def _mentions(own: skills.Files) -> tuple[list[Mention], list[str]]:
    """Return what the skill's instructions name, and a sentence for each file that could not be read."""
    found: list[Mention] = []
    unread = []
    for path in sorted(own, key=lambda path: (path != skills.ENTRY, path)):
        if path.lower().endswith(".md") and not _TEMPLATES.search(path):
            try:
                found += mentions(path, skills.without_frontmatter(own[path] or ""))
            except TooComplex:
                unread.append(f"`{path}` is too complex to be checked.")
            if len(found) > _MOST_MENTIONS:
                return found[:_MOST_MENTIONS], [
                    *unread,
                    f"The skill is too long to be checked past a part of `{path}`.",
                ]
    return found, unread


class _Judge:
    """The verdicts on one skill's mentions, each of which is looked up once."""

    def __init__(
        self,
        folder: str,
        own: skills.Files,
        repository: Repository | None,
        found: list[Mention],
        declared: Collection[str],
    ) -> None:
        self._folder, self._has_repository = folder, repository is not None
        known = repository or Repository(Files(lambda _: None))
        self._tree = Tree(known.files, known.opaque, folder, own)
        self._tasks = Tasks(known.files, " ".join(text or "" for text in own.values()))
        self._created = {self._tree.plain(one) for one in found if one.is_created and path_in(one)}
        self._parts_of_created = {end for made in self._created for top in with_folders(made) for end in ends_of(top)}
        self._declared = {text.strip("` ") for text in declared}
        self._declared |= {self._tree.plain(Mention(text, skills.ENTRY, 1)) for text in self._declared}
        self._seen: set[tuple[object, ...]] = set()

    def names(self, mention: Mention) -> Iterator[Name]:
        """Yield a verdict on each thing that a mention names, unless the same mention has had one."""
        if self._tree.has_span(mention):
            yield Name(text=mention.span, kind="path", status="found", file=mention.file, line=mention.line)
            return
        key = (mention.text, mention.command is None, mention.is_shell, mention.is_optional, mention.is_plain)
        if key in self._seen:
            return
        self._seen.add(key)
        if mention.command is None:
            yield from self._path(mention)
        elif tasks := list(calls(mention.command)):
            yield from (self._task(mention, call) for call in tasks)
        elif mention.is_shell:
            program = mention.command.words[0]
            if _PROGRAM.fullmatch(program) and not _NOT_WORTH_LISTING.fullmatch(program):
                yield Name(text=program, kind="command", status="program", file=mention.file, line=mention.line)

    def _path(self, mention: Mention) -> Iterator[Name]:
        if (status := self._tree.status(mention)) is None:
            return
        path = self._tree.plain(mention)
        if status == "unknown" and self._is_created(path):
            status = "created"
        elif status == "missing":
            is_own = path.startswith(f"{self._folder}/")
            status = self._excuse(mention, path, is_created=self._is_created(path), can_tell=is_own)
        hint = self._tree.hint(mention) if status == "missing" else ""
        yield Name(text=path_in(mention), kind="path", status=status, file=mention.file, line=mention.line, hint=hint)

    def _task(self, mention: Mention, call: Call) -> Name:
        status = self._tasks.status(call)
        if status == "missing":
            status = "declared" if mention.text in self._declared else self._excuse(mention, call.text)
        hint = self._tasks.hint(call) if status == "missing" else ""
        return Name(text=call.text, kind="command", status=status, file=mention.file, line=mention.line, hint=hint)

    def _excuse(self, mention: Mention, name: str, *, is_created: bool = False, can_tell: bool = False) -> Status:
        """Return why it is no fault that a name was not found, or "missing" if it is one."""
        if is_created:
            return "created"
        if name in self._declared:
            return "declared"
        if mention.is_optional:
            return "optional"
        return "missing" if self._has_repository or can_tell else "unknown"

    def _is_created(self, path: str) -> bool:
        """Return whether the skill has the agent create this path, a folder above it, or a path that it is part of."""
        return path in self._parts_of_created or not self._created.isdisjoint(with_folders(path))
