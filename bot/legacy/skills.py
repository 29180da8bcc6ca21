"""How an agent that ran a skill asked to look at files, before it could call tools."""

from bot.domain import Reply

LOOKS_A_TURN = 6


# One turn of the model: the files to read and the texts to search for, or its answer.
class Step(Reply):
    read: list[str]
    search: list[str]
    answer: str
