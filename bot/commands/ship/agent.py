"""The coding agent and its tools. Its work ends on a fact or a cap, and never on anything that it says."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from bot.agents import batch
from bot.agents.code_tools import CodeTools
from bot.agents.tool_loop import Ending, Session, Tool, run_sessions
from bot.agents.tools import read_only
from bot.command import Context
from bot.commands.ship.editor import Editing
from bot.commands.ship.harness import Acted, Harness
from bot.commands.ship.records import Exit, Work
from bot.commands.ship.rules import ATTEMPTS
from bot.domain import Image, Text
from bot.errors import WardmoteError
from bot.services.git.reader import GitReader
from bot.services.models.interface import Conversation, Turn, image_blocks
from bot.text.secrets import redact
from bot.text.templates import prompt

_WARNING_TURNS = 5
_EXITS: dict[Ending | None, Exit] = {"turns": "steps", "context": "context", "budget": "budget", "model": "model"}


# The inputs of the agent's tools. The docstrings below are sent to the model, as the tools' descriptions.
class Bash(BaseModel):
    command: str = Field(default="true", max_length=30_000)  # the kernel takes 128 KB in one argument


class Understood(BaseModel):
    """State what you assume, once you have read the task and the code. Do this first."""

    assumptions: list[str]


class Red(BaseModel):
    """Have the harness run your new tests on the old code. Do this before you write the logic."""


class Finish(BaseModel):
    """Hand the work in. `title` is the commit's subject, `why` its reason, and `look_at` what a person should check."""

    title: Text
    why: Text
    look_at: list[str]


class GiveUp(BaseModel):
    """Stop, if the task needs a decision or something that you cannot get."""

    why: Text


@dataclass
class CodingAgent:
    """A model that works on one task through the harness's tools."""

    ctx: Context
    harness: Harness
    work: Work = field(default_factory=lambda: Work(exit="steps"))
    _has_understood: bool = False
    _saw_red: bool = False
    _is_over: bool = False

    async def run(self, task: str, images: Sequence[Image] = ()) -> Work:
        """Let the model work until it is done, gives up, fails or reaches a cap, and return its work."""
        agents = self.ctx.agents
        tools = [replace(tool, run=partial(self._guarded, tool.run)) for tool in self._tools()]
        talk = Conversation(
            system=prompt(__package__, "system"),
            tools=tuple(tool.definition for tool in tools),
            messages=({"role": "user", "content": [*image_blocks(images), {"type": "text", "text": task}]},),
        )

        async def react(turn: Turn) -> str:
            remark = self._remark_on(turn, turns_left=session.turns - session.taken)
            if self._is_over:
                session.ending = "done"
            return remark

        session = Session(batch.Agent(agents.model), talk, tools, self.ctx.config.ship.steps, react)
        await run_sessions(agents, [session])
        self.work = self.work.but(steps=session.taken)
        if not self._is_over:
            cause = f"{session.failure.cause}." if session.failure else ""
            detail = f"The model gave no usable reply: {cause}" if session.ending == "model" else cause
            self._end(_EXITS[session.ending], detail)
        return self.work

    def _tools(self) -> list[Tool]:
        """Return all that the agent can call. It reads no other issue, as only maintainers' words may steer it."""
        origin = self.ctx.repo or self.ctx.checkout
        code = CodeTools(origin, self.harness.workspace.start, draft=self._draft) if origin else None
        return [
            Tool({"type": "bash_20250124", "name": "bash"}, Bash, self._bash),
            Tool({"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"}, Editing, self._edit),
            *read_only(code, self.ctx.step, window=self.ctx.agents.model.window),
            Tool.of("understood", Understood, self._understood),
            Tool.of("red", Red, self._red),
            Tool.of("finish", Finish, self._finish),
            Tool.of("give_up", GiveUp, self._give_up),
        ]

    async def _draft(self) -> tuple[GitReader, str]:
        workspace = self.harness.workspace
        return workspace.scratch.reader, await workspace.draft_tree(self.work.edits)

    async def _guarded(self, run: Callable[[Any], Awaitable[str]], asked: BaseModel) -> str:
        """Run a tool, unless the work is over. If the harness fails, end the work and keep what was paid for."""
        if self._is_over:
            return "Not run."
        if isinstance(asked, Red | Finish) and not self._has_understood:
            return "First call `understood`."
        try:
            return await run(asked)
        except WardmoteError as error:
            return self._end("error", str(error))

    def _remark_on(self, turn: Turn, turns_left: int) -> str:
        if not turn.calls:
            return self._failed(("The agent stopped without handing its work in.",))
        return f"{turns_left} turns are left." if turns_left <= _WARNING_TURNS else ""

    async def _bash(self, asked: Bash) -> str:
        return self._after(await self.ctx.step(self.harness.bash, asked.command, self.work.edits))

    async def _edit(self, asked: Editing) -> str:
        return self._after(await self.ctx.step(self.harness.edit, asked, self.work.edits))

    async def _understood(self, asked: Understood) -> str:
        self._has_understood, self.work = True, self.work.but(assumptions=tuple(asked.assumptions))
        await self.ctx.progress("Writing a test that fails")
        return "Noted."

    async def _red(self, asked: Red) -> str:
        red = await self.ctx.step(self.harness.red, self.work.edits)
        if red.is_seen and not self._saw_red:
            await self.ctx.progress("The test fails, so making it pass")
        self._saw_red |= red.is_seen
        return red.text

    async def _give_up(self, asked: GiveUp) -> str:
        return self._end("gave-up", asked.why)

    async def _finish(self, handed: Finish) -> str:
        await self.ctx.progress(f"Attempt {len(self.work.failures) + 1}: running the done rules, typecheck and tests")
        verdict = await self.ctx.step(self.harness.verify, self.work.edits, self._saw_red)
        told = {"title": handed.title, "why": handed.why, "look_at": tuple(handed.look_at)}
        self.work = self.work.but(**told, warnings=verdict.warnings, proof=verdict.proof)
        if not verdict.faults:
            return self._end("done")
        runs = (verdict.proof.typecheck, verdict.proof.green) if verdict.proof else ()
        return redact(
            "\n".join([self._failed(verdict.faults), *(run.output for run in runs if run and not run.passed)])
        )

    def _after(self, acted: Acted) -> str:
        self.work = self.work if acted.edits is None else self.work.but(edits=acted.edits)
        return acted.text

    def _failed(self, faults: tuple[str, ...]) -> str:
        self.work = self.work.but(failures=(*self.work.failures, faults))
        if len(self.work.failures) >= ATTEMPTS:
            self._end("attempts")
        return prompt(__package__, "failed", faults=faults, left=ATTEMPTS - len(self.work.failures))

    def _end(self, exit_: Exit, detail: str = "") -> str:
        self._is_over, self.work = True, self.work.but(exit=exit_, detail=detail)
        return "Ended."
