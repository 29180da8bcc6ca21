"""What the judge is shown, and which of its citations are real."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.agents import citations
from bot.analysis import diffs
from bot.commands.done.rules import demands
from bot.commands.done.snapshot import Criterion, Evidence, File, VerifyRun
from bot.text.context import estimate_tokens
from bot.text.secrets import redact, redact_lines

_CONTEXT_LINES = 12
_LINE_SLACK = 3
_SHORTEST_QUOTE = 8
_COMMENT = re.compile(r"(?:^|\s)(?:#(?![\[!])|//|/\*|<!--|-- ).*", re.MULTILINE)
_BLOCK_COMMENT = re.compile(r'(?<!\S)(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)|""".*?(?:"""|\Z))', re.DOTALL)
_DOCUMENT = re.compile(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt)$|(?:^|/)(?:README|CHANGELOG|CHANGES|NEWS|HISTORY|LICENSE|NOTICE|AUTHORS)$"
)
_CONFIG_AS_TEXT = re.compile(r"(?i)(?:requirements|constraints|CMakeLists|robots)[\w./-]{0,40}\.txt$")


def is_about_ci(criterion: Criterion) -> bool:
    """Return whether a criterion asks only that the tests, the typecheck or CI pass."""
    return demands.is_only_about_ci(criterion.text)


def from_checks(criterion: Criterion, checks: Sequence[VerifyRun] | None) -> Criterion | None:
    """Return a criterion such as "the tests pass" judged by the local checks, or None for any other criterion.

    Such a criterion is answered by running the tests, and never by a model.
    """
    if not is_about_ci(criterion):
        return None
    if checks is None:
        return criterion.but(reason="Typecheck and tests were not run.")
    needed = {"test", *(["typecheck"] if "type" in criterion.text.lower() else [])}
    passed = all(check.passed for check in checks) and needed <= {check.name for check in checks}
    return criterion.but(
        status="met" if passed else "not-met", reason=f"They {'passed' if passed else 'failed, or are not set'}."
    )


def path_of(cited: Evidence) -> str:
    """Return the path that a citation names, as git writes it."""
    return cited.path.removeprefix("./")


def verify(cited: Evidence, files: Mapping[str, File], comments: Sequence[str] | None = None) -> Evidence | None:
    """Return the citation with its true line, or None if the quote is not there, is too short or is only a comment.

    Without its `comments`, the file is parsed here.
    """
    file = files.get(path_of(cited))
    if file is None or (found := find(cited, file)) is None:
        return None
    return found if is_document(file) or is_code(found, file, comments or comments_of(file)) else None


def find(cited: Evidence, file: File) -> Evidence | None:
    """Return the citation with its true line, or None if the quote is too short, or is not near the line cited.

    Text that the change deleted counts too, as proof of the deletion.
    """
    quote, wanted = _squeezed(cited.quote), citations.tokens(cited.quote)
    if len(quote) < _SHORTEST_QUOTE:
        return None
    lines = (file.change.after or "").split("\n")
    height = cited.quote.count("\n") + 1
    nearby = range(max(1, cited.line - _LINE_SLACK), cited.line + _LINE_SLACK + 1)
    for line in sorted(nearby, key=lambda number: abs(number - cited.line)):
        if wanted in citations.tokens("\n".join(lines[line - 1 : line - 1 + height])):
            return Evidence(path=file.path, line=line, quote=cited.quote)
    if wanted in citations.tokens(file.change.before or "") and quote not in _squeezed(file.change.after or ""):
        return Evidence(path=file.path, line=max(1, min(cited.line, len(lines))), quote=cited.quote)
    return None


def fault(cited: Evidence, file: File) -> str:
    """Return a sentence that says why `find` did not take a quote."""
    quote = " ".join(cited.quote.split())
    shown = f"“{quote[:80]}{'…' if quote[80:] else ''}”"
    if len(_squeezed(quote)) < _SHORTEST_QUOTE:
        return f"The quote {shown} is too short to identify any code."
    if citations.tokens(quote) not in citations.tokens(file.change.after or ""):
        return f"`{file.path}` does not have the text {shown}."
    line = relocated(cited.but(path=file.path), {file.path: file}).line
    if abs(line - cited.line) <= _LINE_SLACK:
        return f"The quote {shown} does not break its lines as `{file.path}` does."
    return f"The quote {shown} is at line {line} of `{file.path}`, and not at line {cited.line}."


def is_code(found: Evidence, file: File, comments: Sequence[str]) -> bool:
    """Return whether a quote that was found has code in it, and is more than a comment or a piece of a document."""
    if is_document(file) or len(_squeezed(_COMMENT.sub("", found.quote))) < _SHORTEST_QUOTE:
        return False
    quote = _squeezed(found.quote)
    # An example in a docstring can repeat a line of the code.
    in_file = sum(_squeezed(side or "").count(quote) for side in (file.change.before, file.change.after))
    return in_file > _squeezed("".join(comments)).count(quote)


def comments_of(file: File) -> list[str]:
    """Return a file's comments, before the change and after it. Where it is not parsed, they go by their marks."""
    if file.is_covered and not (file.is_generated or file.unread):
        return file.comments
    sides = (file.change.before or "", file.change.after or "")
    blocks = [comment for side in sides for comment in _BLOCK_COMMENT.findall(side)]
    return [*blocks, *(comment for side in sides for comment in _COMMENT.findall(_BLOCK_COMMENT.sub("", side)))]


def is_document(file: File) -> bool:
    """Return whether a file is prose, of which no line is code."""
    return bool(_DOCUMENT.search(file.path)) and not _CONFIG_AS_TEXT.search(file.path)


def relocated(found: Evidence, files: Mapping[str, File]) -> Evidence:
    """Return evidence that was verified earlier, at the line to which a rebase has moved it.

    A quote of an untouched file stays where it is, as its judgement does not outlive a rebase.
    """
    if found.path not in files:
        return found
    lines = (files[found.path].change.after or "").split("\n")
    start = _squeezed(found.quote.strip().partition("\n")[0])
    places = (number for number, line in enumerate(lines, 1) if start in _squeezed(line))
    return found.but(line=min(places, key=lambda number: abs(number - found.line), default=found.line))


def diff_parts(files: Sequence[File], tokens: int) -> list[str]:
    """Return the whole diff, with the head's line numbers, in parts of about `tokens` each."""
    parts: list[list[str]] = [[]]
    used = 0
    for file in files:
        header = f"=== {file.path}" + (f" (was {file.change.old_path})" if file.change.old_path != file.path else "")
        for line in [header, *_diff(file)]:
            size = estimate_tokens(line)
            if used + size > tokens and used:
                parts.append([header])
                used = 0
            parts[-1].append(line)
            used += size
    return [redact("\n".join(part)) for part in parts]


def _diff(file: File) -> Iterator[str]:
    if file.is_generated or file.change.unread:
        yield f"({file.change.unread or 'generated'}: not shown)"
        return
    before, after = (text and redact_lines(text) for text in (file.change.before, file.change.after))
    for block in diffs.blocks(file.change.but(before=before, after=after), _CONTEXT_LINES):
        yield from (f"{number} {sign} {_cut(text)}" for number, sign, text in block)
        yield "…"


def _cut(line: str) -> str:
    return line if len(line) <= 1_000 else line[:1_000] + " [the line goes on]"


def _squeezed(text: str) -> str:
    return "".join(text.split())
