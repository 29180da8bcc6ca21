"""A small threaded HTTP server on a free loopback port."""

import itertools
import json
import os
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

_PORTS = itertools.cycle(12_000 + os.getpid() % 200 * 100 + number for number in range(100))


@dataclass
class Request:
    verb: str
    path: str
    query: dict
    headers: dict
    body: object
    at: float = field(default_factory=time.monotonic)
    is_free: bool = False
    """Whether it was answered with 304, which GitHub does not count against the rate limit."""


@dataclass
class Reply:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)
    chunks: object = None
    """An iterator of bytes, to stream in place of `body`."""


class Drop(Exception):
    """Close the connection without finishing the answer."""


class Loopback:
    def __init__(self):
        self.keeps_alive = False
        """As real servers do. A test's client outlives its event loop, which a kept connection would not survive."""
        self.problems = []
        self.lock = threading.RLock()
        owner = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                with suppress(ConnectionError):  # a client was killed while it kept a connection
                    super().handle()

            def handle_any(self):
                self.close_connection = True
                with suppress(Drop, ConnectionError):
                    owner._serve(self)
                    self.close_connection = not owner.keeps_alive

            do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any

            def log_message(self, *_):
                pass

        ThreadingHTTPServer.request_queue_size = 128
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def now(self):
        return time.time()

    def answer(self, request):
        raise NotImplementedError

    def _serve(self, handler):
        url = urlsplit(handler.path)
        raw = _body_of(handler)
        headers = {name.lower(): value for name, value in handler.headers.items()}
        try:
            is_raw = re.search("x-git|x-www-form", headers.get("content-type", ""))
            body = raw if is_raw else json.loads(raw or "null")
            reply = self.answer(Request(handler.command, url.path, dict(parse_qsl(url.query)), headers, body))
        except Drop:
            raise
        except Exception as error:
            self.problems.append(f"the stand-in failed on {handler.command} {handler.path}: {error!r}")
            raise
        handler.send_response_only(reply.status)
        handler.send_header("Date", handler.date_time_string(self.now()))
        connection = "keep-alive" if self.keeps_alive else "close"
        for name, value in {"Content-Type": "application/json", "Connection": connection, **reply.headers}.items():
            handler.send_header(name, value)
        if reply.chunks is None:
            data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            data = b"" if reply.status == 204 else data
            handler.send_header("Content-Length", str(len(data)))
            handler.end_headers()
            handler.wfile.write(data)
            return
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        for chunk in reply.chunks:
            handler.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        handler.wfile.write(b"0\r\n\r\n")


def _body_of(handler):
    if handler.headers.get("transfer-encoding") == "chunked":  # as git sends a long request
        chunks = []
        while size := int(handler.rfile.readline(), 16):
            chunks.append(handler.rfile.read(size + 2)[:-2])
        handler.rfile.readline()
        return b"".join(chunks)
    raw = handler.rfile.read(length := int(handler.headers.get("content-length", 0)))
    if len(raw) < length:  # its sender was killed
        raise Drop
    return raw


def free_port():
    """One of this process's own, and below those that the system gives out, so that it stays free until it is used."""
    for port in itertools.islice(_PORTS, 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no port is free")


def until(condition, seconds=60):
    """Wait for a condition, and give its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came true")
        time.sleep(0.02)
    return value
