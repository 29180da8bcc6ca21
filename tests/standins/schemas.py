"""The Messages API's rules for the schema of a reply, and how a model fills one in."""

_UNSUPPORTED = {"minLength", "maxLength", "maxItems", "minimum", "maximum", "oneOf", "not"}
_NUMBER = "item_number"


def mistakes(schema):
    """What the API refuses, and the lists that a model after 5.5 may cut to one item."""
    for part in _parts(schema):
        yield from (f"the schema uses {keyword}" for keyword in part.keys() & _UNSUPPORTED)
        if part.get("type") == "object" and part.get("additionalProperties") is not False:
            yield "an object in the schema allows more properties"
        if "items" in part and _may_end_with_free_text(part["items"], schema):
            yield f"the list `{part.get('title')}` can stop after its first item, which may end with free text"


def with_numbers(value, part, root):
    """A scripted value, with its list items numbered wherever the schema asks for that."""
    part = _resolved(part, root)
    if isinstance(value, dict):
        return {
            name: with_numbers(field, part.get("properties", {}).get(name, {}), root) for name, field in value.items()
        }
    if not isinstance(value, list):
        return value
    item = _resolved(part.get("items", {}), root)
    if _NUMBER in item.get("properties", {}):
        value = [(one if isinstance(one, dict) else {"text": one}) | {_NUMBER: n} for n, one in enumerate(value, 1)]
    return [with_numbers(one, item, root) for one in value]


def _may_end_with_free_text(part, root):
    part = _resolved(part, root)
    if part.keys() & {"enum", "const"}:
        return False
    if "anyOf" in part:
        return any(_may_end_with_free_text(option, root) for option in part["anyOf"])
    if part["type"] == "object":
        names = list(part["properties"])
        # An optional property can appear anywhere.
        last = [names[-1], *(name for name in names if name not in part.get("required", ()))]
        return any(_may_end_with_free_text(part["properties"][name], root) for name in last)
    if part["type"] == "array":
        return _may_end_with_free_text(part["items"], root)
    # The SDK moves a pattern into the description.
    return part["type"] == "string" and "pattern:" not in part.get("description", "")


def _parts(part):
    yield part
    inner = [*part.get("$defs", {}).values(), *part.get("properties", {}).values(), *part.get("anyOf", ())]
    for child in [*inner, part["items"]] if "items" in part else inner:
        yield from _parts(child)


def _resolved(part, root):
    return root["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part
