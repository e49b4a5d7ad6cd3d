import io
import json
import re
import zipfile

import pytest

SETTINGS = "model: none\ntimezone: Europe/Berlin"
NOON = "2026-01-31T13:05:00Z"


def said(content, role="user", time=NOON):
    return {"role": role, "content": content, "time": time}


def claude_record(uuid, role, content, **more):
    message = {"role": role, "content": content}
    return dict(
        type=role, uuid=uuid, sessionId="ab12cd34-9", timestamp=NOON, message=message, **more
    )


def jsonl(*records):
    return "".join(
        f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records
    )


def entries(vault):
    notes = sorted((vault.root / "Imports").rglob("*.md"))
    lines = (line for note in notes for line in note.read_text().split("\n"))
    return [re.sub(r" \[id: .*", "", line[2:]) for line in lines if line.startswith("- ")]


@pytest.fixture
def vault(vault_of):
    return vault_of({}, SETTINGS)


@pytest.fixture
def log(tmp_path):
    def write(*records, name="chat.jsonl"):
        (tmp_path / name).write_text(jsonl(*records))
        return tmp_path / name

    return write


def texts(vault):
    return [entry[18:] for entry in entries(vault)]


def node(id, parent, role, *parts, time=1769864700.5, kind="text", **more):
    content = {"content_type": kind, "parts": parts}
    message = {"id": id, "author": {"role": role}, "create_time": time, "content": content}
    return {id: {"id": id, "parent": parent, "message": message | more}}


def chatgpt_chat(id, *texts, time=1769864700):
    """The user and the assistant speak in turn."""
    mapping = {}
    for at, text in enumerate(texts):
        role = ("user", "assistant")[at % 2]
        mapping |= node(f"{id}-{at}", f"{id}-{at - 1}", role, text, time=time + at)
    return {"id": id, "title": "A title", "current_node": [*mapping][-1], "mapping": mapping}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return data.getvalue()
