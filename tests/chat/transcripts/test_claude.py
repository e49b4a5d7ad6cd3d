import json

import pytest

from vaultsync.chat.transcripts import stored_transcripts


def line(role, content, uuid, **more):
    return json.dumps({"type": role, "uuid": uuid, "message": {"content": content}, **more}) + "\n"


def queued(prompt, uuid, **more):
    attached = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt, **more}
    return json.dumps({"type": "attachment", "uuid": uuid, "attachment": attached}) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_transcript_gives_only_what_was_said(encoding, tmp_path):
    lines = [
        line("user", "hello", "1", timestamp="2026-01-31T07:00:00.000Z"),
        *(line("user", "no", flag, **{flag: True}) for flag in ("isMeta", "isSidechain")),
        line("user", "no", "2", isCompactSummary=True),
        line("user", [{"type": "tool_result", "content": "no"}], "3"),
        line("user", "<command-name>/x</command-name>\n<command-args>no</command-args>", "4"),
        line("user", "<local-command-stdout>no</local-command-stdout>", "5"),
        line("user", [{"type": "text", "text": "[Request interrupted by user]"}], "6"),
        line("user", "<system-reminder>no</system-reminder>café", "7"),
        line("assistant", [{"type": "thinking"}, {"type": "text", "text": "hi"}, 5], "8"),
        line("user", "hello", "1"),
        line("user", "no", "9", origin={"kind": "peer"}),
        queued("meanwhile", "10"),
        queued("no", "11", commandMode="task-notification"),
        queued("no", "12", origin={"kind": "channel"}),
        queued("no", "13", isMeta=True),
        '[]\n{"type": "user", "message": 3}\n{"type": "us',
    ]
    (file := tmp_path / "t.jsonl").write_text("".join(lines), encoding, newline="\r\n")
    found = next(stored_transcripts("claude", file)).messages
    said = [("hello", "1"), ("café", "7"), ("hi", "8"), ("meanwhile", "10")]
    assert [(message.text, message.uuid) for message in found] == said
    assert found[0].time.hour == 7 and found[2].role == "assistant"
