"""Routes for the App, its tokens, and people's access."""

from tests.standins.github.objects import rules_for
from tests.standins.github.server import APP_ID, BOT, INSTALLATION, MANIFEST, REPO, Holder, Refusal, private_key, route
from tests.standins.github.shapes import LONG_AGO
from tests.standins.loopback import Reply


@route("GET", "/app", "jwt")
def app(github, request):
    return Reply(body=github.shapes.app(BOT.removesuffix("[bot]")) | github.granted | {"id": int(APP_ID)})


@route("POST", "/app-manifests/{code}/conversions", "nothing")
def convert(github, request, code):
    if github.hook.manifests.get(code, {"used": True}).get("used"):
        raise Refusal(404, "Not Found")
    github.hook.manifests[code]["used"] = True
    secrets = {
        "client_id": "Iv1",
        "client_secret": "unused",
        "webhook_secret": github.hook.secret,
        "pem": private_key(),
    }
    return Reply(201, app(github, request).body | secrets)


@route("PATCH", "/app/hook/config", "jwt")
def configure_hook(github, request):
    github.hook.secret = request.body["secret"]
    return Reply(body={"secret": "********"})


@route("GET", "/app/hook/deliveries", "jwt")
def deliveries(github, request):
    older = [entry for entry in github.hook.log if entry["id"] < int(request.query.get("cursor", 10**12))]
    page = sorted(older, key=lambda entry: -entry["id"])[: int(request.query.get("per_page", 30))]
    following = f"{github.api}/app/hook/deliveries?per_page=100&cursor={page[-1]['id']}" if page else ""
    return Reply(200, page, {"Link": f'<{following}>; rel="next"'} if len(older) > len(page) else {})


@route("POST", "/app/hook/deliveries/{delivery_id}/attempts", "jwt")
def redeliver(github, request, id_):
    github.hook.redeliver(int(id_))
    return Reply(202, {})


def _installation(github):
    return (
        {
            "id": INSTALLATION,
            "app_id": int(APP_ID),
            "app_slug": "wardmote",
            "target_id": 1,
            "target_type": "Organization",
        }
        | dict.fromkeys(["access_tokens_url", "html_url", "repositories_url"], github.api)
        | dict.fromkeys(["single_file_name", "suspended_by", "suspended_at"])
        | {
            "repository_selection": "selected",
            "account": github.shapes.user("acme")
            | {"name": "Acme", "slug": "acme", "created_at": LONG_AGO, "updated_at": LONG_AGO},
            "created_at": LONG_AGO,
            "updated_at": LONG_AGO,
        }
        | (github.accepted or github.granted)
    )


@route("GET", "/app/installations", "jwt")
def installations(github, request):
    return github.page(request, [_installation(github)])


@route("GET", "R/installation", "jwt")
def installation_of(github, request):
    if request.repo not in github.installed:
        raise Refusal(404, "Not Found")
    return Reply(body=_installation(github))


@route("GET", "/installation/repositories")
def installed(github, request):
    return github.page(
        request, [github.shapes.repository() | {"full_name": name} for name in github.installed], "repositories"
    )


@route("GET", "R/rules/branches/{branch}", "metadata:read")
def rules(github, request, branch):
    checks = [{"context": name} for name in github.required_checks["ruleset"]]
    parameters = {"required_status_checks": checks, "strict_required_status_checks_policy": False}
    usual = [{"type": "deletion"}, {"type": "required_status_checks", "parameters": parameters}]
    return Reply(body=[*(usual if branch == "main" else ()), *({"type": kind} for kind in rules_for(github, branch))])


@route("GET", "R/branches/{branch}", "contents:read")
def branch(github, request, name):
    protection = {"required_status_checks": {"contexts": github.required_checks["protection"], "checks": []}}
    links = {"_links": dict.fromkeys(["html", "self"], github.api), "protection_url": github.api}
    return Reply(
        body={"name": name, "commit": github.shapes.commit("0" * 40), "protected": True, "protection": protection}
        | links
    )


@route("POST", "/app/installations/{installation_id}/access_tokens", "jwt")
def mint_token(github, request, installation):
    if int(installation) not in github.installations:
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
    if login not in github.access or request.repo not in github.installed:
        raise Refusal(404, "Not Found")
    role = github.access[login]
    level = {"maintain": "write", "triage": "read"}.get(role, role)
    return Reply(body={"permission": level, "role_name": role, "user": github.shapes.user(login) | {"role_name": role}})
