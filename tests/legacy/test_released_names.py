"""Every public name of the last release still imports from its old path, and takes its old parameters."""

import importlib
import inspect
import re
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
from pydantic import BaseModel

from tests.legacy.freeze import parameters

# They import the embedded model's library, which `make test` does not install.
NEEDS_LOCAL = {"bot.services.models.local"}


def frozen():
    """Return the entries of `released.txt` by module."""
    modules = {}
    for line in Path(__file__).with_name("released.txt").read_text().splitlines():
        if line.startswith(" "):
            modules[next(reversed(modules))].append(line.strip())
        else:
            modules[line] = []
    return modules


def signature_from(text):
    """Return the signature that `freeze.parameters` wrote as this text."""
    scope = {}
    exec(f"def function({re.sub(r'=(?=,|$)', '=None', text)}): ...", scope)
    return inspect.signature(scope["function"])


def faults(function, released):
    """Yield what would go wrong with a call that the released signature took."""
    if isinstance(function, type) and issubclass(function, BaseModel):
        function.model_rebuild()
    old, new = signature_from(released).parameters, signature_from(parameters(function)).parameters
    for name, parameter in old.items():
        if name not in new:
            yield f"`{name}` is gone"
        elif new[name].kind != parameter.kind:
            yield f"`{name}` is passed in another way"
        elif parameter.kind is parameter.POSITIONAL_OR_KEYWORD and list(new).index(name) != list(old).index(name):
            yield f"`{name}` has moved"
        elif parameter.default is None and new[name].default is parameter.empty:
            yield f"`{name}` is now required"
    for name, parameter in new.items():
        if name not in old and parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD:
            yield f"`{name}` is new, and required"


@pytest.mark.parametrize(
    "module", [pytest.param(name, marks=[pytest.mark.slow] if name in NEEDS_LOCAL else []) for name in frozen()]
)
def test_a_released_module_has_all_its_names_with_their_parameters(module):
    imported, found = importlib.import_module(module), []
    for entry in frozen()[module]:
        name, bracket, released = entry.partition("(")
        value = reduce(getattr, name.split("."), imported)
        if bracket:
            found += [f"{name}: {fault}" for fault in faults(value, released.removesuffix(")"))]
    assert found == []


@pytest.mark.parametrize(
    ("today", "fault"),
    [
        (lambda a: None, "`b` is gone"),
        (lambda a, b: None, "`b` is now required"),
        (lambda a, *, b=0: None, "`b` is passed in another way"),
        (lambda a, c=0, b=0: None, "`b` has moved"),
        (lambda a, b=0, *, c: None, "`c` is new, and required"),
    ],
)
def test_each_kind_of_broken_signature_is_noticed(today, fault):
    assert list(faults(today, "a, b=")) == [fault]


def test_old_paths_work_in_every_form_of_import_and_the_product_loads_no_adapter():
    program = """
import sys, bot.entrances.server, bot.entrances.terminal
print(sorted(name for name in sys.modules if name.startswith("bot.legacy.")))
import bot.text.code.reader, bot.text.code.behaviour
assert callable(bot.text.code.behaviour)
from bot.text import mail
from bot.services.durable.books import *
from bot.domain import *
from bot.services.git import *
assert Run and git and bot.text.templates.prompt("bot.services.scout", "system")
print(bot.text.code.reader.read.__module__, mail.letter.__module__, Books.__name__, bot.text.links.closed_by.__module__)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.splitlines() == [
        "['bot.legacy.constructors', 'bot.legacy.importer', 'bot.legacy.moves']",
        "bot.analysis.syntax.reader bot.formats.mail Database bot.formats.links",
    ]
