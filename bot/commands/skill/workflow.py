"""Draft a skill from a request and its thread, and hand it over."""

from bot.command import Context, Result
from bot.commands.skill import Scope, SkillRequest
from bot.commands.skill.author import Author
from bot.commands.skill.delivery import deliver
from bot.commands.skill.library import Library
from bot.commands.skill.surroundings import Surroundings
from bot.errors import UsageError
from bot.text.context import Excerpt, excerpt
from bot.text.leaks import Scrubber
from bot.text.templates import prompt, reply


async def write(ctx: Context, request: SkillRequest) -> Result:
    """Draft a skill from the request and its thread, and deliver it."""
    if not any(map(str.isalnum, request.description)):
        typed = "wardmote skill write" if ctx.is_terminal else "/skill"
        raise UsageError(f"Say what the skill is to do, as in `{typed} Draft release notes from merged pull requests`.")
    library = await (await Library.open(ctx, request.scope)).with_proposals()
    thread = excerpt(ctx.thread, min(20_000, ctx.agents.model.window // 5)) if ctx.thread else Excerpt()
    await ctx.progress("Drafting the skill")
    around = await Surroundings.open(ctx, request.description)
    scrub = Scrubber([request.description, thread.text])
    texts = {"request": scrub(request.description), "thread": scrub(thread.text), "repository": around.for_agents}
    material = prompt(__package__, "request", **texts, is_personal=request.scope is Scope.USER)
    written = await Author(ctx, library, material, surroundings=around).write(request.description)
    notes = " ".join(filter(None, [thread.left_out, *around.notes]))
    return await deliver(ctx, library, written, request, reply(__package__, "note", text=notes))
