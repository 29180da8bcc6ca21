"""Reads the settings of test runners, whichever of TOML, INI, YAML, JSON, XML or a script they are written in."""

import re

RUNNER_CONFIG = re.compile(
    r"(^|/)(pyproject\.toml|setup\.cfg|\.?(pytest|mypy)\.(ini|toml)|\.coveragerc|conftest\.py|\.?codecov\.ya?ml"
    r"|(jest|vite|vitest|playwright)\.config\.\w+|karma\.conf\.\w+"
    r"|\.(mocharc|nycrc|c8rc)(\.\w+)?|tsconfig[\w.]*\.json|Cargo\.toml"
    r"|pom\.xml|build\.gradle(\.kts)?|\.rspec|\.simplecov|(spec|test)_helper\.rb|phpunit(\.dist)?\.xml(\.dist)?"
    r"|Directory\.Build\.props|tox\.toml|[gG](runt|ulp)file\.[\w.]+)$|\.(csproj|runsettings)$"
)
_LIST = r"""\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"']++)*+\]"""
_LINES = r"[^\n]*(?:\n[ \t]++- [^\n]*|\n[ \t][^\n:=]++$)*+"
_MOST_UNCLOSED = 10  # the end of each such list is sought in all the rest of the file
_GRADLE_TESTS = re.compile(r"(?m)(\btest|Test\b|[\"']test[\"'])[^{}\n]{0,30}\{|^.{0,20}\btest\.")
_OTHER_XML = re.compile(r"<(profiles|coverage|source|filter|plugin|resources)[ >]")


def for_tests(path: str, text: str | None) -> str:
    """Return a config with all blanked out that is not about how the tests usually run, such as coverage's part.

    Every line keeps its number.
    """
    text = text or ""
    if path.endswith((".gradle", ".gradle.kts")):
        return _only(text, _blocks(text, _GRADLE_TESTS))
    if re.search(r"\.xml(\.dist)?$", path):
        return _without(text, _other_elements(text))
    if re.search(r"\.config\.\w+$", path):
        return _without(text, _blocks(text, re.compile(r"\b(coverage|optimizeDeps|deps|typecheck) *: *\{")))
    return text


def setting(key: str, text: str | None) -> tuple[list[str] | None, int | None]:
    """Return a setting's values and first line. The values are None if they cannot be read."""
    if not text or key not in text:
        return [], None
    text = re.sub(r"(?m)(^|[ \t])(#|//).*", "", text)
    pattern = rf"""(?m)\b{key}["']?[ \t]*(?:[:=]|\+=|\.append\(|\.extend\()[ \t]*(?:({_LIST})|({_LINES}))"""
    values: list[str] = []
    line, unclosed = None, 0
    for found in re.finditer(pattern, text):
        line = line or text.count("\n", 0, found.start()) + 1
        if found[2] and found[2].startswith("["):
            unclosed += 1
        if unclosed > _MOST_UNCLOSED:
            return None, line
        values += _values(found[1] or found[2])
    return values, line


def _values(text: str) -> list[str]:
    quoted = re.findall(r"""["']([^"'\n]*)["']""", text)
    return [word for word in " ".join(quoted or [text.strip("[]")]).split() if word != "-"]


def _blocks(text: str, opener: re.Pattern[str]) -> list[range]:
    """Return the span from each match of `opener` to the brace that closes it, or to the end of its line."""
    spans, end = [], 0
    while found := opener.search(text, end):
        depth, end = found[0].count("{"), len(text)
        for sign in re.compile(r"[{}\n]").finditer(text, found.end()):
            depth += {"{": 1, "}": -1}.get(sign[0], 0)
            if depth <= 0:
                end = sign.end()
                break
        spans.append(range(found.start(), end))
    return spans


def _other_elements(text: str) -> list[range]:
    """Return the spans of an XML config's profiles, coverage and plugins that run no tests."""
    spans, end = [], 0
    while (found := _OTHER_XML.search(text, end)) and (end := text.find(f"</{found[1]}>", found.end())) >= 0:
        if found[1] != "plugin" or not re.search("surefire|failsafe", text[found.start() : end]):
            spans.append(range(found.start(), end))
    return spans


def _without(text: str, spans: list[range]) -> str:
    edges = [0, *(edge for span in spans for edge in (span.start, span.stop)), len(text)]
    return _only(text, [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)])


def _only(text: str, spans: list[range]) -> str:
    parts, end = [], 0
    for span in spans:
        parts += ["\n" * text.count("\n", end, span.start), text[span.start : span.stop]]
        end = span.stop
    return "".join(parts)
