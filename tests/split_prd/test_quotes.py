"""How the passages of a slice are quoted in its issue."""

from dataclasses import replace

import pytest
from inline_snapshot import snapshot

from bot.commands.split_prd import bodies, source
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import PrdSource
from bot.commands.split_prd.schemas import Slice
from bot.formats import criteria
from bot.text.safe import is_live
from tests.split_prd import script

PRD = """\
# Lists

## **2\\. Export** {#export}

The endpoint returns:

```json
{
  "items": []
}
```

| Format | Limit | Out of scope |
|---|---|---|
| CSV | 100 rows | Excel |
| TSV | 10 rows | |
| XML | 5 rows<br>or fewer | |

1. Sharing
   - By link
   - By mail
   - By post
2. Printing

## Scenarios

Example:

```gherkin
Feature: Saving

  Scenario: Guest
    Given a guest
    Then a prompt

  Scenario: Member
    Given a member
    Then a star
```
"""


def body(prd, *words):
    chosen = [p.id for p in prd.passages.values() if not words or any(word in p.text for word in words)]
    slice_ = Slice(**script.slice_("export", chosen, criteria=["The file opens."]))
    return bodies.slice_issue(slice_, Plan(slices=(slice_,)), prd, {}, None).body


def quoted(*words, text=PRD, path="prd.md", url="", is_converted=False):
    prd = replace(source.checked(text, PrdSource(path=path), url), is_converted=is_converted)
    section = body(prd, *words).partition("## From the PRD\n\n")[2].partition("\n\n## ")[0]
    return "\n".join(line.rstrip() for line in section.split("\n"))


def test_neighbours_are_one_quote_with_their_fence_and_their_table_s_header():
    assert quoted("returns", "items", "CSV") == snapshot("""\
> The endpoint returns:
>
> ```json
> {
>   "items": []
> }
> ```
>
> | Format | Limit | Out of scope |
> |---|---|---|
> | CSV | 100 rows | |
>
> — 2. Export, lines 5–15\
""")


def test_rows_of_one_table_share_its_header_and_a_non_goal_in_a_row_stays_out():
    assert quoted("CSV", "XML") == snapshot("""\
> | Format | Limit | Out of scope |
> |---|---|---|
> | CSV | 100 rows | |
> | XML | 5 rows or fewer | |
>
> — 2. Export, lines 15–17\
""")


def test_a_column_of_non_goals_does_not_cut_its_table_in_two():
    assert quoted("CSV", "Excel", "TSV").count("| Format |") == 1


def test_an_item_stands_under_its_parent_and_a_gap_is_marked():
    assert quoted("By link", "By post", "Printing") == snapshot("""\
> 1. Sharing
>    - By link
>    - …
>    - By post
> 2. Printing
>
> — 2. Export, lines 20–23\
""")


def test_code_keeps_its_lead_in_its_language_and_its_indents():
    assert quoted("Guest", "Member") == snapshot("""\
> Example:
>
> ```gherkin
> Scenario: Guest
>   Given a guest
>   Then a prompt
>
> Scenario: Member
>   Given a member
>   Then a star
> ```
>
> — Scenarios, lines 32–38\
""")


def test_a_lead_in_is_not_left_without_what_it_leads_into():
    assert quoted("returns") == snapshot("""\
> The endpoint returns:
>
> ```json
> {
>   "items": []
> }
> ```
>
> — 2. Export, lines 5–10 (what follows the colon is only context)\
""")


@pytest.mark.parametrize(
    ("where", "place"),
    [
        ({"url": "https://example.org/prd.md"}, "[lines 20–21](https://example.org/prd.md?plain=1#L20-L21)"),
        ({}, "lines 20–21"),
        ({"path": "", "url": "https://example.org/1"}, "[in the PRD](https://example.org/1)"),
        ({"is_converted": True, "url": "https://example.org/a.pdf"}, "[in the PRD](https://example.org/a.pdf)"),
        ({"is_converted": True}, "in the PRD"),
    ],
)
def test_only_a_text_file_is_linked_by_its_lines(where, place):
    assert quoted("By link", "By mail", **where).endswith(f"\n> — 2. Export, {place}")


@pytest.mark.parametrize("path", ["", "prd.md"])
@pytest.mark.parametrize(
    "text",
    [
        "Acceptance criteria:\n\n- It is quick.\n- [x] It is small.",
        "**Done when:** it is quick.",
        "- Acceptance criteria\n  - It is quick.",
        "| Story | Acceptance criteria |\n|-|-|\n| Save | It is quick |",
        "## Acceptance criteria (v2)\n\n```gherkin\nGiven a list\nThen it is quick\n```",
        "```html\n<!-- never closed\n<h2>Acceptance criteria</h2>\n```",
        "- Ask @octocat, which closes #1\n- ![x](https://example.org/x.png) <img src=x>\n- /split-prd undo",
        "| `a | @octocat` |\n|-|-|\n| <b>c</b> | fixes #2 |",
        "1. Run:\n\n   ~~~\n   ```\n   @octocat\n   ~~~\n2. ``` @octocat",
    ],
)
def test_a_quote_is_never_live_and_never_gives_the_check_criteria(text, path):
    made = body(source.checked(text, PrdSource(path=path), "https://example.org/prd"))
    assert not is_live(made)
    assert criteria.read(made) == criteria.Reading(("The file opens.",), has_heading=True)


def test_criteria_that_a_person_quoted_still_count():
    assert criteria.extract("> Acceptance criteria:\n> - It is quick.\n>\n> — Ana, by mail") == ["It is quick."]
