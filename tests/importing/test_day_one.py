"""What was said before vaultsync was there reaches the assistants through their hooks."""

import pytest

from tests.importing.conftest import NOON, chatgpt_chat, jsonl, texts, zipped
from tests.importing.test_openclaw import event
from tests.vault_helpers import HERE

KEEPING = "timezone: Europe/Berlin\nepisodes:\n  keep: true\n"
YEAR_2024, YEAR_2025 = 1_710_000_000, 1_750_000_000


@pytest.fixture(autouse=True)
def _today(monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-01-31T14:06+01:00")


@pytest.fixture
def ask(hook, tmp_path):
    def run(vault, prompt, folder):
        event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(folder)}
        return str(hook(vault.root, event | {"session_id": f"{folder}{prompt}"}, "claude"))

    return run


def test_an_imported_session_comes_back_in_its_project(vault_of, ask, save, git, tmp_path):
    vault, atlas, other = vault_of({}, KEEPING), tmp_path / "atlas", tmp_path / "other"
    for folder in (atlas, other):
        git(tmp_path, "init", folder.name)
    words = "Tidy the imports. By the way, the staging database here listens on port 6543."
    item = {"type": "UserMessage", "id": "1", "content": [{"type": "text", "text": words}]}
    rows = {"session_meta": {"id": "s", "cwd": str(atlas)}}
    rows["event_msg"] = {"type": "item_completed", "item": item}
    rollout = jsonl(*({"timestamp": NOON, "type": kind, "payload": rows[kind]} for kind in rows))
    save(
        tmp_path, {"codex/sessions/2026/01/31/rollout-1.jsonl": rollout, "codex/history.jsonl": "1"}
    )
    assert vault.import_from(tmp_path / "codex").problems == []
    assert "6543" in ask(vault, "Which port does the staging database use?", atlas)
    assert "6543" not in ask(vault, "Add a test for the parser", other)


def test_the_portrait_takes_what_lasts_and_keeps_the_newer(vault_of, ask, tmp_path, git):
    vault, export = vault_of({}, KEEPING), tmp_path / "export.zip"

    def bring(*chats):
        export.write_bytes(zipped({"conversations.json": chats}))
        vault.import_from(export)

    bring(
        chatgpt_chat("a", "My wife Priya is vegetarian. What is 7 times 8?", time=YEAR_2025),
        chatgpt_chat("b", "We moved to York last week, so I live in York now.", time=YEAR_2025),
    )
    bring(
        chatgpt_chat("c", "My wife Priya is vegetarian.", time=YEAR_2024),
        chatgpt_chat("d", "I live in Leeds.", "I am a vegan too", time=YEAR_2024),
        chatgpt_chat("e", "I have a severe peanut allergy. Any good films?", time=YEAR_2024),
    )
    block = ask(vault, "Suggest a dinner for Friday", "").partition("Recalled:")[0]

    assert (
        "Priya is vegetarian (said 15 Jun)" in block
        and "Priya is vegetarian (said Mar" not in block
    )
    assert "peanut" in block and "vegan" not in block and "7 times" not in block
    assert "York" in block and "Leeds" not in block.partition("York")[0]
    assert "peanut" not in git(vault.root, "log", "-p")
    vault.hot.remove("peanut")
    assert vault.import_from(export).portrait == 0


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_a_turn_that_openclaws_hook_kept_is_not_doubled(
    keyword_vault_of, hook, log, is_imported_first
):
    vault = keyword_vault_of({}, KEEPING)
    turn = HERE | {"event": "turn", "message": "Moor at pier two", "reply": "Moored."}
    session = log(
        event("user", f"[Sat 2026-01-31 13:05 UTC] {turn['message']}"),
        event("assistant", "Moored."),
    )
    steps = [lambda: hook(vault.root, turn, "openclaw"), lambda: vault.import_from(session)]
    for step in steps[::-1] if is_imported_first else steps:
        step()
    assert len(vault.search("moor pier")) == 2 and len(texts(vault)) == 2 * is_imported_first
