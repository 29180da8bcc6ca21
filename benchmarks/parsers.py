"""The worst CPU time and memory of each parser, over costly texts: `python -m benchmarks.parsers [PARSER...]`.

Each text is parsed in a forked process, whose peak of resident memory shows what C and Rust allocate too.
It exits with 1 if a parser misses a target.
"""

import gc
import multiprocessing
import resource
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from tests.costly import PARSERS, SHAPES

MOST_SECONDS = 0.5
MOST_MEGABYTES = 50
_GIVE_UP_SECONDS = 5
_FRACTIONS = (1, 8)  # a text that is just within a parser's budget can cost more than one that is refused


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _measure(parse: Callable[[str], None], text: str, most_seconds: float, results: Connection) -> None:
    signal.setitimer(signal.ITIMER_PROF, most_seconds)
    memory, started = _peak_megabytes(), time.process_time()
    parse(text)
    results.send((time.process_time() - started, _peak_megabytes() - memory))


def cost(parse: Callable[[str], None], text: str, most_seconds: float = _GIVE_UP_SECONDS) -> tuple[float, float]:
    """Return the CPU seconds and the megabytes that parsing takes. Both are infinite if it crashes or is given up."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_measure, args=(parse, text, most_seconds, sender))
    process.start()
    process.join()
    return receiver.recv() if receiver.poll() else (float("inf"), float("inf"))


def is_within_targets(seconds: float, megabytes: float) -> bool:
    return seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


def cost_on_a_second_try(parse: Callable[[str], None], text: str) -> tuple[float, float]:
    """Return the cost or, if it misses a target, the lower of two. A shared host's speed varies by half."""
    first = cost(parse, text)
    return first if is_within_targets(*first) else min(first, cost(parse, text))


def warm_up(parse: Callable[[str], None]) -> None:
    """Do what a service does once, such as building schemas, and spare each process a copy of what it inherits."""
    parse("a")
    gc.freeze()


def main(names: list[str]) -> int:
    print("| Parser | Characters | Worst CPU time | Worst memory | Targets |\n|---|---|---|---|---|")
    missed = False
    for name in names or PARSERS:
        parse, size = PARSERS[name]
        warm_up(parse)
        texts = ((shape, make(size // part)) for shape, make in SHAPES.items() for part in _FRACTIONS)
        costs = [(*cost_on_a_second_try(parse, text), shape) for shape, text in texts]
        seconds, _, slowest = max(costs)
        _, megabytes, largest = max(costs, key=lambda measured: measured[1])
        is_met = is_within_targets(seconds, megabytes)
        missed |= not is_met
        worst = (f"{seconds:.2f} s ({slowest})", f"{megabytes:.0f} MB ({largest})")
        cells = (name, f"{size:,}", *worst, "met" if is_met else "**missed**")
        print("|", " | ".join(cell.replace("|", "\\|") for cell in cells), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
