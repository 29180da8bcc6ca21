"""What the agent is told: how the base stands, the guides, the work so far, and the answer to its question."""

import re

import pytest

from bot.commands.ship.description import section
from tests.ship.conftest import (
    CART,
    CONFIG,
    FINISH,
    GIVE_UP,
    HONEST,
    PYTEST,
    RED,
    TAXED,
    TEST_TAX,
    UNDERSTOOD,
    bash,
    write,
)
from tests.standins.github import checks, jobs
from tests.standins.github.git import Link
from tests.standins.loopback import Reply, until


def guides_in(text):
    return re.findall(r"(?s)<guide>\n(.*?)\n</guide>", text)


def test_the_guides_come_once_each_with_what_they_import_from_inside_the_repository(shop):
    (outside := shop.world.folder / "outside.md").write_text("Not the repository's")
    shop.github.files |= {
        "CLAUDE.md": Link("AGENTS.md"),
        ".claude/CLAUDE.md": "\ufeffRead @../docs/a.md,\r\n@../.env, @../docs/out.md and @~/mine.md.\r\n",
        "docs/a.md": "A, then @b.md",
        "docs/b.md": "B, then @a.md, but not `@c.md`",
        "docs/c.md": "C",
        "docs/out.md": Link(str(outside)),
        ".env": "COLOUR=teal",
    }
    shop.turns(GIVE_UP)
    reply = shop.ship()
    assert guides_in(shop.claude.calls[0].shared) == [
        "Prices are in cents.",
        "Read @../docs/a.md,\n@../.env, @../docs/out.md and @~/mine.md.",
        "A, then @b.md",
        "B, then @a.md, but not `@c.md`",
    ]
    for said in ("not given `.env`", "not given `docs/out.md`", "`~/mine.md`, which is outside the repository"):
        assert said in reply


def test_a_folders_guide_comes_once_when_the_task_names_its_file_or_the_agent_first_works_there(shop):
    folders = ("shop", "read", "shell", "edited", "other")
    shop.github.files |= {f"{folder}/AGENTS.md": f"For {folder}" for folder in folders}
    shop.github.files |= {"read/deep/CLAUDE.md": "For deep", "read/deep/x.txt": "x", "shell/x.txt": "x"}
    shop.issue.body += "\n\n## Notes\nThe sum is in cart.py."
    read = ("read_file", {"path": "read/deep/x.txt"})
    shop.turns(
        [read, ("read_file", {"path": "shop/cart.py"}), ("list_files", {"path": "other"})],
        [read, bash("cat ./shell/x.txt")],
        [bash("touch $(echo edi)ted/new")],
        GIVE_UP,
    )
    shop.ship()
    assert list(map(guides_in, [shop.claude.calls[0].shared, *shop.told()])) == [
        ["Prices are in cents.", "For shop"],
        ["For read", "For deep"],
        ["For shell"],
        ["For edited"],
    ]


def test_a_guide_that_is_too_long_is_cut_at_a_line_and_both_the_agent_and_the_reply_say_so(shop):
    shop.github.files |= {"AGENTS.md": "Keep this rule in mind.\n" * 5_000, "CLAUDE.md": "Be brief."}
    shop.turns(GIVE_UP)
    assert "was given only the start of `AGENTS.md`." in shop.ship()
    long, short = guides_in(task := shop.claude.calls[0].shared)
    assert (set(long.split("\n")), short) == ({"Keep this rule in mind."}, "Be brief.")
    assert "AGENTS.md (only its start" in task


def test_the_run_after_a_question_has_the_question_the_answer_and_the_diff_so_far(shop):
    question = "Is the rate a fifth or a tenth? " + "It matters. " * 60 + "I would take a fifth."
    shop.turns([UNDERSTOOD, write("tests/test_tax.py", TEST_TAX), ("ask", {"question": question}), bash("touch late")])
    assert shop.ship().startswith(f"**`/ship` has a question:**\n\n{question}")
    assert "late" not in shop.files()

    shop.turns([UNDERSTOOD, RED, write("shop/cart.py", TAXED), FINISH])
    assert shop.ship("/ship Twenty percent").startswith("**Opened #3:**")
    task = shop.claude.calls[1].shared
    for part in (question, "<request>\nTwenty percent", "=== tests/test_tax.py (new)\n1 + from shop import cart"):
        assert part in task


def test_a_revision_sees_the_diff_so_far_and_the_end_of_each_log_in_whole_plain_lines(opened):
    pull, github = opened.pull, opened.github
    pull.push({"data.txt": "A line of data\n" * 10_000, ".env": "COLOUR=teal\n"})
    pull.issue.body += "\n\n" + section("1 passed\n\nin 0.1s").replace("\n\nin", "\nMind the rate.\n\nin")
    checks.job(github, pull.head, "lint", "failure")
    log = "".join(f"2026-01-01T00:00:00.0Z \x1b[31mE{number:04} is wrong\x1b[0m\n" for number in range(2_000))
    github.archives[f"/codeload/log-{github.check_runs[-1]['id']}"] = Reply(body=log.encode())
    opened.turns(GIVE_UP)
    assert "room for only part of the diff so far" in opened.ship("/ship", pull.issue)
    task = opened.claude.calls[0].shared
    assert " -     return sum(prices)\n" in task
    assert "+ A line of data\n[The rest of this file's diff is left out.]" in task
    assert [part in task for part in ("teal", "1 passed", "<!--", "Mind the rate.")] == [False, False, False, True]
    assert "Nobody has added anything: mend what failed." in task
    *lines, last = re.search(r"(?s)=== lint\n(.*)\n</failures>", task)[1].split("\n")
    assert (last, all(re.fullmatch(r"E\d{4} is wrong", line) for line in lines)) == ("E1999 is wrong", True)


@pytest.mark.parametrize(
    ("verify", "cause", "key"),
    [
        ("{test: no-such-runner}", "`no-such-runner` is missing", "`verify.setup`"),
        (f"{{test: {PYTEST} -k nothing}}", "runs no test on the base", "Change `verify.test`"),
        (f"{{test: {PYTEST}, setup: exit 1}}", "`verify.setup` failed", "Change `verify.setup`"),
    ],
)
def test_a_broken_set_up_costs_nothing_changes_no_label_and_names_the_cause_and_the_key(shop, verify, cause, key):
    shop.github.files[CONFIG] = f"verify: {verify}"
    reply = shop.ship()
    assert (cause in reply, key in reply) == (True, True)
    assert (shop.claude.calls, shop.issue.labels, shop.github.branches) == ([], ["afk"], {})


def test_the_app_tells_of_a_set_up_that_its_job_found_broken(shop, service):
    shop.github.files |= {jobs.PATH: "on: workflow_dispatch", "shop/__init__.py": "import no_such_package\n"}
    service.start().deliver(shop.world.comment("/ship", on=shop.issue))
    until(service.runs_ended)
    shop.replies()
    report = shop.run_job()
    service.deliver(jobs.finish(shop.github, shop.run, report))
    until(lambda: service.runs_ended() >= 2)
    [reply] = shop.replies()
    assert "the module `no_such_package` is missing. Install what is missing with `verify.setup`" in reply
    assert (shop.claude.calls, shop.issue.labels) == ([], ["afk"])


def test_the_agent_is_told_of_a_test_that_already_fails_which_is_neither_its_red_nor_its_fault(shop):
    shop.github.files["tests/test_old.py"] = "def test_long_broken():\n    assert 1 == 2\n"
    passing = write("tests/test_tax.py", "def test_passes():\n    assert sum([1]) == 1\n")
    shop.turns([UNDERSTOOD, passing, RED], *HONEST)
    assert shop.ship().startswith("**Opened #3:**")
    assert re.search(r"already fail on the base.*\n<tests>\n.*test_long_broken\n</tests>", shop.claude.calls[0].shared)
    assert "Not red" in shop.told()[0]
    assert "test_long_broken" in shop.pull.issue.body.partition("<details>")[0]


def test_a_task_to_mend_a_failing_test_needs_no_new_one(shop):
    shop.github.files["tests/test_tax.py"] = TEST_TAX
    other_logic = write("shop/cart.py", CART.replace("sum(prices)", "max(sum(prices), 0)"))
    shop.turns([UNDERSTOOD, other_logic, FINISH], HONEST[1])
    assert shop.ship().startswith("**Opened #3:**")
    assert "Logic changed, and no test was added or changed." in shop.told()[0]


def test_red_names_each_failing_test_and_runs_without_the_agents_stub(shop):
    stub = write("shop/cart.py", TAXED.replace("6 if", "5 if"))
    shop.turns([UNDERSTOOD, write("tests/test_tax.py", TEST_TAX), stub, RED], GIVE_UP)
    shop.ship()
    verdict, failing, *_ = shop.claude.calls[1].results[-1].split("\n")
    assert verdict.startswith("Red: on the old code, a new test raises an error.")
    assert re.fullmatch(r"- .*test_total_has_tax: TypeError: .*unexpected keyword argument 'taxed'", failing)
