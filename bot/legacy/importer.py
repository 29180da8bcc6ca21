"""Applies the table of moves as modules are imported. An adapter is loaded only when a released name needs it."""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import partial, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from bot.legacy.moves import CONSTRUCTORS, MEMBERS, MODULES, NAMES, PARAMETERS

_PARENTS = {name.rpartition(".")[0] for name in MODULES}
_AMENDED = {*NAMES, *_PARENTS, *(name.partition(":")[0] for name in (*MEMBERS, *PARAMETERS, *CONSTRUCTORS))}


def install() -> None:
    """Put the finder of released modules ahead of Python's own."""
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _MovedLoader(), is_package=True)  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path) if name in _AMENDED else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _AmendingLoader(name, spec.loader.path)
        return spec


class _MovedLoader:
    """Makes a module that is gone, whose names all lead to their new homes."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name, home = module.__name__, import_module(MODULES[module.__name__])
        public = _public_names(name, home)
        module.__path__.extend(getattr(home, "__path__", ()))  # where its templates are
        vars(module).update(__getattr__=partial(_find, name), __dir__=lambda: public, __all__=public)
        for own in NAMES.get(name, ()):
            if f"{name}.{own}" in MODULES:  # a function with its module's name, which must win as it did before
                import_module(f"{name}.{own}")
                del vars(module)[own]


class _AmendingLoader(SourceFileLoader):
    """Loads a module of today's, and then adds what it had in a release."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if self.name in NAMES or self.name in _PARENTS:
            vars(module)["__getattr__"] = partial(_find, self.name)
        if self.name in NAMES:
            vars(module)["__all__"] = _public_names(self.name, module)
        for name, members in self._own(MEMBERS).items():
            for old, new in members.items():
                setattr(vars(module)[name], old, _Member(new))
        for name, renamed in self._own(PARAMETERS).items():
            _wrap(module, name, partial(_taking_old_names, renamed))
        for name, adapter in self._own(CONSTRUCTORS).items():
            _wrap(module, name, partial(_taking_old_arguments, adapter))

    def _own(self, table: dict[str, Any]) -> dict[str, Any]:
        prefix = f"{self.name}:"
        return {name.removeprefix(prefix): entry for name, entry in table.items() if name.startswith(prefix)}


def _public_names(released: str, home: ModuleType) -> list[str]:
    """Return what `import *` gives from a released module: today's public names, and the old ones."""
    own = vars(home).get("__all__") or [name for name in vars(home) if not name.startswith("_")]
    return sorted({*NAMES.get(released, ()), *own})


def _find(module: str, name: str) -> Any:
    """Return what a released name of a module stands for today."""
    if new := NAMES.get(module, {}).get(name):
        return resolve_name(new if ":" in new else f"{MODULES.get(module, module)}:{new}")
    if f"{module}.{name}" in MODULES:
        return import_module(f"{module}.{name}")
    if module in MODULES and not name.startswith("__"):
        return getattr(import_module(MODULES[module]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Member:
    """A released member of a class: another name for one of today's, or a function or property of an adapter's."""

    def __init__(self, new: str) -> None:
        self._new = new

    def __set__(self, instance: object, value: object) -> None:
        if ":" in self._new:
            vars(instance)[self._new] = value
        else:
            setattr(instance, self._new, value)

    def __get__(self, instance: object, owner: type) -> Any:
        if ":" in self._new:
            if instance is not None and self._new in vars(instance):
                return vars(instance)[self._new]
            return resolve_name(self._new).__get__(instance, owner)
        return getattr(owner, self._new, self) if instance is None else getattr(instance, self._new)


def _wrap(module: ModuleType, name: str, wrapper: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
    """Wrap a function of the module, or the constructor of one of its classes."""
    target = vars(module)[name]
    if isinstance(target, type):
        target.__init__ = wrapper(vars(target)["__init__"])  # type: ignore[misc]
    else:
        vars(module)[name] = wrapper(target)


def _taking_old_names(renamed: dict[str, str], function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for old in renamed.keys() & kwargs.keys():
            kwargs[renamed[old]] = kwargs.pop(old)
        return function(*args, **kwargs)

    signature, old_names = inspect.signature(function), {new: old for old, new in renamed.items()}
    released = [each.replace(name=old_names.get(name, name)) for name, each in signature.parameters.items()]
    vars(call)["__signature__"] = signature.replace(parameters=released)
    return call


def _taking_old_arguments(adapter: str, constructor: Callable[..., None]) -> Callable[..., None]:
    signature, fields_from = inspect.signature(constructor), resolve_name(adapter)

    def construct(self: object, /, *args: Any, **kwargs: Any) -> None:
        try:
            signature.bind(self, *args, **kwargs)
        except TypeError:
            args, kwargs = (), fields_from(*args, **kwargs)
        constructor(self, *args, **kwargs)

    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(construct)["__signature__"] = inspect.Signature([own, *inspect.signature(fields_from).parameters.values()])
    return construct
