"""Adapters for `/ship`, whose harness once read the repository's guide itself."""

from bot.commands.ship.guides import Guides
from bot.commands.ship.harness import Harness
from bot.services.durable.steps import Steps, step_named


@step_named("guide")
async def guide(self: Harness) -> str:
    """Set the workspace up, and return the repository's guides for agents, cut to fit the prompt."""
    return await Guides(self.workspace, Steps()).of_root()
