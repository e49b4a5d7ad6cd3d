"""Turns each call that Hermes makes on its memory provider into an event for vaultsync.

A bare `/skill` gets no memory. A chat's threads share one room, unless the platform gives each its
own chat id.
"""

import functools
import json
import logging
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, ParamSpec, TypeVar

from agent.memory_manager import build_memory_context_block
from agent.memory_provider import MemoryProvider
from hermes_constants import get_hermes_home

from . import bridge, host
from .speakers import is_hosts, own_words, text_of, whereabouts

_log = logging.getLogger(__name__)
_P = ParamSpec("_P")
_T = TypeVar("_T")
_Message = dict[str, Any]

# Hermes drops a prefetch after 8 seconds, and waits for anything else without end.
_PROMPT_SECONDS = 7.5
_SECONDS = 60
# Hermes has one list of tools, in which `search` or `context` could be anyone's.
_PREFIX = "vaultsync_"
_GUIDE = (
    "Your long-term memory is a vault of Markdown notes. What bears on a message arrives with it, "
    "and lasting facts that the owner states are saved unasked. To look further or to write, use "
    f"the tools whose names start with `{_PREFIX}`; their help leaves that prefix out. "
    "The `vaultsync` skill says what to file where."
)


def _failing_as(fallback: _T) -> Callable[[Callable[_P, _T]], Callable[_P, _T]]:
    """No fault here may cost a turn, and Hermes hides most of them in its debug log."""

    def guard(method: Callable[_P, _T]) -> Callable[_P, _T]:
        @functools.wraps(method)
        def guarded(*arguments: _P.args, **options: _P.kwargs) -> _T:
            try:
                return method(*arguments, **options)
            except Exception:
                _log.warning("vaultsync %s failed", method.__name__, exc_info=True)
                return fallback

        return guarded

    return guard


def _lines_of_memory(system_prompt: str) -> list[str]:
    """Those that `system_prompt_block` has put in it, each without its source."""
    block = system_prompt.partition(f"{_GUIDE}\n<memory>")[2].partition("</memory>")[0]
    return [line.rpartition(" (")[0] for line in block.split("\n") if line.startswith("- ")]


class VaultsyncProvider(MemoryProvider):  # type: ignore[misc]
    def __init__(self) -> None:
        self._home = get_hermes_home()
        self._told: dict[str, Any] = {}
        self._folder = ""
        self._where = self._place_of(None)
        self._standing: str | None = None
        self._times: dict[int, float] = {}
        self._session = self._conversation = ""
        self._frozen: list[str] = []
        self._seen: dict[str, list[str]] = {}
        self._tools: list[dict[str, Any]] | None = None
        self._keeps = True
        self._recalled: list[str] = []
        self._warn: Callable[[str], None] | None = None

    @property
    def name(self) -> str:
        return "vaultsync"

    def is_available(self) -> bool:
        """Even if vaultsync is gone: Hermes would drop an unavailable provider in silence."""
        return True

    @_failing_as(None)
    def initialize(self, session_id: str, **told: Any) -> None:
        self._told, self._folder = told, host.working_folder()
        self._where = self._place_of(None)
        self._warn = told.get("warning_callback")
        self._enter(session_id)
        self._keeps = not (told.get("gateway_session_key") and host.rewrites_history())

    @_failing_as(_GUIDE)
    def system_prompt_block(self) -> str:
        """Where a greeting gets no `prefetch`, the standing part of memory must be here."""
        if not (self._conversation and host.skips_greetings()):
            return _GUIDE
        if self._standing is None:
            answer = self._send("prompt", message="", injected=self._frozen)
            self._standing = str(answer.get("text") or "")
        return f"{_GUIDE}\n{self._standing}".strip()

    @_failing_as(None)
    def on_turn_start(self, turn_number: int, message: str, **told: Any) -> None:
        author = {key: told.get(f"author_{key}") for key in ("id", "name", "is_bot")}
        self._where = self._place_of(author)

    @_failing_as("")
    def prefetch(self, query: str, *, session_id: str = "") -> str:
        prompt = host.stored_prompt(self._home, self._session)
        injected = [entry for entry in self._frozen if not prompt or entry in prompt]
        injected += _lines_of_memory(prompt or f"{_GUIDE}\n{self._standing or ''}")
        message = self._said(query)
        answer = self._send("prompt", message=message, injected=injected, keeps=self._keeps)
        if "error" in answer and self._warn:
            warn, self._warn = self._warn, None
            warn(f"vaultsync: {answer['error']}")
        text = str(answer.get("text") or "")
        if text and self._keeps:
            self._recalled.append(build_memory_context_block(text))
        return text

    @_failing_as(None)
    def sync_turn(
        self,
        user_content: str,
        assistant_content: str,
        *,
        session_id: str = "",
        messages: list[_Message] | None = None,
        turn_author: dict[str, Any] | None = None,
    ) -> None:
        # This runs in the background, maybe after another session or author has taken over.
        session = host.conversation_of(self._home, session_id or self._session)
        where, id = self._place_of(turn_author), uuid.uuid4().hex
        texts = user_content, assistant_content
        self._times |= dict.fromkeys(map(hash, texts), datetime.now().timestamp())
        message = own_words(user_content, where["sender"]["name"])
        self._send("turn", where, session=session, message=message, reply=assistant_content, id=id)
        if messages and session == self._conversation:
            self._check_replay(messages)

    @_failing_as("")
    def on_pre_compress(self, messages: list[_Message]) -> str:
        spoken, self._standing = [], None
        for message in messages:
            role, text = message.get("role"), text_of(message.get("content"))
            # A decision is logged on its own day. Only a message from the store has a time.
            stamp = message.get("timestamp") or self._times.get(hash(text))
            time = datetime.fromtimestamp(stamp, UTC) if isinstance(stamp, int | float) else ""
            fields = {"role": role, "time": str(time)}
            if role == "user":
                spoken.append(fields | {"content": self._said(text, by_anyone=True)})
            elif role == "assistant" and text and not is_hosts(text):
                spoken.append(fields | {"content": text})
        return str(self._send("compact", messages=spoken).get("text") or "")

    @_failing_as(None)
    def on_memory_write(
        self, action: str, target: str, content: str, metadata: dict[str, Any] | None = None
    ) -> None:
        old, seen = {}, self._seen.setdefault(target, [])
        if previous := (metadata or {}).get("previous_content"):
            old = {"old_text": previous}
        elif part := (metadata or {}).get("old_text", "").strip():
            # A few words pick one entry in Hermes's file, but may fit another one in the vault.
            left = host.entries(target)
            gone = [entry for entry in seen if part in entry and entry not in left]
            old = {"old_text": gone[-1] if gone else part}
        seen.append(content.strip())
        self._send("memory_write", action=action, target=target, content=content, **old)

    @_failing_as(None)
    def on_session_switch(
        self, new_session_id: str, *, reset: bool = False, rewound: bool = False, **_: Any
    ) -> None:
        """Hermes calls `on_session_end` at each compression too, so the end is taken from here."""
        if rewound:
            self._tell_anew()
        elif reset:
            self._send("end")
        self._enter(new_session_id)

    @_failing_as(None)
    def shutdown(self) -> None:
        if self._conversation:
            self._send("end")

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        """Hermes asks several times, and first of all before `initialize`."""
        if self._tools is None:
            self._tools = self._listed_tools()
        return self._tools

    @_failing_as(json.dumps({"error": "The vaultsync plugin failed. Hermes's log says why."}))
    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **_: Any) -> str:
        answer = self._send("tool", name=tool_name.removeprefix(_PREFIX), arguments=args)
        return json.dumps(answer.get("result", answer), ensure_ascii=False)

    @_failing_as(list[dict[str, Any]]())
    def _listed_tools(self) -> list[dict[str, Any]]:
        tools = self._send("tools", session="tools").get("tools", [])
        return [{**tool, "name": _PREFIX + tool["name"]} for tool in tools]

    def _place_of(self, author: dict[str, Any] | None) -> dict[str, Any]:
        where = whereabouts(self._told, author)
        # A gateway's working folder says nothing of what a chat is about.
        return where | ({"folder": self._folder} if where["chat"]["platform"] == "cli" else {})

    def _enter(self, session: str) -> None:
        self._session, self._conversation = session, host.conversation_of(self._home, session)
        self._recalled, self._standing = [], None
        self._frozen = host.own_memory()
        self._seen = {target: host.entries(target) for target in ("memory", "user")}

    def _check_replay(self, messages: list[_Message]) -> None:
        """Hermes replays recalled text from `api_content`. Some of its model modes never set
        that, and a turn that failed or was retried may have taken its own away."""
        replayed = "\n".join(text_of(message.get("api_content")) for message in messages)
        if any(block not in replayed for block in self._recalled):
            self._keeps = bool(replayed)
            self._tell_anew()

    def _tell_anew(self) -> None:
        self._recalled = []
        self._send("compact", messages=[])

    def _said(self, message: str, *, by_anyone: bool = False) -> str:
        is_direct = self._where["chat"]["group"] is False
        return own_words(message, self._where["sender"]["name"], by_anyone and not is_direct)

    def _send(
        self, event: str, where: dict[str, Any] | None = None, **fields: Any
    ) -> dict[str, Any]:
        seconds = _PROMPT_SECONDS if event in ("prompt", "tools") else _SECONDS
        whole = {"event": event, "session": self._conversation, **(where or self._where), **fields}
        return bridge.send(self._home, whole, seconds)
