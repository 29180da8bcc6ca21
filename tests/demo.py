"""`make demo`: the real service and a real model, with only GitHub played by a stand-in."""

import os
import sys
import tempfile
import time
from pathlib import Path

from bot.entrances.terminal import print_markdown
from bot.text.markers import RunMarker
from tests.standins.github import BOT, GitHub
from tests.standins.service import AMBIENT, Service

MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTION = "Should a small online shop keep its orders in SQLite or move them to PostgreSQL?"


def demo(question, model):
    """Give the marker and the text of the comment that the service posts."""
    # The Claude key is passed on only if Claude was asked for by name.
    kept = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL") if model.startswith("claude") else ()
    environment = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(AMBIENT)}
    with GitHub() as github, tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder), environment | {"GITHUB_API_URL": github.api, "WARDMOTE_MODEL": model})
        try:
            say(f"Starting `wardmote serve` with {model}, and a stand-in for GitHub")
            service.start(seconds=3600)
            issue = github.open_issue("A decision to make")
            comment = github.add_comment(issue, "maintainer", f"/debate {question}")
            answer = service.deliver(github.comment_event(comment))
            say(f"Sent `{comment.body}` as a signed webhook: {answer.status_code}")
            answer.raise_for_status()
            return follow(issue, service)
        finally:
            service.kill()


def follow(issue, service):
    started, shown = time.monotonic(), None
    while service.process.poll() is None:
        body = next((comment.body for comment in issue.comments if comment.author == BOT), "")
        marker = RunMarker.read(body)
        if marker and marker.status:
            return marker, body.partition("\n")[2]
        if (stage := body.partition("⏳ ")[2].partition("\n")[0]) and stage != shown:
            say(f"{time.monotonic() - started:4.0f} s  {(shown := stage)}")
        time.sleep(0.1)
    raise RuntimeError(f"The service stopped:\n{service.log.read_text()}")


def say(text):
    print(text, file=sys.stderr, flush=True)


def main():
    model = os.environ.get("DEMO_MODEL") or MODEL
    if model == MODEL:
        say("A model this small only shows the flow: expect its arguments to be weak or wrong.")
        say("The first run downloads it (0.7 GB). `make demo MODEL=claude-sonnet-5-6` uses Claude, at your cost.\n")
    try:
        marker, text = demo(os.environ.get("DEMO_QUESTION") or QUESTION, model)
    except RuntimeError as error:
        sys.exit(str(error))
    say("\nThe comment that Wardmote posted:\n")
    print_markdown(text)
    sys.exit(marker.status != "done")


if __name__ == "__main__":
    main()
