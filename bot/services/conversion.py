"""Converts a document in a process of its own, as a small file can make a parser take any time and memory."""

import contextlib
import os
import subprocess
import sys

from bot.errors import UsageError
from bot.formats import documents
from bot.formats.passages import MAX_BYTES, TOO_LARGE

MAX_SECONDS = 60
MAX_MEMORY = 1_500_000_000

_REFUSED = 2
_PASSED_ON = ("LD_LIBRARY_PATH", "SYSTEMROOT")  # what Python needs to start, and no credential
_PROGRAM = (
    "import sys; name, memory, *sys.path = sys.argv[1:]; "
    "from bot.services.conversion import convert_input; convert_input(name, int(memory))"
)


def convert(data: bytes, name: str) -> str:
    """Return a Word, PDF or HTML file as Markdown. Raise `UsageError` if it cannot be read within the limits."""
    # Without the working folder on the path, where a checkout may have a `bot` of its own.
    path = [folder for folder in sys.path if folder]
    command = [sys.executable, "-I", "-c", _PROGRAM, name, str(MAX_MEMORY), *path]
    variables = {key: os.environ[key] for key in _PASSED_ON if key in os.environ}
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS, env=variables)
    except subprocess.TimeoutExpired:
        raise UsageError(_too_costly(name, f"{MAX_SECONDS} seconds")) from None
    if done.returncode == _REFUSED:
        raise UsageError(done.stdout.decode())
    if done.returncode:
        raise documents.damaged(name)
    return done.stdout.decode()


def convert_input(name: str, memory: int) -> None:
    """Convert standard input, and write the Markdown or the reason for refusing it. This is the child process."""
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # a lower limit is set already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    sys.setrecursionlimit(10_000)  # each tag that a page leaves open nests the rest of it
    try:
        text, status = documents.convert(sys.stdin.buffer.read(), name), 0
    except UsageError as error:
        text, status = str(error), _REFUSED
    except MemoryError:
        text, status = _too_costly(name, f"{memory // 1_000_000:,} MB of memory"), _REFUSED
    if len(text) > MAX_BYTES:
        text, status = TOO_LARGE, _REFUSED
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.exit(status)


def _too_costly(name: str, limit: str) -> str:
    return f"Reading `{name}` takes more than {limit}. Divide it into smaller documents, or export it as Markdown."
