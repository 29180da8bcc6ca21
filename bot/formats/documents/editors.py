"""Rewrites the HTML of Google Docs and Word, which say with classes and links what HTML has elements for."""

import re
from urllib.parse import parse_qs, urlsplit

from bs4 import BeautifulSoup, Tag

LEVEL = "data-level"
"""The attribute that says how deep an item is, in a list that was exported flat."""

CONTENTS = "#contents-entry"
"""The address of a link that is a whole line, as in a table of contents."""

_NOTE = re.compile(r"#(?:footnote-|endnote-|ftnt|_ftn|_edn|fn:?)\d+$")
_WAY_BACK = re.compile(r"#(?:footnote-ref|endnote-ref|ftnt_ref|_ftnref|_ednref|fnref)")
_COMMENT = re.compile(r"#(?:cmnt|_msocom_)\d+$")
_WITHIN = re.compile("^#")
_REDIRECT = re.compile(r"^https://www\.google\.com/url\?")
_GOOGLE_LIST = re.compile(r"^lst-kix_\w+-(\d)$")
_WORD_LIST = re.compile(r"mso-list:\s*l\d+\s+level(\d)")
_RULE = re.compile(r"\.(c\d+)\{([^{}]*)\}")
_STYLES = {"b": re.compile(r"font-weight:\s*(?:700|bold)"), "s": re.compile("line-through")}


def normalise(soup: BeautifulSoup) -> None:
    """Give a page the plain elements for its title, lists, notes and emphasis, and take its comments out."""
    _notes_and_comments(soup)
    _contents(soup)
    _title(soup)
    _flat_lists(soup)
    _emphasis(soup)
    for link in soup.find_all("a", href=_REDIRECT):  # the redirect is signed anew in each export
        link["href"] = parse_qs(urlsplit(str(link["href"])).query).get("q", [""])[0]


def _notes_and_comments(soup: BeautifulSoup) -> None:
    """Move each footnote into its sentence. At the end, it would stand under the last heading: often "Out of scope"."""
    targets = {f"#{tag.get('id') or tag.get('name')}": tag for tag in soup.find_all(["a", "li"])}
    for link in soup.find_all("a", href=True):
        address = str(link["href"])
        if address not in targets or not (_NOTE.match(address) or _COMMENT.match(address)):
            continue
        target = targets.pop(address)
        note = target if target.name == "li" else _box_of(target)
        if note is None or any(parent is note for parent in link.parents):
            continue
        for way_back in note.find_all("a", href=_WAY_BACK):
            way_back.extract()
        for paragraph in note.find_all("p"):
            paragraph.append(" ")
        words = " ".join(note.extract().get_text().split())
        link.replace_with(f" (Footnote: {words})" if _NOTE.match(address) else "")


def _box_of(anchor: Tag) -> Tag | None:
    """Return the element that holds the whole note which starts at this anchor."""
    paragraph = anchor.find_parent("p")
    box = paragraph.parent if paragraph else None
    return box if box and box.name == "div" and box.find("p") is paragraph else paragraph


def _contents(soup: BeautifulSoup) -> None:
    """Make one link of each line that holds only links within the page, such as a heading's and its page's."""
    for link in soup.find_all("a", href=_WITHIN, string=re.compile(r"(?i)^\s*skip to ")):
        link.extract()
    for block in soup.find_all(["p", "li"]):
        links = block.find_all("a", href=_WITHIN)
        if not links or "".join(link.get_text(strip=True) for link in links) != block.get_text(strip=True):
            continue
        if block.find(["ul", "ol"]):
            links[0]["href"] = CONTENTS
        else:
            words = " ".join(link.get_text() for link in links)
            block.clear()
            block.append(soup.new_tag("a", href=CONTENTS, string=words))


def _title(soup: BeautifulSoup) -> None:
    titles = [tag for tag in soup.select("p.title, p.MsoTitle") if tag.get_text(strip=True)]
    if len(titles) != 1:
        return
    for heading in soup.find_all(["h1", "h2", "h3", "h4", "h5"]):
        heading.name = f"h{int(heading.name[1]) + 1}"
    titles[0].name = "h1"


def _flat_lists(soup: BeautifulSoup) -> None:
    for listing in soup.find_all(["ul", "ol"], class_=_GOOGLE_LIST):
        level = next(found[1] for name in listing["class"] if (found := _GOOGLE_LIST.match(name)))
        for item in listing.find_all("li", recursive=False):
            item[LEVEL] = level
    for item in soup.find_all("p", style=_WORD_LIST):
        for bullet in item.find_all("span", style=re.compile(r"mso-list:\s*Ignore")):
            bullet.extract()
        item.name, item[LEVEL] = "li", str(int(_WORD_LIST.findall(str(item["style"]))[0]) - 1)
        item.wrap(soup.new_tag("ul"))


def _emphasis(soup: BeautifulSoup) -> None:
    """Mark what a style makes bold, which may be a heading, or strikes out, which is no longer asked for."""
    rules = dict(_RULE.findall("".join(style.get_text() for style in soup.find_all("style"))))
    for span in soup.find_all("span"):
        style = " ".join([str(span.get("style", "")), *(rules.get(name, "") for name in span.get("class") or ())])
        for name, pattern in _STYLES.items():
            if pattern.search(style):
                span.name = name
    for tag in soup.find_all(["b", "strong", "s", "strike"]):
        tag.name = "s" if tag.name == "strike" else tag.name
        before = tag.previous_sibling
        if isinstance(before, Tag) and before.name == tag.name:  # an editor cuts a run wherever it was once edited
            before.extend(list(tag.extract().contents))
        elif tag.find(["p", "div", "ul", "ol", "table"]) or tag.find_parent(tag.name):
            tag.name = "span"
