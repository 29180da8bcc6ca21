"""What a criterion asks for, where its own words leave no doubt. Only plain English sentences are known here."""

import re
from typing import Literal

EvidenceKind = Literal["code", "text", "absence", "checks"]

_TOOLS = (
    r"mypy|pyright|ruff|flake8|pylint|black|isort|bandit|pytest|eslint|prettier|biome|tsc|jest|vitest|clippy|rustfmt"
    r"|golangci-lint|gofmt|go vet|staticcheck|rubocop|rspec|phpstan|psalm|phpunit|ktlint|detekt|shellcheck|actionlint"
)
_LONGEST = 300
_CODE = re.compile(r"`([^`]+)`")
_NAME = "\0"  # what stands for a name in backticks, whose dots and words are no part of the sentence
_TOOL_COMMAND = re.compile(rf"(?:cargo )?({_TOOLS})(?: [^&|;]*)?")
_BETWEEN_CLAUSES = re.compile(r"[,;.:] (?:and )?| and ")
_ANOTHER_CLAUSE = re.compile(r"\b(?:but|while|whereas|so|or|then|plus|also|as|which|once|after|before)\b|[(&—–]| - ")
_NEGATION = re.compile(r"\b(?:no|not|never|nothing|nowhere|none|neither|only|without)\b")

_MUST = r"(?:(?:must|should|now|still) )?"
_DOCUMENT = r"(?:the |a |its )?(?:\0(?:'s)? )?(?:readme|changelog|docstrings?|docs|documentation)(?: (?:of|for) \0)?"
_TEXT = re.compile(
    rf"{_DOCUMENT} {_MUST}(?:(?:document|explain|mention|describe|list|say|note)s? .+|(?:is|are|be) updated"
    rf"|(?:has|have) an? (?:entry|section|example)\b.*)|\0 {_MUST}(?:(?:has|have) a docstring"
    rf"|(?:is|are|be) documented(?: in {_DOCUMENT})?)"
)
_UNCHANGED = re.compile(
    rf"(?:the )?\0(?: (?:class|function|file|folder|module))? {_MUST}(?:(?:is|are|be|stays?|remains?) "
    r"(?:unchanged|untouched|left alone)|(?:is not|are not|isn't|not be) (?:changed|modified|touched))"
)
_NOWHERE = re.compile(r"(?:nothing|no (?:file|code|module)) (?:imports|uses|calls|mentions|references) \0")
_MAY_BE_NOWHERE = re.compile(r"(?i)\b(?:no|nothing|nowhere|none|removed|gone)\b")
_ABOUT_CI = re.compile(
    r"(?i)(?:(?:all|the|existing|current|new|old|other|unit|and|ci|tests?|suite|full|whole|entire|checks|pipeline"
    r"|type[ -]?check(?:s|ing)?|still|must|should|continues? to|keeps?),? )+"
    r"(?:pass(?:es|ing)?|succeeds?|green|(?:is|are|be|stays?|remains?) (?:still )?(?:green|passing))(?: in ci)?[.!]?"
)
_TOOL = re.compile(rf"(?<![\w-])(?:{_TOOLS})(?![\w-])")
_PROBLEMS = r"no (?:new )?(?:errors|warnings|issues)"
_TOOL_PASSES = re.compile(
    rf"(?:(?:{_TOOLS})(?: --?[\w-]+)* {_MUST}(?:pass(?:es)?|succeeds?|(?:is|are|be|stays?|runs?) (?:still )?"
    rf"(?:clean|green|happy)|(?:reports?|has|have|finds?) {_PROBLEMS})(?: with {_PROBLEMS})?"
    rf"|(?:(?:the )?code |it )?passes (?:{_TOOLS})|no (?:new )?(?:{_TOOLS}) (?:errors|warnings))(?: in ci)?"
)


def plain_demands(criterion: str) -> list[EvidenceKind]:
    """Return the kinds of evidence that a criterion calls for, or [] if any clause of it may call for code."""
    kinds = [_kind(clause) for clause in _clauses(criterion)]
    return list(dict.fromkeys(filter(None, kinds))) if all(kinds) else []


def tools_to_pass(criterion: str) -> list[str]:
    """Return the tools that a criterion says must pass, as in "mypy is clean", and not those that it only mentions."""
    tools: list[str] = []
    listed: list[str] = []  # the start of "ruff and mypy pass"
    for clause in _clauses(criterion):
        if _TOOL_PASSES.fullmatch(clause):
            tools += [*listed, *_TOOL.findall(clause)]
        listed = [*listed, clause] if _TOOL.fullmatch(clause) else []
    return list(dict.fromkeys(tools))


def is_only_about_ci(criterion: str) -> bool:
    """Return whether a criterion asks only that the tests, the typecheck or CI pass."""
    return bool(_ABOUT_CI.fullmatch(" ".join(criterion.split())))


def may_need_a_search(criterion: str) -> bool:
    """Return whether a criterion may ask that something which it names is nowhere in the code."""
    return "`" in criterion and bool(_MAY_BE_NOWHERE.search(criterion))


def _clauses(criterion: str) -> list[str]:
    text = " ".join(criterion.lower().replace("’", "'").split()).rstrip(".!")
    return _BETWEEN_CLAUSES.split(_CODE.sub(_placeholder, text)) if len(text) <= _LONGEST else []


def _placeholder(code: re.Match[str]) -> str:
    command = _TOOL_COMMAND.fullmatch(code[1])
    return command[1] if command else _NAME


def _kind(clause: str) -> EvidenceKind | None:
    if _ABOUT_CI.fullmatch(clause) or _TOOL_PASSES.fullmatch(clause):
        return "checks"
    if _UNCHANGED.fullmatch(clause) or _NOWHERE.fullmatch(clause):
        return "absence"
    if _ANOTHER_CLAUSE.search(clause) or _NEGATION.search(clause):  # what docs must not say is an absence
        return None
    return "text" if _TEXT.fullmatch(clause) else None
