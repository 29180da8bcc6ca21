"""Makes a database with runs in flight, for later versions to finish: `python -m tests.operations.stored NAME`."""

import json
import os
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from tests.debate.script import QUESTION
from tests.standins.github import GitHub
from tests.standins.loopback import until
from tests.standins.messages import KEY, Messages
from tests.standins.service import AMBIENT, Service
from tests.standins.usual import usual

FOLDER = Path(__file__).with_name("stored")


def main(name):
    """One debate is killed in its second round, and another waits behind it."""
    with GitHub() as github, Messages() as claude, tempfile.TemporaryDirectory() as folder:
        claude.usual = lambda call: usual(call, hold=threading.Event() if call.kind != "Opening" else None)
        environment = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}
        environment |= {"GITHUB_API_URL": github.api, "ANTHROPIC_BASE_URL": claude.origin, "ANTHROPIC_API_KEY": KEY}
        service, issue = Service(Path(folder), environment).start(), github.open_issue("Queue")
        for _ in range(2):
            service.deliver(github.comment_event(github.add_comment(issue, "writer", f"/debate {QUESTION}")))
            until(lambda: len(claude.calls) == 6)
        service.kill()
        with closing(sqlite3.connect(Path(folder, "data/wardmote.sqlite"))) as database:
            comments = [[comment.id, comment.author, comment.body] for comment in issue.comments]
            with (FOLDER / f"{name}.json").open("x") as file:
                json.dump({"comments": comments, "database": list(database.iterdump())}, file, indent=1)


if __name__ == "__main__":
    main(sys.argv[1])
