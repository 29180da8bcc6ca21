"""A Word document as Markdown, through mammoth. Tracked changes count as accepted, and comments are left out."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import mammoth

from bot.errors import UsageError
from bot.formats.documents import html

MAX_XML_BYTES = 20_000_000

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = "word/styles.xml"
_EQUATION = re.compile(rb"<m:(oMathPara|oMath)[ >].*?</m:\1>", re.DOTALL)  # mammoth would leave no trace of it
_STYLE_MAP = [
    "p[style-name='Title'] => p.title:fresh",
    "p[style-name^='toc '] => !",
    "p[style-name='table of figures'] => !",
    *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in ("Source Code", "Code", "HTML Preformatted")),
    "r[style-name='Verbatim Char'] => code",
    # These styles nest a list by their indent alone.
    *(
        f"p[style-name='List {name} {level}'] => {'ul|ol > li > ' * (level - 1)}{tag} > li:fresh"
        for name, tag in (("Bullet", "ul"), ("Number", "ol"))
        for level in range(2, 6)
    ),
]


def as_markdown(data: bytes, name: str) -> str:
    """Return a `.docx` file's text as Markdown."""
    parts = _text_parts(data, name)
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        for path, content in parts.items():
            archive.writestr(path, _EQUATION.sub(b"<w:r><w:t>(equation)</w:t></w:r>", content))
    page = mammoth.convert_to_html(
        package,
        style_map="\n".join([*_STYLE_MAP, *_heading_styles(parts.get(_STYLES, b"<styles/>"))]),
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda image: {}),
    )
    return html.as_markdown(page.value, name)


def _text_parts(data: bytes, name: str) -> dict[str, bytes]:
    """Return the XML in a document. Pictures are never unpacked, and nothing is unpacked past the limit."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist() if entry.filename.endswith((".xml", ".rels"))]
        if not any(entry.filename.startswith("word/") for entry in entries):
            raise UsageError(f"`{name}` is not a Word document. Export the PRD as `.docx`, HTML, PDF or Markdown.")
        if sum(entry.file_size for entry in entries) > MAX_XML_BYTES:
            raise UsageError(
                f"`{name}` unpacks to more than {MAX_XML_BYTES:,} bytes, not counting its pictures. "
                "Divide it into smaller documents."
            )
        return {entry.filename: archive.open(entry).read(entry.file_size) for entry in entries}


def _heading_styles(styles: bytes) -> Iterator[str]:
    """Yield a mapping for each style that Word shows in its outline, as templates name their headings freely."""
    for style in ElementTree.fromstring(styles).iter(f"{_W}style"):
        outline, name = style.find(f"{_W}pPr/{_W}outlineLvl"), style.find(f"{_W}name")
        level = "" if outline is None else outline.get(f"{_W}val", "")
        if name is not None and level in ("0", "1", "2", "3", "4", "5"):
            escaped = name.get(f"{_W}val", "").replace("\\", "\\\\").replace("'", "\\'")
            yield f"p[style-name='{escaped}'] => h{int(level) + 1}:fresh"
