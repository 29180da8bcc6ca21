"""What must hold for any input of the four parsers that read what strangers write.

The tests and the fuzzer share it.
"""

from contextlib import suppress

from bot.commands.done.state import CheckMarker, ReceiptMarker
from bot.commands.ship.records import OrderMarker
from bot.errors import UsageError
from bot.formats import criteria, passages
from bot.registry import TYPED
from bot.text import arguments, commands, markers
from bot.text.markers import LoopMarker

MARKERS = (
    *(markers.RunMarker, markers.CancelMarker, markers.IssueMarker, markers.PullMarker, markers.DebateMarker),
    *(markers.ChunkMarker, CheckMarker, ReceiptMarker, OrderMarker, LoopMarker),
)
_MARKDOWN = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "- ",
        "* ",
        "1. ",
        "- [x] ",
        "> ",
        "# ",
        "## ",
        "```\n",
        "~~~\n",
        "`",
        "**",
        "\\",
    ),
    *(
        "<!--",
        "-->",
        "<details>",
        "<summary>",
        "<pre>",
        "| a | b |\n",
        "|---|---|\n",
        "---\n",
        "[a](#b)",
        ":",
        "é",
        "。",
    ),
]
WORDS = {
    "comment": [
        *_MARKDOWN,
        *(f"/{name} " for name in TYPED),
        "--agents ",
        "--limit=",
        "--dry-run",
        "all",
        "3",
        '"',
        "?",
        "-- \n",
        "Thanks,\n",
        "On 1/2/2026, A wrote:\n",
        "@bot ",
    ],
    "prd": [
        *_MARKDOWN,
        "A shopper must pay.",
        "Given a list\n",
        "When x\n",
        "Then y\n",
        "FR-1 ",
        "Out of scope",
        "TBD",
        "Goals:\n",
    ],
    "criteria": [
        *_MARKDOWN,
        "## Acceptance criteria\n",
        "Done when:\n",
        "AC1: ",
        "The tests pass",
        "Given a\n",
        "~~",
        "a) ",
    ],
    "marker": [
        *_MARKDOWN,
        *(f"<!-- wardmote:{kind.kind}:1 " for kind in MARKERS),
        '{"key":"a"}',
        '{"parent":1,"key":"a","state":"eJw="}',
        '{"at":"1"',
        '{"ruling":"eJyrrgUAAXUA+Q=="}',
        "}",
        " -->",
    ],
}


def _as_windows_saves_it(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def _plain(text):
    return text.replace("\r", "").lstrip("\ufeff")


def comment(text):
    found = commands.find(_plain(text), TYPED)
    assert found == commands.find(_as_windows_saves_it(_plain(text)), TYPED)
    assert commands.near_miss(text, TYPED) in (None, *TYPED)
    assert commands.find("\n".join(f"> {line}" for line in _plain(text).split("\n")), TYPED) == []
    for typed in found:
        with suppress(UsageError):
            arguments.parse(TYPED[typed.name].arguments, typed.text)


def prd(text):
    cut = passages.cut(text := _plain(text))
    assert len({passage.id for passage in cut}) == len(cut)
    assert all(1 <= passage.line <= passage.end_line <= text.count("\n") + 1 for passage in cut)
    assert cut == passages.cut(_as_windows_saves_it(text))


def criteria_of(text):
    found = criteria.extract(text := _plain(text))
    assert all(criterion.strip() for criterion in found)
    assert found == criteria.extract(_as_windows_saves_it(text))


def marker(text):
    for kind in MARKERS:
        if found := kind.read(text):
            assert kind.read(str(found)) == found
        assert kind.read("\n".join(f"> {line}" for line in _plain(text).split("\n"))) is None
    markers.unpack(markers.Ruling, text)
    carried = markers.RunMarker(key="a", summary=text)
    assert markers.RunMarker.read(f"{carried}\n{text}") == carried


PROPERTIES = {"comment": comment, "prd": prd, "criteria": criteria_of, "marker": marker}
