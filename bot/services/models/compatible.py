"""Any server that speaks OpenAI's chat completions, such as Ollama, vLLM or llama.cpp."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletion

from bot.domain import Usage
from bot.services.models import chat_format, outages
from bot.services.models.interface import Completion, Conversation, Request, Turn, cut_off
from bot.text.context import estimate_tokens

_SMALL_WINDOW = 8_192
# What llama.cpp, vLLM and Ollama say when they, or their model, are not set up for tools.
_NO_TOOLS = re.compile(
    r"(?i)tools param requires|unsupported param\w*:? .?tools|enable-auto-tool-choice|not support (tool|function)"
)


class Compatible:
    """A model on a server that speaks OpenAI's chat completions."""

    def __init__(self, name: str, api_key: str, base_url: str, window: int, *, can_see: bool = False) -> None:
        self.name = name
        self.window = window
        self.max_output = window // 4
        self.is_strong = window > _SMALL_WINDOW
        self.can_see = can_see
        self._client = _client(api_key, base_url)
        # OpenAI has retired the old name, and not every other server knows the new one.
        self._limit = "max_completion_tokens" if urlsplit(base_url).hostname == "api.openai.com" else "max_tokens"

    async def complete(self, request: Request, began: Callable[[], None]) -> Completion:
        began()  # such a server caches by itself or not at all, so nobody need wait
        schema = chat_format.strict(request.reply_schema)
        wanted = {"name": request.reply_schema["title"], "schema": schema, "strict": True}
        options: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": wanted}}
        options |= {"reasoning_effort": request.effort} if request.effort else {}
        messages = chat_format.messages(request.system, [{"role": "user", "content": request.blocks}])
        completion, _ = await self._create(messages, request.tokens, request.max_tokens, options)
        return completion

    async def converse(self, talk: Conversation, began: Callable[[], None] = lambda: None) -> Turn:
        began()
        messages = chat_format.messages(chat_format.system(talk), talk.messages)
        options = {"tools": chat_format.tools(talk)}
        # vLLM refuses a request whose longest reply would not fit in the context.
        room = max(self.window - talk.tokens, self.window // 8)
        completion, calls = await self._create(messages, talk.tokens, min(talk.max_tokens, room), options)
        return chat_format.turn(completion, calls, serial=len(talk.messages))

    async def _create(
        self, messages: list[Any], prompt_tokens: int, max_tokens: int, options: dict[str, Any]
    ) -> tuple[Completion, list[chat_format.Call]]:
        options = options | {self._limit: max_tokens}
        try:
            answer = await self._client.chat.completions.create(
                model=self.name.partition(":")[2], messages=messages, **options
            )
        except openai.APIError as error:
            return _failed(error), []
        except ValueError:
            return Completion(problem="the answer from `OPENAI_BASE_URL` was not JSON"), []
        if not isinstance(answer, ChatCompletion) or not answer.choices:
            return Completion(problem="`OPENAI_BASE_URL` gave no chat completion", worth_retrying=False), []
        served = re.sub("^/.*/", "", answer.model or "")  # llama.cpp can give a path on the operator's machine
        asked = answer.choices[0].message.tool_calls or ()
        calls = [
            chat_format.Call(call.id, call.function.name, call.function.arguments)
            for call in asked
            if call.type != "custom"  # some servers give no type
        ]
        return _finished(answer, prompt_tokens, calls).but(served_by=served and f"openai:{served}"), calls


@cache
def _client(api_key: str, base_url: str) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(api_key=api_key, base_url=base_url, max_retries=0)


def _failed(error: openai.APIError) -> Completion:
    problem = f"the server at `OPENAI_BASE_URL` failed: {error.message[:500]}".rstrip(".")
    if _NO_TOOLS.search(error.message):  # llama.cpp says so with a 500, which is no outage
        return Completion(problem=problem, worth_retrying=False, lacks_tools=True)
    if isinstance(error, openai.APIStatusError) and error.code != "insufficient_quota":
        return outages.turned_away(problem, error.status_code, error.response.headers)
    return Completion(problem=problem, worth_retrying=False, is_outage=isinstance(error, openai.APIConnectionError))


def _finished(answer: ChatCompletion, prompt_tokens: int, calls: list[chat_format.Call]) -> Completion:
    choice = answer.choices[0]
    text = choice.message.content or ""
    written = text + "".join(str(call.arguments) for call in calls)
    usage = Usage(input=prompt_tokens, output=estimate_tokens(written))  # the token cap must hold regardless
    if answer.usage and None not in (answer.usage.prompt_tokens, answer.usage.completion_tokens):
        usage = Usage(input=answer.usage.prompt_tokens, output=answer.usage.completion_tokens)
    if choice.finish_reason == "length":
        return cut_off(usage)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Completion(usage=usage, problem="the model refused", wants_fallback=True)
    return Completion(text=text, usage=usage)
