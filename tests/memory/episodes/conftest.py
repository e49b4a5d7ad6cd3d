import json
import re

import pytest

from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING, read_messages
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.links import readable
from vaultsync.privacy.encryption import decrypt, load_keys

SETTINGS = "model: none\ntimezone: Europe/Berlin\n"
KEEPING = f"{SETTINGS}episodes:\n  keep: true\n"


@pytest.fixture(autouse=True)
def at(monkeypatch, own_config):
    """Sets the time of day. It is 14:05 until then."""

    def set_time(time, day="2026-01-31"):
        monkeypatch.setenv("VAULTSYNC_NOW", f"{day}T{time}+01:00")

    set_time("14:05")
    return set_time


@pytest.fixture
def vault(vault_of):
    return vault_of({}, KEEPING)


class Claude:
    """A session of Claude Code: its transcript, and its hooks."""

    def __init__(self, folder, run_hook):
        self.file, self.cwd, self._hook = folder / "session.jsonl", str(folder / "atlas"), run_hook
        self.records = []

    def say(self, *texts, time="2026-01-31T13:00:00Z"):
        """The user and the assistant, in turn."""
        for text in texts:
            role = ("user", "assistant")[len(self.records) % 2]
            uuid = f"{len(self.records):08}-0000-4000-8000-000000000000"
            said = {"type": role, "uuid": uuid, "message": {"role": role, "content": text}}
            self.records.append(said | {"timestamp": time, "sessionId": "s1", "cwd": self.cwd})
        self._write(self.records)

    def fire(self, vault, name="Stop", lagging=0):
        """The transcript lacks so many messages as it is `lagging`."""
        event = {"hook_event_name": name, "session_id": "s1", "cwd": self.cwd}
        if lagging:
            self._write(self.records[:-lagging])
            event["last_assistant_message"] = self.records[-1]["message"]["content"]
        self._hook(vault.root, event | {"transcript_path": str(self.file)}, "claude")
        self._write(self.records)

    def _write(self, records):
        self.file.write_text("".join(f"{json.dumps(record)}\n" for record in records))


@pytest.fixture
def claude(tmp_path, hook):
    return Claude(tmp_path, hook)


@pytest.fixture
def chat_log(tmp_path):
    def write(*texts, time="2026-01-31T14:04:00+01:00"):
        roles = ("user", "assistant") * len(texts)
        said = zip(roles, texts, strict=False)
        lines = (json.dumps({"role": role, "content": text, "time": time}) for role, text in said)
        (tmp_path / "chat.jsonl").write_text("\n".join(lines))
        return tmp_path / "chat.jsonl"

    return write


def notes(vault):
    folders = (vault.root / name for name in ("Episodes", "Imports"))
    return [note for folder in folders for note in sorted(folder.rglob("*.md"))]


def said(vault):
    """The text of each message, with encrypted sentences in braces."""

    def opened(found):
        return f"{{{decrypt(found[1], SENTENCE_BINDING, load_keys()).words}}}"

    texts = (note.read_text() for note in notes(vault))
    messages = (one for text in texts for one in read_messages(text, read_frontmatter(text)))
    return [readable(ENCRYPTED_SENTENCE.sub(opened, "\n".join(one.lines))) for one in messages]


def delete(vault, words):
    """Deletes the message that starts with these words, as a person would in an editor."""
    for note in notes(vault):
        note.write_text(re.sub(rf"(?m)^- .*: {words}.*\n(?:(?:  .*)?\n)*", "", note.read_text()))
