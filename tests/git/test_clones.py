"""The clones: shared by runs, private, capped, and safe from whatever a repository or a crash leaves."""

import asyncio
import base64
import os
import time

import pytest

from bot.errors import GitHubError, Outage, TooLarge
from bot.services.git.clones import Clones
from bot.services.github.auth import App
from bot.settings import Settings
from tests.debate import script
from tests.debate.script import QUESTION
from tests.standins.github import INSTALLATION, REPO
from tests.standins.github.code import resolve
from tests.standins.github.git import downloads
from tests.standins.loopback import until
from tests.standins.service import app_settings
from tests.standins.usual import usual


@pytest.fixture
def start(github):
    github.files["a.txt"] = "A\n"
    return resolve(github)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "clones"


def clones_in(folder):
    return sorted(clone.relative_to(folder).as_posix() for clone in folder.glob("*/*/*.git"))


def test_runs_that_start_together_share_one_download(open_repo, github, start, folder):
    clones = Clones(Settings(), folder)

    async def together():
        return await asyncio.gather(*(open_repo(clones).reader.small_files(start) for _ in range(20)))

    assert asyncio.run(together()) == [{"a.txt": 2}] * 20
    assert len(downloads(github)) == 1


def test_a_clone_is_its_owners_alone_and_holds_no_token_or_address(open_repo, github, start, folder):
    for installation in (7, 8):
        asyncio.run(open_repo(installation=installation).reader.read(start, "a.txt"))
    assert clones_in(folder) == ["7/acme/shop.git", "8/acme/shop.git"]
    assert folder.stat().st_mode & 0o077 == 0
    stored = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    secrets = [b"workflow-token", base64.b64encode(b"x-access-token:workflow-token"), b"127.0.0.1", b"promisor"]
    assert [secret for secret in secrets if secret in stored] == []


def test_no_config_of_the_machines_user_and_no_attribute_of_the_repository_is_obeyed(open_repo, github, tmp_path):
    ran = tmp_path / "ran"
    config = f'[diff "x"]\ntextconv = touch {ran}\n[url "http://127.0.0.1:9/"]\ninsteadOf = {github.origin}/\n'
    (tmp_path / ".gitconfig").write_text(config)
    github.files |= {".gitattributes": "* diff=x filter=x export-ignore\n", "a.txt": "A\n"}
    before = resolve(github)
    github.files["a.txt"] = "B\n"
    [change] = asyncio.run(open_repo().reader.changes(before, resolve(github)))
    assert (change.before, change.after, ran.exists()) == ("A\n", "B\n", False)


def test_a_download_past_the_cap_is_refused_and_leaves_nothing(open_repo, github, monkeypatch, folder):
    monkeypatch.setenv("WARDMOTE_MAX_CLONE_MB", "1")
    github.files |= {f"{number}.bin": os.urandom(600_000) for number in range(2)}
    with pytest.raises(TooLarge, match="larger than 1 MB, set by `WARDMOTE_MAX_CLONE_MB`"):
        asyncio.run(open_repo().reader.small_files(resolve(github)))
    assert clones_in(folder) == []


def test_the_least_recently_used_clone_makes_room_unless_it_is_in_use(open_repo, github, monkeypatch, folder):
    monkeypatch.setenv("WARDMOTE_MAX_CLONES_MB", "1")
    github.files["data.bin"] = os.urandom(400_000)
    clones, start = Clones(Settings(), folder), resolve(github)

    async def read_in_turn():
        async with open_repo(clones, installation=1).remote.open(start, with_small_files=True):
            for installation in (2, 3):
                await open_repo(clones, installation=installation).reader.small_files(start)

    asyncio.run(read_in_turn())
    assert clones_in(folder) == ["1/acme/shop.git", "3/acme/shop.git"]


def test_a_sweep_removes_what_is_idle_or_uninstalled_but_not_what_was_installed_again(open_repo, start, folder):
    for installation in range(1, 7):
        asyncio.run(open_repo(installation=installation).reader.files(start))
    now = time.time()
    os.utime(folder / "1/acme/shop.git/info", (0, now - 8 * 24 * 3_600))
    asyncio.run(
        Clones(Settings(), folder).sweep({"2": now + 1, "3/acme/shop": now + 1, "4": now - 7_200, "5": now - 60})
    )
    assert clones_in(folder) == ["4/acme/shop.git", "6/acme/shop.git"]


@pytest.mark.parametrize("fault", [{"status": 502}, {"status": 429}, {"status": None}], ids=str)
@pytest.mark.parametrize(("verb", "path"), [("GET", "/info/refs"), ("POST", "/git-upload-pack")])
def test_a_download_is_tried_again_after_a_passing_failure(open_repo, github, start, verb, path, fault):
    github.fail(verb, path, **fault, times=2)
    assert asyncio.run(open_repo().reader.read(start, "a.txt")) == b"A\n"


def test_a_lasting_failure_is_an_outage_and_a_refusal_is_not(open_repo, github, start):
    with pytest.raises(GitHubError, match="It could not be downloaded") as refusal:
        asyncio.run(open_repo().reader.files("f" * 40))
    assert not isinstance(refusal.value, Outage)
    github.fail("GET", "/info/refs", 503, times=7)
    with pytest.raises(Outage, match="503"):
        asyncio.run(open_repo().reader.files(start))


def test_a_redirect_is_not_followed_with_the_token(open_repo, github, start):
    elsewhere = f"{github.origin}/other/place.git/info/refs?service=git-upload-pack"
    github.fail("GET", "/info/refs", 302, headers={"Location": elsewhere})
    with pytest.raises(GitHubError, match="302"):
        asyncio.run(open_repo().reader.files(start))


def test_a_revoked_token_is_renewed(open_repo, github, start, monkeypatch, tmp_path):
    for name, value in app_settings(tmp_path).items():
        monkeypatch.setenv(name, value)
    reader = open_repo(account=App(Settings()).installation(INSTALLATION)).reader
    asyncio.run(reader.files(start))
    github.tokens.clear()
    assert asyncio.run(reader.read(start, "a.txt")) == b"A\n"


def test_a_latin_1_file_name_does_not_stop_a_debate(world, claude, github):
    github.files[os.fsdecode(b"caf\xe9.py")] = "MENU = 'soup'\n"
    claude.expect("Report", [("read_file", {"path": "caf\ufffd.py"}), ("search", {"pattern": "soup"})])
    claude.expect("Report", {"brief": "There is a menu."})
    script.settled(claude)
    assert "Already settled" in world.say(f"/debate {QUESTION}")[0]
    read, found = claude.calls[1].results
    assert (read, found) == ("caf\ufffd.py, lines 1-1 of 1:\n1: MENU = 'soup'", "=== caf\ufffd.py\n1: MENU = 'soup'")


def debate(world, service):
    ended = service.runs_ended()
    service.deliver(world.comment(f"/debate {QUESTION}"))
    until(lambda: service.runs_ended() > ended)
    assert "could not be read" not in world.replies()[-1]


def test_the_app_keeps_its_clone_until_it_is_uninstalled(world, github, claude, service, start):
    claude.usual, folder = usual, world.folder / "data/clones"
    removals = {
        "installation_repositories": {"action": "removed", "repositories_removed": [{"full_name": REPO.title()}]},
        "installation": {"action": "deleted"},
    }
    service.start()
    for count, (event, payload) in enumerate(removals.items(), 1):
        for _ in range(2):
            debate(world, service)
        assert (clones_in(folder), len(downloads(github))) == ([f"{INSTALLATION}/acme/shop.git"], count)
        assert service.deliver((event, payload | {"installation": {"id": INSTALLATION}})).status_code == 202
        until(lambda: not any(names for _, _, names in os.walk(folder)))  # which a folder that goes does not upset


def test_a_kill_during_a_download_leaves_no_clone_that_cannot_be_used(world, github, claude, service, start):
    claude.usual = usual
    github.on("POST", "/git-upload-pack", service.kill)
    service.start().deliver(world.comment(f"/debate {QUESTION}"))
    until(lambda: service.process.poll() is not None)
    (world.folder / f"data/clones/{INSTALLATION}/acme/shop.git/shallow.lock").touch()
    service.start()
    until(service.runs_ended)
    [reply] = world.replies()
    assert "could not be read" not in reply
    assert "a.txt" in claude.calls[0].shared
