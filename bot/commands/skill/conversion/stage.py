"""Runs inside the sandbox, on the standard library alone: answers as the API did, and runs the script for each case."""

import base64
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import parse_qsl, unquote, urlsplit

SECRET = "replay-credential"
_SECONDS = 20
_MOST_OUTPUT = 1_000_000


class ReplayHandler(BaseHTTPRequestHandler):
    """A stand-in for the API, which answers from the current case's exchanges and notes what it was sent."""

    waiting: ClassVar[list[dict[str, Any]]] = []
    seen: ClassVar[dict[str, Any]] = {}

    def answer(self) -> None:
        """Answer a request with the waiting exchange that matches it, or else with a 404."""
        url, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        body: Any = dict(parse_qsl(raw))
        with suppress(ValueError):
            body = json.loads(raw or "null")
        pairs = parse_qsl(url.query)
        sent = {
            "method": self.command,
            "path": unquote(url.path).rstrip("/"),
            "query": sorted([name, value] for name, value in pairs if value != SECRET),
            "body": body or None,
            "is_form": bool(body) and "json" not in self.headers.get("content-type", ""),
        }
        found = next((one for one in self.waiting if _plain(one).items() >= sent.items()), None)
        if found:
            self.waiting.remove(found)
            self.seen["answered"] += 1
            headers = [f"header {name} {value}" for name, value in self.headers.items()]
            places = [*headers, *(f"query {name} {value}" for name, value in pairs), self._basic_credentials()]
            self.seen["signed"] = [place.lower() for place in places if SECRET in place]
        else:
            stray = f"{self.command} {self.path} {raw}".strip()
            self.seen["strays"].append(f"{stray} (as a form)" if sent["is_form"] else stray)
        response = found["response"] if found else {"message": "Not Found"}
        data = (response if isinstance(response, str) else json.dumps(response)).encode()
        self.send_response(found["status"] if found else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = answer

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, where the base class would write each request to standard error."""
        pass

    def _basic_credentials(self) -> str:
        with suppress(ValueError):
            decoded = base64.b64decode(self.headers.get("authorization", "").removeprefix("Basic "), validate=True)
            return f"header authorization basic {decoded.decode()}"
        return ""


def _plain(exchange: dict[str, Any]) -> dict[str, Any]:
    return exchange | {
        "path": exchange["path"].rstrip("/"),
        "query": sorted(exchange["query"]),
        "body": exchange["body"] or None,
    }


def main() -> None:
    """Run the script on each case in `plan.json`, and write what it did to `report.json`."""
    plan = json.loads(Path("plan.json").read_bytes())
    Path("plan.json").unlink()  # it holds the answers
    server = HTTPServer(("127.0.0.1", 0), ReplayHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = os.environ | dict.fromkeys(plan["secret_variables"], SECRET)
    variables[plan["base_url_variable"]] = f"http://127.0.0.1:{server.server_port}{plan['base_path']}"
    report = []
    for case in plan["cases"]:
        ReplayHandler.waiting, ReplayHandler.seen = case["exchanges"], {"answered": 0, "strays": [], "signed": []}
        command = [sys.executable, "-I", "-S", plan["script"], case["tool"], *case["flags"]]
        try:
            ran = subprocess.run(command, env=variables, capture_output=True, errors="replace", timeout=_SECONDS)
            ended = {"status": ran.returncode, "output": ran.stdout[:_MOST_OUTPUT], "errors": ran.stderr[-2_000:]}
        except subprocess.TimeoutExpired:
            ended = {"status": None, "output": "", "errors": ""}
        report.append(ReplayHandler.seen | ended | {"strays": ReplayHandler.seen["strays"][:3]})
    Path("report.json").write_text(json.dumps(report), encoding="utf-8")


if __name__ == "__main__":
    main()
