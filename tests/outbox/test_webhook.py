import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Receiver(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and then 204."""

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers, body))
        answer = server.answers.pop(0) if server.answers else 204
        if answer == "hang":
            server.stopped.wait()
        elif answer != "hang up":
            is_json = self.headers.get_content_type() == "application/json"
            self.send_response(answer if is_json else 415)
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.answers, server.stopped = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/hook/sesame"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.stopped.set()
        server.shutdown()


def test_it_posts_json_with_the_token(vault, server, wake, monkeypatch):
    monkeypatch.setenv("HUB_URL", server.url)
    monkeypatch.setenv("HUB_TOKEN", "hush")
    wake(webhook="HUB_URL", token="HUB_TOKEN")
    posted = vault.rooms.post("kitchen", '[decision] 12" tile? slate | 橡木')
    [(path, headers, body)], [decision] = server.requests, posted.decisions
    assert (posted.woken, path, headers["Authorization"]) == (
        ["hub"],
        "/hook/sesame",
        "Bearer hush",
    )
    assert body == {
        "room": "hub",
        "text": f'kitchen needs a decision: 12" tile? slate / 橡木\nPick one ({decision.path})',
        "uid": decision.uid,
        "key": headers["Idempotency-Key"],
    }


@pytest.mark.parametrize("answer", [500, 429, 404, 307, "hang", "hang up"])
def test_only_a_2xx_answer_counts_as_sent(vault, server, wake, block, unsent, answer, caplog):
    caplog.set_level("DEBUG")
    wake(webhook=server.url, timeout_seconds=1 if answer == "hang" else 60)
    server.answers.append(answer)
    assert block().unsent == ["hub"]
    [message] = unsent()
    assert f"its webhook answered {answer}" in message or isinstance(answer, str)
    wake(webhook=server.url, timeout_seconds=60)
    assert [vault.rooms.flush().sent for _ in range(2)] == [["hub"], []]
    first, second = ((path, body) for path, _, body in server.requests)
    assert first == second and unsent() == []
    assert "sesame" not in message + caplog.text


def test_a_missing_token_is_named_and_nothing_is_sent(server, wake, block, unsent, monkeypatch):
    monkeypatch.delenv("HUB_TOKEN", raising=False)
    wake(webhook=server.url, token="HUB_TOKEN")
    block()
    assert "HUB_TOKEN is not set" in unsent()[0]
    assert server.requests == []
