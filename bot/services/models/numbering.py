"""Ends each item of a reply's lists with its number, so that Claude writes the whole list.

On models after 5.5, an array can stop after its first item when each item ends with long free text. The remedy is a
short required property after that text. It is added to a schema on its way out, and taken off the reply again.
"""

import json
from typing import Any

Schema = dict[str, Any]

NUMBER = "item_number"
_TEXT = "text"


def numbered(schema: Schema) -> Schema:
    """Return the schema with a number at the end of each item that would end with free text."""

    def convert(part: Any) -> Any:
        if isinstance(part, list):
            return [convert(member) for member in part]
        if not isinstance(part, dict):
            return part
        if part.get("type") == "array" and _needs_number(part.get("items", {}), schema):
            return part | {"items": _with_number(convert(_resolved(part["items"], schema)))}
        return {key: convert(value) for key, value in part.items()}

    converted: Schema = convert(schema)
    return _without_unused_definitions(converted)


def unnumbered(reply: str, schema: Schema) -> str:
    """Return a reply to the `numbered` schema as a reply to `schema`. What does not fit is left for its validator."""
    try:
        return json.dumps(_restored(json.loads(reply), schema, schema))
    except ValueError:
        return reply


def _needs_number(item: Schema, root: Schema) -> bool:
    item = _resolved(item, root)
    if item.get("type") != "object":
        return _is_free_text(item)
    last = list(item["properties"].values())[-1]
    is_short = last.get("type") in ("integer", "number", "boolean", "string") and not _is_free_text(last)
    # A property that is not required may be written anywhere, or not at all.
    return not (is_short and item["properties"].keys() <= set(item.get("required", ())))


def _is_free_text(part: Schema) -> bool:
    return part.get("type") == "string" and not part.keys() & {"enum", "const", "pattern"}


def _with_number(item: Schema) -> Schema:
    if item["type"] == "string":
        item = {"type": "object", "properties": {_TEXT: item}}
    number = {"type": "integer", "description": "This item's place in its list, from 1."}
    return item | {"properties": item["properties"] | {NUMBER: number}, "required": [*item["properties"], NUMBER]}


def _restored(value: Any, part: Schema, root: Schema) -> Any:
    part = _resolved(part, root)
    if isinstance(value, list):
        return [_restored(item, part.get("items", {}), root) for item in value]
    if not isinstance(value, dict):
        return value
    if _is_free_text(part) and _TEXT in value:
        return value[_TEXT]
    properties = part.get("properties", {})
    return {name: _restored(field, properties.get(name, {}), root) for name, field in value.items() if name != NUMBER}


def _resolved(part: Schema, root: Schema) -> Schema:
    return root["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part


def _without_unused_definitions(schema: Schema) -> Schema:
    """Drop the definitions that were copied into their lists, as the model would be shown both forms."""
    text = json.dumps(schema)
    used = {name: part for name, part in schema.get("$defs", {}).items() if f'"#/$defs/{name}"' in text}
    rest = {key: value for key, value in schema.items() if key != "$defs"}
    return rest | {"$defs": used} if used else rest
