"""Puts the assertions of many libraries in the words of two, JUnit's and Jest's, so that they can be compared."""

import re
from functools import lru_cache

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_ARROW_OR_SIGIL = re.compile(r'("(?:[^"\\]|\\.)*+")|(?<=[\w)\]] )(- >|: :)(?= \w)|\$ (?=\w)')
_PHP = re.compile(r"\$ |^(?:self|static|Assert) : :|\) - > (?:not - > )?to[A-Z]")
_GO_SUITE = re.compile(
    r"(?!(?:assert|require|t|tt|tb|\w*Assert\w*|Assum\w+|Truth|Mockito) )\w+ \. (?:(?:Require|Assert) \( \) \. )?"
    r"(?!Assert |Check |Should|Verify|Received|EXPECT)([A-Z]\w*) \( "
)

# Each has the groups `verb`, and perhaps `not` and `type`. What follows the match is the arguments.
_TYPE = r"(?: < (?P<type>[\w .?\[\]]+) >)?"
_VERB_FIRST = re.compile(
    r"(?:\w*Assert \. (?!assert)|assert_(?!\w+ !)|(?P<not>refute_?)"
    r"|(?:this|static) \. (?:assert|expect)(?=[A-Z])"
    r"|t \. (?:assert \. |(?=[a-z]))|assert(?=Same|Count|Is |ContentEquals|Fails)|Should \. |should(?=Throw))"
    rf"(?P<verb>\w*){_TYPE}(?: \?)?(?: |$)"
)
_SUBJECT_FIRST = [
    re.compile(pattern)
    for pattern in (
        r"(?:expect \( (?P<subject>.*?) \)|expect (?P<block>(?:\{|do) .*? (?:\}|end))|is_expected) \. "
        r"(?:to|(?P<not>not_to|to_not)) (?P<open>\( )?(?P<verb>[a-z]\w*)(?: |$)",
        r"(?:\w+ \. )?(?:Expect|Ω) \( (?P<subject>.*?) \) \. (?:To|Should|(?P<not>\w*Not\w*)) "
        r"(?P<open>\( )(?P<verb>\w+) ",
        r"\w+ \. (?:Assert|Check) (?P<open>\( )(?P<subject>.*) (?:\w+ \. )?"
        r"(?P<verb>\w*Equals|IsNil|NotNil|HasLen|\w*Matches|FitsTypeOf) ",
        r"Assert \. That (?P<open>\( )(?P<subject>.*?) (?:Is|Has|Does) \. (?P<not>Not \. )?(?:(?:Count|Length) \. )?"
        rf"(?P<verb>\w+){_TYPE} ",
        rf"(?P<subject>.*?) (?:\? )?\. Should \( \) \. (?P<verb>\w+){_TYPE} ",
        r"(?P<subject>.+?) (?:\? )?(?:\. )?(?:must_|(?P<not>wont_)|[Ss]hould(?=[A-Z]))"
        rf"(?P<verb>\w+){_TYPE}(?: \?)?(?: |$)",
    )
]
_FILLER = re.compile(r"^(?:Be|Is|Are|Have|Has)(?=[A-Z])|(?<=[a-z])(?:Async|To)$")
_SYNONYMS = {
    synonym: word
    for word, synonyms in {
        "Equal": "Eq Eql Equals Be Is Same SameAs StrictSame StrictEqual DeepEqual DeepEquals DeepStrictEqual "
        "Equivalent ContentEquals ContainExactly MatchArray ConsistOf Identical",
        "Length": "Len Count Size",
        "Null": "Nil",
        "Truthy": "Ok Present Defined Exist",
        "Contain": "Contains Include Includes ContainSubstring ContainElement StringContainsString Cover",
        "Regex": "Match Matches MatchRegexp MatchesRegularExpression StartWith StartsWith EndWith EndsWith HavePrefix"
        " StringStartsWith StringEndsWith Prefix Suffix",
        "InstanceOf": "A An KindOf Type OfType TypeOf AssignableFrom Assignable FitsTypeOf InstanceOfType",
        "Between": "InRange Operator Numerically Positive Negative AtLeast AtMost OneOf",
        "Throws": "Throw Raise Raises RaiseError RaiseException ThrowsException ThrowExactly ThrowsAny ThrowAny Fails"
        " FailsWith Exception",
    }.items()
    for synonym in synonyms.split()
}
_SIZES = {"Empty": 0, "Single": 1}
_LONGEST = 2000


@lru_cache(maxsize=2048)
def common_form(claim: str) -> str:
    """Return a canonical assertion as JUnit, Jest or testify would word it. One in their words stays as it is."""
    if claim.startswith("if "):
        return claim
    if _PHP.search(claim):
        claim = re.sub(r"^self : :", "static : :", claim)
        claim = _ARROW_OR_SIGIL.sub(lambda found: found[1] or ("." if found[2] else ""), claim)
    claim = re.sub(r"^(?:[a-z]\w* \. )+(?=Assert\w* \. )", "", claim)
    bare = without_strings(claim)[:_LONGEST]
    if not re.match(r"assert (?![.(])|assert\w* !|assertThat ", claim):
        for pattern in _SUBJECT_FIRST:
            if (found := pattern.match(bare)) and _is_whole(found.groupdict().get("subject") or ""):
                return _as_jest(claim, found)
    if found := _VERB_FIRST.match(bare):
        return _as_junit(claim, found)
    if found := _GO_SUITE.match(bare):
        return f"assert . {found[1]} ( t {claim[found.end() :]}"
    return claim


def without_strings(claim: str) -> str:
    """Return a canonical assertion with each string blanked out, at the same length."""
    return _STRING.sub(lambda found: '"' + "_" * (len(found[0]) - 2) + '"', claim)


def _is_whole(subject: str) -> bool:
    """Return whether a subject's brackets are all closed, unlike the start of `assertTrue(shouldRetry())`."""
    return subject.count("(") == subject.count(")")


def _as_junit(claim: str, found: re.Match[str]) -> str:
    is_negated, verb = _verb(found)
    arguments = _arguments(claim[found.end() :], found)
    if verb in ("", "Truthy", "That", "True"):
        return f"assert{'False' if is_negated else 'True'} {arguments}"
    if verb in _SIZES and not is_negated:
        return f"assertEquals ( {_SIZES[verb]}{arguments[1:]}"
    if is_negated and verb in ("Null", "Empty"):
        return f"assertNotNull {arguments}"
    verb = {"Equal": "Equals", "Length": "Equals"}.get(verb, verb)
    return f"assert{'Not' if is_negated else ''}{verb} {arguments}"


def _as_jest(claim: str, found: re.Match[str]) -> str:
    groups = found.groupdict()
    part = next((name for name in ("subject", "block") if groups.get(name)), None)
    subject = claim[found.start(part) : found.end(part)] if part else "subject"
    if subject.startswith("_ ( ") and subject.endswith(" )"):
        subject = subject[4:-2]
    rest = claim[found.end() :]
    arguments = _arguments(rest.removesuffix(")").strip() if groups.get("open") else rest, found)
    is_negated, verb = _verb(found)
    if verb == "Equal" and re.match(r"\( (?:[<>]|: [<>])", arguments):  # RSpec's `be > 0`
        verb = "Between"
    if verb in ("True", "False"):
        verb, arguments = "Equal", f"( {verb.lower()} )"
    if verb == "Equal" and arguments in ("( nil )", "( null )", "( )"):
        is_negated, verb, arguments = is_negated == (arguments != "( )"), "Null", "( )"
    if is_negated and verb in ("Null", "Empty"):
        is_negated, verb = False, "Truthy"
    matcher = {"Equal": "Equal", "Length": "HaveLength", "Throws": "Throw", "Contain": "Contain"}.get(verb, f"Be{verb}")
    return f"expect ( {subject} ) . {'not . ' if is_negated else ''}to{matcher} {arguments}"


def _verb(found: re.Match[str]) -> tuple[bool, str]:
    """Return whether an assertion is negated, and the common word for what it asks."""
    verb = "".join(word[:1].upper() + word[1:] for word in found["verb"].split("_"))
    verb, negations = re.subn(r"^(?:Is|Are|Does)?Not(?=[A-Z]|$)", "", verb)
    verb = _FILLER.sub("", _FILLER.sub("", verb)) or ("Equal" if negations else "")
    return bool(found.groupdict().get("not")) != bool(negations), _SYNONYMS.get(verb, verb)


def _arguments(rest: str, found: re.Match[str]) -> str:
    """Return the arguments in brackets, which Ruby and Kotlin can leave out, after any type argument."""
    inside = rest[1:] if rest.startswith("(") else f" {rest} )" if rest else " )"
    named_type = found.groupdict().get("type")
    return f"( {named_type}{inside}" if named_type else f"({inside}"
