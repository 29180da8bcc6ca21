"""Scenes in which the App is killed during a command, so that a later version can be made to finish the run.

`python -m tests.operations.in_flight RELEASE CHECKOUT` plays each with the code in that checkout. It keeps the
database, and the writes that had reached GitHub.
"""

import json
import os
import sqlite3
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.debate.script import QUESTION
from tests.done import conftest as done
from tests.done import project
from tests.ship import conftest as ship
from tests.split_prd.script import PRD
from tests.standins.github import BOT, GitHub, checks, jobs
from tests.standins.github.code import resolve
from tests.standins.github.git import tree_id
from tests.standins.github.pulls import open_pull
from tests.standins.github.server import MANIFEST, Fault, Holder
from tests.standins.loopback import until
from tests.standins.messages import KEY, Messages, Scripted
from tests.standins.service import AMBIENT, Service
from tests.standins.usual import usual

FOLDER = Path(__file__).with_name("stored") / "in_flight"


def typed(github, text):
    return github.comment_event(github.add_comment(github.issues[1], "writer", text))


def debate(github):
    github.files["shop/jobs.py"] = "def enqueue(job): ...\n"
    return typed(github, f"/debate {QUESTION}")


def split(github):
    github.files["shop/web.py"] = "def route_cart(): ...\n"
    github.issues[1].title, github.issues[1].body = "Wish lists", PRD
    return typed(github, "/split-prd")


def check(github):
    github.files |= {path: project.FILES[path] for path in (project.PY, project.PY_TEST)}
    github.files[project.CONFIG] = "done: {ci_start_seconds: 0}"
    github.issues[1].body = done.ISSUE
    pull = open_pull(github, done.TAX | done.SKIP, "Closes #1")
    checks.job(github, pull.head, "test", "success")
    return pull.event()


def shipping(github):
    github.files |= ship.FILES | {jobs.PATH: "on: workflow_dispatch"}
    return typed(github, "/ship")


@dataclass(frozen=True)
class Scene:
    begin: Callable
    """Fills a GitHub that has one issue, and gives the event."""
    killed_at_call: int = 0
    """The model call, counted from 1, whose answer never comes."""
    killed_at_write: tuple = ()
    """The verb, the path's end and the number of the write that takes effect, but is never answered."""
    runs_code: bool = True

    @property
    def settings(self):
        return {"WARDMOTE_RUN_CODE": str(self.runs_code)}


SCENES = {
    "debate": Scene(debate, killed_at_call=8),
    "split": Scene(split, killed_at_write=("POST", "/issues", 2)),
    "check": Scene(check, killed_at_write=("PATCH", "", 1)),
    "ship-working": Scene(shipping, killed_at_call=2),
    "ship-proposing": Scene(shipping, killed_at_write=("POST", "/pulls", 1)),
    "ship-ordering": Scene(shipping, killed_at_write=("POST", "/dispatches", 1), runs_code=False),
}


def answer(call, **more):
    if call.kind == "Turn":
        return Scripted("Turn", ship.HONEST[len(call.body["messages"]) // 2], **more)
    if call.kind == "Judgement" and "taxed" in call.shared:
        return Scripted("Judgement", ship.judgement("met"), **more)
    return usual(call, **more)


def restore(left, github, folder):
    """Put the database back, and repeat the writes that GitHub had got."""
    (folder / "data").mkdir()
    with closing(sqlite3.connect(folder / "data/wardmote.sqlite")) as database:
        database.executescript("\n".join(left["database"]))
    github.tokens["earlier"] = Holder(BOT, MANIFEST["default_permissions"])
    next(github.ids)  # which the earlier token took, so that each write gets the id that it had
    resolve(github)
    github.trees[tree_id(github.files, {})] = dict(github.files)
    headers = {"Authorization": "Bearer earlier", "X-GitHub-Api-Version": "2022-11-28"}
    for verb, path, body in left["writes"]:
        requests.request(verb, github.origin + path, json=body, headers=headers, timeout=10).raise_for_status()


def writes_of(github):
    made = (request for request, _, _ in github.traffic if request.verb != "GET" and "/repos/" in request.path)
    return [[request.verb, request.path, request.body] for request in made]


def play(scene, checkout, folder):
    with GitHub() as github, Messages() as claude:
        environment = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}
        environment |= {"GITHUB_API_URL": github.api, "ANTHROPIC_BASE_URL": claude.origin, "ANTHROPIC_API_KEY": KEY}
        environment |= {"PYTHONPATH": checkout, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        service, never = Service(folder, environment).start(**scene.settings), threading.Event()
        claude.usual = lambda call: answer(call, hold=never if len(claude.calls) == scene.killed_at_call else None)
        if scene.killed_at_write:
            verb, end, number = scene.killed_at_write
            seen = []

            def is_last(request):
                if request.verb == verb and request.path.endswith(end):
                    seen.append(request)
                return len(seen) == number

            github.faults.append(Fault(is_last, service.kill, stored=True))
        github.open_issue("A task")
        service.deliver(scene.begin(github))
        until(lambda: service.process.poll() is not None or len(claude.calls) == scene.killed_at_call > 0)
        service.kill()
        with closing(sqlite3.connect(folder / "data/wardmote.sqlite")) as database:
            return {"writes": writes_of(github), "database": list(database.iterdump())}


def main(release, checkout):
    FOLDER.mkdir(exist_ok=True)
    for name, scene in SCENES.items():
        with tempfile.TemporaryDirectory() as folder, (FOLDER / f"{name}.{release}.json").open("x") as file:
            json.dump(play(scene, checkout, Path(folder)), file, indent=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
