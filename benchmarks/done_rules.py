"""Times the rules of `wardmote done` on a change of 1,000 files: `.venv/bin/python -m benchmarks.done_rules`."""

import resource
import time

from bot.analysis.syntax import language_of
from bot.commands.done.rules import evaluate
from bot.commands.done.snapshot import File, Snapshot
from bot.config import Done
from bot.domain import Change
from tests.done.project import FILES

SOURCES = [(path, text) for path, text in FILES.items() if language_of(path) and text.count("\n") > 4]


def change(number: int) -> Change:
    path, text = SOURCES[number % len(SOURCES)]
    before = "".join(text.replace("(1, 2)", f"({number}, {copy})") for copy in range(8))
    path = f"module{number}/{path}"
    return Change(path=path, old_path=path, before=before, after=before.replace("0", "1", 1))


def main() -> None:
    changes = [change(number) for number in range(1000)]
    started = time.process_time()
    evaluate(Snapshot([File(change) for change in changes]), Done())
    seconds, megabytes = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    lines = sum((change.after or "").count("\n") for change in changes)
    print(f"{len(changes):,} files, {lines:,} lines: {seconds:.1f} s of processor time, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
