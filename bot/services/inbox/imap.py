"""A connection to one IMAP folder. It comes back after a drop, for as long as its UIDs mean the same messages."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from bot.errors import Disconnected, MailError, SettingsError
from bot.services.retries import RetryPolicy
from bot.settings import Settings

T = TypeVar("T")

ImapClient = Any
_TRIES = 3
_DROPS = (IMAPClientAbortError, OSError)


class Connection:
    """A connection to the operator's mail folder, which is opened on first use."""

    def __init__(self, settings: Settings, *, read_only: bool) -> None:
        secret = settings.mail_token or settings.mail_password
        if not (settings.mail_host and settings.mail_user and secret):
            raise SettingsError(
                "Email needs `WARDMOTE_MAIL_HOST`, `WARDMOTE_MAIL_USER`, "
                "and `WARDMOTE_MAIL_PASSWORD` or `WARDMOTE_MAIL_TOKEN`."
            )
        self.read_only = read_only
        self.user = settings.mail_user
        self.folder: dict[bytes, Any] = {}
        """What the server said when the folder was last selected."""
        self._settings = settings
        self._secret = secret
        self._client: ImapClient = None

    async def run(self, work: Callable[[ImapClient], T]) -> T:
        """Call `work` with the IMAP client, in a thread. It is tried again after a drop, so must be safe to repeat."""
        return await asyncio.to_thread(self._run, work)

    def close(self) -> None:
        """Log out without sending CLOSE, which would expunge the messages that someone has marked as deleted."""
        client, self._client = self._client, None
        if client:
            with suppress(IMAPClientError, OSError):
                client.logout()

    def _run(self, work: Callable[[ImapClient], T]) -> T:
        place = f"{self._settings.mail_host}:{self._settings.mail_port}"
        retry = RetryPolicy(self._settings.retry_seconds, tries=_TRIES)
        try:
            return retry.run_blocking(lambda: self._attempt(work, place), on=_DROPS)
        except _DROPS as error:
            if isinstance(error, ssl.SSLError) and not self.folder:
                raise SettingsError(f"`{place}` does not speak IMAP over TLS, which is usually on port 993.") from None
            raise Disconnected(f"The connection to `{place}` failed {_TRIES} times ({type(error).__name__}).") from None

    def _attempt(self, work: Callable[[ImapClient], T], place: str) -> T:
        try:
            if self._client is None:
                self._connect()
            return work(self._client)
        except ssl.SSLCertVerificationError as error:
            raise SettingsError(
                f"The certificate of `{place}` is not trusted: {error.verify_message.rstrip('.')}. "
                "For a private authority, set `SSL_CERT_FILE`."
            ) from None
        except _DROPS:
            self._client = None
            raise
        except IMAPClientError as error:
            raise MailError(f"The mail server refused a request: {error}") from None

    def _connect(self) -> None:
        settings = self._settings
        client = self._client = IMAPClient(
            settings.mail_host, settings.mail_port, ssl_context=ssl.create_default_context(), timeout=60
        )
        self._sign_in(client)
        if not client.folder_exists(settings.mail_folder):
            raise SettingsError(f"The mailbox has no folder `{settings.mail_folder}`. Check `WARDMOTE_MAIL_FOLDER`.")
        folder = client.select_folder(settings.mail_folder, readonly=self.read_only)
        if self.folder and folder[b"UIDVALIDITY"] != self.folder[b"UIDVALIDITY"]:
            self.close()
            raise Disconnected("The server has renumbered the folder's messages (its UIDVALIDITY changed).")
        self.folder = folder

    def _sign_in(self, client: ImapClient) -> None:
        secret, is_token = self._secret.get_secret_value(), self._settings.mail_token is not None
        plain = client.plain_login if client.has_capability("AUTH=PLAIN") else client.login  # LOGIN takes only ASCII
        try:
            (client.oauth2_login if is_token else plain)(self.user, secret)
        except (LoginError, UnicodeEncodeError) as error:
            if isinstance(error.__context__, IMAPClientAbortError):
                raise error.__context__ from None
            if "[UNAVAILABLE]" in str(error):
                raise ConnectionRefusedError from None
            advice = (
                "`WARDMOTE_MAIL_TOKEN`. Access tokens expire, often within an hour"
                if is_token
                else "`WARDMOTE_MAIL_PASSWORD`. With two-step sign-in, it must be an app password"
            )
            raise SettingsError(f"The mail server rejected `WARDMOTE_MAIL_USER` or {advice}.") from None
