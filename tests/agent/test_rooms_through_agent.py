import json
import subprocess
import sys

from vaultsync import Vault
from vaultsync.outbox.notify import problems
from vaultsync.settings.device import config_file
from vaultsync.store.repository import Repository


def through_agent(root, *arguments):
    line = [sys.executable, "-X", "importtime", "-m", "vaultsync", "-C", str(root), *arguments]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "vaultsync.session" not in done.stderr
    return done.stdout


def wake_by(*command):
    with config_file().open("a") as settings:
        settings.write(f"wake:\n  default:\n    command: {json.dumps(command)}\n")
        settings.write("    timeout_seconds: 120\n")


def is_all_sent(root):
    return problems(Repository(root), is_owner=True) == []


def test_posts_and_catch_ups_are_answered_by_the_agent(root, start_agent, until):
    with Vault(root) as vault:
        vault.tasks.add("Pay the deposit")
    start_agent(root)
    # The woken command calls the agent back, while the post still waits for it.
    wake_by("sh", "-c", '"$0" -m vaultsync room catchup hub > got', sys.executable)
    said = through_agent(root, "room", "post", "kitchen", "I paid the deposit.\n[blocked] No key")
    assert "Closed T-01: Pay the deposit" in said.splitlines()
    until(lambda: is_all_sent(root))
    assert "kitchen is blocked: No key" in config_file().with_name("got").read_text()
    assert through_agent(root, "room", "catchup", "hub") == ""

    through_agent(root, "room", "post", "kitchen", "[done] Grouted")
    peeked = json.loads(through_agent(root, "room", "catchup", "hub", "--peek", "--json"))
    assert [item["text"] for item in peeked["news"]] == ["kitchen is done: Grouted"]
    assert "Grouted" in through_agent(root, "context", "Hello", "--room", "hub")
    with Vault(root) as vault:
        assert vault.rooms.catchup("hub").text == ""


def test_the_agent_retries_a_wake_up_by_itself(root, start_agent, until):
    start_agent(root)
    wake_by("sh", "-c", "test -e up && cat >> got")
    posted = json.loads(through_agent(root, "room", "post", "loft", "[blocked] No key", "--json"))
    assert posted["unsent"] == ["hub"]
    config_file().with_name("up").touch()
    until(lambda: is_all_sent(root))
    assert config_file().with_name("got").read_text().count("loft is blocked: No key") == 1
