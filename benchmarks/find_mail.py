"""Times finding the next 50 messages among 10,000 in a real Dovecot: `.venv/bin/python -m benchmarks.find_mail`."""

import asyncio
import os
import time

from bot.config import Taxonomy
from bot.services.inbox.mail import MailAccount
from bot.settings import Settings
from tests.standins.dovecot import Dovecot


async def find() -> str:
    started = time.perf_counter()
    async with MailAccount(Settings()).open(Taxonomy(), read_only=False) as inbox:
        backlog = await inbox.backlog(50)
    return f"{len(backlog.next)} of {backlog.size:,} in {time.perf_counter() - started:.2f} s"


def main() -> None:
    with Dovecot() as dovecot, dovecot.account() as account:
        account.fill(10_000)
        os.environ.update(account.environment)
        print("Before the server has indexed them:", asyncio.run(find()))
        print("Indexed:", asyncio.run(find()))
        with account.client() as client:
            client.add_flags("101:10000", ["reference"], silent=True)
        print("With the newest 9,900 labelled:", asyncio.run(find()))


if __name__ == "__main__":
    main()
