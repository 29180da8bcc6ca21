"""Routes for the App, its tokens, and people's access."""

from tests.standins.github.server import APP_ID, BOT, INSTALLATION, MANIFEST, REPO, Holder, Refusal, route
from tests.standins.github.shapes import LONG_AGO
from tests.standins.loopback import Reply


@route("GET", "/app", "jwt")
def app(github, request):
    granted = {"permissions": MANIFEST["default_permissions"], "events": MANIFEST["default_events"]}
    return Reply(body=github.shapes.app(BOT.removesuffix("[bot]")) | granted | {"id": int(APP_ID)})


@route("POST", "/app/installations/{installation_id}/access_tokens", "jwt")
def mint_token(github, request, installation):
    if int(installation) != INSTALLATION:
        raise Refusal(404, "Not Found")
    token = f"ghs_{APP_ID}_{next(github.ids)}." + "x-Y_" * 100 + ".end"
    github.tokens[token] = Holder(BOT, MANIFEST["default_permissions"], github.now() + 3600)
    return Reply(201, {"token": token, "expires_at": github.timestamp(3600)})


@route("GET", "/user")
def user(github, request):
    if request.holder.login.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return Reply(
        body=github.shapes.user(request.holder.login)
        | dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"])
        | dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0)
        | {"created_at": LONG_AGO, "updated_at": LONG_AGO}
    )


@route("GET", "R", "metadata:read")
def repository(github, request):
    is_private = github.neighbours.get(request.repo, github.is_private)
    return Reply(body=github.shapes.repository() | {"private": is_private, "clone_url": f"{github.origin}/{REPO}.git"})


@route("GET", "R/collaborators/{username}/permission", "metadata:read")
def permission(github, request, login):
    if login not in github.access or request.repo != REPO:
        raise Refusal(404, "Not Found")
    role = github.access[login]
    level = {"maintain": "write", "triage": "read"}.get(role, role)
    return Reply(body={"permission": level, "role_name": role, "user": github.shapes.user(login) | {"role_name": role}})
