"""A Telegram Bot API on loopback that refuses what the real one refuses.

    def test_it(telegram):
        telegram.configure()            # the owner's chat and the token, in a config of its own
        telegram.fail(500)              # each call queues the answer to one request; 200 passes
        ...
        assert telegram.texts == ["As the reader sees it"]

A request that breaks the contract fails the test.
"""

import json
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vaultsync.device import config_file

_TAGS = {"b", "i", "u", "s", "a", "code", "pre", "blockquote"}
_STRAY = re.compile(r"&(?!(?:lt|gt|amp|quot|#\d+|#x[\da-f]+);)|<(?![a-z/])", re.I)


@dataclass(frozen=True)
class Sent:
    chat: int
    topic: int | None
    html: str
    text: str
    links: list[str]


class Shown(HTMLParser):
    """What Telegram makes of HTML. It raises AssertionError where Telegram would answer 400."""

    def __init__(self, html):
        super().__init__()
        self.text, self.links, self._open, self._count = "", [], [], 0
        assert not _STRAY.search(html), "can't parse entities: unescaped character"
        self.feed(html)
        self.close()
        assert not self._open, "can't parse entities: can't find end tag"
        assert self.text.strip(), "message text is empty"
        assert len(self.text.encode("utf-16-le")) <= 2 * 4096, "message is too long"
        assert self._count <= 100, "entities past the hundredth are dropped"

    def handle_starttag(self, tag, attrs):
        assert tag in _TAGS, f"can't parse entities: unsupported start tag {tag}"
        self._open.append(tag)
        self._count += 1
        self.links += [dict(attrs)["href"]] if tag == "a" else []

    def handle_endtag(self, tag):
        assert self._open and self._open.pop() == tag, "can't parse entities: unmatched end tag"

    def handle_data(self, data):
        self.text += data


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != f"/bot{server.token}/sendMessage":
            return self.refuse(401, "Unauthorized")
        if time.monotonic() < server.quiet_until:
            server.breaches.append("retry_after was not waited out")
        if server.answers and (answer := server.answers.popleft()):
            with suppress(OSError):
                answer(self)
            return None
        if (chat := int(fields["chat_id"])) not in (server.owner, server.group):
            return self.refuse(400, "Bad Request: chat not found")
        try:
            assert fields["parse_mode"] == "HTML"
            shown = Shown(fields["text"])
        except AssertionError as error:
            server.breaches.append(str(error))
            return self.refuse(400, f"Bad Request: {error}")
        topic = int(fields.get("message_thread_id", 0)) or None
        server.sent.append(Sent(chat, topic, fields["text"], shown.text, shown.links))
        where = {"id": chat, "type": "private" if chat > 0 else "supergroup"}
        message = {"message_id": len(server.sent), "date": int(time.time()), "chat": where}
        return self.send(200, json.dumps({"ok": True, "result": message}).encode())

    def refuse(self, status, description, **parameters):
        body = {"ok": False, "error_code": status, "description": description}
        self.send(status, json.dumps(body | {"parameters": parameters}).encode())

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    daemon_threads = True
    token, owner, group = "4242:" + "loopback-Secret_" * 2, 5550001, -1005550002

    def __init__(self, monkeypatch, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent, self.breaches, self.answers, self.quiet_until = [], [], deque(), 0.0
        self.over, self._monkeypatch, self._folder = threading.Event(), monkeypatch, folder

    @property
    def texts(self):
        return [it.text for it in self.sent]

    def configure(self, more="", seconds=20):
        """`more` is the rest of the device's settings."""
        self._monkeypatch.setenv("XDG_CONFIG_HOME", str(self._folder))
        self._monkeypatch.setenv("TELEGRAM_BOT_TOKEN", self.token)
        own = f"telegram:\n  chat: {self.owner}\n  url: {self.url}\n  timeout_seconds: {seconds}\n"
        config_file().parent.mkdir(parents=True, exist_ok=True)
        config_file().write_text(own + more)

    def fail(self, *statuses, retry_after=1):
        def too_many(handler):
            self.quiet_until = time.monotonic() + retry_after
            handler.refuse(429, "Too Many Requests", retry_after=retry_after)

        for status in statuses:
            answers = {200: None, 429: too_many}
            self.answers.append(answers.get(status, lambda it, s=status: it.refuse(s, "Failed")))

    def hang(self):
        self.answers.append(lambda _: self.over.wait(60))


@pytest.fixture
def telegram(monkeypatch, tmp_path_factory):
    with _Server(monkeypatch, tmp_path_factory.mktemp("config")) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()
    assert server.breaches == []
