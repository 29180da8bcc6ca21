"""The pictures in a thread, for a model that can see them, and a sentence on those that it is not shown."""

import asyncio
import base64
from collections import Counter
from collections.abc import Sequence

from bot.domain import Image, Thread, TypedIn, Value
from bot.errors import GitHubError, TooLarge
from bot.formats.image_headers import read_header
from bot.formats.pictures import attachment_id, shown_in
from bot.services.durable.steps import Steps, step_named
from bot.services.github.repo import Repo
from bot.text.templates import counted

MOST_PICTURES = 6
MAX_BYTES = 3_750_000  # 5 MB in base64, which is the most that Claude takes on every platform
MAX_TOTAL_BYTES = 9_000_000
MAX_PIXELS_A_SIDE = 8_000

_ELSEWHERE = "not attached on GitHub"
_TOO_MANY = f"past the limit of {MOST_PICTURES} pictures"
_TOO_LARGE = f"larger than {MAX_BYTES / 1e6:g} MB or {MAX_PIXELS_A_SIDE:,} pixels a side"
_TOO_MUCH = f"past the limit of {MAX_TOTAL_BYTES / 1e6:g} MB in all"
_UNREADABLE = "not a whole PNG, JPEG, GIF or WebP file"
_UNAVAILABLE = "not available from GitHub"


class Picture(Value):
    """A picture that a post shows, before it is downloaded."""

    url: str
    place: str
    """The post, in words."""
    comment: int | None = None
    typed_in: TypedIn = "description"


async def gather(
    repo: Repo | None, thread: Thread | None, step: Steps, *, can_see: bool
) -> tuple[tuple[Image, ...], str]:
    """Return the pictures that are attached to an issue and its comments, and a sentence on those that were left out.

    It takes one step if there is something to download, and otherwise none.
    """
    if repo is None or thread is None:
        return (), ""
    pictures = await asyncio.to_thread(_pictures, repo, thread)
    if pictures and not can_see:
        return (), f"The model cannot see pictures, so it did not see the thread's {counted(len(pictures), 'picture')}."
    attached = [picture for picture in pictures if repo.attachments.holds(picture.url)]
    chosen = _first_and_last(attached)
    results = await step(_Downloader(repo, thread.issue.number).download, chosen) if chosen else []
    causes = [result for result in results if isinstance(result, str)]
    causes += [_TOO_MANY] * (len(attached) - len(chosen))
    causes += [_ELSEWHERE] * (len(pictures) - len(attached))
    return tuple(result for result in results if isinstance(result, Image)), _not_seen(causes)


def _pictures(repo: Repo, thread: Thread) -> list[Picture]:
    """Return each picture once, where it is first shown. A bot's pictures from other hosts are only badges."""
    issue = thread.issue
    kind = "pull request" if issue.is_pull_request else "issue"
    posts: list[tuple[str, str, str, int | None, TypedIn]] = [
        (issue.author, issue.body, f"the {kind}'s text", None, "description")
    ]
    posts += [(one.author, one.body, f"a comment by {one.author}", one.id, one.typed_in) for one in thread.comments]
    found: dict[str, Picture] = {}
    for author, body, place, comment, typed_in in posts:
        for url in shown_in(body):
            if not author.endswith("[bot]") or repo.attachments.holds(url):
                found.setdefault(url, Picture(url=url, place=place, comment=comment, typed_in=typed_in))
    return list(found.values())


def _first_and_last(pictures: list[Picture]) -> list[Picture]:
    """Return as many as are allowed. The first show the problem, and the last are what is being talked about."""
    if len(pictures) <= MOST_PICTURES:
        return pictures
    return pictures[: MOST_PICTURES // 2] + pictures[-MOST_PICTURES // 2 :]


def _not_seen(causes: Sequence[str]) -> str:
    if not causes:
        return ""
    counts = Counter(causes)
    why = causes[0] if len(counts) == 1 else "; ".join(f"{count} {cause}" for cause, count in counts.items())
    return f"The model did not see {counted(len(causes), 'picture')} in the thread: {why}."


class _Downloader:
    """The step that downloads the pictures of one issue."""

    def __init__(self, repo: Repo, issue: int) -> None:
        self._repo = repo
        self._issue = issue

    @step_named("screenshots")
    async def download(self, pictures: Sequence[Picture]) -> list[Image | str]:
        """Return each picture, or the reason why a model cannot be shown it."""
        try:
            # A public thread gets only what anyone could download, whatever address someone has put in it.
            is_private = await self._repo.visibility() == "private"
        except GitHubError:
            is_private = False
        files = await asyncio.gather(*(self._file(picture, is_private) for picture in pictures))
        results: list[Image | str] = []
        room = MAX_TOTAL_BYTES
        for picture, data in zip(pictures, files, strict=True):
            if isinstance(data, str):
                results.append(data)
            elif (header := read_header(data)) is None:
                results.append(_UNREADABLE)
            elif max(header.width, header.height) > MAX_PIXELS_A_SIDE:
                results.append(_TOO_LARGE)
            elif len(data) > room:
                results.append(_TOO_MUCH)
            else:
                room -= len(data)
                number = 1 + sum(isinstance(result, Image) for result in results)
                name = f"Screenshot {number}, from {picture.place} (its address has {attachment_id(picture.url)[-12:]})"
                results.append(Image(name=name, media_type=header.media_type, data=base64.b64encode(data).decode()))
        return results

    async def _file(self, picture: Picture, is_private: bool) -> bytes | str:
        """Return a picture's bytes, or the reason why there are none."""
        attachments = self._repo.attachments
        try:
            if is_private:
                return await attachments.download_private(
                    picture.url, MAX_BYTES, self._issue, picture.comment, picture.typed_in
                )
            return await attachments.download(picture.url, MAX_BYTES)
        except TooLarge:
            return _TOO_LARGE
        except GitHubError:
            return _UNAVAILABLE
