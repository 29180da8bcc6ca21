"""One repository on GitHub, as one run sees it."""

import base64
from typing import Literal
from urllib.parse import quote

from bot.domain import ACTIONS_BOT, Access, Comment, Thread, Value
from bot.errors import UsageError
from bot.services.durable.steps import step_named
from bot.services.git.clones import Clones
from bot.services.git.objects import is_commit_id
from bot.services.git.reader import GitReader
from bot.services.git.remote import RemoteSource
from bot.services.github.attachments import Attachments
from bot.services.github.auth import Account
from bot.services.github.checks import Checks
from bot.services.github.comments import Comments, comment_from
from bot.services.github.commits import Commits
from bot.services.github.feedback import Feedback
from bot.services.github.history import EditHistory
from bot.services.github.http import Http
from bot.services.github.issues import Issues
from bot.services.github.jobs import Jobs
from bot.services.github.proposals import Proposals
from bot.services.github.pulls import Pulls
from bot.services.github.relations import Relations
from bot.services.github.review_threads import ReviewThread
from bot.services.github.statuses import Statuses
from bot.services.retries import RetryPolicy
from bot.settings import Settings

_ACCESS = {"admin": Access.WRITE, "write": Access.WRITE, "read": Access.READ}


class RepoInfo(Value):
    """A repository's addresses and its default branch."""

    url: str
    branch: str
    """The default branch."""
    clone_url: str = ""


class Repo:
    """The client for one repository, with an attribute for each of its resources, such as `issues` and `pulls`."""

    def __init__(
        self,
        settings: Settings,
        name: str,
        account: Account,
        retry: RetryPolicy | None = None,
        clones: Clones | None = None,
        installation: int = 0,
    ) -> None:
        self.name = name
        self.url = f"{settings.github_web_url}/{name}"
        """The address of its home page, as far as that is known without asking GitHub."""
        self._path = f"/repos/{name}"
        self._settings = settings
        self._account = account
        self._app = settings.app_login
        self._retry = retry or RetryPolicy(settings.retry_seconds)
        self._http = Http(settings.github_api_url, account, account.pacer, self._retry)
        self.issues = Issues(self._http, self._path, self.bots)
        self.relations = Relations(self._http, self._path)
        self.comments = Comments(self._http, self._path, self.bots)
        self.pacer = account.pacer
        self.unpaced_comments = Comments(self._http.unpaced(), self._path, self.bots)
        """The client for a reaction or a comment whose turn has already been taken from `pacer`."""
        self.pulls = Pulls(self._http, self._path)
        self.commits = Commits(self._http, self._path)
        self.checks = Checks(self._http, self._path, self.login, settings.workflow_ref)
        self.statuses = Statuses(self._http, self._path, self.checks)
        self.proposals = Proposals(self._http, name)
        self.jobs = Jobs(self._http, self._path, self.login)
        self.feedback = Feedback(self._http, self._path)
        self.attachments = Attachments(self._http, self._path, settings.github_web_url)
        self.history = EditHistory(self._http, name)
        self._installation = installation
        key = f"{installation}/{name}"  # so that no account ever reads what was fetched for another
        self.remote = RemoteSource(clones or Clones(settings), key, self._clone_url, account, self._retry)
        self.reader = GitReader(self.remote)

    def other(self, name: str) -> "Repo":
        """Return the client for another repository, which sees as much of it as the same account can."""
        return (
            self
            if name.lower() == self.name.lower()
            else Repo(self._settings, name, self._account, self._retry, self.remote.clones, self._installation)
        )

    @step_named("home")
    async def info(self) -> RepoInfo:
        """Return the repository's addresses and its default branch."""
        data = (await self._http.request("GET", self._path)).json()
        return RepoInfo(url=data["html_url"], branch=data["default_branch"], clone_url=data["clone_url"])

    async def _clone_url(self) -> str:
        return (await self.info()).clone_url

    @step_named("names_in")
    async def names_in(self, folder: str, commit: str) -> list[str]:
        """Return the names of the files and folders in a folder, at a commit or a branch."""
        found = commit if is_commit_id(commit) else await self.commit(commit)
        paths = await self.reader.files(found, [folder]) if found else {}
        if folder in paths:
            raise UsageError(f"`{folder}` is a file, where a folder is needed.")
        return sorted({path.removeprefix(f"{folder}/").partition("/")[0] for path in paths})

    @step_named("visibility")
    async def visibility(self) -> Literal["public", "private", "unknown"]:
        """Return who can see the repository. It is unknown for one that this account cannot see."""
        is_private = (await self._http.request("GET", self._path, accept=(403, 404))).json().get("private")
        if is_private is None:
            return "unknown"
        return "private" if is_private else "public"

    async def required_checks(self) -> set[str]:
        """Return the names of the checks that a ruleset or branch protection requires on the default branch."""
        branch = quote((await self.info()).branch)
        rules = await self._http.request(
            "GET", f"{self._path}/rules/branches/{branch}", query={"per_page": 100}, accept=(403, 404)
        )
        protection = (
            (await self._http.request("GET", f"{self._path}/branches/{branch}", accept=(404,)))
            .json()
            .get("protection", {})
        )
        listed = (
            (rule.get("parameters", {}).get("required_status_checks", ()) for rule in rules.json())
            if rules.status == 200
            else ()
        )
        return {check["context"] for checks in listed for check in checks} | set(
            protection.get("required_status_checks", {}).get("contexts", ())
        )

    @step_named("login")
    async def login(self) -> str:
        """Return the login under which Wardmote acts."""
        return await self._account.login()

    async def bots(self) -> frozenset[str]:
        """Return the logins of the accounts whose markers are believed."""
        return frozenset({await self._account.login(), self._app or ACTIONS_BOT, ACTIONS_BOT})

    @step_named("access")
    async def access(self, login: str) -> Access:
        """Return a user's access to the repository.

        It asks the collaborator API, as `author_association` knows nothing of teams or private members.
        """
        path = f"{self._path}/collaborators/{quote(login, safe='')}/permission"
        response = await self._http.request("GET", path, accept=(404,))
        return _ACCESS.get(response.json().get("permission"), Access.NONE)

    @step_named("vouches")
    async def vouches(self, login: str) -> bool:
        """Return whether this login is Wardmote's, or that of a person with write access.

        Such a person counts because Wardmote acts as them from a terminal.
        """
        return login in await self.bots() or await self.access(login) >= Access.WRITE

    @step_named("thread")
    async def thread(self, number: int) -> Thread:
        """Return an issue with its comments, or raise UsageError if it cannot be found."""
        issue = await self.issues.get(number)
        if issue is None:
            raise UsageError(f"`{self.name}` has no issue {number}, or the token cannot see it.")
        return Thread(issue=issue, comments=await self.comments.on(number), bots=await self.bots())

    def review_thread(self, first: int, *, since: str | None = None, is_paced: bool = True) -> ReviewThread:
        """Return the client for the thread on a diff's lines that starts with the comment `first`."""
        return ReviewThread(self._http if is_paced else self._http.unpaced(), self._path, self.bots, first, since)

    @step_named("thread_on_lines")
    async def thread_on_lines(self, number: int, first: int) -> Thread:
        """Return a pull request's conversation together with one review thread, and the lines which that is on."""
        thread = await self.thread(number)
        remarks, lines = await self.review_thread(first).read(number)
        return _with(thread, remarks).but(lines=lines)

    @step_named("thread_with_review")
    async def thread_with_review(self, number: int, review_id: int) -> Thread:
        """Return a pull request's conversation together with the body of one review, which GitHub lists apart."""
        thread = await self.thread(number)
        if review := await self.pulls.review(number, review_id):
            body = comment_from(review).but(created_at=review.get("submitted_at") or "", typed_in="review")
            return _with(thread, (body,))
        return thread

    @step_named("commit")
    async def commit(self, ref: str | None = None) -> str | None:
        """Return the commit that a ref, or else the default branch, is at.

        Return None if there is no such ref, or no commit yet.
        """
        query = {"per_page": 1} | ({"sha": ref} if ref else {})
        response = await self._http.request("GET", f"{self._path}/commits", query=query, accept=(404, 409))
        return response.json()[0]["sha"] if response.status == 200 else None

    async def file(self, path: str, commit: str | None = None) -> bytes | None:
        """Return a single file of up to 1 MB, such as the config, at a commit or else on the default branch.

        It comes from the API, which saves a clone. All else is read through `reader`.
        """
        if ".." in path.split("/"):  # it would lead out of this route, to any other
            return None
        query = {"ref": commit} if commit else {}
        response = await self._http.request("GET", f"{self._path}/contents/{quote(path)}", query=query, accept=(404,))
        if response.status == 404:
            return None
        entry = response.json()
        if not isinstance(entry, dict) or entry.get("encoding") != "base64":
            raise UsageError(f"`{path}` is a folder, or is larger than 1 MB.")
        return base64.b64decode(entry["content"])


def _with(thread: Thread, more: tuple[Comment, ...]) -> Thread:
    return thread.but(comments=tuple(sorted((*thread.comments, *more), key=lambda comment: comment.created_at)))
