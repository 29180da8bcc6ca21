"""The coding agent and its tools. Its work ends on a fact or a cap, and never on anything that it says."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from bot.agents import batch
from bot.agents.code_tools import CodeTools, plain_path
from bot.agents.tool_loop import Ending, Session, Tool, run_sessions
from bot.agents.tools import read_only
from bot.command import Context
from bot.commands.ship.criteria import Examiner, origin_of
from bot.commands.ship.editor import Editing, from_root
from bot.commands.ship.guides import Guides
from bot.commands.ship.harness import Acted, AttemptVerdict, Harness, Styled
from bot.commands.ship.records import Exit, Work
from bot.commands.ship.rules import ATTEMPTS
from bot.domain import Image, ShellRun, Text
from bot.errors import Cancelled, WardmoteError
from bot.formats.guides import words
from bot.services.git.reader import GitReader
from bot.services.models.interface import Conversation, Turn, image_blocks
from bot.text.secrets import redact
from bot.text.templates import prompt

_WARNING_TURNS = 5
_QUESTION_CHARACTERS = 800  # the next run reads it from the reply's summary, which holds 1,000
_EXITS: dict[Ending | None, Exit] = {"turns": "steps", "context": "context", "budget": "budget", "model": "model"}


# The inputs of the agent's tools. The docstrings below are sent to the model, as the tools' descriptions.
class Bash(BaseModel):
    command: str = Field(default="true", max_length=30_000)  # the kernel takes 128 KB in one argument


class Understood(BaseModel):
    """State what you assume, once you have read the task and the code. `red` and `finish` need this first."""

    assumptions: list[str]


class Red(BaseModel):
    """Have the harness run your new tests on the old code. None of your other changes are there, not even a stub."""


class Finish(BaseModel):
    """Hand the work in. If it passes, it is committed and proposed, and your run ends."""

    title: Text = Field(description="The subject of the commit and the pull request, in at most 72 characters.")
    why: Text = Field(description="Their body: what changed and why. The harness links the issue and adds the runs.")
    look_at: list[str] = Field(description="What a person should check that no test shows. Often empty.")


class Ask(BaseModel):
    """Stop with a question for a maintainer. Your files are kept, and a later run goes on from them with the answer."""

    question: Text = Field(
        max_length=_QUESTION_CHARACTERS,
        description="The question, with the options and the one that you would take. The later run remembers no more.",
    )


class GiveUp(BaseModel):
    """Stop for good, if no answer to a question would let you do the task here. Say why."""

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
    examiner: Examiner | None = field(default=None, kw_only=True)
    guides: Guides | None = field(default=None, kw_only=True)
    _turns_taken: int = field(default=0, init=False)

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
            self._turns_taken = session.taken
            remarks = [await self._new_guides(turn), self._remark_on(turn, session.turns - session.taken)]
            if self._is_over:
                session.ending = "done"
            return "\n\n".join(filter(None, remarks))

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
        code = CodeTools(origin_of(self.ctx), self.harness.workspace.start, draft=self._draft)
        return [
            Tool({"type": "bash_20250124", "name": "bash"}, Bash, self._bash),
            Tool({"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"}, Editing, self._edit),
            *read_only(code, self.ctx.step, window=self.ctx.agents.model.window),
            Tool.of("understood", Understood, self._understood),
            Tool.of("red", Red, self._red),
            Tool.of("finish", Finish, self._finish),
            Tool.of("ask", Ask, self._ask),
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
        except Cancelled:
            raise
        except WardmoteError as error:
            return self._end("error", str(error))

    async def _new_guides(self, turn: Turn) -> str:
        """Return the guides of the folders in which this turn was the first to read or to edit."""
        if self.guides is None or self._is_over:
            return ""
        named = [edit.path for edit in self.work.edits]
        for call in turn.calls:
            if call.name == "bash":
                named += words(str(call.input.get("command")))
            elif call.name not in ("list_files", "search"):
                named.append(str(call.input.get("path")))
        paths = [plain_path(from_root(self.harness.workspace.draft, path)) for path in named]
        try:
            return await self.guides.of_paths(paths)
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

    async def _ask(self, asked: Ask) -> str:
        return self._end("question", asked.question)

    async def _give_up(self, asked: GiveUp) -> str:
        return self._end("gave-up", asked.why)

    async def _finish(self, handed: Finish) -> str:
        self.work = self.work.but(title=handed.title, why=handed.why, look_at=tuple(handed.look_at))
        await self.ctx.progress(f"Attempt {len(self.work.failures) + 1}: running the done rules, typecheck and tests")
        styled = await self.ctx.step(self.harness.restyle, self.work.edits) if self.harness.style else Styled()
        if styled.edits is not None:
            self.work = self.work.but(edits=styled.edits)
        verdict = await self.ctx.step(self.harness.verify, self.work.edits, self._saw_red)
        unstyled = (f"`verify.{name}` fails{run.why}." for name, run in styled.failed.items())
        verdict = verdict.but(faults=(*verdict.faults, *unstyled))
        if self.examiner and not verdict.faults:
            is_last = self._turns_taken + 1 >= self.ctx.config.ship.steps
            verdict = await self.examiner.examine(self.work.edits, verdict, is_last=is_last)
        self.work = self.work.but(warnings=verdict.warnings, proof=verdict.proof)
        if verdict.faults or verdict.doubts:
            return self._sent_back(verdict, styled)
        self.work = self.work.but(is_reviewed=bool(verdict.reviewable))
        return self._end("done")

    def _sent_back(self, verdict: AttemptVerdict, styled: Styled) -> str:
        """Return what is wrong with handed-in work, with the output of each command that failed."""
        ran: dict[str, ShellRun | None] = {}
        if (proof := verdict.proof) and proof.faults:
            proved = {"typecheck": proof.typecheck, "test": proof.green}
            ran = {name: run for name, run in proved.items() if name not in proof.excused}
        runs = [run for run in (*ran.values(), *styled.failed.values()) if run and not run.passed]
        failed = self._failed(verdict.faults) if verdict.faults else ""
        details = {"runs": runs, "doubts": verdict.doubts, "rewritten": styled.rewritten}
        return redact(prompt(__package__, "sent_back", failed=failed, **details))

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
