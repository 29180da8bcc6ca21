"""The processor time that an Actions job spends on installing Wardmote. This needs a package index."""

import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rig import Row, clean_environment

ROOT = Path(__file__).parents[1]
VENV = '"$RUNNER_TEMP/wardmote"'
PLAN, INSTALL = "bash actions/run/plan.sh", "bash actions/run/install.sh"
WITH_PIP = f'"$PYTHON" -I -m venv --clear {VENV} && {VENV}/bin/pip install --quiet --constraint constraints.txt .'
LOAD = f"{VENV}/bin/python -I -c {shlex.quote('import bot.entrances.cli, bot.runner, bot.services.models.claude')}"


def _processor_seconds(script: str, folder: str) -> float:
    variables = {"PYTHON": str(Path(sys.base_prefix, "bin/python3")), "RUNNER_TEMP": folder, "PIP_NO_CACHE_DIR": "1"}
    variables |= dict.fromkeys(["EXTRAS", "MODEL", "MAY_SAVE", "RUNNER_OS", "RUNNER_ARCH"], "")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        ["bash", "-ec", script], cwd=ROOT, env=clean_environment() | variables, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _cost(script: str) -> float:
    """uv compiles no bytecode, so what the first start takes beyond a later one is counted too."""
    costs = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder:
            install, first, later = (_processor_seconds(step, folder) for step in (script, LOAD, LOAD))
            costs.append(install + max(0, first - later))
    return statistics.median(costs)


def installation() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        _processor_seconds(f"UV_COMPILE_BYTECODE=true {INSTALL} && tar -czf {cache}/saved -C {cache} wardmote", cache)
        found = {
            "Installing in a job, with uv": _cost(f"{PLAN} && {INSTALL}"),
            "Installing in a job, from the cache": _cost(f'{PLAN} && tar -xzf {cache}/saved -C "$RUNNER_TEMP"'),
        }
    pip = _cost(WITH_PIP)
    yield from (Row(name, f"{took:.1f} s", f"pip, {pip:.1f} s", took / pip, 0.25) for name, took in found.items())
