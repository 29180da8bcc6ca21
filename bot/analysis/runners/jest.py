"""Reads the report that Jest writes with `--json`."""

from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from bot.analysis.proof import ReportedTest, failure_kind
from bot.analysis.runners.report import case
from bot.domain import logs

_UNLOADED = "Test suite failed to run"


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _Test(_Part):
    ancestor_titles: tuple[str, ...] = ()
    title: str
    status: str
    failure_messages: tuple[str, ...] | None = None


class _File(_Part):
    name: str
    status: str = ""
    message: str | None = None
    assertion_results: tuple[_Test, ...] = ()


class _Run(_Part):
    test_results: tuple[_File, ...]


def cases(report: bytes | None) -> list[ReportedTest]:
    """Return every test, or none if it is no report of Jest's. A file that cannot be run is one failure."""
    try:
        run = _Run.model_validate_json(report or b"")
    except ValidationError:
        return []
    return [test for file in run.test_results for test in _of_file(file)]


def _of_file(file: _File) -> Iterator[ReportedTest]:
    for test in file.assertion_results:
        name = " > ".join((*test.ancestor_titles, test.title))
        if test.status != "failed":
            yield case(file.name, name, "passed" if test.status == "passed" else "skipped")
            continue
        said = logs.plain("\n".join(test.failure_messages or ())).partition("\n    at ")[0]
        yield case(file.name, name, failure_kind(said.partition("\n")[0]), said)
    message = logs.plain(file.message or "")
    if file.status == "failed" and (_UNLOADED in message or all(t.status != "failed" for t in file.assertion_results)):
        yield case(file.name, "", "setup", message.rpartition(_UNLOADED)[2].strip().partition("\n")[0])
