"""`wardmote prd`: show how a PRD is cut."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from bot.errors import UsageError
from bot.formats import documents
from bot.formats.passages import MAX_BYTES, TOO_LARGE, Passage, cut
from bot.services import conversion

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def read(path: Path) -> str:
    """Return a PRD file's text, as Markdown if it is an export. Raise `UsageError` if it is unreadable or too large."""
    try:
        with path.open("rb") as file:
            data = file.read(documents.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read `{path}`: {error.strerror}.") from None
    name = str(path)
    documents.check(data, name)
    text = conversion.convert(data, name) if documents.is_converted(name) else documents.plain_text(data, name)
    if len(text.encode()) > MAX_BYTES:
        raise UsageError(f"Cannot read `{path}`. {TOO_LARGE}")
    return text


def show(path: Path, *, as_json: bool) -> None:
    """Print the passages of a PRD file."""
    passages = cut(read(path))
    if as_json:
        rows = [passage.model_dump(include={"id", "text", "section", "line"}) for passage in passages]
        print(json.dumps({"passages": rows}, indent=2))
    else:
        print(_CONTROL.sub("\ufffd", "\n".join(_listing(passages, has_lines=not documents.is_converted(path.name)))))


def _listing(passages: list[Passage], *, has_lines: bool) -> Iterator[str]:
    width = len(str(passages[-1].line)) if passages else 0
    for section, group in groupby(passages, lambda passage: passage.section):
        yield section or "(no section)"
        for passage in group:
            prefix = f"  {passage.id}  {passage.line:>{width}}  " if has_lines else f"  {passage.id}  "
            text = passage.text.replace("\n", "\n" + " " * len(prefix))
            yield f"{prefix}{'(filler) ' if passage.filler else ''}{text}"
        yield ""
    fillers = sum(passage.filler for passage in passages)
    yield f"Passages: {len(passages):,}. Filler among them: {fillers:,}."
    if fillers == len(passages):
        yield "This PRD is empty or only a template."
