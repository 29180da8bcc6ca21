"""A connection to one IMAP folder. It comes back after a drop, for as long as its UIDs mean the same messages."""

import asyncio
import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, IMAPClientReadOnlyError

from bot.errors import Disconnected, MailError, SettingsError
from bot.services.inbox import failures
from bot.services.inbox.failures import RequestRefused, Unavailable
from bot.services.inbox.sign_in import Credentials
from bot.services.retries import RetryPolicy
from bot.settings import Settings

T = TypeVar("T")

ImapClient = Any
_TRIES = 3
_DROPS = (IMAPClientAbortError, OSError)
# What the libraries raise, beside their own errors, on an answer that they cannot parse.
_GARBLED = (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError)
_HOST = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*(%\w+)?")
_SIGNED_OUT = re.compile(r"\[(AUTHENTICATIONFAILED|EXPIRED)\]|AccessTokenExpired")
_NO_MAILBOX = "authenticated but not connected"  # how Microsoft 365 turns down a sign-in that it has just accepted


class Connection:
    """A connection to the operator's mail folder, which is opened on first use."""

    def __init__(self, settings: Settings, *, read_only: bool) -> None:
        self._credentials = Credentials(settings)
        if not _HOST.fullmatch(settings.mail_host or ""):
            raise SettingsError(
                "`WARDMOTE_MAIL_HOST` must be only a host's name, such as `imap.example.com`. "
                "The port is `WARDMOTE_MAIL_PORT`."
            )
        self.read_only = read_only
        self.user = self._credentials.user
        self.folder: dict[bytes, Any] = {}
        """What the server said when the folder was last selected."""
        self._settings = settings
        self._place = f"{settings.mail_host}:{settings.mail_port}"
        self._client: ImapClient = None

    async def run(self, work: Callable[[ImapClient], T]) -> T:
        """Call `work` with the IMAP client, in a thread. It is tried again after a drop, so must be safe to repeat."""
        return await asyncio.to_thread(self._run, work)

    def close(self) -> None:
        """Log out without sending CLOSE, which would expunge the messages that someone has marked as deleted."""
        if self._client:
            with suppress(IMAPClientError, OSError, *_GARBLED):
                self._client.logout()
        self._drop()

    def _drop(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(OSError):
                client.shutdown()

    def _run(self, work: Callable[[ImapClient], T]) -> T:
        retry = RetryPolicy(self._settings.retry_seconds, tries=_TRIES)
        try:
            return retry.run_blocking(lambda: self._attempt(work), on=_DROPS)
        except _DROPS as error:
            raise failures.unreachable(error, self._place, _TRIES, has_connected=bool(self.folder)) from None

    def _attempt(self, work: Callable[[ImapClient], T]) -> T:
        if self._client is None:
            try:
                self._connect()
            except BaseException:
                self._drop()
                raise
        try:
            return work(self._client)
        except _DROPS:
            self._drop()
            raise
        except (IMAPClientError, *_GARBLED) as error:
            answer = _answer_in(error)
            if answer is None:  # the error's text may quote a message, and the rest of the answer may be unread
                self._drop()
                raise MailError("The mail server's answer could not be read.") from None
            if _SIGNED_OUT.search(answer):
                self._drop()
                raise Unavailable(f"the server said {self._quoted(answer)}") from None
            raise RequestRefused(f"The mail server refused a request: {self._quoted(answer)}.") from None

    def _connect(self) -> None:
        try:
            folder = self._open_folder()
        except ssl.SSLCertVerificationError as error:
            raise failures.untrusted(error, self._place) from None
        except IMAPClientReadOnlyError:
            raise SettingsError(
                "This account may only read the mail folder, so it cannot be labelled. `--dry-run` still works."
            ) from None
        except _DROPS:
            raise
        except (IMAPClientError, *_GARBLED) as error:
            answer = _answer_in(error)
            if answer and _NO_MAILBOX in answer:
                raise self._credentials.rejection(answer) from None
            cause = f"the server said {self._quoted(answer)}" if answer else "the server's answer could not be read"
            raise Unavailable(cause) from None
        if self.folder and folder[b"UIDVALIDITY"] != self.folder[b"UIDVALIDITY"]:
            raise Disconnected("The server has renumbered the folder's messages (its UIDVALIDITY changed).")
        self.folder = folder

    def _open_folder(self) -> dict[bytes, Any]:
        settings = self._settings
        client = self._client = IMAPClient(
            settings.mail_host, settings.mail_port, ssl_context=ssl.create_default_context(), timeout=60
        )
        self._credentials.sign_in(client)
        if not client.folder_exists(settings.mail_folder):
            raise SettingsError(f"The mailbox has no folder `{settings.mail_folder}`. Check `WARDMOTE_MAIL_FOLDER`.")
        folder: dict[bytes, Any] = client.select_folder(settings.mail_folder, readonly=self.read_only)
        if not {b"EXISTS", b"UIDVALIDITY"} <= folder.keys():
            raise Unavailable("the server did not say how many messages the folder has, or how it numbers them")
        return folder

    def _quoted(self, answer: str) -> str:
        return failures.quoted(answer, [self._credentials.secret])


def _answer_in(error: Exception) -> str | None:
    """Return what the server answered. Any error but the library's own comes from an answer that it could not read."""
    return failures.answer_in(error) if isinstance(error, IMAPClientError) else None
