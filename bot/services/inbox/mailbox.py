"""An IMAP folder as an inbox. Its labels are keywords, or Gmail's own."""

import re

from imapclient import imap_utf7

from bot.config import Taxonomy
from bot.errors import MailError, SettingsError
from bot.formats import mail
from bot.services.durable.steps import step_named
from bot.services.inbox import Item, Untriaged
from bot.services.inbox.imap import Connection, ImapClient
from bot.text.context import clip
from bot.text.secrets import redact

_WINDOW = 50_000  # messages in one search, as imaplib refuses an answer of over 1 MB
_HEADER_BYTES = 32_000
_TEXT_BYTES = 200_000  # HTML may start with pages of style
_TEXT_PARTS = 4
_SPECIAL = re.compile(r'[(){%*"\\\]]')
_GMAILS_OWN = re.compile(r"inbox|sent|drafts?|spam|trash|starred|important|unread|chats?", re.I)


class Mailbox:
    """The `Inbox` of an IMAP folder, whose items are messages by their UIDs."""

    def __init__(self, connection: Connection, taxonomy: Taxonomy) -> None:
        self._connection = connection
        self._taxonomy = taxonomy

    @step_named("backlog")
    async def backlog(self, limit: int) -> Untriaged:
        waiting = await self._connection.run(self._search)
        return Untriaged(next=tuple(sorted(waiting, reverse=True)[:limit]), size=len(waiting))

    @step_named("read")
    async def read(self, item: int, tokens: int) -> Item | None:
        try:
            letter = await self._connection.run(lambda client: self._fetch(client, item))
        except (ValueError, LookupError, TypeError, RecursionError) as error:  # whose text may quote the message
            raise MailError(f"It could not be parsed ({type(error).__name__}).") from None
        if letter is None:
            return None
        text = f"In the mailbox of {self._connection.user}\n{clip(redact(letter.text), tokens)}"
        return Item(id=item, title=letter.subject, text=text, sender=letter.sender)

    @step_named("add_label")
    async def add_label(self, item: int, label: str) -> bool:
        return await self._connection.run(lambda client: self._store(client, item, label))

    def _search(self, client: ImapClient) -> set[int]:
        self._check_labels(client)
        folder, names = self._connection.folder, list(self._taxonomy.labels)
        if _is_gmail(client):
            absent = [word for name in names for word in ("NOT", "X-GM-LABELS", imap_utf7.encode(name))]
        else:  # some servers tell keywords apart by their letter case
            names += [name for name in _decoded(folder.get(b"FLAGS", ())) if self._taxonomy.spelt(name)]
            absent = [word for name in dict.fromkeys(names) for word in ("UNKEYWORD", name)]
        count = folder[b"EXISTS"]
        windows = [f"{start}:{min(start + _WINDOW - 1, count)}" for start in range(1, count + 1, _WINDOW)]
        return {uid for window in windows for uid in client.search([window, "UNDELETED", *absent])}

    def _check_labels(self, client: ImapClient) -> None:
        folder, is_gmail = self._connection.folder, _is_gmail(client)
        for name in self._taxonomy.labels:
            if is_gmail and _GMAILS_OWN.fullmatch(name):
                raise SettingsError(f"`{name}` is one of Gmail's own labels. Rename it in `triage.mail.labels`.")
            if _SPECIAL.search(name) or not (is_gmail or (name.isascii() and " " not in name)):
                raise SettingsError(
                    f"`{name}` cannot be a label on this server. Give mail labels of its own in `triage.mail.labels`, "
                    "with ASCII letters, digits and hyphens."
                )
        # A server that lists no permanent flags keeps them all.
        kept = {flag.lower() for flag in _decoded(folder.get(b"PERMANENTFLAGS", [rb"\*"]))}
        can_store = is_gmail or r"\*" in kept or kept >= {name.lower() for name in self._taxonomy.labels}
        if not (can_store or self._connection.read_only):
            raise SettingsError(
                "This mail folder can store neither IMAP keywords nor Gmail's labels, so nothing was labelled. "
                "`--dry-run` still works."
            )

    def _labels(self, client: ImapClient, uid: int) -> list[str] | None:
        """Return the taxonomy's labels that a message has, or None if the message has gone."""
        if _is_gmail(client):
            names = client.get_gmail_labels([uid]).get(uid)
        else:
            names = (flags := client.get_flags([uid]).get(uid)) and _decoded(flags)
        return None if names is None else [label for name in names if (label := self._taxonomy.spelt(name))]

    def _store(self, client: ImapClient, uid: int, label: str) -> bool:
        if (labels := self._labels(client, uid)) == []:
            (client.add_gmail_labels if _is_gmail(client) else client.add_flags)([uid], [label], silent=True)
            if (labels := self._labels(client, uid)) == []:
                raise SettingsError(f"The mail server accepted the label `{label}`, but did not keep it.")
        return label in (labels or ())

    def _fetch(self, client: ImapClient, uid: int) -> mail.Letter | None:
        """Return a message's headers and the start of its text, or None if it has gone. PEEK leaves it unread."""
        structure = client.fetch([uid], ["BODYSTRUCTURE"]).get(uid, {}).get(b"BODYSTRUCTURE")
        if structure is None:
            return None
        parts = list(mail.parts(structure))
        texts = sorted((part for part in parts if part.is_text), key=lambda part: part.is_spare)[:_TEXT_PARTS]
        sections = {f"HEADER.FIELDS ({' '.join(mail.HEADERS)})": _HEADER_BYTES}
        sections |= {part.section: _TEXT_BYTES for part in texts}
        fetched = client.fetch([uid], [f"BODY.PEEK[{name}]<0.{size}>" for name, size in sections.items()]).get(uid)
        if fetched is None:
            return None
        headers = next((value for key, value in fetched.items() if key.startswith(b"BODY[HEADER")), None)
        bodies = [(part, fetched.get(f"BODY[{part.section}]<0>".encode()) or b"") for part in texts]
        return mail.letter(headers or b"", bodies, [part for part in parts if not part.is_text])


def _is_gmail(client: ImapClient) -> bool:
    return bool(client.has_capability("X-GM-EXT-1"))


def _decoded(flags: list[bytes | int]) -> list[str]:
    """Return the flags as text. IMAPClient reads a keyword such as `2026` as a number."""
    return [flag.decode(errors="replace") if isinstance(flag, bytes) else str(flag) for flag in flags]
