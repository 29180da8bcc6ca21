"""Reads the issues and pull requests that a thread refers to, and no others."""

from functools import cached_property

from bot.domain import Issue, IssueRef, Pull, Thread
from bot.errors import GitHubError, Outage
from bot.formats.links import mentioned_in
from bot.services.durable.steps import step_named
from bot.services.github.repo import Repo
from bot.text.image_data import without_image_data
from bot.text.markdown import tidy
from bot.text.markers import without_markers
from bot.text.secrets import redact
from bot.text.templates import counted, tagged

_MOST_OFFERED = 20


class References:
    """What a question and its thread refer to. Without a repository on GitHub, that is nothing."""

    def __init__(self, repo: Repo | None, thread: Thread | None, question: str) -> None:
        self._repo = repo
        self._thread = thread
        self._question = question

    @cached_property
    def known(self) -> tuple[str, ...]:
        """The references, as `#12` or `owner/name#12`: the question's first, then the issue's, then its comments'."""
        if self._repo is None:
            return ()
        return tuple(ref.seen_from(self._repo.name) for ref in self._mentioned if ref != self._itself)

    @step_named("read_issue")
    async def read(self, reference: str) -> str:
        """Return an issue or pull request as text for a model, or a sentence that says why it cannot be read."""
        if self._repo is None:
            return "No issue can be read, as this run has no repository on GitHub."
        ref = self._parse(reference)
        if ref is None or (ref not in self._mentioned and ref != self._itself):
            return self._refusal()
        name = ref.seen_from(self._repo.name)
        try:
            found = await self._find(self._repo, ref)
            if found is None:  # one sentence for both, so that it does not tell whether a private repository exists
                return f"{name} cannot be read: it does not exist, or it is in another repository that is not public."
            return redact(await _describe(*found, name))
        except Outage:
            raise
        except GitHubError as error:
            return f"{name} could not be read. {error}"

    @cached_property
    def _home(self) -> str:
        """The address of the thread's repository."""
        if self._thread:
            return _repo_url(self._thread.issue)
        return self._repo.url if self._repo else ""

    @cached_property
    def _itself(self) -> IssueRef | None:
        """The thread's own issue. It can always be read, as a prompt may hold only a part of it."""
        return _place(self._thread.issue) if self._thread else None

    @cached_property
    def _mentioned(self) -> list[IssueRef]:
        texts = [self._question]
        if self._thread:
            texts += [self._thread.issue.title, self._thread.issue.body]
            texts += [comment.body for comment in self._thread.comments]
        return list(dict.fromkeys(ref for text in texts for ref in mentioned_in(text, self._home)))

    def _parse(self, reference: str) -> IssueRef | None:
        """Return the one issue that a model names, in any form that a person might, or by its bare number."""
        text = reference.strip().strip("`")
        found = mentioned_in(f"#{text}" if text.isdecimal() else text, self._home)
        return found[0] if len(found) == 1 else None

    def _refusal(self) -> str:
        if not self.known:
            return "Only what the thread refers to can be read, and it refers to no issue or pull request."
        rest = len(self.known) - _MOST_OFFERED
        offered = ", ".join(self.known[:_MOST_OFFERED]) + (f" and {rest:,} more" if rest > 0 else "")
        return f"Only what the thread refers to can be read, one at a time: {offered}."

    async def _find(self, here: Repo, ref: IssueRef) -> tuple[Repo, Issue] | None:
        """Return an issue with its repository, if it exists and all who can read the thread can read it too."""
        repo = here.other(ref.repo)
        if not await _may_show(here, repo):
            return None
        issue = await repo.issues.get(ref.number)
        if issue is None:
            return None
        # GitHub follows an issue that was transferred, perhaps to a private repository.
        if (moved_to := _place(issue).repo) != ref.repo:
            repo = here.other(moved_to)
            if not await _may_show(here, repo):
                return None
        return repo, issue


async def _may_show(here: Repo, repo: Repo) -> bool:
    """Return whether issues of `repo` may be quoted here. Two private repositories can have different readers."""
    return repo is here or await repo.visibility() == "public"


def _repo_url(issue: Issue) -> str:
    return issue.url.rsplit("/", 2)[0]


def _place(issue: Issue) -> IssueRef:
    return IssueRef(repo="/".join(_repo_url(issue).split("/")[-2:]).lower(), number=issue.number)


async def _describe(repo: Repo, issue: Issue, name: str) -> str:
    pull = await repo.pulls.get(issue.number) if issue.is_pull_request else None
    kind = "Pull request" if issue.is_pull_request else "Issue"
    parts = [f"{kind} {name}: {issue.title}", f"State: {_state(issue, pull)}. Opened by {issue.author}."]
    if issue.labels:
        parts.append(f"Labels: {', '.join(issue.labels)}")
    parts.append(tagged(_plain(issue.body) or "(empty)", "description"))
    if pull:
        parts.append(await _changed_files(repo, pull))
    comments = await repo.comments.on(issue.number) if issue.comments else ()
    parts += [tagged(f"{one.author}: {text}", "comment") for one in comments if (text := _plain(one.body))]
    if pull:
        for remark in await repo.feedback.reviews(pull.number):
            place = f", at {remark.place}" if remark.place else ""
            parts.append(tagged(f"{remark.by}{place}: {_plain(remark.text)}", "review"))
    return "\n".join(parts)


def _state(issue: Issue, pull: Pull | None) -> str:
    if pull and pull.is_merged:
        return f"merged into {pull.base}"
    if issue.is_open:
        return "open, a draft" if pull and pull.is_draft else "open"
    if pull:
        return "closed without being merged"
    return "closed as not planned, or as a duplicate" if issue.not_planned else "closed"


async def _changed_files(repo: Repo, pull: Pull) -> str:
    files = await repo.pulls.first_files(pull.number)
    lines = [f"{file.path} ({file.status}, +{file.additions} -{file.deletions})" for file in files]
    if pull.changed_files > len(files):
        lines.append(f"[and {counted(pull.changed_files - len(files), 'more file')}]")
    return tagged("\n".join(lines) or "(none)", "changed_files")


def _plain(body: str) -> str:
    return without_markers(without_image_data(tidy(body))).strip()
