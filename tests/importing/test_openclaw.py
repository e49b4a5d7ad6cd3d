import json
import sqlite3
from contextlib import closing

import zstandard

from tests.helpers import set_device_settings
from tests.importing.conftest import NOON, entries, jsonl, texts


def event(role, text, **more):
    message = {"role": role, "content": [{"type": "text", "text": text}], **more}
    return {"type": "message", "id": f"{role}{len(text)}", "timestamp": NOON, "message": message}


def wrapped(text, sender, heading="Conversation info: ⟦openclaw:ctx⟧", **info):
    info = json.dumps({"chat_id": f"telegram:{sender}", "sender_id": sender, **info})
    return f"[Sat 2026-01-31 13:05 UTC] {heading}\n```json\n{info}\n```\n\n{text}"


def test_a_session_has_both_speakers_with_dates_and_no_tool_results(vault, log):
    talk = [event("user", "When?"), event("toolResult", "200"), event("assistant", "In May")]
    done = vault.import_from(log({"type": "session", "id": "s"}, *talk, {"type": "model_change"}))
    assert done.problems == []
    assert entries(vault) == ["2026-01-31 14:05: Me: When?", "2026-01-31 14:05: Assistant: In May"]


def test_only_the_owners_own_words_are_kept(vault, save, tmp_path):
    owner = {"__openclaw": {"senderIsOwner": True}}
    history = "Chat history since last reply: ⟦openclaw:ctx⟧\nMo: I am broke\n\n"
    main = [
        event("user", wrapped(f"{history}Moor at pier two", "1"), **owner),
        event("assistant", "[[reply_to_current]] Moored."),
        event("assistant", "Moored", model="delivery-mirror"),
        event("user", "Read HEARTBEAT.md if it exists"),
        event("assistant", "Nothing to do"),
        event("user", "A sub-agent's report", provenance={"kind": "inter_session"}),
        event("user", wrapped("I am a guest", "2", is_group_chat=True)),
        event("assistant", "Hello, guest"),
    ]
    folder = tmp_path / "agents/main"
    archive = jsonl({"type": "session", "id": "main"}, *main[:2]).encode()
    save(
        folder, {"agent/.keep": "", "sessions/main.jsonl.reset.1.zst": zstandard.compress(archive)}
    )
    save(tmp_path, {"logs/commands.jsonl": '{"action": "new"}'})
    with closing(sqlite3.connect(folder / "agent/openclaw-agent.sqlite")) as database, database:
        database.executescript("""
            CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
            CREATE TABLE session_windows (session_id, session_key);
            INSERT INTO session_windows
            VALUES ('main', 'agent:main:main'), ('job', 'agent:a:cron:1');
        """)
        rows = [("main", seq, json.dumps(one), None) for seq, one in enumerate(main)]
        rows += [("job", 0, json.dumps(event("user", "Check the tide")), None)]
        rows += [("main", 99, None, zstandard.compress(json.dumps(event("user", "Bye")).encode()))]
        database.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", rows)
    done = vault.import_from(tmp_path)
    assert (done.problems, done.known, sorted(done.skipped.values())) == ([], 2, [2, 4])
    assert texts(vault) == ["Me: Moor at pier two", "Assistant: Moored.", "Me: Bye"]


def test_an_unknown_sender_is_named_and_can_be_listed(own_config, vault, log):
    session = log(
        event("user", wrapped("One", "7", "Conversation info (untrusted metadata):")),
        event("user", "[Telegram Sam (@sam) id:7 +5m 2026-01-31 13:05 UTC] Two\n[message_id: 3]"),
    )
    done = vault.import_from(session)
    assert done.problems and 'owners: ["telegram:7"]' in next(iter(done.skipped))
    set_device_settings('conversations: {owners: ["telegram:7"]}\n')
    vault.import_from(session)
    assert texts(vault) == ["Me: One", "Me: Two"]
