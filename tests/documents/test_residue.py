"""What an export leaves in Markdown is set aside, and no id changes for that."""

import pytest

from bot.entrances.prd import read
from bot.errors import UsageError
from bot.formats.passages import cut
from bot.text.image_data import without_image_data

DATA = "data:image/png;base64," + "iVBORw0KGgo+/AAA" * 20
WRAPPED = "data:image/png;base64,\n" + ("iVBORw0KGgo+/AAA" * 4 + "\n") * 3 + "Zm9v=="
GOOGLE_DOCS = f"""\
# **Lists** {{#lists}}

[**Goals\t1**](#goals)

## **1\\. Goals** {{#goals}}

* A shopper can save an item.
* A shopper can share a list. ![]({DATA})

&nbsp;

![][image1]

[image1]: <{DATA}>
"""


IDS = ["p6052aa", "p368ce6", "p9637c3", "pc82fd6", "pbb8177", "p8b6699"]


def real(text):
    return [passage.text for passage in cut(text) if not passage.filler]


@pytest.mark.parametrize("text", [GOOGLE_DOCS, "\ufeff" + GOOGLE_DOCS.replace("\n", "\r\n")])
def test_an_export_of_google_docs_has_the_ids_that_the_first_release_gave_it(text):
    assert real(text) == ["A shopper can save an item.", "A shopper can share a list. ![](data:…)"]
    assert [passage.id for passage in cut(text)] == IDS
    assert [(p.id, p.filler) for p in cut(text, keep_residue=True)] == [(id_, False) for id_ in IDS]


@pytest.mark.parametrize(
    "text",
    [
        "---\nnotion_id: 1234\nsource: database\n---",
        "---\r\nsummary: Lists for shoppers\r\nreviewers:\r\n  - ana\r\n---\r\n",
        '+++\ntitle = "Wish lists"\nweight = 3\n+++\n',
        "---\nlast_edited_by: Ana Silva\nicon: star\n---\n## Goals",
        "[1.2 Scope (v1)\t14](#1.2-scope-\\(v1\\))\n\n## 1.2 Scope (v1)\nTBD",
        "Goals ........ 2\n\nRisks……… 3\n\n# Goals\n# Risks",
        "&#160;&emsp;",
        "# **![][image12]** {#section}",
        f"![A screenshot]({DATA})",
        f'<img alt="" src="{DATA}" width=3>',
        f"![]({WRAPPED})",
    ],
)
def test_residue_asks_for_nothing(text):
    assert real(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "---\ndescription: A list must load offline\n---",
        "---\nnon_goals: gifts\n---",
        "[Shoppers sign in first](#auth)",
        "Retries ........ 3",
        "![The total must be bold][image1]",
        "![](https://example.org/mockup.png)",
        "## Checkout in one step\n\n![][image1]",
        "R&D; &lt;3 days",
    ],
)
def test_what_only_looks_like_residue_is_kept(text):
    assert len(real(text)) == 1


@pytest.mark.parametrize("url", [DATA, WRAPPED, "data:image/svg+xml;utf8,<svg><text>iVBOR</text></svg>"])
def test_no_part_of_a_passage_holds_image_data_and_lines_keep_their_numbers(url):
    text = f"# A ![]({url})\n\nSee ![]({url}) for:\n\n| B | ![]({url}) |\n|-|-|\n| c | d |\n\nLast."
    passages = cut(text)
    assert "iVBOR" not in repr(passages)
    assert passages[-1].line == text.count("\n") + 1


def test_a_short_example_of_a_data_url_stays():
    assert without_image_data(text := "Send `data:image/png;base64,iVBOR...` as the avatar.") == text


def test_image_data_counts_towards_no_limit(tmp_path):
    (path := tmp_path / "prd.md").write_text(f"- Save\n\n[image1]: <{DATA}{'A' * 3_000_000}>\n")
    assert real(read(path)) == ["Save"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("prd.docx", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "kept in Git LFS"),
        ("prd", b"%PDF-1.7\n\xe2\xe3", "end its name in `.pdf`"),
    ],
)
def test_a_file_that_is_not_the_document_says_so(tmp_path, name, data, cause):
    (path := tmp_path / name).write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read(path)
