"""The JSON schema that a reply must fit: its own, or one flat form that several kinds of reply share."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel


@lru_cache(maxsize=128)
def json_schema(first: type[BaseModel], *others: type[BaseModel]) -> dict[str, Any]:
    """Return the JSON schema of one kind of reply or, for several kinds, one flat form with all their fields.

    A field that several kinds have keeps its first place, so list first the kind whose order matters.
    """
    if not others:
        return first.model_json_schema()
    schemas = [json_schema(kind) for kind in (first, *others)]
    fields = {name: field for schema in schemas for name, field in schema["properties"].items()}
    return {
        "title": "Form",
        "type": "object",
        "properties": {
            name: {key: value for key, value in field.items() if key != "minLength"} for name, field in fields.items()
        },
        "required": list(fields),
        "$defs": {name: part for schema in schemas for name, part in schema.get("$defs", {}).items()},
    }


def instruction(kind: type[BaseModel]) -> str:
    """Return the words that tell a model which fields of a shared form to fill in for this kind of reply."""
    schema = json_schema(kind)
    return (
        f"\n\nYour reply is the {schema['title']}, on a form that other rounds share. "
        f"Fill in {', '.join(schema['properties'])}. Leave every other field empty, or false."
    )
