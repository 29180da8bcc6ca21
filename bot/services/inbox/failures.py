"""Says in plain words why a mail server failed. What the libraries raise is written for programmers."""

import ast
import re
import socket
import ssl
from collections.abc import Iterable

from bot.domain import logs
from bot.errors import Disconnected, MailError, SettingsError, WardmoteError
from bot.text.secrets import REDACTED

_CHARACTERS = 300
# imaplib and IMAPClient keep a server's answer only in an error's text, as the `repr` of bytes or after a prefix.
_AS_BYTES = re.compile(r"""(?:\w+ command error: BAD \[)?(b'(?:[^'\\]|\\.)*'|b"(?:[^"\\]|\\.)*")\]?""")
_AS_TEXT = re.compile(r"\w+ failed: (.*)")
_ENCODED = re.compile(r"[A-Za-z0-9+/]{32,}=*")  # a sign-in is sent in base64, which a server may repeat
_NOT_TLS = {"WRONG_VERSION_NUMBER", "UNKNOWN_PROTOCOL", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG"}
_WRONG_NAME = {62, 64}  # OpenSSL's codes for a certificate of another host, and of another address


class RequestRefused(MailError):
    """The server answered NO or BAD, and the connection can still be used."""


class Unavailable(ConnectionError):
    """A failure that another try may get past. Its message is a clause for the user."""


def answer_in(error: Exception) -> str | None:
    """Return what the server answered, or None if the error is the library's own complaint."""
    line = str(error).partition("\n")[0]
    if found := _AS_BYTES.fullmatch(line):
        answer: bytes = ast.literal_eval(found[1])
        return answer.decode(errors="replace")
    return found[1] if (found := _AS_TEXT.fullmatch(line)) else None


def quoted(answer: str, secrets: Iterable[str] = ()) -> str:
    """Return the first line of a server's answer as a short code span, without credentials or terminal control."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        answer = answer.replace(secret, REDACTED)
    line = logs.plain(answer.strip().partition("\n")[0]).replace("`", "'")
    line = re.sub(r"\([\d. +]+ secs\)\.?$", "", _ENCODED.sub(REDACTED, line))  # Dovecot's timing differs each time
    return f"`{logs.head(' '.join(line.split()), _CHARACTERS) or 'no reason'}`"


def untrusted(error: ssl.SSLCertVerificationError, place: str) -> SettingsError:
    """Return the error for a certificate that did not pass."""
    if error.verify_code in _WRONG_NAME:
        return SettingsError(f"The certificate of `{place}` is for another name. Check `WARDMOTE_MAIL_HOST`.")
    cause = error.verify_message.rstrip(".")
    advice = "" if "expired" in cause else " For a private authority, set `SSL_CERT_FILE`."
    return SettingsError(f"The certificate of `{place}` is not trusted: {cause}.{advice}")


def unreachable(error: Exception, place: str, tries: int, *, has_connected: bool) -> WardmoteError:
    """Return the error for a connection that failed at each try. If it never worked, a setting may be the cause."""
    if not has_connected:
        if _tls_reason(error) in _NOT_TLS:
            return SettingsError(f"`{place}` does not speak IMAP over TLS, which is usually on port 993.")
        if isinstance(error, socket.gaierror) and error.errno != socket.EAI_AGAIN:
            return SettingsError(f"No host was found for `{place}`. Check `WARDMOTE_MAIL_HOST`.")
    return Disconnected(f"The connection to `{place}` failed {tries} times, as {_cause(error)}.")


def _cause(error: Exception) -> str:
    if isinstance(error, Unavailable):
        return str(error)
    if isinstance(error, TimeoutError):
        return "the server did not answer in time"
    if isinstance(error, ConnectionRefusedError):
        return "nothing listens on that port"
    if isinstance(error, socket.gaierror):
        return "its name could not be looked up"
    if (reason := _tls_reason(error)) and "EOF" not in reason:
        return f"TLS broke down ({reason.replace('_', ' ').lower()})"
    if isinstance(error, OSError) and not isinstance(error, ConnectionError | ssl.SSLError):
        return f"the network failed ({(error.strerror or 'no reason').lower()})"
    return "the server closed it, or did not answer in IMAP"


def _tls_reason(error: Exception) -> str | None:
    """Return OpenSSL's name for a failure, if it gave one."""
    return getattr(error, "reason", None) if isinstance(error, ssl.SSLError) else None
