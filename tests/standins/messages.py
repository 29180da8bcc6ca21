"""A scripted Messages API that streams, and that bills by the documented rules of the prompt cache."""

import json
import threading
from dataclasses import dataclass, field

from tests.standins.loopback import Drop, Loopback, Reply

KEY = "dummy-key-for-the-stand-in"
SHORTEST_CACHED = 512
_UNSUPPORTED = {"minLength", "maxLength", "maxItems", "minimum", "maximum", "oneOf", "not"}


@dataclass
class Scripted:
    kind: str
    """The title of the schema that the request must ask for."""
    reply: object = ""
    to: str = ""
    """Text that the request's task must contain."""
    stop_reason: str = "end_turn"
    fault: str | None = None
    """`overloaded`, `dropped` or `closed`, in mid-stream."""
    status: int = 200
    error: dict = field(default_factory=lambda: {"type": "overloaded_error", "message": "Overloaded"})
    hold: threading.Event | None = None
    """Keeps the reply from finishing until it is set."""


@dataclass
class Call:
    kind: str
    shared: str
    task: str
    body: dict
    usage: dict = field(default_factory=dict)


class Messages(Loopback):
    def __init__(self):
        super().__init__()
        self.script = []
        self.calls = []
        self._cached = set()

    def expect(self, kind, reply="", *, times=1, **more):
        """`reply` may be a function of the Call."""
        self.script += [Scripted(kind, reply, **more) for _ in range(times)]

    def asked(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def answer(self, request):
        if request.headers.get("authorization") != f"Bearer {KEY}":
            return _error(401, {"type": "authentication_error", "message": "invalid key"})
        body = request.body
        schema = body["output_config"]["format"]["schema"]
        shared, task = body["messages"][0]["content"]
        call = Call(schema["title"], shared["text"], task["text"], body)
        with self.lock:
            self.problems += _mistakes(request, schema)
            self.calls.append(call)
            scripted = next((s for s in self.script if s.kind == call.kind and s.to in call.task), None)
            if scripted is None:
                self.problems.append(f"no scripted reply for {call.kind}: {call.task[-200:]}")
                return _error(400, {"type": "invalid_request_error", "message": "not scripted"})
            self.script.remove(scripted)
            if scripted.status != 200:
                return _error(scripted.status, scripted.error)
            prefix = json.dumps([body["model"], schema, body["system"], call.shared])
            call.usage = self._usage(call, prefix, marked="cache_control" in shared)
        return Reply(headers={"Content-Type": "text/event-stream"}, chunks=self._stream(call, scripted, prefix))

    def _usage(self, call, prefix, *, marked):
        shared, task = len(call.body["system"] + call.shared) // 4, len(call.task) // 4
        if not marked or shared < SHORTEST_CACHED:
            return {"input_tokens": shared + task, "cache_read_input_tokens": None, "output_tokens": 1}
        kind = "read" if prefix in self._cached else "creation"
        return {"input_tokens": task, f"cache_{kind}_input_tokens": shared, "output_tokens": 1}

    def _stream(self, call, scripted, prefix):
        reply = scripted.reply(call) if callable(scripted.reply) else scripted.reply
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        threading.Event().wait(0.03 if "cache_creation_input_tokens" in call.usage else 0)
        self._cached.add(prefix)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": call.body["model"], "content": []}
        yield _event("message_start", message=message | {"stop_reason": None, "usage": call.usage})
        yield _event(
            "content_block_start", index=0, content_block={"type": "thinking", "thinking": "", "signature": "s"}
        )
        yield _event("content_block_stop", index=0)
        yield _event("content_block_start", index=1, content_block={"type": "text", "text": ""})
        yield _event("content_block_delta", index=1, delta={"type": "text_delta", "text": text[:20]})
        if scripted.hold:
            scripted.hold.wait(120)
        if scripted.fault == "dropped":
            raise Drop
        if scripted.fault == "overloaded":
            yield _event("error", error=scripted.error)
        if scripted.fault:
            return
        yield _event("content_block_delta", index=1, delta={"type": "text_delta", "text": text[20:]})
        yield _event("content_block_stop", index=1)
        details = {"type": "refusal", "category": "cyber"} if scripted.stop_reason == "refusal" else None
        delta = {"stop_reason": scripted.stop_reason, "stop_details": details}
        yield _event("message_delta", delta=delta, usage={"output_tokens": len(text) // 4})
        yield _event("message_stop")


def _mistakes(request, schema):
    if (request.path, request.body.get("stream")) != ("/v1/messages", True):
        yield f"not a streamed message: {request.path}"
    yield from (f"the API rejects {key}" for key in request.body.keys() & {"temperature", "top_p", "top_k", "thinking"})
    for part in [schema, *schema.get("$defs", {}).values()]:
        if part.get("type") == "object" and part.get("additionalProperties") is not False:
            yield "an object in the schema allows more properties"
        for property_ in part.get("properties", {}).values():
            yield from (f"the schema uses {keyword}" for keyword in property_.keys() & _UNSUPPORTED)


def _event(name, **data):
    return f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode()


def _error(status, error):
    return Reply(status, {"type": "error", "error": error}, {"retry-after-ms": "1"})
