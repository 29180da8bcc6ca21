"""Writes small Word and PDF files, in the shapes that editors give them."""

import io
import zipfile
import zlib

from bot.formats import documents
from bot.formats.passages import cut

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)
STYLES = {"Title": "Title", "H1": "heading 1", "TOC1": "toc 1", "Bullet2": "List Bullet 2"}
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/></w:lvl>'
    '<w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)


def read(data, name):
    """The section, lead and text of each real passage in a file."""
    data = data.encode() if isinstance(data, str) else data
    return [(p.section, p.lead, p.text) for p in cut(documents.convert(data, name)) if not p.filler]


def texts(data, name):
    return [text for _, _, text in read(data, name)]


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, style="", level=None):
    styled = f'<w:pStyle w:val="{style}"/>' if style else ""
    listed = "" if level is None else f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
    return f"<w:p><w:pPr>{styled}{listed}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{''.join(row)}</w:tr>" for row in rows) + "</w:tbl>"


def docx(*body, media=b"", **parts):
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{id_}"><w:name w:val="{name}"/></w:style>'
        for id_, name in STYLES.items()
    )
    styles += (
        '<w:style w:type="paragraph" w:styleId="Own"><w:name w:val="Team\'s chapter"/>'
        '<w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>'
    )
    parts |= {"document": f"<w:body>{''.join(body)}</w:body>", "styles": styles, "numbering": NUMBERING}
    files = {f"word/{name}.xml": f"<w:{name} {NAMESPACES}>{xml}</w:{name}>" for name, xml in parts.items()}
    return zipped(files | {"word/media/image1.png": media})


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def line(top, text, left=72, size=11, font="Plain"):
    """A line of a page that is 612 by 792 points."""
    escaped = text.replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {left} {792 - top} Td ({escaped}) Tj ET"


def box(left, top, width, height):
    return f"{left} {792 - top - height} {width} {height} re S"


PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def pdf(*pages, trailer=""):
    """A PDF whose pages each draw these lines, boxes and pictures. A `~` stands for a zero-width space."""
    faces = {"Plain": "Helvetica", "Bold": "Helvetica-Bold", "Code": "Courier"}
    encoding = "/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[126/uni200B]>>"
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{face}{encoding}>>" for name, face in faces.items())
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode()]
    for at, page in enumerate(pages):
        stream = zlib.compress("\n".join(page).encode("cp1252"), 1)
        head = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>/Contents {4 + 2 * at} 0 R"
        objects.append(f"<<{head}>>".encode())
        objects.append(b"<</Length %d/Filter/FlateDecode>>\nstream\n%b\nendstream" % (len(stream), stream))
    data, offsets = b"%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        offsets += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n0000000000 65535 f \n{offsets}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\n"
    return data + f"{end}startxref\n{len(data)}\n%%EOF\n".encode()
