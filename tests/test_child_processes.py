"""Calls in child processes, and the rules that are applied there to changed files."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from bot.commands.done import inspect
from bot.config import Done
from bot.domain import TOO_COSTLY, Change
from bot.errors import TooLarge
from bot.services.processes import changes, pool
from tests.costly import UNPARSEABLE
from tests.standins.loopback import until


def called(function, *arguments, seconds=30):
    return asyncio.run(pool.call(seconds, function, *arguments))


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_one_child_serves_call_after_call_and_hands_back_errors_as_they_are():
    child = called(os.getpid)
    with pytest.raises(ValueError, match="invalid literal"):
        called(int, "x")
    assert called(os.getpid) == child != os.getpid()


@pytest.mark.parametrize(
    "call",
    [(sum, range(10**12)), (signal.raise_signal, signal.SIGSEGV), (bytearray, 3 << 30)],
    ids=["endless native code", "a crash", "too much memory"],
)
def test_a_call_past_a_limit_fails_alone(call):
    with pytest.raises(pool.OverLimit):
        called(*call, seconds=0.2)
    assert called(len, "abc") == 3


def test_a_child_that_was_killed_while_idle_fails_no_call():
    child = psutil.Process(called(os.getpid))
    child.kill()
    until(lambda: has_ended(child.pid))
    assert called(os.getpid) != child.pid


def test_a_child_imports_nothing_from_the_users_checkout_and_ends_with_its_parent(tmp_path):
    (tmp_path / "pickle.py").write_text("raise SystemExit('The checkout was imported.')")
    program = (
        "import asyncio, os; from bot.services.processes import pool; "
        "print(asyncio.run(pool.call(9, os.getpid)), flush=True); os.kill(os.getpid(), 9)"
    )
    ran = subprocess.run([sys.executable, "-P", "-c", program], cwd=tmp_path, capture_output=True, timeout=60)
    until(lambda: has_ended(int(ran.stdout)))


def test_a_call_that_is_cancelled_kills_its_child():
    child = called(os.getpid)
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(pool.call(600, sum, range(10**12)), 0.5))
    until(lambda: has_ended(child))


def file(name, text="a"):
    return Change(path=name, old_path=name, after=text)


def unread_by(monkeypatch, is_over, files):
    """Return why each file is unread, if the child goes over its limit for the texts that `is_over` picks."""

    async def call(seconds, rules, some):
        if is_over([change.after for change in some if not change.unread]):
            raise pool.OverLimit
        return [change.unread for change in some]

    monkeypatch.setattr(pool, "call", call)
    return asyncio.run(changes.apply_rules(inspect, files))


def test_only_the_costly_files_are_left_unread(monkeypatch):
    files = [file("a"), file("b", "slow"), Change(path="c", old_path="c", unread="binary"), file("d", "slow")]
    assert unread_by(monkeypatch, lambda texts: "slow" in texts, files) == ["", TOO_COSTLY, "binary", TOO_COSTLY]


def test_files_that_cost_too_much_only_together_are_all_left_unread(monkeypatch):
    assert unread_by(monkeypatch, lambda texts: len(texts) > 1, [file("a"), file("b")]) == [TOO_COSTLY] * 2


def test_the_search_for_costly_files_ends_at_its_deadline(monkeypatch):
    monkeypatch.setattr(changes, "_MOST_SECONDS", 0)
    assert unread_by(monkeypatch, lambda texts: "slow" in texts, [file("a", "slow"), file("b")]) == [TOO_COSTLY] * 2


def test_rules_that_cost_too_much_with_no_file_read_are_an_error_that_says_what_to_do(monkeypatch):
    with pytest.raises(TooLarge, match="Divide the work"):
        unread_by(monkeypatch, lambda texts: True, [file("a")])


def test_one_author_takes_one_child_at_a_time(monkeypatch):
    async def call(seconds, rules, some, author):
        running.append(author)
        await may_end.wait()

    async def scenario():
        authors = ("stranger", "stranger", "stranger", "maintainer")
        calls = asyncio.gather(*(changes.apply_rules(inspect, [], author, author=author) for author in authors))
        await asyncio.sleep(0.01)
        assert running == ["stranger", "maintainer"]
        may_end.set()
        await calls
        assert len(running) == 4

    running, may_end = [], asyncio.Event()
    monkeypatch.setattr(pool, "call", call)
    asyncio.run(scenario())


def test_work_that_may_leave_no_file_out_is_an_error_if_it_costs_too_much(monkeypatch):
    monkeypatch.setattr(changes, "_FIRST_SECONDS", 0.1)
    with pytest.raises(TooLarge, match="Divide the work"):
        asyncio.run(changes.apply_to_all(inspect, [file("a.py", UNPARSEABLE[:9_000])], Done()))


def test_another_programs_rules_need_not_be_importable():
    assert asyncio.run(changes.apply_rules(lambda some, more: len(some) + more, [file("a")], 2)) == 3
