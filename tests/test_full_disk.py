"""A limit of 0 on the size of files fails each write as a full disk does, and needs no mount."""

import json
import resource
import shutil
import subprocess
import sys

import pytest

EARLIER = {"host": "claude", "session": "earlier", "chat": {"platform": "cli"}}
READS = """
import sys, vaultsync
vault = vaultsync.Vault(sys.argv[1])
vault.refresh()
assert [hit.path for hit in vault.search("anchor chain")] == ["Guides/Boat.md"]
assert vault.search("mainsail") == []
assert "metres" in vault.recall("how long is the anchor chain?").text
assert vault.status().notes and vault.history("anchor")
for write in (lambda: vault.facts.add("The kiln is hot"), lambda: vault.tasks.add("Oil the gate")):
    try:
        write()
    except vaultsync.VaultError as error:
        print(error)
"""


def with_no_room(*arguments, input=""):
    done = subprocess.run(
        [sys.executable, "-B", *map(str, arguments)],
        input=input,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def prompt_hook(vault, prompt):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "new", "prompt": prompt}
    hook = ("-m", "vaultsync", "-C", vault.root, "hook", "claude", "--deadline", "120")
    return with_no_room(*hook, input=json.dumps(event))


def test_a_reply_that_repeats_what_was_recalled_then_is_still_encrypted(vault_of):
    vault = vault_of({}, "model: none\nepisodes:\n  keep: true")
    vault.facts.add("My rheumatologist is Dr. Quillfeather", personal=True)
    vault.conversations.prompt(EARLIER, "Hello")
    assert "Quillfeather" in prompt_hook(vault, "who is my rheumatologist?")
    vault.conversations.turn(EARLIER | {"session": "new"}, "Who was it?", "It is Quillfeather.")
    [episode] = vault.root.glob("Episodes/*/*.md")
    assert "Quillfeather" not in episode.read_text()


@pytest.mark.parametrize("index", ["current", "stale", "missing"])
def test_reads_work_and_writes_say_why_they_fail(vault_of, save, git, index):
    vault = vault_of({"Guides/Boat.md": "The mainsail is torn.\n"}, "model: none")
    vault.search("mainsail")
    save(vault.root, {"Guides/Boat.md": "The anchor chain is ten metres long.\n"})
    git(vault.root, "commit", "-qam", "Measure")
    if index == "current":
        vault.refresh()
        vault.conversations.prompt(EARLIER, "Hello")
    elif index == "missing":
        shutil.rmtree(vault.root / ".git/vaultsync/cache")
    assert with_no_room("-c", READS, vault.root).count("try again") == 2
    assert "ten metres" in prompt_hook(vault, "how long is the anchor chain?")
    assert git(vault.root, "status", "--porcelain") == ""
    vault.facts.add("The kiln is hot")
    assert vault.status().problems == []
