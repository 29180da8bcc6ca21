"""The `git` program."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO


async def git(
    root: Path, *arguments: str, given: bytes = b"", into: IO[bytes] | None = None, variables: Mapping[str, str] = {}
) -> bytes | None:
    """Its output, or None if it failed or is not installed."""
    pipes = asyncio.subprocess
    try:
        process = await asyncio.create_subprocess_exec(
            "git",
            *arguments,
            cwd=root,
            env=os.environ | dict(variables),
            stdin=pipes.PIPE,
            stdout=into or pipes.PIPE,
            stderr=pipes.DEVNULL,
        )
    except FileNotFoundError:
        return None
    output, _ = await process.communicate(given)
    return None if process.returncode else output or b""
