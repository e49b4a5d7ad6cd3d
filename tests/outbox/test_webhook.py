import json

import pytest

from tests.servers.feeds.server import Server


class Receiver(Server):
    """Records each post, and gives the `statuses` in turn and then 204."""

    def __init__(self):
        super().__init__()
        self.url, self.posts, self.statuses = f"{self.url}/hook/sesame", [], []

    def serve(self, request, path, query):
        assert (request.command, request.headers.get_content_type()) == ("POST", "application/json")
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        self.posts.append((request.path, request.headers, body))
        status = self.statuses.pop(0) if self.statuses else 204
        if status == "hang":
            self._over.wait()
        elif status != "hang up":
            request.send(status, Location="/elsewhere")


@pytest.fixture
def server():
    with Receiver().running() as server:
        yield server


def test_it_posts_json_with_the_token(vault, server, wake, monkeypatch):
    monkeypatch.setenv("HUB_URL", server.url)
    monkeypatch.setenv("HUB_TOKEN", "hush")
    wake(webhook="HUB_URL", token="HUB_TOKEN")
    posted = vault.rooms.post("kitchen", '[decision] 12" tile? slate | 橡木')
    [(path, headers, body)], [decision] = server.posts, posted.decisions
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
    server.statuses.append(answer)
    assert block().unsent == ["hub"]
    [message] = unsent()
    assert f"its webhook answered {answer}" in message or isinstance(answer, str)
    wake(webhook=server.url, timeout_seconds=60)
    assert [vault.rooms.flush().sent for _ in range(2)] == [["hub"], []]
    first, second = ((path, body) for path, _, body in server.posts)
    assert first == second and unsent() == []
    assert "sesame" not in message + caplog.text


def test_a_missing_token_is_named_and_nothing_is_sent(server, wake, block, unsent, monkeypatch):
    monkeypatch.delenv("HUB_TOKEN", raising=False)
    wake(webhook=server.url, token="HUB_TOKEN")
    block()
    assert "HUB_TOKEN is not set" in unsent()[0]
    assert server.requests == []
