"""What the HTTP services share: a record of requests, and failures to order."""

import json
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE = b"<!DOCTYPE html>\n<html><body>Sign in to continue</body></html>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        server.requests.append(f"{self.command} {address.path}")
        if time.monotonic() < server.quiet_until:
            server.breaches.append("Retry-After was not waited out")
        with suppress(OSError):
            if server.down:
                self.send(500, self.quoted())
            elif server.answers and (answer := server.answers.popleft()):
                answer(self)
            else:
                try:
                    server.serve(self, address.path, dict(parse_qsl(address.query)))
                except (AssertionError, KeyError, ValueError) as error:
                    server.breaches.append(repr(error))
                    self.send(400, {"error": repr(error)})

    def do_POST(self):
        self.do_GET()

    def quoted(self):
        """Error pages quote the request, with whatever secret it holds."""
        return f"{self.path}\n{self.headers}".encode()

    def send(self, status, body=b"", **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.requests, self.breaches, self.answers = [], [], deque()
        self.down, self.quiet_until, self._over = False, 0.0, threading.Event()

    @contextmanager
    def running(self):
        with self:
            threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield self
            finally:
                self._over.set()
                self.shutdown()
        assert self.breaches == []

    def fail(self, *statuses, retry_after=1):
        """Each is the answer to one request; 200 lets one pass."""

        def too_many(handler):
            self.quiet_until = time.monotonic() + retry_after
            handler.send(429, handler.quoted(), Retry_After=retry_after)

        for status in statuses:
            special = {200: None, 429: too_many}
            self.answers.append(
                special.get(status, lambda request, s=status: request.send(s, request.quoted()))
            )

    def answer(self, body=PAGE, status=200, **headers):
        self.answers.append(lambda request: request.send(status, body, **headers))

    def hang(self):
        self.answers.append(lambda _: self._over.wait(60))
