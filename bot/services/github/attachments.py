"""The files that people attach to issues and comments."""

from bot.domain import TypedIn
from bot.formats.pictures import attachment_id, is_attachment, shown_in_html
from bot.services.github.http import Http


class Attachments:
    """The attachments of one repository's posts."""

    def __init__(self, http: Http, repo_path: str, web_url: str) -> None:
        self._http = http
        self._path = repo_path
        self._web_url = web_url

    def holds(self, url: str) -> bool:
        """Return whether an address is that of one of GitHub's own attachments."""
        return is_attachment(url, self._web_url)

    async def download(self, url: str, max_bytes: int) -> bytes:
        """Return an attachment that anyone can see. Raise TooLarge, or GitHubError if it cannot be had."""
        return await self._http.fetch(url, self.holds, max_bytes, with_token=False)

    async def download_private(
        self, url: str, max_bytes: int, issue: int, comment: int | None, typed_in: TypedIn
    ) -> bytes:
        """Return an attachment of a private repository's issue, or of one of its comments or reviews.

        Only the post's HTML has an address for it that works, and that is signed for a few minutes.
        """
        routes = {
            "description": f"issues/{issue}",
            "comment": f"issues/comments/{comment}",
            "review": f"pulls/{issue}/reviews/{comment}",
            "line": f"pulls/comments/{comment}",
        }
        path = f"{self._path}/{routes[typed_in]}"
        post = (await self._http.with_html().request("GET", path, accept=(404, 410))).json()
        shown = filter(self.holds, shown_in_html(post.get("body_html") or ""))
        signed = next((address for address in shown if attachment_id(url) in attachment_id(address)), url)
        return await self._http.fetch(signed, self.holds, max_bytes, with_token=True)
