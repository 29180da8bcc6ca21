"""Who Wardmote is on GitHub: an App's installation, or the holder of a token."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import jwt
from github import Auth
from jwt.algorithms import RSAAlgorithm

from bot.domain import ACTIONS_BOT
from bot.errors import Gone, SettingsError
from bot.services.github.http import Http, Pacer, TokenSource
from bot.services.retries import RetryPolicy
from bot.settings import Settings

_RENEW_AFTER_SECONDS = 50 * 60  # of a token's sixty minutes, by our own clock, which may differ from GitHub's


class Account(TokenSource, Protocol):
    """An identity on GitHub, with its token, its login and the pacer of its writes."""

    pacer: Pacer

    async def login(self) -> str:
        """Return the name under which the account's comments appear."""


@dataclass
class Token:
    """A workflow's token, whose `known_login` is given, or a person's, whose login GitHub tells."""

    settings: Settings
    value: str = field(repr=False)
    known_login: str | None = None
    pacer: Pacer = field(init=False)

    def __post_init__(self) -> None:
        self.pacer = Pacer(self.settings.write_seconds)

    async def token(self) -> str:
        return self.value

    def renew(self) -> bool:
        return False

    async def login(self) -> str:
        if self.known_login is None:
            http = Http(self.settings.github_api_url, self, self.pacer, RetryPolicy(self.settings.retry_seconds))
            user = await http.request("GET", "/user", accept=(403,))  # 403 is the answer to a workflow's token
            self.known_login = user.json()["login"] if user.status == 200 else ACTIONS_BOT
        return self.known_login


class App:
    """The GitHub App itself, which signs in with its private key and gets tokens for its installations."""

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        if not settings.app_id or not settings.private_key:
            raise SettingsError("Set `WARDMOTE_APP_ID` and `WARDMOTE_PRIVATE_KEY` to the App's id and its PEM key.")
        # Many hosts can only store a variable on one line.
        pem = settings.private_key.get_secret_value().replace("\\n", "\n")
        try:
            # Loading the key takes as long as fifty signatures. A public one loads too, and then cannot sign.
            key: Any = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(pem)
            sign = partial(jwt.encode, key=key, algorithm="RS256")
            self._auth = Auth.AppAuth(settings.app_id, sign_func=sign, jwt_expiry=300, jwt_issued_at=-90)
            self._auth.create_jwt()
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise SettingsError("`WARDMOTE_PRIVATE_KEY` must be the text of the App's PEM file, not a path.") from None
        self.settings = settings
        self.clock = clock
        self.retry = RetryPolicy(settings.retry_seconds)
        self.http = Http(settings.github_api_url, self, Pacer(0), self.retry)
        self._slug = settings.app_slug
        self._installations: dict[int, Installation] = {}

    async def token(self) -> str:
        return self._auth.create_jwt()

    def renew(self) -> bool:
        return False

    async def login(self) -> str:
        self._slug = self._slug or (await self.http.request("GET", "/app")).json()["slug"]
        return f"{self._slug}[bot]"

    def installation(self, number: int) -> "Installation":
        """Return the installation with this id. It is the same object each time, so runs share its token and pacer."""
        return self._installations.setdefault(number, Installation(self, number, Pacer(self.settings.write_seconds)))


@dataclass
class Installation:
    """The account of one installation of the App, whose token is renewed before it expires."""

    app: App
    id: int
    pacer: Pacer
    _token: str = field(default="", repr=False)
    _renew_at: float = 0.0
    _minting: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def token(self) -> str:
        async with self._minting:
            if (asked_at := self.app.clock()) >= self._renew_at:
                path = f"/app/installations/{self.id}/access_tokens"
                minted = await self.app.http.request("POST", path, accept=(403, 404))
                if minted.status >= 400:
                    raise Gone(f"GitHub gives no token for installation {self.id}: it is removed or suspended.")
                self._token, self._renew_at = minted.json()["token"], asked_at + _RENEW_AFTER_SECONDS
        return self._token

    def renew(self) -> bool:
        self._renew_at = 0.0
        return True

    async def login(self) -> str:
        return await self.app.login()


@dataclass
class Paced:
    """An account whose writes wait for another pacer."""

    account: Account
    pacer: Pacer

    async def token(self) -> str:
        return await self.account.token()

    def renew(self) -> bool:
        return self.account.renew()

    async def login(self) -> str:
        return await self.account.login()
