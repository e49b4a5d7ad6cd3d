"""Codex, Gemini CLI and OpenCode themselves, each for one turn and one more after a restart."""

import pytest

from tests.assistants.loopback_model import Model
from tests.assistants.programs import Codex, Gemini, OpenCode
from tests.memory.episodes.conftest import KEEPING, notes, said
from vaultsync.chat.transcripts import stored_transcripts

HOT, BOILER = "Never use emoji", "Tom repaired the boiler with a new pressure valve"
FIRST, SECOND = "Who repaired the boiler?", "Which valve did the boiler get?"


@pytest.mark.parametrize("kind", [Codex, Gemini, OpenCode], ids=lambda kind: kind.name)
def test_memory_episodes_and_tools(kind, vault_of, tmp_path, monkeypatch, git):
    monkeypatch.setenv("HOME", str(tmp_path))
    files = {"MEMORY.md": f"- 2026-01-12: {HOT}\n", "Daily/2026-01-10.md": f"- {BOILER}\n"}
    vault = vault_of(files | {"Inbox/Shed.md": "The kayak is in shed four\n"}, KEEPING)
    with Model() as model:
        host = kind(model, tmp_path)
        git(tmp_path / "work", "init")
        vault.install_assistant(host.name)
        model.call(host.tool.format("search"), query="kayak")
        model.replies += [host.edit("valve.txt"), "It was Tom."]
        heard = host.say(FIRST, *host.may_work)
        assert (heard.count(HOT), heard.count(BOILER)) == (1, 1) and "shed four" in heard
        assert "vaultsync/SKILL.md" in str(model.requests[-1])

        heard = host.say(SECOND, *host.resume)
        assert (heard.count(HOT), heard.count(BOILER)) == (1, 1) and FIRST in heard
    assert said(vault) == [FIRST, "It was Tom.", SECOND, "Noted."]
    note = notes(vault)[0].read_text()
    assert "\nproject: work\n" in note and "[files: valve.txt]" in note
    assert [problem for problem in vault.status().problems if problem.level == "error"] == []

    files = tmp_path.glob(host.transcripts)
    [stored] = (
        one for file in files for one in stored_transcripts(host.name, file) if one.messages
    )
    assert [message.text for message in stored.messages] == said(vault)
    assert all(one.uuid and one.time and one.folder.endswith("work") for one in stored.messages)

    home, fresh = tmp_path / host.transcripts.partition("/")[0], vault_of({}, KEEPING)
    again = vault.import_from(home)
    assert (again.added, again.known, again.problems) == (0, 4, [])
    fresh.import_from(home)
    assert said(fresh) == said(vault) and "\nproject: work\n" in notes(fresh)[0].read_text()
