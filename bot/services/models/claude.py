"""Claude, through the Messages API."""

from collections.abc import Callable
from functools import cache

import anthropic
from anthropic.types import Message, TextBlockParam

from bot.domain import Usage
from bot.services.models.interface import Completion, Request, cut_off


class Claude:
    def __init__(self, name: str, api_key: str, base_url: str) -> None:
        self.name = name
        self.window = 200_000  # the smallest among current models
        self.max_output = 64_000
        self.is_strong = True
        self._client = _client(api_key, base_url)

    async def complete(self, request: Request, began: Callable[[], None]) -> Completion:
        shared: TextBlockParam = {"type": "text", "text": request.shared}
        if request.cache:
            shared["cache_control"] = {"type": "ephemeral"}
        message: Message | None = None
        try:
            # The SDK's own parsing raises on a refused or cut-off reply, and loses its usage and stop reason.
            async with self._client.messages.stream(
                model=self.name,
                max_tokens=request.max_tokens,
                system=request.system,
                messages=[{"role": "user", "content": [shared, {"type": "text", "text": request.task}]}],
                output_config={
                    "format": {"type": "json_schema", "schema": anthropic.transform_schema(request.reply_schema)}
                },
            ) as stream:
                async for _ in stream:
                    message = stream.current_message_snapshot
                    began()
        except anthropic.APIError as error:
            return _failed(error, message)
        return _finished(message)


@cache
def _client(api_key: str, base_url: str) -> anthropic.AsyncAnthropic:
    return anthropic.AsyncAnthropic(api_key=api_key, base_url=base_url, max_retries=3)


def _finished(message: Message | None) -> Completion:
    usage = _usage(message)
    if message is None or message.stop_reason is None:
        return Completion(usage=usage, problem="the reply's stream ended early")
    match message.stop_reason:
        case "end_turn":
            return Completion(text="".join(b.text for b in message.content if b.type == "text"), usage=usage)
        case "max_tokens":
            return cut_off(usage)
        case "refusal":
            category = message.stop_details.category if message.stop_details else None
            return Completion(usage=usage, problem="the model refused" + (f" (`{category}`)" if category else ""))
        case "model_context_window_exceeded":
            return Completion(usage=usage, problem="the model ran out of context", worth_retrying=False)
        case "schema_enforcement_failed":
            return Completion(usage=usage, problem="the model could not keep to the reply's format")
        case other:
            return Completion(usage=usage, problem=f"the reply stopped unfinished (`{other}`)")


def _failed(error: anthropic.APIError, message: Message | None) -> Completion:
    """The SDK has already retried a request that was turned away. It never retries a stream that broke."""
    if not isinstance(error, anthropic.APIStatusError):
        problem = "the connection to the Claude API " + ("dropped during the reply" if message else "failed")
        return Completion(usage=_usage(message), problem=problem, worth_retrying=message is not None)
    if error.status_code == 200:
        return Completion(usage=_usage(message), problem=f"the Claude API failed during the reply (`{error.type}`)")
    if "spend_limit" in (error.error_code or ""):
        problem = "the Claude account has reached its spend limit"
    elif error.status_code == 401:
        problem = "the Claude API rejected `ANTHROPIC_API_KEY`"
    else:
        problem = f"the Claude API answered {error.status_code}: {(error.api_message or 'no reason given')[:1000]}"
    return Completion(problem=problem.rstrip("."), worth_retrying=False)


def _usage(message: Message | None) -> Usage:
    if message is None:
        return Usage()
    return Usage(
        input=message.usage.input_tokens,
        cache_write=message.usage.cache_creation_input_tokens or 0,
        cache_read=message.usage.cache_read_input_tokens or 0,
        output=message.usage.output_tokens,
    )
