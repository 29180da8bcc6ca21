"""Whether an assertion can fail, and how much it says."""

import re
from functools import cache, lru_cache, partial

from ast_grep_py import SgNode

from bot.analysis.languages.base import Language
from bot.analysis.syntax.dialects import common_form, without_strings
from bot.analysis.syntax.facts import Assertion, canonical, names

_FRAME = re.compile(
    r"^(?:(?:self|Assert\w*) \. )?"
    r"(?:(?:assert|require) \. (?:\w*[Ee]qual\w*|True|ok|(?:Not)?Nil|NoError)|expect"
    r"|assert(?:True|That|Equals?|NotNull|_eq)?)(?: !)? (?:\( t )?"
)
_MATCHER = re.compile(r"(?<=\) )(?:\. \w+ )+|\b(?:not|and|or|is|in)\b")
_FAILS_ON_PURPOSE = r'\W*+(?:(?:[Ff]alse|0|nil)(?: ".*")?)?\W*+'
_SELF_COMPARED = re.compile(
    r"(?:assert |if )(.+) (?:= =|! =|is|[<>] =) \1"
    r"|(?=[^(]*(?:[Ee]q|[Ss]ame|Is |In ))[\w .!]+? \( (?:t )?+(.+) \2 \)"
    r"|(?:expect|assertThat) \( (.+) \) \. \w+ \( \3 \)"
)
_ALWAYS = re.compile(
    r"\b(?:or True|\| \| true)\b|^assert True or|& & false\b|^if false\b|atLeast \( 0 \)|^(?>.*?len \().*\) > = 0$"
    r"|^assert(?:False \( [Ff]alse|Null \( (?:null|nil)) \)"
)
_WEAK = re.compile(
    r"^assert \w+$|is not None$|! = (?:None|null|undefined)(?: \))?$|= = nil$|(?<!-) > 0$|toBeGreaterThan \( 0 \)"
    r"|\. (?:toBeDefined|toBeTruthy|toHaveBeenCalled|assert_called|isNotNull|is_some|is_ok) \( \)"
    r"|not \. toBe(?:Null|Undefined)|\b(?:assertNotNull|assertIsNotNone|NotNil|NotEmpty|NotZero) \("
    r"|(?:[Rr]aises|Throws) \( (?:Exception|BaseException|Throwable)\b"
    r"|(?:assertTrue|^assert(?: \. ok| !)?) \( \w+ \)$|\. to \. (?:exist|be \. ok)$|should_panic \]|\. called(?: \))?$"
)
_TAKES_MESSAGE = {
    re.compile(r"(?:assert|require)\.(?:Equal|NotEqual|Len|Contains|ErrorIs)f?\("): 3,
    re.compile(
        r"(?:\w+\.){0,2}(?:assert(?:Equals?|_eq!|_ne!)|(?:deepS|s)trictEqual|equal)\(|t\.(?:is|same|deepEqual)\("
        r"|(?:assert|require)\.(?:NoError|True|False|Nil|NotNil)\(|\w+\.(?:Require\(\)\.)?(?:Equal|Len)\("
        r"|(?:\$this->|self::|static::)assert(?:Same|Equals|Count)\(|assert_equal\b|Assert\.AreEqual\("
    ): 2,
    re.compile(
        r"(?:\w+\.){0,2}(?:assert(?:True|False|!)|ok)\(|\w+\.(?:Require\(\)\.)?(?:NoError|True|False|Nil|NotNil)\("
        r"|(?:\$this->|self::|static::)assert(?:True|False|Null)\(|(?:assert|refute)(?:_nil)? "
        r"|Assert\.Is(?:True|False)\("
    ): 1,
}
_MAY_END_IN_A_MESSAGE = re.compile(r""",\s*f?["'`]""")
_DECLARED_FAILURE = re.compile(r"#\[should_panic|@Test\s*\(\s*expected|ExpectedException\(")
_BRANCHES = {"if_statement", "if_expression", "if", "unless", "if_modifier", "unless_modifier"}
_TRIES = {"try_statement", "try_expression", "begin", "body_statement"}
_CONTROL = {*_BRANCHES, *_TRIES, "with_statement"}
_HANDLERS = {"except_clause", "catch_clause", "catch_block", "rescue"}
_AFTER_A_TRY = {*_HANDLERS, "else_clause", "else", "finally_clause", "finally_block", "ensure"}
_SUPPRESSES = re.compile(r"with (?:contextlib\.)?suppress\([^)]*\b(?:AssertionError|Exception|BaseException)\b")
_RETHROWS = re.compile(
    r"\b(?:raise|throw|fail|flunk|[aA]ssert\w*|[sS]hould\w*|must_\w+|expect|done|reject)\b|\.(?:set|add|append|push)\("
    r"|\bt\.(?!log|pass|end|comment|skip)\w+\("  # the assertions of AVA and tape
)
_CATCHES_ALL = re.compile(r"except\s*:|catch\s*(?:\([a-z_]\w*(?:: any|: unknown)?\)\s*)?(?:\{|$)")
_FAILS_IN_GO = re.compile(r"\w+(?:\.T\(\))?\.(?:Fatal|Fail)\w*\(|(?:t|tt|tb|b|c|\w+\.T\(\))\.Errorf?\(")
_MARKS_A_PLACE = re.compile(r"t \. (?:assert \. )?ok \(")
_LINKS = ("expect", "andExpect")


class Blocks:
    """What a file's blocks do to the assertions in them. Each block is read once, however many it holds."""

    def __init__(self, catches_failure: str = Language.catches_failure) -> None:
        self.drops_failures = cache(partial(_drops_failures, catches_failure))
        self.condition = cache(_condition)
        self.has_plan = cache(_has_plan)
        self.never_runs = cache(_never_runs)

    def swallows(self, outer: SgNode, block: SgNode) -> bool:
        """Return whether no failure in one of a statement's blocks can ever get out of it."""
        if outer.kind() in _BRANCHES:
            return block == self.never_runs(outer)
        return block.kind() not in _AFTER_A_TRY and self.drops_failures(outer)


def assertion(node: SgNode, blocks: Blocks | None = None) -> Assertion:
    """Read an assertion from its syntax node, and judge whether it is trivial or weak."""
    blocks = blocks or Blocks()
    # Walking up the tree is what takes the time, so it is done once.
    enclosing = [outer for outer in node.ancestors() if outer.kind() in _CONTROL]
    link = _link(node)
    whole = _with_properties(node)
    text = _statement_claim(node, enclosing) or _call_claim(whole, link)
    trivial, weak = _judged(text)
    if trivial and _MARKS_A_PLACE.match(text) and any(map(blocks.has_plan, node.ancestors())):
        trivial, weak = False, True
    trivial = trivial or (not link and _claims_nothing(node, text)) or bool(enclosing and _is_swallowed(node, blocks))
    line = first = (link or node).range().start.line + 1
    if text.startswith("if "):
        first = next((outer for outer in enclosing if outer.kind() == "if_statement"), node).range().start.line + 1
    span = (first, whole.range().end.line + 1)
    return Assertion(text, line, trivial, weak, _guard(enclosing, text, blocks), span)


@lru_cache(maxsize=2048)
def _judged(claim: str) -> tuple[bool, bool]:
    """Return whether an assertion's words alone make it trivial, and whether they make it weak."""
    has_hidden_name = re.search(r'#\{|\$ [\d?!~&"]|"[^"]*\$[\w{]', claim[:300])  # in a string, or such as Ruby's `$1`
    claim = common_form(claim)
    frame = None if has_hidden_name else _FRAME.match(claim)
    operands = claim[frame.end() :] if frame else ""
    is_constant = frame and not names(_MATCHER.sub("", operands)) and not re.fullmatch(_FAILS_ON_PURPOSE, operands)
    twice = _SELF_COMPARED.fullmatch(claim[:300])
    # One call made twice tests determinism, and one attribute read twice tests a cache, so those are only weak.
    is_same_value = twice and "(" not in "".join(filter(None, twice.groups())) and not re.search(r"\. \w+ is ", claim)
    weak = twice or (_WEAK.search(claim) and not re.match(r"(?>.*?= =).* (?:and|& &) ", claim))
    return bool(is_constant or is_same_value or _ALWAYS.search(without_strings(claim))), bool(weak)


def expected_failures(notes: list[SgNode]) -> list[Assertion]:
    """Return an assertion for each annotation that demands a failure, which asserts as much as a call does."""
    return [assertion(note) for note in notes if _DECLARED_FAILURE.match(note.text())]


def _claims_nothing(node: SgNode, claim: str) -> bool:
    """Return whether an assertion is of a tuple, which is always true, or has a subject and no matcher."""
    if claim.startswith("assert (") and node.kind() == "assert_statement":
        return node.children()[1].kind() == "tuple"
    callee = node.field("function") or node.field("name")
    if not callee or callee.text() not in ("expect", "assertThat"):
        return False
    arguments, parent = node.field("arguments"), node.parent()
    return bool(arguments and len(arguments.children()) == 3 and parent and parent.kind() == "expression_statement")


def _has_plan(block: SgNode) -> bool:
    """Return whether a block says how many assertions must run, so that even `t.ok(true)` shows that it was reached."""
    return block.kind() == "statement_block" and any(node.text().startswith("t.plan(") for node in block.children())


def _guard(enclosing: list[SgNode], claim: str, blocks: Blocks) -> str:
    branches = [outer for outer in enclosing if outer.kind() in _BRANCHES]
    if claim.startswith("if "):  # in Go, the innermost condition is the claim itself
        branches = branches[1:]
    return next(filter(None, map(blocks.condition, branches)), "")


def _condition(branch: SgNode) -> str:
    condition = branch.field("condition")
    if condition and not branch.field("alternative") and "assert" not in condition.text():
        return canonical(condition.text())
    return ""


def _statement_claim(node: SgNode, enclosing: list[SgNode]) -> str:
    """Return the claim of an `assert` statement or of Go's failure under a condition, or else nothing."""
    if node.kind() == "assert_statement":
        return "assert " + canonical(next(child for child in node.children() if child.is_named()).text())
    # Go asserts by failing under a condition, so the condition is the claim.
    if node.kind() == "call_expression" and _FAILS_IN_GO.match(node.text()):
        guard = next((ancestor for ancestor in enclosing if ancestor.kind() == "if_statement"), None)
        if guard:
            return " ".join(["if", *(canonical(n.text()) for n in map(guard.field, ("initializer", "condition")) if n)])
    return ""


def _call_claim(call: SgNode, link: SgNode | None) -> str:
    if link and (arguments := call.field("arguments")):
        return canonical(f".{link.text()}{arguments.text()}")
    return canonical(_without_message(call))


def _link(call: SgNode) -> SgNode | None:
    """Return the method's name, if a call adds one assertion to a chain, as supertest's `.expect(200)` does."""
    callee = call.field("function") or call
    name = callee.field("property") or callee.field("name")
    return name if name and name.text() in _LINKS and callee.field("object") else None


def _with_properties(call: SgNode) -> SgNode:
    """Return a call with the properties that follow it, as Chai ends a claim with one."""
    while (outer := call.parent()) and outer.kind() == "member_expression" and not _link(call):
        call = outer
    return call


def _without_message(call: SgNode) -> str:
    text = call.text()
    if not _MAY_END_IN_A_MESSAGE.search(text):
        return text
    arity = next((count for pattern, count in _TAKES_MESSAGE.items() if pattern.match(text)), None)
    if arity is None:
        return text
    arguments = call.children()[-1]
    if arguments.kind() == "call_suffix":  # Kotlin's
        arguments = arguments.children()[0]
    commas = [node for node in arguments.children() if node.kind() == ","]
    if len(commas) >= arity and (message := commas[arity - 1].next()) and re.match("f?[\"'`]", message.text()):
        end = ")" if arguments.text().startswith("(") else ""
        return text[: message.range().start.index - call.range().start.index] + end
    return text


def _is_swallowed(node: SgNode, blocks: Blocks) -> bool:
    """Return whether an assertion is in a block that drops its failure, or under a condition that is never true."""
    inner = node
    for outer in node.ancestors():
        if outer.kind() in _CONTROL and blocks.swallows(outer, inner):
            return True
        inner = outer
    return False


def _drops_failures(catches_failure: str, outer: SgNode) -> bool:
    if outer.kind() == "with_statement":
        return bool(_SUPPRESSES.match(outer.text()))
    handlers = [node.text() for node in outer.children() if node.kind() in _HANDLERS]
    heads = [text.partition("\n")[0].strip() for text in handlers]
    bodies = [re.sub(r"^\w+\s*(?:\([^)]*\)|[\w., ]*(?:::\w+)*)", "", text) for text in handlers]
    silent = [head for head, body in zip(heads, bodies, strict=True) if not _RETHROWS.search(body)]
    return any(_CATCHES_ALL.match(head) or re.search(catches_failure, head) for head in silent)


def _never_runs(branch: SgNode) -> SgNode | None:
    """Return the block of an `if false`."""
    condition = branch.field("condition")
    never = "true" if branch.kind().startswith("unless") else "false"
    if condition and condition.text().strip("()").lower() == never:
        return branch.field("consequence") or branch.field("body")
    return None
