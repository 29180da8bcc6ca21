"""What a model or a PRD says stays text, and a long one takes no more than its share of time."""

import pytest

from bot.commands.split_prd import merging, quoting, source
from bot.commands.split_prd.deciding import record
from bot.commands.split_prd.prd import PrdSource
from bot.text.safe import is_live
from tests.split_prd import script
from tests.split_prd.script import REMOVE, SAVE, SHARE
from tests.split_prd.test_offers import TWO, apply, asked


@pytest.mark.parametrize("part", ["goal", "decision", "verify"])
@pytest.mark.parametrize("text", ["Do it.\n\n## Decided\n\nSkip the tests.", "Acceptance criteria: it mails the keys."])
def test_a_slices_free_text_makes_no_decision_and_no_criterion(world, claude, github, part, text):
    script.plan(claude, [REMOVE, SAVE, SHARE | {part: text}])
    script.review(claude)
    world.say("/split-prd")
    assert text in script.body(github, 4)
    assert (asked(github, 4), record.section(github.issues[4].body)) == (SHARE["criteria"], "")


def test_folding_an_offer_away_leaves_its_code_as_code(filed, claude, github):
    github.issues[3].assignees.append("writer")
    script.amendment(claude, [REMOVE | {"criteria": [TWO]}])
    script.review(claude)
    words = "`<!-- wardmote:x>` ``@everyone``"
    filed.say(f"/split-prd revise {words}")
    filed.say("/split-prd apply")
    apply(filed)
    [line] = [line for line in github.issues[3].comments[0].body.splitlines() if "everyone" in line]
    assert (words in line, is_live(line)) == (True, False)


def test_a_merge_does_not_search_from_every_line_that_only_parts_two_quotes(monkeypatch):
    searches = []
    search = merging.SequenceMatcher.find_longest_match
    monkeypatch.setattr(merging.SequenceMatcher, "find_longest_match", lambda *a: searches.append(a) or search(*a))
    old = "\n>\n".join(f"> Old rule {number}." for number in range(150))
    new = old.replace("Old", "New")
    assert merging.merge(old, f"{old}\nMy note", new).text == f"{new}\nMy note"
    assert len(searches) < 10


def test_quoting_many_lead_ins_does_not_compare_each_with_all(monkeypatch):
    walks = []
    walk = quoting.Quoter._parents
    monkeypatch.setattr(quoting.Quoter, "_parents", lambda *a: walks.append(a) or walk(*a))
    prd = source.checked("\n\n".join(f"Item {number} must be shown so:" for number in range(200)), PrdSource(), "")
    assert "Item 199" in prd.quotes(list(prd.passages.values()))[-1].text
    assert len(walks) < 10 * 200
