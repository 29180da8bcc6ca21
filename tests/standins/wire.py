"""What the scripted Messages API and the relay share: events, errors, and what the real API refuses."""

import json

from tests.standins import schemas
from tests.standins.loopback import Reply


def mistakes(body):
    yield from (f"the API rejects {key}" for key in body.keys() & {"temperature", "top_p", "top_k", "thinking"})
    blocks = [block for message in body["messages"] for block in message["content"] if isinstance(block, dict)]
    if sum("cache_control" in block for block in blocks) > 4:
        yield "the API takes at most four cache breakpoints"
    if schema := schema_of(body):
        yield from schemas.mistakes(schema)


def schema_of(body):
    return body.get("output_config", {}).get("format", {}).get("schema")


def event(name, **data):
    return f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode()


def error(status, details, headers=None):
    return Reply(status, {"type": "error", "error": details}, headers or {})
