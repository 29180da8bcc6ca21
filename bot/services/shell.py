"""Runs a project's own command as the person at the terminal, with no sandbox."""

import asyncio
import os
import signal
from pathlib import Path

from bot.domain import ShellRun, logs

_OUTPUT_CHARACTERS = 4_000
_KEPT_BYTES = 1 << 16  # as colour codes may take up most of it


async def run_as_user(folder: Path, command: str) -> ShellRun:
    """Return whether the command passed, with the end of its output."""
    process = await asyncio.create_subprocess_shell(
        command,
        cwd=folder,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    tail = b""
    try:
        while process.stdout and (chunk := await process.stdout.read(1 << 16)):
            tail = (tail + chunk)[-_KEPT_BYTES:]
        output = logs.tail(logs.plain(tail.decode(errors="replace")), _OUTPUT_CHARACTERS)
        return ShellRun(command=command, passed=await process.wait() == 0, output=output)
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
