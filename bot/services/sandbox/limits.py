"""Ends a command that takes too much time, memory, processes or output."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

import psutil

from bot.domain import ShellRun

_HEAD_BYTES = 3_000
_TAIL_BYTES = 9_000
_POLL_SECONDS = 0.1
_MOST_FILE_KIB = 4 << 20


@dataclass(frozen=True)
class SandboxLimits:
    """The most time, memory, processes and output that one command may use."""

    seconds: float = 600
    memory_bytes: int = 4 << 30
    processes: int = 512
    output_bytes: int = 50 << 20

    @property
    def ulimit(self) -> str:
        """The shell command that sets the kernel's own limits.

        Those act at once, but are not enough: they apply to each process alone, count threads, and do not hold root
        back.
        """
        return f"ulimit -c 0 -d {self.memory_bytes >> 10} -f {_MOST_FILE_KIB} -u {self.processes * 8} 2> /dev/null"


@dataclass
class Watchdog:
    """A watch on one running command, which collects its output and notices when it passes a limit."""

    process: asyncio.subprocess.Process
    limits: SandboxLimits
    _head: bytes = b""
    _tail: bytes = b""
    _size: int = 0
    keeps_all: bool = field(default=False, kw_only=True)
    """Whether to keep all the output, and not only its start and its end."""
    _chunks: list[bytes] = field(default_factory=list, init=False)

    async def until_it_ends(self, command: str, pipe: IO[bytes]) -> ShellRun:
        """Wait until the command ends or passes a limit, and return its result. The caller must then kill it."""
        stream, deadline, ended_by = asyncio.StreamReader(), time.monotonic() + self.limits.seconds, ""
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(stream), pipe
        )
        reading, ending = asyncio.create_task(self._read(stream)), asyncio.create_task(self.process.wait())
        try:
            while not ended_by and not (await asyncio.wait([ending], timeout=_POLL_SECONDS))[0]:
                ended_by = self._passed_limit(deadline)
            # Something that it left running may hold the pipe open.
            await asyncio.wait([reading], timeout=0 if ended_by else 1)
        finally:
            reading.cancel()
            transport.close()
        passed = self.process.returncode == 0 and not ended_by
        code = self.process.returncode
        return ShellRun(command=command, passed=passed, output=self._output(), ended_by=ended_by, exit_code=code)

    def _output(self) -> str:
        """Return all the output or, if it is long, its first and last lines. Only a line too long to keep is cut."""
        if self.keeps_all:
            return b"".join(self._chunks).decode(errors="replace")
        head, gap, tail = self._head, b"", self._tail
        if self._size > len(head) + len(tail):
            head = head[: head.rfind(b"\n") + 1] or head
            tail = tail.partition(b"\n")[2] or tail
            gap = f"[{self._size - len(head) - len(tail):,} bytes left out]\n".encode()
            if not head.endswith(b"\n"):
                gap = b"\n" + gap
        return (head + gap + tail).decode(errors="replace")

    async def _read(self, stream: asyncio.StreamReader) -> None:
        while chunk := await stream.read(1 << 16):
            room = _HEAD_BYTES - len(self._head)
            self._head, self._tail = self._head + chunk[:room], (self._tail + chunk[room:])[-_TAIL_BYTES:]
            if self.keeps_all and self._size <= self.limits.output_bytes:
                self._chunks.append(chunk)
            self._size += len(chunk)

    def _passed_limit(self, deadline: float) -> str:
        family, memory = [], 0
        with suppress(psutil.Error):
            family = psutil.Process(self.process.pid).children(recursive=True)
        for member in family[: self.limits.processes]:
            with suppress(psutil.Error):
                memory += member.memory_info().rss
        limits = {
            f"it took more than {self.limits.seconds:g} seconds": time.monotonic() > deadline,
            f"it started more than {self.limits.processes} processes": len(family) > self.limits.processes,
            f"it used more than {self.limits.memory_bytes >> 20:,} MB": memory > self.limits.memory_bytes,
            f"it printed more than {self.limits.output_bytes >> 20} MB": self._size > self.limits.output_bytes,
        }
        return next((limit for limit, is_passed in limits.items() if is_passed), "")
