"""What a model may say about how tools map to an API, and code's check of it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from bot.commands.skill.conversion.api import Api, Operation
from bot.commands.skill.conversion.reading import Tool, Use
from bot.domain import Reply
from bot.errors import UsageError
from bot.text.leaks import is_secret_name

_VARIABLE = re.compile(r"(?!(?:PATH|HOME|LANG)$|PYTHON|LD_)[A-Z][A-Z0-9_]{1,60}")


# A parameter of an API call, and the tool's argument or the constant that gives its value.
class Parameter(Reply):
    name: str
    place: Literal["path", "query", "header", "body"]
    argument: str
    constant: str


# One request to the API, and where in its response the tool's result is.
class ApiCall(Reply):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"]
    path: str
    parameters: list[Parameter]
    result_at: str


# The API calls that do the work of one tool, or why there are none.
class Mapped(Reply):
    tool: str
    calls: list[ApiCall]
    why_not: str


# The model's mapping of the tools to the API, with the environment variables that the script reads.
class ToolMap(Reply):
    base_url_variable: str
    secret_variables: list[str]
    tools: list[Mapped]


def of_one_server(uses: Sequence[Use], tools: Mapping[str, Tool], named: str) -> list[Use]:
    """Return the calls to the `named` server or, without a name, to the only one on which these tools were used."""
    servers = sorted({use.server for use in uses})
    fitting = (
        [name for name in servers if name == named] if named else sorted({u.server for u in uses if u.tool in tools})
    )
    listed = ", ".join(f"`{name}`" for name in servers)
    if not fitting:
        cause = f"never uses `{named}`" if named else "uses none of the listed tools"
        raise UsageError(f"The transcript {cause}. Its servers are {listed}.")
    if fitting[1:]:
        raise UsageError(f"The transcript uses these tools on several servers: {listed}. Choose with `--server-name`.")
    return [use for use in uses if use.server == fitting[0]]


def variable_faults(found: ToolMap) -> list[str]:
    """Return a fault for each environment variable whose name is malformed or reserved."""
    names = (found.base_url_variable, *found.secret_variables)
    return [
        f"`{name[:60]}` is no name for a variable of the script's own."
        for name in names
        if not _VARIABLE.fullmatch(name)
    ]


def faults(mapped: Mapped, tools: Mapping[str, Tool], api: Api) -> list[str]:
    """Return each way in which a tool's mapping disagrees with the tool's arguments or with the API."""
    if mapped.tool not in tools:
        return ["the server lists no such tool"]
    arguments = tools[mapped.tool].input_schema.get("properties") or {}
    return [fault for place, call in enumerate(mapped.calls) for fault in _faults(call, place, arguments, api)]


def _faults(call: ApiCall, place: int, arguments: Mapping[str, object], api: Api) -> Iterator[str]:
    operation, named = api.find(call.method, call.path), f"`{call.method} {call.path}`"
    if operation is None and not api.notes_mention(call.path):
        yield f"{named} is not in the {'OpenAPI file' if api.operations else 'notes'}"
        return
    given = {parameter.name for parameter in call.parameters if parameter.place == "path"}
    yield from (f"{named} needs `{name}`" for name in re.findall(r"\{([^{}]*)\}", call.path) if name not in given)
    for parameter in call.parameters:
        if parameter.argument and arguments and parameter.argument not in arguments:
            yield f"the tool has no argument `{parameter.argument}`"
        if not (place or parameter.argument or parameter.constant or is_secret_name(parameter.name)):
            yield f"nothing gives `{parameter.name}` its value"
    if operation:
        yield from _against(call, operation, named)
        if operation.answer_at(call.result_at) is None:
            yield f"the response of {named} has no `{call.result_at}`"


def _against(call: ApiCall, operation: Operation, named: str) -> Iterator[str]:
    known = {name: needed for name, needed in operation.parameters.items() if name.startswith(("query ", "body "))}
    given = {f"{p.place} {p.name}" for p in call.parameters if p.place in ("query", "body")}
    for name in sorted(given - known.keys()):
        if not (name.startswith("body ") and (operation.has_open_body or name == "body ")):
            yield f"{named} has no {name.replace(' ', ' parameter `', 1)}`"
    for name, needed in known.items():
        if needed and name not in given and "body " not in given and not is_secret_name(name):
            yield f"{named} needs the {name.replace(' ', ' parameter `', 1)}`"
