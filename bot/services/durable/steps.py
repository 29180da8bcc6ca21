"""A step is a call whose result is recorded, so that a resumed run replays it instead of repeating it."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from dataclasses import replace
from functools import cache
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from bot import errors
from bot.services.retries import RetryPolicy

P = ParamSpec("P")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Awaitable[Any]])

Record = dict[str, Any]
StepBody = Callable[[], Coroutine[Any, Any, Record]]
Recorder = Callable[[str, StepBody], Awaitable[Record]]
"""A function that returns the record stored at the run's next position, or runs the step and stores its record."""


_OUTAGE_TRIES = 60  # each outlasts a minute of errors, and is followed by a pause of up to a minute


class Diverged(BaseException):
    """A sign that a resumed run's records were made by other code or settings.

    It is not an Exception, so that no handler in the run sees it.
    """


async def unrecorded(name: str, run: StepBody) -> Record:
    """Run a step and store nothing. This is the recorder of the Action and the terminal, which keep no database."""
    return await run()


def step_named(name: str) -> Callable[[F], F]:
    """Declare the name under which a function's results are stored, so that the function itself can be renamed.

    A stored run finds its steps by these names. Changing one makes the runs that are in flight start over.
    """

    def declare(function: F) -> F:
        vars(function)["step_name"] = name
        return function

    return declare


def name_of(function: Callable[..., Any]) -> str:
    """Return the name that a step declares. One of another program's may declare none, and goes by its own."""
    return str(getattr(function, "step_name", None) or function.__name__)


class Steps:
    """The runner of one run's steps. With `outage_tries`, a step is tried that many more times in an outage."""

    def __init__(
        self, recorder: Recorder = unrecorded, outage_tries: int = 0, retry: RetryPolicy | None = None
    ) -> None:
        self._record = recorder
        self._retry = replace(retry or RetryPolicy(), tries=1 + outage_tries)

    def patient(self, retry: RetryPolicy | None = None) -> "Steps":
        """Return steps that wait out about two hours of GitHub's errors, for a service that nobody will ask again."""
        return Steps(self._record, _OUTAGE_TRIES, retry)

    async def __call__(self, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `function` as a step. Its arguments and its annotated result must fit in JSON.

        The result, or the WardmoteError, always comes back through JSON: a first run and a replay see the same.
        """
        name, digest = name_of(function), _digest([args, kwargs])
        adapter = _result_adapter(getattr(function, "__func__", function))
        is_replayed = True

        async def run() -> Record:
            nonlocal is_replayed
            is_replayed = False
            try:
                value = await self._retry.run(lambda: function(*args, **kwargs), on=errors.Outage)
            except errors.WardmoteError as error:
                types = [_full_name(kind) for kind in type(error).__mro__ if issubclass(kind, errors.WardmoteError)]
                return {"input": digest, "error": type(error).__name__, "types": types, "message": str(error)}
            return {"input": digest, "value": adapter.dump_python(value, mode="json")}

        record = await self._record(name, run)
        if record["input"] != digest:
            raise Diverged(name)
        if "error" in record:
            raise _stored_error(record)
        try:
            result: T = adapter.validate_python(record["value"])
        except ValidationError as error:
            if is_replayed:
                raise Diverged(name) from error
            raise  # the function broke its own annotation, and would do so again
        return result


async def together(*steps: Awaitable[T]) -> list[T]:
    """Await several steps at once. Each must be exactly one step, as records are matched by position."""
    results = await asyncio.gather(*steps, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        # A signal to stop the worker outranks an ordinary error.
        raise min(failures, key=lambda failure: isinstance(failure, Exception))
    return [result for result in results if not isinstance(result, BaseException)]


def _stored_error(record: Record) -> errors.WardmoteError:
    """Return the error as its own type or, if this version has no such type, as the nearest that it does have."""
    # A type that words its own message needs attributes, which are not stored.
    known = {_full_name(kind): kind for kind in _descendants(errors.WardmoteError) if kind.__str__ is Exception.__str__}
    names = record.get("types") or [f"{errors.__name__}:{record['error']}"]
    return next((known[name] for name in names if name in known), errors.WardmoteError).saying(record["message"])


def _full_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _descendants(kind: type[errors.WardmoteError]) -> Iterator[type[errors.WardmoteError]]:
    for child in kind.__subclasses__():
        yield from _descendants(child)
    yield kind


@cache
def _result_adapter(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)["return"])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()[:32]
