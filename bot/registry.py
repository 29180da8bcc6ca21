"""Every command, in the order in which `/help` lists them."""

from typing import Any

from bot.command import Command
from bot.commands.cancel import CANCEL
from bot.commands.debate import DEBATE
from bot.commands.help import HELP

COMMANDS: tuple[Command[Any], ...] = (DEBATE, CANCEL, HELP)

BY_NAME = {command.name: command for command in COMMANDS}
