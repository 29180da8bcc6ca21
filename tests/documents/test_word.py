import pytest

from bot.errors import UsageError
from bot.formats.documents import word
from tests.documents.files import cell, docx, paragraph, read, run, table, texts, zipped


def test_styles_give_the_headings_and_the_nested_lists():
    data = docx(
        paragraph("Lists", "Title"),
        paragraph("Goals 2", "TOC1"),
        paragraph("Goals", "H1"),
        paragraph("Save an item", level=0),
        paragraph("From search", level=1),
        paragraph("Share a list", level=0),
        paragraph("By a link", "Bullet2"),
        paragraph("Not doing", "Own"),
        paragraph("Gifts."),
    )
    assert read(data, "prd.docx") == [
        ("Lists > Goals", "", "1. Save an item"),
        ("Lists > Goals", "Save an item", "From search"),
        ("Lists > Goals", "", "2. Share a list"),
        ("Lists > Goals", "Share a list", "By a link"),
        ("Lists > Not doing", "", "Gifts."),
    ]


def test_tracked_changes_are_accepted_comments_left_out_and_footnotes_kept_in_place():
    changed = f"{run('Keep ')}<w:del><w:r><w:delText>80</w:delText></w:r></w:del><w:ins>{run('90')}</w:ins>"
    notes = '<w:r><w:commentReference w:id="1"/></w:r><w:r><w:footnoteReference w:id="2"/></w:r>'
    data = docx(
        paragraph(changed + run(" items.") + notes),
        paragraph(run("Rank by ") + "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>"),
        comments=f'<w:comment w:id="1">{paragraph("Too many?")}</w:comment>',
        footnotes=f'<w:footnote w:id="2">{paragraph("For each list.")}</w:footnote>',
        header1=paragraph("Confidential"),
    )
    assert texts(data, "prd.docx") == ["Keep 90 items. (Footnote: For each list.)", "Rank by (equation)"]


def test_a_merged_cell_stands_in_each_of_its_rows():
    data = docx(
        table(
            [cell("Sharing rules", '<w:gridSpan w:val="3"/>')],
            [cell("Area"), cell("Need"), cell("Priority")],
            [cell("Links", '<w:vMerge w:val="restart"/>'), cell("Open"), cell("High")],
            [cell("", "<w:vMerge/>"), cell("Expire"), cell("Low")],
        )
    )
    assert texts(data, "prd.docx") == ["Sharing rules", "Links | Open | High", "Links | Expire | Low"]


def test_pictures_count_towards_no_limit_but_text_that_expands_does(monkeypatch):
    monkeypatch.setattr(word, "MAX_XML_BYTES", 10_000)
    assert texts(docx(paragraph("Save."), media=bytes(100_000)), "prd.docx") == ["Save."]
    with pytest.raises(UsageError, match="unpacks to more than 10,000 bytes"):
        texts(docx(paragraph(" " * 100_000)), "prd.docx")


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
REFUSED = {
    "protected by a password": COMPOUND + "EncryptedPackage".encode("utf-16-le"),
    "in Word's old format": COMPOUND + "WordDocument".encode("utf-16-le"),
    "is Rich Text": b"{\\rtf1 Save.}",
    "is not a Word document": zipped({"xl/workbook.xml": "<workbook/>"}),
    "is damaged": docx(paragraph("Save."))[:-40],
    "damaged, or": zipped({"word/document.xml": "<w:document"}),
    "not what its name says": b"\x89PNG\r\n\x1a\n\0",
}


@pytest.mark.parametrize(("cause", "data"), REFUSED.items(), ids=REFUSED)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(cause, data):
    with pytest.raises(UsageError, match=f"`prd.docx` .*{cause}"):
        texts(data, "prd.docx")


def test_text_that_only_has_a_document_s_name_is_read_as_text():
    assert read("# Lists\n- Save", "prd.docx") == [("Lists", "", "Save")]
