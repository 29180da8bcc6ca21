import json
import re
import textwrap

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from bot.entrances.prd import read, show
from bot.errors import UsageError
from bot.formats.passages import MAX_BYTES, cut


def real(text):
    return [passage for passage in cut(text) if not passage.filler]


def ids(text):
    return [passage.id for passage in real(text)]


SHAPES = {
    "no headings": ("Lend books.\n\nTrack returns.", ["Lend books.", "Track returns."]),
    "nested items": ("- Lend\n  - books\n\t- films\n- Return", ["Lend", "books", "films", "Return"]),
    "restarting numbers": ("1. Lend\n2. Renew\n\n1. Return", ["1. Lend", "2. Renew", "1. Return"]),
    "escaped numbers": ("3\\. Lend\n4\\. Renew", ["3. Lend", "4. Renew"]),
    "other numbers": ("a) Lend\n(ii) Renew\n2.1 Return", ["a) Lend", "(ii) Renew", "2.1 Return"]),
    "pasted bullets": ("•\tLend\n◦Renew\n– Return", ["Lend", "Renew", "Return"]),
    "checkboxes": ("- [ ] Lend\n1. [X] Renew", ["Lend", "1. [x] Renew"]),
    "duplicated bullets": ("- Lend\n- Lend", ["Lend", "Lend"]),
    "CRLF and BOM": ("\ufeff# Loans\r\n- Lend\r\n- Renew\r\n", ["Lend", "Renew"]),
    "a sentence a line": ("Members borrow.\nNo fines.", ["Members borrow.", "No fines."]),
    "a phrase a line": ("Lend books\nRenew loans\nNo fines", ["Lend books", "Renew loans", "No fines"]),
    "lines without capitals": ("lend books\nno fines", ["lend books", "no fines"]),
    "a wrapped paragraph": (
        "A member who holds a card may borrow up\nto five books from any branch in town.\nLoans last a month.",
        ["A member who holds a card may borrow up to five books from any branch in town. Loans last a month."],
    ),
    "a wrapped line among others": (
        "A member who holds a card may borrow up to\nfive books.\nNo fines.",
        ["A member who holds a card may borrow up to five books.", "No fines."],
    ),
    "a small letter among statements": (
        "Members borrow books\nStaff renew loans\nnpm installs it\nGuests browse\nMembers reserve\nNo fines",
        [
            "Members borrow books",
            "Staff renew loans",
            "npm installs it",
            "Guests browse",
            "Members reserve",
            "No fines",
        ],
    ),
    "an item wrapped before a capital": (
        "- WHEN a loan is a week late THEN the Library\nSHALL send a reminder",
        ["WHEN a loan is a week late THEN the Library SHALL send a reminder"],
    ),
    "a wrapped item": ("- Lend books to\n  Members\n- Renew a\nloan", ["Lend books to Members", "Renew a loan"]),
    "a number wrapped to the front": (
        "The number of days for which a member may keep a book is\n30. Then it is late.",
        ["The number of days for which a member may keep a book is 30. Then it is late."],
    ),
    "a line straight after an item": (
        "- Lend books\nLeft for later:\n- Fines",
        ["Lend books", "Left for later:", "Fines"],
    ),
    "labelled lines": ("**Do:** lend\n**Skip:** fines", ["**Do:** lend", "**Skip:** fines"]),
    "an exclusion in a paragraph": ("Lend books. Out of scope: fines.", ["Lend books.", "Out of scope: fines."]),
    "rows": ("| Id | Need |\n|--|--|\n| A | Lend \\| renew |\n| B | Return |", ["A | Lend \\| renew", "B | Return"]),
    "rows without edges": ("Id | Need\n--|--\nA | Lend\nB | Return", ["A | Lend", "B | Return"]),
    "a column of exclusions": ("| In scope | Out of scope |\n|-|-|\n| Loans | Fines |", ["Loans |", "Fines"]),
    "fenced scenarios": (
        "```gherkin\nScenario: lend\n Given a card\n Then lend\nScenario: refuse\n Given none\n```",
        ["Scenario: lend\n Given a card\n Then lend", "Scenario: refuse\n Given none"],
    ),
    "fenced scenarios in any language": (
        "```\nJos kortti\nNiin lainaa\n\nJos ei\nNiin kiellä\n```",
        ["Jos kortti\nNiin lainaa", "Jos ei\nNiin kiellä"],
    ),
    "bare scenarios": (
        "Given a card\nWhen I borrow\nThen it is lent\nGiven none\nThen it is not",
        ["Given a card When I borrow Then it is lent", "Given none Then it is not"],
    ),
    "one-line scenarios": (
        "WHEN due THEN remind\nWHEN late THEN block",
        ["WHEN due THEN remind", "WHEN late THEN block"],
    ),
    "code": ("```python\n# note\n\nlend()\n```", ["# note\n\nlend()"]),
    "an unclosed fence": ("```\n- Lend\n- Renew", ["Lend", "Renew"]),
    "a chat's answer": (
        "Sure, here it is!\n\n```markdown\n# Loans\n- Lend\n```\nAnything else?",
        ["Sure, here it is!", "Lend", "Anything else?"],
    ),
    "comments": ("<!-- List\n\n- them -->\n- Lend\n<!-- too --> Renew", ["Lend", "Renew"]),
    "an unclosed comment": ("<!-- oops\n- Lend\n<!-- hint -->", ["<!-- oops", "Lend"]),
    "front matter": ("---\ntitle: Loans\nlimit: five books\n---\n- Lend", ["limit: five books", "Lend"]),
    "a summary alone": ("<details><summary>Renew</summary></details>\n\nLend.", ["Renew", "Lend."]),
    "HTML lists": ("<ul><li>Lend</li><li>Renew</li></ul>", ["Lend", "Renew"]),
    "quotes": ("> - Lend\n> - Renew\n\n>= 5 loans", ["Lend", "Renew", ">= 5 loans"]),
    "headings alone": ("## Dark mode\n## Export to CSV", ["Dark mode", "Export to CSV"]),
    "a bold requirement": ("**Members must sign in**\n\nBy card.", ["**Members must sign in**", "By card."]),
    "a table of contents": ("- [Loans](#loans)\n# Loans\nLend.", ["Lend."]),
    "Chinese": ("1、借书\n2、还书\n\n可以续借。\n不收罚款。", ["1、 借书", "2、 还书", "可以续借。", "不收罚款。"]),
    "wrapped Chinese": ("读者" * 12 + "\n可以借书。", ["读者" * 12 + "可以借书。"]),
}


@pytest.mark.parametrize(("text", "expected"), SHAPES.values(), ids=SHAPES)
def test_each_shape_is_cut_into_its_statements(text, expected):
    assert [passage.text for passage in real(text)] == expected


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("Lend.", ""),
        ("# A\n## B\n### C\n## D ##\nLend.", "A > D"),
        ("A\n===\nB\n---\nLend.", "A > B"),
        ("# A\n**Goals**\n- x\n**Non-goals:**\n- Fines", "A > Non-goals"),
        ("<h2>A</h2>\nLend.", "A"),
        ("# A\n<details><summary>Later</summary>\n\n- Fines", "A > Later"),
        ("# A\n<details>\n<summary>Later</summary>\n- Fines\n</details>\n\nLend.", "A"),
        ("Tavoitteet\nLainaa kirjoja.\nEi kuulu\nSakot.", "Ei kuulu"),
    ],
)
def test_a_passage_knows_its_headings(text, section):
    assert cut(text)[-1].section == section


@pytest.mark.parametrize(
    ("text", "lead"),
    [
        ("| Id | Need |\n|-|-|\n| A | Lend |", "Id | Need"),
        ("- Lend\n  - books\n  - films", "Lend"),
        ("We will not:\n\n- fine\n  - anyone\n- nag", "We will not:"),
        ("We will not:\nFine\nNag", "We will not:"),
        ("We will not:\n- fine\n\nBut here is more.\n- Lend", ""),
        ("We will not:\n- fine\n# Next\n- Lend", ""),
    ],
)
def test_a_passage_knows_what_introduces_it(text, lead):
    assert cut(text)[-1].lead == lead


def test_lines_are_counted_as_an_editor_counts_them():
    text = "# A\r\n\r\nLend\fall\r\nbooks.\r\n```\r\n\r\nGiven x\r\nThen y\r\n```"
    assert [(passage.line, passage.end_line) for passage in cut(text)] == [(3, 4), (7, 8)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "### What should it do?\n\n_No response_",
        "# PRD: <feature name>\n## Problem\n[describe here]\n## Goals\n- TBD\n- [ ]\n---\n## Out of scope",
        "---\nname: PRD\n---\n**Owner:** [name]\n\n## Rollout\n<!-- How will it ship? -->",
        "1. As a [role], I want [feature], so that [benefit]",
        "| Goal | Priority |\n|-|-|\n| TBD | TBD |",
    ],
)
def test_a_template_is_all_filler(text):
    assert real(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Show TBD when the date is unknown",
        "- [Save]",
        "- [Members must sign in]",
        "As a [librarian], I want [to waive fines]",
        "[Match this design](https://example.org)",
        "<https://example.org/spec>",
        "<!-- hint --> Lend <!-- hint -->",
        "Lend <!-- hint -->",
        "### FR-3: Renew a loan\nTBD",
        "## 借书",
        "- Notes",
    ],
)
def test_a_requirement_is_never_filler(text):
    assert len(real(text)) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1. Lend", "7\\. Lend"),
        ("- Lend", "• Lend"),
        ("- [ ] Lend", "1. [x] Lend"),
        ("# Goals\n- Lend", "# Aims\r\n- Lend\r\n"),
        ("Lend a book to a member.", "Lend a book\nto a member."),
        ("- 可以用 card 借书", "- 可以用\n  card 借\n  书"),
        ("- caf\u00e9", "- cafe\u0301"),
        ("| # | Need |\n|-|-|\n|1|Lend|", "| # | Need |\n|-|-|\n| 2   | Lend   |"),
    ],
)
def test_an_id_ignores_form(before, after):
    assert ids(before) == ids(after) != []


def test_an_id_changes_with_one_character():
    texts = ["Keep v1", "Keep v2", "keep v1", "Keep v1.", "Keepv1", "Keep -v1"]
    assert len({ids(f"- {text}")[0] for text in texts}) == len(texts)


def test_a_goal_and_a_non_goal_never_trade_ids():
    goal, non_goal = "## Goals\n- Fines\n", "## Non-goals\n- Fines\n"
    first, second = ids(goal + non_goal)
    assert first != second
    assert ids(non_goal + goal) == [second, first]
    assert ids("## Later\n- Fines\n" + goal + non_goal)[1:] == [first, second]
    assert ids("# New title\n" + goal + "- Fines\n" + non_goal)[::2] == [first, second]
    assert ids(non_goal) != [first]
    assert ids(goal) != [second]


def test_ids_are_unique_when_hashes_collide():
    alone = {}
    for number in range(20_000):
        text = f"- Rule {number}\n"
        if (other := alone.setdefault(ids(text)[0], text)) != text:
            break
    assert ids(text) == ids(other) and text != other  # noqa: PT018
    assert len({*ids(text + other), *ids(text)}) == 3


SYNTAX = [
    "\n",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "  ",
    "\t",
    "- ",
    "* ",
    "1. ",
    "4\\. ",
    "• ",
    "[ ] ",
    "# ",
    "## ",
    "**",
    "> ",
    "|",
    "\n|-|-|\n",
    "---",
    "===",
    "```",
    "~~~",
    "```md\n",
    "<!--",
    "-->",
    "<details>",
    "</details>",
    "<summary>",
    "</summary>",
    "<h2>",
    "<li>",
    ":",
    ".",
    ",",
    "[",
    "]",
    "Given ",
    "Then ",
    "Out of scope:",
    "---\ntitle: ",
    "借",
]


@seed(3)
@given(st.lists(st.sampled_from(SYNTAX) | st.sampled_from(["Word{}z", "word{}z"]), max_size=60))
def test_no_text_is_lost(pieces):
    text = "".join(piece.format(at) for at, piece in enumerate(pieces))
    passages = cut(text)
    kept = " ".join(f"{passage.text} {passage.section}" for passage in passages)
    assert [word for word in re.findall(r"ord\d+z", text) if word not in kept] == []
    assert len({passage.id for passage in passages}) == len(passages)
    assert all(re.fullmatch("p[0-9a-f]{6}", passage.id) and passage.text for passage in passages)


WORDS = st.lists(st.sampled_from(["lend", "books", "to", "every", "member", "quickly"]), min_size=3, max_size=30)
MARKERS = st.sampled_from(["", "- ", "* ", "• ", "1. ", "12\\. ", "- [ ] ", "- [x] "])
INSERTS = st.sampled_from(["", "# Heading", "**Bold**", "New text.", "- New item", "<!-- note -->", "```\ncode\n```"])


@seed(3)
@given(st.lists(st.tuples(WORDS, MARKERS, INSERTS, st.integers(20, 100)), min_size=1, max_size=8), st.booleans())
def test_ids_survive_edits_elsewhere(parts, crlf):
    before, after = [], []
    for at, (words, marker, inserted, width) in enumerate(parts):
        sentence = f"Rule{at} {' '.join(words)}."
        before.append(f"{at + 1}. {sentence}")
        after += [inserted, textwrap.fill(marker + sentence, width, subsequent_indent=" " * len(marker))]
    edited = "\n\n".join(after).replace("\n", "\r\n" if crlf else "\n")
    assert [passage.id for passage in cut(edited) if "Rule" in passage.text] == ids("\n".join(before))


def test_the_limit_is_in_bytes():
    assert len(cut("a" * MAX_BYTES)) == 1
    with pytest.raises(UsageError, match="2,000,000 bytes"):
        cut("é" * (MAX_BYTES // 2 + 1))


def test_json_has_exactly_the_documented_fields(tmp_path, capsys):
    (path := tmp_path / "prd.md").write_text("# Loans\n- Lend", encoding="utf-8-sig")
    show(path, as_json=True)
    expected = {"id": ids("Lend")[0], "text": "Lend", "section": "Loans", "line": 2}
    assert json.loads(capsys.readouterr().out) == {"passages": [expected]}


def test_the_listing_passes_no_escape_code_to_the_terminal(tmp_path, capsys):
    (path := tmp_path / "prd.md").write_text("# A\x1b[2J\n- Lend\x9b\n- TBD", encoding="utf-8")
    show(path, as_json=False)
    assert re.sub("p[0-9a-f]{6}", "ID", capsys.readouterr().out) == (
        "A\ufffd[2J\n  ID  2  Lend\ufffd\n  ID  3  (filler) TBD\n\nPassages: 2. Filler among them: 1.\n"
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"Lend\ncaf\xe9", "Line 2 .* not UTF-8"),
        ("Lend".encode("utf-16-le"), "not UTF-8"),
        (b"a" * (MAX_BYTES + 1), "larger than"),
    ],
    ids=["missing", "Latin-1", "UTF-16", "oversized"],
)
def test_an_unreadable_file_names_the_cause(tmp_path, data, cause):
    path = tmp_path / "prd.md"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read(path)
