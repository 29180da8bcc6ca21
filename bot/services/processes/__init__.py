"""Other processes of Wardmote's own."""

import os
import subprocess
import sys


def start_module(
    name: str, *, stdin: int, stdout: int | None = None, stderr: int | None = None
) -> subprocess.Popen[bytes]:
    """Run a module in a new interpreter, which finds its imports where this one does and not in the current folder."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name], stdin=stdin, stdout=stdout, stderr=stderr, env=environment
    )
