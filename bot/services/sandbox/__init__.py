"""Runs a repository's code in bubblewrap: no credentials, no network, nothing writable but its own folders."""

import asyncio
import os
import shutil
import signal
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bot.domain import ShellRun
from bot.errors import SettingsError
from bot.services.sandbox import mounts
from bot.services.sandbox.limits import SandboxLimits, Watchdog

HOME = "/home/sandbox"
GIT_OBJECTS = "/var/lib/git-objects"

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_HOW = (
    "Install bubblewrap (`apt-get install bubblewrap`), and let it make user namespaces. In Actions, set the "
    "action's input `sandbox: true`, as `wardmote init` does. In a terminal, `--no-sandbox` runs the code as you."
)


@dataclass(frozen=True)
class Sandbox:
    """A folder in which commands run, cut off from the rest of the machine unless `is_off` is set."""

    folder: Path
    """The folder that holds `repo` and `home`, which are all that can be written."""
    at: Path
    """The path at which `repo` appears inside. A checkout keeps its own path, to which an editable install points."""
    limits: SandboxLimits = field(default_factory=SandboxLimits)
    toolchain: mounts.Toolchain = field(default_factory=mounts.Toolchain)
    is_off: bool = False
    git_objects: Path | None = None
    """The objects that `repo/.git` borrows. They are read-only and outside `folder`, so no copy of it has them."""

    @property
    def repo(self) -> Path:
        return self.folder / "repo"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def inner_home(self) -> str:
        """The home folder's path as a command sees it."""
        return str(self.home) if self.is_off else HOME

    @property
    def inner_git_objects(self) -> str:
        """The path of `git_objects` as a command sees it."""
        return str(self.git_objects) if self.is_off else GIT_OBJECTS

    async def check(self) -> None:
        """Raise SettingsError, with advice, if the sandbox cannot start on this machine."""
        if not self.is_off and shutil.which("bwrap") is None:
            raise SettingsError(f"There is no sandbox here, so no code was run. {_HOW}")
        if not (run := await self.run("true")).passed:
            raise SettingsError(f"The sandbox does not start: {run.output.strip()[:300]}\n\n{_HOW}")

    async def run(
        self, command: str, *, network: bool = False, variables: Mapping[str, str] = {}, whole: bool = False
    ) -> ShellRun:
        """Run a bash command in `repo`, within the limits, and return whether it passed, with its output.

        Of a long output it keeps the start and the end, unless the `whole` is asked for.
        """
        environment = {
            "HOME": self.inner_home,
            "LANG": "C.UTF-8",
            **self.toolchain.variables,
            "PATH": os.pathsep.join([f"{self.inner_home}/.local/bin", *self.toolchain.path]),
            **(self.toolchain.network if network else {}),
            **variables,
        }
        shell = ["/bin/bash", "-c", f'{self.limits.ulimit}; exec /bin/bash -c "$0"', command.replace("\0", "")]
        # A pipe of our own, as asyncio would not see the process end while anything still held one of its.
        source, sink = os.pipe()
        with os.fdopen(source, "rb") as output:
            with os.fdopen(sink, "wb"), tempfile.TemporaryFile(buffering=0) as users:
                users.write(_passwd().encode())
                users.seek(0)
                process = await asyncio.create_subprocess_exec(
                    *(shell if self.is_off else [*self._bubblewrap(network, users.fileno()), *shell]),
                    cwd=self.repo,
                    env=environment,  # bwrap's own can be read from inside, at /proc/1/environ
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=sink,
                    stderr=sink,
                    pass_fds=() if self.is_off else (users.fileno(),),
                    start_new_session=True,
                )
            try:
                return await Watchdog(process, self.limits, keeps_all=whole).until_it_ends(command, output)
            finally:
                # When bwrap dies, so does all that it started.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()

    def _bubblewrap(self, network: bool, passwd: int) -> list[str]:
        links = [part for path, target in self.toolchain.links.items() for part in ("--symlink", target, path)]
        shown = [part for path in self.toolchain.folders for part in ("--ro-bind-try", path, path)]
        inside = [part for path in self.toolchain.in_checkout for part in ("--ro-bind-try", path, path)]
        return [
            *(shutil.which("bwrap") or "bwrap", *_ISOLATION, *(["--share-net"] if network else [])),
            *("--proc", "/proc", "--dev", "/dev", "--size", str(self.limits.memory_bytes), "--tmpfs", "/tmp"),
            *("--size", str(self.limits.memory_bytes // 4), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"),
            *mounts.system(),
            *("--ro-bind-data", str(passwd), "/etc/passwd"),
            *links,
            *shown,
            *(("--ro-bind-try", str(self.git_objects), GIT_OBJECTS) if self.git_objects else ()),
            *("--bind", str(self.home), HOME, "--bind", str(self.repo), str(self.at)),
            *inside,
            *("--remount-ro", "/", "--chdir", str(self.at)),
        ]


def _passwd() -> str:
    """Return the sandbox's `/etc/passwd`. Java and ssh take the home folder from there, and not from `HOME`."""
    users = {0: "root:x:0:0::/root:/bin/bash", 65534: "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin"}
    uid = os.getuid()
    users[uid] = f"{'sandbox' if uid else 'root'}:x:{uid}:{os.getgid()}::{HOME}:/bin/bash"
    return "".join(f"{line}\n" for line in users.values())
