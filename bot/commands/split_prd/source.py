"""Finds a PRD, and cuts it into passages."""

import re
from urllib.parse import quote, unquote, urlsplit

from bot.command import Context
from bot.commands.split_prd.prd import Prd, PrdSource
from bot.domain import Issue
from bot.errors import UsageError
from bot.formats.passages import cut, decode
from bot.services.durable.steps import step_named
from bot.services.github.repo import Repo
from bot.text.secrets import redact

MAX_BYTES = 250_000
MAX_PASSAGES = 3_000
MAX_PIECES = 15_000

_SUFFIX = r"\.(?:md|markdown|mdx|txt|text|rst|adoc|org|feature|x?html?|docx?|pdf|odt|rtf)"
_WRAPPED = re.compile(r"""\[[^\[\]]*\]\(\S+\)|`[^`]+`|<[^<>]+>|"[^"]+"|'[^']+'|https?://\S+""")
_DOCUMENT = re.compile(rf"(.+?{_SUFFIX})(?:[,:;]?\s+|$)", re.IGNORECASE)


def file_and_guidance(typed: str) -> tuple[str, str]:
    """Divide what follows `/split-prd` into a PRD's path or URL, for `locate`, and free text. Either may be empty.

    Only the shape decides, so that a mistyped path is still a path, and is answered with "no such file".
    """
    line, _, below = typed.strip().partition("\n")
    line = line.strip()
    end = _end_of_name(line)
    return line[:end], f"{line[end:].lstrip(',:; ')}\n{below}".strip()


def _end_of_name(line: str) -> int:
    """Return where the file's name that opens a line ends, or 0 if the line opens with free text."""
    if wrapped := _WRAPPED.match(line):
        name = wrapped[0].strip("`<>\"' ")
        is_name = re.search(rf"/|{_SUFFIX}$", name, re.IGNORECASE) or (wrapped[0] == line and " " not in name)
        return wrapped.end() if is_name else 0
    if document := _DOCUMENT.match(line):
        first, *others = document[1].split()
        if not others or "/" in first:
            return document.end(1)
        ends_a_sentence = len(others) > 1 and others[-2].islower() and "/" in others[-1]
        return len(line) if document[1] == line and not ends_a_sentence else 0
    if len(line.split()) == 1:  # scripts such as Chinese have no spaces, so one word can be a sentence
        return len(line) if line.isascii() or "/" in line else 0
    return 0


async def locate(ctx: Context, typed: str, parent: Issue | None) -> PrdSource:
    """Return the source that the user typed: a path or a blob URL, which may be in quotes or a Markdown link."""
    link = re.fullmatch(r"(?=.*\)\Z)\[.*\]\((.+)\)", typed)
    typed = (link[1] if link else typed).strip("`<>\"' ")
    if not re.match("https?://", typed):
        return PrdSource(path=typed if ctx.is_terminal else typed.replace("\\", "/").removeprefix("./").lstrip("/"))
    url, home = urlsplit(typed), f"/{ctx.github.name}/blob/".lower()
    if not url.path.lower().startswith(home) or (parent and url.netloc != urlsplit(parent.url).netloc):
        raise UsageError(f"The PRD must be a file in `{ctx.github.name}`. Type its path: `/split-prd docs/prd.md`.")
    parts = unquote(url.path[len(home) :]).split("/")
    for length in range(1, min(len(parts), 6)):  # a branch's name can hold slashes too
        if await ctx.step(ctx.github.commit, ref := "/".join(parts[:length])):
            return PrdSource(path="/".join(parts[length:]), ref=ref)
    raise UsageError("That URL names no branch, tag or commit of this repository.")


async def load(ctx: Context, source: PrdSource, parent: Issue | None) -> Prd:
    """Read the PRD from the issue's body, the checkout or GitHub, and cut it into passages."""
    url = ""
    if not source.path:
        if parent is None:
            raise UsageError("There is no PRD. Type `wardmote split-prd FILE`, or add `--repo` and `--issue`.")
        text, url = parent.body, parent.url
    elif ctx.checkout and not source.ref:
        data, name = ctx.checkout.read(source.path, MAX_BYTES + 1)
        text, source = _decoded(data, name), PrdSource(path=name)
    else:
        commit, text = await ctx.step(_Files(ctx.github).read_prd, source)
        url = f"{parent.url.rpartition('/issues/')[0]}/blob/{commit}/{quote(source.path)}" if parent else ""
    return checked(text, source, url)


class _Files:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @step_named("read_prd")
    async def read_prd(self, source: PrdSource) -> tuple[str, str]:
        """Return the commit at which the PRD's file was read, and its text."""
        commit = await self._repo.commit(source.ref)
        data = await self._repo.file(source.path, commit) if commit else None
        if commit is None or data is None:
            raise UsageError(
                f"There is no file `{source.path}` on {f'`{source.ref}`' if source.ref else 'the default branch'}. "
                "Type `/split-prd` alone for this issue, or add a path, `apply`, `revise FEEDBACK` or `undo`."
            )
        return commit, _decoded(data, source.path)


def _decoded(data: bytes, name: str) -> str:
    if len(data) > MAX_BYTES:
        raise _too_large(f"{MAX_BYTES:,} bytes")
    return decode(data, name)


def checked(text: str, source: PrdSource, url: str) -> Prd:
    """Cut a text into a PRD's passages, with secrets redacted. Raise UsageError if there are none, or too many."""
    passages = cut(text, most_pieces=MAX_PIECES)
    real = [passage for passage in passages if not passage.filler]
    if not real:
        raise UsageError(
            "The PRD is empty, or holds only a template's headings and placeholders. Write what is to be built, "
            "then type `/split-prd`, or name a file: `/split-prd docs/prd.md`."
        )
    if len(real) > MAX_PASSAGES:
        raise _too_large(f"{MAX_PASSAGES:,} passages")
    redacted = {passage.id: passage.but(text=redact(passage.text)) for passage in real}
    return Prd(source, redacted, len(passages) - len(real), url)


def _too_large(limit: str) -> UsageError:
    return UsageError(f"The PRD has more than {limit}, the most that one plan covers. Divide it, and split each part.")
