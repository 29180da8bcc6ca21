import pytest

from bot.formats.criteria import extract, may_hold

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
        "• Carts are saved\n• Carts expire",
        "| # | Criterion |\n|---|---|\n| 1 | Carts are saved |\n| 2 | Carts expire |",
        "<ul><li>Carts are saved</li><li>Carts expire</li></ul>",
        "### Storage\n- Carts are saved\n\n**Clean-up:**\n- Carts expire",
        f"<!-- - [ ] an example -->\n{LIST}- [ ] N/A\n- [ ] [Criterion 3]\n- [ ] ...\n\n```\n- ERROR in cart\n```",
    ],
)
def test_every_form_of_item(items):
    assert extract(f"## Acceptance criteria\n\n{items}\n") == BOTH


@pytest.mark.parametrize("form", ["{}\n{}\n{}", "- {}\n- {}\n- {}", "```gherkin\n{}\n  {}\n  {}\n```"])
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
