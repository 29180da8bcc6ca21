"""Texts that are made to cost a parser time or memory, and every parser that such a text reaches.

The tests, the fuzzer and `benchmarks.parsers` share them.
"""

import base64
import zlib
from contextlib import suppress

from bot.agents import citations
from bot.agents.questions import MAX_CONTEXT_TOKENS
from bot.analysis import baseline as baselines
from bot.analysis import diagnostics, junit, proof, runners
from bot.analysis.runners import flags, steps
from bot.commands.ask import suggestions
from bot.commands.ask.rules import Source, look_up
from bot.commands.consensus.rules import options
from bot.commands.debate.ids import spelt_out
from bot.commands.done.rules import evaluate
from bot.commands.done.snapshot import File, Snapshot, VerifyRun
from bot.commands.split_prd import source
from bot.commands.split_prd.prd import PrdSource
from bot.config import Done, reading
from bot.domain import Change, Inspection, ShellRun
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
    "@wardmote /deb{n}\n",
    "@a{n} ship all\n",
    "> a\n@wardmote a\n",
    "a: a@a.a\n\n",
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
    "short passages that repeat": repeated("`qp\ufffd!\n" + "\ufffd" * 30 + "\x1c\n"),
    "mail headers": repeated("On 1:11 " + "wrote " * 48 + "a" * 210 + "\n"),
    "mail addresses": repeated("***@***.***" * 28 + "a" * 101 + "\n"),
    "a mail signature": repeated(" ", head="Sent from my", tail="a"),
    "secrets that start alike": halves(repeated("token=aaaaaa{n} "), repeated("a")),
    "a marker's list": repeated("0,", head='<!-- wardmote:pull:1 {"files":[', tail="0]} -->"),
    "a list in YAML": repeated("a,", head="done: {dependency_bots: [", tail="]}"),
    "brackets in YAML": repeated("[" * 18 + "]" * 18 + ",", head="["),
    "a number in base 60": repeated(":1", head="a: 1"),
    "open brackets in a name": repeated("("),
    "a script's name": repeated("ci"),
    "aliases": aliases("[{}]"),
    "merged aliases": aliases("{{<<: [{}]}}"),
}

_WORKFLOW, _TEST = ".github/workflows/ci.yml", "tests/test_a.py"
_JOB = "on: push\njobs:\n a:\n  steps:\n  - run: pytest\n"
_OLD_TESTS = "def test_a():\n assert a == 1\n" + "".join(f"def test_{n}():\n assert b == {n}\n" for n in range(300))
_ASSERTS = "def test_a():\n assert "
_BASE = {"Makefile": "test:\n\tpytest\n", _WORKFLOW: _JOB, "pytest.ini": "testpaths = tests\n", _TEST: _OLD_TESTS}

FILE_SHAPES = {
    **{
        f"a line of {unit!r}": ("Makefile", repeated(unit, head="test:\n\tpytest\n\t"))
        for unit in ("pytest ", "addopts", "jest ", "go test", "mvn ", "test ", "<exclude>", "failIfNo")
    },
    "narrow commands": ("Makefile", repeated("\tpytest {n} -k a\n")),
    # As JavaScript, these two would time the parser on broken code, and not the reader of tasks.
    "unclosed tasks": ("Gruntfile.coffee", repeated("registerTask('test{n}', [task.run(\n")),
    "unclosed series": ("gulpfile.coffee", repeated("exports.test{n} = series(\n")),
    "unclosed prerequisites": ("Rakefile", repeated("task test{n}: [\n")),
    "unclosed dependencies": ("build.gradle", repeated("check.dependsOn(\n")),
    "unclosed environments": ("tox.ini", repeated("a{", head="envlist=")),
    "unclosed lists": ("pytest.ini", repeated("testpaths=[\n")),
    "spaces below a setting": ("pytest.ini", repeated(" ", head="testpaths=a\n", tail=":")),
    "alternatives": ("pytest.ini", repeated("{a,b}", head="testpaths=")),
    "many steps": (_WORKFLOW, repeated("  - run: pytest a{n}" + " " * 50 + "\n", head=_JOB)),
    "a long condition": (
        _WORKFLOW,
        halves(repeated("  - run: a" + " " * 50 + "\n", head=_JOB), repeated("a&&", head="  if: ")),
    ),
    "escaped quotes": (_TEST, repeated('\\"', head='# "')),
    "escaped quotes in code": (_TEST, repeated("\\'", head=f'{_ASSERTS}a == """\n', tail='\n"""')),
    "a claim of lengths": (_TEST, repeated("len(a),\n", head=f"{_ASSERTS}[", tail="]")),
    "a claim of comparisons": (_TEST, repeated("a == b,\n", head=f"{_ASSERTS}[", tail="] is not None")),
    "a claim of signs": (_TEST, repeated('"+++++++"\n', head=f"{_ASSERTS}(", tail='"1")')),
    "a claim of negations": (_TEST, repeated('"( ! ( ! "\n', head=f"{_ASSERTS}a(", tail=")")),
    "a skip of conditions": (_TEST, repeated("if", head="@skip", tail="\ndef test_a(): pass")),
    "skips": (_TEST, repeated("def test_b{n}():\n pytest.skip()\n")),
    "helpers": (_TEST, repeated("def b{n}():\n assert a\n")),
    "a long block": (_TEST, repeated("  assert a\n", head="def test_a():\n with a:\n")),
    "a long guard": (_TEST, halves(repeated("a,\n", "def test_a():\n if [", "]:\n"), repeated("  assert a\n"))),
    "a much used helper": (
        _TEST,
        repeated(" assert c{n}\n", head=_OLD_TESTS.replace("assert b ==", "verify() #") + "def verify():\n"),
    ),
    "a much decorated class": (_TEST, halves(repeated("@a\n", tail="class A:\n"), repeated(" def a(): 1\n"))),
    "stubs": ("a.py", repeated(" def a():\n  raise NotImplementedError # TODO\n", head="class A:\n")),
    "nested tests": ("a.test.js", halves(repeated("it('a',()=>{\n"), repeated("})          \n"))),
    "a chain of calls": ("a.test.js", repeated(".a()\n", head="expect(a)")),
    "a stack of attributes": ("a.rs", repeated("#[a]\n", tail="fn a() {}")),
}
"""Shapes for the files of a pull request, each with the path at which it is costly."""

_ONE_TEST = "def test_a():\n a = 1\n"
REWRITTEN_SHAPES = {
    "renamed tests": ("def test_a{n}():\n assert a({n}) == b\n", "def test_b{n}():\n assert c(a({n})) == 1\n", ""),
    "tests merged into one": ("def test_a{n}():\n assert a({n})\n", " assert b{n}(a, 7)\n", _ONE_TEST),
    "assertions of one test": (" assert a({n}) == b\n", " assert c{n}.d == 1\n", _ONE_TEST),
    "assertions made weak": (" assert a({n}) == b\n", " assert c{n}\n", _ONE_TEST),
    "assertions under conditions": (
        " assert a({n})\n assert b{n}\n",
        " if c:\n  assert a({n})\n assert b{n}\n",
        _ONE_TEST,
    ),
    "rows": (" for a in [({n}, 1)]: b\n", " for a in [({n}, 2)]: b\n", _ONE_TEST),
    "helpers": ("def b{n}():\n assert a == {n}\n", "def b{n}():\n return\n patch(a)\n", ""),
}
"""Test files in which everything changes: a unit of the base, one of the head, and what stands above them."""


def rewritten(name, size):
    """Apply the rules to a test file of one of `REWRITTEN_SHAPES`."""
    before, after, head = REWRITTEN_SHAPES[name]
    return judged(_TEST, repeated(after, head=head)(size), repeated(before, head=head)(size))


UNPARSEABLE = "/*\n" * 300_000
"""Source for which a syntax tree takes hours, as the parser tries to recover from each error in it."""


def judged(path, text, before=None):
    """Apply the rules of the definition of done to a change of one file."""
    change = Change(path=path, old_path=path, before=before or _BASE.get(path), after=text)
    return evaluate(Snapshot([File(change)], checks=[VerifyRun(name="test", passed=True)]), Done())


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


def _report(text):
    """Judge a run whose output is the text, and whose tests are named by its lines."""
    names = text.split("\n")[:20_000]
    cases = tuple(proof.ReportedTest(group="", name=f"{name}{n}", outcome="passed") for n, name in enumerate(names))
    suite = proof.Suite(run=ShellRun(command="a", passed=True, output=text), cases=cases)
    proof.judge(Inspection(new_tests=tuple(names)), suite, suite, None)
    proof.failure_kind(text)
    proof.ran_nothing(text)


def _test_output(text):
    """Read the text as each runner's output, between the lines that make its reader start."""
    start = "     Running a.rs (a-0123456789abcdef)\nrunning 1 test\n=== RUN   A\n"
    end = "\nFAIL\ta\n# tests 1\n# suites 0\n# pass 0\n# fail 1\n  0 passing (1ms)\nRan 1 test in 0.1s\n\nOK\n"
    run = ShellRun(command="a", passed=False, output=start + text + end)
    for reader in (runners.go, runners.cargo, runners.node, runners.mocha, runners.unittest):
        reader.read(run.output)
    baselines.of_runs(proof.Suite(run=run, other_fault=runners.faults.of_run(run, ())))
    diagnostics.fingerprints(text)
    junit.cases(text.encode(errors="replace"))


def _test_command(text):
    flags.reporting(text, {"test": text}, "a")
    runners.faults.of_run(ShellRun(command="a", passed=False, output=""), steps.expanded("npm test", {"test": text}))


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
    "tickets": (lambda text: links.tickets_closed_by(f"Fixes SHOP-1 {text}", "https://github.com/acme/shop"), LONGEST),
    "markers": (_marker, LONGEST),
    "packed state": (_packed, LONGEST),
    "PRDs": (lambda text: source.checked(text, PrdSource(), ""), LONGEST),
    "defusing": (safe.defuse, LONGEST),
    "defusing a line": (safe.defuse_line, LONGEST),
    "cutting a reply": (lambda text: split(text, 30_000), 65_536),
    "secrets": (lambda text: leaks.Scrubber([text])(text), LONGEST),
    "citations": (_citation, 300_000),
    "quotes of a thread": (lambda text: look_up(text, [Source("a", "", text)]), LONGEST),
    "a suggested command": (lambda text: suggestions.read(f"/debate {text}", TYPED), 1_990),
    "a transcript's ids": (lambda text: spelt_out(text, {"A1": "a"}, ""), 65_536),
    "a folder of records": (lambda text: decisions.folder_of([f"{text}/{text}.md"], None), 2_000),
    "decision records": (lambda text: decisions.for_agents({"a.md": text}, 1_000), 300_000),
    "mail": (_mail, 200_000),
    "config": (lambda text: reading.parse(text.encode()[: reading.MAX_BYTES]), reading.MAX_BYTES),
    "a skill's frontmatter": (lambda text: lint("a", {"SKILL.md": f"---\n{text}\n---\n"}), 19_999),
    "a skill's body": (_skill("SKILL.md", "---\nname: a\n---\n"), skills.MAX_FILE_BYTES),
    "a skill's scripts": (_skill("a.py"), skills.MAX_FILE_BYTES),
    "a test report": (_report, LONGEST),
    "a test runner's output": (_test_output, LONGEST),
    "a test command": (_test_command, 4_096),
    "a changed path": (lambda text: judged(text, "a"), 4_096),
}
PARSERS = {name: (_refusing(parse), size) for name, (parse, size) in _PARSERS.items()}
"""Each parser by its name, with the most characters that it is given."""
