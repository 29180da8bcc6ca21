"""`make chaos`: commands, duplicates, kills and faults, and then an audit of what GitHub and the model saw.

The seed fixes what is sent, and when a worker is killed. Which request a fault hits depends on timing too.
"""

import argparse
import hashlib
import json
import os
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa

from bot.domain.work import Edit
from bot.text.markers import IssueMarker, RunMarker
from tests.done.conftest import TAX
from tests.done.project import FILES, PY, PY_TEST
from tests.ship.conftest import FINISH, PYTEST, RED, UNDERSTOOD, write
from tests.split_prd.script import PRD
from tests.standins.github import GitHub, checks, jobs
from tests.standins.github.pulls import open_pull, open_pulls
from tests.standins.github.server import Fault
from tests.standins.loopback import Reply, until
from tests.standins.messages import KEY, Messages, Scripted
from tests.standins.postgres import Postgres
from tests.standins.service import AMBIENT, Service
from tests.standins.usual import usual

MIX = {
    "debate": 5,
    "consensus": 3,
    "triage": 4,
    "help": 3,
    "split-prd": 1,
    "skill": 1,
    "check": 2,
    "ship": 1,
    "decide": 1,
}
_TYPED = {
    "debate": "/debate Redis or PostgreSQL for queue {n}? --no-code",
    "consensus": "/consensus Is token {n} safe? --no-code",
    "skill": "/skill Write skill-{n}",
}
_IN_FLIGHT = 25
_OUTAGE_SECONDS = 20
_CONFIG = f"done: {{ci_start_seconds: 0, rules: {{proof: 'off'}}}}\nverify: {{test: {PYTEST}}}"
_TEST = "from shop import cart\n\n\ndef test_tax():\n    assert cart.total([10], 2) == 12\n"
_TAXED = FILES[PY].replace("(prices):\n    return sum(prices)", "(prices, tax=0):\n    return sum(prices) + tax")


class Chaos:
    def __init__(self, stack, seed, *, on_postgres):
        self.random, self._faults = random.Random(seed), random.Random(seed)
        self.github, self.claude = stack.enter_context(GitHub()), stack.enter_context(Messages())
        self.postgres = stack.enter_context(Postgres()) if on_postgres else None
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = self.postgres.database() if self.postgres else f"sqlite:///{self.folder}/chaos.sqlite"
        self._database = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)
        environment = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}
        environment |= {
            "GITHUB_API_URL": self.github.api,
            "ANTHROPIC_BASE_URL": self.claude.origin,
            "ANTHROPIC_API_KEY": KEY,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        self._settings = {
            "WARDMOTE_DATABASE_URL": url,
            "WARDMOTE_REDELIVER_SECONDS": "5",
            "WARDMOTE_WRITE_SECONDS": "0.005",
            "WARDMOTE_RETRY_SECONDS": "0.005",
            "WARDMOTE_HOURLY_WRITES": "0",
            # One worker runs `/ship`'s agent itself. Three hand it to jobs, whose reports are made up here.
            "WARDMOTE_RUN_CODE": str(not on_postgres),
        }
        self._settings |= {
            "WARDMOTE_MAX_DAILY_REPO_COST_USD": "10000",
            "WARDMOTE_MAX_DAILY_INSTALLATION_COST_USD": "10000",
        }
        self.workers = []
        for number in range(3 if on_postgres else 1):
            (self.folder / str(number)).mkdir()
            self.workers.append(Service(self.folder / str(number), environment))
            stack.callback(self.workers[-1].kill)
        self.sent, self.tally = [], Counter()
        self._serials, self._decided, self._outage_ends = {}, set(), 0
        self.github.files |= {path: FILES[path] for path in (PY, PY_TEST)}
        self.github.files |= {".github/wardmote.yml": _CONFIG, jobs.PATH: "on: workflow_dispatch"}
        self.github.hook.send = lambda event: self._faults.choice(self.workers).deliver(event)
        self.claude.usual, self.claude.reply_seconds = self._answer, 0.2

    def run(self, commands, kills):
        for worker in self.workers:
            worker.start(**self._settings)
        self._add_github_faults()
        kills_at = sorted(self.random.sample(range(1, commands), kills))
        for number in range(commands):
            event = self._command(number, *self.random.choices(list(MIX), MIX.values()))
            for _ in range(1 + (self.random.random() < 0.2)):
                self.tally[f"deliveries answered {self.github.hook.deliver(event) or 'by nobody'}"] += 1
            if number in kills_at:
                self._kill(for_good=bool(self.postgres) and number == kills_at[kills // 2])
            if self.postgres and number == commands // 3:
                self._restart_database(event)
            if number == commands * 2 // 3:
                self._outage_ends = time.monotonic() + _OUTAGE_SECONDS
            time.sleep(self.random.random() / 5)
            if number % 10 == 9:
                until(lambda: len(self._unanswered()) < _IN_FLIGHT, 300)
        try:
            until(lambda: time.sleep(1) or not (self._unanswered() or self._unfinished()), 300)
        except TimeoutError:
            self.tally["gave up waiting"] += 1
        return self.audit()

    def audit(self):
        """Each promise, with what broke it."""
        issues, comments = self.github.issues.values(), Counter()
        for issue in issues:
            comments.update(
                (issue.number, m.key, m.part) for m in (RunMarker.read(c.body) for c in issue.comments) if m
            )
            self.tally.update(f"replies {m.status}" for m in (RunMarker.read(c.body) for c in issue.comments) if m)
        filed = Counter((marker.parent, marker.key) for issue in issues if (marker := IssueMarker.read(issue.body)))
        opened = [pull.issue for pull in open_pulls(self.github) if pull.issue.author.endswith("[bot]")]
        pulls = Counter((issue.title, issue.body) for issue in opened)
        proposals = sum(kind in ("skill", "ship", "decide") for kind, _, _ in self.sent)
        orders = Counter(run["display_title"] for run in jobs.dispatched(self.github))
        self.tally.update(f"sent: {kind}" for kind, _, _ in self.sent)
        own = [run for kind, _, pull in self.sent if kind == "check" for run in checks.own(self.github, pull.head)]
        self.tally.update(
            {"issues filed": len(filed), "pull requests opened": len(pulls), "model calls": len(self.claude.calls)}
        )
        return {
            "commands lost": [f"{kind} on #{issue.number}" for kind, issue, _ in self._unanswered()],
            "commands that failed": self._failures(),
            "pull requests missing or extra": [len(opened) - proposals] if len(opened) != proposals else [],
            "duplicate jobs": [title for title, count in orders.items() if count > 1],
            "duplicate comments": [key for key, count in comments.items() if count > 1],
            "duplicate issues": [key for key, count in filed.items() if count > 1],
            "duplicate pull requests": [key for key, count in pulls.items() if count > 1],
            "checks left running": [run["head_sha"] for run in own if run["status"] != "completed"],
            "checkpointed calls repeated": self._repeated(),
            "runs unfinished or crashed": self._unfinished()
            + self._column("workflow_uuid from {}workflow_status where status = 'ERROR'"),
            "bugs logged": [
                line
                for log in self.folder.glob("*/service.log")
                for line in log.read_text().splitlines()
                if "unexpected error" in line
            ],
            "requests that a stand-in did not know": self.github.problems + self.claude.problems,
        }

    def _command(self, number, kind):
        github = self.github
        with github.lock:
            issue = self._undecided_debate() if kind == "decide" else None
            kind = "debate" if kind == "decide" and issue is None else kind
            issue = issue or github.open_issue(f"Topic {number}", _body(number, kind))
            if kind != "check":
                comment = github.add_comment(issue, "writer", _TYPED.get(kind, f"/{kind}").format(n=number))
                self.sent.append((kind, issue, comment))
                return github.comment_event(comment)
            pull = open_pull(github, TAX | {"NOTES.md": f"{number}\n"}, f"Closes #{issue.number}")
            checks.job(github, pull.head, "test", "success")
            self.sent.append((kind, pull.issue, pull))
            return pull.event()

    def _undecided_debate(self):
        for kind, issue, _ in self.sent:
            if kind == "debate" and issue not in self._decided and "Recommendation" in issue.comments[-1].body:
                self._decided.add(issue)
                return issue
        return None

    def _unanswered(self):
        def is_answered(kind, issue, cause):
            if kind == "check":
                return any(run["status"] == "completed" for run in checks.own(self.github, cause.head))
            markers = (RunMarker.read(comment.body) for comment in issue.comments)
            if kind == "ship" and self.postgres:  # the first reply only says that a job has the work
                return any("Opened #" in comment.body for comment in issue.comments) or bool(_failed(issue))
            return any(marker and marker.status and marker.key == f"comment-{cause.id}/{kind}" for marker in markers)

        time.sleep(0.2)
        self._supervise()
        self._finish_jobs()
        return [sent for sent in self.sent if not is_answered(*sent)]

    def _failures(self):
        replies = [f"{kind}: {text}" for kind, issue, _ in self.sent if kind != "check" for text in _failed(issue)]
        own = [run for kind, _, pull in self.sent if kind == "check" for run in checks.own(self.github, pull.head)]
        return replies + [f"check: {run['output']['summary']}" for run in own if run["conclusion"] == "action_required"]

    def _finish_jobs(self):
        """Play the repository's runners."""
        edits = [
            Edit.of(path, text.encode()).model_dump() for path, text in {PY: _TAXED, "tests/test_tax.py": _TEST}.items()
        ]
        proof = {"green": {"command": "pytest", "passed": True, "output": ""}, "red_kind": "assertion"}
        report = json.dumps({"result": {"exit": "done", "title": "Add tax", "edits": edits, "proof": proof}})
        for run in jobs.dispatched(self.github):
            if run["status"] != "completed":
                with self.github.lock:
                    event = jobs.finish(self.github, run, report)
                self.github.hook.deliver(event)

    def _kill(self, *, for_good):
        worker = self.random.choice(self.workers)
        until(lambda: self._supervise() or worker.is_ready(), 120)
        time.sleep(0.5 + self.random.random())  # so that it dies at work
        worker.kill()
        self.tally["kills"] += 1
        if for_good:
            self.workers.remove(worker)
            self.tally["workers dead for good"] += 1
        else:
            worker.launch(**self._settings)

    def _supervise(self):
        """A worker that loses the database in the moment that it starts exits, and a supervisor starts it again."""
        for worker in self.workers:
            if worker.process.poll() is not None:
                self.tally[f"workers that exited by themselves: {worker.log.read_text().splitlines()[-1][:200]}"] += 1
                worker.launch(**self._settings)

    def _restart_database(self, event):
        self.postgres.crash()
        self.tally[f"answered {self.github.hook.deliver(event) or 'by nobody'} with the database down"] += 1
        time.sleep(3)
        self.postgres.start()
        self.tally["database restarts"] += 1

    def _add_github_faults(self):
        def sometimes(kind):
            def matches(request):
                self.tally[f"GitHub faults, {kind}"] += (is_hit := self._faults.random() < 0.01)
                return is_hit

            return matches

        error, limit = (
            Reply(502, {"message": "Server Error"}),
            Reply(429, {"message": "Slow down"}, {"Retry-After": "0"}),
        )
        kinds = {
            "502": (error, False),
            "502 after acting": (error, True),
            "dropped after acting": (None, True),
            "429": (limit, False),
        }
        self.github.faults += [Fault(sometimes(kind), reply, stored, 10**9) for kind, (reply, stored) in kinds.items()]

    def _answer(self, call):
        """Each reply holds its own number in an extra field, which is how the audit finds it in the database."""
        if time.monotonic() < self._outage_ends:
            self.tally["model calls turned away in the outage"] += 1
            return Scripted(call.kind, status=529, headers={"retry-after": "3"})
        fault = self._faults.choices(
            [{}, {"status": 529}, {"fault": "dropped"}, {"fault": "overloaded"}], [94, 3, 1.5, 1.5]
        )[0]
        self.tally["model faults"] += bool(fault)
        serial = len(self.claude.calls)
        self._serials[serial] = hashlib.sha256(json.dumps(call.body).encode()).hexdigest()
        if call.kind == "Turn":
            note = f"# serial {serial}\n"
            red, green = [UNDERSTOOD, write("tests/test_tax.py", _TEST + note), RED], [write(PY, _TAXED + note), FINISH]
            return Scripted("Turn", green if call.body["messages"][1:] else red, **fault)
        scripted = usual(call, **fault)
        reply = scripted.reply(call) if callable(scripted.reply) else scripted.reply
        scripted.reply = reply | {"serial": serial}
        return scripted

    def _repeated(self):
        """No two runs ask the same. So once a reply is in the database, its request must never come again."""
        outputs = self._column("output from {}operation_outputs where function_name = 'call_model'")
        texts = [json.loads(output).get("value", {}).get("text", "") for output in outputs]
        stored = [json.loads(text)["serial"] for text in texts if text]
        turns = self._column("output from {}operation_outputs where function_name = 'take_turn'")
        stored += [int(found[1]) for turn in turns if (found := re.search(r"# serial (\d+)", turn))]
        self.tally["model calls checkpointed"] = len(stored)
        last = {request: serial for serial, request in self._serials.items()}
        return [self.claude.calls[serial - 1].kind for serial in stored if last[self._serials[serial]] != serial]

    def _unfinished(self):
        unfinished = "name = 'run_v1' and status in ('PENDING', 'ENQUEUED', 'DELAYED')"
        return self._column("workflow_uuid from {}workflow_status where " + unfinished)

    def _column(self, query):
        with self._database.connect() as connection:
            return list(connection.scalars(sa.text("select " + query.format("dbos." if self.postgres else ""))))


def _body(number, kind):
    if kind == "split-prd":
        return PRD.replace("Wish lists", f"Wish lists {number}")
    return "## Done when\n- The tests pass" if kind == "ship" else f"- [ ] Tax {number} is a fifth"


def _failed(issue):
    """The text of each reply on the issue that ended in anything but `done`."""
    marked = ((RunMarker.read(comment.body), comment.body) for comment in issue.comments)
    return [body.partition("\n")[2] for marker, body in marked if marker and marker.status not in (None, "done")]


def chaos(commands, kills, seed, *, on_postgres):
    with ExitStack() as stack:
        storm = Chaos(stack, seed, on_postgres=on_postgres)
        return storm.run(commands, kills), storm.tally


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("databases", nargs="*", default=["sqlite", "postgres"])
    for name, default in {"--commands": 500, "--kills": 20, "--seed": 1}.items():
        parser.add_argument(name, type=int, default=default)
    options, broken = parser.parse_args(), False
    for database in options.databases:
        started = time.monotonic()
        audit, tally = chaos(options.commands, options.kills, options.seed, on_postgres=database == "postgres")
        print(f"\n{database}: {options.commands} commands, seed {options.seed}, {time.monotonic() - started:.0f} s")
        print(*(f"  {count:6,}  {what}" for what, count in sorted(tally.items())), sep="\n")
        print(
            *(f"  {len(found):6}  {promise} {found[:5] or ''}" for promise, found in audit.items()),
            sep="\n",
            flush=True,
        )
        broken |= any(audit.values())
    sys.exit(broken)


if __name__ == "__main__":
    main()
