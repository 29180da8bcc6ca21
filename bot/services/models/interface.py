"""What every model offers: one request in, one JSON reply out."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from bot.config import Effort
from bot.domain import Usage, Value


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
    """A model that can also use the bash and editor tools."""

    async def converse(self, talk: Conversation) -> Turn:
        """Return the model's next turn in the conversation."""


@runtime_checkable
class Counts(Protocol):
    """A model whose API can count a prompt's tokens."""

    async def count_tokens(self, system: str, tools: list[dict[str, Any]]) -> int | None:
        """Count the tokens of a one-word request with this system prompt and tools. Return None if the API fails."""


def cut_off(usage: Usage) -> Completion:
    """Return the completion of a reply that was cut off at its token limit."""
    return Completion(usage=usage, problem="the reply was cut off at its token limit", cut_off=True)
