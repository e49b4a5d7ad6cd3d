"""The real Hermes, in the environment that scripts/hermes_env.py makes, and a model for it."""

import json
import os
import subprocess
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from scripts import hermes_env
from tests.agent.conftest import start, until  # noqa: F401

_CONFIG = """\
model: {{provider: custom, default: tiny-chat, base_url: '{url}', api_key: none,
  context_length: 200000}}
security: {{allow_lazy_installs: false, tirith_enabled: false}}
auxiliary: {{title_generation: {{enabled: false}}}}
platform_toolsets: {{telegram: [memory, skills], slack: [memory, skills]}}
"""


class _Handler(BaseHTTPRequestHandler):
    """Hermes streams and calls tools, both of which tests/llm_server.py rightly refuses."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self.send_error(404)
        self.server.requests.append(asked)
        said = self.server.replies.popleft() if self.server.replies else {"content": "Noted."}
        said = {"role": "assistant", **said}
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in said else "stop"}
        choice["delta" if asked.get("stream") else "message"] = said
        body = json.dumps({"id": "1", "model": "tiny-chat", "choices": [choice]})
        self.send_response(200)
        kind = "text/event-stream" if asked.get("stream") else "application/json"
        self.send_header("Content-Type", kind)
        self.end_headers()
        body = f"data: {body}\n\ndata: [DONE]\n\n" if asked.get("stream") else body
        return self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.replies = [], deque()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, text):
        self.replies.append({"content": text})

    def call(self, tool, **arguments):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        name = f"call{len(self.requests)}-{len(self.replies)}"
        call = {"index": 0, "id": name, "type": "function", "function": function}
        self.replies.append({"content": None, "tool_calls": [call]})

    @property
    def read(self):
        """All that it was given the last time."""
        return "\n".join(message["content"] or "" for message in self.requests[-1]["messages"])

    @property
    def last(self):
        """The newest message that it was given."""
        return self.requests[-1]["messages"][-1]["content"]


class Hermes:
    """`hermes.terminal(...)` runs the function of that name in driver.py."""

    def __init__(self, home, model):
        self.home, self._model, self._process = home, model, None
        home.mkdir()
        url = f"http://127.0.0.1:{model.server_port}/v1"
        (home / "config.yaml").write_text(_CONFIG.format(url=url))

    def __getattr__(self, name):
        def ask(**options):
            process = self._process = self._process or self._start()
            print(json.dumps([name, options]), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert "error" not in answer, answer["error"]
            return answer["result"]

        return ask

    def call(self, method, *arguments, **options):
        return self.manager(method=method, arguments=arguments, options=options)

    def _start(self):
        kept = ("PATH", "HOME", "XDG_", "GIT_CONFIG", "VAULTSYNC_", "HERMES_", "OPENBLAS_")
        env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        env |= {"GATEWAY_ALLOW_ALL_USERS": "true", "HF_HUB_OFFLINE": "1"}
        driver = Path(__file__).with_name("driver.py")
        return subprocess.Popen(
            [hermes_env.PYTHON, "-P", driver, str(self._model.server_port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.home,
            env=env,
        )

    def stop(self):
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()


@pytest.fixture
def model():
    with Model() as server:
        yield server
        server.shutdown()


@pytest.fixture
def hermes(tmp_path, monkeypatch, model):
    """It starts when it is first asked for something, so install before that."""
    if not hermes_env.is_ready():
        stop = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
        stop("Hermes is not installed: run `python scripts/hermes_env.py`")
    for name in [key for key in os.environ if key.startswith("HERMES_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    host = Hermes(tmp_path / "hermes", model)
    yield host
    host.stop()
