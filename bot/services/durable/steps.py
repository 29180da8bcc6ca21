"""A step is a call whose result is recorded, so that a resumed run replays it instead of repeating it."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from bot import errors

P = ParamSpec("P")
T = TypeVar("T")

Record = dict[str, Any]
Work = Callable[[], Coroutine[Any, Any, Record]]
Recorder = Callable[[str, Work], Awaitable[Record]]
"""Gives the record stored at the run's next position, or runs the function and stores that."""


class Diverged(BaseException):
    """The records were made by other code or settings. Not an Exception, so that no handler in the run sees it."""


async def unrecorded(name: str, run: Work) -> Record:
    """The recorder of the Action and the terminal, which keep no database."""
    return await run()


class Steps:
    def __init__(self, recorder: Recorder = unrecorded, outage_tries: int = 0) -> None:
        self._record = recorder
        self._outage_tries = outage_tries

    def patient(self) -> "Steps":
        """For a service, which nobody will ask again. Each try outlasts a minute of GitHub's errors."""
        return Steps(self._record, outage_tries=120)

    async def __call__(self, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `function` as a step. Its arguments and its annotated result must fit in JSON.

        The result, or the WardmoteError, always comes back through JSON: a first run and a replay see the same.
        """
        adapter = _result_adapter(getattr(function, "__func__", function))
        digest = _digest([args, kwargs])

        async def call() -> T:
            for _ in range(self._outage_tries):
                with suppress(errors.Outage):
                    return await function(*args, **kwargs)
            return await function(*args, **kwargs)

        async def run() -> Record:
            try:
                value = await call()
            except errors.WardmoteError as error:
                return {"input": digest, "error": type(error).__name__, "message": str(error)}
            return {"input": digest, "value": adapter.dump_python(value, mode="json")}

        record = await self._record(function.__name__, run)
        if record["input"] != digest:
            raise Diverged(function.__name__)
        if "error" in record:
            raise getattr(errors, record["error"], errors.WardmoteError)(record["message"])
        result: T = adapter.validate_python(record["value"])
        return result


async def together(*steps: Awaitable[T]) -> list[T]:
    """Await several steps at once. Each must be exactly one step, as records are matched by position."""
    results = await asyncio.gather(*steps, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        # A signal to stop the worker outranks an ordinary error.
        raise min(failures, key=lambda failure: isinstance(failure, Exception))
    return [result for result in results if not isinstance(result, BaseException)]


@cache
def _result_adapter(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)["return"])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()[:32]
