"""Turns the files that editors export into Markdown, from which passages are cut."""

import re

from bot.errors import UsageError
from bot.formats.passages import decode
from bot.text.image_data import without_image_data

MAX_FILE_BYTES = 100_000_000
"""The largest file that is opened, with its pictures. GitHub stores none that is larger."""
MAX_WHOLE_BYTES = 250_000
"""Up to this size a text keeps its image data until it is cut, as the ids of passages were once made from that too."""

_HTML = re.compile(r"\.x?html?$", re.IGNORECASE)
_CONVERTED = re.compile(r"\.(?:x?html?|mht(?:ml)?|doc[xm]?|pdf|odt|rtf|pages)$", re.IGNORECASE)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def is_converted(name: str) -> bool:
    """Return whether a file of this name is converted, so that the lines of its text are not the file's own."""
    return bool(_CONVERTED.search(name))


def check(data: bytes, name: str) -> None:
    """Raise `UsageError` if a file is too large to open, or only stands for one that is kept elsewhere."""
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"`{name}` is larger than {MAX_FILE_BYTES:,} bytes. Export it without its pictures.")
    if data.startswith(b"version https://git-lfs."):
        raise UsageError(f"`{name}` is kept in Git LFS, which Wardmote cannot read. Commit it as a plain file.")


def plain_text(data: bytes, name: str) -> str:
    """Return the text of a file that needs no conversion, such as Markdown."""
    if data.startswith((b"%PDF-", b"PK\x03\x04")):
        raise UsageError(f"`{name}` is not text. If it is a PDF or a Word file, end its name in `.pdf` or `.docx`.")
    text = decode(data, name)
    return without_image_data(text) if len(data) > MAX_WHOLE_BYTES else text


def convert(data: bytes, name: str) -> str:
    """Return a Word, PDF or HTML file as Markdown. Its first bytes say which it is, as exports are often misnamed."""
    if not data.strip():
        return ""
    if data.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise UsageError(f"`{name}` is protected by a password. Save a copy without one.")
        raise UsageError(f"`{name}` is in Word's old format. Save it as `.docx`.")
    if data.startswith(b"{\\rtf"):
        raise UsageError(f"`{name}` is Rich Text, which Wardmote cannot read. Save it as `.docx`.")
    try:
        return without_image_data(_by_content(data, name))
    except (UsageError, MemoryError):
        raise
    except RecursionError:
        raise UsageError(f"`{name}` is nested too deeply to read. Export it as Markdown.") from None
    except Exception as error:  # a parser can raise anything for a file that is not what it claims to be
        raise damaged(name) from error


def damaged(name: str) -> UsageError:
    return UsageError(f"`{name}` is damaged, or is not what its name says. Export it again.")


def _by_content(data: bytes, name: str) -> str:
    # Each library is imported only for its own kind of file, which keeps every other command quick.
    if data.startswith(b"PK\x03\x04"):
        from bot.formats.documents import word

        return word.as_markdown(data, name)
    if b"%PDF-" in data[:1024]:
        return _pdf(data, name)
    from bot.formats.documents import html

    if b"mime-version:" in data[:1024].lower():
        return html.as_markdown(html.from_archive(data), name)
    if _HTML.search(name) or b"<html" in data[:1024].lower():
        return html.as_markdown(html.decoded(data), name)
    try:
        return decode(data, name)  # text that was only given a document's name
    except UsageError:
        raise damaged(name) from None


def _pdf(data: bytes, name: str) -> str:
    try:
        from bot.formats.documents import pdf
    except ModuleNotFoundError:
        raise UsageError(
            f"Reading `{name}` needs Wardmote's `pdf` extra: `pip install '.[pdf]'` in a clone. "
            "Or export the PRD as Word, HTML or Markdown."
        ) from None
    return pdf.as_markdown(data, name)
