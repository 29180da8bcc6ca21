"""Every command, in the order in which `/help` lists them."""

from typing import Any

from bot.command import Command
from bot.commands import decide, ship
from bot.commands.ask import ASK
from bot.commands.cancel import CANCEL
from bot.commands.consensus import CONSENSUS
from bot.commands.debate import DEBATE
from bot.commands.done import CHECK_PULL, DONE, FIND_PULLS, PROVE, inspect, previewer
from bot.commands.help import HELP
from bot.commands.skill import MCP_TO_SKILL, SKILL, SKILL_RUN, SKILL_WRITE
from bot.commands.split_prd import ADVANCE, SPLIT_PRD, STATUS
from bot.commands.split_prd.deciding import find_slice
from bot.commands.triage import TRIAGE, TRIAGE_DAILY, TRIAGE_MAIL, TRIAGE_NEW
from bot.commands.write_prd import WRITE_PRD
from bot.evaluation import EVAL

COMMANDS: tuple[Command[Any], ...] = (
    ASK,
    DEBATE,
    CONSENSUS,
    decide.declare(find_slice),
    WRITE_PRD,
    SPLIT_PRD,
    ADVANCE,
    *ship.declare(inspect, previewer),
    STATUS,
    DONE,
    CHECK_PULL,
    FIND_PULLS,
    PROVE,
    TRIAGE,
    TRIAGE_NEW,
    TRIAGE_DAILY,
    TRIAGE_MAIL,
    SKILL,
    SKILL_WRITE,
    SKILL_RUN,
    MCP_TO_SKILL,
    EVAL,
    CANCEL,
    HELP,
)

BY_NAME = {command.name: command for command in COMMANDS}
TYPED = {command.name: command for command in COMMANDS if "comment" in command.offered_in}
