"""`make bench`, or `python -m benchmarks NAME...` for some of them. Each ratio's two sides come from the same run."""

import sys

from benchmarks.backlogs import backlogs
from benchmarks.billing import billing
from benchmarks.deliveries import deliveries
from benchmarks.installation import installation
from benchmarks.latency import debates, reaction
from benchmarks.repositories import large_diffs, large_repository, shared_clone
from benchmarks.requests_made import requests_made
from benchmarks.startup import startup
from benchmarks.strangers import strangers
from benchmarks.workers import workers

print("| Measure | Wardmote | Beside | Result | Target |\n|---|---|---|---|---|")
reading = (shared_clone, large_repository, large_diffs)
for benchmark in (
    debates,
    reaction,
    billing,
    deliveries,
    strangers,
    workers,
    requests_made,
    backlogs,
    *reading,
    startup,
    installation,
):
    for row in benchmark() if benchmark.__name__ in sys.argv or not sys.argv[1:] else ():
        print(row, flush=True)
