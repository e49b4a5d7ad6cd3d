"""The real OpenClaw, with a Telegram and a model that are both one server on loopback."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

from vaultsync.store.repository import Repository
from vaultsync.store.status.presence import running_standby

READY = Path(__file__).parents[3] / ".hosts_cache" / "openclaw" / "ready.json"
OWNER, GUEST, GROUP = 1001, 2002, -3003
_NAMES = {OWNER: "Sam", GUEST: "Noor"}
_BOT = {"id": 42, "is_bot": True, "first_name": "Claw", "username": "claw_bot"}
_PATIENCE = 240


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        if self.path.endswith("/chat/completions"):
            kind, answer = "text/event-stream", self.server.complete(body)
        else:
            result = self.server.telegram(self.path.rpartition("/")[2], body)
            kind, answer = "application/json", json.dumps({"ok": True, "result": result})
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", len(answer.encode()))
            self.end_headers()
            self.wfile.write(answer.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Outside(ThreadingHTTPServer):
    """The model says each of `replies` in turn: a text, or a (tool, arguments) to call."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.updates, self.sent = queue.Queue(), queue.Queue()
        self.requests, self.replies, self.numbers = [], [], count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def complete(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if self.replies else "Noted."
        delta, reason = {"content": reply}, "stop"
        if not isinstance(reply, str):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            call = {"index": 0, "id": f"call{next(self.numbers)}", "type": "function"}
            delta, reason = {"tool_calls": [call | {"function": function}]}, "tool_calls"
        choices = [
            {"delta": {"role": "assistant", **delta}},
            {"delta": {}, "finish_reason": reason},
        ]
        chunks = [
            json.dumps({"id": "c", "choices": [{"index": 0, **choice}]}) for choice in choices
        ]
        return "".join(f"data: {chunk}\n\n" for chunk in (*chunks, "[DONE]"))

    def telegram(self, method, body):
        if method == "getUpdates":
            with suppress(queue.Empty):
                return [self.updates.get(timeout=1)]
            return []
        if method == "sendMessage":
            self.sent.put(body["text"])
            return self.message(int(body["chat_id"]), _BOT, body["text"])
        return {"getMe": _BOT, "getWebhookInfo": {"url": ""}}.get(method, True)

    def message(self, chat, sender, text):
        where = {"type": "private"} if chat > 0 else {"type": "group", "title": "Allotment"}
        head = {"message_id": next(self.numbers), "date": int(time.time())}
        return head | {"chat": {"id": chat, **where}, "from": sender, "text": text}


class OpenClaw:
    def __init__(self, home):
        ready = json.loads(READY.read_text())
        self.program, self.home = [ready["node"], ready["entry"]], home
        self.config = home / ".openclaw" / "openclaw.json"
        self.workspace = home / ".openclaw" / "workspace"
        self.log, self.outside, self.gateway = home / "gateway.log", Outside(), None
        self.workspace.mkdir(parents=True, exist_ok=True)
        self.config.write_text(f"// Written by hand\n{json.dumps(self._settings(), indent=2)}\n")

    def _settings(self):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        model = {"id": "tiny", "name": "Tiny", "contextWindow": 200_000, "maxTokens": 1000}
        provider = {"baseUrl": f"{self.outside.url}/v1", "api": "openai-completions"}
        return {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.home / "openclaw.log")},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": port,
                "auth": {"mode": "token", "token": "test"},
                "controlUi": {"enabled": False},
            },
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"local": provider | {"apiKey": "test", "models": [model]}},
            },
            "agents": {
                "defaults": {
                    "model": {"primary": "local/tiny"},
                    "skipBootstrap": True,
                    "heartbeat": {"every": "0m"},
                    "compaction": {"mode": "default", "keepRecentTokens": 1},
                }
            },
            "tools": {"profile": "coding"},
            "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
            "session": {"dmScope": "per-channel-peer"},
            "channels": {
                "telegram": {
                    "botToken": "42:test",
                    "apiRoot": self.outside.url,
                    "dmPolicy": "allowlist",
                    "allowFrom": [str(OWNER), str(GUEST)],
                    "groupPolicy": "open",
                    "groups": {"*": {"requireMention": False}},
                    "streaming": {"mode": "off"},
                }
            },
            "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}},
        }

    def _environment(self):
        kept = {k: v for k, v in os.environ.items() if k.startswith(("XDG_", "GIT_", "VAULTSYNC_"))}
        off = ("OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "OPENCLAW_NO_RESPAWN")
        return {
            **kept,
            **dict.fromkeys((*off, "OPENCLAW_OFFLINE", "DO_NOT_TRACK", "NO_COLOR"), "1"),
            "HOME": str(self.home),
            # As for a user. On a busy machine, a hook that starts cold misses its deadline.
            "VAULTSYNC_STANDBY": "1",
            "PATH": f"{Path(self.program[0]).parent}{os.pathsep}{os.environ['PATH']}",
            "NODE_COMPILE_CACHE": str(READY.parent / "compiled"),
        }

    def run(self, *arguments):
        done = subprocess.run(
            [*self.program, *arguments],
            env=self._environment(),
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=_PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _warm_up(self):
        hook = [sys.executable, "-m", "vaultsync", "-C", self.workspace, "hook", "hermes"]
        event = {"event": "prompt", "session": "first", "message": "What is the plan?"}
        subprocess.run(
            [*hook, "--deadline", str(_PATIENCE)],
            input=json.dumps(event | {"chat": {"platform": "cli"}}).encode(),
            env=self._environment(),
            check=True,
        )

    def start(self):
        self._warm_up()
        with self.log.open("w") as log:
            self.gateway = subprocess.Popen(
                [*self.program, "gateway", "run"],
                env=self._environment(),
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def stop(self):
        if self.gateway:
            # It stops its own children, which are in other process groups.
            self.gateway.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.gateway.wait(15)
            with suppress(ProcessLookupError):
                os.killpg(self.gateway.pid, signal.SIGKILL)
            self.gateway.wait()
            if standby := running_standby(Repository(self.workspace)):
                os.kill(standby, signal.SIGTERM)
        self.outside.shutdown()
        self.outside.server_close()

    def say(self, text, *replies, sender=OWNER, chat=None):
        """Sends a Telegram message, waits for the answer, and gives the model's last request."""
        outside = self.outside
        outside.replies[:] = replies
        person = {"id": sender, "is_bot": False, "first_name": _NAMES[sender]}
        message = outside.message(chat or sender, person, text)
        outside.updates.put({"update_id": message["message_id"], "message": message})
        for _ in range(_PATIENCE):
            assert self.gateway.poll() is None, self.log.read_text()
            with suppress(queue.Empty):
                self.answer = outside.sent.get(timeout=1)
                return outside.requests[-1]
        raise AssertionError(self.log.read_text())

    def run_turn(self, text):
        """A turn from the terminal. Gives all that reached the model."""
        self.outside.replies.clear()
        self.run("agent", "--agent", "main", "--message", text)
        return json.dumps(self.outside.requests[-1]["messages"])
