import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.text.commands import find
from bot.text.markers import RunMarker
from bot.text.safe import JOINER, defuse, defuse_line
from bot.text.secrets import redact, redact_lines
from bot.text.split import split

RENDERER = MarkdownIt("commonmark").enable("table")
FORGED = str(RunMarker(key="comment-1/debate", status="done"))


def assert_harmless(markdown):
    html = RENDERER.render(markdown)
    prose = re.sub(r"<[^>]*>", "", re.sub(r"(?s)<code.*?</code>", "·", html))
    assert not re.search(r"<(img|kbd|!--)", html)
    assert not re.search(r"(?i)(?<![a-z0-9])@[a-z]|\b(closes|fixes):? #\d", prose)
    assert find(markdown, ["debate"]) == []
    assert RunMarker.read(markdown) is None


@pytest.mark.parametrize(
    "text",
    [
        "cc @octocat and @acme/team",
        "&#64;octocat \\@octocat @&#111;ctocat",
        "Closes #3, **fixes:** #4",
        "![](https://example.com/x.png) ![ref]\n\n[ref]: https://example.com/x.png",
        "<img src=x> <kbd>\n<!-- hidden",
        "/debate again\n  /Debate twice",
        "| a | b |\n|-|-|\n| `x | <img src=x>` |",
        "[a](`) <img src=x> `",
        "\\`<img src=x>`",
        FORGED,
    ],
)
def test_text_pings_closes_loads_and_runs_nothing(text):
    assert_harmless(defuse(text))
    assert_harmless(defuse_line(text))


@pytest.mark.parametrize("text", ["Fixes acme/shop#3", "resolved https://github.com/acme/shop/issues/3", "close GH-3"])
def test_every_form_of_closing_keyword_is_broken_but_reads_the_same(text):
    assert defuse(text) != text
    assert defuse(text).replace(JOINER, "") == text


@pytest.mark.parametrize(
    "text",
    [
        "```xml\n<a b='@c'>Closes #3</a>\n/debate\n```",
        "````md\n```\n@inner\n```\n````",
        "- step\n\n  ```\n  <b>@x</b>\n  ```",
        "Call `@cache` on ``a ` <b>``, mail a@example.com, and see #3.",
        "Like so:\n\n    <b>@x</b>",
        f"```\n{FORGED}\n```",
    ],
)
def test_code_and_plain_words_are_unchanged(text):
    assert defuse(text) == text
    assert_harmless(text)


def test_a_fence_left_open_is_closed():
    assert defuse("````py\nx = 1\n```") == "````py\nx = 1\n```\n````"


PIECES = [
    "@a",
    "<img src=x>",
    "![](u)",
    "Closes #1",
    "/debate",
    FORGED,
    "`",
    "``",
    "```",
    "~~~",
    "\\",
    "\n",
    "\n\n",
    " ",
    "    ",
    "|",
    "|-|-|",
    "> ",
    "- ",
    "[",
    "](",
    ")",
    "]: ",
    "x",
    "*",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(TEXTS, TEXTS)
def test_any_two_texts_are_harmless_side_by_side(one, other):
    assert_harmless(f"{defuse(one)}\n\n{defuse(other)}")
    assert_harmless(f"- {defuse_line(one)} and {defuse_line(other)}")


@pytest.mark.parametrize(
    "secret",
    [
        "ghs_4242_" + "a.B-c_" * 82 + "z",
        "github_pat_" + "A1_" * 20,
        "sk-ant-api03-" + "x" * 40,
        "-----BEGIN RSA PRIVATE KEY-----\nMIIE+/=\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_redacted_even_in_code(secret):
    assert defuse(f"```\nbad token {secret}.\n```") == "```\nbad token [redacted].\n```"


def test_a_known_secret_is_redacted_whatever_its_shape():
    assert redact("it is correct horse battery", ["correct horse battery"]) == "it is [redacted]"


def test_a_reply_at_the_limit_is_one_part_and_one_more_character_makes_two():
    assert len(split("ab\n" * 21_845 + "c")) == 1
    assert len(split("ab\n" * 21_845 + "cd")) == 2


def test_size_is_measured_in_utf8_bytes():
    parts = split("😀" * 20_000, 65_535)
    assert len(parts) == 2
    assert all(len(part.encode()) <= 65_535 for part in parts)
    assert "".join(parts).count("😀") == 20_000


def test_a_fence_inside_a_fold_is_intact_in_every_part():
    code = [f"<tag n='{number}'>@name</tag>" for number in range(6000)]
    parts = split("Answer\n\n<details><summary>More</summary>\n\n````xml\n" + "\n".join(code) + "\n````\n\n</details>")
    fences = [token for part in parts for token in RENDERER.parse(part) if token.type == "fence"]
    assert len(parts) == len(fences) == 3
    assert "".join(fence.content for fence in fences).splitlines() == code
    assert all(part.count("<details>") == part.count("</details>") == 1 for part in parts)
    assert all(len(part.encode()) <= 65_536 for part in parts)


def test_a_table_keeps_its_header_in_every_part():
    parts = split("| n |\n|---|\n" + "\n".join(f"| {number} |" for number in range(300)), 1000)
    assert sum(RENDERER.render(part).count("<td>") for part in parts) == 300


@given(st.text())
def test_a_marker_carries_any_text(summary):
    marker = RunMarker(key="a --> <b> @c", summary=summary)
    assert RunMarker.read(f"A title above\r\n\r\n{marker}\r\nand text below") == marker


def test_a_marker_of_format_version_1_is_read():
    stored = '<!-- wardmote:run:1 {"key":"comment-1/debate","status":"done","part":2,"summary":"s"} -->'
    assert RunMarker.read(stored) == RunMarker(key="comment-1/debate", status="done", part=2, summary="s")


def test_a_url_cannot_swallow_the_backtick_that_opens_code():
    assert (
        defuse_line("See https://example.com/`@a` and `https://example.com/@b`")
        == "See https://example.com/ `@a` and `https://example.com/@b`"
    )


def test_a_link_with_an_at_sign_still_works():
    assert defuse("https://example.com/package/@scope/x") == "https://example.com/package/%40scope/x"


def test_a_fence_deep_in_a_list_is_intact_in_every_part():
    code = [f"line {number}" for number in range(200)]
    parts = split(
        "- a\n\n  1. b\n\n     ```\n" + "".join(f"     {line}\n" for line in code) + "     ```\n\nAfter", 1000
    )
    fences = [token.content for part in parts for token in RENDERER.parse(part) if token.type == "fence"]
    assert "".join(fences).splitlines() == code
    assert RENDERER.render(parts[-1]).endswith("<p>After</p>\n")


@pytest.mark.parametrize(
    "key",
    [
        "-----BEGIN RSA PRIVATE KEY-----\r\nProc-Type: 4,ENCRYPTED\r\nDEK-Info: AES-128,0A1B\r\n\r\nMIIEplanted\r\n",
        '"-----BEGIN PRIVATE KEY-----\\n" +\n  "MIIEplanted+/\\n" +\n  "planted==\\n"',
        "['-----BEGIN PRIVATE KEY-----',\n 'MIIEplanted',\n 'AAAAplanted']",
    ],
    ids=["encrypted", "joined strings", "a list"],
)
def test_a_private_key_is_redacted_however_it_is_laid_out(key):
    shown = redact_lines(f"{key}; kept()")
    assert ("planted" in shown, shown.endswith("; kept()"), shown.count("\n")) == (False, True, key.count("\n"))
