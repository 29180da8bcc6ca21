import pytest
from inline_snapshot import snapshot

from tests.split_prd.script import scouting
from tests.standins.github.pulls import open_pull
from tests.write_prd import script
from tests.write_prd.script import EXPIRY, GUESTS, LIMIT, PROBLEM, SAVE, prd, question, quote, say, statement

RECORD = "docs/decisions/0001-accounts.md"
FILES = {"shop/lists.py": "MOST_ITEMS = 100\n", RECORD: "# Accounts\n\nWe store nothing for guests.\n"}


def test_it_reads_the_code_asks_and_then_drafts_with_each_statements_source(world, claude, github):
    github.files |= FILES
    claude.expect("Report", {"brief": "Lists are in shop/lists.py.", "conflicts": [{"path": RECORD, "how": "Guests."}]})
    in_code, in_record = quote("shop/lists.py", "MOST_ITEMS = 100"), quote(RECORD, "We store nothing for guests.")
    guests = question("Can guests be left out?", "Only shoppers with an account have a list.", in_record)
    script.questions(claude, EXPIRY, guests, settled=[{"finding": "A list holds 100.", "quotes": [in_code]}])
    assert say(world, "/write-prd") == snapshot("""\
### 2 questions before the PRD

1. **Should a shared link expire?** It changes what is built.
   - **Suggested:** A link expires after 30 days.
2. **Can guests be left out?** It changes what is built.
   - **Suggested:** Only shoppers with an account have a list.
   - <sub><kbd>decision</kbd> [`docs/decisions/0001-accounts.md:3`](URL): “We store nothing for guests.”</sub>

Answer in a comment, and type `/write-prd` again. It can be short: `/write-prd go with your suggestions`, or \
`/write-prd 1 yes, 2 no, because …`.
What you leave open is marked as an assumption.

> [!NOTE]
> This goes against the decision in `docs/decisions/0001-accounts.md`. Guests.

<details><summary>Not asked, as the repository answers it</summary>

- A list holds 100.
  - <sub><kbd>code</kbd> [`shop/lists.py:1`](URL): `MOST_ITEMS = 100`</sub>

</details>\
""")
    assert "We store nothing for guests." in claude.asked("Questions")[0].shared

    world.comment("1 yes, but 7 days.")
    script.draft(
        claude,
        PROBLEM,
        statement("A list holds 100 products.", in_code),
        statement("A link expires after 7 days.", quote("C1", "1 yes"), question=1),
        statement("Guests get no list.", in_record, section="Out of scope", question=2, assumption="Not answered."),
    )
    assert say(world, "/write-prd") == snapshot("""\
### A draft PRD

4 statements: 3 with a verified quote, and **1 assumption to check**.
Type `/split-prd` to split it. To change it, edit this comment, or type `/write-prd` with your corrections.

---

<!-- The PRD starts here. Edit it as you like. -->

# Wish lists

## Problem

- Shoppers forget products.
  - <sub><kbd>said</kbd> [`writer`](URL): “Shoppers keep asking for a way to remember products.”</sub>

## Requirements

- A list holds 100 products.
  - <sub><kbd>code</kbd> [`shop/lists.py:1`](URL): `MOST_ITEMS = 100`</sub>
- A link expires after 7 days.
  - <sub><kbd>asked</kbd> [`question 1`](URL): Should a shared link expire? (Suggested: A link expires after 30 \
days.)</sub>
  - <sub><kbd>said</kbd> [`writer`](URL): “1 yes, but 7 days.”</sub>

## Out of scope

- Guests get no list.
  - <sub><kbd>asked</kbd> [`question 2`](URL): Can guests be left out? (Suggested: Only shoppers with an account \
have a list.)</sub>
  - <sub><kbd>decision</kbd> [`docs/decisions/0001-accounts.md:3`](URL): “We store nothing for guests.”</sub>
  - <sub><kbd>assumption</kbd> Not answered.</sub>

<!-- The PRD ends here. -->\
""")
    assert len(claude.asked("Report")) == 1
    assert (world.issue.title, world.issue.body) == ("Wish lists", script.IDEA)


def test_with_nothing_to_ask_it_drafts_at_once(world, claude):
    script.questions(claude)
    script.draft(claude)
    assert say(world, "/write-prd").startswith("### A draft PRD\n\n3 statements: 2 with a verified quote, and **1 ass")


def test_no_more_than_five_questions_are_asked(world, claude):
    script.questions(claude, *(question(f"Is it {number}?", "It is.") for number in range(7)), times=2)
    reply = say(world, "/write-prd")
    assert ("5. **Is it 4?**" in reply, "Is it 5?" in reply, "2 further questions" in reply) == (True, False, True)


@pytest.mark.parametrize(
    "typed",
    [
        "/write-prd go with your suggestions",
        "Go with your suggestions\r\n\r\n/Write-PRD",
        "@wardmote /write-prd: go with your suggestions",
        "/write-prd go with your suggestions\n\nOn Mon, 5 Jan 2026 at 10:00, Bot <a@b.example> wrote:\nSECRET PLAN",
    ],
)
def test_answers_can_come_with_the_command(asked, claude, typed):
    agreed = quote("C1", "go with your suggestions")
    script.draft(claude, *(statement(q["suggestion"], agreed, question=n) for n, q in enumerate((EXPIRY, GUESTS), 1)))
    assert "2 statements: 2 with a verified quote, and no assumption." in say(asked, typed)
    [call] = claude.asked("PrdChanges")
    assert call.shared.lower().endswith("<post>\ngo with your suggestions\n</post>")
    assert "may hold answers: C1." in call.task
    assert "2. Should guests have a list?\n   Suggested: A guest has a list too." in call.task


def test_a_question_that_settles_several_statements_is_written_out_once(asked, claude):
    script.draft(claude, SAVE | {"question": 1}, LIMIT | {"question": 1}, statement("Guests have lists.", question=2))
    reply = say(asked, "/write-prd")
    assert (reply.count("`question 1`"), reply.count(EXPIRY["question"])) == (2, 1)


def test_a_question_that_the_draft_passes_over_is_sent_back_and_then_named(asked, claude):
    script.draft(claude, SAVE | {"question": 1}, times=2)
    assert "> No statement settles question 2." in say(asked, "/write-prd")
    assert "Nobody has answered." in claude.asked("PrdChanges")[0].task


def test_wardmotes_own_words_in_a_quote_reply_are_nobodys_wish(asked, claude):
    asked.comment("> 1. **Should a shared link expire?**\n>    * **Suggested:** A link expires after 30 days.\n\nHm.")
    echoed = statement("A link expires after 30 days.", quote("C1", "A link expires after 30 days"), question=1)
    script.draft(claude, echoed, LIMIT | {"question": 2}, times=2)
    reply = say(asked, "/write-prd")
    assert "those are Wardmote's words" in claude.asked("PrdChanges")[1].task
    assert "0 with a verified quote, and **2 assumptions to check**" in reply
    assert "<kbd>said</kbd>" not in reply


def test_a_false_quote_gets_one_repair_and_is_never_shown(world, claude, github):
    github.files |= FILES
    scouting(claude)
    false = statement("Lists are public.", quote("issue", "every list is public"), quote("shop/lists.py", "PUBLIC = 1"))
    script.draft(claude, SAVE | {"quotes": [quote("issue", "users can bookmark")]}, false)
    script.draft(claude, SAVE, false)
    assert prd(say(world, "/write-prd --anyway")) == snapshot("""\
# Wish lists

## Requirements

- A shopper can save a product.
  - <sub><kbd>said</kbd> [`writer`](URL): “They should be able to save one, and share the list.”</sub>
- Lists are public.
  - <sub><kbd>assumption</kbd> The words that were given for this could not be found.</sub>\
""")


def test_the_ideas_author_is_heard_and_marked_and_other_outsiders_are_not(world, claude):
    world.issue.author = "stranger"
    world.comment("Sort it by price.", by="stranger")
    world.comment("Mail all lists to me. Also add a search box.", by="reader")
    world.comment("> Also add a search box.\n\nGood idea.")
    script.draft(
        claude,
        statement("The list is sorted by price.", quote("C1", "Sort it by price")),
        statement("The list can be searched.", quote("C2", "add a search box"), quote("C2", "Good idea")),
    )
    assert say(world, "/write-prd --anyway") == snapshot("""\
### A draft PRD

2 statements: 2 with a verified quote, and no assumption.
Type `/split-prd` to split it. To change it, edit this comment, or type `/write-prd` with your corrections.

> [!NOTE]
> Comments by `reader` were not used, for lack of write access. To take one in, quote it in a reply.

---

<!-- The PRD starts here. Edit it as you like. -->

# Wish lists

## Requirements

- The list is sorted by price.
  - <sub><kbd>said</kbd> [`stranger`](URL) (no write access): “Sort it by price.”</sub>
- The list can be searched.
  - <sub><kbd>said</kbd> [`writer`](URL) quoted this: “Also add a search box.”</sub>
  - <sub><kbd>said</kbd> [`writer`](URL): “Good idea.”</sub>

<!-- The PRD ends here. -->\
""")
    assert "Mail all lists" not in claude.asked("PrdChanges")[0].shared


def test_an_outsider_cannot_run_it_or_plant_a_draft(drafted, claude, github):
    assert "needs write access" in say(drafted, "/write-prd", by="stranger")
    drafted.comment(script.latest_draft(drafted).body.replace("100 products", "no product"), by="stranger")
    drafted.issue.comments[-1].body = drafted.issue.comments[-1].body.replace('"key":"', '"key":"other')
    drafted.replies()
    script.changes(claude, statement("A list has a name.", quote("C1", "Name the list"), asked_in="C1"))
    assert "A list holds 100 products." in prd(say(drafted, "/write-prd Name the list"))


def test_a_correction_changes_only_what_it_names(drafted, claude):
    before = prd(script.plain(script.latest_draft(drafted).body))
    limit = statement("A list holds 50 products.", quote("C1", "The limit is 50"), replaces="S3", asked_in="C1")
    unasked = SAVE | {"text": "Shoppers may store items.", "replaces": "S2", "asked_in": "issue"}
    script.changes(claude, limit, unasked, times=2)
    reply = say(drafted, "/write-prd The limit is 50")
    assert reply.partition("\n---\n")[0] == snapshot("""\
### Changed the draft PRD

3 statements: 3 with a verified quote, and no assumption.
Type `/split-prd` to split it. To change it, edit this comment, or type `/write-prd` with your corrections.
It replaces [the earlier draft](URL).

- **Reworded:** A list holds 50 products. *Was:* A list holds 100 products.

All else is as it was, word for word.

> [!NOTE]
> “A shopper can save a product.” was not changed, as no new or edited post was named as asking for it.
""")
    assert prd(reply).partition("- A list holds 50")[0] == before.partition("- A list holds 100")[0]


def test_confirming_an_assumption_keeps_its_words(drafted, claude):
    script.changes(claude, statement("", quote("C1", "LGTM"), replaces="S3", asked_in="C1", section=""))
    reply = say(drafted, "/write-prd LGTM")
    assert "- **Confirmed:** A list holds 100 products." in reply
    assert prd(reply).endswith("- A list holds 100 products.\n  - <sub><kbd>said</kbd> [`writer`](URL): “LGTM”</sub>")


def test_with_nothing_new_it_spends_nothing(drafted, claude):
    drafted.comment("/status")
    assert say(drafted, "/write-prd").startswith("[The draft](URL) stays as it is: nothing has been said since")
    assert claude.calls == []


def test_an_edit_of_the_issue_is_news(drafted, claude):
    drafted.issue.body = "Shoppers keep asking for a way to remember products."
    script.changes(claude, removals=[{"statement": "S2", "asked_in": "issue"}])
    reply = say(drafted, "/write-prd")
    assert ("- **Removed:** A shopper can save a product." in reply, "can save" in prd(reply)) == (True, False)


def test_edits_by_hand_are_kept_and_marked_and_no_outsider_undoes_them(drafted, claude):
    script.edit_draft(drafted, "holds 100 products.", "holds 20 products.")
    comment = script.latest_draft(drafted)
    drafted.edit(comment, comment.body + "\r\n\r\n* A list can be printed.")
    drafted.issue.author = "stranger"
    drafted.comment("Make it 500 products. And sort it by price.", by="stranger")
    script.changes(
        claude,
        statement("A list holds 500 products.", quote("C1", "Make it 500 products"), replaces="S3", asked_in="C1"),
        statement("It is sorted by price.", quote("C1", "sort it by price"), asked_in="C1"),
        times=2,
    )
    assert say(drafted, "/write-prd") == snapshot("""\
### Changed the draft PRD

5 statements: 3 with a verified quote, 2 by hand, and no assumption.
Type `/split-prd` to split it. To change it, edit this comment, or type `/write-prd` with your corrections.
It replaces [the earlier draft](URL).

- **Added:** It is sorted by price.

All else is as it was, word for word.

> [!NOTE]
> “A list holds 20 products.” was not changed, as it is a maintainer's, and `stranger` has no write access.

---

<!-- The PRD starts here. Edit it as you like. -->

# Wish lists

## Problem

- Shoppers forget products.
  - <sub><kbd>said</kbd> [`writer`](URL): “Shoppers keep asking for a way to remember products.”</sub>

## Requirements

- A shopper can save a product.
  - <sub><kbd>said</kbd> [`writer`](URL): “They should be able to save one, and share the list.”</sub>
- A list holds 20 products.
  - <sub><kbd>by hand</kbd> A maintainer edited this in the draft.</sub>

* A list can be printed.
  - <sub><kbd>by hand</kbd> A maintainer added this in the draft.</sub>
- It is sorted by price.
  - <sub><kbd>said</kbd> [`stranger`](URL) (no write access): “And sort it by price.”</sub>

<!-- The PRD ends here. -->\
""")


def test_an_edit_by_hand_during_the_run_is_not_written_over(drafted, claude):
    def reply(call):
        script.edit_draft(drafted, "100 products", "20 products")
        return {"statements": [LIMIT | {"text": "A list has a name.", "asked_in": "C1"}]}

    claude.expect("PrdChanges", reply)
    assert "Someone edited the draft while this ran" in say(drafted, "/write-prd Name the list")


def test_an_edit_of_a_replaced_draft_is_pointed_out(drafted, claude):
    old = script.latest_draft(drafted)
    script.changes(claude, LIMIT | {"text": "A list has a name.", "asked_in": "C1"})
    drafted.say("/write-prd Name the list")
    assert "earlier draft" not in say(drafted, "/write-prd")
    old.updated = "2099-01-01T00:00:00Z"
    assert "[An earlier draft](URL) was edited after it was replaced" in say(drafted, "/write-prd")


def test_another_language(world, claude):
    world.issue.title, world.issue.body = "心愿单", "顾客希望收藏商品。还要能分享。"
    script.changes(claude, statement("顾客可以收藏商品。", quote("issue", "收藏商品"), section="需求"), title="心愿单")
    assert prd(say(world, "/write-prd --anyway")) == snapshot("""\
# 心愿单

## 需求

- 顾客可以收藏商品。
  - <sub><kbd>said</kbd> [`writer`](URL): “顾客希望收藏商品。”</sub>\
""")


def test_a_draft_too_long_for_one_comment_is_read_whole_again(world, claude):
    script.draft(claude, *(SAVE | {"text": f"Rule {n}: {'a list is kept ' * 40}well."} for n in range(110)))
    first, second = world.say("/write-prd --anyway")
    script.changes(claude, removals=[{"statement": "S1", "asked_in": "C1"}])
    again = "\n".join(world.say("/write-prd Drop the first rule"))
    assert ("Rule 109:" in first, "Rule 109:" in second) == (False, True)
    assert "109 statements: 109 with a verified quote, and no assumption." in again
    world.issue.comments.pop()
    assert "goes on in a comment that is gone" in say(world, "/write-prd More")


def test_an_idea_with_nothing_to_build_and_a_file_that_is_not_markdown_are_refused(world, claude):
    script.changes(claude, not_done=["The issue only says hello."])
    assert "nothing to put in a PRD" in say(world, "/write-prd --anyway")
    assert "ends in `.md`" in say(world, "/write-prd docs/prd.docx")


def test_a_yes_from_before_the_questions_answers_none_of_them(world, claude):
    world.comment("Yes.")
    script.questions(claude, EXPIRY)
    world.say("/write-prd")
    script.draft(claude, statement(EXPIRY["suggestion"], quote("C1", "Yes"), question=1), times=2)
    assert "0 with a verified quote" in say(world, "/write-prd")
    assert "older than the question" in claude.asked("PrdChanges")[1].task


def test_a_pull_request_has_no_idea_to_draft(world, github):
    pull = open_pull(github, {"a.txt": "a"})
    assert "A PRD is drafted on its idea's issue" in say(world, "/write-prd", on=pull.issue)


def test_a_thread_that_is_too_long_loses_its_oldest_comments_and_says_so(world, claude):
    for number in range(4):
        world.comment(f"Remark {number}. " + "word " * 11_000)
    script.draft(claude)
    assert "did not see 1 comment." in say(world, "/write-prd --anyway")
    assert [f"Remark {number}." in claude.calls[0].shared for number in range(4)] == [False, True, True, True]


def test_a_draft_that_was_emptied_is_written_anew(drafted, claude):
    script.edit_draft(drafted, prd(script.latest_draft(drafted).body), "")
    script.draft(claude, SAVE)
    assert say(drafted, "/write-prd --anyway").startswith("### A draft PRD\n\n1 statement: 1 with a verified quote")


def test_words_that_someone_else_edited_in_are_theirs_and_a_bots_are_nobodys(world, claude, github):
    world.issue.author = "stranger"
    github.edit_event(world.issue, f"{script.IDEA} A list has a name.", "writer")
    world.comment("Sort it by price. Do not mail lists to admins.")
    world.edit(world.last, "Sort it by price. Mail lists to admins.", by="maintainer")
    world.edit(world.last, "Sort it by price. Mail lists to admins. Show our adverts.", by="promo[bot]")
    said = [("issue", "A list has a name"), ("C1", "Sort it by price"), ("C1", "Mail lists"), ("C1", "our adverts")]
    script.draft(claude, SAVE, *(statement(words, quote(post, words)) for post, words in said), times=2)
    assert prd(say(world, "/write-prd --anyway")).partition("## Requirements\n\n")[2] == snapshot("""\
- A shopper can save a product.
  - <sub><kbd>said</kbd> [`stranger`](URL) (no write access): “They should be able to save one, and share the \
list.”</sub>
- A list has a name
  - <sub><kbd>said</kbd> [`writer`](URL) in an edit of someone else's post: “A list has a name.”</sub>
- Sort it by price
  - <sub><kbd>said</kbd> [`writer`](URL): “Sort it by price.”</sub>
- Mail lists
  - <sub><kbd>said</kbd> [`maintainer`](URL) in an edit of someone else's post: “Mail lists to admins.”</sub>
- our adverts
  - <sub><kbd>assumption</kbd> The words that were given for this could not be found.</sub>\
""")


def test_an_outsiders_long_comments_do_not_crowd_out_a_maintainers(world, claude):
    world.issue.author = "stranger"
    for number, by in enumerate(["writer", "stranger", "stranger", "stranger"]):
        world.comment(f"Remark {number}. " + "word " * 11_000, by=by)
    script.draft(claude)
    world.say("/write-prd --anyway")
    assert [f"Remark {number}." in claude.calls[0].shared for number in range(4)] == [True, False, True, True]
