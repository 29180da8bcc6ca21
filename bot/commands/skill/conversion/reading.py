"""The files that describe an MCP server's use: a transcript, a list of tools, and a recording of its requests."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AliasChoices, Field, TypeAdapter, ValidationError

from bot.domain import Value
from bot.errors import UsageError
from bot.text.leaks import is_secret_name

_MCP_TOOL = re.compile(r"mcp__(.+?)__(.+)")
_OWN_TAGS = re.compile(r"(?s)\A(?:\s*<([a-z]+[-_][\w-]+)>.*?</\1>)+")  # such as a command's output
_UNANSWERED = object()


class Tool(Value):
    """A tool as an MCP server lists it."""

    name: str
    description: str | None = ""
    input_schema: dict[str, Any] = Field(validation_alias=AliasChoices("input_schema", "inputSchema"))


class Use(Value):
    """One call of a tool, and what came back."""

    server: str
    tool: str
    arguments: dict[str, Any]
    result: Any = None
    """What the tool returned, parsed if it is JSON."""
    succeeded: bool = False
    line: int


class Exchange(Value):
    """One HTTP request to the API, and its response."""

    method: str
    path: str
    query: tuple[tuple[str, str], ...] = ()
    body: Any = None
    is_form: bool = False
    status: int = 200
    response: Any = None


@dataclass
class Transcript:
    """The user's prompts and the MCP tool calls of a Claude Code session."""

    prompts: list[str] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)


def spelt_by_claude(name: str) -> str:
    """Return a tool's name as Claude Code spells it, with `_` for each character that is not allowed."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def parsed(text: str) -> Any:
    """Return the text parsed as JSON, or unchanged if it is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def load(text: str, name: str) -> Any:
    """Parse a file's JSON, or raise a `UsageError` that names the file."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UsageError(f"Line {error.lineno} of `{name}` is not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise UsageError(f"`{name}` is nested too deeply, or holds a huge number.") from None


def tools(text: str, name: str) -> list[Tool]:
    """Parse a server's answer to `tools/list`: the whole JSON-RPC answer, its result, or the bare list."""
    streamed = re.search(r"(?m)^data: ?(\{.*)", text)  # as curl saves an answer
    data = load(streamed[1] if streamed else text, name)
    for key in ("result", "tools"):
        data = data.get(key, data) if isinstance(data, dict) else data
        if isinstance(data, dict) and data.get("nextCursor"):
            raise UsageError(f"`{name}` is only one page of the tools. Join all pages, and remove `nextCursor`.")
    if not (data and isinstance(data, list)):
        raise UsageError(f"`{name}` holds no list of `tools`. Save the server's answer to `tools/list`.")
    try:
        return TypeAdapter(list[Tool]).validate_python(data)
    except ValidationError as error:
        place = int(error.errors()[0]["loc"][0]) + 1
        raise UsageError(f"Tool {place} of `{name}` needs a `name` and an `inputSchema`.") from None


def transcript(text: str, name: str) -> Transcript:
    """Parse a Claude Code transcript, in JSONL, into its prompts and its answered MCP tool calls."""
    prompts: list[str] = []
    uses: dict[str, Use] = {}
    is_claudes = False
    for line, source in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            for role, block in _blocks(source) if source.strip() else ():
                is_claudes = True
                _note(role, block, line, prompts, uses)
        except json.JSONDecodeError:
            fault = "is cut off, or is not JSON" if len(source.strip()) > 1 else "is not a whole event"
            raise UsageError(f"Line {line} of `{name}` {fault}. A transcript has one JSON object a line.") from None
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise _foreign(line, name) from None
    if not is_claudes:
        raise _foreign(1, name)
    if not uses:
        raise UsageError(f"`{name}` shows no call of an MCP tool.")
    if (last := next(reversed(uses.values()))).result is _UNANSWERED:
        raise UsageError(f"`{name}` is cut off: the call of `{last.tool}` on line {last.line} has no result.")
    return Transcript(prompts, [use for use in uses.values() if use.result is not _UNANSWERED])


def _foreign(line: int, name: str) -> UsageError:
    return UsageError(
        f"Line {line} of `{name}` is not from a Claude Code transcript, as `~/.claude/projects` has them."
    )


def _blocks(source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    event = json.loads(source)
    if event["type"] in ("user", "assistant") and not event.get("isMeta"):
        content = event["message"]["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            yield event["type"], block


def _note(role: str, block: dict[str, Any], line: int, prompts: list[str], uses: dict[str, Use]) -> None:
    if block["type"] == "text" and role == "user":
        prompts += filter(None, [_OWN_TAGS.sub("", block["text"]).strip()])
    elif block["type"] == "tool_use" and (named := _MCP_TOOL.fullmatch(block["name"])):
        use = Use(server=named[1], tool=named[2], arguments=block["input"], result=_UNANSWERED, line=line)
        uses.setdefault(block["id"], use)
    elif block["type"] == "tool_result" and block["tool_use_id"] in uses:
        content = block.get("content") or ""
        texts = [content] if isinstance(content, str) else [part["text"] for part in content if part["type"] == "text"]
        results = [parsed(text) for text in texts]
        result = results[0] if len(results) == 1 else results  # servers send a list as a block for each item
        uses[block["tool_use_id"]] = uses[block["tool_use_id"]].but(result=result, succeeded=not block.get("is_error"))


def recording(text: str, name: str) -> list[Exchange]:
    """Parse a HAR file into exchanges, without its headers and the credentials in its queries."""
    try:
        return [_exchange(entry["request"], entry["response"]) for entry in load(text, name)["log"]["entries"]]
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UsageError(f"`{name}` is not a HAR file with `log.entries`.") from None


def _exchange(request: Any, response: Any) -> Exchange:
    url, content = urlsplit(request["url"]), response["content"]
    text, posted = content.get("text") or "", request.get("postData") or {}
    is_form = "x-www-form" in posted.get("mimeType", "") and isinstance(parsed(posted.get("text") or "null"), str)
    return Exchange(
        method=request["method"].upper(),
        path=unquote(url.path),
        query=tuple(pair for pair in parse_qsl(url.query) if not is_secret_name(pair[0])),
        body=dict(parse_qsl(posted["text"])) if is_form else parsed(posted.get("text") or "null"),
        is_form=is_form,
        status=response["status"],
        response=parsed(
            base64.b64decode(text).decode(errors="replace") if content.get("encoding") == "base64" else text
        ),
    )
