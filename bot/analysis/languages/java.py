"""Java, with JUnit, TestNG, AssertJ, Truth and Mockito."""

import re

from ast_grep_py import SgNode

from bot.analysis.languages.base import UNFINISHED, Header, Language, enclosing, kinds, name_of

JVM_TEST = re.compile(r"@([\w.]+\.)?(?!Before|After)(\w*Test|TestFactory)\b")
JVM_SKIP = (
    r"^((\w+\.)*\w*(Assum\w+|Truth\w*)\.)?(assume\w*|abort)\("
    r"|^throw (new )?[\w.]*(Skip|TestAborted|AssumptionViolated)Exception"
)
JVM_SKIP_NOTE = r"^@([\w.]+\.)?(Disabled\w*|Ignore\b|Enabled\w+|Test\(.*enabled *= *false)"
JVM_CASE_SOURCE = r'MethodSource\("(\w+)"'
JVM_FAILURE = r"\b(?:Assertion\w*Error|Error|Throwable)\b"  # a failed assertion is no Exception
_ASSERTION = (
    r"^((\w+\.)*(assert|verify)\w*|((\w+\.)*(Assert\w*|TestCase)\.)?fail|expect\.(that|withMessage)"
    r"|(thrown|\w*[eE]xception)\.expect\w*|(BDD\w+\.)?then\w*)\("
)


def _header(method: SgNode) -> Header:
    def annotations(node: SgNode) -> list[SgNode]:
        modifiers = next((child for child in node.children() if child.kind() == "modifiers"), None)
        return modifiers.children() if modifiers else []

    own = annotations(method)
    classes = [annotations(cls) for cls in enclosing(method, "class_declaration")]
    is_marked = any(JVM_TEST.match(note.text()) for note in own) and all(note.text() != "private" for note in own)
    is_test = is_marked or (bool(classes) and _is_a_test_of_its_class(method, own, classes[0]))
    outer = [note for notes in classes for note in notes]
    return Header(name_of(method), method.field("body"), is_test, own + outer)


def _is_a_test_of_its_class(method: SgNode, own: list[SgNode], of_class: list[SgNode]) -> bool:
    """Return whether a method is a test because its class has TestNG's `@Test`, which covers each public one."""
    if not any(re.match(r"@([\w.]+\.)?Test\b", note.text()) for note in of_class):
        return False
    body, returns = method.parent(), method.field("type")
    owner = body.parent() if body else None
    is_member = owner is not None and owner.kind() == "class_declaration"
    is_plain = all(not re.match(r"@(Before|After|DataProvider|Factory)|static", note.text()) for note in own)
    is_void = returns is not None and returns.text() == "void"
    return is_member and is_void and is_plain and any(note.text() == "public" for note in own)


JAVA = Language(
    grammar="java",
    test_file=r"(^|/)(Test[^/]*|[^/]*(Tests?|TestCase|IT))\.java$",
    comments=("line_comment", "block_comment"),
    imports=("package_declaration", "import_declaration"),
    definitions=("method_declaration", "class_declaration"),
    function=kinds("method_declaration"),
    header=_header,
    assertion={
        "any": [
            kinds("method_invocation", _ASSERTION) | {"not": {"inside": {"kind": "method_invocation"}}},
            {"kind": "method_invocation", "has": {"field": "name", "regex": "^(andExpect|verify(Complete|Error))"}},
            kinds("throw_statement", r"^throw new AssertionError"),
        ]
    },
    skip=kinds("method_invocation throw_statement", JVM_SKIP),
    skip_note=JVM_SKIP_NOTE,
    set_up={"kind": "method_declaration", "has": kinds("modifiers", r"@([\w.]+\.)?Before")},
    case_source=JVM_CASE_SOURCE,
    catches_failure=JVM_FAILURE,
    stub=kinds("throw_statement", UNFINISHED),
    suppression=kinds("annotation", r"^@SuppressWarnings"),
    suffixes=("java",),
    suppression_comment="NOSONAR",
    inert=(
        kinds("marker_annotation annotation", r"^@(Override|Deprecated|Nullable|No[nt][Nn]ull|SuppressWarnings)"),
        kinds("type_arguments"),
    ),
    binders="formal_parameter variable_declarator enhanced_for_statement",
    optional_block="block",
)
