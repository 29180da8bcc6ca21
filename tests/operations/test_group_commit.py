import asyncio

import pytest
import sqlalchemy as sa

from bot.services.durable.database import Database
from bot.services.durable.group_commit import GroupCommit
from bot.settings import Settings


@pytest.fixture
def database(tmp_path):
    return Database(Settings(home=tmp_path)).open()


def adding(name):
    """Return work that adds one to a mark and gives the sum, and that fails afterwards if the mark is named "bad"."""

    def work(transaction):
        transaction.put(f"test/{name}", total := transaction.hold(f"test/{name}") + 1)
        if name == "bad":
            raise ValueError(name)
        return total

    return work


def marks(database):
    return database.run_once(lambda transaction: transaction.under("test/"))


def together(database, names):
    async def commit_all():
        commit = GroupCommit(database)
        return await asyncio.gather(*(commit(adding(name)) for name in names), return_exceptions=True)

    return asyncio.run(commit_all())


def test_work_that_arrives_together_is_done_in_order_in_one_commit(database):
    commits = []
    sa.event.listen(database.engine, "commit", commits.append)
    assert together(database, "aaba") == [1, 2, 1, 3]
    assert len(commits) == 1


def test_work_that_fails_is_rolled_back_and_neither_fails_nor_doubles_the_rest(database):
    first, error, last = together(database, ["a", "bad", "a"])
    assert (first, type(error), last) == (1, ValueError, 2)
    assert marks(database) == {"a": 2}


def test_work_is_done_though_its_caller_gives_up_and_holds_up_no_later_work(database):
    async def scenario():
        commit = GroupCommit(database)
        abandoned = asyncio.create_task(commit(adding("a")))
        await asyncio.sleep(0)
        abandoned.cancel()
        return await commit(adding("a"))

    assert asyncio.run(scenario()) == 2
