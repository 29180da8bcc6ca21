"""The editor tool. It runs outside the sandbox, so it never follows a path or a link out of the workspace."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bot.services.sandbox import Sandbox
from bot.services.workspaces import files

_MOST_BYTES = 2_000_000
_VIEW_CHARACTERS = 24_000


# The input of the agent's editor tool.
class Editing(BaseModel):
    command: Literal["view", "create", "str_replace", "insert"]
    path: str
    view_range: tuple[int, int] | None = None
    file_text: str = ""
    old_str: str = ""
    new_str: str = ""
    insert_line: int = 0
    insert_text: str = ""


def from_root(sandbox: Sandbox, path: str) -> str:
    """Return a path from the repository's root, which the agent may have given as its shell shows it."""
    inside = str(sandbox.repo if sandbox.is_off else sandbox.at)
    return "." if path == inside else path.removeprefix(f"{inside}/")


def edit(sandbox: Sandbox, asked: Editing) -> str:
    """Carry out an editor command, and return its output or its refusal as text for the agent."""
    relative = from_root(sandbox, asked.path)
    path = files.within(sandbox.repo, relative)
    if path is None:
        return "That is outside the repository. Give a path from its root."
    try:
        if asked.command == "view" and path.is_dir():
            names = sorted(f"{entry.name}/" if entry.is_dir() else entry.name for entry in path.iterdir())
            return "\n".join(names)[:_VIEW_CHARACTERS]
        if asked.command == "create" and (path.is_file() or not path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            return _saved(path, asked.file_text)
        data = files.read(sandbox.repo, relative, _MOST_BYTES)
        return "There is no such file, or it is too large." if data is None else _on_text(path, data.decode(), asked)
    except UnicodeError:
        return "That is not UTF-8 text. Use bash."
    except OSError as error:
        return f"{error.strerror}."


def _on_text(path: Path, text: str, asked: Editing) -> str:
    ending = "\r\n" if "\r\n" in text and text.count("\r\n") == text.count("\n") else "\n"
    text = text.replace(ending, "\n")
    lines = text.split("\n")
    if asked.command == "view":
        first, last = asked.view_range or (1, -1)
        numbered = [f"{number}\t{line}" for number, line in enumerate(lines, 1)]
        shown = "\n".join(numbered[max(first, 1) - 1 : last if last > 0 else None])
        if len(shown) > _VIEW_CHARACTERS:
            return shown[:_VIEW_CHARACTERS] + "\n[There is more. Use view_range.]"
        return shown
    if asked.command == "insert":
        lines.insert(max(asked.insert_line, 0), asked.insert_text.removesuffix("\n"))
        return _saved(path, "\n".join(lines).replace("\n", ending))
    if not asked.old_str or text.count(asked.old_str) != 1:
        return f"Nothing was changed: old_str must be in the file once, and is there {text.count(asked.old_str)} times."
    return _saved(path, text.replace(asked.old_str, asked.new_str).replace("\n", ending))


def _saved(path: Path, text: str) -> str:
    path.write_bytes(text.encode())
    return "Saved."
