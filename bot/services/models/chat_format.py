"""Translates a conversation from the Messages API's form to that of chat completions, and a reply back.

Few such servers take tools and a response format together, so the final answer is one more function, `reply`.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bot.services.models.interface import Block, Completion, Conversation, ToolCall, Turn, blocks_of

REPLY = "reply"

_TEXT = {"type": "string"}
# Claude knows these two from its training, so a conversation only names them.
_BUILT_IN: dict[str, dict[str, Any]] = {
    "bash": {
        "description": "Run a shell command in the repository.",
        "input_schema": {"type": "object", "properties": {"command": _TEXT}, "required": ["command"]},
    },
    "str_replace_based_edit_tool": {
        "description": (
            "Read or edit a file. `view` takes an optional `view_range`; `create` takes `file_text`; `str_replace` "
            "takes `old_str`, which must occur exactly once, and `new_str`; `insert` puts `insert_text` after "
            "`insert_line`."
        ),
        "input_schema": {
            "type": "object",
            "properties": {
                "command": {"type": "string", "enum": ["view", "create", "str_replace", "insert"]},
                "view_range": {"type": "array", "items": {"type": "integer"}},
                "insert_line": {"type": "integer"},
                **dict.fromkeys(("path", "file_text", "old_str", "new_str", "insert_text"), _TEXT),
            },
            "required": ["command", "path"],
        },
    },
}


class Call(NamedTuple):
    """A function call as a server gives it."""

    id: str | None
    name: str
    arguments: str | dict[str, Any]
    """JSON text, or from some versions of llama.cpp, the object itself."""


def system(talk: Conversation) -> str:
    """Return the system prompt, with how to give the final answer if the conversation wants one."""
    if talk.reply_schema is None:
        return talk.system
    return f"{talk.system}\n\nGive your final answer by calling `{REPLY}`, in a turn that calls nothing else."


def tools(talk: Conversation) -> list[dict[str, Any]]:
    """Return the conversation's tools as functions."""
    described = [tool if "input_schema" in tool else tool | _BUILT_IN[tool["name"]] for tool in talk.tools]
    if talk.reply_schema:
        final = {"name": REPLY, "description": "Give your final answer.", "input_schema": strict(talk.reply_schema)}
        described.append(final)
    functions = (
        {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
        for tool in described
    )
    return [{"type": "function", "function": function} for function in functions]


def messages(system_prompt: str, conversation: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a system prompt and the messages after it in the form of chat completions."""
    translated: list[dict[str, Any]] = [{"role": "system", "content": system_prompt}]
    for message in conversation:
        blocks = blocks_of(message)
        translated += [_assistants(blocks)] if message["role"] == "assistant" else _users(blocks)
    return translated


def turn(completion: Completion, calls: Sequence[Call], *, serial: int) -> Turn:
    """Return a reply as a turn. `serial` differs for each turn of a conversation, and names calls that have no id."""
    if completion.problem:
        return Turn(**dict(completion))
    try:
        asked = [
            ToolCall(id=call.id or f"call_{serial}_{place}", name=call.name, input=_arguments(call))
            for place, call in enumerate(calls)
        ]
    except ValueError:
        # It is asked again. If that fails too, it may still be able to answer without tools.
        fault = {"problem": "the arguments of a tool call were not a JSON object", "lacks_tools": True}
        return Turn(**dict(completion) | fault)
    # An answer beside other calls was written without their results.
    looks = tuple(call for call in asked if call.name != REPLY)
    text = json.dumps(asked[0].input, ensure_ascii=False) if asked and not looks else completion.text
    content: list[Block] = [{"type": "text", "text": text}] if text.strip() else []
    content += [{"type": "tool_use", **call.model_dump()} for call in looks]
    problem = None if content else "the reply was empty"
    return Turn(**dict(completion) | {"text": text, "problem": problem}, content=tuple(content), calls=looks)


def strict(schema: Any) -> Any:
    """Return the schema as strict mode wants it: every object closed, every property required, and no defaults."""
    if isinstance(schema, list):
        return [strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {"additionalProperties": False, "required": list(schema["properties"])} if "properties" in schema else {}
    return {key: strict(value) for key, value in schema.items() if key != "default"} | closed


def _arguments(call: Call) -> Any:
    return json.loads(call.arguments or "{}") if isinstance(call.arguments, str) else call.arguments


def _assistants(blocks: list[Block]) -> dict[str, Any]:
    calls = [
        {
            "id": block["id"],
            "type": "function",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"], ensure_ascii=False)},
        }
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return {"role": "assistant", "content": _text(blocks)} | ({"tool_calls": calls} if calls else {})


def _users(blocks: list[Block]) -> Iterator[dict[str, Any]]:
    """Yield a message for each tool's result, and one for what else the user says."""
    results = [block for block in blocks if block["type"] == "tool_result"]
    for result in results[:-1]:
        yield {"role": "tool", "tool_call_id": result["tool_use_id"], "content": result["content"]}
    if results:  # some chat templates allow no user's message right after a tool's
        content = "\n\n".join(filter(None, [results[-1]["content"], _text(blocks)]))
        yield {"role": "tool", "tool_call_id": results[-1]["tool_use_id"], "content": content}
    elif any(block["type"] == "image" for block in blocks):
        yield {"role": "user", "content": [_part(block) for block in blocks]}
    else:
        yield {"role": "user", "content": _text(blocks)}


def _part(block: Block) -> dict[str, Any]:
    if block["type"] == "text":
        return {"type": "text", "text": block["text"]}
    source = block["source"]
    return {"type": "image_url", "image_url": {"url": f"data:{source['media_type']};base64,{source['data']}"}}


def _text(blocks: list[Block]) -> str:
    return "\n\n".join(block["text"] for block in blocks if block["type"] == "text")
