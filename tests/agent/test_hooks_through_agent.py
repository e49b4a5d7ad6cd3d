import json
import subprocess
import sys


def test_the_hooks_load_nothing_heavy_while_the_agent_runs(root, start_agent, save):
    save(root, {"Inbox/Boiler.md": "- 2026-01-20: The boiler was descaled by Ottoline\n"})
    start_agent(root)

    def run(event, *words):
        command = [sys.executable, "-X", "importtime", "-m", "vaultsync", "-C", root, *words]
        done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
        return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.split("\n")}

    asked = {"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "boiler descaled?"}
    text, loaded = run(asked, "hook", "claude", "--deadline", "90")
    assert "Ottoline" in text and not loaded & {"click", "yaml", "vaultsync.vault", "dataclasses"}
    assert run(asked, "hook", "claude", "--deadline", "90")[0] == ""
    text, loaded = run(None, "recall", "boiler descaled?")
    assert "Ottoline" in text and not loaded & {"yaml", "vaultsync.vault"}
    # Only the agent can know what "it" was, since a window is never written down.
    where = {"session": "2", "chat": {"platform": "cli"}, "event": "prompt"}
    for message in ("the boiler was descaled", "who did it?"):
        text = run(where | {"message": message}, "hook", "hermes", "--deadline", "90")[0]
    assert "Ottoline" in text
    tool = where | {"event": "tool", "name": "search", "arguments": {"query": "boiler"}}
    assert "Ottoline" in run(tool, "hook", "hermes")[0]
