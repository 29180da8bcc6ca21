"""The service and its listener are two processes, which an operator must be able to treat as one."""

import http.client
import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from bot.routing import route
from tests.standins.loopback import until
from tests.standins.service import WARDMOTE, signature


def listener_of(service):
    [listener] = psutil.Process(service.process.pid).children()
    return listener


def port_of(service):
    return int(service.url.rpartition(":")[2])


def is_closed(service):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port_of(service))):
        return False
    return True


def run_first(service, folder, program):
    """Have each of the service's processes run this program as it starts."""
    (folder / "sitecustomize.py").write_text(program)
    service.environment["PYTHONPATH"] = str(folder)


def test_redelivery_is_asked_for_only_once_a_slow_listener_has_opened_the_port(world, github, service, tmp_path):
    service.start().kill()
    until(lambda: is_closed(service))
    github.hook.send = service.deliver
    assert github.hook.deliver(world.comment("/help")) == 0
    run_first(service, tmp_path, "import sys, time\nif 'bot.entrances.listener' in sys.orig_argv: time.sleep(5)")
    service.start(WARDMOTE_REDELIVER_SECONDS="3600")
    assert until(lambda: [entry["status_code"] for entry in github.hook.log if entry["redelivery"]]) == [202]
    until(service.runs_ended)
    assert "Wardmote's commands" in world.replies()[0]


def test_while_the_service_is_frozen_only_deliveries_that_need_work_wait(world, service):
    service.start().process.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        command = threads.submit(service.deliver, world.comment("/help"))
        assert service.deliver(world.comment("I agree.")).json() == {"started": []}
        assert service.post(b"{}", headers={"X-Hub-Signature-256": "wrong"}).status_code == 401
        assert not command.done()
        service.process.send_signal(signal.SIGCONT)
        assert (len(command.result().json()["started"]), service.stored()) == (1, 1)
    until(service.runs_ended)
    world.replies()
    for _ in range(2):
        metrics = service.get("/metrics").text
        assert 'deliveries_total{code="202"} 2.0' in metrics
        assert 'deliveries_total{code="401"} 1.0' in metrics
        assert 'deliveries_total{code="503"} 0.0' in metrics


def test_each_of_many_requests_at_once_gets_its_own_answer(world, service):
    service.start(WARDMOTE_CONCURRENT_RUNS="1")
    events = [world.comment("/help", by="reader") for _ in range(8)]
    with ThreadPoolExecutor(16) as threads:
        missing = [threads.submit(service.get, "/nothing") for _ in events]
        started = [answer.json()["started"] for answer in threads.map(service.deliver, events)]
    assert started == [[invocation.run_id for invocation in route(*event)] for event in events]
    assert {page.result().status_code for page in missing} == {404}
    until(lambda: service.runs_ended() == len(events))
    world.replies()


def test_a_killed_service_frees_its_port(service):
    service.start().kill()
    until(lambda: is_closed(service))
    assert "Traceback" not in service.log.read_text()


def test_a_service_whose_listener_is_killed_ends_with_an_error(service):
    listener_of(service.start()).kill()
    assert service.process.wait(60) == 1
    assert "the listener failed" in service.log.read_text()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 0)])
@pytest.mark.parametrize("to_both", [False, True], ids=["to the service", "to both"])
def test_a_signal_closes_the_port_and_a_delivery_in_flight_is_still_stored(world, service, sent, status, to_both):
    listener = listener_of(service.start())
    body = json.dumps(world.comment("/help")[1]).encode()
    headers = {"X-GitHub-Event": "issue_comment", "X-Hub-Signature-256": signature(body), "Content-Length": len(body)}
    connection = http.client.HTTPConnection("127.0.0.1", port_of(service))
    connection.request("POST", "/webhook", body[:10], headers)
    assert service.get("/healthz").ok  # by which time the listener has read that start
    service.process.send_signal(sent)
    if to_both:  # as a terminal and systemd do
        listener.send_signal(sent)
    until(lambda: is_closed(service))
    connection.send(body[10:])
    assert connection.getresponse().status == 202
    assert (service.process.wait(60), service.stored(), listener.is_running()) == (status, 1, False)
    assert "Traceback" not in service.log.read_text()
    world.replies()


def test_a_garbage_collection_does_not_cut_the_shutdown_short(service, tmp_path):
    program = (
        "import gc, pathlib, signal\n"
        "signal.signal(signal.SIGUSR1, lambda *_: pathlib.Path('collected').write_text(str(gc.collect())))"
    )
    run_first(service, tmp_path, program)
    listener = listener_of(service.start())
    listener.suspend()
    try:
        service.process.terminate()
        until(lambda: "Waiting for application shutdown" in service.log.read_text())
        until(lambda: psutil.Process(service.process.pid).status() == psutil.STATUS_SLEEPING)
        service.process.send_signal(signal.SIGUSR1)
        until((tmp_path / "collected").exists)
    finally:
        listener.resume()
    assert service.process.wait(60) == -signal.SIGTERM
    assert "Application shutdown complete" in service.log.read_text()


def test_a_port_that_is_taken_ends_the_service_and_the_log_says_why(service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [WARDMOTE, "serve", "--port", str(taken.getsockname()[1])]
        ran = subprocess.run(command, env=service.environment, capture_output=True, text=True, timeout=60)
    assert ran.returncode == 3
    assert any("address already in use" in json.loads(line)["event"] for line in ran.stderr.splitlines())


def test_the_app_as_one_asgi_application_needs_no_listener(world, service):
    program = (
        "import sys, uvicorn; from bot.entrances.server import Service; from bot.settings import Settings; "
        "uvicorn.run(Service(Settings.load()).asgi(), port=int(sys.argv[-1]))"
    )
    service.command = [sys.executable, "-c", program]
    assert len(service.start().deliver(world.comment("/help")).json()["started"]) == 1
    until(lambda: 'wardmote_runs_total{command="help",status="done"} 1.0' in service.get("/metrics").text)
    assert 'deliveries_total{code="202"} 1.0' in service.get("/metrics").text
    assert "Wardmote's commands" in world.replies()[0]


def test_the_listener_loads_no_framework_and_no_sdk():
    program = "import sys, bot.entrances.listener.__main__; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"fastapi", "anthropic", "dbos", "sqlalchemy", "github"} & set(loaded)
