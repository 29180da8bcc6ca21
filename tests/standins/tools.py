"""The Messages stand-in's side of a conversation with tools."""

import json

THINKING = {"type": "thinking", "thinking": "", "signature": "s"}


def mistakes(body):
    if "tool_choice" in body or any("type" in tool and "input_schema" in tool for tool in body["tools"]):
        yield "the API rejects this use of tools"
    for ours, theirs in zip(body["messages"][1::2], body["messages"][2::2], strict=True):
        if ours["content"][0] != THINKING:
            yield "a thinking block was changed or dropped"
        asked = [block["id"] for block in ours["content"] if block["type"] == "tool_use"]
        if asked != [block["tool_use_id"] for block in theirs["content"] if block["type"] == "tool_result"]:
            yield "the results do not match the calls"
        if not theirs["content"]:
            yield "a message is empty"


def last_said(body):
    return text_of(body["messages"][-1])


def said_after(task, body):
    return "\n".join([task, *map(text_of, body["messages"][2::2])])


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(b.get("content") or b.get("text", "") for b in content)


def blocks(reply, serial):
    """`reply` is text, or a list of (tool, input)."""
    yield THINKING, None
    if isinstance(reply, str):
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        return
    for place, (name, given) in enumerate(reply):
        block = {"type": "tool_use", "id": f"toolu_{serial}_{place}", "name": name, "input": {}}
        yield block, {"type": "input_json_delta", "partial_json": json.dumps(given)}


def reading(*paths):
    """A turn that reads these files."""
    return [("read_file", {"path": path}) for path in paths]


def span(path, first_line, last_line=None):
    return {"path": path, "first_line": first_line, "last_line": last_line or first_line}
