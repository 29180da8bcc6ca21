"""A scripted Messages API that streams, and that bills by the documented rules of the prompt cache."""

import base64
import json
import re
import struct
import threading
import time
import zlib
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from tests.standins import schemas, tools
from tests.standins.loopback import Drop, Loopback, Reply
from tests.standins.prompt_cache import PromptCache
from tests.standins.wire import error, event, mistakes, schema_of

KEY = "dummy-key-for-the-stand-in"
_BEDROCK = re.compile(r"/model/(.+)/invoke-with-response-stream")
_VERTEX = re.compile(r"/projects/shop/locations/europe-west1/publishers/anthropic/models/(.+):streamRawPredict")


@dataclass
class Scripted:
    kind: str
    """The title of the schema that the request must ask for."""
    reply: object = ""
    to: str = ""
    """Text that the request's task must contain."""
    stop_reason: str = "end_turn"
    category: str = "cyber"
    """Of a refusal."""
    fault: str | None = None
    """`overloaded`, `dropped` or `closed`, in mid-stream."""
    status: int = 200
    error: dict = field(default_factory=lambda: {"type": "overloaded_error", "message": "Overloaded"})
    headers: dict | None = None
    """Of an error."""
    hold: threading.Event | None = None
    """Keeps the reply from finishing until it is set."""


@dataclass
class Call:
    kind: str
    shared: str
    task: str
    """The task and, in a conversation that asks for a schema, all that the agent has been told since."""
    body: dict
    usage: dict = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)

    @property
    def results(self):
        """What the tools of the turn before returned."""
        return [block["content"] for block in self.body["messages"][-1]["content"] if block["type"] == "tool_result"]


class Messages(Loopback):
    def __init__(self):
        super().__init__()
        self.script = []
        self.calls = []
        self.usual = lambda call: None
        """Gives the Scripted for a call that the script has nothing for."""
        self.first_event_seconds = self.reply_seconds = 0
        self.counted = []
        self.can_count = True
        self._cache = PromptCache()

    def expect(self, kind, reply="", *, times=1, **more):
        """`reply` is an answer, a list of (tool, input) to call, or a function from the Call to either."""
        self.script += [Scripted(kind, reply, **more) for _ in range(times)]

    def asked(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def answer(self, request):
        signed = request.headers.get("authorization", "").startswith(f"AWS4-HMAC-SHA256 Credential={KEY}/")
        if request.headers.get("authorization") != f"Bearer {KEY}" and not (
            signed and _BEDROCK.fullmatch(request.path)
        ):
            return error(401, {"type": "authentication_error", "message": "invalid key"})
        if request.path == "/v1/messages/count_tokens":
            return self._count(request.body)
        body = self._model_and_body(request)
        if "cache_control" in body and request.path != "/v1/messages":
            return error(
                400, {"type": "invalid_request_error", "message": "cache_control: Extra inputs are not permitted"}
            )
        if schema := schema_of(body):
            *_, shared, task = body["messages"][0]["content"]
            on_a_form = schema["title"] == "Form" and re.search(r"Your reply is the (\w+),", task["text"])[1]
            call = Call(on_a_form or schema["title"], shared["text"], tools.said_after(task["text"], body), body)
        else:
            call = Call("Turn", tools.text_of(body["messages"][0]), tools.last_said(body), body)
        with self.lock:
            self.problems += tools.mistakes(body) if "tools" in body else ()
            self.problems += mistakes(body)
            self.calls.append(call)
            scripted = next((s for s in self.script if s.kind == call.kind and s.to in call.task), None)
            if scripted:
                self.script.remove(scripted)
            if (scripted := scripted or self.usual(call)) is None:
                self.problems.append(f"no scripted reply for {call.kind}: {call.task[-200:]}")
                return error(400, {"type": "invalid_request_error", "message": "not scripted"})
            if scripted.status != 200:
                return error(scripted.status, scripted.error, scripted.headers)
            call.usage, written = self._cache.bill(body)
        events = self._turn(call, scripted, written) if call.kind == "Turn" else self._stream(call, scripted, written)
        if _BEDROCK.fullmatch(request.path):
            return Reply(headers={"Content-Type": "application/vnd.amazon.eventstream"}, chunks=map(_frame, events))
        return Reply(headers={"Content-Type": "text/event-stream"}, chunks=events)

    def _count(self, body):
        self.counted.append(body)
        if not self.can_count or not all(re.fullmatch(r"[\w-]{1,128}", tool["name"]) for tool in body.get("tools", ())):
            return error(400, {"type": "invalid_request_error", "message": "cannot count"})
        return Reply(body={"input_tokens": len(json.dumps(body)) // 4})

    def _model_and_body(self, request):
        """The clouds take the model in the path."""
        if cloud := _BEDROCK.fullmatch(request.path) or _VERTEX.fullmatch(request.path):
            if "model" in request.body or "anthropic_version" not in request.body:
                self.problems.append("a cloud's request is wrong")
            return request.body | {"model": unquote(cloud[1])}
        if (request.path, request.body.get("stream")) != ("/v1/messages", True):
            self.problems.append(f"not a streamed message: {request.path}")
        return request.body

    def _turn(self, call, scripted, written):
        reply = scripted.reply(call) if callable(scripted.reply) else scripted.reply
        self._cache.keep(written)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.body["model"], "content": []}
        yield event("message_start", message=message | {"stop_reason": None, "usage": call.usage})
        if scripted.hold:
            scripted.hold.wait(120)
        for index, (block, delta) in enumerate(tools.blocks(reply, len(self.calls))):
            yield event("content_block_start", index=index, content_block=block)
            yield from [event("content_block_delta", index=index, delta=delta)] if delta else []
            yield event("content_block_stop", index=index)
        stop = "tool_use" if scripted.stop_reason == "end_turn" and not isinstance(reply, str) else scripted.stop_reason
        details = {"type": "refusal", "category": scripted.category} if stop == "refusal" else None
        yield event(
            "message_delta",
            delta={"stop_reason": stop, "stop_details": details},
            usage={"output_tokens": len(str(reply)) // 4},
        )
        yield event("message_stop")

    def _stream(self, call, scripted, written):
        reply = scripted.reply(call) if callable(scripted.reply) else scripted.reply
        if isinstance(reply, list):
            yield from self._turn(call, replace(scripted, reply=reply), written)
            return
        text = reply if isinstance(reply, str) else json.dumps(_filled(call, reply), ensure_ascii=False)
        cache_write_seconds = 0.03 if "cache_creation_input_tokens" in call.usage else 0
        time.sleep(self.first_event_seconds or cache_write_seconds)
        self._cache.keep(written)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.body["model"], "content": []}
        yield event("message_start", message=message | {"stop_reason": None, "usage": call.usage})
        yield event(
            "content_block_start", index=0, content_block={"type": "thinking", "thinking": "", "signature": "s"}
        )
        yield event("content_block_stop", index=0)
        yield event("content_block_start", index=1, content_block={"type": "text", "text": ""})
        yield event("content_block_delta", index=1, delta={"type": "text_delta", "text": text[:20]})
        if scripted.hold:
            scripted.hold.wait(120)
        time.sleep(max(0, call.at + self.reply_seconds - time.monotonic()))
        if scripted.fault == "dropped":
            raise Drop
        if scripted.fault == "overloaded":
            yield event("error", error=scripted.error)
        if scripted.fault:
            return
        yield event("content_block_delta", index=1, delta={"type": "text_delta", "text": text[20:]})
        yield event("content_block_stop", index=1)
        details = {"type": "refusal", "category": scripted.category} if scripted.stop_reason == "refusal" else None
        delta = {"stop_reason": scripted.stop_reason, "stop_details": details}
        yield event("message_delta", delta=delta, usage={"output_tokens": len(text) // 4})
        yield event("message_stop")


def _filled(call, reply):
    """The scripted reply in the shape that the request asks for. A form's fields are all required."""
    schema = call.body["output_config"]["format"]["schema"]
    if schema["title"] == "Form":
        empty = {"string": "", "array": [], "boolean": False}
        reply = {name: empty[field["type"]] for name, field in schema["properties"].items()} | reply
    return schemas.with_numbers(reply, schema, schema)


def _frame(event):
    """A server-sent event in the binary framing of AWS."""
    payload = json.dumps({"bytes": base64.b64encode(event.partition(b"data: ")[2]).decode()}).encode()
    fields = {b":event-type": b"chunk", b":message-type": b"event", b":content-type": b"application/json"}
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack("!BH", 7, len(value)) + value for name, value in fields.items()
    )
    prelude = struct.pack("!II", len(headers) + len(payload) + 16, len(headers))
    message = prelude + struct.pack("!I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack("!I", zlib.crc32(message))
