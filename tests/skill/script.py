"""A skill in the house style, and the replies of a model that writes and tests it."""

import json

from bot.formats.skills import Skill

NAME = "release-notes"
FOLDER = f".claude/skills/{NAME}"
DESCRIPTION = "Drafts release notes: one line a change. Use when a release is cut, or when someone asks what changed."
BODY = """\
Draft the notes for one release.

1. List the merged pull requests.
2. Group them by area.

## Constraints

- Never invent a change.
"""
TEXT = str(Skill(NAME, DESCRIPTION, BODY))
KEY = "ghp_" + "q7Rk2LmZ9vB4nC8xW1pT6yH3sD5fG0jKaEuI"


def drafts(claude, to="", files=None, **changes):
    bundled = [{"path": path, "content": text} for path, text in (files or {}).items()]
    claude.expect("Draft", {"name": NAME, "description": DESCRIPTION, "body": BODY, "files": bundled} | changes, to=to)


def triggers(claude, name=NAME):
    claude.expect("Probes", {"should_trigger": ["What is new in 2.1?"], "near_misses": ["Cut the release"]})
    claude.expect("Pick", {"skill": name}, to="What is new")
    claude.expect("Pick", {"skill": "(none)"}, to="Cut the release")


def outcome(world, *arguments, **environment):
    return json.loads(world.terminal(*arguments, "--json", **environment).stdout)


def save(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
