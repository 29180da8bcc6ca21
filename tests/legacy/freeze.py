"""Lists the public names of the `bot` package that is on the path, with their parameters.

`released.txt` is its output in a checkout of 7d0eb7c. At a later release, append the lines of the names that
`docs/python-api.md` has gained, and change none.
"""

import ast
import dataclasses
import importlib
import inspect
from pathlib import Path

from pydantic import BaseModel


def parameters(function):
    """Return a signature without its types, such as `a, b=, *, c=`. A class gives its constructor's."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # a class of Python's own, such as Exception, has none to show
        return "*args"
    bare = [
        parameter.replace(annotation=parameter.empty, default=parameter.empty if is_required(parameter) else ...)
        for parameter in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("Ellipsis", "")


def is_required(parameter):
    return parameter.default is parameter.empty


def defined_in(body):
    """Yield the public names that a module's or a class's own statements bind."""
    for node in body:
        names = []
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names = [node.name]
        elif isinstance(node, ast.AnnAssign):
            names = [node.target.id]
        elif isinstance(node, ast.Assign):
            names = [target.id for target in node.targets if isinstance(target, ast.Name)]
        yield from ((name, node) for name in names if not name.startswith("_") or name == "__call__")


def fields_of(kind):
    if issubclass(kind, BaseModel):
        return set(kind.model_fields)
    return {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()


def members(kind, node):
    for name, member in defined_in(node.body):
        if name in fields_of(kind) or name == "model_config" or not hasattr(kind, name):
            continue
        is_method = isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef) and callable(getattr(kind, name))
        yield f"{name}({parameters(getattr(kind, name))})" if is_method else name


def entries(module):
    own = dict(defined_in(ast.parse(Path(module.__file__).read_text()).body))
    for name, node in own.items():
        value = getattr(module, name)
        if isinstance(value, type) and issubclass(value, BaseModel):
            value.model_rebuild()  # its signature lists its fields only from then on
        if isinstance(node, ast.Assign | ast.AnnAssign):
            if not (type(value).__name__ in ("TypeVar", "ParamSpec") or name == "log"):
                yield name
            continue
        yield f"{name}({parameters(value)})"
        if isinstance(node, ast.ClassDef):
            yield from (f"{name}.{member}" for member in members(value, node))
    yield from (name for name in getattr(module, "__all__", ()) if name not in own)


def main():
    root = Path(importlib.import_module("bot").__file__).parent
    for path in sorted(root.rglob("*.py")):
        module = importlib.import_module(
            ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
        )
        print(module.__name__)
        for entry in entries(module):
            print(f"  {entry}")


if __name__ == "__main__":
    main()
