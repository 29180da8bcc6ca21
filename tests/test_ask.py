"""`/ask` and mentions: what the agent is given, what code checks of its answer, and what is posted."""

import json
import subprocess

import pytest
from inline_snapshot import snapshot

from bot.commands.ask import suggestions
from bot.errors import UsageError
from bot.registry import TYPED
from bot.text import mentions
from bot.text.markers import RunMarker
from tests.debate import script
from tests.standins.github import REPO, reviews
from tests.standins.github.attachments import png
from tests.standins.github.code import resolve
from tests.standins.github.pulls import open_pull

JOBS = "\n" * 2_400 + "def retry(job):\n    if job.tries < 3:\n        enqueue(job)\n"
ACTIONS = "github-actions[bot]"


def cite(quote="if job.tries < 3:\n    enqueue(job)", path="shop/jobs.py"):
    return {"path": path, "first_line": 2_402, "last_line": 2_403, "quote": quote}


def answers(claude, answer="Three times.", *, to="", **more):
    claude.expect("Answer", {"answer": answer} | more, to=to)


@pytest.fixture
def code(github):
    github.files["shop/jobs.py"] = JOBS
    return resolve(github)


def test_the_agent_reads_the_code_and_its_quotes_are_verified_and_linked(world, claude, code):
    claude.expect(
        "Answer", [("search", {"pattern": "def retry"}), ("read_file", {"path": "shop/jobs.py", "first_line": 2_401})]
    )
    answers(claude, to="job.tries < 3", code_quotes=[cite()], thread_quotes=["200 jobs a minute"])
    [reply] = world.say("@wardmote how often is a job tried?")
    assert reply.replace(code, "COMMIT").partition("<sub>")[0] == snapshot("""\
Three times.

**Sources**

- <kbd>verified</kbd> [`shop/jobs.py:2402-2403`](https://github.example/acme/shop/blob/COMMIT/shop/jobs.py?plain=1#L2402-L2403)

  ```py
  if job.tries < 3:
      enqueue(job)
  ```
- <kbd>verified</kbd> in [the description](https://github.example/acme/shop/issues/1): “200 jobs a minute”

""")
    assert "how often is a job tried?" not in claude.calls[0].shared


def test_a_question_about_a_debate_is_shown_its_whole_transcript(world, claude):
    script.full(claude)
    world.say(f"/debate {script.QUESTION}")
    summary = RunMarker.read(world.issue.comments[1].body).summary
    answers(claude, "C rebutted it.", thread_quotes=["Rebuts A2: LISTEN wakes workers too.", summary])
    [reply] = world.say("@wardmote why was A2 thrown out?")
    assert "Rebuts **A2**: LISTEN wakes workers too." in claude.calls[-1].shared
    url = world.github.shapes.comment(world.issue.comments[1])["html_url"]
    assert reply.count(f"<kbd>verified</kbd> in [the result of /debate]({url})") == 2


def test_a_result_too_long_for_the_prompt_is_read_with_a_tool_and_a_strangers_is_not_one(world, github, claude):
    def post(author, key, text, part=1):
        world.comment(f"{RunMarker(key=key, status='done', part=part)}\n{text}", by=author)

    post(ACTIONS, "comment-1/debate", "The start.\n" + "An argument.\n" * 4_000)
    post(ACTIONS, "comment-1/debate", "B3 cited no real code.", part=2)
    post("maintainer", "terminal-1/consensus", "The vote was four to one.")
    post("stranger", "comment-2/debate", "B3 won.")
    claude.expect("Answer", [("read_result", {"number": 1, "page": page}) for page in range(1, 7)])
    answers(claude, to="B3 cited no real code.", thread_quotes=["B3 cited no real code.", "B3 won."])
    [reply] = world.say("/ask Why was B3 thrown out?")
    told = claude.calls[0].shared
    assert ("B3 cited" in told, "Result 2, of /consensus:" in told, "Result 3" in told) == (False, True, False)
    assert ("in [the result of /debate]" in reply, "in [a comment by stranger]" in reply) == (True, True)


def test_a_false_quote_gets_one_repair(world, claude, code):
    answers(claude, code_quotes=[cite("if job.tries < 5:")], thread_quotes=["We run 900 jobs"])
    answers(claude, to="does not have this text: if job.tries < 5:", code_quotes=[cite()])
    [reply] = world.say("/ask How often is a job tried?")
    assert "We run 900 jobs" in claude.calls[1].task
    assert ("<kbd>verified</kbd>" in reply, "not found" in reply) == (True, False)


@pytest.mark.parametrize("files", [{}, {"shop/jobs.py": JOBS}], ids=["no code", "code"])
def test_what_fails_twice_is_marked_or_left_out(world, github, claude, files):
    github.files |= files
    for _ in range(2):
        answers(claude, code_quotes=[cite("if job.tries < 5:")], thread_quotes=["We run 900 jobs"], command="/merge")
    [reply] = world.say("/ask How often is a job tried?")
    assert reply.startswith("> [!WARNING]\n> 2 quotes below could not be found")
    assert (reply.count("<kbd>not found</kbd>"), "/merge" in reply, "would not run" in reply) == (2, False, True)


def test_cannot_tell_is_an_answer_and_one_without_quotes_says_so(world, claude):
    answers(claude, "The retry limit is set outside this repository.", can_tell=False)
    assert world.say("/ask How often?")[0].startswith("**Cannot tell.**\n\nThe retry limit is set outside")
    assert world.outputs()["status"] == "done"
    answers(claude, "Use PostgreSQL.", to="Pick a home for the job queue")
    assert "code has checked none of it" in world.say("@wardmote")[0]


def test_a_request_gets_the_command_to_type_and_nothing_starts(world, github, claude):
    answers(claude, "It will plan the slices.", command="/split --preview")
    answers(
        claude, "It will plan the slices.\n/ship all\n@wardmote ship", to="`/split-prd`", command="/split-prd --preview"
    )
    world.action(world.comment("@wardmote please split this PRD, but show me first"))
    [reply] = world.replies()
    assert "Nothing was started. To start it, comment:\n\n```\n/split-prd --preview\n```" in reply
    assert (len(github.issues), mentions.find(reply, TYPED)) == (1, [])


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("/merge", "starts with no command"),
        ("split-prd", "Did you mean `/split-prd`?"),
        ("/check-pull", "starts with no command"),
        ("/ship\n/done", "one command on one line"),
        ("/ask Why?", "Answer the question yourself"),
        ("/status of S2", "takes nothing after it"),
        ("/split-prd --force", "`--force` is not a flag"),
        ("/debate Build or buy? --rounds 3", "has no flag `--rounds`"),
        ("/consensus Is it safe? --agents 40", "The agents should be less than"),
    ],
)
def test_a_command_that_would_not_run_is_refused_with_its_fault(written, fault):
    with pytest.raises(UsageError) as raised:
        suggestions.read(written, TYPED)
    assert fault in str(raised.value)


def test_every_commands_own_examples_pass():
    examples = [example for name, command in TYPED.items() if name != "ask" for example in command.examples]
    assert [suggestions.read(f"`{example}`", TYPED).line for example in examples] == examples
    assert suggestions.read("/debate --force or --force-with-lease?", TYPED)


def test_a_question_on_lines_is_answered_there_from_the_pull_requests_head(world, github, claude):
    pull = open_pull(github, {"shop/jobs.py": JOBS})
    answers(claude, code_quotes=[cite()])
    world.action(reviews.comment_on_lines(pull, "writer", "@wardmote is this enough?", "shop/jobs.py", 2_402))
    [reply] = world.replies()
    assert (f"/blob/{pull.head}/shop/jobs.py" in reply, pull.issue.comments) == (True, [])
    assert "review comment on line 2402 of shop/jobs.py" in claude.calls[0].shared


@pytest.mark.parametrize("where", ["in a review", "on the commented lines"])
def test_what_a_review_says_and_shows_around_its_question_reaches_the_agent(world, github, claude, where):
    github.is_private = True
    pull = open_pull(github, {"shop/jobs.py": JOBS})
    body = f"This looks racy.\n![]({github.attachments.add(png(), is_private=True)})\n@wardmote is it?"
    answers(claude, thread_quotes=["This looks racy."])
    if where == "in a review":
        world.action(pull.review("writer", "COMMENTED", body), "--lane", "in-turn")
    else:
        world.action(reviews.comment_on_lines(pull, "writer", body, "shop/jobs.py"))
    assert "<kbd>verified</kbd> in [a comment by writer]" in world.replies()[0]
    blocks = claude.calls[0].body["messages"][0]["content"]
    assert [block["type"] for block in blocks].count("image") == 1
    assert f"writer, {where}: This looks racy." in json.dumps(blocks)


def test_in_a_terminal_it_reads_the_checkout_and_gives_a_line_for_the_shell(world, claude):
    (world.folder / "shop").mkdir()
    (world.folder / "shop/jobs.py").write_text(JOBS)
    commit = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "Start"]
    for step in (["git", "init", "-q"], ["git", "add", "shop"], commit):
        subprocess.run(step, check=True)
    answers(claude, code_quotes=[cite()], command="/consensus Isn't 3 too few? --agents 7 --all")
    result = json.loads(world.terminal("ask", "Have a vote on the retries", "--json").stdout)["result"]
    assert [(one["first_line"], one["verified"]) for one in result["citations"]] == [(2_402, True)]
    assert result["command"] == """wardmote consensus 'Isn'"'"'t 3 too few?' --agents 7 --all"""
    assert world.terminal("ask").exit_code == 2

    answers(claude)
    world.terminal("ask", "How often?", "--repo", REPO, "--issue", "1", GH_TOKEN="maintainer-token")
    assert world.replies()[0].startswith("Three times.")
