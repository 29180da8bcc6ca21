"""Which line ends are only wrapping, and which part one statement from the next."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.formats.passages.words import EXCLUSION, continues_scenario, is_label, step

_STOPS = tuple(".!?:;。！？：；…؟।")
_COMMAS = tuple(",，、،")
_FIELD = re.compile(r"(\*\*|__)[^*_]{1,60}(?:[:：]\1|\1[:：])|[*_\[]{0,2}[A-Z]{1,5}-?\d[\d.]{0,8}[*_\]]{0,2}[:：]")
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WIDE = re.compile(f"[{_UNSPACED}]")
_FALSE_SPACE = re.compile(f"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")
_FALSE_BREAK = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_NARROWEST_MARGIN = 40
_USUAL_MARGIN = 80
_RAGGEDNESS = 12


def ends_sentence(line: str) -> bool:
    return line.rstrip("*_\"'”’)）」").endswith(_STOPS)


def is_field(line: str) -> bool:
    """Return whether a line opens with its own label, such as `**Status:**` or `FR-2:`."""
    return bool(_FIELD.match(line))


def unwrap(lines: Sequence[str]) -> str:
    """Join wrapped lines into one, with no space at a break inside Chinese or Japanese text."""
    text = "\n".join(lines)
    return " ".join((text if text.isascii() else _FALSE_BREAK.sub("", text)).split())


def without_optional_spaces(text: str) -> str:
    """Remove the spaces beside Chinese and Japanese text.

    Those scripts wrap anywhere, so such a space may be a former line end.
    """
    return _FALSE_SPACE.sub("", text)


def statements(lines: Sequence[str], hanging: Sequence[bool], *, item: bool) -> Iterator[tuple[int, int]]:
    """Yield the bounds of each statement in a run of lines. `hanging` marks the lines indented under the first."""
    margin = _margin(lines, item=item)
    start = 0
    first = previous = step(lines[0])
    for at in range(1, len(lines)):
        line = lines[at]
        following = step(line)
        joined = (first and continues_scenario(first, previous, following)) or (
            following != "title"
            and not is_field(line)
            and (hanging[at] or _runs_on(lines[at - 1], line, margin, opening=at - 1 == start))
        )
        if not joined:
            yield start, at
            start, first = at, following
        previous = following
    yield start, len(lines)


def _runs_on(line: str, following: str, margin: int, *, opening: bool) -> bool:
    small = _starts_small(following)
    if not small and EXCLUSION.match(following):
        return False
    if line.endswith(_COMMAS):
        return True
    if not margin:
        return small and not ends_sentence(line) and len(line) >= _NARROWEST_MARGIN and not _starts_small(line)
    if margin > 2 * _RAGGEDNESS and _fills(line, following, margin - _RAGGEDNESS):
        return True
    if ends_sentence(line):
        return small and not line.endswith(":")
    return small or (ends_sentence(following) and not is_label(line) and (not opening or _is_long(line)))


def _margin(lines: Sequence[str], *, item: bool) -> int:
    """Return the column at which the lines were wrapped, or 0 if they were not."""
    if _breaks_sentences(lines) or _is_a_block(lines, item=item):
        return min(max(map(_width, lines)), _USUAL_MARGIN)
    return 0


def _breaks_sentences(lines: Sequence[str]) -> bool:
    if _starts_small(lines[0]) and not ends_sentence(lines[-1]):
        return False  # notes typed without capitals or stops
    breaks = sum(
        _starts_small(following) and not ends_sentence(line) and not (line.istitle() and is_label(line))
        for line, following in pairwise(lines)
    )
    # One line that starts with `npm` must not weld a long list of statements together.
    return breaks * 4 >= len(lines) - 1


def _is_a_block(lines: Sequence[str], *, item: bool) -> bool:
    """Return whether the lengths of the lines show wrapping where capitals cannot."""
    unfinished = [line for line in lines[:-1] if not ends_sentence(line)]
    if not unfinished or lines[-1].endswith((":", "：")) or not (item or ends_sentence(lines[-1])):
        return False
    if _WIDE.search(lines[0]):
        return all(map(_is_long, unfinished))
    margin = max(map(_width, lines))
    return margin >= _NARROWEST_MARGIN and all(_fills(*pair, margin) for pair in pairwise(lines))


def _is_long(line: str) -> bool:
    return _width(line) >= _NARROWEST_MARGIN


def _starts_small(line: str) -> bool:
    word = line.partition(" ")[0]
    return word.islower() and word.lstrip("([`*_\"'“")[:1].islower()


def _fills(line: str, following: str, margin: int) -> bool:
    word = following[0] if _WIDE.match(following) else following.partition(" ")[0]
    return _width(line) + 1 + len(word) > margin


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE.findall(line))
