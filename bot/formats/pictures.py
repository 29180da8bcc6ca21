"""The pictures that a post shows, and which addresses are those of GitHub's own attachments."""

import html
import re
from collections.abc import Iterator

from bot.text.budget import TooComplex
from bot.text.markdown import REFERENCES, tidy

_HTML_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_IMG = re.compile(r"""(?i)<img\b[^<>]*?\ssrc\s*=\s*["']?([^\s"'<>]+)""")
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*\]\(([^\s()\[\]]+)")

_PART = r"/(?!\.+(?:[/?#]|$))[\w.-]+"  # one part of a path, which cannot lead up from it
_ON_THE_SITE = rf"(?:/user-attachments/assets|{_PART}{_PART}/assets/\d+|/storage/user/\d+/files){_PART}"
_STORES_OF_GITHUB_COM = (
    "user-images.githubusercontent.com",
    "private-user-images.githubusercontent.com",
    "cloud.githubusercontent.com",
    "github-production-user-asset-6210df.s3.amazonaws.com",  # in full, as anyone can make a bucket with a similar name
)


def shown_in(markdown: str) -> list[str]:
    """Return the addresses of the pictures that a post shows, in order. Code and HTML comments show none."""
    if "![" not in markdown and "<img" not in markdown.lower():
        return []
    try:
        return list(filter(None, _addresses(tidy(markdown))))
    except TooComplex:
        return _MARKDOWN_IMAGE.findall(markdown) + shown_in_html(markdown)


def shown_in_html(text: str) -> list[str]:
    """Return the addresses of the `<img>` elements in some HTML."""
    return [html.unescape(address) for address in _IMG.findall(_HTML_COMMENT.sub("", text))]


def is_attachment(url: str, web_url: str) -> bool:
    """Return whether an address is one at which the GitHub at `web_url` keeps what people attach to posts.

    The whole address must fit, so no parser can read another host into it.
    """
    if web_url.lower() == "https://github.com":
        stores = [f"https://{host}" for host in _STORES_OF_GITHUB_COM]
    else:
        stores = [web_url.replace("://", "://media.", 1)]  # an Enterprise server with subdomain isolation
    in_a_store = rf"(?:{'|'.join(map(re.escape, stores))})(?:{_PART})+"
    pattern = rf"(?:{re.escape(web_url)}{_ON_THE_SITE}|{in_a_store})(?:[?#][!-~]*)?"
    return bool(re.fullmatch(pattern, url, re.IGNORECASE | re.ASCII))


def attachment_id(url: str) -> str:
    """Return the last part of an attachment's path. GitHub's signed address for the attachment holds it too."""
    return re.split("[?#]", url)[0].rpartition("/")[2]


def _addresses(markdown: str) -> Iterator[str]:
    for block in REFERENCES.parse(markdown):
        for token in block.children or [block]:
            if token.type == "image":
                yield str(token.attrs["src"])
            elif token.type in ("html_block", "html_inline"):
                yield from shown_in_html(token.content)
