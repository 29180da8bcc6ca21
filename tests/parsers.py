"""What must hold for any input of the parsers that read what strangers write.

The tests and the fuzzer share it.
"""

from contextlib import suppress

from bot.commands.done.state import CheckMarker, ReceiptMarker
from bot.commands.ship.records import OrderMarker
from bot.config import reading
from bot.errors import SettingsError, UsageError
from bot.formats import criteria, links, passages
from bot.registry import TYPED
from bot.text import arguments, commands, markers, mentions, safe
from bot.text.budget import TooComplex
from bot.text.markdown import GITHUB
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
        "@wardmote ",
        "ship ",
        "From: ***@***.***\n",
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
    "links": [
        *_MARKDOWN,
        "Fixes ",
        "closes: ",
        "#1",
        "a/b#2",
        "https://github.com/a/b/issues/3",
        "[",
        "](",
        ")",
        "![",
        "]: ",
    ],
    "reply": [*_MARKDOWN, "@name", "fixes #1", "/help", "![", "](", ")", "<b>", "&#64;", "https://a.b/", "|", "]: "],
    "config": [
        *"\n[]{},:?-#'|",
        "  ",
        ": ",
        "&a ",
        "*a",
        "<<: ",
        *(f"!!{tag} " for tag in ("int", "bool", "timestamp", "map", "set", "merge")),
        '"\\U',
        "model: ",
        "done:\n",
        "triage:\n",
        "labels: ",
        "1",
    ],
}


def _as_windows_saves_it(text):
    return "\ufeff" + text.replace("\n", "\r\n")


def _plain(text):
    return text.replace("\r", "").lstrip("\ufeff")


def _commands(text):
    try:
        return mentions.find(text, TYPED)
    except TooComplex:
        return None


def comment(text):
    found = _commands(_plain(text))
    assert found == _commands(_as_windows_saves_it(_plain(text)))
    assert commands.near_miss(text, TYPED) in (None, *TYPED)
    assert mentions.find("\n".join(f"> {line}" for line in _plain(text).split("\n")), TYPED) == []
    for typed in found or ():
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


def closed(text):
    url = "https://github.com/acme/shop"
    assert links.closed_by(_plain(text), url) == links.closed_by(_as_windows_saves_it(_plain(text)), url)


def reply(text):
    with suppress(TooComplex):
        GITHUB.parse(defused := safe.defuse(text))
        assert not safe.is_live(defused)


def config(text):
    try:
        read = reading.parse(_plain(text).encode())
    except SettingsError:
        return
    assert read == reading.parse(_as_windows_saves_it(_plain(text)).encode())


PROPERTIES = {
    "comment": comment,
    "prd": prd,
    "criteria": criteria_of,
    "marker": marker,
    "links": closed,
    "reply": reply,
    "config": config,
}
