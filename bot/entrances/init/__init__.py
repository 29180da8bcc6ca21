"""`wardmote init`: writes the workflows and a config, and never overwrites what a person has edited."""

import json
import re
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot import config
from bot.analysis import projects
from bot.domain import CHECK_NAME, WORK_WORKFLOW
from bot.entrances.init import remote, source
from bot.entrances.init.conditions import Conditions
from bot.errors import SettingsError, UsageError
from bot.services.git.checkout import Checkout
from bot.text.markers import digest

WORKFLOWS = ("wardmote.yml", "wardmote-done.yml", "wardmote-relay.yml", "wardmote-reviews.yml", "wardmote-work.yml")

TRIAGE_WORKFLOW = "wardmote-triage.yml"

_MAIL_SECRETS = [f"WARDMOTE_MAIL_{name}" for name in ("HOST", "PORT", "USER", "PASSWORD", "TOKEN", "FOLDER")]
_FOLDER = ".github/workflows"
_STAMP = "# Written by `wardmote init`, which updates this file for as long as nobody edits it. ({})\n"
_CI_EVENTS = {"pull_request", "pull_request_target", "push", "merge_group"}
_ENTERPRISE_STEP = (
    "Put your copy of Wardmote on that server too, as the workflows cannot fetch it from another. "
    "Provide a self-hosted Linux runner, and let the server use github.com's own actions. "
    'See "On Enterprise Server" in Wardmote\'s docs/install.md for that, and for what cannot work there.'
)


def set_up(
    here: Path, typed_source: str | None, *, with_workflows: bool, enterprise_server: bool | None = None
) -> None:
    """Write the workflows and a config into the clone that holds `here`, and print the next steps."""
    root = Checkout(here).root
    if not (root / ".git").exists():
        raise UsageError("Run this in a clone of the repository that is to use Wardmote.")
    origin = source.named(typed_source) if typed_source else source.installed()
    if enterprise_server is None and (host := remote.enterprise_host(root)):
        print(f"Taking {host} for a GitHub Enterprise Server. If it is none, add --no-enterprise-server.")
        enterprise_server = True
    try:
        if (root / (misnamed := config.PATH.replace(".yml", ".yaml"))).exists():
            raise UsageError(f"Rename `{misnamed}` to `{config.PATH}` first, or its settings would be ignored.")
        ci, verify = list(_ci_workflows(root)), projects.suggest(lambda name: _read(root / name))
        settings = _config(root)
        triage = _triage(settings.triage, with_workflows)
        files = rendered(
            origin, ci, verify, triage, enterprise_server=bool(enterprise_server), mention=settings.mention
        )
        for path, text in files.items():
            if with_workflows or path in (config.PATH, WORK_WORKFLOW, f"{_FOLDER}/{TRIAGE_WORKFLOW}"):
                print(_write(root, path, text))
    except OSError as error:
        raise UsageError(f"`{error.filename}` cannot be used: {error.strerror}.") from None
    print("\nNext:")
    steps = [*_triage_steps(root, triage), *_next_steps(origin, ci, verify, with_workflows)]
    if enterprise_server:
        steps.insert(0, _ENTERPRISE_STEP)
    for number, step in enumerate(steps, 1):
        print(f"{number}. {step}")


def _config(root: Path) -> config.Config:
    """Return the clone's config. If it has a mistake, print that and return the defaults."""
    try:
        return config.parse((_read(root / config.PATH) or "").encode())
    except SettingsError as error:
        print(error)
        return config.Config()


def _triage(triage: config.Triage, with_workflows: bool) -> config.Triage | None:
    """Return the triage settings if a workflow must triage with nobody asking, or else None.

    The App sees to issues by itself.
    """
    if not with_workflows:
        triage = triage.model_copy(update={"new_issues": False, "schedule": False})
    return triage if triage.new_issues or triage.schedule or triage.mail.schedule else None


def rendered(
    origin: source.InstallSource | None,
    ci: list[str],
    verify: config.Verify,
    triage: config.Triage | None = None,
    *,
    enterprise_server: bool = False,
    mention: str | None = None,
) -> dict[str, str]:
    """Return the text of each workflow and of the config, by path."""
    # Workflows have braces of their own.
    templates = Environment(
        "<%", "%>", "<<", ">>", loader=PackageLoader(__name__, "files"), undefined=StrictUndefined, trim_blocks=True
    )
    templates.globals["conditions"] = Conditions(mention)
    templates.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
    templates.filters["literal"] = lambda name: re.sub(r"[*+?\[\]!]", r"\\\g<0>", name)  # `workflow_run` takes patterns

    def render(name: str) -> str:
        values = {"source": origin, "ci": ci, "verify": verify, "triage": triage, "mail_secrets": _MAIL_SECRETS}
        text = templates.get_template(f"{name}.jinja").render(values, enterprise_server=enterprise_server)
        return text.strip() + "\n"

    names = (*WORKFLOWS, TRIAGE_WORKFLOW) if triage else WORKFLOWS
    return {f"{_FOLDER}/{name}": _stamped(render(name)) for name in names} | {config.PATH: render("config.yml")}


def _stamped(text: str) -> str:
    return _STAMP.format(digest(text)[:8]) + text


def _write(root: Path, path: str, text: str) -> str:
    old = _read(root / path)
    if old == text or (old is not None and path == config.PATH):
        return f"Kept {path}."
    if old is not None and old != _stamped(old.partition("\n")[2]):
        changes = "".join(unified_diff(old.splitlines(True)[1:], text.splitlines(True)[1:], "yours", "new", n=1))
        return f"Kept {path}, as it was edited. Delete it and run this again, or carry over what you need:\n{changes}"
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(text, encoding="utf-8")
    return f"{'Wrote' if old is None else 'Updated'} {path}."


def _read(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None


def _ci_workflows(root: Path) -> Iterator[str]:
    """Yield the names of the repository's own workflows that can run on a pull request's commit."""
    for path in sorted((root / _FOLDER).glob("*.y*ml")):
        try:
            workflow = yaml.load(path.read_bytes(), yaml.BaseLoader)  # which leaves `on` a word
            events = {workflow["on"]} if isinstance(workflow["on"], str) else set(workflow["on"])
        except (yaml.YAMLError, LookupError, TypeError, ValueError, OverflowError):
            print(f"Skipped {_FOLDER}/{path.name}, which is not a valid workflow.")
            continue
        if events & _CI_EVENTS and path.name not in WORKFLOWS:
            yield str(workflow.get("name") or f"{_FOLDER}/{path.name}")


def _triage_steps(root: Path, triage: config.Triage | None) -> Iterator[str]:
    if triage and triage.mail.schedule:
        yield f"For email, add the secrets that apply, of {', '.join(_MAIL_SECRETS)}."
    if triage is None and (root / _FOLDER / TRIAGE_WORKFLOW).exists():
        yield f"The config gives {_FOLDER}/{TRIAGE_WORKFLOW} nothing to do. Delete it."


def _next_steps(
    origin: source.InstallSource | None, ci: list[str], verify: config.Verify, with_workflows: bool
) -> Iterator[str]:
    yield "Add the secret ANTHROPIC_API_KEY, under Settings > Secrets and variables > Actions."
    yield (
        f"Make sure that {origin.ref} is pushed to {origin.repo}, where the workflows fetch Wardmote. "
        "If that is private, add a token that can read it as the secret WARDMOTE_TOKEN."
        if origin
        else "Push your copy of Wardmote to GitHub, and run this again with --source OWNER/NAME@COMMIT. "
        "Or set the variables WARDMOTE_REPOSITORY and WARDMOTE_REF."
    )
    if with_workflows and not ci:
        yield "No CI workflow was found, and without CI the check never passes. If you add one, run this again."
    if not verify.test:
        yield f"No test command was found. `/ship` and `wardmote done` need `verify.test` in {config.PATH}."
    yield "Commit the files to the default branch, and comment /help on an issue."
    yield "Run `wardmote done --history 100` to see what the check would have said of your last merged changes."
    yield f'Once a pull request has the check, require "{CHECK_NAME}" under Settings > Rules.'
