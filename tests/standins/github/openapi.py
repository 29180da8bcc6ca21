"""Checks the stand-in's traffic, in both directions, against GitHub's own descriptions of its API."""

import json
import re
from functools import cache
from pathlib import Path

import graphql
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

FOLDER = Path(__file__).parents[3] / ".cache"
REST, WEBHOOKS = FOLDER / "openapi.json", FOLDER / "openapi-webhooks.json"
GRAPHQL = FOLDER / "schema.graphql"
_VALID = set()
"""What has passed. Most bodies differ from an earlier one only in their ids, times and port."""


def available():
    return REST.exists() and WEBHOOKS.exists() and GRAPHQL.exists()


def violations(github):
    found = []
    for request, template, reply in github.traffic:
        faults = _query(request.body["query"]) if template == "/graphql" else _exchange(request, template, reply)
        found += [f"{request.verb} {template}: {fault}" for fault in faults]
    for name, payload in github.events:
        hook = _load(WEBHOOKS)["webhooks"][f"{name}-{payload.get('action', '')}".strip("-").replace("_", "-")]["post"]
        found += [f"{name}: {fault}" for fault in _check(WEBHOOKS, hook["requestBody"], payload)]
    return found


@cache
def _query(text):
    return [error.message for error in graphql.validate(_schema(), graphql.parse(text))]


@cache
def _schema():
    return graphql.build_schema(GRAPHQL.read_text(), assume_valid=True, no_location=True)


def _exchange(request, template, reply):
    operation = _load(REST)["paths"].get(template, {}).get(request.verb.lower())
    if operation is None:
        yield "GitHub has no such route"
        return
    known = {_resolve(REST, parameter)["name"] for parameter in operation.get("parameters", [])}
    yield from (f"unknown parameter {name}" for name in request.query.keys() - known)
    if request.body is not None:
        yield from _check(REST, operation["requestBody"], request.body)
    if reply.status < 300:  # the description's lists of errors are incomplete
        response = operation["responses"].get(str(reply.status))
        yield from _check(REST, response, reply.body) if response else [f"unlisted status {reply.status}"]


def _check(document, part, value):
    content = _resolve(document, part).get("content", {}).get("application/json")
    seen = (id(content), _without_ids(json.dumps(value))) if content else None
    if seen and seen not in _VALID:
        schema = content["schema"] | {"components": _load(document)["components"]}
        if error := best_match(Draft202012Validator(schema).iter_errors(value)):
            yield f"{error.json_path}: {error.message[-300:]}"
        else:
            _VALID.add(seen)


def _without_ids(text):
    """Blank out commits, and then ids, times and ports. As one pattern, these take several times as long."""
    return re.sub(r"[0-9][0-9:]{6,}", "0", re.sub(r'["/][0-9a-f]{40}', "0", text))


def _resolve(document, part):
    if "$ref" not in part:
        return part
    _, _, kind, name = part["$ref"].split("/")
    return _load(document)["components"][kind][name]


@cache
def _load(path):
    return json.loads(path.read_bytes(), object_hook=_as_json_schema)


def _as_json_schema(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a type."""
    if node.get("nullable") is True:
        del node["nullable"]
        return {"anyOf": [node, {"type": "null"}]}
    return node
