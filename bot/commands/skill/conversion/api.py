"""An OpenAPI file, cut down to what a mapping is checked against and a model is shown."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import yaml

from bot.commands.skill.conversion.reading import load
from bot.domain import Value
from bot.errors import UsageError
from bot.text.context import estimate_tokens

_METHODS = ("get", "put", "post", "delete", "patch", "head")
_SHAPE_FIELDS = 60
_SHAPE_DEPTH = 3
_MOST_ALIASED = 2_000_000
_CHARACTERS_IN_A_VALUE = 100
_DEEPEST = 200


class Operation(Value):
    """One method on one path of an API."""

    method: str
    path: str
    summary: str
    parameters: dict[str, bool]
    """Whether each parameter is required, keyed by its place and name, such as `query limit` or `body title`."""
    has_open_body: bool
    is_form: bool
    is_secured: bool
    response: Any
    """The fields of a successful response, as far as the OpenAPI file tells them."""

    def answer_at(self, dotted: str) -> Any:
        """Return the response's shape at a dotted path: "" if that is not known, or None if it has no such field."""
        promised = self.response
        for key in filter(None, dotted.split(".")):
            promised = promised.get(key) if isinstance(promised, dict) else promised and ""
        return promised

    def __str__(self) -> str:
        parameters = ", ".join(f"{name} (required)" if needed else name for name, needed in self.parameters.items())
        form = "; the body is a URL-encoded form" if self.is_form else ""
        returns = f"\n  returns: {json.dumps(self.response, ensure_ascii=False)}" if self.response else ""
        return f"{self.method} {self.path}: {self.summary}\n  takes: {parameters or 'nothing'}{form}{returns}"


class Api(Value):
    """The API behind an MCP server, as its OpenAPI file or the user's notes describe it."""

    base_url: str = ""
    security: tuple[str, ...] = ()
    """Each way to send a credential, such as `header authorization bearer` or `query api_key`."""
    operations: tuple[Operation, ...] = ()
    notes: str = ""

    def find(self, method: str, path: str) -> Operation | None:
        """Return the operation with this method and path, whatever its placeholders are called, or None."""
        return next((o for o in self.operations if (o.method, shape(o.path)) == (method, shape(path))), None)

    def notes_mention(self, path: str) -> bool:
        """Return whether the notes mention this path. They may have an example's value where it has a placeholder."""
        parts = re.split(r"\{[^{}]*\}", path.rstrip("/"))
        return bool(parts[0].strip("/")) and bool(
            re.search(r"[^\s/]+".join(map(re.escape, parts)) + r"/?(?![\w/{<:-])", self.notes)
        )

    def most_like(self, text: str, tokens: int) -> list[Operation]:
        """Return as many operations as fit in `tokens`, those first that share most words with the text."""
        wanted, shown = _words(text), []
        for operation in sorted(self.operations, key=lambda o: -len(wanted & _words(f"{o.path} {o.summary}"))):
            if (tokens := tokens - estimate_tokens(str(operation))) < 0:
                break
            shown.append(operation)
        return shown

    @property
    def base_path(self) -> str:
        return urlsplit(self.base_url).path.rstrip("/")


def shape(path: str) -> str:
    """Return a path without its placeholders' names or a trailing slash, so that `/a/{id}/` becomes `/a/{}`."""
    return re.sub(r"\{[^{}]*\}", "{}", path).rstrip("/")


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]{3,}", text)}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """A YAML loader that leaves dates and `=` as strings, as OpenAPI has only the types of JSON."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_scalar)


def read(text: str, name: str) -> Api:
    """Parse an OpenAPI or Swagger file, in JSON or YAML. `name` is for error messages."""
    try:
        document = load(text, name) if text.lstrip().startswith("{") else _from_yaml(text, name)
        if {"openapi", "swagger"} & document.keys() and (operations := tuple(_Spec(document).operations())):
            schemes = document.get("components", {}).get("securitySchemes") or document.get("securityDefinitions") or {}
            return Api(base_url=_base_url(document), security=tuple(map(_way, schemes.values())), operations=operations)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"Line {line} of `{name}` is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        pass
    raise UsageError(f"`{name}` is not an OpenAPI file with operations under `paths`. For prose, use `--notes`.")


def _from_yaml(text: str, name: str) -> Any:
    """Load YAML, unless it is nested too deeply or its aliases stand for too much.

    libyaml builds its nodes where nothing can count them, so its events are counted first.
    """
    values = aliased = 0
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, 1)  # an alias inside its own anchor is a schema that refers to itself
            values, aliased = values + size, aliased + size
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // _CHARACTERS_IN_A_VALUE
            values += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = values - before
        if aliased > _MOST_ALIASED:
            raise UsageError(f"The aliases in `{name}` stand for more than {_MOST_ALIASED:,} values. Use `$ref`.")
        if len(unclosed) > _DEEPEST:
            raise UsageError(f"`{name}` is nested more than {_DEEPEST} levels deep.")
    return yaml.load(text, _Loader)


def _base_url(document: dict[str, Any]) -> str:
    origin = f"https://{document['host']}" if "host" in document else ""
    swaggers = origin + document.get("basePath", "")
    server = (document.get("servers") or [{"url": swaggers}])[0]
    defaults = {name: str(variable["default"]) for name, variable in (server.get("variables") or {}).items()}
    return re.sub(r"\{([^{}]*)\}", lambda variable: defaults.get(variable[1], variable[1]), server["url"])


def _way(scheme: dict[str, Any]) -> str:
    if scheme.get("type") == "apiKey":
        return "header cookie" if scheme["in"] == "cookie" else f"{scheme['in']} {scheme['name']}".lower()
    usual = "basic" if scheme.get("type") == "basic" else "bearer"
    return f"header authorization {scheme.get('scheme') or usual}".lower()


class _Spec:
    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self._fields_left = 0

    def operations(self) -> Iterator[Operation]:
        for path, item in self._document["paths"].items():
            item = self._resolved(item)
            for method in (method for method in _METHODS if method in item):
                yield self._operation(method, path, item[method], item.get("parameters") or [])

    def _operation(self, method: str, path: str, operation: dict[str, Any], shared: list[Any]) -> Operation:
        listed = [self._resolved(parameter) for parameter in (*shared, *(operation.get("parameters") or ()))]
        in_body = next((parameter for parameter in listed if parameter.get("in") == "body"), None)  # Swagger's way
        body = self._schema(in_body or operation.get("requestBody"))
        fields = dict(self._fields(body))
        required = [name for part in self._parts(body, ("allOf",)) for name in part.get("required") or ()]
        parameters = {
            f"{p['in'].replace('formData', 'body')} {p['name']}": bool(p.get("required"))
            for p in listed
            if p and p is not in_body
        }
        parameters |= {f"body {field}": field in required for field in fields}
        answer = next((r for code, r in (operation.get("responses") or {}).items() if str(code).startswith("2")), None)
        media = " ".join(self._resolved(operation.get("requestBody")).get("content") or ())
        security = operation.get("security", self._document.get("security")) or ()
        about = operation.get("summary") or operation.get("description") or ""
        self._fields_left = _SHAPE_FIELDS
        return Operation(
            method=method.upper(),
            path=path,
            summary=f"{operation.get('operationId', '')} {about}".strip()[:200],
            parameters=parameters,
            has_open_body=bool(in_body or operation.get("requestBody")) and not fields,
            is_form=("form-urlencoded" in media and "json" not in media)
            or any(p.get("in") == "formData" for p in listed),
            is_secured=bool(security) and all(security),
            response=self._shape(self._schema(answer), _SHAPE_DEPTH),
        )

    def _schema(self, holder: Any) -> dict[str, Any]:
        holder = self._resolved(holder)
        content = holder.get("content") or {}
        return self._resolved(
            (content.get("application/json") or next(iter(content.values()), holder) or {}).get("schema")
        )

    def _parts(self, schema: dict[str, Any], keys: tuple[str, ...]) -> list[dict[str, Any]]:
        parts = [schema]
        for part in islice(parts, _SHAPE_FIELDS):  # which grows meanwhile
            parts += [self._resolved(inner) for key in keys for inner in part.get(key) or ()]
        return parts

    def _fields(self, schema: dict[str, Any]) -> Iterable[tuple[str, Any]]:
        parts = self._parts(schema, ("allOf", "oneOf", "anyOf"))
        return ((str(name), field) for part in parts for name, field in (part.get("properties") or {}).items())

    def _shape(self, schema: dict[str, Any], depth: int) -> Any:
        if "items" in schema and depth:
            return [self._shape(self._resolved(schema["items"]), depth - 1)]
        fields = list(islice(self._fields(schema), max(0, self._fields_left))) if depth else []
        self._fields_left -= len(fields)
        return {name: self._shape(self._resolved(field), depth - 1) for name, field in fields} or str(
            schema.get("type", "")
        )

    def _resolved(self, node: Any) -> dict[str, Any]:
        for _ in range(10):
            if not (isinstance(node, dict) and "$ref" in node):
                break
            pointer, node = str(node["$ref"]), self._document
            if not pointer.startswith("#"):
                raise UsageError(f"The OpenAPI file refers to `{pointer[:100]}`. Bundle it into one file first.")
            for key in pointer.removeprefix("#/").split("/"):
                node = node.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}
