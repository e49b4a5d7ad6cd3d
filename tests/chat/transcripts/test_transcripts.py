"""The records have the shapes that the real programs write."""

import json
import sqlite3
from contextlib import closing

import pytest

from vaultsync import VaultError
from vaultsync.chat.transcripts import stored_transcripts
from vaultsync.chat.transcripts.gemini import typed_by_user

TIME = "2026-03-14T09:00:00.000Z"
SAID = {"$set": {"lastUpdated": TIME}}


def codex_item(kind, text, id="1", turn="t1", **more):
    item = {"type": kind, "id": id, "content": [{"type": "text", "text": text}], **more}
    return codex_event("item_completed", turn_id=turn, item=item)


def codex_event(kind, **fields):
    return {"timestamp": TIME, "type": "event_msg", "payload": {"type": kind, **fields}}


def codex_header(**more):
    return {"type": "session_meta", "payload": {"id": "s", "cwd": "/code/atlas", **more}}


def gemini_row(id, kind, *texts, **more):
    content = [{"text": text} for text in texts]
    return {"id": id, "timestamp": TIME, "type": kind, "content": content, **more}


def opencode_message(role, *parts, at=0, **more):
    info = {"id": f"msg_{at}", "role": role, "time": {"created": 1773478800000 + at}, **more}
    return {"info": info, "parts": [{"type": "text"} | part for part in parts]}


EDIT = {"name": "replace", "args": {"file_path": "map.py"}, "status": "success"}
PATCH = {"status": "completed", "metadata": {"files": [{"filePath": "map.py"}]}}
GEMINI = [
    {"sessionId": "s", "kind": "main"},
    gemini_row("0", "user", "<session_context>no</session_context>"),
    gemini_row(
        *("1", "user", "<hook_context>no</hook_context>\n\nFix the café map"),
        *("\n--- Content from referenced files ---", "no"),
    ),
    gemini_row("2", "gemini"),
    gemini_row("2", "gemini", toolCalls=[EDIT, EDIT | {"status": "error"}]),
    gemini_row("3", "user", "no", content=[{"functionResponse": {}}, {"text": "no"}]),
    gemini_row("4", "gemini", content="Fixed."),
    gemini_row("5", "info", "no"),
    SAID,
]
RECORDS = {
    "codex": [
        codex_header(),
        {"type": "response_item", "payload": {"role": "user", "content": [{"text": "no"}]}},
        codex_item("UserMessage", "# Context:\nno\n## My request for Codex:\nFix the café map"),
        codex_item("FileChange", "", status="completed", changes={"map.py": {}}),
        codex_item("AgentMessage", "Fixed.", "2"),
        codex_event("task_started", turn_attribution={"turn_trigger": "automation_cron_run"}),
        codex_item("UserMessage", "no", turn="t2"),
    ],
    "gemini": GEMINI,
    "opencode": [
        {
            "info": {"id": "s", "directory": "/code/atlas"},
            "messages": [
                opencode_message(
                    *("user", {"text": "Fix the café map"}, {"text": "no", "synthetic": True}),
                    {"text": "no", "metadata": {"vaultsync": "command"}},
                ),
                opencode_message(
                    "assistant", {"type": "tool", "tool": "apply_patch", "state": PATCH}, at=1
                ),
                opencode_message("assistant", {"text": "Fixed."}, at=2),
                opencode_message("assistant", {"text": "no"}, at=3, summary=True),
            ],
        }
    ],
}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "chats").mkdir()
    (tmp_path / ".project_root").write_text("/code/atlas")

    def transcripts(host, records, encoding="utf-8", indent=None):
        text = "".join(f"{json.dumps(record, indent=indent)}\r\n" for record in records)
        (file := tmp_path / "chats/session").write_bytes(text.encode(encoding))
        return list(stored_transcripts(host, file))

    return transcripts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("host", RECORDS)
def test_only_what_was_said_with_its_id_time_and_folder(read, host, encoding):
    odd = [[], {"type": "event_msg", "payload": 3}, {"id": 5, "type": "user", "messages": [1]}]
    transcript, *_ = read(host, RECORDS[host] + odd, encoding)
    question, reply = transcript.messages
    assert (question.text, reply.text, reply.files) == ("Fix the café map", "Fixed.", ("map.py",))
    assert (transcript.session, question.folder) == ("s", "/code/atlas")
    assert f"{reply.time:%F %H}" == "2026-03-14 09" and "" != question.uuid != reply.uuid


def test_the_formats_of_earlier_releases(read):
    events = [codex_event(kind, message="Hi") for kind in ("user_message", "agent_message")]
    whole = {"sessionId": "s", "messages": GEMINI[1:-1]}
    for [transcript] in read("codex", [codex_header(), *events]), read("gemini", [whole], indent=2):
        assert [message.role for message in transcript.messages] == ["user", "assistant"]


@pytest.mark.parametrize(
    ("host", "records"),
    [
        ("codex", [codex_header(source={"subagent": "review"}), *RECORDS["codex"]]),
        ("gemini", [{"sessionId": "s", "kind": "subagent"}, *GEMINI[1:]]),
        ("opencode", [RECORDS["opencode"][0] | {"info": {"parentID": "p"}}]),
    ],
)
def test_a_sub_agent_is_not_the_owner(read, host, records):
    assert not any(transcript.messages for transcript in read(host, records))


def test_what_geminis_compaction_writes_again_counts_once(read):
    copies = [gemini_row("6", "user", "A summary"), gemini_row("7", "gemini", "Fixed.")]
    records = [*GEMINI, *copies, {"$patch": {"removeIds": ["1", "4"]}}, SAID]
    records += [gemini_row("8", "user", "Thanks"), SAID]
    [transcript] = read("gemini", records)
    assert [one.text for one in transcript.messages] == ["Fix the café map", "Fixed.", "Thanks"]
    assert transcript.was_compacted_in_last_turn
    [later] = read("gemini", [*records, gemini_row("9", "user", "Bye"), SAID])
    assert not later.was_compacted_in_last_turn


def test_another_database_is_named(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE other (id)")
    with pytest.raises(VaultError, match="opencode export"):
        list(stored_transcripts("opencode", tmp_path / "other.db"))


@pytest.mark.parametrize(
    "typed",
    [
        "Why is <hook_context> in my log? The oars are in the loft.",
        "What goes between <hook_context> and </hook_context>? The oars are in the loft.",
        "I see `<hook_context>x</hook_context>` there.",
    ],
)
def test_a_tag_that_is_only_mentioned_stays_while_the_real_one_goes(typed):
    assert typed_by_user(f"{typed}\n\n<hook_context>Recalled</hook_context>") == typed
