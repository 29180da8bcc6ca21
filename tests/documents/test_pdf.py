import sys

import pytest

from bot.errors import UsageError
from bot.formats import documents
from bot.formats.documents.pdf import _in_reading_order
from bot.services import conversion
from tests.documents.files import PICTURE, box, line, pdf, read, texts

FULL = "A shopper can save an item from any page of the catalogue, and from the results of a search in"


def page(number, *drawn):
    return [line(40, "Acme, confidential"), *drawn, line(760, f"Lists PRD, page {number} of 2", size=9)]


def test_sizes_and_indents_give_headings_and_lists_and_running_lines_are_left_out():
    first = page(
        1,
        line(110, "Goals", size=18),
        line(140, "• Share a list"),
        line(154, "o By a link", left=100),
        line(190, "The reply is:"),
        line(210, "{", font="Code"),
        line(224, '"id": 1', left=85, font="Code"),
        line(238, "}", font="Code"),
        line(690, FULL),
    )
    second = page(2, line(110, "Europe."), line(140, "Not doing", font="Bold"), line(160, "Gifts."))
    assert read(pdf(first, second), "prd.pdf") == [
        ("Goals", "", "Share a list"),
        ("Goals", "Share a list", "By a link"),
        ("Goals", "", "The reply is:"),
        ("Goals", "The reply is:", '{\n  "id": 1\n}'),
        ("Goals", "", f"{FULL} Europe."),
        ("Goals > Not doing", "", "Gifts."),
    ]


def test_a_requirement_or_a_heading_at_the_top_of_each_page_is_no_running_line():
    pages = [[line(60, f"Story {n}", size=16), line(85, "It must be quick."), line(300, f"Do {n}.")] for n in (1, 2)]
    assert [(section, text) for section, _, text in read(pdf(*pages), "prd.pdf")] == [
        ("Story 1", "It must be quick."),
        ("Story 1", "Do 1."),
        ("Story 2", "It must be quick."),
        ("Story 2", "Do 2."),
    ]


def row(top, *cells):
    placed = [(72 + 100 * at, text) for at, text in enumerate(cells) if text]
    return [drawn for left, text in placed for drawn in (box(left, top, 100, 20), line(top + 14, text, left + 4))]


def test_a_table_goes_on_over_a_page_and_a_merged_cell_stands_in_each_row():
    header = ("Area", "Need", "Priority")
    merged = [box(72, 620, 100, 40), line(634, "Links", 76)]
    first = [*row(600, *header), *merged, *row(620, "", "Open", "High"), *row(640, "", "Expire", "Low")]
    second = [*row(100, *header), *row(120, "Export", "CSV", "Low")]
    assert read(pdf(first, second), "prd.pdf") == [
        ("", "Area | Need | Priority", text)
        for text in ("Links | Open | High", "Links | Expire | Low", "Export | CSV | Low")
    ]


def test_two_columns_are_read_one_after_the_other():
    sentences = [f"The shopper can do the thing number {number}." for number in range(16)]
    drawn = [line(200 + at % 8 * 40, text, left=72 if at < 8 else 320) for at, text in enumerate(sentences)]
    assert texts(pdf(drawn), "prd.pdf") == sentences


def test_a_power_is_not_read_as_a_larger_number_and_a_watermark_not_at_all():
    watermark = "BT /Plain 60 Tf 0.7 0.7 -0.7 0.7 100 500 Tm (DRAFT) Tj ET"
    drawn = [line(200, "Keep 10"), line(196, "6", left=113, size=7), line(200, "items.", left=121), watermark]
    assert texts(pdf(drawn), "prd.pdf") == ["Keep 10^6 items."]


@pytest.mark.parametrize(
    ("printed", "typed"),
    [("םיטירפ 20 רומשל", "לשמור 20 פריטים"), ("The courier is חילש here", "The courier is שליח here"), ("ﬁle", "file")],
)
def test_a_line_is_read_as_it_was_typed(printed, typed):
    assert _in_reading_order(printed) == typed


def test_a_scanned_page_among_others_is_not_passed_over_in_silence():
    assert texts(pdf([line(200, "Save.")], [PICTURE]), "prd.pdf") == [
        "Save.",
        "(Page 2 of the PDF is a picture, and was not read.)",
    ]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"
REFUSED = {
    "holds no text": pdf([PICTURE, line(760, "1")]),
    "is protected by a password": pdf([line(200, "Save.")], trailer=LOCK),
    "is damaged": pdf([line(200, "Save.")])[:120],
    "has more than 200 pages": pdf(*[[]] * 201),
}


@pytest.mark.parametrize(("cause", "data"), REFUSED.items(), ids=REFUSED)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(cause, data):
    with pytest.raises(UsageError, match=f"`prd.pdf` {cause}"):
        texts(data, "prd.pdf")


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.delattr(documents, "pdf")
    monkeypatch.delitem(sys.modules, "bot.formats.documents.pdf")
    monkeypatch.setitem(sys.modules, "pdfplumber", None)
    with pytest.raises(UsageError, match="needs Wardmote's `pdf` extra: `pip install"):
        texts(pdf([]), "prd.pdf")


def test_a_conversion_is_stopped_at_its_limits(monkeypatch):
    monkeypatch.setattr(conversion, "MAX_MEMORY", 150_000_000)
    with pytest.raises(UsageError, match="takes more than 150 MB of memory"):
        conversion.convert(pdf([" " * 120_000_000]), "prd.pdf")
    monkeypatch.setattr(conversion, "MAX_SECONDS", 0)
    with pytest.raises(UsageError, match="takes more than 0 seconds"):
        conversion.convert(pdf([]), "prd.pdf")


def test_a_line_that_starts_with_a_number_sign_is_no_heading():
    drawn = [line(200, "# of seats is capped at 5."), line(260, "Gifts.")]
    assert read(pdf(drawn), "prd.pdf") == [("", "", "\\# of seats is capped at 5."), ("", "", "Gifts.")]


def test_a_line_of_only_a_zero_width_space_is_no_damage():
    drawn = [line(200, "Save a list."), line(214, "~"), line(228, "Gifts.")]
    assert texts(pdf(drawn), "prd.pdf") == ["Save a list.", "Gifts."]
