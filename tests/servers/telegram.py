"""A Telegram Bot API on loopback that refuses what the real one refuses.

    def test_it(telegram):
        telegram.configure()            # the owner's chat and the token, in a config of its own
        telegram.fail(500)              # each call queues the answer to one request; 200 passes
        ...
        assert telegram.texts == ["As the reader sees it"]

For the bot, `telegram.say("text")` and `telegram.press(sent, 0)` play the user.

A request that breaks the contract fails the test.
"""

import itertools
import json
import re
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from tests.helpers import set_device_settings

_TAGS = {"b", "i", "u", "s", "a", "code", "pre", "blockquote"}
_STRAY = re.compile(r"&(?!(?:lt|gt|amp|quot|#\d+|#x[\da-f]+);)|<(?![a-z/])", re.I)


@dataclass(frozen=True)
class Sent:
    chat: int
    topic: int | None
    html: str
    text: str
    links: list[str]
    id: int = 0
    buttons: tuple[tuple[str, str], ...] = ()
    asks_reply: bool = False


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
        size = 16 * self._count + sum(len(link.encode()) for link in self.links)
        assert size <= 9500, "ENTITIES_TOO_LONG"
        for host in (urlsplit(link).hostname for link in self.links):
            assert "." in host or ":" in host, "a link to a host with no dot is dropped"

    def handle_starttag(self, tag, attrs):
        assert tag in _TAGS, f"can't parse entities: unsupported start tag {tag}"
        self._open.append(tag)
        self._count += 1
        self.links += [dict(attrs)["href"]] if tag == "a" else []

    def handle_endtag(self, tag):
        assert self._open and self._open.pop() == tag, "can't parse entities: unmatched end tag"

    def handle_data(self, data):
        self.text += data


class _RefusedError(Exception):
    """A status and a description, for a request that is in good form."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = self.path.removeprefix(f"/bot{server.token}/")
        if method == self.path:
            return self.refuse(401, "Unauthorized")
        server.calls.append(method)
        if time.monotonic() < server.quiet_until:
            server.breaches.append("retry_after was not waited out")
        with suppress(OSError):
            if self.is_scripted(method):
                return None
            try:
                assert hasattr(_Methods, method), f"there is no method {method}"
                result = getattr(_Methods, method)(server, fields)
            except _RefusedError as error:
                return self.refuse(*error.args)
            except AssertionError as error:
                server.breaches.append(str(error))
                return self.refuse(400, f"Bad Request: {error}")
            return self.send(200, json.dumps({"ok": True, "result": result}).encode())

    def do_GET(self):
        name = self.path.removeprefix(f"/file/bot{self.server.token}/voice/")
        if self.is_scripted("file"):
            return
        if name in self.server.files:
            self.send(200, self.server.files[name])
        else:
            self.refuse(404, f"Not Found: {self.path}")

    def is_scripted(self, method):
        answers = self.server.answers_to[method]
        if answer := answers and answers.popleft():
            answer(self)
        return bool(answer)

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


def _chat(id):
    return {"id": id, "type": "private" if id > 0 else "supergroup"}


def _user(id, name="Sam"):
    return {"id": id, "is_bot": False, "first_name": name}


def _as_sent(fields, id):
    assert fields["parse_mode"] == "HTML"
    shown, markup = Shown(fields["text"]), json.loads(fields.get("reply_markup", "{}"))
    keys = [key for row in markup.get("inline_keyboard", []) for key in row]
    assert len(keys) <= 100, "reply markup is too long"
    for key in keys:
        assert key["text"] and 0 < len(key["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID"
    buttons = tuple((key["text"], key["callback_data"]) for key in keys)
    chat, topic = int(fields["chat_id"]), int(fields.get("message_thread_id", 0)) or None
    asks_reply = markup.get("force_reply", False)
    return Sent(chat, topic, fields["text"], shown.text, shown.links, id, buttons, asks_reply)


class _Methods:
    """Each takes the server and a request's fields, and gives the result."""

    def getMe(server, _):
        return server.me

    def sendMessage(server, fields):
        if int(fields["chat_id"]) not in (server.owner, server.group, server.guest):
            raise _RefusedError(400, "Bad Request: chat not found")
        server.sent.append(sent := _as_sent(fields, next(server.ids)))
        return server.as_message(sent)

    def editMessageText(server, fields):
        new = _as_sent(fields, int(fields["message_id"]))
        at = [at for at, it in enumerate(server.sent) if (it.chat, it.id) == (new.chat, new.id)]
        assert at, "message to edit not found"
        if (old := server.sent[at[0]]).html == new.html and old.buttons == new.buttons:
            raise _RefusedError(400, "Bad Request: message is not modified")
        server.sent[at[0]] = replace(new, topic=old.topic)
        return server.as_message(new)

    def answerCallbackQuery(server, fields):
        assert len(fields.get("text", "")) <= 200, "MESSAGE_TOO_LONG"
        if fields["callback_query_id"] not in server.presses:
            raise _RefusedError(400, "Bad Request: query is too old")
        server.presses.remove(fields["callback_query_id"])
        server.alerts.append(fields.get("text", ""))
        return True

    def getFile(server, fields):
        name = fields["file_id"]
        if name not in server.files:
            raise _RefusedError(400, "Bad Request: invalid file_id")
        if len(server.files[name]) > 20 * 2**20:
            raise _RefusedError(400, "Bad Request: file is too big")
        return {"file_id": name, "file_unique_id": name, "file_path": f"voice/{name}"}

    def getUpdates(server, fields):
        """An offset confirms all before it. A newer poll ends the one that is being held."""
        if server.webhook:
            raise _RefusedError(409, "Conflict: can't use getUpdates while webhook is active")
        limit = int(fields.get("limit", 100))
        assert 1 <= limit <= 100, "limit is out of range"
        with server.news:
            server.poll = mine = object()
            server.news.notify_all()
            offset = int(fields.get("offset", 0))
            server.updates[:] = [
                update for update in server.updates if update["update_id"] >= offset
            ]
            server.news.wait_for(
                lambda: server.updates or server.poll is not mine, int(fields.get("timeout", 0))
            )
            if server.poll is not mine:
                raise _RefusedError(409, "Conflict: terminated by other getUpdates request")
            return server.updates[:limit]


class _Server(ThreadingHTTPServer):
    daemon_threads = True
    token, owner, group = "4242:" + "loopback-Secret_" * 2, 5550001, -1005550002
    guest = 5550003

    def __init__(self, monkeypatch, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent, self.breaches, self.answers, self.quiet_until = [], [], deque(), 0.0
        self.over, self._monkeypatch, self._folder = threading.Event(), monkeypatch, folder
        self.me = {"id": 4242, "is_bot": True, "first_name": "Vault", "username": "vault_bot"}
        self.answers_to = defaultdict(deque, sendMessage=self.answers)
        self.calls, self.updates, self.alerts, self.presses, self.files = [], [], [], set(), {}
        self.news, self.poll, self.webhook = threading.Condition(), None, False
        self.ids, self.update_ids = itertools.count(1), itertools.count(700)

    @property
    def texts(self):
        return [message.text for message in self.sent]

    def configure(self, more="", seconds=20):
        """`more` is the rest of the device's settings."""
        self._monkeypatch.setenv("XDG_CONFIG_HOME", str(self._folder))
        self._monkeypatch.setenv("TELEGRAM_BOT_TOKEN", self.token)
        own = f"telegram:\n  chat: {self.owner}\n  url: {self.url}\n  timeout_seconds: {seconds}\n"
        set_device_settings(own + more)

    def fail(self, *statuses, retry_after=1, method="sendMessage"):
        """The `method` of a download is `file`."""

        def too_many(handler):
            self.quiet_until = time.monotonic() + retry_after
            handler.refuse(429, "Too Many Requests", retry_after=retry_after)

        for status in statuses:
            answers = {200: None, 429: too_many}
            answer = answers.get(status, lambda request, s=status: request.refuse(s, "Failed"))
            self.answers_to[method].append(answer)

    def hang(self, method="sendMessage"):
        self.answers_to[method].append(lambda _: self.over.wait(60))

    def say(self, text=None, *, user=None, name="Sam", chat=None, topic=None, **more):
        """`more` has further fields of the message, such as `date`. Gives the update."""
        user = user or self.owner
        message = {"message_id": next(self.ids), "date": int(time.time())}
        message |= {"from": _user(user, name), "chat": _chat(chat or user)}
        message |= {"text": text} if text else {}
        message |= {"message_thread_id": topic, "is_topic_message": True} if topic else {}
        return self.push(message=message | more)

    def speak(self, audio, size=None, **more):
        self.files[name := f"file_{len(self.files)}.oga"] = audio
        voice = {"file_id": name, "file_unique_id": name, "duration": 3, "mime_type": "audio/ogg"}
        return self.say(voice=voice | {"file_size": size or len(audio)}, **more)

    def press(self, sent, button, user=None):
        self.presses.add(id := str(next(self.ids)))
        query = {"id": id, "from": _user(user or self.owner), "chat_instance": "1"}
        data = sent.buttons[button][1]
        return self.push(callback_query=query | {"message": self.as_message(sent), "data": data})

    def push(self, **update):
        with self.news:
            self.updates.append(update := {"update_id": next(self.update_ids), **update})
            self.news.notify_all()
        return update

    def as_message(self, sent):
        message = {"message_id": sent.id, "date": int(time.time()), "chat": _chat(sent.chat)}
        return message | {"from": self.me, "text": sent.text}


@pytest.fixture
def telegram(monkeypatch, tmp_path_factory):
    with _Server(monkeypatch, tmp_path_factory.mktemp("config")) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()
    assert server.breaches == []
