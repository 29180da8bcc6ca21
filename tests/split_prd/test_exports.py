"""`/split-prd` on the files that editors export."""

import pytest

from bot.commands.split_prd import source
from bot.formats import documents
from bot.formats.passages import cut
from tests.documents.files import docx, paragraph
from tests.split_prd import script

PICTURE = "\n![][image1]\n\n[image1]: <data:image/png;base64,{}>\n"
LINES = [line.lstrip("- ") for line in script.PRD.split("\n") if line]
HTML = "\n".join(
    f"<h2>{line.strip('# ')}</h2>" if line[0] == "#" else f"<p><span class=c1>{line}</span></p>"
    for line in ["# Wish lists", *LINES[1:]]
)


def test_a_word_file_is_split_and_its_quotes_claim_no_line(world, claude, github):
    github.files["docs/prd.docx"] = docx(*(paragraph(line.strip("# "), "H1" * (line[0] == "#")) for line in LINES))
    script.scouting(claude)
    script.good(claude)
    world.say("/split-prd docs/prd.docx")
    assert script.backlog(github) == script.FILED
    assert "> — Requirements, [in the PRD](" in github.issues[2].body
    assert "/docs/prd.docx)\n" in github.issues[2].body


@pytest.mark.parametrize("where", ["", "docs/prd.md"])
def test_image_data_reaches_no_prompt_from_an_issue_or_a_file_of_any_size(world, claude, github, where):
    world.issue.body += PICTURE.format("iVBOR" * 2_000)
    github.files["shop/web.py"] = "ROUTES = []\n"
    github.files["docs/prd.md"] = script.PRD + PICTURE.format("iVBOR" * 300_000)
    script.scouting(claude)
    script.good(claude)
    assert "All 6 passages of the PRD are accounted for." in world.say(f"/split-prd {where}")[0]
    assert "iVBOR" not in repr(claude.calls)


def test_a_folder_and_a_damaged_file_are_refused_before_anything_is_spent(world, github):
    github.files["docs/prd.docx"] = docx(paragraph("Save."))[:-40]
    assert "`docs` is a folder" in world.say("/split-prd docs")[0]
    assert "`docs/prd.docx` is damaged" in world.say("/split-prd docs/prd.docx")[0]


@pytest.mark.parametrize(
    ("path", "text", "aside"),
    [
        ("prd.html", HTML, []),
        ("prd.md", script.PRD + "\n&nbsp;\n" + PICTURE.format("iVBOR" * 20), ["nbsp", "![]", "<data"]),
    ],
)
def test_a_plan_made_before_exports_were_read_can_be_applied_and_is_then_unchanged(
    world, claude, github, monkeypatch, path, text, aside
):
    github.files[path] = text
    with monkeypatch.context() as before:
        before.setattr(documents, "is_converted", lambda name: False)
        before.setattr(source, "cut", lambda text, **limits: cut(text, keep_residue=True))
        script.scouting(claude)
        script.plan(claude, set_aside=[*script.ASIDE, *(script.aside("background", word) for word in aside)])
        script.review(claude)
        world.say(f"/split-prd {path} --preview")
    claude.calls.clear()
    world.say("/split-prd apply")
    assert script.backlog(github) == script.FILED
    assert "has not changed" in world.say("/split-prd")[0]
    assert claude.calls == []


def test_a_plan_made_from_a_conversion_keeps_to_it_where_the_tags_would_give_the_same_passages(world, claude, github):
    github.files["prd.html"] = "<html><body>\n" + HTML.replace("<span class=c1>", "").replace("</span>", "")
    script.scouting(claude)
    script.good(claude)
    world.say("/split-prd prd.html")
    assert "has not changed" in world.say("/split-prd")[0]
