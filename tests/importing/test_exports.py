import json
import signal
import subprocess
import sys

import pytest

from tests.importing.conftest import NOON, chatgpt_chat, entries, node, texts, zipped
from vaultsync import VaultError

TREE = {
    "id": "c1",
    "title": "My divorce",
    "create_time": 1769864700,
    "current_node": "last",
    "mapping": {"root": {"parent": None, "message": None}}
    | node(
        "rules", "root", "user", "Be brief", metadata={"is_visually_hidden_from_conversation": 1}
    )
    | node("typo", "rules", "user", "The kayak is in shed five")
    | node("edit", "rules", "user", {"asset_pointer": "x"}, "It is in shed four", time=None)
    | node("note", "edit", "assistant", "Has a kayak", recipient="bio")
    | node("think", "note", "assistant", "Hm", kind="thoughts")
    | node("tool", "think", "tool", "Found \udc00")
    | node("reply", "tool", "assistant", "Noted. \ue200cite\ue202turn0search1\ue201")
    | node("last", "reply", "user", {"text": "Thanks \ud83d"}, kind="multimodal_text")
    | node("retry", "edit", "assistant", "Another reply", time=1769869999),
}


@pytest.mark.parametrize(
    "files",
    [
        {"export.zip": zipped({"conversations.json": [TREE], "user.json": {}, "a.zip": b"?"})},
        {
            "download": zipped(
                {"x/Conversations__1.zip": zipped({"conversations-000.json": [TREE]})}
            )
        },
        {"folder/conversations.json": json.dumps([TREE], indent=1).encode("utf-16")},
    ],
    ids=["zip", "inner zip", "unpacked"],
)
def test_the_kept_branch_of_chatgpt(vault, save, tmp_path, files):
    save(tmp_path, files)
    done = vault.import_from(tmp_path / next(iter(files)).partition("/")[0])
    assert (done.problems, done.skipped) == ([], {"from before an edit or a retry": 2})
    assert texts(vault) == ["Me: It is in shed four", "Assistant: Noted.", "Me: Thanks"]
    assert entries(vault)[0].startswith("2026-01-31 14:05") and "divorce" not in done.notes[0]


def test_claudes_export_in_parts(vault, save, tmp_path):
    def message(uuid, sender, text, parent=None, time=NOON):
        blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]
        fields = {"uuid": uuid, "sender": sender, "created_at": time, "parent_message_uuid": parent}
        return fields | ({"text": f"Hm {text}", "content": blocks} if parent else {"text": text})

    root = "00000000-0000-4000-8000-000000000000"
    branched = [
        message("a", "human", "Which oil?", root),
        message("b", "assistant", "Olive", "a"),
        message("c", "assistant", "Linseed", "a", "2026-01-31T13:06:00Z"),
    ]
    older = [message("d", "human", "Hello"), message("e", "assistant", "Hi")]
    chats = [{"uuid": "1", "chat_messages": branched}, {"uuid": "2", "chat_messages": older}]
    parts = {
        "conversations-000.zip": zipped({"conversations.json": chats}),
        "memories-000.zip": zipped({"memories/1.json": {"conversations_memory": "Keeps bees"}}),
    }
    save(tmp_path, parts)
    assert vault.import_from(tmp_path, shared=True).problems == []
    said = ["Me: Which oil?", "Assistant: Linseed", "Me: Hello", "Assistant: Hi"]
    assert sorted(texts(vault)) == sorted([*said, "Claude Memory: Keeps bees"])
    assert vault.search("bees") and not vault.search("bees", audience="shared")


def test_a_source_that_yields_nothing_says_why(vault, save, tmp_path):
    whole = zipped({"conversations.json": [TREE]})
    refused = {
        "cut.zip": (whole[:-40], "cut short"),
        "photos.zip": (zipped({"a.png": b"x"}), "holds no export"),
        "manifest.json": ('{"files": []}', "Download the zips"),
        "other.db": (b"SQLite format 3\0" + bytes(999), "cannot be read"),
    }
    empty = {
        "new.zip": (zipped({"conversations.json": []}), "It is empty"),
        "silent.json": ('[{"mapping": {}}]', "read as ChatGPT's export"),
        "tools.jsonl": ('{"role": "tool", "content": "x"}', "developer and tool"),
    }
    save(tmp_path, {name: content for name, (content, _) in (refused | empty).items()})
    for name, (_, why) in refused.items():
        with pytest.raises(VaultError, match=why):
            vault.import_from(tmp_path / name)
    for name, (_, why) in empty.items():
        [problem] = vault.import_from(tmp_path / name).problems
        assert why in str(problem)


def test_what_comes_before_the_damage_is_imported(vault, tmp_path):
    text = json.dumps([chatgpt_chat("a", "One"), 7, chatgpt_chat("b", "Two")])
    (tmp_path / "conversations.json").write_text(text[:-30])
    odd, cut = vault.import_from(tmp_path / "conversations.json").problems
    assert "item 2" in str(odd) and "cut short" in str(cut) and texts(vault) == ["Me: One"]


def test_it_passes_the_gate_and_what_was_forgotten_stays_out(vault, tmp_path, git):
    kayak, export = "The kayak is stored in Okafor's boathouse.", tmp_path / "export.zip"
    first = chatgpt_chat("a", kayak, "Fine.", "I take sertraline for depression.", "I see.")
    second = chatgpt_chat("b", "The wifi password is sunflower", "Ok.", "Off the record: I quit")
    export.write_bytes(zipped({"conversations.json": [first, second]}))
    done = vault.import_from(export)
    assert (done.added, done.redacted, done.left_out) == (6, 1, 1)
    history = git(vault.root, "log", "-p")
    assert not any(word in history for word in ("sertraline", "sunflower", "I quit"))
    vault.forget("kayak boathouse")
    again = chatgpt_chat("c", f"{kayak} The oars are at home.")
    export.write_bytes(zipped({"conversations.json": [again, first, second]}))
    assert vault.import_from(export).added == 1
    assert "oars" in str(texts(vault)) and "boathouse" not in str(texts(vault))


@pytest.mark.parametrize("moment", ["in a write", "between batches"])
def test_it_resumes_after_a_kill(vault, tmp_path, git, moment):
    chats = [chatgpt_chat(f"c{n}", f"Question {n}?", f"Answer {n}") for n in range(6)]
    chats[0] = chatgpt_chat("c0", "My wife Priya is vegetarian.", "Noted")
    (export := tmp_path / "export.zip").write_bytes(zipped({"conversations.json": chats}))
    script = f"""
import os, signal, sys, vaultsync
from vaultsync.importing import importer
importer._MESSAGES_IN_A_BATCH = 4
def die_if(is_time):
    if is_time:
        os.kill(os.getpid(), signal.SIGKILL)
def watch(event, arguments):
    die_if(event == "os.rename" and len(list(vault.root.glob(notes))) == 1)
vault = vaultsync.Vault({str(vault.root)!r}, progress=lambda _, done, total: die_if(done))
notes = {"Imports/*/*.md" if moment == "in a write" else "none"!r}
sys.addaudithook(watch)
vault.import_from({str(export)!r})
"""
    killed = subprocess.run([sys.executable, "-c", script], check=False)
    assert killed.returncode == -signal.SIGKILL and len(entries(vault)) <= 4
    done = vault.import_from(export)
    assert (done.added + done.known, len(entries(vault))) == (12, 12) and done.added < 12
    assert (done.portrait, git(vault.root, "status", "--porcelain")) == (1, "")
