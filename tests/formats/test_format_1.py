"""A vault as format 1 stored it. Every release must open it whole, so `1/` is never made anew.

`history.fast-export` is its repository, `state/` and `rooms.sql` are the device's bookkeeping, and
`key.txt` is the key of its one personal fact. All of it is made up.
"""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from vaultsync import Vault
from vaultsync.feeds.readings import load_readings

STORED = Path(__file__).parent / "1"


@pytest.fixture
def vault(tmp_path, git, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-03-03T12:00:00+01:00")
    monkeypatch.setenv("VAULTSYNC_CONFIG_DIR", str(tmp_path / "config"))
    root = tmp_path / "vault"
    git(tmp_path, "init", "--initial-branch=main", root)
    history = (STORED / "history.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], input=history, cwd=root, check=True)
    git(root, "checkout", "main")
    state = shutil.copytree(STORED / "state", root / ".git/vaultsync/state")
    (state / "rooms").mkdir()
    with closing(sqlite3.connect(state / "rooms/rooms.db")) as database:
        database.executescript((STORED / "rooms.sql").read_text("utf-8"))
    with Vault.init(root) as opened:
        opened.keys.load((STORED / "key.txt").read_text())
        yield opened


def test_its_notes_are_found_and_reading_changes_nothing(vault, git):
    head = git(vault.root, "rev-parse", "HEAD")
    for query, path in {
        "pressure valve": "Daily/2026-03-02.md",
        "nightly backup": "System/Assistant/troubleshooting.md",
        "tag, then deploy": "Skills/release-atlas/SKILL.md",
        "long walk": "Journal/2026-03-03.md",
        "ferry to Texel": "Imports/2026/2026-02-01 Chat.md",
        "dough": "Guides/Bread.md",
    }.items():
        assert vault.search(query)[0].path == path
    assert "Never use emoji" in vault.context("hello").text
    assert vault.entity("Maya").path == "People/Maya Chen.md"
    assert len(vault.path_between("Ines Chen", "Maya")) == 1
    assert "overnight" in vault.history("overnight")[0].before
    assert vault.status().problems == []
    assert git(vault.root, "rev-parse", "HEAD") == head
    assert git(vault.root, "status", "--porcelain") == ""


def test_its_facts_hold_and_the_retired_stay_retired(vault):
    assert {fact.text for fact in vault.facts.list()} == {
        "Atlas deploys from main",
        "Bin day is Tuesday",
        "I am allergic to penicillin",
    }
    facts = vault.root / "Facts/short-term.md"
    before = vault.note_at("Facts/short-term.md", "2026-03-02").text
    assert "shed key" in before
    facts.write_text(
        facts.read_text() + next(line for line in before.splitlines() if "shed" in line)
    )
    with Vault(vault.root) as reopened:
        assert "shed" not in reopened.recall("where is the shed key?").text


def test_what_was_private_is_private(vault):
    for words in ("birthday kite", "penicillin", "long walk", "Texel", "tiler wants a deposit"):
        assert any(words in hit.text for hit in vault.search(words)), words
        assert not any(words in hit.text for hit in vault.search(words, audience="shared")), words


def test_its_work_goes_on(vault):
    task = vault.tasks.show("T-01")
    assert (task.state, task.action) == ("waiting", "Pay the deposit")
    assert task.node == "Projects/Kitchen refit.md"
    assert vault.tasks.show("T-02").state == "done"
    assert vault.nodes.show("Home").children == ["Projects/Kitchen refit.md"]
    assert [run.title for run in vault.workers.list()] == ["Compare the quotes"]
    assert [draft.body for draft in vault.drafts.list()] == ["Please come in May."]
    assert {room.name: room.audience for room in vault.rooms.list()}["family"] == "shared"
    assert "open -> waiting" in vault.rooms.catchup("hub").text
    assert vault.decisions.pick("Which tiles?", "Cork").picked == "Cork"
    assert vault.tasks.add("Grout the floor").id == "T-03"
    assert vault.log("Opened by a later release").changed
    assert vault.check(everything=True) == []


def test_what_it_kept_in_the_clear_on_the_device_is_read_forgotten_and_erased(vault, git):
    state, said = vault.root / ".git/vaultsync/state", "The tiler wants a deposit first"
    with closing(sqlite3.connect(state / "rooms/rooms.db")) as database, database:
        columns = "room, name, key, uid, text, private, at"
        row = ["kitchen", "kitchen", "k2", "k2", said, 1, 1772528400]
        database.execute(f"INSERT INTO outbox ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    todo = {"id": "7", "category": "personal", "project": "", "priority": 1, "due": "2026-03-03"}
    todos = [todo | {"id": text[:3], "text": text, "at": None} for text in (said, "Buy grout")]
    at = "2026-03-03T07:00:00+01:00"
    feeds = {"todoist": {"tried": at, "fetched": at, "data": todos, "failure": ""}}
    (state / "day.json").write_text(json.dumps({"feeds": feeds}))

    matches = [match for match in vault.erasing.find("tiler wants a deposit") if match.sure]
    stores = {place.path for match in matches for place in match.places}
    assert {"spool", "outbox", "feeds"} <= stores
    assert vault.erasing.erase(matches).here
    vault.run("digest")
    files = (file for file in vault.root.rglob("*") if file.is_file())
    assert [file.name for file in files if b"wants a deposit" in file.read_bytes()] == []
    assert "wants a deposit" not in git(vault.root, "log", "--all", "-p")
    assert "Buy grout" in [todo.text for todo in load_readings(state).todos]
    assert vault.tasks.show("T-01").title == "Order the tiles" and len(vault.facts.list()) == 3
    assert "open -> waiting" in vault.rooms.catchup("hub").text
