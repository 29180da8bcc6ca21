"""The `git` program."""

import asyncio
from pathlib import Path
from typing import IO


async def git(root: Path, *arguments: str, given: bytes = b"", into: IO[bytes] | None = None) -> bytes | None:
    """Its output, or None if it failed or is not installed."""
    pipes = asyncio.subprocess
    try:
        process = await asyncio.create_subprocess_exec(
            "git", *arguments, cwd=root, stdin=pipes.PIPE, stdout=into or pipes.PIPE, stderr=pipes.DEVNULL
        )
    except FileNotFoundError:
        return None
    output, _ = await process.communicate(given)
    return None if process.returncode else output or b""
