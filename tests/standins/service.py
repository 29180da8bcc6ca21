"""The real `wardmote serve` as a child process, and GitHub's side of its webhook."""

import hashlib
import hmac
import json
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing, suppress
from pathlib import Path

import requests

from tests.standins.github import APP_ID, private_key
from tests.standins.loopback import free_port, until

WARDMOTE = str(Path(sys.executable).with_name("wardmote"))
SECRET = "It's a Secret to Everybody"
AMBIENT = ("ANTHROPIC_", "OPENAI_", "AWS_", "GOOGLE_", "CLOUD_ML_", "GH_", "GITHUB_", "WARDMOTE_")


def app_settings(folder):
    return {
        "WARDMOTE_APP_ID": APP_ID,
        "WARDMOTE_PRIVATE_KEY": private_key(),
        "WARDMOTE_WEBHOOK_SECRET": SECRET,
        "WARDMOTE_HOME": str(folder / "data"),
        # Their requests would get in the way of tests that are about something else.
        "WARDMOTE_REDELIVER_SECONDS": "0",
        "WARDMOTE_DAILY_ROUND": "false",
    }


def signature(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


class Service:
    def __init__(self, folder, environment):
        self.environment = environment | app_settings(folder)
        self.log = folder / "service.log"
        self.command = [WARDMOTE, "serve"]
        self.process = None

    def start(self, seconds=60, **settings):
        self.launch(**settings)
        until(self.is_ready, seconds)
        return self

    def launch(self, **settings):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.log.open("ab") as log:
            command = [*self.command, "--host", "127.0.0.1", "--port", str(port)]
            self.process = subprocess.Popen(command, env=self.environment | settings, stdout=log, stderr=log)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def deliver(self, event):
        name, payload = event
        return self.post(json.dumps(payload).encode(), name)

    def post(self, body, event="issue_comment", headers=None):
        sent = {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid.uuid4()), "Content-Type": "application/json"}
        sent |= {"X-Hub-Signature-256": signature(body)} | (headers or {})
        return requests.post(f"{self.url}/webhook", body, headers=sent, timeout=10)

    def runs_ended(self):
        return self.log.read_text().count('"run ended"')

    def get(self, path, **options):
        return requests.get(self.url + path, timeout=30, **options)

    def recorded(self, step):
        """How many steps of this name the database holds."""
        return self._count("operation_outputs where function_name = ?", step)

    def stored(self):
        return self._count("workflow_status where name = 'run_v1'")

    def _count(self, rows, *values):
        with closing(sqlite3.connect(Path(self.environment["WARDMOTE_HOME"]) / "wardmote.sqlite")) as database:
            return database.execute(f"select count(*) from {rows}", values).fetchone()[0]

    def is_ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"The service stopped:\n{self.log.read_text()}")
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/readyz", timeout=10).ok
