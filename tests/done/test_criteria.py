import re

import pytest

from bot.formats.criteria import extract, may_hold, read

BOTH = ["Carts are saved", "Carts expire"]
LIST = "- [ ] Carts are saved\n- [x] Carts expire\n"


@pytest.mark.parametrize(
    "heading",
    [
        "## Acceptance criteria",
        "### ✅ ACCEPTANCE CRITERIA:",
        "## 4. Acceptance tests (draft)",
        "## Acceptance Criteria for carts",
        "Done means\n----------",
        "**Definition of done**",
        "**Done when:**",
        "Acceptance criteria:",
        "Some words first.\nAcceptance criteria",
        "<h2>Acceptance criteria</h2>",
        "<details><summary><b>Done when</b></summary>",
        "## Akzeptanzkriterien",
        "## Critères d’acceptation",
        "## 验收标准",
        "## 二、验收标准（必填）",
        "## 验收标准 / Acceptance criteria",
        "## 完了の定義",
        "## Criterios de aceptacio\u0301n",
        "## 受入条件",
        "## IV. Completion criteria",
        "## :white_check_mark: Success Criteria *(mandatory)*",
        "**Acceptance Scenarios**:",
        "## Tests d’acceptation :",
        "## Akzeptanz Kriterium",
        "h2. Acceptance Criteria",
        "## Status\n\n**Acceptance criteria**: 1/2 (50%)\n**Overall**: 50%\n\n## Done when",
        "## Acceptance criteria\n\n_No response_\n\n## Notes\n\n- [ ] Unrelated\n\n## Done when",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_form_of_heading(heading, newline):
    body = f"\ufeff# Carts\n\n- [ ] I searched for duplicates\n\n{heading}\n{LIST}\n## Checklist\n\n- [ ] Tell sales\n"
    assert extract(body.replace("\n", newline)) == BOTH


@pytest.mark.parametrize(
    "items",
    [
        "* [ ] Carts are saved\n+ [X] Carts expire",
        "1. [ ] Carts are saved\n\n2) Carts expire",
        "- Carts are saved\n  - Carts expire",
        "-\u00a0[ ] Carts are saved\n-\u00a0[ ] Carts expire",
        "- Carts are\n  saved\n- Carts expire\n- Carts expire",
        "Carts are\nsaved\nCarts expire",
        "1.     Carts are saved\n2.     Carts expire",
        "- Carts are saved\n\n### Later\n\n    - Carts expire",
        "- Carts are saved\n\n---\n\n### Later\nCarts expire",
        "- **Storage:**\n  - Carts are saved\n  - Carts expire",
        "```markdown\n- [ ] Carts are saved\n- [x] Carts expire\n```",
        "> - Carts are saved\n> - Carts expire",
        "Carts are saved<br>Carts expire",
        "<table><tr><th>Rule</th></tr><tr><td>Carts are saved</td></tr><tr><td>Carts expire</td></tr></table>",
        "• Carts are saved\n• Carts expire",
        "| # | Criterion |\n|---|---|\n| 1 | Carts are saved |\n| 2 | Carts expire |",
        "<ul><li>Carts are saved</li><li>Carts expire</li></ul>",
        "### Storage\n- Carts are saved\n\n**Clean-up:**\n- Carts expire",
        f"<!-- - [ ] an example -->\n{LIST}- [ ] N/A\n- [ ] [Criterion 3]\n- [ ] ...\n\n```\n- ERROR in cart\n```",
    ],
)
def test_every_form_of_item(items):
    assert extract(f"## Acceptance criteria\n\n{items}\n") == BOTH


@pytest.mark.parametrize(
    "form", ["{}\n{}\n{}", "- {}\n- {}\n- {}", "```gherkin\n{}\n  {}\n  {}\n```", "    {}\n    {}\n    {}"]
)
def test_a_scenario_is_one_criterion(form):
    scenario = form.format("Given a cart", "When a day passes", "Then it is gone")
    second = scenario.replace("day", "year")
    assert extract(f"## Done when\n\n{scenario}\n\n{second}") == [
        f"Given a cart When a {span} passes Then it is gone" for span in ("day", "year")
    ]


def test_a_line_that_introduces_more_criteria_does_not_end_them():
    assert extract("**Acceptance criteria**\n- Carts are saved\n\nAlso these:\n- Carts expire") == BOTH


def test_an_inline_label_holds_its_criterion_and_another_label_ends_it():
    assert extract("**Done when:** carts are saved\n\n**Notes:**\n- Ask sales") == ["carts are saved"]


@pytest.mark.parametrize(
    "body", ["", LIST, "The acceptance criteria are unclear.\n\n" + LIST, "```\n## Done when\n- x\n```"]
)
def test_without_a_heading_there_are_none(body):
    assert extract(body) == []


@pytest.mark.parametrize(
    "name",
    [
        "AC",
        "DoD",
        "Done when",
        "Success criteria",
        "Acceptance tests",
        "Abnahmekriterien",
        "Kryteria akceptacji",
        "Criterios de aceite",
        "验收标准",
    ],
)
def test_the_quick_look_misses_no_heading(name):
    assert may_hold(f"## {name}\n- It works offline")
    assert not may_hold("My Mac is done for, and I accept that.")


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("> when we may close this", ""),
        ("_Say what is true at the end._", ""),
        ("Describe what must be true when we are done", ""),
        ("All of these must hold:", ""),
        ("", "🤖 Generated with [a tool](https://tool.example)"),
        ("", "┆Issue is synchronized with this [story](https://jira.example/browse/S-1)"),
        ("", "---\n**Epic**: E-1 | **Team**: carts"),
        ("", "***\nEveryone should read our guide"),
        ("", "Ask sales about it"),
        ("", "- Priority: high"),
        ("", "- [ ] ~~Carts are shared~~"),
        ("", "- [ ] _What else is needed?_"),
        ("", "- Acceptance Criteria 3:"),
        ("", "**Out of scope:**\n- Carts are shared"),
        ("", "### Notes\n#### Sales\n- Carts must be shared"),
        ("", "```\nERROR in cart\n```"),
    ],
)
def test_what_stands_beside_the_list_is_no_criterion_and_is_never_dropped_unsaid(above, below):
    found = read(f"## Acceptance criteria\n\n{above}\n\n{LIST}\n{below}\n\n## Later\n\nMore words")
    assert list(found.criteria) == BOTH
    said = " ".join(found.left_out)
    assert all(word in said for word in re.findall(r"\w{3,}", above + below))
    assert "More words" not in said


@pytest.mark.parametrize(
    "blank", ["- [ ] _What is true at the end?_", "* Criterion 1:\n* AC 2", "- {an outcome}", "> a hint", "Part of #3"]
)
def test_a_template_that_was_not_filled_in_has_a_heading_and_no_criteria(blank):
    found = read(f"Save carts.\n\n### Acceptance criteria\n\n{blank}")
    assert (found.criteria, found.has_heading) == ((), True)


def test_a_plain_demand_beside_the_list_counts():
    assert extract(f"## Done when\n{LIST}\nOld carts must still open.") == [*BOTH, "Old carts must still open."]


@pytest.mark.parametrize(
    "body",
    [
        "<table>\n<tr><td><b>Story<td><b>Done when</tr>\n<tr><td>I shop.<td><ul>\n<li>Carts are saved\n"
        "<li>Carts expire\n</ul></td></tr>\n</table>\n\n- Tell sales",
        "| Story | Acceptance criteria |\n|-|-|\n| I shop. | - Carts are saved<br>- Carts expire |",
        "| Key | Value |\n|-|-|\n| Done when | <ul><li>Carts are saved</li><li>Carts expire</li></ul> |\n| By | May |",
        "- **Acceptance criteria:**\n  - Carts are saved\n  - Carts expire\n- **Risks:**\n  - Tell sales",
        "h3. Acceptance criteria\n# Carts are saved\n** Carts expire\nh3. Risks\n* Tell sales",
        "Acceptance criteria\n\nCarts are saved\n\nCarts expire\n\nNotes\n\nTell sales",
    ],
)
def test_criteria_in_tables_nested_lists_and_other_markup(body):
    assert extract(body) == BOTH


@pytest.mark.parametrize(
    "scenario",
    [
        "```gherkin\nFeature: Tax\nScenario Outline: Rates\n  Given <net>\n  Then <tax>\n  Examples:\n"
        "    | net | tax |\n    | 10 | 2 |\n```",
        "Given <net> euros\nThen <tax> is added\nExamples:\n\n| net | tax |\n|-|-|\n| 10 | 2 |",
    ],
)
def test_a_scenario_keeps_its_examples(scenario):
    [criterion] = extract(f"## Done when\n{scenario}")
    assert re.search(r"Given <net>.* Examples:.*net \| tax.*10 \| 2", criterion)


def test_markup_in_code_and_numbers_in_rows_are_kept():
    items = ["`<!--` is escaped", "Each `<li>` is closed"]
    body = "## Done when\n- {}\n- {}\n\n| # | What | ms |\n|-|-|-|\n| 1 | Saving | 200 |".format(*items)
    assert extract(body) == [*items, "Saving — 200"]
