"""The agent's loop. It ends on a fact or a cap, and never on anything that the agent says."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from bot.command import Context
from bot.commands.ship.editor import Editing
from bot.commands.ship.harness import Acted, Harness
from bot.commands.ship.records import Exit, Work
from bot.commands.ship.rules import ATTEMPTS
from bot.domain import Text
from bot.errors import ModelError, OverBudget, WardmoteError
from bot.services.models.interface import Conversation, ToolCall
from bot.text.secrets import redact
from bot.text.templates import prompt

_EDITOR = "str_replace_based_edit_tool"
_MOST_CALLS_A_TURN = 12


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


_OWN: dict[str, type[BaseModel]] = {"understood": Understood, "red": Red, "finish": Finish, "give_up": GiveUp}
_INPUTS: dict[str, type[BaseModel]] = {"bash": Bash, _EDITOR: Editing, **_OWN}


def _tools() -> tuple[dict[str, Any], ...]:
    own = (
        {"name": name, "description": kind.__doc__, "input_schema": kind.model_json_schema()}
        for name, kind in _OWN.items()
    )
    return ({"type": "bash_20250124", "name": "bash"}, {"type": "text_editor_20250728", "name": _EDITOR}, *own)


@dataclass
class CodingAgent:
    """A model that works on one task through the harness's tools."""

    ctx: Context
    harness: Harness
    work: Work = field(default_factory=lambda: Work(exit="steps"))
    _has_understood: bool = False
    _saw_red: bool = False
    _is_over: bool = False

    async def run(self, task: str) -> Work:
        """Let the model work until it is done, gives up, fails or reaches a cap, and return its work."""
        talk = Conversation(
            system=prompt(__package__, "system"), tools=_tools(), messages=({"role": "user", "content": task},)
        )
        most = self.ctx.config.ship.steps
        while not self._is_over and self.work.steps < most:
            try:
                turn = await self.ctx.agents.converse(talk)
            except (OverBudget, ModelError) as error:
                return self.work.but(exit="budget" if isinstance(error, OverBudget) else "model", detail=str(error))
            self.work = self.work.but(steps=self.work.steps + 1)
            try:
                results = [await self._answer(call, place) for place, call in enumerate(turn.calls)]
            except WardmoteError as error:  # what was paid for is kept
                return self.work.but(exit="error", detail=str(error))
            remark = "" if turn.calls else self._failed(("The agent stopped without handing its work in.",))
            if not remark and most - self.work.steps <= 5:
                remark = f"{most - self.work.steps} turns are left."
            talk = talk.after(turn, results, remark)
            if not self._is_over and turn.usage.prompt + turn.usage.output > 0.8 * self.ctx.agents.model.window:
                self._end("context")
        return self.work

    async def _answer(self, call: ToolCall, place: int) -> str:
        if self._is_over or place >= _MOST_CALLS_A_TURN or call.name not in _INPUTS:
            return "Not run."
        try:
            asked = _INPUTS[call.name].model_validate(call.input)
        except ValidationError as error:
            return f"Not run: `{error.errors()[0]['loc']}`: {error.errors()[0]['msg']}."
        if isinstance(asked, Red | Finish) and not self._has_understood:
            return "First call `understood`."
        return await self._use(asked)

    async def _use(self, asked: BaseModel) -> str:
        step, edits = self.ctx.step, self.work.edits
        match asked:
            case Bash(command=command):
                return self._after(await step(self.harness.bash, command, edits))
            case Editing():
                return self._after(await step(self.harness.edit, asked, edits))
            case Understood(assumptions=assumptions):
                self._has_understood, self.work = True, self.work.but(assumptions=tuple(assumptions))
                await self.ctx.progress("Writing a test that fails")
                return "Noted."
            case Red():
                red = await step(self.harness.red, edits)
                if red.is_seen and not self._saw_red:
                    await self.ctx.progress("The test fails, so making it pass")
                self._saw_red |= red.is_seen
                return red.text
            case Finish():
                return await self._finish(asked)
            case _:
                return self._end("gave-up", getattr(asked, "why", ""))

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
