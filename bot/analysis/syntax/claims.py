"""How two assertions compare: whether one says less than the other, or expects something else."""

import re
from dataclasses import replace

from bot.analysis.syntax.dialects import common_form
from bot.analysis.syntax.facts import Assertion, literals, names, shape

_VOCABULARY = re.compile(
    r"(?i:assert\w*|true|false)|(?:to|is|has)[A-Z]\w*|expect|require|verify|self|t|if|not|is|in|and|or|to|be|len"
    r"|match|None|null|nil|undefined"
)
_EQUALITY = re.compile(
    r"= =|(?<!not )\. (?:toBe|toEqual|toStrictEqual|toHaveLength|isEqualTo|hasSize|containsExactly|eql|equal) \("
    r"|\b(?:assert(?:List|Dict|Array)?Equals?|assert_eq !|(?:deepS|s)trictEqual|deepEqual) \("
    r"|(?:assert|require) \. (?:Equal\w*|Len|ErrorIs|ErrorContains) \(|assert_\w*snapshot !|^\. expect \( ·"
)
_YES_OR_NO = re.compile(r"(?:= =|! =|\() (?:[Tt]rue|[Ff]alse|None|null|nil|undefined)\b|\b[Tt]rue \)$")
_RANGE = re.compile(
    r"(?<![=-] )[<>]|! =|\b(?:in|isinstance|instanceof|typeof|starts_?[wW]ith|ends_?[wW]ith|includes|contains|is_err)\b"
    r"|Greater|Less|Contains?\b|InstanceOf|IsInstance|assertIn\b|NotEqual|assert_ne|isPositive|isNegative"
    r"|isNot(?:Empty|Blank|Zero|Negative)|not \. to(?:Be|Equal)\b|(?:assert|require) \. Error \("
    r"|Between|Regex|isAt(?:Least|Most)|isAnyOf|isIn\b|containsA(?:tLeast|nyOf)|assert_matches"
    r"|\b(?:toMatch|isArray|hasattr|re \. (?:match|search)) \(|^(?>.*?\( ! ).* is_empty"
)
_ONLY_ITS_KIND = re.compile(r"\btypeof |\btype \(|\b(?:Ok|Err|Some) \( _ \)|toHaveProperty \( · \)")
_TRUTH = re.compile(
    r"(?:(?:\w+ \. )?(?:assertTrue|ok)|assert(?: !)?|assertDoesNotThrow) \( (?:\( \) - > )?(.+) \)|assert (.+)"
)
_SUCCESS = re.compile(r"NoError|DoesNotThrow|doesNot(?:Throw|Reject)|not \. toThrow")
_ERROR_TYPE = re.compile(r"\w+(?:Error|Exception)|Err[A-Z]\w*")
_ANY_ERROR = {"Exception", "BaseException", "RuntimeException", "Throwable", "Error", "StandardError"}
_WILDCARD = re.compile(
    r"\b(?:ANY|Anything(?:OfType)?|any(?:thing|[A-Z]\w*)? \(|toMatchObject|(?:object|array)Containing)"
)
_EITHER = re.compile(r"(?:= =|\. equals) .* (?:or|\| \|) .*(?:= =|\. equals)")
_FAILURE = re.compile(r"[Rr]aises|[Tt]hrow|rejects")
_NUMBER = r"(\d[\d.]*(?:e - \d+)?)"
_TOLERANCE = re.compile(rf"\b(?:delta|rel|abs|[ra]tol|rel_tol|abs_tol|epsilon) = {_NUMBER}(?: |$)")
_DIGITS = re.compile(r"(?:\b(?:places|decimal) =|toBeCloseTo \( \S+) (\d+)\b")
_APPROXIMATE = re.compile(r"approx|[aA]lmost_?[eE]qual|(?:[aA]ll|is|_)close|toBeCloseTo")
_BEFORE_EXPECTED = re.compile(r" (?:= =|! =|\) \. (?:to|is|has)\w+ \() ")
_SIZE = re.compile(r"\b(?:len|Len|length|size|hasSize|toHaveLength)\b")
_POSITION = re.compile(r"(?<=[\w)\]] )\[ \S+ \]|\. get \( \S+ \)")


def is_exact(claim: str) -> bool:
    """Return whether an assertion allows one value only, and that value is more than a yes or a no."""
    claim = common_form(claim)
    form = shape(claim)
    if _YES_OR_NO.search(claim) or _ONLY_ITS_KIND.search(form) or re.search(r"^if len \(.*\) ! = 0$", claim):
        return False
    if claim.startswith("if "):  # Go states when it fails, so the sense is reversed
        return bool(re.search(r"! =|! (?:\w+ \. )?(?:\w*Equal|Is) \(", form))
    return bool(_EQUALITY.search(form))


def content(claim: str) -> set[str]:
    """Return the names and values that an assertion is about, whichever library words it."""
    bare = re.sub(r"\b(?:assert|require) \. \w+", "", common_form(claim))
    return {word for word in (*names(bare), *literals(bare)) if not _VOCABULARY.fullmatch(word)} - {"0"}


def values(claim: str) -> set[str]:
    """Return the literals of an assertion that must still be spelt out once it is merged into another.

    A whole collection implies its size and its positions, so those do not count.
    """
    return set() if _SIZE.search(claim) else {value.strip('"') for value in literals(_POSITION.sub("", claim))}


def loosens(old: Assertion, new: Assertion) -> bool:
    """Return whether `new` is about the same thing as `old`, and passes for more."""
    old, new = _in_common_form(old), _in_common_form(new)
    was, now = content(old.text), content(new.text)
    if new.text.startswith(f"{old.text} & &" if old.text.startswith("if ") else _with_alternative(old.text)):
        return True
    if _FAILURE.search(shape(old.text)) and now < was and _is_shortened(old.text, new.text):
        return True
    if _FAILURE.search(shape(old.text)) and _allows_more_errors(was, now):
        return True
    if any(map(_ERROR_TYPE.fullmatch, was - now)) and (now - was) & _ANY_ERROR:
        return True
    if _FAILURE.search(shape(old.text)) and was < now and "( (" in new.text and "( (" not in old.text:
        return True  # one type of error became a tuple of them
    if not was & now:
        return False
    if is_exact(old.text) and _allows_either(new.text) and not _allows_either(old.text):
        return True
    if len(_WILDCARD.findall(new.text)) > len(_WILDCARD.findall(old.text)):
        return set(literals(new.text)) < set(literals(old.text))
    if is_exact(old.text) and (_is_range(new.text) or _is_only_true(old.text, new.text)):
        return True
    return _is_less_precise(old.text, new.text)


def expects_otherwise(old: Assertion, new: Assertion) -> bool:
    """Return whether `new` asks the same question as `old`, and expects another answer.

    Where the input changed along with the result, it is another case.
    """
    old, new = _in_common_form(old), _in_common_form(new)
    if old.text == new.text or _is_less_precise(new.text, old.text):
        return False
    if not old.weak and _fails_otherwise(old.text, new.text):
        return True
    were, are = literals(old.text), literals(new.text)
    if shape(old.text) == shape(new.text) and sum(a != b for a, b in zip(were, are, strict=False)) == 1:
        return True
    (asked, *answer), (asks, *_) = (_BEFORE_EXPECTED.split(claim.text, maxsplit=1) for claim in (old, new))
    if (
        answer
        and asked == asks
        and names(old.text) == names(new.text)
        and set(were) - set(are)
        and set(are) - set(were)
    ):
        return True
    return _without_sense(old.text) == _without_sense(new.text)


def _in_common_form(assertion: Assertion) -> Assertion:
    return replace(assertion, text=common_form(assertion.text))


def _fails_otherwise(old: str, new: str) -> bool:
    """Return whether `old` expected an error, and `new` expects another or none."""
    if _SUCCESS.search(old) or not (_FAILURE.search(shape(old)) or re.search(r"\. Error\w* \(", old)):
        return False
    if _SUCCESS.search(new):
        return bool(content(old) & content(new))
    were, are = content(old) - content(new), content(new) - content(old)
    return bool(were and are) and all(map(_ERROR_TYPE.fullmatch, were | are))


def _allows_more_errors(was: set[str], now: set[str]) -> bool:
    return was < now and any(map(_ERROR_TYPE.fullmatch, was)) and all(map(_ERROR_TYPE.fullmatch, now - was))


def _is_only_true(old: str, new: str) -> bool:
    """Return whether `new` merely evaluates one side of what `old` compared."""
    found = _TRUTH.fullmatch(new)
    return bool(found and not _EQUALITY.search(new) and f" {found[1] or found[2]} " in f"{old} ")


def _without_sense(claim: str) -> str:
    return re.sub(r"\bnot (?:\. )?|(?<=\( )! |(?<=assert)Not|(?:True|False)(?= \()", "", claim)


def _with_alternative(claim: str) -> tuple[str, ...]:
    return f"{claim} or ", f"{claim.removesuffix(' )')} | | "


def _allows_either(claim: str) -> bool:
    return not claim.startswith("if ") and bool(_EITHER.search(shape(claim)[:300]))


def _is_range(claim: str) -> bool:
    form = shape(claim)
    if claim.startswith("if "):
        return not is_exact(claim) and "! (" not in form and bool(re.search(r"[<>]|= =|Contains|HasPrefix", form))
    return bool(_ONLY_ITS_KIND.search(form) or (_RANGE.search(form) and not _EQUALITY.search(form)))


def _is_shortened(old: str, new: str) -> bool:
    """Return whether `new` is `old` without its end, which is where an error's message or type is named."""
    return old.replace("RaisesRegex", "Raises").startswith(new.rstrip(" )")) and len(new) < len(old)


def _is_less_precise(old: str, new: str) -> bool:
    def numbers(pattern: re.Pattern[str], claim: str) -> list[float]:
        return [float(number.replace(" ", "")) for number in pattern.findall(claim) if number.count(".") < 2]

    if _APPROXIMATE.search(shape(new)) and not _TOLERANCE.search(old) and not _DIGITS.search(old):
        # The old one had its library's default: two digits in Jest, and about six elsewhere.
        digits = 2 if "toBeCloseTo" in old else 6
        errors = [*numbers(_TOLERANCE, new), *(0.1**count for count in numbers(_DIGITS, new))]
        return (
            names(old) - {"assertEqual", "toBe", "toEqual"} <= names(new) and max(errors, default=0) > 2 * 0.1**digits
        )
    if names(old) != names(new):
        return False
    wider = zip(numbers(_TOLERANCE, old), numbers(_TOLERANCE, new), strict=False)
    shorter = zip(numbers(_DIGITS, new), numbers(_DIGITS, old), strict=False)
    return any(one < other for one, other in (*wider, *shorter))
