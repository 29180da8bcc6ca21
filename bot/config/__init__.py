"""A repository's `.github/wardmote.yml`."""

from bot.config.base import Effort, ModelName, Section, check_model_name
from bot.config.reading import MAX_BYTES, PATH, json_schema, keys, mention, parse, responder
from bot.config.sections import Config, Consensus, Debate, Decide, Done, Level, Limits, Rules, Seat, Ship, Split, Verify
from bot.config.triage import Taxonomy, Triage

__all__ = [
    "MAX_BYTES",
    "PATH",
    "Config",
    "Consensus",
    "Debate",
    "Decide",
    "Done",
    "Effort",
    "Level",
    "Limits",
    "ModelName",
    "Rules",
    "Seat",
    "Section",
    "Ship",
    "Split",
    "Taxonomy",
    "Triage",
    "Verify",
    "check_model_name",
    "json_schema",
    "keys",
    "mention",
    "parse",
    "responder",
]
