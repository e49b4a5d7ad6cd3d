"""An OpenAI-compatible server on loopback that refuses whatever breaks the contract.

    def test_it(llm_server):
        llm_server.configure()          # names it in a config folder of the test's own
        llm_server.say("Porto [1].")    # each call queues one reply; a dict is sent as JSON text
        ...
        assert "Ines" in llm_server.requests[0].prompt

A request that breaks the contract, or for which no reply is queued, fails the test.
"""

import email.policy
import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.helpers import set_device_settings
from vaultsync.settings.device import load_device

MODELS = {"/v1/chat/completions": "tiny-chat", "/v1/audio/transcriptions": "tiny-ears"}
_CHAT_FIELDS = {"model", "messages", "max_tokens", "temperature", "stream", "response_format"}
_THINKING_FIELDS = {"reasoning_effort", "chat_template_kwargs"}
_AUDIO = (".flac", ".m4a", ".mp3", ".mp4", ".mpga", ".oga", ".ogg", ".wav", ".webm")


@dataclass(frozen=True)
class Request:
    """`fields` is the JSON body or the form; a form's `file` is (name, type, bytes)."""

    path: str
    headers: Message
    fields: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.fields["messages"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path not in MODELS:
            return self.send(404, b"404 page not found")
        try:
            fields = (_chat if "chat" in self.path else _form)(self.headers, body)
        except (AssertionError, LookupError, TypeError, ValueError) as error:
            server.breaches.append(repr(error))
            return self.send(400)
        server.requests.append(Request(self.path, self.headers, fields))
        if self.headers["Authorization"] != server.authorization:
            # Real servers quote what they refuse.
            return self.send(401, f"Incorrect key: {self.headers['Authorization']}".encode())
        if not fields.get("model"):
            return self.send(400, b'{"error": {"message": "model is required"}}')
        if fields["model"] != MODELS[self.path]:
            return self.send(404, b'{"error": {"message": "model not found"}}')
        if server.thinking == "unknown" and (unknown := _THINKING_FIELDS & fields.keys()):
            return self.send(400, f"Unrecognized request argument: {min(unknown)}".encode())
        is_on = server.thinking == "optional" and fields.get("reasoning_effort") != "none"
        if "chat" in self.path and (is_on or server.thinking == "always"):
            message = {"role": "assistant", "content": "", "reasoning": "Okay, so the user"}
            choice = {"index": 0, "message": message, "finish_reason": "length"}
            return self.send(200, json.dumps({"choices": [choice]}).encode())
        if not server.replies:
            server.breaches.append(f"no reply was queued for {self.path}")
            return self.send(500)
        # The client may have given up.
        with suppress(OSError):
            return server.replies.popleft()(self)

    def send(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _chat(headers, body):
    assert headers.get_content_type() == "application/json"
    fields = json.loads(body.decode())
    assert fields.keys() <= _CHAT_FIELDS | _THINKING_FIELDS
    assert fields["messages"] and not fields.get("stream")
    assert fields.get("reasoning_effort", "none") in ("none", "low", "medium", "high")
    assert fields["max_tokens"] > 0
    for message in fields["messages"]:
        assert message["role"] in ("system", "user", "assistant")
        assert message["content"].encode()
    if (wanted := fields.get("response_format")) is not None:
        # llama.cpp silently ignores a schema that is not nested like this.
        assert wanted.keys() == {"type", "json_schema"} and wanted["type"] == "json_schema"
        assert wanted["json_schema"]["name"].isidentifier()
        assert wanted["json_schema"]["schema"]["type"] == "object"
        _strict(wanted["json_schema"]["schema"])
    return fields


def _strict(schema):
    if schema["type"] == "object":
        assert schema["additionalProperties"] is False
        assert set(schema["required"]) == schema["properties"].keys()
        for part in schema["properties"].values():
            _strict(part)
    elif schema["type"] == "array":
        _strict(schema["items"])


def _form(headers, body):
    assert headers.get_content_type() == "multipart/form-data"
    head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
    fields = {}
    for part in email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts():
        data, file = part.get_payload(decode=True), part.get_filename()
        name = part.get_param("name", header="content-disposition")
        fields[name] = (file, part.get_content_type(), data) if file else data.decode()
    file, _, data = fields["file"]
    assert file.endswith(_AUDIO) and data and fields["response_format"] == "json"
    return fields


class LlmServer(ThreadingHTTPServer):
    """Set `authorization` to the header that it should demand.

    As in Ollama, the model thinks until its tokens are gone unless it is told not to. Set
    `thinking` to `always` for one that cannot stop, or `unknown` for a server with no such switch.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.authorization, self.thinking = None, "optional"
        self.requests, self.breaches, self.replies = [], [], deque()
        self.stopped, self.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def configure(self, timeout=30):
        """Makes it this device's model and transcription server, and gives the Device."""
        set_device_settings(
            "".join(
                f"{part}:\n  url: {self.url}\n  model: {model}\n  timeout_seconds: {timeout}\n"
                for part, model in zip(("llm", "transcription"), MODELS.values(), strict=True)
            )
        )
        return load_device()

    def say(self, text, finish_reason="stop", first=lambda: None):
        """Queues a completion or a transcript. `first` runs while the client is waiting."""
        text = text if isinstance(text, str) else json.dumps(text)
        message = {"role": "assistant", "content": text}
        completion = {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}

        def reply(handler):
            first()
            body = completion if "chat" in handler.path else {"text": text}
            handler.send(200, json.dumps(body).encode(), {"Content-Type": "application/json"})

        self.replies.append(reply)

    def respond(self, status, body=b"", headers=()):
        self.replies.append(lambda handler: handler.send(status, body, headers))

    def raw(self, data):
        """Queues these bytes in the place of HTTP."""
        self.replies.append(lambda handler: handler.wfile.write(data))

    def hang(self):
        self.replies.append(lambda _: self.stopped.wait())

    def drip(self, start, drop=b" ", pause=0.02):
        """Queues `start`, then `drop` after `drop` until the client hangs up."""

        def reply(handler):
            with suppress(OSError):
                handler.wfile.write(start)
                while not self.stopped.wait(pause):
                    handler.wfile.write(drop)
            self.hung_up.set()

        self.replies.append(reply)


@pytest.fixture
def start_llm_server(tmp_path_factory, monkeypatch):
    """For a test that needs more than one."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    servers = []

    def start():
        servers.append(LlmServer())
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    assert [breach for server in servers for breach in server.breaches] == []


@pytest.fixture
def llm_server(start_llm_server):
    return start_llm_server()
