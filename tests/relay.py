"""`make relay`: the real service on a local checkout, with you, or a model of your choice, in Claude's place."""

import argparse
import itertools
import os
import re
import shlex
import signal
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from bot import config
from tests.standins.github import BOT, REPO, GitHub, checks, local
from tests.standins.github.pulls import open_pull, open_pulls
from tests.standins.loopback import Loopback, Reply
from tests.standins.relay import Relay
from tests.standins.service import AMBIENT, Service

HOME = Path(__file__).parents[1] / ".cache/relay"
PERSON = "maintainer"
VERDICTS = {"request-changes": "CHANGES_REQUESTED", "approve": "APPROVED", "comment": "COMMENTED"}
_MARKER = re.compile(r"(?m)^<!-- wardmote:.*\n?")


class People(Loopback):
    """Does on the GitHub stand-in what the command line asks for, and delivers the events to the service."""

    def __init__(self, github, service, checkout, base):
        super().__init__()
        self.github, self.service, self.checkout, self.base = github, service, checkout, base
        self.heads = {}

    def answer(self, request):
        try:
            with self.github.lock:
                if request.path == "/show":
                    return Reply(body={"text": self._shown(**request.body)})
                issue, event = getattr(self, f"do_{request.path.strip('/')}")(**request.body)
        except ValueError as error:
            return Reply(400, {"error": str(error)})
        self.service.deliver(event).raise_for_status()
        return Reply(body={"number": issue.number})

    def do_issue(self, title, body):
        issue = self.github.open_issue(title, body, PERSON)
        return issue, self.github.event("issues", issue, PERSON, {"action": "opened"})

    def do_comment(self, number, text):
        issue = self._issue(number)
        return issue, self.github.comment_event(self.github.add_comment(issue, PERSON, text))

    def do_label(self, number, name):
        issue = self._issue(number)
        return issue, self.github.label_event(issue, name, PERSON)

    def do_edit(self, number, body):
        issue = self._issue(number)
        # `show` leaves out the hidden lines, which a person who edits on GitHub keeps.
        hidden = "" if _MARKER.search(body) else "".join(_MARKER.findall(issue.body))
        return issue, self.github.edit_event(issue, hidden + body, PERSON)

    def do_assign(self, number, login):
        issue = self._issue(number)
        self.github.access.setdefault(login, "write")
        return issue, self.github.assign_event(issue, login, PERSON)

    def do_milestone(self, number, title):
        issue, known = self._issue(number), (m for m in self.github.milestones if m.title == title)
        return issue, self.github.milestone_event(issue, next(known, None) or self.github.add_milestone(title), PERSON)

    def do_close(self, number, reason):
        issue = self._issue(number)
        return issue, self.github.close_event(issue, PERSON, reason)

    def do_reopen(self, number):
        return self.do_close(number, "reopened")

    def do_pull(self, ref, body):
        changes = local.changes(self.checkout, self.base, ref)
        if not changes:
            raise ValueError(f"`{ref}` changes nothing beside the commit that was loaded.")
        title = (
            local.git(self.checkout, "log", "-1", "--format=%s", local.commit_of(self.checkout, ref)).decode().strip()
        )
        pull = open_pull(self.github, changes, body, title=title, branch=f"work-{len(self.github.issues) + 1}")
        return pull.issue, pull.event()

    def do_ci(self, number, conclusion, job="test", log=None):
        pull = self._pull(number)
        return pull.issue, checks.ci(self.github, pull, conclusion, name=job, log=log)

    def do_review(self, number, verdict, text, on=None):
        pull = self._pull(number)
        if on:
            path, _, line = on.rpartition(":")
            if not line.isdecimal() or path not in self.github.commits[pull.head].files:
                raise ValueError(f"`{on}` is not PATH:LINE of a file in #{number}.")
            pull.remark(PERSON, path, int(line), text)
        return pull.issue, pull.review(PERSON, VERDICTS[verdict], "" if on else text)

    def announce_pushes(self):
        """Deliver the events of the pull requests that the App has opened or pushed to, as GitHub does."""
        events = []
        with self.github.lock:
            for pull in open_pulls(self.github):
                before, self.heads[pull.number] = self.heads.get(pull.number), pull.head
                if pull.issue.author != BOT or before == pull.head:
                    continue
                events.append(pull.event("synchronize", before=before, after=pull.head) if before else pull.event())
        for event in events:
            self.service.deliver(event).raise_for_status()

    def _shown(self, number, body):
        if number is None:
            return "\n".join(f"#{i.number} {i.title} ({_standing(i)})" for i in self.github.issues.values())
        issue = self._issue(number)
        return _MARKER.sub("", issue.body) if body else thread_text(self.github, issue)

    def _pull(self, number):
        if (pull := self._issue(number).pull) is None:
            raise ValueError(f"#{number} is no pull request.")
        return pull

    def _issue(self, number):
        if number not in self.github.issues:
            raise ValueError(f"There is no issue #{number}.")
        return self.github.issues[number]


@contextmanager
def _announcing(people):
    def announce():
        while not over.wait(0.2):
            people.announce_pushes()

    over, thread = threading.Event(), threading.Thread(target=announce)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextmanager
def relaying(folder, checkout, ref, own_config=None, say=print):
    """Run the relay, the GitHub stand-in and the service, and give the stand-in. `folder` gets their files."""
    base = local.commit_of(checkout, ref)
    with GitHub() as github, Relay(folder, say) as relay, tempfile.TemporaryDirectory() as data:
        github.files |= local.files_at(checkout, base) | ({config.PATH: own_config.read_bytes()} if own_config else {})
        github.past = local.past(checkout, base)
        settings = {
            "GITHUB_API_URL": github.api,
            "ANTHROPIC_BASE_URL": relay.origin,
            "ANTHROPIC_API_KEY": "no-key-is-needed",
        }
        settings |= {"WARDMOTE_MAX_MINUTES": "1440", "WARDMOTE_WRITE_SECONDS": "0"}
        ambient = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT)}
        service = Service(Path(data), ambient | settings | {"WARDMOTE_RUN_CODE": "true"})
        service.log = folder / "service.log"
        # The checkout may hold the Action's workflows, to which the App would leave everything.
        github.disabled_workflows = {Path(path).name for path in github.files if path.startswith(".github/workflows/")}
        exports = (settings | {"GH_TOKEN": "maintainer-token"}).items()
        (folder / "env").write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in exports))
        try:
            with People(github, service.start(seconds=300), checkout, base) as people, _announcing(people):
                (folder / "address").write_text(people.origin)
                yield github
        finally:
            service.kill()
            (folder / "address").unlink(missing_ok=True)


def _standing(issue):
    facts = ["closed as not planned" if issue.state_reason == "not_planned" else issue.state]
    facts.append(f"labels: {', '.join(issue.labels) or 'none'}")
    if issue.assignees:
        facts.append(f"assignees: {', '.join(issue.assignees)}")
    if issue.milestone:
        facts.append(f"milestone: {issue.milestone.title}")
    return "; ".join(facts)


def thread_text(github, issue):
    """An issue or a pull request as a reader would see it, with its comments, its reviews and its check."""
    parts = [f"# #{issue.number} {issue.title}", _standing(issue), issue.body]
    posts = [(c.created, f"**{c.author}** commented:\n\n{c.body}") for c in issue.comments]
    for remark in issue.pull.remarks if issue.pull else ():
        heading = f"**{remark['user']['login']}** on `{remark['path']}:{remark.get('line')}`"
        posts.append((remark["created_at"], f"{heading}:\n\n{remark['body']}"))
    for review in issue.pull.reviews if issue.pull else ():
        heading = f"**{review['user']['login']}** reviewed, {review['state']}"
        posts.append((review["submitted_at"], f"{heading}:\n\n{review['body']}"))
    parts += [f"---\n\n{text}" for _, text in sorted(posts, key=lambda post: post[0])]
    for run in checks.own(github, issue.pull.head)[-1:] if issue.pull else ():
        output = run["output"]
        heading = f"**{run['name']}**, {run['conclusion'] or 'pending'}: {output['title']}"
        parts.append(f"---\n\n{heading}\n\n{output['summary']}")
    return _MARKER.sub("", "\n\n".join(parts))


def write_threads(github, folder, written):
    """Keep each thread in `issue-N.md`. `written` remembers what each file holds."""
    with github.lock:
        for issue in github.issues.values():
            text = thread_text(github, issue)
            state = (text, issue.pull and issue.pull.head)
            if written.get(issue.number) != state:
                written[issue.number] = state
                (folder / f"issue-{issue.number}.md").write_text(text + "\n", encoding="utf-8")
                if issue.pull:
                    patches = (f"--- {entry['filename']}\n{entry.get('patch', '')}\n" for entry in issue.pull.entries())
                    (folder / f"issue-{issue.number}.diff").write_text("".join(patches), encoding="utf-8")


def serve(home, checkout, ref, own_config):
    """Each start has a folder of its own, so that no old answer is taken for a new request's."""
    folder = next(path for number in itertools.count(1) if not (path := home.absolute() / str(number)).exists())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), relaying(folder, checkout, ref, own_config) as github:
        (home / "current").unlink(missing_ok=True)
        (home / "current").symlink_to(folder.name)
        print(f"{len(github.files):,} files of {checkout} are now {REPO}. Requests and threads appear in {folder}.")
        print(f"In another terminal, try: {sys.executable} -m tests.relay --help\nStop with Ctrl+C.")
        written = {}
        while True:
            write_threads(github, folder, written)
            while github.problems:
                print(f"The GitHub stand-in: {github.problems.pop(0)}")
            time.sleep(0.2)


def ask(home, action, fields):
    try:
        answer = requests.post(f"{(home / 'current/address').read_text()}/{action}", json=fields, timeout=600)
    except (FileNotFoundError, requests.ConnectionError):
        raise ValueError("No relay is running. Start one with `make relay CHECKOUT=FOLDER`.") from None
    if not answer.ok:
        raise ValueError(answer.json()["error"])
    print(answer.json()["text"] if action == "show" else home / f"current/issue-{answer.json()['number']}.md")


def parser():
    top = argparse.ArgumentParser("python -m tests.relay", description=__doc__)
    top.add_argument("--home", type=Path, default=HOME, help="where the relay keeps its folders")
    actions = top.add_subparsers(dest="action", required=True)
    serving = actions.add_parser("serve", help="start the relay, the GitHub stand-in and the service")
    serving.add_argument("checkout", type=Path)
    serving.add_argument("--ref", default="HEAD", help="the commit that becomes the default branch")
    serving.add_argument("--config", type=Path, dest="own_config", help=f"a file to serve as {config.PATH}")
    issue = actions.add_parser("issue", help="open an issue")
    issue.add_argument("title")
    issue.add_argument("body", nargs="?", default="")
    comment = actions.add_parser("comment", help="comment as a maintainer, as with `/debate QUESTION`")
    comment.add_argument("number", type=int)
    comment.add_argument("text")
    label = actions.add_parser("label", help="add a label, such as `prd`")
    label.add_argument("number", type=int)
    label.add_argument("name")
    edit = actions.add_parser("edit", help="replace an issue's text, keeping its hidden lines")
    edit.add_argument("number", type=int)
    edit.add_argument("body", type=_text_of, metavar="FILE", help="the new text, or - for standard input")
    assign = actions.add_parser("assign", help="assign an issue. A new login gets write access")
    assign.add_argument("number", type=int)
    assign.add_argument("login", nargs="?", default=PERSON)
    milestone = actions.add_parser("milestone", help="put an issue in a milestone, which is made if it is new")
    milestone.add_argument("number", type=int)
    milestone.add_argument("title")
    close = actions.add_parser("close", help="close an issue")
    close.add_argument("number", type=int)
    close.add_argument("reason", nargs="?", choices=["completed", "not_planned"], default="completed")
    actions.add_parser("reopen", help="reopen an issue").add_argument("number", type=int)
    show = actions.add_parser("show", help="print an issue with its comments, or with no number a list of all")
    show.add_argument("number", type=int, nargs="?")
    show.add_argument("--body", action="store_true", help="print only its text, to change and give to `edit`")
    pull = actions.add_parser("pull", help="open a pull request from a branch or a commit of the checkout")
    pull.add_argument("ref")
    pull.add_argument("body", nargs="?", default="")
    ci = actions.add_parser("ci", help="report CI's result on a pull request")
    ci.add_argument("number", type=int)
    ci.add_argument("conclusion", choices=["success", "failure"])
    ci.add_argument("--job", default="test", help="the job's name")
    ci.add_argument("--log", type=_text_of, metavar="FILE", help="the job's log, or - for standard input")
    review = actions.add_parser("review", help="review a pull request as a maintainer")
    review.add_argument("number", type=int)
    review.add_argument("verdict", choices=VERDICTS)
    review.add_argument("text", nargs="?", default="")
    review.add_argument("--on", metavar="PATH:LINE", help="put the text on this line")
    return top


def _text_of(name):
    try:
        return sys.stdin.read() if name == "-" else Path(name).read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise argparse.ArgumentTypeError(f"{name} cannot be read: {error.strerror}") from None


def main():
    sys.stdout.reconfigure(line_buffering=True)
    fields = vars(parser().parse_args())
    home, action = fields.pop("home"), fields.pop("action")
    try:
        if action == "serve":
            serve(home, **fields)
        else:
            ask(home, action, fields)
    except (ValueError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
