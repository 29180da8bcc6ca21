"""Texts that are made to cost a parser time or memory, and every parser that such a text reaches.

The tests, the fuzzer and `benchmarks.parsers` share them.
"""

import base64
import zlib
from contextlib import suppress

from bot.agents import citations
from bot.agents.questions import MAX_CONTEXT_TOKENS
from bot.commands.consensus.rules import options
from bot.commands.split_prd import source
from bot.commands.split_prd.plan import PrdSource
from bot.config import reading
from bot.errors import SettingsError, UsageError
from bot.formats import criteria, decisions, links, mail, skills
from bot.formats.skills.lint import lint
from bot.registry import TYPED
from bot.routing import route
from bot.text import arguments, leaks, markers, safe
from bot.text.split import split

LONGEST = 262_144
"""The most characters that GitHub has been seen to take in a comment or an issue."""

TABLE_BOMB = "|a" * 255 + "|\n" + "|-" * 255 + "|\n" + "a\n" * 256 + "\n"


def repeated(unit, head="", tail=""):
    """Return a shape: a function from a size to a text of at most that size. `{n}` in the unit is its number."""

    def shape(size):
        room = size - len(head) - len(tail)
        if "{n}" not in unit:
            return head + unit * (room // len(unit)) + tail
        return head + "".join(unit.replace("{n}", f"{n:05}") for n in range(room // (len(unit) + 2))) + tail

    return shape


def halves(first, second):
    """Return a shape that is half of one shape and half of another."""
    return lambda size: first(size // 2) + second(size // 2)


def aliases(level):
    """Return a shape of nine lines of YAML that stand for a billion values."""
    lines = [f"a{n}: &a{n} " + level.format(", ".join([f"*a{n - 1}"] * 10)) for n in range(1, 10)]
    return lambda size: "\n".join(["a0: &a0 {x: y}", *lines])


_RUNS = [*'\n \t>-*_`~#[]<!&|\\:@/=.,?"1a😀', "\r", "> ", "- ", "1. ", "a ", "a\n", "a\n\n", "\n "]
_BLOCKS = [
    "- a\n",
    "-\n",
    "#\n",
    "# a\n",
    "> a\n",
    ">\n",
    "```\n",
    "---\n",
    "a\n=\n",
    "|a",
    "|\n",
    "> # a\nb\n",
    "- a\nb\n",
]
_INLINES = [
    "*a",
    "*a ",
    "*a_",
    "**a*",
    "`a",
    "`a` ",
    "\\`",
    "[a",
    "![",
    "[]",
    "[a](",
    "[a](b)",
    "[a](<",
    "[a]((",
    "&a;",
]
_HTML = ["<a", "<a ", "<a>", "<a b='", "<!--", "<!--\n", "<?", "<h1 ", "<h1>", "<li>", "<pre>\n", "<details>\n\n", "</"]
_WORDS = [
    "/help\n",
    "/a\n",
    "/deb{n}\n",
    "/cons{n}us\n",
    "--dry-run ",
    "--agents 3 ",
    "a,",
    "@a ",
    "fix ",
    "fix.",
    "fix #{n} ",
]
_SECRETS = [
    "key{n}",
    "--apapapapapapapapapap ",
    "key",
    "token=Ab1{n}x ",
    "://a:",
    "http://a/",
    "ghp_",
    "eyJ",
    "-----BEGIN PRIVATE KEY-----",
]
_YAML = ["a{n}: b\n", "? ", "{a: ", "- &a{n} b\n", "=?utf-8?q?a?= ", "=?"]

SHAPES = {
    **{repr(unit): repeated(unit, tail="#") for unit in _RUNS + _BLOCKS + _INLINES + _HTML + _WORDS + _SECRETS + _YAML},
    "padded tables": repeated(TABLE_BOMB),
    "a wide table": halves(repeated("|a", tail="\n"), repeated("|-", tail="\n")),
    "a long table": repeated("|a|b|\n", head="|a|b|\n|-|-|\n"),
    "a long header": halves(repeated("A", head="|", tail="|\n|-|\n"), repeated("|a\n")),
    "deep quotes": repeated(">" * 19 + "a\n"),
    "a short stack of quotes": repeated(">>>a\n"),
    "lazy lines": repeated("a\n", head=">" * 19),
    "quotes that are read again": repeated(">\n", head="> # a\nb\n" * 200),
    "deep lists": repeated("- " * 9 + "a\n"),
    "stairs": repeated("".join(" " * (2 * n) + "- a\n" for n in range(200))),
    "nested brackets": halves(repeated("["), repeated("]")),
    "nested images": repeated("a*", head="![" * 19, tail="](a)" * 19),
    "nested emphasis": halves(repeated("*a **a "), repeated(" a** a*")),
    "backticks of every length": repeated("".join("`" * n + "a" for n in range(1, 150))),
    "a long fence": halves(repeated("~", tail="\n"), repeated("a\n")),
    "lines of code": repeated("a\n", head="```\n"),
    "definitions": repeated("[a{n}]: b\n"),
    "a lent address": halves(repeated("b", head="[a]: ", tail="\n\n"), repeated("[a]" + " " * 20)),
    "a long title": repeated("😀aaaaaaaaaaaaaaa\n", head='[a]: b "'),
    "links to files": repeated("[a](b{n}) " + "a" * 20 + "\n"),
    "code among tags": repeated("`a`" + "<" * 40),
    "attributes": repeated(" b", head="<a"),
    "spaces in a line": repeated(" ", head="- a", tail="b"),
    "stars in a line": repeated("*", head="Acceptance criteria", tail="b"),
    "a keyword and a rule": repeated("_", head="fix"),
    "a scenario": repeated("- And the list is still there\n", head="- Scenario: a list\n"),
    "mail headers": repeated("On 1:11 " + "wrote " * 48 + "a" * 210 + "\n"),
    "mail addresses": repeated("***@***.***" * 28 + "a" * 101 + "\n"),
    "a mail signature": repeated(" ", head="Sent from my", tail="a"),
    "secrets that start alike": halves(repeated("token=aaaaaa{n} "), repeated("a")),
    "a marker's list": repeated("0,", head='<!-- wardmote:pull:1 {"files":[', tail="0]} -->"),
    "a list in YAML": repeated("a,", head="done: {dependency_bots: [", tail="]}"),
    "brackets in YAML": repeated("[" * 18 + "]" * 18 + ",", head="["),
    "a number in base 60": repeated(":1", head="a: 1"),
    "aliases": aliases("[{}]"),
    "merged aliases": aliases("{{<<: [{}]}}"),
}


def comment(body, earlier=None):
    """Route the delivery of a comment, or of an edit to it."""
    user = {"login": "visitor", "type": "User"}
    payload = {
        "action": "created" if earlier is None else "edited",
        "repository": {"full_name": "acme/shop"},
        "sender": user,
        "issue": {"number": 1},
        "comment": {"id": 1, "body": body, "user": user, "updated_at": "2026-01-01T00:00:00Z"},
        "changes": {"body": {"from": earlier}},
    }
    return route("issue_comment", payload)


def _commands(text):
    comment(f"/help\n{text}"[:LONGEST])


def _edit(text):
    comment(f"/help\n{text}"[:LONGEST], f"/status\n{text}"[:LONGEST])


def _near_miss(text):
    comment(f"`/a`\n> a\n/help\n\n{text}"[:LONGEST])


def _marker(text):
    markers.PullMarker.read(f"{text}\n\n{markers.PullMarker(asked_by='a')}")
    markers.unmarked(text)


def _packed(text):
    """Unpack the text, made as long as compression allows, as a string and as the items of a list."""
    for head in ('{"question":"', '{"reasons":['):
        packer = zlib.compressobj()
        pieces = [packer.compress(piece.encode()) for piece in (head, *[text] * 14, "0]}")]
        markers.unpack(markers.Ruling, base64.b64encode(b"".join(pieces) + packer.flush()).decode())


def _arguments(name):
    return lambda text: arguments.parse(TYPED[name].arguments, text)


def _mail(text):
    data = text.encode()[:200_000]  # as much as is fetched
    part = mail.Part("1", "text/html", "utf-8", "8bit", len(data), "", is_text=True)
    mail.letter(b"Subject: " + data[:32_000], [(part, data)], [])


def _citation(text):
    citations.verify(citations.Cited(path="a", first_line=9, last_line=9, quote=text[-2000:]), {"a": text})


def _skill(path, head=""):
    return lambda text: lint("a", {"SKILL.md": "---\nname: a\n---\n", path: head + text})


def _refusing(parse):
    def parse_or_refuse(text):
        with suppress(UsageError, SettingsError):
            parse(text)

    return parse_or_refuse


_PARSERS = {
    "commands": (_commands, LONGEST),
    "edited commands": (_edit, LONGEST),
    "near misses": (_near_miss, LONGEST),
    **{f"/{name}'s arguments": (_arguments(name), LONGEST) for name in TYPED},
    "a vote's options": (options, MAX_CONTEXT_TOKENS * 3),
    "criteria": (lambda text: criteria.extract(f"## Acceptance criteria\n{text}"), LONGEST),
    "closing keywords": (lambda text: links.closed_by(text, "https://github.com/acme/shop"), LONGEST),
    "markers": (_marker, LONGEST),
    "packed state": (_packed, LONGEST),
    "PRDs": (lambda text: source.checked(text, PrdSource(), ""), LONGEST),
    "defusing": (safe.defuse, LONGEST),
    "defusing a line": (safe.defuse_line, LONGEST),
    "cutting a reply": (lambda text: split(text, 30_000), 65_536),
    "secrets": (lambda text: leaks.Scrubber([text])(text), LONGEST),
    "citations": (_citation, 300_000),
    "decision records": (lambda text: decisions.for_agents({"a.md": text}, 1_000), 300_000),
    "mail": (_mail, 200_000),
    "config": (lambda text: reading.parse(text.encode()[: reading.MAX_BYTES]), reading.MAX_BYTES),
    "a skill's frontmatter": (lambda text: lint("a", {"SKILL.md": f"---\n{text}\n---\n"}), 19_999),
    "a skill's body": (_skill("SKILL.md", "---\nname: a\n---\n"), skills.MAX_FILE_BYTES),
    "a skill's scripts": (_skill("a.py"), skills.MAX_FILE_BYTES),
}
PARSERS = {name: (_refusing(parse), size) for name, (parse, size) in _PARSERS.items()}
"""Each parser by its name, with the most characters that it is given."""
