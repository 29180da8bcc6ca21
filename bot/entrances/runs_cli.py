"""`wardmote runs`, on the machine of the App, or any that reaches its database."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from bot.errors import SettingsError, WardmoteError

if TYPE_CHECKING:
    from bot.entrances.runs import AppRun
    from bot.services.durable.history import RunHistory

app = typer.Typer(rich_markup_mode=None, help="List, show, retry and cancel the App's runs.")

AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="As at the end of the run's reply.")]


@app.command("list", help="List the newest runs. This is the default.")
@app.callback(invoke_without_command=True)
def list_runs(
    context: typer.Context,
    repo: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="Only this repository's.")] = None,
    status: Annotated[str | None, typer.Option(help="Such as waiting, running or failed.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many.")] = 20,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    from bot.entrances import runs

    with _history() as history:
        found = runs.newest(history, limit, repo, status)
    print(
        json.dumps([run.facts() for run in found], indent=2) if as_json else "\n".join(map(_line, found)) or "No runs."
    )


@app.command()
def show(id_: Id, as_json: AsJson = False) -> None:
    """Show a run's rounds, and why it failed."""
    from bot.entrances import runs

    with _history() as history:
        stages = runs.timeline(history, run := runs.find(history, id_))
    if as_json:
        print(json.dumps(run.facts() | {"stages": list(map(asdict, stages))}, indent=2))
        return
    lines = [_line(run), *filter(None, [run.stored.url, run.stored.error]), ""]
    for stage in stages:
        calls = f" ({len(stage.calls)} to the model)" if stage.calls else ""
        lines += [f"{stage.start:7.1f} s  {stage.name}{calls}", *(f"{'':11}! {error}" for error in stage.errors)]
    print("".join(character for character in "\n".join(lines) if character.isprintable() or character == "\n"))


@app.command()
def retry(id_: Id) -> None:
    """Start a run that failed again."""
    from bot.entrances import runs

    with _history() as history:
        runs.retry(history, runs.find(history, id_))
    print("It is in the queue again.")


@app.command()
def cancel(id_: Id) -> None:
    """Stop a run, or keep it from doing anything when its turn comes."""
    from bot.entrances import runs

    with _history() as history:
        runs.cancel(history, runs.find(history, id_))
    print("It will stop within seconds, or when its turn comes.")


def _line(run: "AppRun") -> str:
    from bot.reporting import dollars

    when, cost = f"{run.stored.created:%F %T}", dollars(run.stored.spend.cost_usd)
    what = f"{run.stored.status:<13} {run.invocation.command:<16}"
    return f"{run.id}  {when}  {what} {run.seconds:6.0f} s {cost:>8}  {run.where}"


@contextmanager
def _history() -> Iterator["RunHistory"]:
    from bot.services.durable import location
    from bot.services.durable.database import Database
    from bot.services.durable.history import RunHistory
    from bot.settings import Settings

    try:
        if (path := location.file(settings := Settings.load())) and not path.exists():
            raise SettingsError(f"There is no database at `{path}`. Set `WARDMOTE_HOME` as the App has it.")
        yield RunHistory(Database(settings).open())
    except WardmoteError as error:
        typer.echo(f"wardmote: {error}", err=True)
        raise typer.Exit(2) from None
