"""A review that reaches the Action through `wardmote-reviews.yml`.

A review's own event runs the pull request's copy of a workflow, and gives a fork neither secrets nor a token that
writes. So that workflow only finishes, and its end starts a job from the default branch. The run's title says which
review it was. A fork can write any title, so the text and its author are asked of GitHub.
"""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from pydantic import AwareDatetime, Json, TypeAdapter, ValidationError

from bot.domain import REVIEWS_WORKFLOW
from bot.routing.payloads import Payload, User

if TYPE_CHECKING:
    from bot.services.github.repo import Repo

REVIEW_EVENTS = ("pull_request_review", "pull_request_review_comment")

_OLDEST = timedelta(days=1)


class _Title(Payload):
    pull: int
    id: int


class RelayRun(Payload):
    """A finished run of the workflow that relays reviews."""

    path: str
    event: str
    display_title: Json[_Title]
    actor: User
    created_at: AwareDatetime


def relay_run(name: str, payload: Any) -> RelayRun | None:
    """Return the run that relays a review, if this event is the end of one."""
    if name != "workflow_run" or not isinstance(payload, dict) or payload.get("action") != "completed":
        return None
    try:
        run = RelayRun.model_validate(payload.get(name))
    except ValidationError:
        return None
    return run if run.path == REVIEWS_WORKFLOW and run.event in REVIEW_EVENTS else None


async def payload_of(run: RelayRun, repo: "Repo") -> dict[str, Any] | None:
    """Return the relayed event's payload, or None if the title names no recent post of the run's actor."""
    number, is_review = run.display_title.pull, run.event == "pull_request_review"
    if is_review:
        post = await repo.pulls.review(number, run.display_title.id)
    else:
        post = await repo.pulls.review_comment(number, run.display_title.id)
    written = post and post.get("submitted_at" if is_review else "updated_at")
    if not (post and written) or (post.get("user") or {}).get("login") != run.actor.login:
        return None
    if run.created_at - TypeAdapter(AwareDatetime).validate_python(written) > _OLDEST:
        return None
    return {
        "action": "submitted" if is_review else "created",
        "review" if is_review else "comment": post,
        "pull_request": {"number": number},
        "repository": {"full_name": repo.name},
        "sender": post["user"],
    }
