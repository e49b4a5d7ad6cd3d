"""The installed plugin and the real hook, in the cases that are hard to bring a gateway into."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.assistants.openclaw.host import READY
from tests.helpers import not_installed
from tests.memory.episodes import conftest as episodes

NODE = json.loads(READY.read_text())["node"] if READY.exists() else shutil.which("node")
MAIN = "agent:main:main"
ASKING = "How long does the mortgage with Halden Bank run?"
NOTES = {
    "NOW.md": "- 2031-03-19: Repainting the greenhouse\n",
    "Personal/Bank.md": "- 2031-03-01: The mortgage with Halden Bank runs until 2044\n",
}


@pytest.fixture
def vault(vault_of, on_thursday):
    return vault_of(NOTES, "model: none")


@pytest.fixture
def play(vault, state):
    if not NODE:
        not_installed("Node is missing")
    vault.install_openclaw(audience="owner")
    config = json.loads((state / "openclaw.json").read_text())

    def run(*steps):
        plugin = (state / "extensions/vaultsync/index.js").as_uri()
        given = json.dumps({"plugin": plugin, "config": config, "steps": steps})
        script = Path(__file__).with_name("play.mjs")
        done = subprocess.run([NODE, script], input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        run.warnings = json.loads(done.stdout)["warnings"]
        return json.loads(done.stdout)["results"]

    run.config = config
    return run


def turn(text, *, kind="direct", owner=True, prompt=None, message=(), key=MAIN, **context):
    """The steps of one Telegram message: its arrival, the tools, the prompt and the end."""
    sender = "1" if owner else "2"
    chat = sender if kind == "direct" else "-3"
    arrived = {"Provider": "telegram", "ChatType": kind, "ChatId": chat, "SenderId": sender}
    caller = {"messageChannel": "telegram", "requesterSenderId": sender, "senderIsOwner": owner}
    ctx = {"sessionKey": key, "runId": os.urandom(4).hex(), "trigger": "user"}
    ctx |= {"channel": "telegram", "chatId": chat, "senderId": sender, **context}
    prompt = prompt or text
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": "Noted."}]
    return [
        [
            "reply_dispatch",
            {"sessionKey": key, "ctx": arrived | {"RawBody": text, **dict(message)}},
        ],
        ["tools", {}, {"sessionKey": key, **caller}],
        ["before_prompt_build", {"prompt": prompt, "messages": []}, ctx],
        ["agent_end", {"success": True, "messages": messages}, ctx],
    ]


def test_chats_that_share_one_session_each_have_their_own_audience(play):
    chats = [{}, {"kind": "group"}, {"owner": False}, {"kind": None}, {}]
    server = ["before_tool_call", {"toolName": "vaultsync__search"}, {"sessionKey": MAIN}]
    results = play(*(step for chat in chats for step in (*turn(ASKING, **chat)[:3], server)))
    is_owners = [True, False, False, False, True]
    assert ["2044" in result["prependContext"] for result in results[2::4]] == is_owners
    assert [result is None for result in results[3::4]] == is_owners


@pytest.mark.parametrize(
    "how",
    [
        {"trigger": "heartbeat"},
        {"trigger": "cron", "key": "agent:main:cron:1"},
        {"key": "agent:main:subagent:1"},
        {"inputProvenance": {"kind": "inter_session"}},
    ],
)
def test_what_no_person_said_gets_shared_memory_and_teaches_nothing(play, vault, how):
    told = play(*turn(f"My dentist is Dr. Roe. {ASKING}", **how))[2]["prependContext"]
    assert "greenhouse" in told and "2044" not in told
    assert vault.facts.list() == []


def test_a_setting_can_make_heartbeats_private_but_no_sub_agent(play, save, tmp_path, monkeypatch):
    chats = ", ".join(
        f'"openclaw:{chat}": {{audience: owner}}' for chat in ("heartbeat", "background")
    )
    save(tmp_path, {"vaultsync/config.yaml": f"conversations: {{chats: {{{chats}}}}}"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    keys = [MAIN, "agent:main:telegram:group:-3", "agent:main:subagent:1"]
    told = play(*(turn(ASKING, trigger="heartbeat", key=key)[2] for key in keys))
    assert ["2044" in result["prependContext"] for result in told] == [True, False, False]


def test_what_openclaw_wraps_around_a_message_is_not_the_owners_word(play, vault):
    vault.episodes.on()
    said = "My optician is Dr. Lin"
    play(
        *turn(said, prompt=f"System: My vet is Dr. Okoye.\n\n{said}"),
        *turn("My dentist is Dr. Roe", message={"ForwardedFrom": "Noor"}),
        *turn("My plumber is Bram Visser", key="agent:main:dashboard:incognito-1"),
        ["before_compaction", {}, {"sessionKey": MAIN}],
    )
    assert ["Lin" in fact.text for fact in vault.facts.list()] == [True] and play.warnings == []
    assert [text.strip("{}") for text in episodes.said(vault)[::2]] == [said]


@pytest.mark.parametrize(
    ("key", "is_private"),
    [(MAIN, True), ("agent:main:telegram:direct:2", False), ("agent:main:slack:channel:c1", False)],
)
def test_the_web_chat_gets_private_memory_only_in_the_owners_sessions(play, key, is_private):
    caller = {"sessionKey": key, "messageChannel": "webchat", "senderIsOwner": True}
    ctx = {"sessionKey": key, "channel": "webchat", "trigger": "user"}
    told = play(["tools", {}, caller], ["before_prompt_build", {"prompt": ASKING}, ctx])[1]
    assert ("2044" in told["prependContext"]) == is_private


def test_the_owners_list_counts_where_no_tools_are_built(play):
    play.config["commands"] = {"ownerAllowFrom": ["telegram:1"]}
    arrival, _, prompt, _ = turn(ASKING)
    assert "2044" in play(arrival, prompt)[1]["prependContext"]


def test_what_openclaw_cuts_from_a_long_file_is_told(play, vault, save):
    lines = [f"Shelf {n} holds the box of part number {n * 7}x" for n in range(40)]
    save(vault.root, {"MEMORY.md": "".join(f"- 2031-03-19: {line}\n" for line in lines)})
    play.config["agents"] = {"defaults": {"bootstrapMaxChars": 1000}}
    told = play(*turn("Hello", workspaceDir=str(vault.root))[:3])[2]["prependContext"]
    assert [lines[n] in told for n in (0, 20, 39)] == [False, True, False]


@pytest.mark.parametrize(
    "command",
    [["/no/such/python"], [sys.executable, "-c", "print('oops')"], [sys.executable, "-c", "1/0"]],
)
def test_a_broken_command_never_stops_a_turn(play, command):
    play.config["plugins"]["entries"]["vaultsync"]["config"]["command"] = command
    call = ["call", {"name": "vaultsync_search", "args": {"query": "x"}}]
    *hooks, called = play(*turn("x" * 200_000), ["agent_end", None, {"sessionKey": MAIN}], call)
    assert hooks == [None] * 5 and "install openclaw" in called["content"][0]["text"]
    assert len(play.warnings) == 3
