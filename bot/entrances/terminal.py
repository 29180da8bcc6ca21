"""A command in a terminal: progress on standard error, and the answer on standard output."""

import asyncio
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError
from rich.console import Console
from rich.markdown import Markdown
from rich.progress_bar import ProgressBar
from rich.prompt import Confirm
from rich.table import Table
from rich.text import Text

from bot import runner
from bot.command import Command, Invocation
from bot.domain import TIME_FORMAT, HostKind
from bot.errors import SettingsError, UsageError, WardmoteError
from bot.services import logs
from bot.services.git.checkout import Checkout
from bot.services.git.clones import Clones
from bot.services.github.auth import Token
from bot.settings import Settings

_EXIT = {"done": 0, "skipped": 0, "invalid": 2, "misconfigured": 2}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def run_in_terminal(
    command: Command[Any],
    arguments: dict[str, Any],
    *,
    repo: str | None,
    issue: int | None,
    model: str | None,
    as_json: bool,
) -> int:
    """Run a command and its follow-ups, print their answers, and return the exit code."""
    checkout, later = Checkout(Path.cwd()), []
    try:
        settings = Settings.load()
        settings = settings.model_copy(update={"model": model or settings.model})
        # `origin` stands in only where the user named an issue by its number.
        if not repo and str(arguments.get("issue")).removeprefix("#").isdecimal():
            repo = asyncio.run(checkout.origin())
        if command.takes_issue and (
            named := re.fullmatch(r"#?(\d{1,9})(?:\s+(.*))?", arguments[command.takes_issue], re.S)
        ):
            repo, issue = repo or asyncio.run(checkout.origin()), int(named[1])
            arguments[command.takes_issue] = named[2] or ""
        invocation = _invocation(command.name, arguments, repo, issue)
        account = Token(settings, token(settings)) if repo else None
        logs.configure(settings, logging.WARNING)
        with _progress() as (show, confirm, show_count):
            host = runner.Host(
                kind=HostKind.TERMINAL,
                settings=settings,
                account=account,
                on_progress=show,
                checkout=checkout,
                clones=Clones(settings),
                confirm=confirm,
                show_count=show_count,
            )
            outcome, *later = asyncio.run(runner.run_all([invocation], host))
    except WardmoteError as error:
        outcome = runner.Outcome(command=command.name, run_id="", status=error.status, error=str(error))
    if as_json:
        is_bare = command.json_is_result and outcome.result is not None
        print(json.dumps(outcome.result if is_bare else outcome.model_dump(mode="json"), indent=2))
    elif outcome.result is not None:
        print_markdown(outcome.markdown)
    _print_status(outcome)
    for follow_up in later:
        if follow_up.markdown and not as_json:
            print_markdown(f"\n{follow_up.markdown}")
        _print_status(follow_up)
    return max(_EXIT.get(ended.status, 1) for ended in (outcome, *later))


def _invocation(command: str, arguments: dict[str, Any], repo: str | None, issue: int | None) -> Invocation:
    if issue and not repo:
        raise UsageError("`--issue` needs `--repo OWNER/NAME`.")
    at = datetime.now(UTC).strftime(TIME_FORMAT)
    try:
        return Invocation(
            command=command,
            arguments=arguments,
            cause=f"terminal-{uuid.uuid4().hex[:12]}",
            at=at,
            repo=repo,
            issue=issue,
        )
    except ValidationError:
        raise UsageError("`--repo` takes the form OWNER/NAME.") from None


def token(settings: Settings) -> str:
    """Return the user's GitHub token, from the environment or else from the `gh` program."""
    found = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
    if not found and (gh := shutil.which("gh")):
        host = (urlsplit(settings.github_api_url).hostname or "").removeprefix("api.")
        found = subprocess.run([gh, "auth", "token", "--hostname", host], capture_output=True, text=True).stdout
    if not found:
        raise SettingsError("`--repo` needs a token. Set `GH_TOKEN`, or run `gh auth login`.")
    return found.strip()


@contextmanager
def _progress() -> Iterator[tuple[Callable[[str], None], Callable[[str, str], bool], Callable[[int, int], None]]]:
    console = Console(stderr=True)

    def confirm(shown: str, question: str) -> bool:
        if not (sys.stdin.isatty() and console.is_terminal):
            return False
        status.stop()
        console.print(Text(_CONTROL.sub("", shown)), soft_wrap=True)
        with suppress(EOFError):
            return Confirm.ask(question, console=console, default=False)
        return False

    def show_count(done: int, total: int) -> None:
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(total, done, width=30), f"{done:,} of {total:,}")
        status.update(row)

    with console.status("Working") as status:
        yield (lambda stage: console.print(Text(stage, style="dim"), soft_wrap=True)), confirm, show_count


def _print_status(outcome: runner.Outcome) -> None:
    if outcome.error:
        spent = outcome.markdown.rpartition("\n")[2] if outcome.spend.model else ""
        print(_plain(f"wardmote: {outcome.error}\n{spent}").strip(), file=sys.stderr)
    if outcome.url:
        print(f"Posted: {outcome.url}", file=sys.stderr)


def print_markdown(markdown: str) -> None:
    """Print Markdown, rendered for a person and as it is for a pipe.

    Control characters are dropped, so that a model's text cannot send escape codes to the terminal.
    """
    if sys.stdout.isatty():
        Console().print(Markdown(_plain(markdown)))
    else:
        print(_CONTROL.sub("", markdown))


def _plain(markdown: str) -> str:
    """Return the Markdown without the HTML that folds a comment, which a terminal would hide with its contents."""
    unfolded = re.sub(r"(?m)^<details><summary>(.*)</summary>$", r"### \1", markdown)
    unfolded = re.sub(r"<kbd>([a-z ]+)</kbd>", r"**\1**", unfolded)
    return _CONTROL.sub("", re.sub(r"(?m)^</details>$|^<sub>|</sub>$|^> \[!NOTE\]\n", "", unfolded))
