"""No text within GitHub's limits is costly to parse. Work is counted here, and `benchmarks.parsers` times it."""

import asyncio
import base64
import resource
import sys
import threading
import tracemalloc
import zlib

import pytest
from markdown_it import MarkdownIt

from bot.commands.done.rules.steps import steps
from bot.commands.skill.conversion import api
from bot.commands.split_prd import source
from bot.commands.split_prd.prd import PrdSource
from bot.config import reading
from bot.entrances.listener import intake
from bot.errors import SettingsError, UsageError
from bot.formats import criteria, links
from bot.formats.skills.lint import lint
from bot.registry import TYPED
from bot.routing import route
from bot.text import arguments, markers, safe
from bot.text.budget import TooComplex
from bot.text.leaks import Scrubber
from bot.text.markdown import BLOCKS, GITHUB, REFERENCES
from bot.text.markers import CancelMarker, RunMarker
from bot.text.split import size, split
from tests.costly import LONGEST, PARSERS, SHAPES, TABLE_BOMB, comment, repeated
from tests.standins.loopback import until

BOMB = TABLE_BOMB * 42
UNBOUNDED = MarkdownIt("commonmark").enable("table")
MOST_CALLS = 2_000_000
TABLE = "| Id | Need | Priority | Days | Agreed |\n|---|---|---|---|---|\n"


def calls_made(parse, text):
    """Return how many functions a parse calls. It is stopped if they are far too many."""
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event == "call"
        assert calls < 2 * MOST_CALLS

    sys.setprofile(count)
    try:
        parse(text)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    ("parser", "shape"),
    [
        *((parser, "padded tables") for parser in ("commands", "criteria", "closing keywords", "markers", "defusing")),
        ("commands", "quotes that are read again"),
        ("commands", "lazy lines"),
        ("near misses", repr("/cons{n}us\n")),
        ("/triage's arguments", repr("--dry-run ")),
        ("closing keywords", "nested brackets"),
        ("closing keywords", "nested images"),
        ("a skill's body", repr("*a")),
        ("defusing a line", repr("`a` ")),
        ("PRDs", repr("a\n")),
        ("secrets", repr("key{n}")),
        ("config", "a list in YAML"),
        ("config", "merged aliases"),
    ],
)
def test_a_costly_text_takes_a_bounded_number_of_calls(parser, shape):
    parse, longest = PARSERS[parser]
    assert calls_made(parse, SHAPES[shape](longest)) < MOST_CALLS


@pytest.mark.parametrize(
    ("parser", "shape"),
    [("commands", "padded tables"), ("commands", "attributes"), ("closing keywords", "a lent address")],
)
def test_a_costly_text_takes_bounded_memory(parser, shape):
    parse, longest = PARSERS[parser]
    text = SHAPES[shape](longest)
    tracemalloc.start()
    try:
        parse(text)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_no_depth_of_nesting_makes_python_map_memory_for_each_call():
    def page_faults(depth):
        if depth:
            return page_faults(depth - 1)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        BLOCKS.parse(">" + "a few words on a line\n" * 200)
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    assert max(map(page_faults, range(200))) < 300


def test_a_short_text_has_a_small_budget():
    assert calls_made(PARSERS["commands"][0], TABLE_BOMB) < 30_000


def test_a_link_definition_of_thousands_of_lines_is_not_read():
    with pytest.raises(TooComplex):
        GITHUB.parse(SHAPES["a long title"](65_536))


@pytest.mark.parametrize(
    "shape",
    [
        repeated("| FR-{n} | A shopper can **share** the list | High | 3 | yes |\n", head=TABLE),
        repeated("| {n} | 100.5 | 3.25 | 17 | 0.5 |\n", head=TABLE),
        repeated("| FR-{n} | 用户可以把商品保存到心愿单，并分享给朋友 | 高 |\n", head=TABLE),
        repeated("## Part {n}\n\nA shopper keeps a `list`, and\nshares it.\n\n- [ ] It is saved.\n  - At once.\n\n"),
        repeated("* Fix a bug by @someone in [#{n}](https://github.com/acme/shop/pull/{n})\n"),
        repeated("    at Object.<anonymous> (src/shop.js:{n})\n", head="```\n"),
    ],
    ids=["requirements", "numbers", "short rows in Chinese", "sections", "release notes", "a log"],
)
def test_an_honest_document_at_the_limit_is_parsed_as_without_a_budget(shape):
    expected = UNBOUNDED.parse(text := shape(65_536))
    assert [token.content for token in BLOCKS.parse(text)] == [token.content for token in expected]
    for token, unbounded in zip(REFERENCES.parse(text), expected, strict=True):
        assert token == (unbounded if "#" in token.content else unbounded.copy(children=token.children))
    assert GITHUB.parse(half := shape(32_768)) == UNBOUNDED.parse(half)


def test_a_command_on_the_first_line_runs_whatever_follows_it():
    [run] = comment(f"/help\n{BOMB}")
    assert (run.command, run.hint) == ("help", None)


@pytest.mark.parametrize("body", ["```\n/ship\n```\n{}", "/help\n\n{}/ship", "    /ship\n\n{}"])
def test_any_other_command_in_a_comment_that_is_too_complex_gets_a_hint(body):
    [run] = comment(body.format(BOMB))
    assert run.hint == "Nothing ran: that comment is too complex to read. Post the command in a comment of its own."


def test_an_edit_that_makes_a_comment_readable_runs_its_command():
    [run] = comment("Well:\n\n/status", earlier=f"Well:\n\n/status\n\n{BOMB}")
    assert (run.command, run.hint) == ("status", None)


def test_a_flag_cannot_be_repeated_without_end():
    with pytest.raises(UsageError, match="more than 20 flags"):
        arguments.parse(TYPED["triage"].arguments, "--dry-run " * 21)


def test_an_issue_that_is_too_complex_loses_no_criterion():
    issue = f"{BOMB}## Acceptance criteria\n- Refunds are logged"
    assert criteria.extract(issue) == [issue]
    assert criteria.extract(BOMB) == []


def test_a_description_that_is_too_complex_loses_no_link():
    assert [ref.number for ref in links.closed_by(f"{BOMB}Fixes #7", "https://github.com/acme/shop")] == [7]


def test_a_marker_is_read_whatever_is_below_it_and_not_below_a_text_that_is_too_complex():
    marker = markers.RunMarker(key="a")
    assert markers.RunMarker.read(f"A title\n\n{marker}\n{BOMB}") == marker
    assert markers.RunMarker.read(f"{BOMB}{marker}") is None


def test_packed_state_may_hold_long_texts_but_not_endless_values():
    ruling = markers.Ruling(question='a,"[\\' * 100_000, recommendation="b")
    assert markers.unpack(markers.Ruling, markers.pack(ruling)) == ruling
    endless = '{"question":"a","recommendation":"b","reasons":[' + '"",' * 100_000 + '""]}'
    assert markers.unpack(markers.Ruling, base64.b64encode(zlib.compress(endless.encode())).decode()) is None


@pytest.mark.parametrize("above", [TABLE_BOMB, "`a" * 21_000], ids=["cells", "backticks"])
def test_an_answer_that_is_too_complex_is_still_defused(above):
    assert safe.defuse(f"{above}\n\n@name <b>").endswith(f"@{safe.JOINER}name &lt;b>")


def test_code_that_is_cut_in_a_reply_that_is_too_complex_does_not_come_alive():
    first, *rest = parts = split("```\n" + "@name\n" * 3_000 + f"```\n{TABLE_BOMB}", 10_000)
    assert first.startswith("```\n@name\n")
    assert not any("@name" in part for part in rest)
    assert sum(part.count("name") for part in parts) == 3_000
    assert max(map(size, parts)) <= 10_000


def test_a_fence_that_fills_a_part_is_not_repeated_in_each():
    text = SHAPES["a long fence"](40_000)
    assert sum(map(len, split(text, 10_000))) < 2 * len(text)


def test_the_longest_of_the_secrets_that_start_alike_is_hidden():
    scrub = Scrubber(["token=abc123 token=abc123def token=abc123dxy token=abc124"])
    assert scrub("abc123def! abc123dz abc122 abc124") == "[redacted]! [redacted]dz abc122 [redacted]"


@pytest.mark.parametrize("unit", ["a\n", "<li>a"])
def test_a_prd_of_too_many_pieces_is_refused_before_it_is_cut(unit):
    with pytest.raises(UsageError, match="more than 15,000 lines or items"):
        source.checked(repeated(unit)(LONGEST), PrdSource(), "")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (SHAPES["aliases"](0), "more than 5,000 keys and values"),
        ("a: &a [*a]", "more than 5,000 keys and values"),
        ("a: " + "[" * 1_000, "more than 20 levels"),
        ("- " * 1_000, "more than 20 levels"),
        ("a: 1" + ":1" * 1_000, "a number is too long"),
        ("".join(f"a{n}: b\n" for n in range(1_000)), "And 980 more"),
    ],
    ids=["aliases", "an alias of itself", "brackets", "lists", "base 60", "unknown keys"],
)
def test_a_costly_config_is_refused_with_its_reason(text, fault):
    with pytest.raises(SettingsError, match=fault):
        reading.parse(text.encode())


def test_a_config_may_use_aliases():
    config = reading.parse(b"done:\n  <<: &bots {dependency_bots: [&one a, *one]}\n")
    assert config.done.dependency_bots == ["a", "a"]


def test_a_workflow_of_endless_aliases_runs_nothing():
    workflow = "on: push\njobs: {a: {steps: [{run: pytest}]}}\n"
    assert len(steps(".github/workflows/ci.yml", workflow, "pytest")) == 1
    assert steps(".github/workflows/ci.yml", workflow + SHAPES["aliases"](0), "pytest") == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (SHAPES["aliases"](0), "more than 2,000,000 values"),
        (SHAPES["merged aliases"](0), "more than 2,000,000 values"),
        ("a: " + "[" * 300 + "]" * 300, "more than 200 levels"),
    ],
    ids=["aliases", "merged aliases", "brackets"],
)
def test_a_costly_openapi_file_is_refused_with_its_reason(text, fault):
    with pytest.raises(UsageError, match=fault):
        api.read(text, "api.yml")


def test_an_openapi_file_may_share_a_large_schema_that_refers_to_itself():
    fields = "".join(f"f{n}: {{type: string}}, " for n in range(200))
    shared = f"openapi: 3.0.3\nx: &a {{schema: &s {{properties: {{{fields}parent: *s}}}}}}\npaths:\n"
    paths = "".join(f"  /a{n}: {{get: {{responses: {{200: *a}}}}}}\n" for n in range(500))
    operations = api.read(shared + paths, "api.yml").operations
    assert (len(operations), operations[-1].answer_at("f1")) == (500, "string")


@pytest.mark.parametrize(("path", "text"), [("a.md", BOMB), ("a.py", "1," * 50_000)], ids=["Markdown", "Python"])
def test_a_file_of_a_skill_that_is_too_complex_gets_a_warning(path, text):
    problems = [problem for problem in lint("a", {path: text}) if problem.path == path]
    assert [(problem.severity, problem.rule) for problem in problems] == [("warning", "size")]


def test_the_check_of_a_skills_links_stops_after_a_hundred_wrong_ones_and_fails():
    problems = [problem for problem in lint("a", {"a.md": "[a](../b)\n" * 500}) if problem.path == "a.md"]
    assert len(problems) == 102
    assert (problems[0].severity, problems[0].line) == ("error", 101)


def test_a_slow_text_is_parsed_off_the_event_loop_and_holds_up_only_its_sender(world, monkeypatch):
    def slowly(event, payload):
        invocations = route(event, payload)
        if threading.current_thread() is not threading.main_thread():
            in_thread.append(payload["sender"]["login"])
            may_finish.wait(30)
        return invocations

    def deliver(body, by):
        return asyncio.create_task(intake._routed(*world.comment(body, by), len(body)))

    async def scenario():
        slow = [deliver("Some words.\n\n" + TABLE_BOMB + "/help", by) for by in ("first", "first", "second")]
        [quick] = await deliver("Thanks.\n\n/debate Tabs or spaces?", "first")
        await asyncio.to_thread(until, lambda: len(in_thread) == 2)
        assert (quick.command, sorted(in_thread)) == ("debate", ["first", "second"])
        may_finish.set()
        assert [invocation.command for [invocation] in await asyncio.gather(*slow)] == ["help"] * 3

    in_thread, may_finish = [], threading.Event()
    monkeypatch.setattr(intake, "route", slowly)
    asyncio.run(scenario())


@pytest.mark.parametrize("marker", [RunMarker(key="k"), CancelMarker(at="now")], ids=lambda marker: marker.kind)
def test_a_marker_that_is_sought_in_every_comment_costs_little_in_any(marker):
    assert calls_made(type(marker).read, f"{TABLE_BOMB * 42}{marker}") < MOST_CALLS / 100
    assert type(marker).read(f"# A title\r\n\r\nAnd a remark.\r\n\r\n{marker}\r\n{TABLE_BOMB}") == marker


def test_an_answer_with_too_many_tags_has_its_code_defused_like_its_prose():
    assert safe.defuse("```\n" + "<" * 50_000).count("<") == 50_000
    assert safe.defuse("```\n" + "<" * 50_001).count("<") == 0
