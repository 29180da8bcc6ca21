"""GitHub's side of an App's webhook: registering it from a manifest, and the log of its deliveries."""

import itertools
import json
import threading
import uuid
from urllib.parse import parse_qs

import requests

from tests.standins.loopback import Reply


class Hook:
    def __init__(self, github):
        self.github = github
        self.send = None
        """Posts an event, and gives the answer."""
        self.log = []
        self.manifests = {}
        self.secret = None
        self._events = {}
        self._ids = itertools.count(90_000_000_001)

    def deliver(self, event, guid=None):
        """Gives the status, which is 0 if there was no answer. Like GitHub, it tries once."""
        try:
            status = self.send(event).status_code
        except requests.RequestException:
            status = 0
        entry = {
            "id": next(self._ids),
            "guid": guid or str(uuid.uuid4()),
            "redelivery": bool(guid),
            "status_code": status,
        }
        entry |= {"delivered_at": self.github.timestamp(), "duration": 0.1, "status": str(status), "event": event[0]}
        with self.github.lock:
            self._events[entry["id"]] = event, entry["guid"]
            self.log.insert(0, entry | dict.fromkeys(["action", "installation_id", "repository_id"]))
        return status

    def redeliver(self, id_):
        threading.Thread(target=self.deliver, args=self._events[id_], daemon=True).start()

    def register(self, request):
        """The web page to which a browser posts a manifest. Its user agrees at once."""
        if request.verb != "POST":
            return Reply(404)
        code, manifest = uuid.uuid4().hex, json.loads(parse_qs(request.body.decode())["manifest"][0])
        self.manifests[code] = manifest | {"posted_to": request.path}
        return Reply(
            302, headers={"Location": f"{manifest['redirect_url']}?code={code}&state={request.query['state']}"}
        )
