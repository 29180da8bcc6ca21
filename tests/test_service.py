"""The real `wardmote serve`, as a process."""

import http.client
import json
import threading
from urllib.parse import urlencode

import pytest
import requests

from tests.debate import script
from tests.debate.script import DEFENCES, QUESTION
from tests.standins.github import REPO
from tests.standins.loopback import until
from tests.standins.service import app_settings, signature
from tests.standins.tools import reading
from tests.world import steady

ASK = f"/debate {QUESTION}"


def finish(service, runs):
    until(lambda: service.runs_ended() >= runs)


def test_one_scenario_gives_the_same_result_through_all_three_entrances(world, claude, github, service):
    issues = [github.open_issue("Queue", "Where?") for _ in range(3)]
    for _ in issues:
        script.full(claude)
    assert service.start().deliver(world.comment(ASK, on=issues[0])).status_code == 202
    finish(service, 1)
    world.action(world.comment(ASK, on=issues[1]))
    printed = world.terminal("debate", QUESTION, "--repo", REPO, "--issue", "4", GH_TOKEN="maintainer-token").stdout
    app, action, terminal = world.replies()
    assert "**Recommendation:** Keep the queue in PostgreSQL." in app
    assert app == action == terminal == steady(printed).strip()


def test_after_kill_9_in_round_two_no_finished_call_is_repeated_and_there_is_one_result(world, claude, service):
    killed = threading.Event()
    script.openings(claude)
    script.defences(claude, "AB")
    script.defences(claude, "C", hold=killed)
    service.start().deliver(world.comment(ASK))
    until(lambda: service.recorded("call_model") == 5 and len(claude.calls) == 6)
    service.kill()
    killed.set()
    script.defences(claude, "C")
    script.ending(claude)
    finish(service.start(), 1)
    [reply] = world.replies()
    assert "".join(call.kind[0] for call in claude.calls) == "OOODDDDCS"
    assert f"Rebuts **A2**: {DEFENCES['C']['rebuttals'][0]['text']}" in reply
    assert "| A · Bold | Redis | PostgreSQL | Moved |" in reply
    assert "· 8 calls ·" in reply


def test_after_kill_9_in_the_tool_loop_no_finished_turn_or_look_is_repeated(world, claude, github, service):
    killed = threading.Event()
    github.files |= {"a.py": "A = 1\n", "b.py": "B = 2\n"}
    claude.expect("Report", reading("a.py", "b.py"))
    claude.expect("Report", {"brief": "Lost."}, hold=killed)
    service.start().deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 2)
    service.kill()
    killed.set()
    claude.expect("Report", {"brief": "Two constants."})
    script.settled(claude)
    finish(service.start(), 1)
    assert "".join(call.kind[0] for call in claude.calls) == "RRROOO"
    assert claude.calls[2].body == claude.calls[1].body
    assert service.recorded("tool_read_file") == 2
    assert "· 5 calls ·" in world.replies()[0]


def test_killed_just_after_the_answer_or_just_after_a_write_nothing_is_lost_or_doubled(world, claude, github, service):
    script.settled(claude)
    github.on("POST", "/comments$", service.kill)
    service.start().deliver(world.comment(ASK))
    service.kill()
    if len(world.issue.comments) == 1:
        service.launch()
        service.process.wait(60)
    assert len(world.issue.comments) == 2
    finish(service.start(), 1)
    [reply] = world.replies()
    assert "Already settled" in reply


def test_a_run_starts_over_rather_than_replay_answers_to_other_prompts(world, claude, service):
    killed = threading.Event()
    script.openings(claude)
    script.defences(claude, hold=killed)
    service.start().deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 6)
    service.kill()
    killed.set()
    script.settled(claude)
    finish(service.start(WARDMOTE_MODEL="claude-opus-5-6"), 1)
    [reply] = world.replies()
    assert "claude-opus-5-6 · 3 calls" in reply


def test_a_delivery_runs_once_unless_its_run_failed(world, claude, service):
    event = world.comment(ASK)
    claude.expect("Opening", status=400, times=3)
    service.start().deliver(event)
    finish(service, 1)
    assert "failed" in world.replies()[0]
    gate = threading.Event()
    script.settled(claude, hold=gate)
    form = urlencode({"payload": json.dumps(event[1])}).encode()
    until(lambda: service.post(form, headers={"Content-Type": "application/x-www-form-urlencoded"}).json()["started"])
    assert service.deliver(event).json() == {"started": []}
    gate.set()
    finish(service, 2)
    assert service.deliver(event).json() == {"started": []}
    assert "Already settled" in world.replies()[0]
    assert len(world.issue.comments) == 2


def test_three_quick_commands_all_run_in_order_and_are_acknowledged_at_once(world, claude, service):
    gate = threading.Event()
    script.settled(claude, hold=gate)
    script.settled(claude)
    script.settled(claude)
    service.start()
    for body in ("/debate one?", "/debate two?", "Looking forward to it.", "/debate three?"):
        service.deliver(world.comment(body))
    until(lambda: world.last.reactions and len(claude.calls) >= 3)
    assert len(claude.calls) == 3
    gate.set()
    finish(service, 3)
    assert [reply.partition("\n")[0] for reply in world.replies()] == [
        f"### Debate: {n}?" for n in ("one", "two", "three")
    ]


def test_cancel_passes_the_queue_and_stops_running_and_waiting_commands(world, claude, service):
    never = threading.Event()
    script.settled(claude, hold=never)
    service.start(WARDMOTE_CANCEL_POLL_SECONDS="0.1").deliver(world.comment(ASK))
    service.deliver(world.comment(ASK))
    until(lambda: len(claude.calls) == 3)
    service.deliver(world.comment("/cancel", by="maintainer"))
    finish(service, 3)
    never.set()
    running, answer, waiting = world.replies()
    assert answer.startswith("Stopping [the run in progress](https://github.example/acme/shop/issues/1#")
    assert running.startswith(waiting)
    assert waiting == "**`/debate` was cancelled.** `maintainer` stopped it."


def test_bad_deliveries_get_a_4xx_and_a_reader_spends_nothing(world, github, service):
    service.start()
    _name, payload = world.comment(ASK)
    body = json.dumps(payload).encode()
    for wrong in (signature(body, "another secret"), "", "sha256=é"):
        assert service.post(body, headers={"X-Hub-Signature-256": wrong}).status_code == 401
    misshapen = [
        payload | {"comment": None},
        payload | {"installation": None},
        payload | {"repository": {"full_name": "a/../b"}},
    ]
    for malformed in (b"", b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000, *(json.dumps(p).encode() for p in misshapen)):
        assert service.post(malformed).status_code == 400
    assert service.post(b"a=b", headers={"Content-Type": "application/x-www-form-urlencoded"}).status_code == 400
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"))
    connection.request("POST", "/webhook", headers={"Content-Length": str(26 * 2**20)})
    assert connection.getresponse().status == 413
    assert service.post(b'{"zen": "Hi"}', "ping").status_code == 202
    assert github.traffic == []

    service.deliver(world.comment(ASK, by="reader"))
    finish(service, 1)
    assert "needs write access" in world.replies()[0]
    assert requests.get(f"{service.url}/healthz").ok
    assert 'wardmote_deliveries_total{code="401"} 3.0' in requests.get(f"{service.url}/metrics").text


def test_a_result_that_was_paid_for_is_posted_once_an_outage_ends(world, claude, github, service):
    github.fail("PATCH", "/comments/", 502, times=20)
    script.settled(claude)
    service.start().deliver(world.comment(ASK))
    finish(service, 1)
    assert "Already settled" in world.replies()[0]


def test_a_repository_cannot_make_the_service_load_a_model(world, github, service):
    github.files[".github/wardmote.yml"] = "model: local:some/folder"
    service.start().deliver(world.comment(ASK))
    finish(service, 1)
    assert "only the App's operator can choose" in world.replies()[0]


def test_a_second_process_on_one_data_folder_is_refused(world, service):
    service.start()
    second = world.terminal("serve", **app_settings(world.folder))
    assert second.exit_code == 2
    assert "Another `wardmote serve`" in second.stderr


def test_the_signature_matches_githubs_published_example():
    assert signature(b"Hello, World!") == "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("WARDMOTE_WEBHOOK_SECRET", ""),
        ("WARDMOTE_APP_ID", ""),
        ("WARDMOTE_PRIVATE_KEY", "key.pem"),
        ("WARDMOTE_MAX_CALLS", "x"),
        ("WARDMOTE_PRICES", "{"),
        ("GITHUB_API_URL", "github.example"),
    ],
)
def test_it_refuses_to_start_on_a_wrong_setting_and_names_it(world, setting, value):
    result = world.terminal("serve", **app_settings(world.folder) | {setting: value})
    assert result.exit_code == 2
    assert setting in result.stderr
