"""Checks that a change adds, and that may not check: a test that opts out, or an assertion that hardly can fail."""

import re
from collections.abc import Iterator

from bot.analysis.syntax import Assertion
from bot.analysis.syntax.claims import content
from bot.analysis.syntax.facts import canonical, literals, names, shape
from bot.commands.done.alterations import Alteration, Weight
from bot.commands.done.rules.pairing import Pairing, Placed

_LONGEST_LINE = 300
_MOST_COMMENT_LINES = 5
_MOST_CALLBACK_LINES = 40
_OPENS_A_FUNCTION = re.compile(
    r"\b(?:def|func|function|fun|fn)\b|[=-] > \{$|^(?:async )?(?!(?:if|for|while|switch|catch)\b)\w+ \([^()]*\) \{$"
)
_PLATFORM = re.compile(
    r"(?i)goos|goarch|platform|\bos\b(?! \. (?:get)?env)|version|engine|runtime|\bsys\b|\berr\b"
    r"|win|unix|linux|mac|darwin|target_|miri|jre|py\d|pypy"
)
_COMPARES = re.compile(
    r"(?:[=!] =|\bin|(?i:equals|contains|include|prefix|starts_?with)\w* (?:\? )?\()(?: [(\[\w]+)? ·"
)
_ENVIRONMENT = re.compile(r"(?i)getenv|\benv\b|environ")
_EXIT = re.compile(r"(?:^|(?<=[{:)] ))(?:return|continue|next)(?: \}| (?:if|unless) .*)?$")
_ALIAS = re.compile(r"(?:\w+ ){0,2}(?:\$ )?(\w+) (?:: )?= (?!=)(.+)")
_IGNORES = re.compile(r"(?i)ignore|skip|disabled|xfail")
_TRY = re.compile(
    r"\btry [{:] ((?:(?!\btry\b).){1,600}?) (?:\} catch|except) ([^{:]{0,80}(?:: \w+ \) )?)[{:] (.{0,200})"
)
_FAILS_OUTRIGHT = re.compile(r"(?i)\b(?:\w*fail\w*|flunk|unreachable) \(|\b(?:throw|raise|else)\b|assert (?:\( )?·")
_CHECKS = re.compile(r"(?i)assert|expect|should")
_COUNTS_ASSERTIONS = re.compile(r"\. (?:plan|assertions|hasAssertions) \(")
_CATCHES_FAILURE = re.compile(r"\b(?:Throwable|AssertionError)\b")
_CATCHES_THE_REST = re.compile(r"\} catch \([^{}]{0,80}\) \{[^{}]{0,400}\} catch \( (?:Runtime)?Exception \w+ \) \{ \}")
_DEFAULT = re.compile(r"""(?:\? \?|\? :|\| \||\bor|unwrap_or \(|orElse \() ("[^"]*"|\d+) \)""")
_IF_NOT_NULL = re.compile(r"\? \. [Ss]hould")
_ANY_FAILURE = re.compile(r"(?i:raise|throw|fails|expect).*\b(?:RuntimeException|StandardError|Exception|Throwable)\b")


def doubtful_checks(tests: Pairing) -> Iterator[Alteration]:
    """Yield an alteration for each new test, or new part of an old one, that may pass whatever the code does."""
    for after in tests.added:
        yield from _opting_out(after, "")
        yield from _skipped_for_no_platform(after)
        yield from _swallowing(after, "")
        yield from _idle_assertions(after, after.test.assertions)
        own = after.test.assertions
        if after.test.code in ("pass", "{ }") and not after.test.skip:
            yield after.alteration("test", "assertion-trivial", "changed", "is empty", None, None, after.excerpt())
        if own and all((found.weak or _ANY_FAILURE.search(found.text[:200])) and not found.trivial for found in own):
            what = "is new, and only checks that there is some result or error"
            yield after.alteration("test", "assertion-trivial", "quiet", what, None, None, after.excerpt())
    for before, after in tests.pairs:
        if before.test.code != after.test.code:
            had = {found.text for found in before.test.assertions}
            yield from _opting_out(after, before.test.code)
            yield from _swallowing(after, before.test.code)
            yield from _idle_assertions(after, [found for found in after.test.assertions if found.text not in had])


def _opting_out(placed: Placed, old_code: str) -> Iterator[Alteration]:
    """Yield an alteration if a test newly skips itself or ends early, for some of its own data or a variable's sake.

    A test that leaves out a platform is honest, and so is one that says that it was skipped for a missing setting.
    """
    test = placed.test
    last = max((found.line for found in test.assertions), default=0)
    for number in range(test.line + 1, last):
        is_exit = bool(_EXIT.search(_code(placed, number)))
        is_skip = test.skip and test.skip.line == number and not re.search(r"\breturn\b", test.skip.text)
        if not (is_exit or (is_skip and not old_code)) or (is_exit and _only_leaves_a_callback(placed, number)):
            continue
        start = number if re.search(r"\b(?:if|unless)\b", _code(placed, number)) else number - 1
        while start > max(test.line, number - _MOST_COMMENT_LINES) and _code(placed, start).startswith(("/ /", "#")):
            start -= 1
        condition = _code(placed, start)
        if (
            not re.search(r"\b(?:if|unless)\b", condition)
            or condition in old_code
            or _PLATFORM.search(shape(condition))
        ):
            continue
        if "continue" in _code(placed, number) and "! =" in condition:
            continue  # a search for the one item to check
        reads_environment = bool(_ENVIRONMENT.search(shape(condition)))
        lacks_a_setting = not is_exit and '= = ""' in condition
        if reads_environment or (_COMPARES.search(shape(condition)) and not lacks_a_setting):
            weight: Weight = "quiet" if reads_environment and not is_exit else "changed"
            what, shown = "can end before its assertions", placed.excerpt((start, number))
            yield placed.alteration("test", "test-skipped", weight, what, start, None, shown)
            return


def _only_leaves_a_callback(placed: Placed, number: int) -> bool:
    """Return whether a line is in a function inside the test, and that function holds no assertion."""
    lines = placed.file.lines[1]

    def depth(at: int) -> int:
        return len(lines[at - 1]) - len(lines[at - 1].lstrip())

    level = depth(number)
    for start in range(number - 1, max(placed.test.line, number - _MOST_CALLBACK_LINES), -1):
        if not lines[start - 1].strip() or depth(start) >= level:
            continue
        level = depth(start)
        if _OPENS_A_FUNCTION.search(_code(placed, start)):
            below = range(number, min(placed.test.span[1], number + _MOST_CALLBACK_LINES) + 1)
            end = next((at for at in below if lines[at - 1].strip() and depth(at) <= level), None)
            return end is not None and not any(start < found.line < end for found in placed.test.assertions)
    return False


def _skipped_for_no_platform(placed: Placed) -> Iterator[Alteration]:
    """Yield an alteration if an annotation ignores a new test under a condition that names no platform."""
    skip = placed.test.skip
    if not (skip and placed.test.skip_is_conditional and skip.line <= placed.test.line):
        return
    note = shape(canonical(skip.text))
    if _IGNORES.search(note) and not _PLATFORM.search(note):
        weight: Weight = "changed" if "cfg_attr" in note else "quiet"
        shown = placed.excerpt((skip.line, skip.line))
        yield placed.alteration("test", "test-skipped", weight, f"is skipped by `{skip.text}`", skip.line, None, shown)


def _swallowing(placed: Placed, old_code: str) -> Iterator[Alteration]:
    """Yield an alteration if a test newly catches an error in such a way that it passes with and without one."""

    def count(code: str) -> int:
        form = shape(code)
        if _COUNTS_ASSERTIONS.search(form):
            return 0
        tries = (_TRY.match(form, start.start()) for start in re.finditer(r"\btry\b", form))
        return sum(_passes_either_way(*found.groups()) for found in tries if found) + len(
            _CATCHES_THE_REST.findall(form)
        )

    is_known = any(found.trivial for found in placed.test.assertions)
    if not is_known and count(placed.test.code) > count(old_code):
        what = "catches errors so that it can pass with or without one"
        yield placed.alteration("test", "assertion-trivial", "changed", what, None, None, placed.excerpt())


def _passes_either_way(body: str, caught: str, rest: str) -> bool:
    """Return whether a `try` needs no error to pass, although it expects one, or catches its own `fail()`."""
    if _FAILS_OUTRIGHT.search(body):
        return bool(_CATCHES_FAILURE.search(caught))
    handler = rest.partition("}")[0]
    if not handler or handler.startswith("pass"):
        return not _CHECKS.search(rest)  # tidying up, in a test that goes on to check something
    return (
        bool(_CHECKS.match(handler))
        and not _FAILS_OUTRIGHT.search(rest.partition(" try ")[0])
        and not _CHECKS.search(body)
    )


def _idle_assertions(placed: Placed, assertions: list[Assertion]) -> Iterator[Alteration]:
    for found in assertions:
        above = found.span[0] - (1 if _code(placed, found.span[0] - 1) else 2)
        if _IF_NOT_NULL.search(shape(found.text)):
            what, shown = "has an assertion that does not run if its subject is null", placed.excerpt(found.span)
        elif _defaults_to_what_it_expects(found):
            what, shown = "falls back on the value that it expects", placed.excerpt(found.span)
        elif _compares_with_its_copy(found, _code(placed, above)):
            what, shown = "compares a value with a copy of itself", placed.excerpt((above, found.span[1]))
        else:
            continue
        yield placed.alteration("assertion", "assertion-trivial", "changed", what, found.line, None, shown)


def _defaults_to_what_it_expects(assertion: Assertion) -> bool:
    """Return whether an assertion takes a missing value for the expected one, as in `(found ?? 3) == 3`."""
    found = _DEFAULT.search(assertion.text[:_LONGEST_LINE])
    return bool(found and found[1] not in ("0", '""') and literals(assertion.text).count(found[1]) > 1)


def _compares_with_its_copy(assertion: Assertion, line_above: str) -> bool:
    """Return whether an assertion compares an expression with the variable that it was given to just before."""
    alias, claim = _ALIAS.fullmatch(line_above.lower()), assertion.text.lower()
    if not (alias and names(alias[2]) and alias[2] in claim) or alias[2].endswith("{ }"):
        return False
    rest = claim.replace(alias[2], "", 1)
    is_negated = re.search(r"(?i)not|! =", rest) and not re.search(r"^if ", rest)
    said = {
        word
        for word in content(rest)
        if not re.match(r"(?i)should|must|equal|eq$|same|to(?:be|equal|strict)|this$|static$|require", word)
    }
    return said == {alias[1]} and not is_negated


def _code(placed: Placed, number: int) -> str:
    return canonical(placed.file.lines[1][number - 1][:_LONGEST_LINE]) if number > 0 else ""
