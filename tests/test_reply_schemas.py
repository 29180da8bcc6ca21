"""Every list that a model is asked for must be one that it writes to the end."""

import ast
import importlib
import json
import pkgutil
from pathlib import Path

import anthropic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

import bot
from bot.agents import forms
from bot.commands.debate.schemas import CitingOpening, Convergence, Defence, InformedSynthesis
from bot.commands.split_prd.schemas import Review
from bot.domain import Value
from bot.services.models.numbering import numbered, unnumbered
from tests.debate import script
from tests.standins import schemas


def reply_models():
    """Every model in `bot` but stored values, config and payloads, so that a new reply is covered unasked."""
    for module in pkgutil.walk_packages(bot.__path__, "bot."):
        if module.name.startswith(("bot.commands.", "bot.agents.scout", "bot.evaluation", "bot.entrances.doctor")):
            importlib.import_module(module.name)
    found, waiting = [], BaseModel.__subclasses__()
    while waiting:
        kind = waiting.pop()
        if kind.__module__.startswith("bot.") and kind.__name__ not in ("Value", "Section", "Payload", "Price"):
            waiting += kind.__subclasses__()
            found += [kind] if kind.model_fields else []
    return sorted(set(found), key=lambda kind: (kind.__module__, kind.__name__))


REPLIES = reply_models()
SCHEMAS = {f"{kind.__module__}.{kind.__name__}": forms.json_schema(kind) for kind in REPLIES}
SCHEMAS["a debate's one form"] = forms.json_schema(Defence, CitingOpening, Convergence, InformedSynthesis)


def mistakes(schema):
    return list(schemas.mistakes(anthropic.transform_schema(schema)))


@pytest.mark.parametrize("name", SCHEMAS)
def test_no_list_item_ends_with_free_text(name):
    assert mistakes(numbered(SCHEMAS[name])) == []


def test_every_schema_that_a_command_names_is_among_those():
    calls = (node for path in Path(bot.__file__).parent.rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))
    asked = [
        call.args[place]
        for call in calls
        if isinstance(call, ast.Call)
        for names, place in ((("ask", "ask_each"), 0), (("investigate", "investigate_each"), 1))
        if getattr(call.func, "attr", getattr(call.func, "id", "")) in names and call.args[place:]
    ]
    named = {first.id for first in asked if isinstance(first, ast.Name) and first.id[0].isupper()}
    assert {"Review", "Judgement", "Report"} <= named <= {kind.__name__ for kind in REPLIES}


def test_the_rule_notices_a_list_that_could_be_cut():
    assert len(mistakes(forms.json_schema(Review))) == 2
    assert len(mistakes(forms.json_schema(Convergence))) == 2


class Line(Value):
    number: int
    notes: list[str]
    remark: str = ""


class Page(Value):
    text: str
    lines: list[Line]
    rows: list[list[str]]
    first: Line


TEXTS = st.lists(st.text())
LINES = st.builds(Line, number=st.integers(), notes=TEXTS, remark=st.text())


@given(st.builds(Page, text=st.text(), lines=st.lists(LINES), rows=st.lists(TEXTS), first=LINES))
def test_a_numbered_reply_reads_back_as_it_was_meant(page):
    schema = Page.model_json_schema()
    sent = numbered(schema)
    assert mistakes(sent) == []
    written = schemas.with_numbers(page.model_dump(), sent, sent)
    assert Page.model_validate_json(unnumbered(json.dumps(written), schema)) == page


@pytest.mark.parametrize("reply", ["", "{", "[1]", '{"agreements": [{"other": 1}, 2], "differences": "x"}'])
def test_a_reply_that_does_not_fit_is_left_as_it_is(reply):
    assert unnumbered(reply, forms.json_schema(Convergence)) == reply


def test_the_numbers_never_reach_the_user(world, claude):
    script.full(claude)
    printed = world.terminal("debate", script.QUESTION, "--json").stdout
    assert "item_number" in json.dumps(claude.asked("Convergence")[0].body)
    assert "item_number" not in printed
    assert json.loads(printed)["result"]["convergence"] == script.CONVERGENCE
