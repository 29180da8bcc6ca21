"""Why GitHub refused a write of git data. Its own message often does not say."""

import re
from urllib.parse import quote

from bot.errors import GitHubError, PushRefused, SettingsError, WardmoteError, WorkflowsDiffer
from bot.services.github.http import Http, Response, Unclear, reason_of

STATUSES = (403, 409, 422)

_RULES = {
    "creation": "restricts the creation of branches",
    "update": "restricts updates",
    "branch_name_pattern": "restricts the names of branches",
    "pull_request": "requires a pull request",
    "required_signatures": "requires signed commits",
    "required_status_checks": "requires status checks",
    "commit_message_pattern": "restricts commit messages",
    "commit_author_email_pattern": "restricts authors' addresses",
    "committer_email_pattern": "restricts committers' addresses",
}
_WAY_OUT = "Set `branch_prefix` in `.github/wardmote.yml` to one that is allowed, or let Wardmote bypass the rule."


def of_object(response: Response) -> WardmoteError:
    """Return the error for a blob, a tree or a commit that GitHub would not store."""
    said = _said(response)
    if error := _for_a_secret(said):
        return error
    if "rule violation" in said.lower():
        return PushRefused(f"A ruleset refused the commit: {said}")
    if response.status == 403:
        return PushRefused(
            "Wardmote may not push a branch. Give the App or the job `contents: write`; "
            "`wardmote init` updates the workflows."
        )
    return GitHubError(f"GitHub answered {response.status} to a commit: {said}")


async def of_branch(http: Http, repo_path: str, branch: str, response: Response) -> WardmoteError:
    """Return the error for a branch that GitHub would not create or move, although it has stored the commit."""
    said = _said(response)
    lower = said.lower()
    if error := _for_a_secret(said):
        return error
    if "already exists" in lower or "not a fast forward" in lower:
        return Unclear(f"Someone else has just moved `{branch}`.")  # the next try finds that out
    if "rule violation" in lower or "protected branch" in lower:
        return PushRefused(f"A rule of this repository refused the push to `{branch}`: {said} {_WAY_OUT}")
    # Storing the commit took `contents: write`, so the permission that is lacking is the other one.
    if "not accessible" in lower or "refusing to allow" in lower:
        return WorkflowsDiffer(
            f"GitHub refused `{branch}`, as a file in `.github/workflows` has changed since the commit that the work "
            "began at. Pushing the old version takes the `workflows` permission, which Wardmote does not have."
        )
    # For a new branch, GitHub says only "Reference update failed".
    if parent := await _enclosing_branch(http, repo_path, branch):
        return PushRefused(
            f"Git cannot have `{branch}` beside the branch `{parent}`. "
            "Delete that, or set `branch_prefix` in `.github/wardmote.yml`."
        )
    path = f"{repo_path}/rules/branches/{quote(branch, safe='')}"
    listed = await http.request("GET", path, query={"per_page": 100}, accept=(403, 404))
    kinds = {rule["type"] for rule in listed.json()} if listed.status == 200 else set()
    if rules := [words for kind, words in _RULES.items() if kind in kinds]:
        return PushRefused(f"GitHub refused `{branch}`, for which a ruleset {' and '.join(rules)}. {_WAY_OUT}")
    return PushRefused(f"GitHub refused `{branch}`: {said} A branch protection rule may cover that name.")


def _for_a_secret(said: str) -> SettingsError | None:
    """Return the error for push protection. It is no `PushRefused`, so that the files are kept in no other place."""
    if not re.search(r"(?i)secrets? (was |were )?detected|contains? secrets|push protection", said):
        return None
    return SettingsError(f"GitHub's push protection found a secret in the files, so nothing was kept: {said}")


async def _enclosing_branch(http: Http, repo_path: str, branch: str) -> str | None:
    """Return a branch whose name is a folder of this one's, such as `wardmote` for `wardmote/issue-7`."""
    while branch := branch.rpartition("/")[0]:
        if (await http.request("GET", f"{repo_path}/git/ref/heads/{quote(branch)}", accept=(404,))).status == 200:
            return branch
    return None


def _said(response: Response) -> str:
    """Return GitHub's reason on one line. It lists the rules that were broken, each as a paragraph."""
    lines = (line.strip(" .") for line in reason_of(response).splitlines())
    return " ".join(f"{line}." for line in lines if line)
