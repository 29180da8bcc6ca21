import quopri

import pytest

from bot.services import conversion
from tests.documents.files import read, texts

PAGE = (
    "<html><head><title>Tab</title><style>.c0{color:#000}</style></head><body><nav><a href='/'>Home</a></nav>"
    "<h1>Lists</h1><ul><li>Save a café.</li><li>Share a list.</li></ul><script>track()</script>"
    "<h2>Not doing</h2><p>Gift wrapping.</p></body></html>"
)
SAVED_AS = {
    "UTF-8": PAGE.encode(),
    "with a BOM": PAGE.encode("utf-8-sig"),
    "UTF-16": PAGE.encode("utf-16"),
    "a declared code page": PAGE.replace("<head>", "<head><meta charset=windows-1252>").encode("cp1252"),
    "indented, with CRLF": PAGE.replace("><", ">\r\n    <").replace("Gift ", "Gift\r\n   ").encode(),
    "without end tags": PAGE.replace("</li>", "").replace("</p>", "").encode(),
    "in a table that lays it out": PAGE.replace("<h1>", "<table><tr><td></td><td><h1>").encode(),
    "a web archive": b"MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n" + quopri.encodestring(PAGE.encode()) + b"\n--b--\n",
}


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_a_page_gives_its_words_under_their_headings_however_it_is_saved(data):
    assert read(data, "prd.html") == [
        ("Lists", "", "Save a café."),
        ("Lists", "", "Share a list."),
        ("Lists > Not doing", "", "Gift wrapping."),
    ]


def test_google_docs_says_with_classes_and_links_what_is_nested_struck_out_or_a_note():
    page = (
        "<style>.c1{font-weight:700}.c2{text-decoration:line-through}</style><p class='c0 title'><span>Lists</span></p>"
        "<p><a href='#h.1'>Goals</a><span>&nbsp;&nbsp;</span><a href='#h.1'>2</a></p>"
        "<h1 id='h.1'><span class=c1>Goals</span></h1><ul class='c4 lst-kix_a1-0'><li><span>Save an item</span>"
        "<sup><a href='#ftnt1' id='ftnt_ref1'>[1]</a></sup><sup><a href='#cmnt1' id='cmnt_ref1'>[a]</a></sup></li></ul>"
        "<ul class='lst-kix_a1-1'><li><span class=c1>Up </span><span class=c1>to</span> <span class=c2>50</span> 99"
        "</li></ul><p>See <a href='https://www.google.com/url?q=https://example.org/a&amp;usg=AOv'>this</a>.</p>"
        "<h1>Out of scope</h1><p>Gifts.<img src='images/image1.png'></p><hr>"
        "<div><p><a href='#ftnt_ref1' id='ftnt1'>[1]</a><span>&nbsp;Guests too.</span></p></div>"
        "<div><p><a href='#cmnt_ref1' id='cmnt1'>[a]</a>Really?</p><p>Yes.</p></div>"
    )
    saved = "Save an item (Footnote: Guests too.)"
    assert read(page, "prd.html") == [
        ("Lists > Goals", "", saved),
        ("Lists > Goals", saved, "**Up to** ~~50~~ 99"),
        ("Lists > Goals", "", "See [this](https://example.org/a)."),
        ("Lists > Out of scope", "", "Gifts."),
    ]


def test_the_paragraphs_that_word_saves_for_a_list_are_its_items():
    item = "<p style='mso-list:l0 level{} lfo1'><![if !supportLists]><span style='mso-list:Ignore'>§</span><![endif]>{}"
    page = item.format(1, "Share a list") + item.format(2, "By a link<o:p></o:p>")
    assert read(page, "prd.htm") == [("", "", "Share a list"), ("", "Share a list", "By a link")]


def test_each_row_holds_the_cells_that_span_it_under_a_header_of_two_rows():
    page = (
        "<table><tr><th rowspan=2>Area<th colspan=2>Limit<tr><th>Free<th>Paid"
        "<tr><td rowspan=2>Lists<td>a | b<td><ul><li>ten<li>shared</ul><tr><td colspan=2>10<sup>3</sup> items</table>"
    )
    header = "Area | Limit Free | Limit Paid"
    assert read(page, "prd.html") == [
        ("", header, "Lists | a \\| b | • ten • shared"),
        ("", header, "Lists | 10^3 items |"),
    ]


def test_the_first_of_a_table_of_names_and_values_is_no_header():
    assert texts("<table><tr><td>Export<td>CSV only<tr><td>Import<td>None</table>", "prd.html") == [
        "Export | CSV only",
        "Import | None",
    ]


def test_code_keeps_its_lines_and_cannot_close_its_fence():
    assert texts("<pre><code class='language-js'>a &lt; b\n```\n  user_id</code></pre>", "prd.html") == [
        "a < b\n```\n  user_id"
    ]


def test_no_words_are_lost_in_tags_that_are_never_closed():
    assert conversion.convert(b"<p>" + b"<font>Save.<br>" * 400, "prd.html").split() == ["Save."] * 400


@pytest.mark.parametrize("page", ["<p>{}</p>", "<ul><li>{}</li></ul>", "<p><span> {}</span></p>"])
@pytest.mark.parametrize(("sign", "written"), [("#", "\\#"), ("&lt;!--", "`<!--`")])
def test_words_that_look_like_markdown_are_still_a_requirement(page, sign, written):
    page = page.format(f"{sign} opens a note.") + "<p>It ends at --&gt;</p>"
    assert read(page, "prd.html") == [("", "", f"{written} opens a note."), ("", "", "It ends at -->")]


def test_a_negative_power_is_not_read_as_a_subtraction():
    assert texts("<p>By the 1<sup>st</sup>, under 10<sup>-6</sup>.</p>", "prd.html") == ["By the 1st, under 10^-6."]


def test_an_icon_that_is_all_of_a_cell_is_read_by_its_name():
    icons = "".join(f"<td><img src=a.svg alt='{name}'></td>" for name in ("(error)", "(tick)"))
    page = f"<table><tr><th>Feature</th><th>Free</th><th>Pro</th></tr><tr><td>Export</td>{icons}</tr></table>"
    assert texts(page, "prd.html")[-1] == "Export | (error) | (tick)"
