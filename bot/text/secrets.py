"""Keeps credentials out of replies and logs."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

REDACTED = "[redacted]"

_SECRET = re.compile(
    r"""
      \bgh[pousr]_[\w.-]{19,}[\w-]          # installation tokens hold dots, and have no fixed length
    | \bgithub_pat_\w{20,}
    | \bsk-(?:ant-|proj-)[\w-]{16,}
    | \b(?:AKIA|ASIA)[0-9A-Z]{16}\b
    | \bxox[abprs]-[\w-]{10,}
    | (?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    | -----BEGIN[A-Z ]{0,20}PRIVATE[ ]KEY-----[\w\s+/=\\]*(?:-----END[A-Z ]{0,20}PRIVATE[ ]KEY-----)?
    """,
    re.VERBOSE | re.ASCII,
)
_NAME = (
    r"(?:secret|(?<!page)(?<!page_)(?<!next)(?<!next_)token|passw(?:or)?d|passphrase|credentials?|authorization|cookie"
    r"|(?:api|access|private|secret)[ _-]?key)"
)
_ASSIGNED = re.compile(
    rf"""
      (?:{_NAME}[\\"'`*]{{0,4}}\s{{0,3}}(?:[:=]|\sis\b:?)|--[\w-]{{0,20}}{_NAME}\s|\bBearer\s)
      \s{{0,3}}[\\"'`]{{0,4}}(?:(?:Bearer|Basic|Token)\s)?(?P<value>[^\s\\"'`,;&<>(){{}}\[\]]{{6,2000}})
    | ://[^\s/:@]{{0,100}}:(?P<password>[^\s/@]{{3,200}})@
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"(?i)x{5}|0{8}|\.\.\.|\*\*\*|example|your|placeholder|dummy|fake|changeme|123456|^[$%]")


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"(?i){_NAME}$", name))


def suspects(text: str) -> Iterator[str]:
    """Whatever the text calls a credential, unless it is a plain word. To hide too much costs little."""
    for match in _ASSIGNED.finditer(text):
        value = (match["value"] or match["password"]).rstrip(".")
        if match["password"] or not re.fullmatch(r"[A-Z]?[a-z]{1,11}|\$\w+", value):
            yield value


def leaks(text: str) -> Iterator[int]:
    """Where something is that can hardly be anything but a real credential."""
    for match in _SECRET.finditer(text):
        if not _PLACEHOLDER.search(match[0]) and (not match[0].startswith("-----") or len(match[0]) > 120):
            yield match.start()
    for match in _ASSIGNED.finditer(text):
        value = match["value"] or match["password"]
        is_random = re.fullmatch(r"[\w+/=-]{16,}", value) and len(re.findall(r"(?i)[a-z]\d+(?=[a-z])", value)) > 1
        if is_random and not _PLACEHOLDER.search(value):
            yield match.start()


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Remove whatever has the shape of a credential, and the `known` ones whatever their shape."""
    for secret in known:
        if len(secret) >= 12:  # a shorter one could be an ordinary word
            text = text.replace(secret, REDACTED)
    return _SECRET.sub(REDACTED, text)


def redact_lines(text: str) -> str:
    """For a file whose lines will be numbered or shown apart, which would hide a key that spans several."""
    return _SECRET.sub(lambda secret: REDACTED + "\n" * secret[0].count("\n"), text)


def redact_json(value: Any, known: Iterable[str] = ()) -> Any:
    if isinstance(value, dict):
        return {key: redact_json(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_json(item, known) for item in value]
    return redact(value, known) if isinstance(value, str) else value
