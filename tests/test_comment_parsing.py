import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.domain import Value
from bot.errors import UsageError
from bot.text import arguments
from bot.text.commands import Typed, find, near_miss

NAMES = ("debate", "split-prd", "cancel", "help")
HELP = "| `/debate [QUESTION]` | Argue |\n\n/cancel\n/debate Should we?"


@pytest.mark.parametrize(
    ("body", "question"),
    [
        ("/debate x", "x"),
        ("/debate x\r\nmore", "x\nmore"),
        ("/Debate x", "x"),
        ("/debate: x", "x"),
        ("/debate, x", "x"),
        ("/debate:x", "x"),
        ("/debate：用哪个", "用哪个"),
        ("On issue #12 the author wrote:\n\n/debate x", "x"),
        ("On 25 Dec 2026, bot wrote:\n\n> /cancel\n\n/debate x", "x"),
        ("/debate x\n--\nNo new servers", "x\n--\nNo new servers"),
        ("We use a <pre> tag.\n\n<code-block>\n\n/debate x", "x"),
        ("/debate " + "\\" * 60_000, "\\" * 60_000),
        ("/debate", ""),
        ("/debate\n\nx", "x"),
        ("/debate\u00a0x", "x"),
        ("/debate .NET or Go?", ".NET or Go?"),
        ("\ufeff/debate x", "x"),
        ("\n\n  /debate x", "x"),
        ("Hi all,\n/debate x", "x"),
        ("Thanks,\n/debate x", "x"),
        ("Earlier notes\n\n--\n\n/debate x", "x"),
        ("- a point\n/debate x", "x"),
        ("> quoted\n\n/debate x", "x"),
        ("<!-- template -->\n/debate x", "x"),
        ('<img src="shot.png">\n/debate x', "x"),
        ("`<!--` opens a comment\n/debate x", "x"),
        ("/debate does this close #12? it's \"odd", "does this close #12? it's \"odd"),
        ("/debate --force or --force-with-lease?", "--force or --force-with-lease?"),
        ("/debate this?\n```\n/cancel\n--\n```", "this?\n```\n/cancel\n--\n```"),
        ("/debate is this so?\n> a claim", "is this so?\n> a claim"),
        (f"/debate x\r\n\r\n-- \r\nA. Sender\r\n\r\nOn Fri, 25 Dec 2026, bot wrote:\r\n{HELP}", "x"),
        (f"/debate x\n\nBest regards,\nA. Sender\n\n-----Original Message-----\n{HELP}", "x"),
        (f"/debate x\n\nOn Fri, 25 Dec 2026 at 10:00, bot <\nbot@example.com> wrote:\n\n> {HELP}", "x"),
        (f"/debate x\n\nSent from my iPhone\n\n{HELP}", "x"),
        (f"/debate x\n________________________________\nFrom: bot\nSent: Friday\n\n{HELP}", "x"),
        (f"/debate x\n\nAm 25.12.2026 um 10:00 schrieb bot:\n{HELP}", "x"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_command_runs_with_its_whole_text(body, question):
    assert find(body, NAMES) == [Typed("debate", question)]


@pytest.mark.parametrize(
    "body",
    [
        "```\n/debate x\n```",
        "~~~\n/debate x",
        "````\n```\n/debate x\n```\n````",
        "    /debate x",
        "\t/debate x",
        "> /debate x",
        "<!--\n/debate x\n-->",
        "text <!--\n/debate x\n--> text",
        "<pre>\n/debate x\n</pre>",
        "a `span\n/debate x` of two lines",
        "try /debate x",
        "Use `/debate x` for that",
        "/debates",
        "/debate/x",
        "/debate.md",
        "/usr/bin/env",
        "/lgtm",
        "/hold",
        f"Thanks!\n\nOn Fri, 25 Dec 2026, bot wrote:\n{HELP}",
    ],
)
def test_anything_else_runs_nothing_and_gets_no_reply(body):
    assert (find(body, NAMES), near_miss(body, NAMES)) == ([], None)


@pytest.mark.parametrize(
    ("body", "meant"),
    [
        ("/split_prd", "split-prd"),
        ("/splitprd docs/prd.md", "split-prd"),
        ("/split prd", "split-prd"),
        ("/debat x", "debate"),
        ("/deabte x", "debate"),
        ("@wardmote /debate x", "debate"),
        ("/debtae x", "debate"),
        ("`/debate x`", "debate"),
        (" `/Debate`\r\n", "debate"),
        ("> a quote\n/debate x", "debate"),
    ],
)
def test_a_near_miss_runs_nothing_and_is_named(body, meant):
    assert (find(body, NAMES), near_miss(body, NAMES)) == ([], meant)


def test_each_command_takes_the_text_up_to_the_next():
    assert find("/cancel\n/debate a\n/lgtm\n/help", NAMES) == [
        Typed("cancel", ""),
        Typed("debate", "a\n/lgtm"),
        Typed("help", ""),
    ]


PIECES = ["/debate", " x", "\n", "\r\n", "`", "```", "> ", "    ", "<!--", "-->", "- ", "--", "|", "\x0b", "\u2028"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_whatever_is_quoted_runs_nothing(body):
    quoted = "\n".join(f"> {line}" for line in body.replace("\r\n", "\n").split("\n"))
    assert find(quoted, NAMES) == []
    assert find(body, NAMES) == find(body.replace("\r\n", "\n"), NAMES)


class Listing(Value):
    what: str = ""
    preview: bool = False
    label: list[str] = []  # noqa: RUF012


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("--label a --label b x.md", ["a", "b"]),
        ("x.md --label a --preview --label=b", ["a", "b"]),
        ('--label "good first issue", bug x.md', ["good first issue", "bug"]),
        ("x.md —label a,“b c” —preview", ["a", "b c"]),
        ("x.md --label a, --preview", ["a"]),
        ("--label @ann @bob x.md", ["@ann", "@bob"]),
    ],
)
def test_a_flag_that_takes_a_list_may_be_repeated_or_given_several_values(typed, labels):
    parsed = arguments.parse(Listing, typed)
    assert (parsed.what, parsed.label) == ("x.md", labels)


def test_another_flag_is_not_taken_for_a_value():
    with pytest.raises(UsageError, match="`--label` needs a value"):
        arguments.parse(Listing, "--label --preview")
