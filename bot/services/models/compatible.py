"""Any server that speaks OpenAI's chat completions, such as Ollama, vLLM or llama.cpp."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion

from bot.domain import Usage
from bot.services.models import outages
from bot.services.models.interface import Completion, Request, cut_off
from bot.text.context import estimate_tokens

_SMALL_WINDOW = 8_192


class Compatible:
    """A model on a server that speaks OpenAI's chat completions."""

    def __init__(self, name: str, api_key: str, base_url: str, window: int) -> None:
        self.name = name
        self.window = window
        self.max_output = window // 4
        self.is_strong = window > _SMALL_WINDOW
        self._client = _client(api_key, base_url)
        # OpenAI has retired the old name, and not every other server knows the new one.
        self._limit = "max_completion_tokens" if urlsplit(base_url).hostname == "api.openai.com" else "max_tokens"

    async def complete(self, request: Request, began: Callable[[], None]) -> Completion:
        began()  # such a server caches by itself or not at all, so nobody need wait
        prompt = f"{request.shared}\n\n{request.task}"
        schema = {"name": request.reply_schema["title"], "schema": _strict(request.reply_schema), "strict": True}
        options: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": schema}}
        options |= {self._limit: request.max_tokens} | ({"reasoning_effort": request.effort} if request.effort else {})
        try:
            answer = await self._client.chat.completions.create(
                model=self.name.partition(":")[2],
                messages=[{"role": "system", "content": request.system}, {"role": "user", "content": prompt}],
                **options,
            )
        except openai.APIError as error:
            return _failed(error)
        except ValueError:
            return Completion(problem="the answer from `OPENAI_BASE_URL` was not JSON")
        if not isinstance(answer, ChatCompletion) or not answer.choices:
            return Completion(problem="`OPENAI_BASE_URL` gave no chat completion", worth_retrying=False)
        served = re.sub("^/.*/", "", answer.model or "")  # llama.cpp can give a path on the operator's machine
        return _finished(answer, request.system + prompt).but(served_by=served and f"openai:{served}")


@cache
def _client(api_key: str, base_url: str) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(api_key=api_key, base_url=base_url, max_retries=0)


def _failed(error: openai.APIError) -> Completion:
    problem = f"the server at `OPENAI_BASE_URL` failed: {error.message[:500]}".rstrip(".")
    if isinstance(error, openai.APIStatusError) and error.code != "insufficient_quota":
        return outages.turned_away(problem, error.status_code, error.response.headers)
    return Completion(problem=problem, worth_retrying=False, is_outage=isinstance(error, openai.APIConnectionError))


def _finished(answer: ChatCompletion, prompt: str) -> Completion:
    choice = answer.choices[0]
    text = choice.message.content or ""
    usage = Usage(input=estimate_tokens(prompt), output=estimate_tokens(text))  # the token cap must hold regardless
    if answer.usage and None not in (answer.usage.prompt_tokens, answer.usage.completion_tokens):
        usage = Usage(input=answer.usage.prompt_tokens, output=answer.usage.completion_tokens)
    if choice.finish_reason == "length":
        return cut_off(usage)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Completion(usage=usage, problem="the model refused", wants_fallback=True)
    return Completion(text=text, usage=usage)


def _strict(schema: Any) -> Any:
    """Return the schema as strict mode wants it: every object closed, every property required, and no defaults."""
    if isinstance(schema, list):
        return [_strict(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    closed = {"additionalProperties": False, "required": list(schema["properties"])} if "properties" in schema else {}
    return {key: _strict(value) for key, value in schema.items() if key != "default"} | closed
