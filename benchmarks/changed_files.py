"""What the rules of the definition of done spend on one costly file: `python -m benchmarks.changed_files`.

Each shape is judged at a sixteenth and at a quarter of the size limit. It exits with 1 if time outgrows the size.
"""

import sys
from functools import partial

from benchmarks.parsers import cost, warm_up
from bot.analysis.diffs import MAX_FILE_BYTES
from tests.costly import FILE_SHAPES, REWRITTEN_SHAPES, judged, rewritten

_SIZES = (MAX_FILE_BYTES // 16, MAX_FILE_BYTES // 4)
_MOST_GROWTH = 8  # four times the size takes four times as long, or sixteen times if the work is quadratic
_NOISE_SECONDS = 0.1
_GIVE_UP_SECONDS = 30  # well past what linear work takes on a slow machine


def main() -> int:
    print(f"| Shape | {_SIZES[0]:,} characters | {_SIZES[1]:,} characters | Growth |\n|---|---|---|---|")
    warm_up(partial(judged, "a.py"))
    missed = False
    jobs = {name: (partial(judged, path), shape) for name, (path, shape) in FILE_SHAPES.items()}
    jobs |= {f"rewritten: {name}": (partial(rewritten, name), int) for name in REWRITTEN_SHAPES}
    for name, (work, shape) in jobs.items():
        (short, _), (long, megabytes) = (cost(work, shape(size), _GIVE_UP_SECONDS) for size in _SIZES)
        is_linear = long < _MOST_GROWTH * short + _NOISE_SECONDS
        missed |= not is_linear
        growth = "linear" if is_linear else "**faster than the size**"
        print(f"| {name} | {short:.2f} s | {long:.2f} s, {megabytes:.0f} MB | {growth} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
