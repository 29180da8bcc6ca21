"""Runs the `git` program. Nothing else in Wardmote starts it."""

import asyncio
import os
import signal
import subprocess
import tempfile
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TypeVar

from bot.errors import GitError, SettingsError

T = TypeVar("T")

_SAFE = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_CHUNK_BYTES = 1 << 16
# Threads, because uvloop raises on the pipe of a process that has ended.
_THREADS = ThreadPoolExecutor(64, "git")


@dataclass(frozen=True)
class Git:
    """Git in one folder, with one environment. It never runs a hook."""

    folder: Path
    environment: Mapping[str, str]

    @classmethod
    def of_user(cls, folder: Path) -> "Git":
        """Return git as the person at the terminal has it, with their own config."""
        return cls(folder, os.environ)

    @classmethod
    def isolated(cls, folder: Path) -> "Git":
        """Return git for a bare repository of Wardmote's. It gets no user's config, and no credential."""
        kept = {name: value for name, value in os.environ.items() if name == "PATH" or _is_about_the_network(name)}
        own = {"GIT_DIR": ".", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C.UTF-8"}
        if authority := os.environ.get("REQUESTS_CA_BUNDLE"):  # by which the API's client trusts a private server
            kept.setdefault("GIT_SSL_CAINFO", authority)
        return cls(folder, kept | own)

    def with_variables(self, **variables: str) -> "Git":
        return replace(self, environment={**self.environment, **variables})

    def with_config(self, config: Mapping[str, str]) -> "Git":
        """Return git with these settings. They go by the environment, so no file or list of processes has them."""
        variables = {"GIT_CONFIG_COUNT": str(len(config))}
        for place, (key, value) in enumerate(config.items()):
            variables |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
        return self.with_variables(**variables)

    def create(self) -> None:
        """Make the folder an empty bare repository, for its owner alone. No `.gitattributes` has a say in it."""
        self.folder.mkdir(mode=0o700, parents=True)
        for name in ("objects/info", "objects/pack", "refs", "info"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "info/attributes").write_text("* -text -ident -filter -working-tree-encoding\n")
        (self.folder / "config").write_text("[core]\nrepositoryformatversion = 1\nfilemode = true\nbare = true\n")
        (self.folder / "HEAD").write_text("ref: refs/heads/unborn\n")

    def borrow(self, objects: Path) -> None:
        """Let this bare repository read another's folder of objects."""
        (self.folder / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")

    async def run(self, *arguments: str, given: bytes = b"", accept: tuple[int, ...] = ()) -> bytes:
        """Return a command's output. It raises GitError for an exit status other than 0 and those in `accept`."""
        with self._started(arguments, subprocess.PIPE) as process:
            output, errors = await _in_thread(process.communicate, given)
        _check(arguments, process.returncode, errors, accept)
        return output

    async def line(self, *arguments: str, given: bytes = b"") -> str:
        """Return the output of a command that prints one line."""
        return os.fsdecode(await self.run(*arguments, given=given)).strip()

    async def ask(self, *arguments: str) -> str | None:
        """Return the output of a command whose failure is an answer too, or None if it fails."""
        try:
            return await self.line(*arguments)
        except (GitError, SettingsError):
            return None

    async def records(self, *arguments: str, accept: tuple[int, ...] = ()) -> AsyncGenerator[bytes, None]:
        """Yield each NUL-ended record as it is printed. Closing the iterator ends the command."""
        with tempfile.TemporaryFile() as errors, self._started(arguments, errors) as process:
            assert process.stdout is not None
            rest = b""
            while chunk := await _in_thread(process.stdout.read, _CHUNK_BYTES):
                *whole, rest = (rest + chunk).split(b"\0")
                for record in whole:
                    yield record
            status = await _in_thread(process.wait)
            errors.seek(0)
            _check(arguments, status, errors.read(), accept)

    @contextmanager
    def _started(self, arguments: tuple[str, ...], errors: int | IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
        try:
            process = subprocess.Popen(
                ("git", *_SAFE, *arguments),
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise SettingsError("This needs the program `git`.") from None
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)  # on which git removes its locks, and ends at once
                process.wait()


async def _in_thread(wait: Callable[..., T], *arguments: object) -> T:
    """Wait for git in a thread of its own pool, so that a long download holds up no request to the API."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, wait, *arguments)


def _check(arguments: tuple[str, ...], status: int | None, errors: bytes, accept: tuple[int, ...]) -> None:
    if status and status not in accept:
        raise GitError(f"`git {arguments[0]}` failed: {errors.decode(errors='replace').strip()[-500:]}")


def _is_about_the_network(variable: str) -> bool:
    return variable.upper().endswith("_PROXY") or variable.startswith(("SSL_CERT_", "GIT_SSL_"))
