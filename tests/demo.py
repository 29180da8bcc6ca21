"""`make demo`: the real service and a real model, with only GitHub played by a stand-in."""

import os
import re
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from bot.entrances.terminal import print_markdown
from bot.text.markers import RunMarker
from tests.standins.github import BOT, GitHub, checks
from tests.standins.github.pulls import open_pull
from tests.standins.loopback import until
from tests.standins.service import AMBIENT, Service

SMALL_MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
MODEL = os.environ.get("TEST_MODEL") or SMALL_MODEL
QUESTION = "Should our team work in the office, remotely or hybrid?"

CART, TEST = "shop/cart.py", "tests/test_cart.py"
FILES = {
    CART: "def discount(amount):\n    return amount * 9 // 10\n",
    TEST: "import pytest\n\nfrom shop import cart\n\n\ndef test_discount():\n    assert cart.discount(100) == 90\n",
}
SKIPPING = {
    CART: "def discount(amount):\n    return amount * 8 // 10\n",
    TEST: FILES[TEST].replace("def test_", "@pytest.mark.skip\ndef test_"),
}
MENDED = {
    CART: "def discount(amount):\n    return amount * (8 if amount > 500 else 9) // 10\n",
    TEST: FILES[TEST] + "\n\ndef test_large_orders_get_more():\n    assert cart.discount(1000) == 800\n",
}


@contextmanager
def serving(model=""):
    """Start `wardmote serve` beside an empty stand-in for GitHub, and give both."""
    # The Claude key is passed on only if Claude was asked for by name.
    kept = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL") if model.startswith("claude") else ()
    environment = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(AMBIENT)}
    with GitHub() as github, tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder), environment | {"GITHUB_API_URL": github.api, "WARDMOTE_MODEL": model})
        try:
            yield github, service.start(seconds=3600)
        finally:
            service.kill()


def check():
    """Show the check on a pull request that skips a test, and on the mended one. Give the two conclusions."""
    say("Starting `wardmote serve` with no model, and a stand-in for GitHub")
    with serving() as (github, service):
        github.files |= FILES
        pull = open_pull(github, SKIPPING, title="Give large orders a bigger discount")
        show("## A pull request breaks a test, and skips it. CI is green")
        show(
            "```diff\n" + "\n".join(f"--- {entry['filename']}\n{entry['patch']}" for entry in pull.entries()) + "\n```"
        )
        red = verdict(service, pull, pull.event())
        show("## A second commit mends the code, and restores the test")
        return red, verdict(service, pull, pull.push(MENDED))


def verdict(service, pull, event):
    """Let CI pass, deliver the event, and show the check that the service posts."""
    checks.workflow(pull.github, pull.head, "success")
    checks.job(pull.github, pull.head, "test", "success", path="ci.yml")
    service.deliver(event).raise_for_status()
    run = until(lambda: next((run for run in checks.own(pull.github, pull.head) if run["conclusion"]), None))
    light = "🟢" if run["conclusion"] == "success" else "🔴"
    # The links lead to the stand-in, and the ids are for waivers.
    summary = re.sub(r"\[(`[^`]+`)\]\(\S+\)", r"\1", re.sub(r" ?<sub>.*</sub>", "", run["output"]["summary"]))
    show(f"{light} **{run['name']}** · {run['output']['title']}\n\n{summary}")
    return run["conclusion"]


def demo(question, model):
    """Give the marker and the text of the comment that the service posts in answer to `/debate`."""
    say(f"Starting `wardmote serve` with {model}")
    with serving(model) as (github, service):
        issue = github.open_issue("A decision to make")
        comment = github.add_comment(issue, "maintainer", f"/debate {question}")
        answer = service.deliver(github.comment_event(comment))
        say(f"Sent `{comment.body}` as a signed webhook: {answer.status_code}")
        answer.raise_for_status()
        return follow(issue, service)


def follow(issue, service):
    started, shown = time.monotonic(), None
    while service.process.poll() is None:
        body = next((comment.body for comment in issue.comments if comment.author == BOT), "")
        marker = RunMarker.read(body)
        if marker and marker.status:
            return marker, re.sub(r"(?m)^<!-- wardmote:.*\n", "", body)
        if (stage := body.partition("⏳ ")[2].partition("\n")[0]) and stage != shown:
            say(f"{time.monotonic() - started:4.0f} s  {(shown := stage)}")
        time.sleep(0.1)
    raise RuntimeError(f"The service stopped:\n{service.log.read_text()}")


def say(text):
    print(text, file=sys.stderr, flush=True)


def show(markdown):
    print(flush=True)
    print_markdown(markdown)
    sys.stdout.flush()


def main():
    model = os.environ.get("DEMO_MODEL") or MODEL
    try:
        if (conclusions := check()) != ("failure", "success"):
            sys.exit(f"The check should have been red and then green, but was {conclusions}.")
        show("## Three agents debate a question\n")
        if model == SMALL_MODEL:
            say("A model this small only shows the flow: expect its arguments to be weak or wrong.")
            say("The first run downloads it (0.7 GB). `make demo MODEL=claude-sonnet-5-6` uses Claude, at your cost.")
        marker, text = demo(os.environ.get("DEMO_QUESTION") or QUESTION, model)
    except RuntimeError as error:
        sys.exit(str(error))
    show(text)
    sys.exit(marker.status != "done")


if __name__ == "__main__":
    main()
