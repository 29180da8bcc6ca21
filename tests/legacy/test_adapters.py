"""Programs as they were written against the release, on today's code."""

import asyncio
import io
import subprocess
import tarfile
from dataclasses import replace

import pytest

from bot import runner
from bot.command import Context, Invocation
from bot.commands.done import Occasion
from bot.config import Config, Verify
from bot.domain import Edit
from bot.errors import SettingsError, UsageError
from bot.services import logs, shelf
from bot.services.checkout import Checkout
from bot.services.configuration import Configuration
from bot.services.durable import database, engine, peers
from bot.services.durable.books import Books
from bot.services.durable.spending import DailyPurse
from bot.services.git import git
from bot.services.github.auth import Token
from bot.services.github.repo import Repo
from bot.services.models.choice import Choice
from bot.services.recent import Recent
from bot.services.repository import Repository
from bot.services.sandbox import Sandbox
from bot.services.workshop import Workshop
from bot.services.workshop.store import Remote, Store
from bot.services.workshop.workspace import Workspace
from bot.settings import Settings
from tests.standins.github import REPO
from tests.standins.github.code import resolve
from tests.standins.github.pulls import open_pull

SKILL = ".claude/skills/notes/SKILL.md"
ASKED = Invocation(command="help", cause="test", at="")


@pytest.fixture
def repo(github):
    github.files |= {"shop/cart.py": "TOTAL = 1\n", SKILL: "Take notes.\n"}
    return Repo(Settings(), REPO, Token(Settings(), "maintainer-token"))


@pytest.fixture
def checkout(tmp_path):
    (root := tmp_path / "shop").mkdir()
    (root / "cart.py").write_text("TOTAL = 1\n")
    for command in ("init -qb main", "add .", "-c user.name=A -c user.email=a@example.com commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    return Checkout(root)


def test_a_host_is_made_from_flags(checkout):
    logs.configure(Settings())
    assert "/debate" in asyncio.run(runner.run(ASKED, runner.Host(Settings(), None))).markdown
    app = runner.Host(Settings(), shared=True, recent=(recent := Recent(5)))
    assert (app.kind.value, app.shared, app.recent) == ("app", True, recent)
    assert runner.Host(Settings(), checkout=checkout).kind.value == "terminal"
    assert replace(app, shared=False).kind.value == "action"


def test_a_context_is_made_from_flags_and_names_its_follow_ups():
    ctx = Context(ASKED, Config(), (), None, None, None, None, None, None, False, None)
    assert (ctx.is_app, ctx.workshop) == (False, None)
    assert ctx.check_of(3) == (ASKED.then("check-pull", 3, Occasion()),)
    assert ASKED.then("ship", 4, Occasion(asked=True), delay=2).model_dump(include={"command", "arguments"}) == {
        "command": "ship",
        "arguments": {"asked": True},
    }
    with pytest.raises(UsageError, match="No code can be run here"):
        _ = ctx.bench
    app = replace(ctx, is_app=True, workshop=Workshop(Settings(), None, None, is_app=True))
    assert (app.is_app, app.bench.is_app, app.bench.runs_here) == (True, True, False)


def test_the_apps_choice_of_models_is_still_its_operators():
    with pytest.raises(SettingsError, match="only the App's operator"):
        Choice(Settings(), Config(model="local"), shared=True, in_terminal=False).default()


def test_adapted_dataclasses_can_be_copied_and_their_old_attributes_set(repo):
    choice = replace(Choice(Settings(), Config(), False, True), config=Config(model="local"))
    assert (choice.shared, choice.in_terminal, replace(choice, shared=True).shared) == (False, True, True)
    assert replace(Workshop(Settings(), repo, None, False), is_app=True).is_app
    assert replace(shelf.OnGitHub(repo, "main"), commit="other").repo is repo
    configuration = Configuration(repo, Recent())
    configuration.recent = recent = Recent()
    assert configuration.cache is recent
    assert not asyncio.run(runner.Host(Settings()).is_stopped())


def test_the_database_goes_by_its_old_names(tmp_path):
    settings = Settings(home=tmp_path)
    books = Books(settings).open()
    assert books.now_or_never(lambda page: peers.alive(page=page, silence=5)) == []
    purse = DailyPurse(books=books, settings=settings, installation=1, repo=REPO)
    assert (asyncio.run(purse.reserve("key", 2, 1)), purse.books) == (2, books)
    assert database.file(settings).exists()
    with engine.claim(settings), pytest.raises(SettingsError, match="Another `wardmote serve`"):
        engine.claim(settings)


def test_a_repo_lists_reads_and_pushes(repo, github):
    start, archive = resolve(github), io.BytesIO()
    assert asyncio.run(repo.listing("shop", "main")) == {"cart.py": False}
    assert asyncio.run(repo.names_in("shop", "main")) == ["cart.py"]
    assert asyncio.run(repo.listing("shop", "missing")) == {}
    assert asyncio.run(repo.home()).branch == "main"
    assert asyncio.run(Repository(repo, "main").read("shop/cart.py")) == "TOTAL = 1\n"
    assert asyncio.run(repo.listing(".claude", start)) == {"skills": True}
    assert [asyncio.run(ask()) for ask in (repo.is_private, repo.is_known_private)] == [False, False]
    assert asyncio.run(repo.token()) == "maintainer-token"
    asyncio.run(repo.archive(start, archive, 10_000))
    with tarfile.open(fileobj=io.BytesIO(archive.getvalue())) as tar:
        assert f"acme-shop-{start[:7]}/shop/cart.py" in tar.getnames()
    pushed = asyncio.run(repo.proposals.push("notes", start, {"notes.md": "Hello"}, "Add notes"))
    assert github.commits[pushed].files["notes.md"] == "Hello"
    assert asyncio.run(Configuration(files=repo, recent=Recent()).read_config()) == Config()


def test_a_repo_gives_the_diffs_of_the_api(repo, github):
    number = open_pull(github, {"shop/cart.py": "TOTAL = 2\n"}).number
    pull = asyncio.run(repo.pulls.get(number))
    comparison = asyncio.run(repo.diffs.compare(pull, pull.head))
    assert [entry.patch for entry in comparison.entries] == ["@@ -1 +1 @@\n-TOTAL = 1\n+TOTAL = 2"]
    assert asyncio.run(repo.diffs.of_pull(number)) == comparison.entries
    assert asyncio.run(repo.diffs.of_commit(pull.head, "main")) == ()
    [change] = asyncio.run(repo.diffs.changes(comparison))
    assert (change.before, change.after) == ("TOTAL = 1\n", "TOTAL = 2\n")


def test_skills_are_read_from_a_shelf(repo):
    on_github = shelf.OnGitHub(repo=repo, commit="main")
    assert asyncio.run(shelf.entries(shelf=on_github)) == {"notes": "Take notes.\n"}
    assert asyncio.run(shelf.files(on_github, ".claude/skills/notes")) == {"SKILL.md": "Take notes.\n"}
    assert asyncio.run(on_github.file(SKILL)) == b"Take notes.\n"


def test_a_repository_is_read_from_an_origin_that_has_only_archives(checkout):
    class Archives:
        commit, archive = checkout.commit, checkout.archive

    for origin in (checkout, Archives):
        repository = Repository(origin, asyncio.run(checkout.commit()))
        assert asyncio.run(repository.tree()) == "cart.py"
        assert asyncio.run(repository.search("total")) == "cart.py:1: TOTAL = 1"


def test_a_checkout_has_a_worktree_and_git_runs_anywhere(checkout):
    (checkout.root / "cart.py").write_text("TOTAL = 2\n")
    worktree = checkout.worktree
    base, fork = asyncio.run(worktree.resolve("main"))
    assert asyncio.run(worktree.file_at(base, "cart.py")) == b"TOTAL = 1\n"
    assert [change.after for change in asyncio.run(worktree.changes(fork))] == ["TOTAL = 2\n"]
    assert asyncio.run(worktree.uncommitted()) == [Edit.of("cart.py", b"TOTAL = 2\n")]
    assert asyncio.run(worktree.is_dirty())
    assert asyncio.run(worktree.run("cat cart.py")).output == "TOTAL = 2\n"
    assert asyncio.run(git(checkout.root, "rev-parse", "HEAD")) == f"{base}\n".encode()
    assert asyncio.run(git(checkout.root, "rev-parse", "--verify", "missing")) is None


def test_a_workspace_fetches_into_a_store(checkout, tmp_path):
    async def remote():
        return Remote(url=checkout.root.as_uri())

    head, sandbox = asyncio.run(checkout.commit()), Sandbox(tmp_path / "draft", tmp_path, is_off=True)
    workspace = Workspace(Store(tmp_path / "git"), sandbox, Verify(), head, head, head, remote)
    [change] = asyncio.run(workspace.changes([Edit.of("cart.py", b"TOTAL = 2\n")]))
    assert (change.before, change.after) == ("TOTAL = 1\n", "TOTAL = 2\n")
    assert asyncio.run(workspace.store.has(head))
