"""What a file's path says of its kind."""

import re

from bot.analysis.languages import LANGUAGES

_TEST_FOLDERS = (
    r"[Tt]ests?|__tests__|__mocks__|specs?|testdata|e2e|test_driver"
    r"|(?i:(unit|integration|functional|acceptance|regression)[_-]?tests?)|[A-Z]\w*[a-z]Tests"
)
_TEST_NAMES = (
    r"(^|/)test_[^/]*$|[._-](test|test-d|spec)\.\w+$|(Tests?|Spec)\.\w+$|\.(bats|feature)$|(^|/)t/[^/]*\.t$"
    r"|[._-](unit_?tests?|tests)\.(c|cc|cpp|cxx|erl)$|Suite\.scala$|_SUITE\.erl$|[a-z]Tests/[^/]*\.(swift|m)$"
)
TEST_SUPPORT = re.compile(
    "|".join(
        [
            f"(^|/)({_TEST_FOLDERS})/",
            _TEST_NAMES,
            *(language.test_support for language in LANGUAGES if language.test_support),
        ]
    )
)
GENERATED = re.compile(
    r"(^|/)(vendor|node_modules|third_party|dist|generated)/|(_pb2(_grpc)?\.py|\.pb\.go|\.min\.js|\.lock|-lock\.\w+|\.sum)$"
)

_PROSE = re.compile(r"(?i)(^|/)(docs?|examples?|benchmarks?)/|\.(mdx?|markdown|rst|adoc|txt|jsonl?)$")
_RECORDED = re.compile(
    r"(?i)(^|/)(\.venv|\.yarn|__snapshots__|cassettes|fixtures|testdata|locales?)/|[._]gen(erated)?[._]"
    r"|\.(snap|map|svg|csv|po|ipynb|min\.css)$"
)


def reading_order(path: str) -> tuple[int, str]:
    """Return a key that sorts source first, then tests, then docs, and last what is generated, vendored or data."""
    if GENERATED.search(path) or _RECORDED.search(path):
        return 3, path
    if TEST_SUPPORT.search(path):
        return 1, path
    return (2 if _PROSE.search(path) else 0), path
