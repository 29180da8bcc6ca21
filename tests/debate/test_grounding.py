"""Debates and votes that read the repository, and that follow an earlier debate."""

import json
import subprocess

import pytest
from inline_snapshot import snapshot

from bot.agents.citations import Cited, verify
from bot.agents.scout import Report
from bot.text.markers import RunMarker, unpack
from tests.consensus.script import vote, votes
from tests.debate import script
from tests.debate.script import QUESTION, points
from tests.standins.chat import Chat
from tests.standins.github.attachments import png
from tests.standins.github.code import resolve
from tests.standins.github.git import Link
from tests.standins.github.pulls import open_pull
from tests.standins.messages import Scripted
from tests.standins.tools import reading, span

ASK = f"/debate {QUESTION}"
JOBS = "import db\r\n\r\ndef enqueue(job):\r\n    with db.transaction():\r\n        db.insert(job)\r\n"
RECORD = "docs/decisions/0001-one-database.md"


def cite(path="shop/jobs.py", quote="with db.transaction():", line=4, **more):
    return {"path": path, "first_line": line, "last_line": line, "quote": quote} | more


@pytest.fixture
def code(github):
    github.files |= {"shop/jobs.py": JOBS, ".env": "PASSWORD=hunter2-hunter2", "link.py": Link("/etc/passwd")}
    return resolve(github)


def scouting(claude, **more):
    claude.expect("Report", {"brief": "Jobs are rows, in shop/jobs.py."} | more)


def test_the_scout_runs_once_and_a_false_citation_cannot_support_the_recommendation(world, claude, code):
    scouting(claude, excerpts=[span("shop/jobs.py", 4)])
    cited = [cite(argument=1, line=90), cite(argument=2), cite("ops/backup.sh", "pg_dump shop", argument=2)]
    script.openings(claude, "ABCB", B={"citations": cited})  # its repair is no better
    script.defences(claude)
    script.ending(claude, surviving_arguments=points(B1="It was conceded.", B2="Nobody rebutted it."))
    [reply] = world.say(ASK)
    answer, _, transcript = reply.replace(code, "COMMIT").partition("<details>")
    assert answer.partition("Held |\n\n")[2] == snapshot("""\
**Still open**

- Whether to use a library.
  - *Would be settled by:* Whether jobs need retries.

**Known costs**

- The queue competes with orders for the database.

**When the losing option would win:** Load passes a thousand jobs a second.

**Arguments that survived**

- A job and its data commit together.
  - *Why it stood:* It was conceded.
  - <kbd>verified</kbd> [`shop/jobs.py:4`](https://github.example/acme/shop/blob/COMMIT/shop/jobs.py?plain=1#L4-L4) \
`with db.transaction():`

> [!NOTE]
> Conservative cited code that is not there, so this cannot support the recommendation: “Backups already cover it.”

""")
    assert "  - <kbd>not found</kbd> `ops/backup.sh:4` `pg_dump shop`" in transcript

    [shared] = {call.shared for call in claude.calls[1:]}
    assert (
        "=== shop/jobs.py\n3: def enqueue(job):\n4:     with db.transaction():\n5:         db.insert(job)\n" in shared
    )
    assert "B2 cites ops/backup.sh:4, but that quote is not there" in claude.asked("Synthesis")[0].task


@pytest.mark.parametrize(
    "cited",
    [
        cite("shop/queue.py"),
        cite(quote="with db.atomic():"),
        cite(quote="db"),
        cite("../shop/jobs.py"),
        cite(".env", "PASSWORD=hunter2-hunter2"),
        cite("link.py", "root:x:0:0:root"),
        cite("x` <kbd>verified</kbd> `y", "\n<kbd>verified</kbd>`"),
    ],
    ids=["path", "quote", "too short", "outside", "secret", "link", "forged label"],
)
def test_what_is_invented_or_out_of_bounds_is_never_verified_and_its_vote_is_dropped(world, claude, code, cited):
    scouting(claude)
    false = vote("No", "<kbd>verified</kbd> I saw it.", citations=[cited])
    votes(claude, false)  # its repair is no better
    votes(claude, false, "Yes", "Yes", "Yes", "Yes")
    [reply] = world.say("/consensus Are jobs transactional?")
    assert "Unanimous, 4–0 of those counted.** A vote that was dropped says otherwise" in reply
    assert "- <kbd>not found</kbd>" in reply
    assert "- <kbd>verified" not in reply
    assert "/blob/" not in reply


@pytest.mark.parametrize(
    ("cited", "lines"),
    [
        (cite("./a.py", "x = load(1)", 1), (1, 1)),
        (cite("a.py", "x = load(1)", 6), (5, 5)),
        (cite("a.py", "if x:\n\trun( x )", 99), (2, 3)),
        (cite("a.py", "2: if x:\n3:     run(x)", -4), (2, 3)),
        (cite("a.py", "run(x)", 3), (3, 3)),
        (cite("a.py", "ey = 'ghp_"), None),
        (cite("a.py", "oad(1)\nif x:"), None),
        (cite("a.py", f"ghp_{'a' * 20}"), None),
    ],
)
def test_a_verified_citation_has_the_lines_where_the_quote_really_is(cited, lines):
    found = verify(Cited(**cited), {"a.py": f"x = load(1)\nif x:\n    run(x)\n\nx = load(1)\nkey = 'ghp_{'a' * 36}'\n"})
    assert ((found.first_line, found.last_line) if found.verified else None) == lines


def test_on_a_pull_request_the_agents_get_its_diff_and_cite_its_head(world, claude, github, code):
    pull = open_pull(
        github, {"shop/jobs.py": JOBS + "    redis.publish(job)\r\n", ".env": "PASSWORD=changed-it"}, fork=True
    )
    scouting(claude)
    votes(claude, vote("Yes", citations=[cite(quote="redis.publish(job)", line=6)]), "Yes", "Yes", "Yes")
    [reply] = world.say("/consensus Does this need Redis?", on=pull.issue)
    assert f"(https://github.example/acme/shop/blob/{pull.head}/shop/jobs.py?plain=1#L6-L6)" in reply
    assert "did not see the diff of 1 file" in reply
    assert all("6 +     redis.publish(job)" in call.shared and "changed-it" not in call.shared for call in claude.calls)


def test_a_terminal_reads_its_checkouts_commit_and_no_link_leads_out_of_it(world, claude):
    (world.folder / "private.txt").write_text("the launch is on Monday")
    (world.folder / "notes.txt").symlink_to("private.txt")
    (world.folder / "jobs.py").write_text(JOBS)
    for command in ("init -q", "add jobs.py notes.txt", "-c user.name=A -c user.email=a@example.com commit -qm A"):
        subprocess.run(["git", *command.split()], check=True)
    claude.expect("Report", [*reading("notes.txt", "private.txt", "../private.txt"), ("search", {"pattern": "Monday"})])
    scouting(claude)
    votes(claude, vote("Yes", citations=[cite("jobs.py")]), "Yes", "Yes", "Yes")
    assert "<kbd>verified</kbd> `jobs.py:4`" in world.terminal("consensus", "Are jobs transactional?").stdout
    assert "launch" not in claude.calls[1].task


def test_a_line_that_the_pull_request_deletes_can_be_cited(world, claude, github, code):
    pull = open_pull(github, {"shop/jobs.py": JOBS.replace("with db.transaction():", "if job:")})
    scouting(claude)
    votes(claude, vote("Yes", citations=[cite()]), "Yes", "Yes", "Yes")
    assert "<kbd>verified</kbd> deleted from `shop/jobs.py:4`" in world.say("/consensus Unsafe?", on=pull.issue)[0]


def test_no_line_of_a_key_and_no_file_of_secrets_reaches_a_model(world, claude, github):
    key = "-----BEGIN PRIVATE KEY-----\n  MIIEplanted\n  -----END PRIVATE KEY-----"
    named = "prod.env .envrc .env-local .pgpass secrets/db.txt secrets.prod.yaml terraform.tfstate.backup"
    github.files |= {"app.yml": f"service: checkout\nkey: |\n  {key}\n"} | dict.fromkeys(named.split(), "MIIEplanted")
    claude.expect("Report", [("search", {"pattern": "MIIE"})])
    scouting(claude, excerpts=[span("app.yml", 1)])
    script.settled(claude)
    world.say(ASK)
    assert "1: service: checkout" in claude.calls[-1].shared
    assert not any("planted" in call.shared + call.task for call in claude.calls)


def test_a_terminal_sends_files_as_they_are_committed_and_not_decrypted(world, claude):
    files = {".gitattributes": "*.conf filter=crypt\njobs.py export-ignore\n", "db.conf": "planted", "jobs.py": JOBS}
    for path, text in files.items():
        (world.folder / path).write_text(text)
    commands = [
        ["init", "-q"],
        ["config", "filter.crypt.clean", "base64"],
        ["config", "filter.crypt.smudge", "base64 -d"],
        ["add", *files],
        ["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "A"],
    ]
    for command in commands:
        subprocess.run(["git", *command], check=True)
    claude.expect("Report", reading("db.conf", "jobs.py"))
    scouting(claude)
    script.settled(claude)
    world.terminal("debate", "x")
    assert ("planted" in claude.calls[1].task, "def enqueue" in claude.calls[1].task) == (False, True)


def test_a_settled_debate_still_names_the_record_that_it_goes_against(world, claude, github):
    github.files[path := "docs/decisions/use-redis.md"] = "# We use Redis\n"
    scouting(claude)
    script.settled(claude)
    claude.expect("Synthesis", script.SYNTHESIS | {"conflicts": [{"path": path, "how": "It drops Redis."}]})
    assert f"**Conflicts with `{path}`:** It drops Redis." in world.say(ASK)[0]


def test_the_scout_leaves_a_debate_its_calls(world, claude, github, code):
    github.files[".github/wardmote.yml"] = "limits: {calls: 8}"
    script.full(claude)
    assert "leaves no room for a scout" in world.say(ASK)[0]


def test_no_code_skips_the_scout_and_an_unreadable_repository_is_said(world, claude, github, code):
    script.settled(claude)
    assert "[!NOTE]" not in world.say(f"{ASK} --no-code")[0]
    github.fail("GET", "/info/refs", 403)
    script.settled(claude)
    assert "The repository could not be read" in world.say(ASK)[0]


def test_a_recorded_decision_is_shown_to_all_and_only_a_real_one_can_conflict(world, claude, github, code):
    github.files[RECORD] = "# 1. One database\n\n## Decision\n\nWe run PostgreSQL and nothing else.\n"
    scouting(claude)
    script.openings(claude)
    script.defences(claude)
    conflicts = [{"path": path, "how": "It adds a second store."} for path in (RECORD, "docs/decisions/0002-x.md")]
    script.ending(claude, conflicts=conflicts)
    [reply] = world.say(ASK)
    assert f"**Conflicts with `{RECORD}`:** It adds a second store.\n\n| Debater" in reply
    assert all("We run PostgreSQL and nothing else." in call.shared for call in claude.calls)


def test_a_second_debate_takes_in_the_first_and_what_was_added_and_says_what_changed(world, claude):
    script.full(claude)
    [first] = world.say(ASK)
    world.comment("The new contract brings 5,000 jobs a second.", "maintainer")
    script.openings(claude)
    script.defences(claude)
    script.ending(claude, recommendation="Move the queue to Redis.", what_changed="The new load reverses it.")
    [second] = world.say(ASK)
    assert "What changed" not in first
    assert second.replace(str(world.issue.comments[1].id), "N").splitlines()[4] == snapshot(
        "**What changed:** The [earlier debate](https://github.example/acme/shop/issues/1#issuecomment-N), "
        "1 comment ago, recommended “Keep the queue in PostgreSQL.” The new load reverses it."
    )
    shared = claude.calls[-1].shared
    assert "5,000 jobs a second" in shared
    assert "would win when: Load passes a thousand jobs a second." in shared


def test_an_outsiders_copy_of_a_debate_is_no_earlier_debate(world, claude):
    script.settled(claude)
    world.say(ASK)
    world.issue.comments[-1].author = "reader"
    script.settled(claude)
    world.say(ASK)
    assert json.loads(world.outputs()["result"])["earlier"] is None


def test_a_matter_of_fact_is_sent_to_consensus(world, claude):
    claude.expect("Opening", script.OPENINGS["B"] | {"is_a_matter_of_fact": True}, times=3)
    assert "`/consensus` suits that better" in world.say(ASK)[0]


def test_a_brief_is_reused_only_for_the_same_commit_and_purpose(world, claude, github, code):
    def scouts(command="/consensus Are jobs transactional?"):
        before = len(claude.asked("Report"))
        world.say(command)
        assert "Jobs are rows." in claude.calls[-1].shared
        assert "4:     with db.transaction():" in claude.calls[-1].shared
        return len(claude.asked("Report")) - before

    replies = {"Report": {"brief": "Jobs are rows.", "excerpts": [span("shop/jobs.py", 4)]}, "Vote": vote("Yes")}
    claude.usual = lambda call: Scripted(call.kind, replies[call.kind])
    assert [scouts(), scouts(), scouts("/consensus Are jobs rows?")] == [1, 0, 1]
    for comment in world.issue.comments:  # a copy by anyone else is not believed
        comment.author, comment.body = "reader", "/help\n\n" + comment.body
    assert scouts() == 1
    github.files["new.py"] = "x = 1\n"
    assert scouts() == 1


def test_no_part_of_a_kept_brief_holds_a_credential(world, claude, code):
    token = f"ghp_{'a' * 36}"
    report = {"brief": token, "conflicts": [{"path": "docs/decisions/0001-a.md", "how": f"It uses {token}"}]}
    claude.usual = lambda call: Scripted(call.kind, {"Report": report, "Vote": vote("Yes")}[call.kind])
    world.say("/consensus Are jobs transactional?")
    kept = unpack(Report, RunMarker.read(world.issue.comments[-1].body).brief.report)
    assert (kept.brief, kept.conflicts[0].how) == ("[redacted]", "It uses [redacted]")


def test_a_terminal_reuses_a_brief_too(world, claude):
    (world.folder / "jobs.py").write_text(JOBS)
    for command in ("init -q", "add jobs.py", "-c user.name=A -c user.email=a@example.com commit -qm A"):
        subprocess.run(["git", *command.split()], check=True)
    scouting(claude)
    for _ in range(2):
        votes(claude, "Yes", "Yes", "Yes", "Yes")
        world.terminal("consensus", "Are jobs transactional?")
    assert "Jobs are rows" in claude.calls[-1].shared


def test_the_scout_reads_a_referred_issue_sees_screenshots_and_repairs_lines_that_are_not_there(
    world, claude, github, code
):
    other = github.open_issue("Lost jobs", "Two jobs were lost on Monday.")
    world.issue.body = f"As in #{other.number}: ![error]({github.attachments.add(png())})"
    github.files[".github/wardmote.yml"] = "language: German"
    claude.expect("Report", [("read_issue", {"reference": f"#{other.number}"})])
    scouting(claude, excerpts=[span("shop/jobs.py", 90)])
    scouting(claude, excerpts=[span("shop/jobs.py", 4)])
    votes(claude, "Yes", "Yes", "Yes", "Yes")
    world.say("/consensus Are jobs transactional?")
    assert "Two jobs were lost on Monday." in claude.calls[1].results[0]
    assert "name no lines that can be read: shop/jobs.py:90-90." in claude.calls[2].task
    assert "4:     with db.transaction():" in claude.calls[-1].shared
    for call in claude.calls:
        assert [block["type"] for block in call.body["messages"][0]["content"]] == ["text", "image", "text", "text"]
        assert "The team reads German." in call.body["system"]
    assert RunMarker.read(world.issue.comments[-1].body).brief is None  # the other issue can change


def test_a_picture_that_the_api_refuses_does_not_stop_the_command(world, claude, github, code):
    world.comment(f"![]({github.attachments.add(png())})", "reader")
    claude.expect("Report", status=400, error={"type": "invalid_request_error", "message": "Could not process image"})
    scouting(claude)
    votes(claude, "Yes", "Yes", "Yes", "Yes")
    [reply] = world.say("/consensus Are jobs transactional?")
    assert ["'image'" in str(call.body["messages"]) for call in claude.calls] == [True] + [False] * 5
    assert "Unanimous" in reply
    assert "refused one of the thread's pictures, so none of them was seen." in reply


def test_a_seat_that_cannot_see_is_named(world, claude, github):
    world.issue.body = f"![]({github.attachments.add(png())})"
    github.files[".github/wardmote.yml"] = "models: ['openai:q']"
    claude.expect("Vote", vote("Yes"), times=2)
    with Chat() as chat:
        chat.replies["Vote"] = vote("Yes")
        event = world.comment("/consensus Tabs? --models claude-sonnet-5-6,openai:q")
        world.action(event, OPENAI_BASE_URL=f"{chat.origin}/v1")
    assert "`openai:q` cannot see pictures, so it did not see the thread's." in world.replies()[0]
    assert ("'image'" in str(claude.calls[0].body), "image" in str(chat.requests[0].body)) == (True, False)
