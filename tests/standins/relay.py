"""A Messages API that writes each request to a file, and waits for a person or a model to write the answer's."""

import itertools
import json
import threading
import time

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from tests.standins.loopback import Drop, Loopback, Reply
from tests.standins.prompt_cache import PromptCache
from tests.standins.wire import error, event, mistakes, schema_of

_PING_SECONDS = 1
_TURN = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "calls": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"name": {"type": "string"}, "input": {"type": "object"}},
                "required": ["name", "input"],
                "additionalProperties": False,
            },
        },
    },
    "minProperties": 1,
    "additionalProperties": False,
}
# A model knows these from its training, so a request names them and no more.
_BUILT_IN = {
    "bash": 'Runs a shell command. Input: `{"command": "..."}`.',
    "str_replace_based_edit_tool": (
        "Reads and edits files. Input: `command` and `path`, and for `view` an optional `view_range` [first, last]; "
        "for `create`, `file_text`; for `str_replace`, `old_str` and `new_str`; "
        "for `insert`, `insert_line` and `insert_text`."
    ),
}


class Relay(Loopback):
    """Request 1 is `001.request.json`, and to read, `001.request.md`. Its answer is `001.answer.json`."""

    def __init__(self, folder, say=print):
        super().__init__()
        self.folder, self._say = folder, say
        self._numbers = itertools.count(1)
        self._closed = threading.Event()
        self._cache = PromptCache()
        folder.mkdir(parents=True, exist_ok=True)

    def __exit__(self, *error):
        self._closed.set()
        super().__exit__(*error)

    def answer(self, request):
        body = request.body
        if request.path == "/v1/messages/count_tokens":
            return Reply(body={"input_tokens": _tokens(body)})
        if request.path != "/v1/messages" or not body.get("stream"):
            return error(404, {"type": "not_found_error", "message": "The relay takes only streamed messages."})
        if faults := list(mistakes(body)):
            return error(400, {"type": "invalid_request_error", "message": "; ".join(faults)})
        with self.lock:
            name = f"{next(self._numbers):03}"
        self._write(f"{name}.request.json", json.dumps(body, indent=2, ensure_ascii=False))
        self._write(f"{name}.request.md", _readable(body, f"{name}.answer.json"))
        self._say(f"Waiting for an answer to {self.folder / name}.request.md")
        return Reply(headers={"Content-Type": "text/event-stream"}, chunks=self._stream(name, body))

    def _write(self, name, text):
        """Whoever watches the folder never sees half a file."""
        (part := self.folder / f".{name}").write_text(text, encoding="utf-8")
        part.replace(self.folder / name)

    def _stream(self, name, body):
        message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        with self.lock:
            usage, written = self._cache.bill(body)
            self._cache.keep(written)
        yield event("message_start", message=message | {"stop_reason": None, "usage": usage})
        pinged = time.monotonic()
        while (answer := self._read(name, body)) is None:
            if self._closed.wait(0.05):
                raise Drop
            if time.monotonic() - pinged > _PING_SECONDS:  # or the client would give the stream up as idle
                pinged = time.monotonic()
                yield event("ping")
        for index, block in enumerate(answer["content"]):
            yield from _events(block, index)
        delta = {"stop_reason": answer["stop_reason"], "stop_details": answer.get("stop_details")}
        yield event("message_delta", delta=delta, usage={"output_tokens": _tokens(answer["content"])})
        yield event("message_stop")

    def _read(self, name, body):
        """The answer as a message, or None while there is none that the real API could have given."""
        path, rejection = self.folder / f"{name}.answer.json", self.folder / f"{name}.rejected.txt"
        if not path.exists() or not (data := path.read_bytes()).strip():
            return None
        try:
            message = _as_message(json.loads(data), body, name)
        except ValueError as fault:
            text = f"{path.name} was not passed on. Write it again. {fault}\n"
            if not rejection.exists() or rejection.read_text(encoding="utf-8") != text:
                self._write(rejection.name, text)
                self._say(text.strip())
            return None
        rejection.unlink(missing_ok=True)
        return message


def _as_message(answer, body, name):
    if isinstance(answer, dict) and answer.get("type") == "message":
        _validate(answer, {"required": ["content", "stop_reason"], "properties": {"content": {"type": "array"}}})
        return answer
    calls_tools = "tools" in body and isinstance(answer, dict) and "calls" in answer
    if (schema := schema_of(body)) and not calls_tools:
        _validate(answer, schema)
        return {
            "content": [{"type": "text", "text": json.dumps(answer, ensure_ascii=False)}],
            "stop_reason": "end_turn",
        }
    _validate(answer, _TURN)
    content = [{"type": "text", "text": answer["text"]}] if answer.get("text") else []
    offered = [tool["name"] for tool in body.get("tools", ())]
    for place, call in enumerate(answer.get("calls", ())):
        if call["name"] not in offered:
            raise ValueError(f"There is no tool `{call['name']}`. Choose from {', '.join(offered)}.")
        content.append({"type": "tool_use", "id": f"toolu_{name}_{place}", **call})
    return {"content": content, "stop_reason": "tool_use" if answer.get("calls") else "end_turn"}


def _validate(answer, schema):
    if fault := best_match(Draft202012Validator(schema).iter_errors(answer)):
        raise ValueError(f"At {fault.json_path}: {fault.message[-500:]}")


def _events(block, index):
    if block["type"] == "text":
        start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
    elif block["type"] == "tool_use":
        start, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        start, delta = block, None
    yield event("content_block_start", index=index, content_block=start)
    if delta:
        yield event("content_block_delta", index=index, delta=delta)
    yield event("content_block_stop", index=index)


def _readable(body, answer_name):
    parts = [f"# A request to {body['model']}", "## System", _text(body.get("system", ""))]
    for tool in body.get("tools", ()):
        schema = f"\n\nInput: `{json.dumps(tool['input_schema'])}`" if "input_schema" in tool else ""
        parts += [f"## Tool `{tool['name']}`", (tool.get("description") or _BUILT_IN.get(tool["name"], "")) + schema]
    for message in body["messages"]:
        parts += [f"## {message['role'].title()}", _text(message["content"])]
    parts.append(f"## How to answer\n\nWrite `{answer_name}`, beside this file.")
    if schema := schema_of(body):
        if "tools" in body:
            parts.append('To use tools, write `{"calls": [{"name": "TOOL", "input": {...}}]}`.')
        shown = json.dumps(schema, indent=1)
        parts.append(f"A final answer must be JSON that fits this schema:\n\n```json\n{shown}\n```")
    else:
        parts.append(
            'It is your next turn: `{"text": "...", "calls": [{"name": "TOOL", "input": {...}}]}`, '
            "with either key or both."
        )
    return "\n\n".join(parts) + "\n"


def _text(content):
    if isinstance(content, str):
        return content
    return "\n\n".join(filter(None, map(_block_text, content)))


def _block_text(block):
    if block["type"] == "tool_use":
        return f"Call {block['id']} to `{block['name']}`: {json.dumps(block['input'], ensure_ascii=False)}"
    if block["type"] == "tool_result":
        return f"Result of {block['tool_use_id']}:\n{_text(block['content'])}"
    if block["type"] == "image":
        return f"[A picture of type {block['source']['media_type']}. Its bytes are in the request's JSON file.]"
    return block.get("text", "")


def _tokens(value):
    return len(json.dumps(value)) // 4
