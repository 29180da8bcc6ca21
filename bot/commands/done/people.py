"""Who may consent to a pull request, and the consents that they have given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.command import Context
from bot.commands.done.snapshot import Acceptance, Consent
from bot.commands.done.state import ReceiptMarker
from bot.domain import Access, Comment, Pull
from bot.services.github.history import Revision
from bot.text import mentions
from bot.text.markers import PullMarker, unpack

MAX_ASKED = 50
"""How many of an issue's commenters, or of a commit's approvers, an evaluation asks GitHub about."""

_SIGN_OFF = re.compile(r"(?i)sign[-_ ]?off\b")
_PULL_MARKER = re.compile(r"<!-- wardmote:pull:[^\r\n]*")
_ACCEPT = re.compile(r"(?i)accept\s+[`*]*([0-9a-f]+)\b")
_WAIVE = re.compile(r"(?is)waive\s+[`*]*([a-z]\w+)[`*]*(?:[\s:,.—–-]+(.*))?")


@dataclass(frozen=True)
class ConsentRequest:
    """A sign-off, a waiver or an acceptance, as someone typed it after `/done`."""

    id: str = ""
    """The id of what to waive or accept. Empty for a sign-off."""
    reason: str = ""
    accepts: bool = False


def request(text: str) -> ConsentRequest | None:
    """Parse the text after `/done` as a waiver, a sign-off or an acceptance. Return None if it is none of them."""
    if acceptance := _ACCEPT.match(text):
        return ConsentRequest(acceptance[1].lower(), accepts=True)
    if waiver := _WAIVE.fullmatch(text):
        return ConsentRequest(waiver[1].upper(), (waiver[2] or "").strip())
    return ConsentRequest() if _SIGN_OFF.match(text) else None


@dataclass
class People:
    """The people around one pull request: who may consent to it, and who has."""

    ctx: Context
    pull: Pull
    revisions: Sequence[Revision]
    """The versions of the description, so that editing it cannot hide who asked for the work."""
    _access: dict[str, Access] = field(default_factory=dict)
    _receipts: list[tuple[Comment, ConsentRequest, ReceiptMarker]] | None = None

    async def can_write(self, login: str) -> bool:
        """Return whether this login is a person with write access. A bot never counts."""
        if login not in self._access:
            is_bot = login.endswith("[bot]")
            self._access[login] = Access.NONE if is_bot else await self.ctx.step(self.ctx.github.access, login)
        return self._access[login] >= Access.WRITE

    async def vouches(self, login: str) -> bool:
        """Return whether this login is a person with write access, Wardmote, or one of the repository's workflows."""
        return login in await self.ctx.github.bots() if login.endswith("[bot]") else await self.can_write(login)

    def may_ask_about(self, login: str) -> bool:
        """Return whether this login's access is known, or the evaluation may still make a request to learn it."""
        return login in self._access or len(self._access) < MAX_ASKED

    def is_author(self, login: str) -> bool:
        """Return whether this login opened the pull request, or asked Wardmote for it."""
        bodies = [self.pull.body, *(revision.text or "" for revision in self.revisions)]
        lines = [found[0] for found in map(_PULL_MARKER.search, bodies) if found]  # the rest may be anyone's text
        askers = [marker.asked_by for marker in map(PullMarker.read, lines) if marker]
        if self.pull.author.endswith("[bot]") and any(revision.text is None for revision in self.revisions):
            askers += [revision.by for revision in self.revisions]  # one of them may have wiped their own name
        return login.lower() in map(str.lower, [self.pull.author, *askers])

    async def may_consent(self, login: str) -> bool:
        """Return whether this login may approve, sign off or waive."""
        return (self.ctx.config.done.allow_self_approval or not self.is_author(login)) and await self.can_write(login)

    async def approvals(self, commit: str | None = None) -> list[Consent]:
        """Return the approving reviews of this commit, or of any, from people who may consent."""
        reviews = await self.ctx.step(self.ctx.github.pulls.approvals, self.pull.number)
        reviews = sorted(reviews, key=lambda review: review.commit != self.pull.head)  # so that the limit spares these
        return [
            Consent(by=review.by, url=review.url, covers=review.commit)
            for review in [review for review in reviews if commit in (None, review.commit)][:MAX_ASKED]
            if await self.may_consent(review.by)
        ]

    async def sign_offs(self) -> list[Consent]:
        """Return the sign-offs that still hold, each with the commit that it was given on."""
        return [
            Consent(by=typed.author, url=typed.url, covers=receipt.covers)
            for typed, asked, receipt in await self._receipted()
            if not asked.id and await self.may_consent(typed.author)
        ]

    async def consents_in_comments(self) -> list[Consent]:
        """Return the sign-offs and waivers that were given in comments, and still hold."""
        return [
            Consent(by=typed.author, url=typed.url, covers=receipt.covers, reason=asked.reason)
            for typed, asked, receipt in await self._receipted()
            if not asked.accepts and await self.may_consent(typed.author)
        ]

    async def acceptances(self) -> list[Acceptance]:
        """Return the edits that writers have accepted. The author may accept one, as they could have made it."""
        return [
            accepted
            for typed, asked, receipt in await self._receipted()
            if asked.accepts and await self.can_write(typed.author)
            if (accepted := unpack(Acceptance, receipt.accepted))
        ]

    async def _receipted(self) -> list[tuple[Comment, ConsentRequest, ReceiptMarker]]:
        if self._receipts is None:
            self._receipts = await self._read_receipts()
        return self._receipts

    async def _read_receipts(self) -> list[tuple[Comment, ConsentRequest, ReceiptMarker]]:
        """Return each request that Wardmote has answered with a receipt, with its comment and that receipt.

        Each is read from its author's comment, and is void if anyone else edited that or its receipt.
        """
        comments = await self.ctx.step(self.ctx.github.comments.on, self.pull.number)
        own, by_id = await self.ctx.step(self.ctx.github.login), {comment.id: comment for comment in comments}
        claims = [
            (by_id[receipt.comment], reply, receipt)
            for reply in comments
            if (receipt := ReceiptMarker.believed(reply, [own])) and receipt.comment in by_id
        ]
        if not claims:
            return []
        nodes = [comment.node_id for typed, reply, _ in claims for comment in (typed, reply)]
        edits = await self.ctx.step(self.ctx.github.history.of_comments, nodes)

        def is_own_work(comment: Comment) -> bool:
            return comment.node_id in edits and all(edit.by == comment.author for edit in edits[comment.node_id])

        return [
            (typed, asked, receipt)
            for typed, reply, receipt in claims
            if is_own_work(typed) and is_own_work(reply)
            if (asked := self._request_in(typed, receipt.id)) and asked.accepts == bool(receipt.accepted)
        ]

    def _request_in(self, comment: Comment, id_: str) -> ConsentRequest | None:
        typed = mentions.find(comment.body, {command.name: command for command in self.ctx.commands})
        requests = (request(command.text) for command in typed if command.name == "done")
        return next((asked for asked in requests if asked and asked.id == id_), None)
