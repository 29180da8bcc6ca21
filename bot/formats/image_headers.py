"""A picture's type and size in pixels, from its bytes. Nothing is decoded, as the bytes may be a stranger's."""

import struct
from typing import Literal, NamedTuple

MediaType = Literal["image/png", "image/jpeg", "image/gif", "image/webp"]

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MOST_JPEG_SEGMENTS = 1_000


class Header(NamedTuple):
    """What a picture's first bytes say of it."""

    media_type: MediaType
    width: int
    height: int


def read_header(data: bytes) -> Header | None:
    """Return the header of a PNG, JPEG, GIF or WebP picture. Return None for anything else, or one that is cut off."""
    try:
        header = _png(data) or _jpeg(data) or _gif(data) or _webp(data)
    except struct.error:
        return None
    return header if header and header.width and header.height else None


def _png(data: bytes) -> Header | None:
    if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR") and b"IEND\xaeB`\x82" in data:
        return Header("image/png", *struct.unpack_from(">II", data, 16))
    return None


def _jpeg(data: bytes) -> Header | None:
    if not data.startswith(b"\xff\xd8\xff"):
        return None
    at = 2
    for _ in range(_MOST_JPEG_SEGMENTS):
        start, kind, length = struct.unpack_from(">BBH", data, at)
        if start != 0xFF:
            return None
        if kind in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, at + 5)
            return Header("image/jpeg", width, height) if data.rfind(b"\xff\xd9") > at else None
        at += 1 if kind == 0xFF else 2 + length  # a segment may be padded with more of its first byte
    return None


def _gif(data: bytes) -> Header | None:
    if data.startswith((b"GIF87a", b"GIF89a")) and data.rstrip(b"\0\r\n").endswith(b"\0;"):
        return Header("image/gif", *struct.unpack_from("<HH", data, 6))
    return None


def _webp(data: bytes) -> Header | None:
    riff, length, webp, kind = struct.unpack_from("<4sI4s4s", data)
    if (riff, webp) != (b"RIFF", b"WEBP") or len(data) < 8 + length:
        return None
    if kind == b"VP8 ":
        width, height = struct.unpack_from("<HH", data, 26)
        return Header("image/webp", width & 0x3FFF, height & 0x3FFF)
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return Header("image/webp", (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1)
    if kind == b"VP8X":
        width, height = (int.from_bytes(side, "little") + 1 for side in struct.unpack_from("3s3s", data, 24))
        return Header("image/webp", width, height)
    return None
