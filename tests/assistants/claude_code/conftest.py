"""The real Claude Code, with a home of its own, talking to a model server on loopback."""

import json
import os
import subprocess
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scripts.claude_env import program


class _Messages(BaseHTTPRequestHandler):
    """Answers with the next queued block, or else with "Noted."."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages" or not asked.get("stream"):
            return self.send_error(404)
        self.server.requests.append(asked)
        queued = self.server.replies
        block = queued.popleft() if queued and asked.get("tools") else "Noted."
        if isinstance(block, str):
            start, stop = {"type": "text", "text": ""}, "end_turn"
            delta = {"type": "text_delta", "text": block}
        else:
            start = {"type": "tool_use", "id": "toolu_1", "name": block[0], "input": {}}
            delta, stop = (
                {"type": "input_json_delta", "partial_json": json.dumps(block[1])},
                "tool_use",
            )
        usage = {"input_tokens": 10, "output_tokens": 2}
        message = {"id": f"msg_{len(self.server.requests)}", "type": "message", "role": "assistant"}
        events = {
            "message_start": {
                "message": message | {"model": asked["model"], "content": [], "usage": usage}
            },
            "content_block_start": {"index": 0, "content_block": start},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in events.items():
            self.wfile.write(
                f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n".encode()
            )
        return None

    def log_message(self, *_):
        pass


class Claude:
    def __init__(self, server, home):
        self.server, self.home, self.replies = server, home, server.replies
        (home / "work").mkdir()

    def say(self, prompt, *options, folder="work"):
        """The conversation as the model last got it, as JSON text."""
        address = f"http://127.0.0.1:{self.server.server_port}"
        env = {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME")} | {
            "HOME": str(self.home),
            "ANTHROPIC_BASE_URL": address,
            "ANTHROPIC_API_KEY": "for-the-loopback-server",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Whatever else it would fetch ends here too.
            "HTTPS_PROXY": address,
            "NO_PROXY": "127.0.0.1",
        }
        done = subprocess.run(
            [program(), "--print", *options],
            input=prompt,
            cwd=self.home / folder,
            env=env,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.dumps(self.server.requests[-1]["messages"])


@pytest.fixture
def claude(tmp_path, monkeypatch):
    if not program():
        stop = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
        stop("Claude Code is not installed; run scripts/claude_env.py.")
    monkeypatch.setenv("HOME", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), _Messages) as server:
        server.requests, server.replies = [], deque()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Claude(server, tmp_path)
        server.shutdown()
