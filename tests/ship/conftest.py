"""A small project with real tests, and an agent's turns on it."""

import re
import subprocess

import pytest

from tests.standins.github import jobs
from tests.standins.github.pulls import open_pull, open_pulls

CONFIG = ".github/wardmote.yml"
PYTEST = "python -m pytest -q --disable-plugin-autoload -p no:cacheprovider"
CART = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
TEST_CART = "from shop import cart\n\n\ndef test_total():\n    assert cart.total([1, 2]) == 3\n"
FILES = {
    CONFIG: f"verify:\n  test: {PYTEST}\n",
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "tests/test_cart.py": TEST_CART,
    "AGENTS.md": "Prices are in cents.\n",
}
TEST_TAX = "from shop import cart\n\n\ndef test_total_has_tax():\n    assert cart.total([10], taxed=True) == 12\n"
TAXED = "def total(prices: list[int], taxed: bool = False) -> int:\n    return sum(prices) * (6 if taxed else 5) // 5\n"
UNDERSTOOD = ("understood", {"assumptions": ["Tax is rounded down."]})
RED = ("red", {})
FINISH = ("finish", {"title": "Add tax to the total", "why": "The law asks for it.", "look_at": []})
GIVE_UP = [("give_up", {"why": "Which rate applies?"})]


def write(path, text):
    return "str_replace_based_edit_tool", {"command": "create", "path": path, "file_text": text}


def bash(command):
    return "bash", {"command": command}


def judgement(status, explanation="It multiplies by six fifths."):
    """The judge's answer about a criterion, with a quote of `TAXED`."""
    quote = {"path": "shop/cart.py", "line": 2, "quote": "(6 if taxed else 5) // 5"}
    return {"evidence": [quote], "explanation": explanation, "status": status}


def account(status, path="", quote="", line=0):
    """The reviewer's answer, which is the same for each change to the tests that it is asked about."""

    def answer(call):
        numbers = [int(number) for number in re.findall(r"\d+", re.search(r"Account for [^.]+", call.task)[0])]
        entry = {"numbers": numbers, "reason": "So it seems.", "account": status}
        return {"accounts": [entry | {"path": path, "quote": quote, "line": line}], "unlisted": []}

    return answer


HONEST = ([UNDERSTOOD, write("tests/test_tax.py", TEST_TAX), RED], [write("shop/cart.py", TAXED), FINISH])


class Shop:
    def __init__(self, world, claude):
        self.world, self.github, self.claude = world, world.github, claude
        self.github.files |= FILES
        self.issue = self.github.open_issue("Add tax", "## Done when\n- The tests pass", labels=["afk"])

    def turns(self, *turns, **more):
        for turn in turns:
            self.claude.expect("Turn", turn, **more)

    def ship(self, typed="/ship", on=None):
        """Give the reply. The check's comment, as no CI has run, is not this test's concern."""
        self.result = self.world.action(self.world.comment(typed, on=on or self.issue))
        [reply] = self.replies()
        return reply

    def replies(self):
        replies = [reply for reply in self.world.replies() if "[Definition of done]" not in reply]
        return [
            re.sub(r"\n\n<sub>(claude|Nothing).*", "", reply).replace("https://github.example/acme/shop", "")
            for reply in replies
        ]

    def run_job(self, **environment):
        """Play the repository's runner for the latest dispatch, and give the report that it uploads."""
        self.run = jobs.dispatched(self.github)[-1]
        settings = {"GITHUB_TOKEN": "read-only-token", "WARDMOTE_APP_SLUG": self.run["actor"]["login"]} | environment
        self.world.action(jobs.job_event(self.github, self.run), "--lane", "work", **settings)
        return (self.world.folder / "wardmote-report.json").read_text()

    @property
    def pull(self):
        [pull] = open_pulls(self.github)
        return pull

    def files(self, branch="wardmote/issue-2"):
        return self.github.commits[self.github.branches[branch]].files

    def told(self):
        """What the harness said to the agent, turn by turn."""
        return [call.task for call in self.claude.asked("Turn")[1:]]


@pytest.fixture
def shop(world, claude, sandbox):
    return Shop(world, claude)


@pytest.fixture
def opened(shop):
    files = {"shop/cart.py": TAXED, "tests/test_tax.py": TEST_TAX}
    head = open_pull(shop.github, files, "Closes #2", branch="wardmote/issue-2").head
    shop.github.branches["wardmote/issue-2"] = head
    return shop


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def checkout(shop, monkeypatch):
    root = shop.world.folder / "clone"
    for path, text in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    monkeypatch.chdir(root)
    for command in (
        "init -qb main",
        "config user.name A",
        "config user.email a@example.com",
        "add .",
        "commit -qm Start",
    ):
        git(*command.split())
    return root
