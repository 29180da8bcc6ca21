"""Fills a clone from GitHub with no more than is asked for: commits without history, and trees before blobs."""

import asyncio
import base64
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.errors import GitError, GitHubError, Outage, TooLarge
from bot.services.git import objects
from bot.services.git.clones import DIRTY, Clones, size_of
from bot.services.git.process import Git
from bot.services.git.sources import SMALL_FILE_BYTES, Shared
from bot.services.github.http import TokenSource
from bot.services.retries import RetryPolicy

# A ref for each commit says how much of it is here, and tells the server what it need not send again.
_WITH_TREES = "refs/trees"
_WITH_SMALL_FILES = "refs/small-files"
_FETCH = ("fetch", "--quiet", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no")
_SIZE_POLL_SECONDS = 0.2
_REJECTED = re.compile(r"Authentication failed|could not read Username")
_PASSING = re.compile(
    r"(?i)error: (5\d\d|429)|HTTP (5\d\d|429)|curl (?!22)\d+|could not resolve|failed to connect|empty reply|timed out"
    r"|too slow|connection reset|recv failure|early EOF|unexpected disconnect|hung up unexpectedly"
)
_REFUSED = re.compile(r"(?i)(error:|HTTP) (?!429)4\d\d|not our ref|not found")


@dataclass
class RemoteSource:
    """A repository on GitHub, through its clone on this machine. The clone never holds its address or a token."""

    clones: Clones
    key: str
    find_url: Callable[[], Awaitable[str]]
    credentials: TokenSource
    retry: RetryPolicy
    _url: str = ""

    @property
    def shared(self) -> Shared:
        return self.clones.shared

    @asynccontextmanager
    async def open(self, *commits: str, with_small_files: bool = False) -> AsyncIterator[Git]:
        if not all(map(objects.is_commit_id, commits)):
            raise GitHubError("GitHub named a commit by something other than its id.")
        async with self.clones.use(self.key) as git:
            if _lacking(git, commits, with_small_files):
                async with self.clones.downloading(git):
                    await self._fetch_commits(git, _lacking(git, commits, with_small_files), with_small_files)
            yield git

    async def fetch_blobs(self, ids: Sequence[str]) -> dict[str, int]:
        async with self.clones.use(self.key) as git:
            sizes = await objects.sizes(git, ids)
            if missing := [id_ for id_ in ids if id_ not in sizes]:
                async with self.clones.downloading(git):
                    meanwhile = await objects.sizes(git, missing)
                    if wanted := [id_ for id_ in missing if id_ not in meanwhile]:
                        await self._fetch(git, wanted, "--filter=blob:none", negotiates=False)
                sizes |= await objects.sizes(git, missing)
            if not sizes.keys() >= set(ids):
                raise GitHubError("GitHub did not send every file that was asked for.")
        return sizes

    async def deepen(self, commit: str, depth: int) -> None:
        async with self.clones.use(self.key) as git, self.clones.downloading(git):
            known = (await git.line("rev-list", "--first-parent", f"--max-count={depth}", commit)).split()
            if len(known) < depth and known[-1] in _parentless(git):
                await self._fetch(git, [commit], "--filter=blob:none", f"--depth={depth}")

    async def copy_commits(self, into: Git, commit: str, depth: int) -> None:
        wanted = [f"{commit}:{_WITH_TREES}/{commit}"]
        await self._fetch(into, wanted, f"--depth={depth}", "--filter=tree:0", negotiates=False, follows_tags=True)

    async def copy_trees(self, into: Git, trees: Sequence[str]) -> None:
        if trees:
            await self._fetch(into, trees, f"--filter=blob:limit={SMALL_FILE_BYTES}", negotiates=False)

    async def tip(self, ref: str) -> str:
        """Return the commit that a ref, such as `refs/pull/7/head`, is at on GitHub."""
        async with self.clones.use(self.key) as git, self.clones.downloading(git):
            # `ls-remote` would have GitHub list every ref that the repository has.
            await self._fetch(git, [f"+{ref}:refs/last-named"], "--depth=1", "--filter=blob:none")
            return await git.line("rev-parse", "refs/last-named")

    async def _fetch_commits(self, git: Git, commits: Sequence[str], with_small_files: bool) -> None:
        if not commits:  # another run fetched them meanwhile
            return
        refs = _WITH_SMALL_FILES if with_small_files else _WITH_TREES
        wanted = [f"{commit}:{refs}/{commit}" for commit in commits]
        if not with_small_files:
            await self._fetch(git, wanted, "--depth=1", "--filter=blob:none")
            return
        tips = [f"--negotiation-tip={commit}" for commit in _complete_commits(git)]
        await self._fetch(
            git, wanted, "--depth=1", f"--filter=blob:limit={SMALL_FILE_BYTES}", *tips, negotiates=bool(tips)
        )

    async def _fetch(
        self, git: Git, wanted: Sequence[str], *options: str, negotiates: bool = True, follows_tags: bool = False
    ) -> None:
        """Download, with a new token if GitHub rejects the old one, and again in an outage."""
        self._url = self._url or await self.find_url()
        before = size_of(git.folder)
        if not follows_tags:
            options = ("--no-tags", *options)

        async def attempt(may_renew: bool = True) -> None:
            try:
                await self._download(git.with_config(await self._config(negotiates)), wanted, options)
            except GitError as error:
                if not (may_renew and _REJECTED.search(str(error)) and self.credentials.renew()):
                    raise _explained(error) from error
                await attempt(may_renew=False)

        await self.retry.run(attempt, on=Outage)
        await self.clones.note_download(size_of(git.folder) - before)

    async def _download(self, git: Git, wanted: Sequence[str], options: Sequence[str]) -> None:
        """Run one fetch, and stop it if it grows past the cap."""
        limit = size_of(git.folder) + self.clones.most_bytes
        (git.folder / DIRTY).touch()
        fetch = asyncio.create_task(git.run(*_FETCH, *options, "--stdin", "origin", given=objects.as_lines(wanted)))
        try:
            while not fetch.done() and size_of(git.folder) <= limit:
                await asyncio.wait([fetch], timeout=_SIZE_POLL_SECONDS)
            is_too_large = size_of(git.folder) > limit
        finally:
            fetch.cancel()
            await asyncio.wait([fetch])
        if is_too_large:  # the clone stays dirty, and so is thrown away
            raise TooLarge(f"It is larger than {self.clones.most_bytes >> 20:,} MB, set by `WARDMOTE_MAX_CLONE_MB`.")
        for partial in git.folder.glob("objects/pack/tmp_*"):
            partial.unlink()
        (git.folder / DIRTY).unlink()
        fetch.result()

    async def _config(self, negotiates: bool) -> dict[str, str]:
        """Return the settings of a download. No other command knows of a remote, so none can fetch unasked."""
        basic = base64.b64encode(f"x-access-token:{await self.credentials.token()}".encode()).decode()
        return {
            "remote.origin.url": self._url,
            "remote.origin.promisor": "true",
            "remote.origin.partialCloneFilter": "blob:none",
            "protocol.version": "2",
            "credential.helper": "",
            "http.extraHeader": f"Authorization: Basic {basic}",
            "http.followRedirects": "false",  # git would take the token along
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": "120",
            "fetch.unpackLimit": "1",
            "fetch.negotiationAlgorithm": "consecutive" if negotiates else "noop",
        }


def _lacking(git: Git, commits: Sequence[str], with_small_files: bool) -> list[str]:
    enough = [_WITH_SMALL_FILES] if with_small_files else [_WITH_SMALL_FILES, _WITH_TREES]
    return [commit for commit in commits if not any((git.folder / refs / commit).exists() for refs in enough)]


def _complete_commits(git: Git) -> list[str]:
    """Return the commits that a server may be told we have, as it then leaves out their files and their ancestors'.

    Those are the ones with all their small files, and with no parent here, which would have come without its own.
    """
    return [commit for commit in _parentless(git) if (git.folder / _WITH_SMALL_FILES / commit).exists()]


def _parentless(git: Git) -> list[str]:
    """Return the commits that were fetched without their parents."""
    shallow = git.folder / "shallow"
    return shallow.read_text().split() if shallow.exists() else []


def _explained(error: GitError) -> GitHubError:
    said = str(error).partition(" failed: ")[2]
    reason = re.sub(r"^(fatal|error): (unable to access '[^']*': )?", "", said.splitlines()[-1] if said else "")
    failure = Outage if _PASSING.search(said) and not _REFUSED.search(said) else GitHubError
    return failure(f"It could not be downloaded: {reason.rstrip('.') or 'no reason given'}.")
