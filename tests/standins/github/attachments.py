"""Files attached to posts. A public one redirects to its signed address. A private one has that only in `body_html`."""

import re
import struct
import uuid
import zlib

from markdown_it import MarkdownIt

from tests.standins.loopback import Reply


def png(width=2, height=2, padding=0):
    """A real, black PNG. Padding makes its file longer."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"paDd", bytes(padding)) + pixels + chunk(b"IEND", b"")


class Attachments:
    def __init__(self, github):
        self._github = github
        self._files = {}
        self._private = set()
        self.signature = "first"
        """Changing it makes the signed addresses expire."""
        self.requests = []

    def add(self, data, *, is_private=False):
        """Store bytes, or a `Reply` to give in their place, and return the address that a post would hold."""
        id_ = str(uuid.UUID(int=len(self._files) + 1))
        self._files[id_] = data
        if is_private:
            self._private.add(id_)
        return f"{self._github.origin}/user-attachments/assets/{id_}"

    def serve(self, request):
        self.requests.append(request)
        id_ = request.path.removesuffix(".png")[-36:]
        if request.path.startswith("/user-attachments/") and id_ in self._files.keys() - self._private:
            return Reply(302, b"", {"Location": self._signed(id_)})
        if request.query.get("jwt") != self.signature:
            return Reply(404, b"Not Found")
        data = self._files[id_]
        return data if isinstance(data, Reply) else Reply(200, data, {"Content-Type": "image/png"})

    def as_asked(self, request, post):
        """The post with `body_html` in place of `body`, if the request's media type asks for that."""
        if request.headers.get("accept") != "application/vnd.github.html+json":
            return post
        written = re.escape(self._github.origin) + r"/user-attachments/assets/([\w-]+)"
        rendered = MarkdownIt().render(post.pop("body") or "")
        return post | {"body_html": re.sub(written, lambda url: self._signed(url[1]).replace("&", "&amp;"), rendered)}

    def _signed(self, id_):
        return f"{self._github.origin}/storage/user/5/files/77-{id_}.png?v=4&jwt={self.signature}"
