"""What the agents of a question are all told about the code, and the check on what they then cite."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from bot.agents import citations, screenshots
from bot.agents.asking import Agents
from bot.agents.batch import Agent
from bot.agents.citations import Citation, Cited
from bot.agents.code_tools import CodeTools
from bot.agents.references import References
from bot.agents.scout import FEWEST_CALLS, Findings, explore
from bot.agents.tool_loop import Tool
from bot.agents.tools import read_only
from bot.analysis import diffs
from bot.domain import Change, Image, Thread
from bot.errors import GitHubError, TooLarge, WardmoteError
from bot.services.durable.steps import Steps, step_named
from bot.services.git.checkout import Checkout
from bot.services.github.repo import Repo
from bot.services.models.interface import can_see, can_use_tools
from bot.text.commands import is_for_wardmote
from bot.text.context import estimate_tokens, excerpt
from bot.text.secrets import holds_secrets, redact
from bot.text.templates import counted, prompt

MAX_TOKENS = 40_000

_THREAD_TOKENS = 3_000


@dataclass
class Grounds:
    """What a panel is told about the code: the scout's findings and, on a pull request, the diff."""

    found: Findings = field(default_factory=Findings)
    diff: str = ""
    notes: list[str] = field(default_factory=list)
    """Sentences for the reply that say what was not read."""
    commit: str | None = None
    blob_url: str | None = None
    repository: CodeTools | None = None
    tree: str = ""
    """An overview of the repository's paths. It is empty if there is no code to read."""
    images: tuple[Image, ...] = ()
    """The thread's screenshots."""

    @property
    def for_agents(self) -> str:
        """The findings and the diff, as text for a prompt."""
        return prompt("bot.agents.scout", "grounds", grounds=self)

    @property
    def can_cite(self) -> bool:
        """Whether the agents are shown code, and their quotes from it can be checked."""
        return self.repository is not None and bool(self.for_agents)

    async def check(self, cited: Sequence[Cited], step: Steps) -> list[Citation]:
        """Check each quote against the code, or else the lines that the diff deletes, and return the citations."""
        plain = [Cited.model_validate(one.model_dump()) for one in cited]
        checked = await step(self.repository.verify, plain) if self.repository and plain else []
        return [
            found.linked(self.blob_url) if found.verified else citations.deleted(claim, self.diff) or found
            for claim, found in zip(plain, checked, strict=False)
        ]


@dataclass(frozen=True)
class Survey:
    """The reading of a repository that comes before a panel is asked its question."""

    repo: Repo | None
    checkout: Checkout | None
    thread: Thread | None
    agents: Agents
    step: Steps
    progress: Callable[[str], Awaitable[None]]
    panel: Sequence[Agent] = ()
    """The agents that will be asked, where their models may differ from the run's."""

    async def without_code(self) -> Grounds:
        """Return the thread's screenshots alone, with a note on any that are left out."""
        models = [self.agents.model, *(agent.model for agent in self.panel)]
        images, unseen = await screenshots.gather(self.repo, self.thread, self.step, can_see=any(map(can_see, models)))
        blind = dict.fromkeys(model.name for model in models if images and not can_see(model))
        notes = [unseen, *(f"`{name}` cannot see pictures, so it did not see the thread's." for name in blind)]
        return Grounds(images=images, notes=list(filter(None, notes)))

    async def open(self, *, window: int) -> Grounds:
        """Return what is known without a scout: the screenshots, the commit, its paths and a pull request's diff.

        The commit is a pull request's head, or else the default branch's. `window` is the agents' context window.
        """
        grounds = await self.without_code()
        try:
            grounds.tree = await self._open(grounds, _room(window) // 2)
        except WardmoteError as error:
            grounds.repository = None
            grounds.notes.append(f"The repository could not be read. {error}")
        return grounds

    def tools(self, grounds: Grounds, question: str) -> list[Tool]:
        """Return the read-only tools, for an agent that looks for itself."""
        code, issues = grounds.repository if grounds.tree else None, References(self.repo, self.thread, question)
        return read_only(code, self.step, window=self.agents.model.window, issues=issues)

    async def grounds(self, question: str, *, window: int, records: str | None, calls: int = 0) -> Grounds:
        """Have a scout read the code that bears on a question, for a panel that cannot look for itself.

        `window` is the smallest context window among the agents, and `records` is the folder of decision records, or
        None to find it. The scout leaves room for the `calls` that the command itself needs.
        """
        grounds = await self.open(window=window)
        if grounds.tree and self.agents.budget.calls_left < calls + FEWEST_CALLS:
            grounds.notes.append("The repository was not read, as the run's cap on calls leaves no room for a scout.")
        elif grounds.repository and grounds.tree:
            await self.progress("Reading the code")
            grounds.found = await explore(
                grounds.repository,
                grounds.tree,
                prompt("bot.agents.scout", "question", question=question, thread=self._said(window), diff=grounds.diff),
                self.agents,
                self.step,
                aim="question",
                records=records,
                tokens=_room(window) // 2,
                calls_kept=calls,
                issues=References(self.repo, self.thread, question),
                images=grounds.images,
            )
            grounds.notes += filter(None, [grounds.found.missing])
        return grounds

    def _said(self, window: int) -> str:
        """Return the issue and what people said on it. Commands and results are left out, so a brief outlasts them."""
        if self.thread is None:
            return ""
        bots = self.thread.bots
        said = tuple(c for c in self.thread.comments if c.author not in bots and not is_for_wardmote(c.body))
        return excerpt(self.thread.but(comments=said), min(_THREAD_TOKENS, window // 24)).text

    async def _open(self, grounds: Grounds, diff_tokens: int) -> str:
        """Fill in the commit and the diff, and return the file tree, or "" if there is no code for a scout to read."""
        origin, issue = self.repo or self.checkout, self.thread.issue if self.thread else None
        if self.repo and issue and issue.is_pull_request:
            grounds.commit, grounds.diff, left_out = await self.step(self.diff_of, issue.number, diff_tokens)
            grounds.notes += filter(None, [left_out])
        elif origin:
            grounds.commit = await self.step(origin.commit)
        if not (origin and grounds.commit):
            return ""
        if not can_use_tools(self.agents.model):
            grounds.notes.append("The repository was not read, as this model cannot use tools.")
            return ""
        grounds.repository = CodeTools(origin, grounds.commit)
        tree = await self.step(grounds.repository.tree)
        if self.repo:
            url = issue.url.rsplit("/", 2)[0] if issue else (await self.step(self.repo.info)).url
            grounds.blob_url = f"{url}/blob/{grounds.commit}"
        return "" if all(line.startswith(".github/wardmote") for line in tree.splitlines()) else tree

    @step_named("diff_of")
    async def diff_of(self, number: int, tokens: int) -> tuple[str, str, str]:
        """Return a pull request's head commit, the patches of as many files as fit, and a sentence on the rest."""
        pull = await self.repo.pulls.get(number) if self.repo else None
        if self.repo is None or pull is None:
            raise GitHubError("The pull request is gone.")
        comparison = await self.repo.commits.compare(pull.base, pull.head)
        try:
            changes = await self.repo.reader.changes(comparison.fork, pull.head)
        except TooLarge:
            changes = []
        shown = await asyncio.to_thread(_patches, changes, tokens)
        rest = (len(changes) or pull.changed_files) - len(shown)
        note = f"The agents did not see the diff of {counted(rest, 'file')}: binary, secret, only moved or too long."
        return pull.head, "\n".join(shown), note if rest else ""


def _room(window: int) -> int:
    return min(window // 5, MAX_TOKENS)


def _patches(changes: Sequence[Change], tokens: int) -> list[str]:
    shown = []
    for change in changes:
        patch = diffs.with_line_numbers(change)
        is_secret = holds_secrets(change.path) or holds_secrets(change.old_path) or "PRIVATE KEY-" in patch
        text = f"=== {change.path}\n{redact(patch)}"
        if patch and not is_secret and estimate_tokens(text) <= tokens:
            shown.append(text)
            tokens -= estimate_tokens(text)
    return shown
