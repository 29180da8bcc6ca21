"""The draft as a file: in a pull request, and in a terminal."""

import json
import subprocess

import pytest
from inline_snapshot import snapshot

from bot.services.github.http import Http
from tests.split_prd.script import scouting
from tests.split_prd.test_crashes import Killed
from tests.standins.github import REPO
from tests.standins.github.pulls import open_pulls
from tests.standins.loopback import until
from tests.standins.messages import Scripted
from tests.write_prd import script
from tests.write_prd.script import EXPIRY, LIMIT, SAVE, quote, say, statement

PATH = "docs/prd.md"
NAMED = statement("A list has a name.", quote("C1", "Name the list"), asked_in="C1")


@pytest.fixture(autouse=True)
def code(github, claude):
    github.files |= {"README.md": "A shop\n"}
    claude.usual = lambda call: Scripted("Report", {"brief": "A shop."}) if call.kind == "Report" else None


def proposed(github):
    [pull] = open_pulls(github)
    return {entry["filename"]: github.commits[pull.head].files[entry["filename"]] for entry in pull.entries()}


def die_after(monkeypatch, route, method="POST"):
    send = Http._send

    def dying(self, verb, path, *arguments):
        response = send(self, verb, path, *arguments)
        if verb == method and path.endswith(route):
            monkeypatch.setattr(Http, "_send", send)
            raise Killed
        return response

    monkeypatch.setattr(Http, "_send", dying)


def test_a_path_is_remembered_from_the_questions_to_the_pull_request(world, claude, github):
    script.questions(claude, EXPIRY)
    assert "again to get `docs/prd.md` in a pull request" in say(world, f"/write-prd {PATH}")
    script.draft(claude, SAVE, LIMIT | {"question": 1})
    assert say(world, "/write-prd") == snapshot("""\
### A draft PRD

2 statements: 1 with a verified quote, and **1 assumption to check**.
#2 has it, as `docs/prd.md`. Merge that, and then type `/split-prd` here. To change it, commit to that pull request, \
or type `/write-prd` here with your corrections.

**Assumed:**

- A list holds 100 products.\
""")
    assert script.plain(proposed(github)[PATH]) == snapshot("""\
# Wish lists

## Requirements

- A shopper can save a product.
  - <sub><kbd>said</kbd> [`writer`](URL): “They should be able to save one, and share the list.”</sub>
- A list holds 100 products.
  - <sub><kbd>asked</kbd> [`question 1`](URL): Should a shared link expire? (Suggested: A link expires after 30 \
days.)</sub>
  - <sub><kbd>assumption</kbd> Nobody gave a limit.</sub>
""")
    assert "Closes" not in open_pulls(github)[0].issue.body


def test_a_draft_goes_from_its_comment_to_a_file_with_no_model_call(drafted, claude, github):
    text = script.prd(script.latest_draft(drafted).body) + "\n"
    drafted.say(f"/write-prd {PATH}")
    assert proposed(github) == {PATH: text}
    drafted.say("/write-prd docs/lists.md")
    assert (proposed(github), claude.calls) == ({"docs/lists.md": text}, [])


def test_a_correction_builds_on_a_persons_commit_and_after_the_merge_opens_another(drafted, claude, github):
    drafted.say(f"/write-prd {PATH}")
    [pull] = open_pulls(github)
    pull.push({PATH: proposed(github)[PATH].replace("100 products", "20 products")})
    pull.issue.body += "\nMy notes"
    script.changes(claude, NAMED)
    assert "#2 has it" in say(drafted, "/write-prd Name the list")
    assert all(words in proposed(github)[PATH] for words in ("20 products", "A list has a name."))
    assert pull.issue.body.endswith("My notes")

    pull.merge()
    assert "stays as it is" in say(drafted, "/write-prd")
    script.changes(claude, removals=[{"statement": "S4", "asked_in": "C2"}])
    assert "#3 has it" in say(drafted, "/write-prd No names after all")
    assert ("20 products" in proposed(github)[PATH], "a name" in proposed(github)[PATH]) == (True, False)


def test_closing_the_pull_request_brings_the_draft_back_to_the_thread(drafted, claude, github):
    drafted.say(f"/write-prd {PATH}")
    open_pulls(github)[0].issue.state = "closed"
    script.changes(claude, NAMED)
    assert "A list has a name." in script.prd(say(drafted, "/write-prd Name the list"))
    assert open_pulls(github) == []


def test_a_file_that_exists_is_refused_before_anything_is_spent(world, claude):
    assert "`README.md` exists, and is not this idea's draft" in say(world, "/write-prd README.md")
    assert claude.calls == []


def test_where_actions_may_not_open_pull_requests_the_branch_is_linked(drafted, github):
    github.actions_may_open_pulls = False
    assert "[Open it yourself](URL)" in say(drafted, f"/write-prd {PATH}")
    github.actions_may_open_pulls = True
    assert "#2 has it" in say(drafted, "/write-prd")


@pytest.mark.parametrize("route", ["/git/commits", "/git/refs", "/pulls"])
def test_the_action_killed_after_a_write_and_run_again_leaves_one_pull_request(
    world, claude, github, monkeypatch, route
):
    replies = {"Report": {"brief": "A shop."}, "PrdChanges": {"title": "Wish lists", "statements": [SAVE]}}
    claude.usual = lambda call: Scripted(call.kind, replies[call.kind])
    die_after(monkeypatch, route)
    event = world.comment(f"/write-prd {PATH} --anyway")
    with pytest.raises(Killed):
        world.action(event)
    world.action(event)
    [reply] = world.replies()
    assert "#2 has it" in reply
    assert proposed(github)[PATH].count("can save") == 1


def killed_after_its_push_and_run_again(world, monkeypatch, typed):
    die_after(monkeypatch, "/prd-1", "PATCH")
    event = world.comment(typed)
    with pytest.raises(Killed):
        world.action(event)
    world.action(event)
    [reply] = world.replies()
    return reply


def test_what_a_killed_run_had_pushed_is_not_taken_for_a_persons_edit(drafted, claude, github, monkeypatch):
    drafted.say(f"/write-prd {PATH}")
    script.changes(claude, statement("A name has 40 letters.", asked_in="C1", assumption="A guess."))
    script.changes(claude)
    reply = killed_after_its_push_and_run_again(drafted, monkeypatch, "/write-prd Name the list")
    assert "4 statements: 2 with a verified quote, and **2 assumptions to check**" in reply
    assert "by hand" not in proposed(github)[PATH]
    assert "nothing has been said since" in say(drafted, "/write-prd")


def test_a_rename_that_is_killed_and_run_again_keeps_a_persons_commit(drafted, github, monkeypatch):
    drafted.say(f"/write-prd {PATH}")
    open_pulls(github)[0].push({PATH: proposed(github)[PATH].replace("100 products", "20 products")})
    assert "#2 has it" in killed_after_its_push_and_run_again(drafted, monkeypatch, "/write-prd docs/lists.md")
    assert "20 products" in proposed(github)["docs/lists.md"]


def test_a_file_that_a_person_added_to_the_pull_request_is_not_written_over(drafted, github):
    drafted.say(f"/write-prd {PATH}")
    open_pulls(github)[0].push({"docs/notes.md": "My notes\n"})
    assert "is not this idea's draft" in say(drafted, "/write-prd docs/notes.md")


def test_another_prd_that_was_merged_under_the_same_path_is_not_taken_for_the_draft(drafted, claude, github):
    drafted.say(f"/write-prd {PATH}")
    github.files |= {PATH: "# Coupons\n\n- A coupon is used once.\n"}
    assert "Merge #2," in say(drafted, "/split-prd")
    open_pulls(github)[0].issue.state = "closed"
    assert "is not this idea's draft" in say(drafted, f"/write-prd {PATH}")
    script.changes(claude, NAMED)
    assert "A shopper can save" in script.prd(say(drafted, "/write-prd Name the list"))


def test_the_service_killed_as_it_pushes_resumes_and_pays_nothing_twice(world, claude, github, service):
    script.draft(claude)
    github.on("POST", "/git/refs$", service.kill)
    service.start().deliver(world.comment(f"/write-prd {PATH} --anyway"))
    service.process.wait(60)
    service.launch()
    until(service.runs_ended)
    [reply] = world.replies()
    assert ("#2 has it" in reply, list(proposed(github)), len(claude.calls)) == (True, [PATH], 2)


def run(world, *arguments):
    return json.loads(world.terminal("write-prd", *arguments, "--json").stdout)


def test_a_terminal_asks_drafts_into_a_file_and_corrects_it(world, claude, tmp_path):
    (tmp_path / "shop.py").write_text("LISTS = []\n")
    for command in ("init -q", "add shop.py", "-c user.name=A -c user.email=a@a.example commit -qm Start"):
        subprocess.run(["git", *command.split()], check=True)
    scouting(claude)
    script.questions(claude, EXPIRY)
    assert run(world, PATH, script.IDEA)["result"] == snapshot(
        {
            "state": "asked",
            "questions": [
                {
                    "question": "Should a shared link expire?",
                    "why": "It changes what is built.",
                    "suggestion": "A link expires after 30 days.",
                }
            ],
            "draft": None,
            "statements": [],
            "changes": [],
            "path": "docs/prd.md",
            "pull": None,
            "notes": [],
        }
    )

    script.draft(claude, statement(EXPIRY["suggestion"], quote("answers", "1 yes"), question=1))
    result = run(world, script.IDEA, "--answers", "1 yes")["result"]
    assert result == snapshot(
        {
            "state": "drafted",
            "questions": [],
            "draft": """\
# Wish lists

## Requirements

- A link expires after 30 days.
  - <sub><kbd>asked</kbd> `question 1`: Should a shared link expire? (Suggested: A link expires after 30 days.)</sub>
  - <sub><kbd>said</kbd> `terminal`: “1 yes”</sub>
""",
            "statements": [
                {
                    "section": "Requirements",
                    "text": "A link expires after 30 days.",
                    "is_assumption": False,
                    "sources": [
                        {
                            "kind": "asked",
                            "name": "question 1",
                            "url": "",
                            "text": "Should a shared link expire? (Suggested: A link expires after 30 days.)",
                        },
                        {"kind": "said", "name": "terminal", "url": "", "text": "“1 yes”"},
                    ],
                }
            ],
            "changes": [],
            "path": "docs/prd.md",
            "pull": None,
            "notes": [],
        }
    )
    assert (tmp_path / PATH).read_text() == result["draft"]

    script.changes(claude, NAMED | {"asked_in": "typed"})
    assert run(world, PATH, "Name the list")["result"]["changes"] == snapshot(
        [{"kind": "added", "text": "A list has a name.", "was": ""}]
    )
    assert (tmp_path / PATH).read_text().startswith(result["draft"])


def test_a_terminal_outside_a_repository_says_that_it_keeps_no_questions(world, claude):
    script.questions(claude, EXPIRY)
    assert "in whole sentences" in world.terminal("write-prd", script.IDEA).stdout
    script.draft(claude, SAVE)
    printed = world.terminal("write-prd", script.IDEA, "--answers", "Links last a week.").stdout
    assert ("- A shopper can save a product." in printed, "<!--" in printed) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [((), "There is no idea"), (("notes.md", "An idea"), "exists"), (("/tmp/prd.md", "An idea"), "repository's root")],
)
def test_wrong_usage_in_a_terminal(world, tmp_path, arguments, error):
    (tmp_path / "notes.md").write_text("My notes\n")
    ended = world.terminal("write-prd", *arguments)
    assert (ended.exit_code, error in ended.stderr) == (2, True)
    assert (tmp_path / "notes.md").read_text() == "My notes\n"


def test_on_an_issue_from_a_terminal_what_was_typed_with_the_questions_is_not_lost(world, claude, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "maintainer-token")
    place = ("--repo", REPO, "--issue", "1")
    script.questions(claude, EXPIRY)
    run(world, "Lists must work offline", *place)
    offline = statement("A list works offline.", quote("earlier", "must work offline"))
    script.draft(claude, offline, statement(EXPIRY["suggestion"], quote("typed", "1 yes"), question=1))
    statements = run(world, "1 yes", *place)["result"]["statements"]
    assert [one["sources"][-1]["name"] for one in statements] == ["maintainer", "maintainer"]
    assert "the bot does not believe a draft in a person's comment" in world.replies()[-1]
