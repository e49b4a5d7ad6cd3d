import json
import os
import re
import subprocess
import sys

import pytest

from tests.memory.episodes.conftest import SETTINGS, notes, said
from tests.vault_helpers import HERE, exchange
from vaultsync import Vault, VaultError
from vaultsync.chat import conversation as marks
from vaultsync.chat.projects import project_of

GROUP = {
    "host": "hermes",
    "session": "g",
    "chat": {"platform": "telegram", "id": "-1", "group": True},
}


def subjects(git, vault):
    return git(vault.root, "log", "--format=%s", "--", "Episodes").splitlines()


def test_an_exchange_becomes_a_private_note(vault):
    vault.search("boiler")
    vault.conversations.turn(HERE | {"project": "atlas"}, "Who fixed the boiler?", "Okafor did.")
    [note], conversation = notes(vault), marks.hashed("hermes", "1")[:8]
    name = rf"Episodes/2026-01/2026-01-31 hermes {conversation} [0-9a-f]{{6}}\.md"
    assert re.fullmatch(name, str(note.relative_to(vault.root)))
    assert re.sub(r' \[id: said-[\w-]+\]|"', "", note.read_text()) == (
        "---\ntype: episode\nprivate: true\ndate: 2026-01-31\nhost: hermes\nproject: atlas\n"
        f"conversation: {conversation}\n---\n"
        "- 2026-01-31 14:05: Me: Who fixed the boiler?\n"
        "- 2026-01-31 14:05: Assistant: Okafor did.\n"
    )
    assert "Okafor" in vault.search("Okafor")[0].text
    note.write_text(note.read_text().replace("private: true\n", ""))
    assert vault.search("Okafor", audience="shared") == []
    status = vault.status()
    assert (status.problems, status.uncommitted) == ([], 0)


def test_a_note_for_each_conversation_day_and_device(vault, clone, at):
    other = clone(vault)
    for device, session in ((vault, "1"), (vault, "2"), (other, "1")):
        device.conversations.turn(HERE | {"session": session}, "Hello", "Hi", id=str(device.root))
    at("00:10", "2026-02-01")
    vault.conversations.turn(HERE, "Still up", "So am I")
    for device in (vault, other, vault):
        assert device.sync().ok
    assert [note.name[:10] for note in notes(vault)] == ["2026-01-31"] * 3 + ["2026-02-01"]


def test_a_resent_turn_is_stored_once_and_a_repeated_one_twice(vault):
    for id in ("1", "1", "2", None, None):
        vault.conversations.turn(HERE, "Again", "Done", id=id)
    vault.conversations.compact(HERE, exchange("Again", "Done"))
    assert said(vault) == ["Again", "Done"] * 3


def test_a_compaction_keeps_what_no_turn_brought(vault):
    vault.conversations.turn(HERE, "First", "One")
    earlier = [*exchange("First", "Let me look"), {"role": "assistant", "content": "One"}]
    vault.conversations.compact(HERE, [*earlier, *exchange("Second", "Two", "Third")])
    vault.conversations.turn(HERE, "Third", "Three")
    assert said(vault) == ["First", "One", "Second", "Two", "Third", "Three"]


def test_only_the_owners_exchanges_are_kept(vault):
    guest, owner = (GROUP | {"sender": {"id": id, "owner": id == "1"}} for id in "21")
    vault.conversations.turn(guest, "My locker is nine", "Noted, nine")
    vault.conversations.turn(owner, "Mine is four", "Noted, four")
    vault.conversations.compact(owner, exchange("And ten is free", "Good"))
    vault.conversations.turn(HERE, "", "The nightly job has run")
    vault.conversations.turn(HERE, "<memory>\n- An old line\n</memory>\nThanks", "Welcome")
    assert sorted(said(vault)) == ["Mine is four", "Noted, four", "Thanks", "Welcome"]


def test_long_text_is_cut_and_says_so(vault):
    vault.conversations.turn(HERE, "lorem " * 20_000 + "Why?", "ipsum " * 2000 + "So.")
    for text, size, whole in zip(said(vault), (8000, 6000), (120_004, 12_003), strict=True):
        head, cut, tail = re.split(r"\n\n\(… ([\d,]+) characters cut …\)\n\n", text)
        assert size - 400 < len(head + tail) <= size and tail.endswith(("Why?", "So."))
        assert len(head) + 1 + int(cut.replace(",", "")) + len(tail) == whole


def test_claude_codes_messages_are_dated_by_the_transcript(vault, claude):
    claude.say("We decided to use slate for the porch.", "Good.", time="2026-01-28T23:30:00Z")
    claude.say("And the gutter?", "Zinc.")
    claude.fire(vault, "PreCompact")
    first, second = (note.read_text() for note in notes(vault))
    assert "- 2026-01-29 00:30: Me: We decided" in first and "\nproject: atlas\n" in first
    assert "- 2026-01-31 14:00: Assistant: Zinc." in second
    assert "slate for the porch" in (vault.root / "Daily/2026-01-29.md").read_text()


def test_a_reply_that_is_ahead_of_its_transcript_is_stored_once(vault, claude):
    for texts in (("One?", "Done."), ("Two?", "Done.")):
        claude.say(*texts)
        claude.fire(vault, lagging=1)
    claude.fire(vault, "SessionEnd")
    (vault.root / ".git/vaultsync/state/rooms/rooms.db").unlink()
    claude.fire(vault)
    assert said(vault) == ["One?", "Done.", "Two?", "Done."]


def test_the_project_is_the_same_in_sub_folders_and_worktrees(tmp_path, git, vault, hook):
    git(tmp_path, "init", "atlas")
    git(tmp_path / "atlas", "commit", "--allow-empty", "-m", "Start")
    git(tmp_path / "atlas", "worktree", "add", "../fix")
    folders = ("atlas", "atlas/src/deep", "fix/src", "novel/drafts")
    found = [project_of(str(tmp_path / folder), str(tmp_path / "novel")) for folder in folders]
    assert found == ["atlas", "atlas", "atlas", "novel"]
    assert project_of(os.path.expanduser("~")) == project_of("relative") == ""
    turn = {"event": "turn", "message": "Hello", "reply": "Hi", "folder": str(tmp_path / "fix")}
    assert hook(vault.root, HERE | turn, "hermes") == {}
    assert "\nproject: atlas\n" in notes(vault)[0].read_text()


def test_commits_come_at_the_end_after_a_pause_or_by_sync(vault, git, at, save):
    for time in ("14:05", "14:25", "14:45"):
        at(time)
        vault.conversations.turn(HERE, f"It is {time}", "So it is")
    vault.log("The kiln is mended")
    save(vault.root, {"Inbox/Draft.md": "Half a thought\n"})
    assert subjects(git, vault) == []
    at("15:20")
    vault.conversations.turn(HERE, "Back again", "Welcome")
    assert subjects(git, vault) == ["episodes: add 1 note"]
    assert "Back again" not in git(vault.root, "log", "-p")
    vault.conversations.end(HERE)
    assert subjects(git, vault)[0] == "episodes: update 1 note"
    assert git(vault.root, "status", "--porcelain") == "?? Inbox/\n"
    vault.conversations.turn(HERE, "One more", "Fine")
    assert vault.sync().ok and git(vault.root, "status", "--porcelain") == ""


def test_a_commit_that_git_refuses_is_made_later(vault, git):
    vault.conversations.turn(HERE, "Hello", "Hi")
    (lock := vault.root / ".git/MERGE_HEAD").write_text(git(vault.root, "rev-parse", "HEAD"))
    vault.conversations.end(HERE)
    assert subjects(git, vault) == []
    lock.unlink()
    vault.conversations.end(HERE)
    assert subjects(git, vault) == ["episodes: add 1 note"]


def test_the_agent_does_not_commit_each_turn(vault, git, hook, save, start_agent, until):
    # A sync that is already running when a conversation begins may commit its first turn.
    hook(vault.root, HERE | {"event": "turn", "message": "Hello", "reply": "Hi"}, "hermes")
    agent = start_agent(vault.root, sync_seconds=1)
    for number in "12":
        hook(vault.root, HERE | {"event": "turn", "message": number, "reply": "Hi"}, "hermes")
        save(vault.root, {f"Inbox/{number}.md": "A thought\n"})
        until(lambda name=f"Inbox/{number}.md": name in git(vault.root, "ls-files"))
    assert subjects(git, vault) == []
    assert agent.stop() == 0 and subjects(git, vault) == ["episodes: add 1 note"]


def test_a_turn_that_cannot_be_written_is_kept_when_it_comes_again(vault):
    (vault.root / "Episodes").write_text("In the way")
    with pytest.raises(VaultError, match="Episodes"):
        vault.conversations.turn(HERE, "I live in Leeds", "Nice", id="1")
    assert len(vault.facts.list()) == 1
    (vault.root / "Episodes").unlink()
    vault.conversations.turn(HERE, "I live in Leeds", "Nice", id="1")
    assert said(vault)[1:] == ["Nice"]


def test_hooks_at_the_same_time_lose_nothing(vault):
    command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "hook", "hermes"]
    hooks = [
        subprocess.Popen([*command, "--deadline", "120"], stdin=subprocess.PIPE) for _ in range(4)
    ]
    for number, process in enumerate(hooks):
        turn = {"event": "turn", "message": f"Q{number}", "reply": f"A{number}"}
        process.stdin.write(json.dumps(HERE | turn).encode())
        process.stdin.close()
    assert [process.wait() for process in hooks] == [0] * 4
    assert sorted(said(vault)) == [f"{kind}{number}" for kind in "AQ" for number in range(4)]


def test_keeping_is_on_only_in_a_vault_that_starts_from_nothing(tmp_path, save, cli):
    save(tmp_path, {"notes/Episodes/Pilot.md": "The pilot aired in May\n"})
    with Vault.init(tmp_path / "new") as new, Vault.init(tmp_path / "notes") as adopted:
        assert (new.episodes.show().on, adopted.episodes.show().on) == (True, False)
        assert "episodes" not in (adopted.root / "vaultsync.yaml").read_text()
        adopted.conversations.turn(HERE, "Hello", "Hi")
        assert [note.name for note in notes(adopted)] == ["Pilot.md"]
        assert adopted.search("pilot", audience="shared")
    status = cli(adopted, "status")
    assert "`vaultsync episodes on`" in status.stdout and "All is well" in status.stdout


def test_turning_it_on_fills_nothing_in(vault_of, claude, at, cli):
    vault = vault_of({}, f"{SETTINGS}# Mine\n")
    vault.conversations.turn(HERE, "Seen before", "Yes", id="1")
    claude.say("Long ago", "Yes", time="2026-01-30T10:00:00Z")
    assert cli(vault, "episodes", "on").stdout == "Conversations are kept in Episodes/.\n"
    assert "# Mine\n" in (vault.root / "vaultsync.yaml").read_text()
    at("14:10")
    vault.conversations.turn(HERE, "Seen before", "Yes", id="1")
    vault.conversations.compact(HERE, exchange("Never seen", "No", "Seen before", "Yes"))
    claude.say("Today", "Indeed", time="2026-01-31T13:09:00Z")
    claude.fire(vault)
    assert said(vault) == ["Today", "Indeed"]
    vault.episodes.off()
    vault.conversations.turn(HERE, "Later", "Yes")
    assert said(vault) == ["Today", "Indeed"]


def test_a_fact_is_learned_though_its_episode_has_the_same_words(vault):
    for message in ("Never use emojis.", "Alice Okafor works at Initech."):
        vault.conversations.turn(HERE, message, "Fine.")
    learned = {fact.text for fact in vault.facts.list()}
    assert learned == {"Never use emojis", "Alice Okafor works at Initech"}
