"""What a release left on GitHub must open in every later one. Add files for new versions; never rewrite these."""

import json
from pathlib import Path

from bot.analysis.proof import Proof
from bot.commands.done.state import CheckMarker, ReceiptMarker
from bot.commands.ship.records import Assignment, OrderMarker
from bot.text.markers import DebateMarker, LoopMarker, PullMarker, Ruling, unpack

STORED = json.loads((Path(__file__).parent / "stored_markers_v1.json").read_bytes())


def test_the_checks_markers_in_format_1():
    check, receipt = CheckMarker.read(STORED["check"]), ReceiptMarker.read(STORED["receipt"])
    assert check.ids == {receipt.id: receipt.covers} == {"C2": "d"}
    assert (check.judgements["k"].status, check.judgements["k"].evidence[0].line) == ("met", 2)
    assert unpack(Proof, check.proof).tests[0].before == "assertion"


def test_a_debate_and_its_pull_request_in_format_1():
    assert unpack(Ruling, DebateMarker.read(STORED["debate"]).ruling).reverse_when == "It grows."
    assert PullMarker.read(STORED["pull"]) == PullMarker(asked_by="writer", files=("docs/decisions/0001-a.md",))


def test_an_order_and_its_loop_in_format_1():
    assignment, loop = unpack(Assignment, OrderMarker.read(STORED["order"]).assignment), LoopMarker.read(STORED["loop"])
    assert (assignment.branch, assignment.limits.cost_usd) == ("wardmote/issue-2", 5)
    assert (loop.current, loop.spent_usd) == (assignment.issue, 1.5)
