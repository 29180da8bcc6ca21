"""What a command declares, what starts it, and what it is given to work with."""

import hashlib
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from bot.domain import Access, IssueEvent, JobEvent, PullEvent, RepoName, Thread, Value
from bot.errors import UsageError, WardmoteError
from bot.text.arguments import Where, flag, offered, takes_value

if TYPE_CHECKING:
    from bot.config import Config
    from bot.services.checkout import Checkout
    from bot.services.durable.steps import Steps
    from bot.services.github.repo import Repo
    from bot.services.inbox.mail import Mail
    from bot.services.models.agents import Agents
    from bot.services.workshop import Workshop
    from bot.text.markers import Marker

A = TypeVar("A", bound=Value)

Lane = Literal["in-turn", "at-once", "checks", "work", "triage", "mail"]
"""Commands take turns on an issue, except those that must not wait. Checks take turns only with each other.

`work` is what runs a repository's code in a job of its own. `triage` is what nobody typed, and takes turns across a
repository. `mail` runs only in a job that names it, as only that job has the mailbox's secrets.
"""


class Invocation(Value):
    """One request to run one command. The App stores it, so a new field needs a default."""

    command: str
    arguments: str | dict[str, Any] = ""
    """As typed after the command, or already parsed."""
    cause: str
    """Names what asked for it, such as `comment-123`. One cause runs a command once."""
    at: str
    """When that happened, as GitHub writes times."""
    repo: RepoName | None = None
    issue: int | None = None
    actor: str | None = None
    """Whose permission counts. None in a terminal, where the token is the authority, and for upkeep."""
    comment: int | None = None
    installation: int | None = None
    hint: str | None = None
    """Why a comment that looked like this command does not run it. The run only says so."""
    delay: float = 0
    """Seconds that the App waits first. The Action and the terminal never wait."""

    @property
    def key(self) -> str:
        """Unique on its issue."""
        return f"{self.cause}/{self.command}"

    @property
    def place(self) -> str:
        return f"{self.repo}#{self.issue}/"

    @property
    def run_id(self) -> str:
        return hashlib.sha256((self.place + self.key).encode()).hexdigest()[:10]

    def then(self, command: str, issue: int | None, arguments: Value, delay: float = 0) -> "Invocation":
        """A follow-up. It answers no comment, and needs no permission beyond what this one had."""
        return Invocation(
            command=command,
            arguments=arguments.model_dump(exclude_defaults=True),
            cause=f"after-{self.run_id}",
            at=self.at,
            repo=self.repo,
            issue=issue,
            installation=self.installation,
            delay=delay,
        )


async def _no_cap() -> None:
    return


@dataclass(frozen=True)
class Result:
    markdown: str
    """Empty for a run that has nothing to say."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """For `--json` and the Action's outputs."""
    summary: str = ""
    """What later commands in the thread are told of this result."""
    ok: bool = True
    marker: "Marker | None" = None
    """State to keep in the reply."""
    follow_ups: tuple[Invocation, ...] = ()
    """What to run once the reply is posted."""


@dataclass(frozen=True)
class Context:
    invocation: Invocation
    config: "Config"
    commands: tuple["Command[Any]", ...]
    step: "Steps"
    """Every call to GitHub goes through this: `await ctx.step(ctx.github.file, path)`."""
    agents: "Agents"
    progress: Callable[[str], Awaitable[None]]
    """Tell the user what the run is starting on."""
    check_cancelled: Callable[[], Awaitable[None]]
    """Model calls do this by themselves. A long stretch of writes makes it a step now and then."""
    repo: "Repo | None"
    thread: Thread | None
    is_rerun: bool
    """Whether an earlier attempt at this invocation left a comment, which must not go on saying that it works."""
    checkout: "Checkout | None"
    """The user's own files. Only a terminal has them."""
    is_app: bool = False
    """Only the App can run something later, or remember what it has spent."""
    cap_for_outsiders: Callable[[], Awaitable[None]] = _no_cap
    """Call this before spending on something that nobody with write access asked for."""
    workshop: "Workshop | None" = None
    mail: "Mail | None" = None
    """Never in the App, whose operator's mailbox is no repository's business."""
    confirm: Callable[[str, str], bool] = lambda shown, question: False
    """Shows a text and asks a question, where a person sits at a terminal."""

    @property
    def github(self) -> "Repo":
        if self.repo is None:
            raise UsageError("This acts on GitHub. Add `--repo OWNER/NAME`.")
        return self.repo

    def check_of(self, pull: int) -> tuple[Invocation, ...]:
        """For a pull request that this run opened. What a workflow's own token does starts no workflow."""
        return () if self.is_app or self.checkout else (self.invocation.then("check-pull", pull, Value()),)

    @property
    def bench(self) -> "Workshop":
        if self.workshop is None:
            raise UsageError("No code can be run here.")
        return self.workshop


@dataclass(frozen=True)
class Trigger:
    """A command's answer to an event: run me, on this issue, on this person's permission if any."""

    cause: str
    issue: int | None
    actor: str | None
    arguments: dict[str, Any]
    delay: float = 0


@dataclass(frozen=True)
class Command(Generic[A]):
    name: str
    summary: str
    examples: tuple[str, ...]
    arguments: type[A]
    """Its first field takes the free text, and the others are flags. See `bot.text.arguments`."""
    permission: Access
    run: Callable[[Context, A], Awaitable[Result]]
    lane: Lane = "in-turn"
    reads_config: bool = True
    """False for a command that must work while the config is broken."""
    on_issue: Callable[[IssueEvent], Trigger | None] | None = None
    offered_in: tuple[Where, ...] = ("comment", "terminal")
    json_is_result: bool = False
    """Whether `--json` prints the result's data alone, without the run's outcome around it."""
    on_pull: Callable[[PullEvent, str], Iterable[Trigger]] | None = None
    """Gets the event, and its name for a cause."""
    takes_issue: str = ""
    """The field whose text, in a terminal, may start with an issue's number in place of `--issue`."""
    on_job: Callable[[JobEvent], Trigger | None] | None = None
    quiet: bool = False
    """For upkeep that is no part of a conversation: the runner reads no thread for it, and posts nothing.

    In the App, a quiet run that is still waiting stands in for later ones with the same arguments.
    """
    on_failure: Callable[[Context, WardmoteError], Awaitable[tuple[Invocation, ...]]] | None = None
    """Withdraws what the run may have left standing, whatever stopped it, and gives follow-ups."""
    on_schedule: bool = False

    @property
    def usage(self) -> str:
        return " ".join([f"/{self.name}", *(f"[{word}]" for word in self.parameters)])

    @property
    def parameters(self) -> dict[str, str]:
        """What a comment can hold after the command, with descriptions."""
        return {
            (flag(name) + " …" * takes_value(field) if position else name.upper()): field.description or ""
            for position, (name, field) in enumerate(offered(self.arguments, "comment").items())
        }
