"""`/skill run`: an agent follows a skill. All that it can do is read the repository, and answer."""

import re

from pydantic import ConfigDict

from bot.agents.briefs import Brief
from bot.agents.code_tools import CodeTools
from bot.agents.grounding import Survey
from bot.agents.tools import read_only
from bot.command import Context, Result
from bot.commands.skill.library import Library
from bot.domain import Reply
from bot.errors import ModelError, UsageError, WardmoteError, did_you_mean
from bot.formats.skills import HOME, Files
from bot.services.skill_files import CommittedSkills
from bot.text.context import Excerpt, clip, estimate_tokens, excerpt
from bot.text.secrets import redact
from bot.text.templates import prompt, reply

TURNS = 8
LOOKS_A_TURN = 6
_ARGUMENT = re.compile(r"\$ARGUMENTS(?:\[(\d)\])?|\$(\d)(?![\w.,])")


# One turn of the model: the files to read and the texts to search for, or its answer.
class SkillMove(Reply):
    model_config = ConfigDict(title="Step")

    read: list[str]
    search: list[str]
    answer: str


async def run(ctx: Context, typed: str) -> Result:
    """Run the skill that the first word of `typed` names, with the rest as its input."""
    library = await Library.open(ctx)
    name, given = _named(typed, library)
    files, window = await library.files(name), ctx.agents.model.window
    body = _ARGUMENT.sub(lambda used: _filled(used, given.split()), redact(library.skills[name].body))
    if estimate_tokens(body) > window // 4:
        raise UsageError(f"`{name}` is too long for this model.")
    await ctx.progress(f"Running {name}")
    thread = excerpt(ctx.thread, window // 8) if ctx.thread else Excerpt()
    diff, left_out = "", ""
    if ctx.thread and ctx.thread.issue.is_pull_request:
        survey = Survey(ctx.repo, ctx.checkout, ctx.thread, ctx.agents, ctx.step, ctx.progress)
        _, diff, left_out = await ctx.step(survey.diff_of, ctx.thread.issue.number, window // 8)
    repository, tree, unread = await _repository(ctx, library)
    shared = prompt(
        __package__, "situation", given=redact(given), thread=thread.text, diff=diff, tree=clip(tree, window // 20)
    )
    system = prompt(__package__, "runner", body=body, folder=f"{HOME}/{name}", paths=list(files))
    answer = await _answer(ctx, Brief(system, shared, 16_000, reused=True), repository, name, files)
    has_scripts = any(path.endswith((".py", ".sh", ".js")) for path in files)
    notes = [thread.left_out, left_out, unread]
    if has_scripts:
        notes.append("The skill's scripts were not run.")
    text = reply(__package__, "answer", name=name, answer=answer, notes=" ".join(filter(None, notes)))
    return Result(text, {"name": name, "answer": answer}, summary=f"The skill `{name}` answered: {answer}")


def _filled(used: re.Match[str], words: list[str]) -> str:
    """Return what replaces a placeholder such as `$ARGUMENTS` or `$1`: a pointer to the input, not the input.

    The input stays out of the system prompt. `$5` may be a price, so it is kept unless the input has such a word.
    """
    if (number := used[1] or used[2]) is None:
        return "(the text in the input tags)"
    return f"(word {int(number) + 1} in the input tags)" if used[1] or int(number) < len(words) else used[0]


def _named(typed: str, library: Library) -> tuple[str, str]:
    word, given = (*re.split(r"\s+", typed.strip(), maxsplit=1), "")[:2]
    word = word.strip("`/:,.\"'").lower()
    name = next((name for name in library.names if name.lower() == word), None)
    if name is None:
        where = " on the default branch" if isinstance(library.source, CommittedSkills) else ""
        known = did_you_mean(word, library.names) if library.names else f"`{HOME}` holds none."
        raise UsageError(
            f"There is no skill `{word[:64]}`{where}. {known} To write one, start with another word than “run”."
            if word
            else f"Name a skill: `/skill run NAME`. {known} `/skill DESCRIPTION` writes one."
        )
    if name not in library.skills:
        raise UsageError(f"The `SKILL.md` of `{name}` cannot be read. {library.broken[name]}")
    return name, given


async def _repository(ctx: Context, library: Library) -> tuple[CodeTools | None, str, str]:
    """Return the tools that read the repository, its tree, and a note on any error that kept it from being read."""
    origin = ctx.repo or ctx.checkout
    try:
        commit = (
            library.source.commit if isinstance(library.source, CommittedSkills) else origin and await origin.commit()
        )
        repository = CodeTools(origin, commit) if origin and isinstance(commit, str) else None
        return repository, await ctx.step(repository.tree) if repository else "", ""
    except WardmoteError as error:
        return None, "", f"The repository could not be read. {error}"


async def _answer(ctx: Context, brief: Brief, repository: CodeTools | None, name: str, files: Files) -> str:
    seen: dict[str, str] = {}
    room = ctx.agents.model.window // (TURNS * LOOKS_A_TURN * 2)
    for turns_left in reversed(range(TURNS)):
        task = prompt(__package__, "turn", seen=seen, turns_left=turns_left, looks=LOOKS_A_TURN)
        move = await ctx.agents.ask(SkillMove, brief, task)
        if move.answer.strip():
            return move.answer.strip()
        looks = [("read", path) for path in move.read] + [("search", text) for text in move.search]
        for verb, what in looks[: LOOKS_A_TURN if turns_left else 0]:
            own = files.get(what.removeprefix("./").removeprefix(f"{HOME}/{name}/")) if verb == "read" else None
            if own is None and repository:
                tools = {tool.name: tool for tool in read_only(repository, ctx.step, window=ctx.agents.model.window)}
                tool, given = (
                    (tools["read_file"], {"path": what})
                    if verb == "read"
                    else (tools["search"], {"pattern": re.escape(what) or "$^"})
                )
                own = await tool.run(tool.takes(**given))
            found = redact(own or "There is nothing to read.")
            seen[f"{verb} {what[:200]}"] = clip(found, room) + ("\n[cut]" if estimate_tokens(found) > room + 1 else "")
    raise ModelError(f"The skill gave no answer in {TURNS} turns.")
