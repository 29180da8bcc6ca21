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


class Operation(Value):
    method: str
    path: str
    summary: str
    parameters: dict[str, bool]
    """Such as `query limit` or `body title`, each with whether it is required."""
    has_open_body: bool
    is_secured: bool
    response: Any

    def __str__(self) -> str:
        parameters = ", ".join(name + " (required)" * needed for name, needed in self.parameters.items())
        returns = f"\n  returns: {json.dumps(self.response, ensure_ascii=False)}" if self.response else ""
        return f"{self.method} {self.path}: {self.summary}\n  takes: {parameters or 'nothing'}{returns}"


class Api(Value):
    base_url: str = ""
    security: str = ""
    operations: tuple[Operation, ...] = ()
    notes: str = ""

    def find(self, method: str, path: str) -> Operation | None:
        return next((o for o in self.operations if (o.method, shape(o.path)) == (method, shape(path))), None)

    def notes_mention(self, path: str) -> bool:
        """Notes may have an example's value where the path has a placeholder."""
        parts = re.split(r"\{[^{}]*\}", path.rstrip("/"))
        return bool(parts[0].strip("/")) and bool(
            re.search(r"[^\s/]+".join(map(re.escape, parts)) + r"/?(?![\w/{<:-])", self.notes)
        )

    def most_like(self, text: str, tokens: int) -> list[Operation]:
        """As many operations as fit, those first that share most words with the text."""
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
    return re.sub(r"\{[^{}]*\}", "{}", path).rstrip("/")


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]{3,}", text)}


def read(text: str, name: str) -> Api:
    try:
        document = load(text, name) if text.lstrip().startswith("{") else yaml.load(text, yaml.SafeLoader)
        operations = tuple(_Spec(document).operations()) if {"openapi", "swagger"} & document.keys() else ()
        schemes = document.get("components", {}).get("securitySchemes") or document.get("securityDefinitions") or {}
        base_url = (document.get("servers") or [{}])[0].get("url") or (
            document.get("host", "") and (f"https://{document['host']}{document.get('basePath', '')}")
        )
        keys = ("type", "scheme", "in", "name")
        security = "; ".join(" ".join(str(scheme[key]) for key in keys if key in scheme) for scheme in schemes.values())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"Line {line} of `{name}` is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, LookupError, TypeError, AttributeError, ValueError, RecursionError):
        operations = ()
    if not operations:
        raise UsageError(f"`{name}` is not an OpenAPI file with operations under `paths`. For prose, use `--notes`.")
    return Api(base_url=str(base_url), security=security, operations=operations)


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
        parameters = {f"{p['in']} {p['name']}": bool(p.get("required")) for p in listed if p and p is not in_body}
        parameters |= {f"body {field}": field in (body.get("required") or ()) for field in fields}
        answer = next((r for code, r in (operation.get("responses") or {}).items() if str(code).startswith("2")), None)
        security = operation.get("security", self._document.get("security")) or ()
        about = operation.get("summary") or operation.get("description") or ""
        self._fields_left = _SHAPE_FIELDS
        return Operation(
            method=method.upper(),
            path=path,
            summary=f"{operation.get('operationId', '')} {about}".strip()[:200],
            parameters=parameters,
            has_open_body=bool(in_body or operation.get("requestBody")) and not fields,
            is_secured=bool(security) and all(security),
            response=self._shape(self._schema(answer), _SHAPE_DEPTH),
        )

    def _schema(self, holder: Any) -> dict[str, Any]:
        holder = self._resolved(holder)
        content = holder.get("content") or {}
        return self._resolved(
            (content.get("application/json") or next(iter(content.values()), holder) or {}).get("schema")
        )

    def _fields(self, schema: dict[str, Any]) -> Iterable[tuple[str, Any]]:
        parts = [schema, *(self._resolved(p) for key in ("allOf", "oneOf", "anyOf") for p in schema.get(key) or ())]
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
        """A reference to another file is never followed."""
        for _ in range(10):
            if not (isinstance(node, dict) and "$ref" in node):
                break
            pointer, node = str(node["$ref"]), self._document
            for key in pointer.removeprefix("#/").split("/"):
                node = node.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}
