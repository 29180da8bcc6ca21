"""What every model offers, which is one request in and one JSON reply out, and what some offer beyond that."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from pydantic import Field

from bot.config import Effort
from bot.domain import Image, Usage, Value
from bot.text.context import estimate_tokens

IMAGE_TOKENS = 4_800
"""The most that one picture costs, as the API scales down a larger one."""

Block = dict[str, Any]
"""A part of a message, in the form of Anthropic's Messages API. Other providers translate it."""


class Request(Value):
    """A prompt for a model, with the schema of the JSON that it must reply with."""

    system: str
    shared: str
    """The text that the calls of one round have in common. It goes first, so that it can be cached."""
    task: str
    reply_schema: dict[str, Any]
    max_tokens: int
    cache: bool = False
    effort: Effort | None = None
    images: tuple[Image, ...] = Field(default=(), exclude_if=lambda images: not images)
    """Pictures that the calls of one round share. Without any, the request has the digest of a released one."""

    @property
    def tokens(self) -> int:
        """An estimate of the prompt's size."""
        return estimate_tokens(self.system + self.shared + self.task) + IMAGE_TOKENS * len(self.images)

    @property
    def blocks(self) -> list[Block]:
        """The content of the one message that asks this. With `cache`, the end of what is shared is marked."""
        mark = {"cache_control": {"type": "ephemeral"}} if self.cache else {}
        texts: list[Block] = [{"type": "text", "text": self.shared} | mark, {"type": "text", "text": self.task}]
        return [*image_blocks(self.images), *texts]

    def without_images(self) -> "Request":
        return self.but(images=())


class Completion(Value):
    """A reply, or why there is none. A failure is a value, as its tokens were billed all the same."""

    text: str = ""
    usage: Usage = Usage()
    problem: str | None = None
    worth_retrying: bool = True
    cut_off: bool = False
    wants_fallback: bool = False
    """Whether the model refused, for a reason that another model may not share."""
    served_by: str = ""
    """The model that answered, where a server can put another in place of the one that was asked for."""
    is_outage: bool = False
    """Whether the model is overloaded, rate-limited or out of reach, so that the same request can succeed later."""
    retry_after: float | None = None
    """The seconds for which the API asked to be left alone."""
    lacks_tools: bool = False
    """Whether the model, or its server, refused the tools or garbled a call to one."""
    blames_images: bool = False
    """Whether the API's error speaks of a picture, as it does of one that is damaged."""

    @property
    def was_turned_away(self) -> bool:
        """Whether an outage kept the model from reading the request, which then costs nothing."""
        return self.is_outage and not self.usage.prompt


class Model(Protocol):
    """A language model that answers a request with JSON."""

    name: str
    window: int
    """The most tokens in a prompt and its reply together."""
    max_output: int
    is_strong: bool
    """Whether to rely on it where code cannot check: to explore a repository, or to tell that two choices are one."""

    async def complete(self, request: Request, began: Callable[[], None]) -> Completion:
        """Answer the request, and call `began` once others could read its prompt from the cache."""


class ToolCall(Value):
    """A model's request to use one tool."""

    id: str
    name: str
    input: dict[str, Any]


class Conversation(Value):
    """A conversation with tools. It only ever grows, as earlier thinking is bound to all that came before it."""

    system: str
    tools: tuple[dict[str, Any], ...]
    messages: tuple[dict[str, Any], ...]
    max_tokens: int = 16_000
    reply_schema: dict[str, Any] | None = None
    """The JSON that a turn which calls no tool must be. Without it, such a turn is free text."""

    @property
    def tokens(self) -> int:
        """An estimate of the prompt's size."""
        tokens = estimate_tokens(self.system + json.dumps([self.tools, self.reply_schema]))
        for message in self.messages:
            for block in blocks_of(message):
                is_image = block["type"] == "image"
                tokens += IMAGE_TOKENS if is_image else estimate_tokens(json.dumps(block, ensure_ascii=False))
        return tokens

    def without_images(self) -> "Conversation":
        """Return the conversation with a notice in place of each picture. Only its first message has any."""
        notice = {"type": "text", "text": "(It could not be shown.)"}
        blocks = [notice if block["type"] == "image" else block for block in blocks_of(self.messages[0])]
        return self.but(messages=({"role": "user", "content": blocks}, *self.messages[1:]))

    def after(self, turn: "Turn", results: Sequence[str], remark: str = "") -> "Conversation":
        """Return the conversation with the model's turn added, and then its tool calls' results and any remark."""
        answers = [
            {"type": "tool_result", "tool_use_id": call.id, "content": result or "(nothing)"}
            for call, result in zip(turn.calls, results, strict=True)
        ]
        if remark:
            answers.append({"type": "text", "text": remark})
        ours = {"role": "user", "content": answers}
        return self.but(messages=(*self.messages, {"role": "assistant", "content": list(turn.content)}, ours))


class Turn(Completion):
    """A model's reply in a conversation, with the tools that it calls."""

    content: tuple[dict[str, Any], ...] = ()
    """The reply's blocks, which must be sent back as they are."""
    calls: tuple[ToolCall, ...] = ()


@runtime_checkable
class Coder(Protocol):
    """A model that can also use tools, among them bash and the editor."""

    async def converse(self, talk: Conversation, began: Callable[[], None] = ...) -> Turn:
        """Return the model's next turn, and call `began` once others could read its prompt from the cache."""


@runtime_checkable
class Counts(Protocol):
    """A model whose API can count a prompt's tokens."""

    async def count_tokens(self, system: str, tools: list[dict[str, Any]]) -> int | None:
        """Count the tokens of a one-word request with this system prompt and tools. Return None if the API fails."""


def can_use_tools(model: Model) -> bool:
    """Return whether a model is worth offering tools to. Its server may still refuse them."""
    return model.is_strong and isinstance(model, Coder)


def can_see(model: Model) -> bool:
    """Return whether a model says that it takes pictures."""
    return getattr(model, "can_see", False)


def has_prompt_cache(model: Model) -> bool:
    """Return whether a model says that it has a cache which bills a shared prefix once."""
    return getattr(model, "has_prompt_cache", False)


def image_blocks(images: Sequence[Image]) -> list[Block]:
    """Return each picture as a block, after one that names it."""
    blocks: list[Block] = []
    for image in images:
        source = {"type": "base64", "media_type": image.media_type, "data": image.data}
        blocks += [{"type": "text", "text": f"{image.name}:"}, {"type": "image", "source": source}]
    return blocks


def blocks_of(message: dict[str, Any]) -> list[Block]:
    """Return a message's content as blocks, even if it is plain text."""
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def cut_off(usage: Usage) -> Completion:
    """Return the completion of a reply that was cut off at its token limit."""
    return Completion(usage=usage, problem="the reply was cut off at its token limit", cut_off=True)
