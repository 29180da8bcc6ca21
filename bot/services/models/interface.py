"""What every model offers: one request in, one JSON reply out."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from bot.config import Effort
from bot.domain import Usage, Value


class Request(Value):
    system: str
    shared: str
    """What the calls of one round have in common. It goes first, so that it can be cached."""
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


class Model(Protocol):
    name: str
    window: int
    """The most tokens in a prompt and its reply together."""
    max_output: int
    is_strong: bool
    """Whether to rely on it where code cannot check: to explore a repository, or to tell that two choices are one."""

    async def complete(self, request: Request, began: Callable[[], None]) -> Completion:
        """Answer the request, and call `began` once others could read its prompt from the cache."""


class ToolCall(Value):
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
        answers = [
            {"type": "tool_result", "tool_use_id": call.id, "content": result or "(nothing)"}
            for call, result in zip(turn.calls, results, strict=True)
        ]
        ours = {"role": "user", "content": answers + [{"type": "text", "text": remark}] * bool(remark)}
        return self.but(messages=(*self.messages, {"role": "assistant", "content": list(turn.content)}, ours))


class Turn(Completion):
    content: tuple[dict[str, Any], ...] = ()
    """To be sent back as it is."""
    calls: tuple[ToolCall, ...] = ()


@runtime_checkable
class Coder(Protocol):
    """A model that can also use the bash and editor tools."""

    async def converse(self, talk: Conversation) -> Turn: ...


@runtime_checkable
class Counts(Protocol):
    async def count_tokens(self, system: str, tools: list[dict[str, Any]]) -> int | None:
        """Of a request with these and one word, or None if the API does not say."""


def cut_off(usage: Usage) -> Completion:
    return Completion(usage=usage, problem="the reply was cut off at its token limit", cut_off=True)
