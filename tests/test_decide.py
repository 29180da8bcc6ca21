import re
from datetime import date

import pytest
from inline_snapshot import snapshot

from bot.commands.decide import rules
from bot.formats import decisions
from bot.text.markers import PullMarker, Ruling
from tests.debate import script
from tests.debate.test_agreement import PLANS
from tests.split_prd import script as splitting
from tests.standins.github import REPO, checks
from tests.standins.github.pulls import open_pull, open_pulls
from tests.standins.loopback import until

FOLDER = "docs/decisions"
MINUTE = {
    "follows_the_recommendation": False,
    "decision": "Move the queue to Redis, which closes #1.",
    "known_costs": ["Jobs need an outbox."],
    "reverse_when": "Nobody can run Redis.",
}


@pytest.fixture
def debated(world, claude, github):
    github.files |= {f"{FOLDER}/0006-use-python.md": "# Python\n", f"{FOLDER}/README.md": "Records\n"}
    script.full(claude)
    world.say(f"/debate {script.QUESTION} --no-code")
    return world


def decide(world, typed="/decide", **more):
    world.action(world.comment(typed, **more))
    [reply, *_] = world.replies()
    return re.sub(r"-\d{10}", "-N", reply)


def proposed(github, pull=None):
    [pull] = [pull] if pull else open_pulls(github)
    [entry] = pull.entries()
    text = github.commits[pull.head].files[entry["filename"]]
    return entry["filename"], re.sub(r"-\d{10}", "-N", text).replace(github.timestamp()[:10], "TODAY")


def test_a_debate_becomes_the_next_record_with_no_model_call(debated, github):
    before = dict(github.files)
    assert decide(debated) == snapshot("""\
**Decision:** Keep the queue in PostgreSQL.

#2 adds the record, `docs/decisions/0007-keep-the-queue-in-postgresql.md`. Merge it to make it count.\
""")
    assert proposed(github) == snapshot(
        (
            "docs/decisions/0007-keep-the-queue-in-postgresql.md",
            """\
# 0007. Keep the queue in PostgreSQL

- Status: accepted
- Date: TODAY
- Decided by: `writer`
- Debate: <https://github.example/acme/shop/issues/1#issuecomment-N>

## Context

Should the job queue live in PostgreSQL or in Redis?

This came up in [Pick a home for the job queue](https://github.example/acme/shop/issues/1). \
The options were: Redis; PostgreSQL; A library on PostgreSQL.

## Decision

Keep the queue in PostgreSQL.

- A job and its data commit together.

## Known costs

- The queue competes with orders for the database.

## Still open

- Whether to use a library.

  *Would be settled by:* Whether jobs need retries.

## When to reverse it

Load passes a thousand jobs a second.
""",
        )
    )
    [pull] = open_pulls(github)
    assert (pull.issue.title, re.sub(r"-\d{10}", "-N", pull.issue.body)) == snapshot(
        (
            "Decision 0007: Keep the queue in PostgreSQL",
            """\
<!-- wardmote:pull:1 {"asked_by":"writer","files":["docs/decisions/0007-keep-the-queue-in-postgresql.md"]} -->
Records [the debate](https://github.example/acme/shop/issues/1#issuecomment-N) in #1, as `writer` asked.

**Decision:** Keep the queue in PostgreSQL.

Once `docs/decisions/0007-keep-the-queue-in-postgresql.md` is merged, later debates and splits are shown it.\
""",
        )
    )
    assert github.files == before
    assert [run["conclusion"] for run in checks.own(github, pull.head)] == ["success"]


def test_a_note_that_overrules_the_debate_revises_the_same_pull_request(debated, github, claude):
    decide(debated)
    claude.expect("Minute", MINUTE)
    assert "going against the debate's recommendation" in decide(debated, "/decide Redis after all, says @ada")
    assert proposed(github) == snapshot(
        (
            "docs/decisions/0007-move-the-queue-to-redis-which-closes-1.md",
            """\
# 0007. Move the queue to Redis, which clos\u2060es #1

- Status: accepted
- Date: TODAY
- Decided by: `writer`
- Debate: <https://github.example/acme/shop/issues/1#issuecomment-N>

## Context

Should the job queue live in PostgreSQL or in Redis?

This came up in [Pick a home for the job queue](https://github.example/acme/shop/issues/1). \
The options were: Redis; PostgreSQL; A library on PostgreSQL.

## Decision

Move the queue to Redis, which clos\u2060es #1.

`writer` decided it in these words, which prevail:

> Redis after all, says @\u2060ada

The debate had recommended otherwise: Keep the queue in PostgreSQL.

## Known costs

- Jobs need an outbox.

## When to reverse it

Nobody can run Redis.
""",
        )
    )
    [pull] = open_pulls(github)
    assert "closes #1" not in pull.issue.title + pull.issue.body + github.commits[pull.head].message


def test_the_branch_takes_the_prefix_and_an_open_pull_request_keeps_its_own(debated, github):
    for prefix in ("feature/", "bot-"):
        github.files[".github/wardmote.yml"] = f"branch_prefix: {prefix}"
        decide(debated)
    [pull] = open_pulls(github)
    assert pull.branch.startswith("feature/decision-1-")


def test_a_record_under_git_lfs_is_not_committed(debated, github):
    github.files[".gitattributes"] = "*.md filter=lfs\n"
    assert ("LFS" in decide(debated), github.branches) == (True, {})


def test_a_note_that_agrees_is_quoted_and_changes_nothing_else(debated, github, claude):
    claude.expect("Minute", MINUTE | {"follows_the_recommendation": True, "decision": "Keep the queue in PostgreSQL"})
    assert "leaving the recommendation as it is" in decide(debated, "/decide Look again in May")
    _, text = proposed(github)
    assert "> Look again in May" in text
    assert "outbox" not in text
    assert "had recommended" not in text


def test_an_amendment_is_part_of_the_decision_and_of_its_title(debated, github, claude):
    amended = "Keep the queue in PostgreSQL, with a library, and add a flag that turns it off."
    minute = {"decision": amended, "decision_title": "Queue in PostgreSQL, behind a flag", "settles": [1, 9]}
    claude.expect("Minute", MINUTE | {"follows_the_recommendation": True} | minute)
    reply = decide(debated, "/decide Agreed, with a library, but also add a flag to turn it off")
    assert reply.startswith(f"**Decision:** {amended}\n\nYour note was read as amending")
    path, text = proposed(github)
    assert path == f"{FOLDER}/0007-queue-in-postgresql-behind-a-flag.md"
    assert text.partition("## Decision")[2] == snapshot("""\


Keep the queue in PostgreSQL, with a library, and add a flag that turns it off.

`writer` decided it in these words, which prevail:

> Agreed, with a library, but also add a flag to turn it off

The debate had recommended this, without the amendment: Keep the queue in PostgreSQL.

The debate's reasons:

- A job and its data commit together.

## Known costs

The debate found these, and did not weigh the amendment.

- The queue competes with orders for the database.

## When to reverse it

Load passes a thousand jobs a second.
""")
    assert "> Agreed, with a library, but also add a flag" in open_pulls(github)[0].issue.body
    assert "1. Whether to use a library." in claude.calls[-1].shared


def test_of_a_settled_choice_no_debaters_plan_is_recorded_as_decided(world, github, claude):
    script.openings(claude, **PLANS)
    world.say("/debate Should jobs be retried?")
    github.files["README.md"] = "A shop\n"
    minute = {"follows_the_recommendation": True, "decision": PLANS["A"]["position"], "decision_title": "Retry jobs"}
    claude.expect("Minute", MINUTE | minute)
    decide(world)
    _, text = proposed(github)
    assert text.startswith("# 0001. Retry jobs\n")
    assert "## Decision\n\nShould jobs be retried? — Yes\n\n## Known costs" in text
    assert f"- One proposal for how, which was not agreed: {PLANS['A']['position']}" in text


@pytest.mark.parametrize(
    ("ruling", "title", "is_complete"),
    [
        ({"recommendation": "Keep it."}, "Keep it", True),
        ({"recommendation": "Keep it, " * 20, "title": "Keep the queue."}, "Keep the queue", True),
        ({"recommendation": "Keep it, " * 20}, "A model's title", False),
    ],
)
def test_a_long_recommendation_is_never_cut_into_a_title(ruling, title, is_complete):
    known = Ruling(question="Keep it?", reverse_when="It breaks.", **ruling)
    minute = rules.Minute(**MINUTE, decision_title="A model's title")
    decision = rules.Decision(ruling=known) if is_complete else rules.decided(known, minute, has_note=False)
    assert (decision.title, rules.is_complete(known)) == (title, is_complete)


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        (["doc/adr/0001-a.md", "doc/adr/0002-b.md"], "doc/adr/0003-keep-the-queue-in-postgresql.md"),
        (["docs/adr/accepted/ADR-004_a.md"], "docs/adr/ADR-005_keep_the_queue_in_postgresql.md"),
        (["adr/tabs.md", "adr/keep-the-queue-in-postgresql.md"], "adr/keep-the-queue-in-postgresql-2.md"),
    ],
)
def test_the_record_joins_the_existing_folder_in_its_style(world, github, claude, existing, expected):
    github.files |= dict.fromkeys(existing, "# A record\n")
    script.full(claude)
    world.say(f"/debate {script.QUESTION} --no-code")
    decide(world)
    decide(world)
    assert proposed(github)[0] == expected


@pytest.mark.parametrize("how", ["commit", "amend"])
def test_a_persons_commit_is_never_overwritten(debated, github, claude, how):
    decide(debated)
    [pull], (path, _) = open_pulls(github), proposed(github)
    own = github.commits[pull.head]
    if how == "amend":
        pull.push({path: "Mine\n"}, own.message, onto=own.parent)
    else:
        pull.push({path: "Mine\n"})
    claude.expect("Minute", MINUTE)
    assert "Someone has committed to" in decide(debated, "/decide Redis")
    assert proposed(github)[1] == "Mine\n"


def test_two_open_decisions_get_two_numbers_and_a_merged_one_is_not_made_again(debated, github, claude):
    decide(debated)
    other = github.open_issue("Tabs or spaces")
    script.full(claude)
    debated.say("/debate --no-code", on=other)
    decide(debated, on=other)
    first, second = open_pulls(github)
    assert [proposed(github, pull)[0][15:19] for pull in (first, second)] == ["0007", "0008"]
    first.merge()
    assert "#2 has recorded that debate" in decide(debated)


def test_an_author_is_asked_about_once_and_a_strangers_marker_is_not_read(debated, github, monkeypatch):
    for number in (7, 8, 9):
        marker = PullMarker(asked_by="a", files=(f"{FOLDER}/000{number}-a.md",))
        open_pull(github, {f"{number}.txt": "a"}, f"A stranger's\n\n{marker}", author="stranger")
    read, reader = [], PullMarker.read
    monkeypatch.setattr(PullMarker, "read", lambda body: read.append(body) or reader(body))
    assert "0007-keep-the-queue" in decide(debated)
    assert len(github.requests("GET", "/collaborators/stranger/permission$")) == 1
    assert not any("A stranger's" in body for body in read)


@pytest.mark.parametrize("path", ["git/trees", "git/commits", "git/refs", "pulls"])
def test_a_lost_answer_gives_one_commit_and_one_pull_request(debated, github, path):
    github.fail("POST", f"/{path}$", 502, stored=True)
    assert "#2 adds the record" in decide(debated)
    [pull] = open_pulls(github)
    assert github.commits[github.commits[pull.head].parent].parent is None


def test_the_app_resumes_after_a_kill_and_leaves_the_check_to_its_webhook(debated, github, service):
    github.on("POST", "/git/refs$", service.kill)
    service.start().deliver(debated.comment("/decide"))
    until(lambda: service.process.poll() is not None)
    service.start()
    until(service.runs_ended)
    assert "#2 adds the record" in debated.replies()[0]
    assert (len(open_pulls(github)), github.check_runs) == (1, [])


def test_where_actions_may_not_open_pull_requests_the_branch_is_kept_and_linked(debated, github):
    github.actions_may_open_pulls = False
    assert "[Open it yourself](https://github.example/acme/shop/compare/wardmote/decision-1-N?expand=1)" in decide(
        debated
    )
    assert len(github.branches) == 1


def test_without_permission_to_push_the_reply_says_which(debated, github):
    holder = github.tokens["workflow-token"]
    holder.permissions = holder.permissions | {"contents": "read"}
    assert "`contents: write`" in decide(debated)


def test_a_debate_that_kept_only_its_summary_is_recorded_from_a_terminal(debated, github, claude):
    reply = debated.issue.comments[-1]
    reply.body = re.sub(r"<!-- wardmote:debate:.*\n", "", reply.body)
    github.files[".github/wardmote.yml"] = "decide: {folder: ./adr/}"
    claude.expect("Minute", MINUTE)
    result = debated.terminal("decide", "--repo", REPO, "--issue", "1", GH_TOKEN="maintainer-token")
    assert (result.exit_code, len(debated.replies())) == (0, 2)
    path, text = proposed(github)
    assert path == "adr/0001-keep-the-queue-in-postgresql.md"
    assert script.QUESTION in text
    assert "Decided by: `maintainer`" in text


def test_without_a_debate_it_says_to_hold_one(world):
    assert "Hold one first" in world.say("/decide")[0]


def test_a_split_is_shown_the_records_and_says_where_it_conflicts(world, claude, github):
    world.issue.body = splitting.PRD
    github.files[path := f"{FOLDER}/0001-no-email.md"] = "# 1. We send no email\n"
    claude.expect("Report", {"brief": "Empty.", "conflicts": [{"path": path, "how": "It sends email."}]})
    splitting.good(claude)
    assert f"The PRD conflicts with the decision in `{path}`. It sends email." in world.say("/split-prd --preview")[0]
    assert "We send no email" in claude.calls[1].shared
    world.replies()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([], "0001-use-café.md"),
        (["0000-template.md", "README.md", "logo2.png"], "0001-use-café.md"),
        (["009-a.md", "010-b.rst", "002-c.md"], "011-use-café.md"),
        (["0002-b.md", "k8s-notes.md"], "0003-use-café.md"),
        (["0007-a.md", "2024-roadmap.md", "9999-template.md"], "0008-use-café.md"),
        (["0003-a.mdx", "0004-a-folder"], "0005-use-café.md"),
        (["9-a.md", "10-b.md"], "11-use-café.md"),
        (["ADR-007_x.MD"], "ADR-008_use_café.md"),
        (["README.md", "tabs.md", "one-database.md"], "use-café.md"),
        (["adr12.md"], "adr13-use-café.md"),
        (["20260105-a.md"], "20261225-use-café.md"),
        (["2026-01-05-a.md"], "2026-12-25-use-café.md"),
    ],
)
def test_the_next_name_follows_the_repositorys_numbering(names, expected):
    assert decisions.next_name(names, date(2026, 12, 25)).titled("Use ../Café!") == expected


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Don't retry in the core, but add --no-retry", "dont-retry-in-the-core-but-add-no-retry"),
        ("Postpone " * 9, "-".join(["postpone"] * 6)),
        ("队" * 99, "队" * 60),
    ],
)
def test_a_files_name_keeps_whole_words_of_its_title(title, slug):
    assert decisions.Name().titled(title) == f"0000-{slug}.md"


def test_a_shortened_record_keeps_its_status():
    record = (
        "---\nstatus: superseded by 0009\n---\n# Redis\n\n## Context\n" + "Long. " * 500 + "\n## Decision\nRedis.\n"
    )
    assert "status: superseded by 0009\n# Redis\n## Decision" in decisions.for_agents({"1.md": record}, 200)[0]


def test_a_title_is_plain_text_and_an_earlier_open_record_is_named(debated, github, claude):
    decide(debated)
    script.openings(claude)
    script.defences(claude)
    script.ending(claude, recommendation="Return Result<T> everywhere.")
    debated.say("/debate --no-code")
    assert "still proposed in #2" in decide(debated)
    assert github.issues[3].title == "Decision 0008: Return Result<T> everywhere"


def test_long_records_are_cut_to_their_decisions_and_the_rest_are_counted():
    record = "# Title\n\n## Status\nAccepted\n\n## Context\n" + "Long. " * 500 + "\n\n## Decision\nDo it.\n"
    shown, unread = decisions.for_agents({f"{number}.md": record for number in range(5)}, 360)
    assert (shown.count("# Title\n## Status\nAccepted\n## Decision\nDo it."), unread) == (3, 2)
