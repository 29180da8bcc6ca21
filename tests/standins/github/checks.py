"""Check runs, workflow runs and commit statuses, with the events that they cause."""

from tests.standins.github.pulls import open_pulls
from tests.standins.github.server import Refusal, route
from tests.standins.loopback import Reply

NAME = "Definition of done"
_RUN_LINKS = "jobs logs check_suite cancel rerun artifacts workflow html"


def own(github, commit):
    """Wardmote's check runs on a commit, oldest first."""
    return [run for run in github.check_runs if run["head_sha"] == commit and run["external_id"].startswith("wardmote")]


def required(github, commit):
    """How the required check stands in a pull request's merge box: `expected`, `pending`, `failure` or `success`.

    The box shows only each workflow's latest run. Where a check run and a status share the name, both must pass.
    """
    latest = {(run["path"], run["event"]): run["check_suite_id"] for run in _workflow_runs(github, commit)}
    superseded = {run["check_suite_id"] for run in _workflow_runs(github, commit)} - set(latest.values())
    shown = [
        run
        for run in own(github, commit)
        if run["id"] not in github.hidden_check_runs and run["check_suite"]["id"] not in superseded
    ]
    passing = {None: "pending", "success": "success", "neutral": "success", "skipped": "success"}
    states = {passing.get(run["conclusion"], "failure") for run in shown[-1:]}
    states |= {status["state"].replace("error", "failure") for status in own_statuses(github, commit)[-1:]}
    return next((state for state in ("failure", "pending", "success") if state in states), "expected")


def own_statuses(github, commit):
    return [status for id_, status in github.statuses if id_ == commit and status["context"].lower() == NAME.lower()]


def rerun(github, commit, path="ci.yml"):
    """Press "Re-run all jobs". The new attempt hides every check run that the workflow's suite held."""
    run = [run for run in _workflow_runs(github, commit) if run["path"].endswith(f"/{path}")][-1]
    run["run_attempt"] += 1
    github.hidden_check_runs |= {r["id"] for r in github.check_runs if r["check_suite"]["id"] == run["check_suite_id"]}


def _workflow_runs(github, commit):
    return [run for run in github.workflow_runs if run["head_sha"] == commit]


def workflow(github, commit, conclusion, *, name="CI", path="ci.yml", branch="work", again=False, event="pull_request"):
    """Start a workflow run (with no conclusion) or finish it, and give its event."""
    path = f".github/workflows/{path}"
    run = next((r for r in reversed(github.workflow_runs) if (r["head_sha"], r["path"]) == (commit, path)), None)
    if run is None or again:
        here, id_, now = github.shapes.repository(), next(github.ids), github.timestamp()
        run = {"id": id_, "check_suite_id": id_ + 1, "workflow_id": 1, "run_number": 1, "run_attempt": 1, "path": path}
        run |= {"name": name, "display_title": name, "event": event, "head_sha": commit, "head_branch": branch}
        run |= {"node_id": "W_1", "check_suite_node_id": "CS_1", "repository": here, "head_repository": here}
        run |= {f"{link}_url": here["url"] for link in _RUN_LINKS.split()} | {"url": here["url"]}
        run |= dict.fromkeys(["created_at", "updated_at", "run_started_at"], now) | {"previous_attempt_url": None}
        run |= dict.fromkeys(["actor", "triggering_actor"], github.shapes.user("writer"))
        github.workflow_runs.append(
            run := run | {"head_commit": github.shapes.head_commit(commit) | _message(github, commit)}
        )
    run |= _outcome(conclusion) | {"pull_requests": _pulls(github, commit), "updated_at": github.timestamp()}
    payload = {"action": "completed", "workflow_run": dict(run), "workflow": None}
    return github.event("workflow_run", None, "writer", payload) if conclusion else None


def job(github, commit, name, conclusion, *, path=None, app="github-actions", branch="work"):
    """A check run of CI's, in the latest run of the workflow at `path` if one is named."""
    runs = [r for r in github.workflow_runs if r["head_sha"] == commit and r["path"].endswith(f"/{path}")]
    run = _new_run(github, commit, name, app, runs[-1]["check_suite_id"] if runs else 1) | _outcome(conclusion)
    github.check_runs.append(run)
    return check_event(github, run, "completed" if conclusion else "created", branch=branch)


def ci(github, pull, conclusion, *, name="test", log=None, path="ci.yml"):
    """Run a workflow of one job on a pull request's head, and give the event of its end."""
    workflow(github, pull.head, None, again=True, branch=pull.branch, path=path)
    job(github, pull.head, name, conclusion, path=path, branch=pull.branch)
    if log is not None:
        github.archives[f"/codeload/log-{github.check_runs[-1]['id']}"] = Reply(body=log.encode())
    return workflow(github, pull.head, conclusion, branch=pull.branch, path=path)


def check_event(github, run, action, *, branch="work", sender="writer"):
    suite = {"id": run["check_suite"]["id"], "head_branch": branch, "head_sha": run["head_sha"]}
    check_run = _shape(github, run) | {"check_suite": suite}
    return github.event("check_run", None, sender, {"action": action, "check_run": check_run})


def status(github, commit, context, state, *, branches=()):
    """A status of CI's. `branches` are those that hold the commit."""
    shape = _add_status(github, commit, {"context": context, "state": state})
    holding = [
        {"name": name, "commit": {"sha": commit, "url": github.shapes.base}, "protected": False} for name in branches
    ]
    made = github.shapes.commit(commit)
    person = {"name": "Writer", "email": "writer@example.com", "date": github.timestamp()}
    unsigned = {"verified": False, "reason": "unsigned", "signature": None, "payload": None, "verified_at": None}
    made["commit"] |= {"author": person, "committer": person, "verification": unsigned} | _message(github, commit)
    return github.event(
        "status", None, "writer", shape | {"sha": commit, "name": "shop", "commit": made, "branches": holding}
    )


def _add_status(github, commit, fields):
    shape = {"id": next(github.ids), "description": None, "target_url": None} | fields
    shape |= dict.fromkeys(["created_at", "updated_at"], github.timestamp())
    github.statuses.append((commit, shape | {"node_id": "S_1", "avatar_url": None, "url": github.shapes.base}))
    return shape


def _message(github, commit):
    return {"message": github.commits[commit].message} if commit in github.commits else {}


def _outcome(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


def _pulls(github, commit):
    """GitHub names none for a fork's commit."""
    return [pull.minimal() for pull in open_pulls(github) if pull.head == commit and not pull.fork]


def _new_run(github, commit, name, app, suite):
    id_ = next(github.ids)
    return {
        "id": id_,
        "node_id": "CR_1",
        "head_sha": commit,
        "name": name,
        "external_id": "",
        "annotations": [],
        "url": github.shapes.base,
        "html_url": f"{github.shapes.web}/{github.shapes.repo}/runs/{id_}",
        "details_url": github.shapes.web,
        "started_at": github.timestamp(),
        "completed_at": None,
        "check_suite": {"id": suite},
        "app": github.shapes.app(app),
        "output": dict.fromkeys(["title", "summary", "text"]),
    }


def _shape(github, run):
    output = run["output"] | {"annotations_count": len(run["annotations"]), "annotations_url": run["url"]}
    shown = {name: value for name, value in run.items() if name != "annotations"}
    return shown | {"output": output, "pull_requests": _pulls(github, run["head_sha"])}


def _write(github, run, fields):
    output = dict(fields.get("output", {}))
    annotations = output.pop("annotations", [])
    if len(annotations) > 50 or any(len(output.get(part, "").encode()) > 65_535 for part in ("summary", "text")):
        raise Refusal(422, "Validation Failed")
    if run.get("status") == "completed" and fields["status"] != "completed":
        github.problems.append("a finished check run was reopened")
    run |= {"conclusion": None} | fields | {"output": run["output"] | output}
    run["annotations"] += annotations
    return _shape(github, run)


@route("POST", "R/check-runs", "checks:write")
def create_run(github, request):
    commit, app = request.body["head_sha"], request.holder.login.removesuffix("[bot]")
    # A workflow's token cannot choose a suite: its run joins the first that Actions made on the commit.
    joined = _workflow_runs(github, commit)[:1] if app == "github-actions" else []
    run = _new_run(github, commit, "", app, joined[0]["check_suite_id"] if joined else 2)
    shape = _write(github, run, request.body)
    github.check_runs.append(run)
    return Reply(201, shape)


@route("PATCH", "R/check-runs/{check_run_id}", "checks:write")
def update_run(github, request, id_):
    [run] = [run for run in github.check_runs if run["id"] == int(id_)]
    if f"{run['app']['slug']}[bot]" != request.holder.login:
        raise Refusal(403, "Invalid app_id")
    return Reply(body=_write(github, run, request.body))


@route("GET", "R/commits/{ref}/check-runs", "checks:read")
def list_runs(github, request, commit):
    runs = [
        r for r in github.check_runs if r["head_sha"] == commit and request.query.get("check_name") in (None, r["name"])
    ]
    return github.page(request, [_shape(github, run) for run in reversed(runs)], "check_runs")


@route("GET", "R/actions/runs", "actions:read")
def list_workflow_runs(github, request):
    runs = [run for run in github.workflow_runs if run["head_sha"] == request.query["head_sha"]]
    return github.page(request, runs[::-1], "workflow_runs")


@route("POST", "R/statuses/{sha}", "statuses:write")
def create_status(github, request, commit):
    if len(request.body.get("description") or "") > 140:
        raise Refusal(422, "Validation Failed")
    _add_status(github, commit, request.body)
    return Reply(201, github.statuses[-1][1] | {"creator": github.shapes.user(request.holder.login)})


@route("GET", "R/commits/{ref}/status", "statuses:read")
def combined_status(github, request, commit):
    latest = {shape["context"].lower(): shape for id_, shape in github.statuses if id_ == commit}
    beside = {"state": "pending", "sha": commit, "repository": github.shapes.repository()}
    beside |= dict.fromkeys(["url", "commit_url"], github.shapes.base)
    return github.page(request, list(latest.values()), "statuses", **beside)
