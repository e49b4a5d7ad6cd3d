"""Real turns through the real OpenClaw, whose workspace is the vault. They share one gateway."""

import json
import time

import pytest

from tests.assistants.openclaw.host import GROUP, GUEST, OWNER, READY, OpenClaw
from tests.helpers import not_installed
from vaultsync import Vault

WORKSPACE = {
    "AGENTS.md": "Be of use.\n",
    "SOUL.md": "Be brief.\n",
    "MEMORY.md": "- The spare key is under the heron\n",
    "NOW.md": "- 2031-03-19: Repainting the greenhouse this week\n",
    "Personal/Bank.md": "- 2031-03-01: The mortgage with Halden Bank runs until 2044\n",
    "Guides/Compost.md": "- 2031-03-01: The compost heap is turned with the long fork\n",
}
DEVICE = f'conversations: {{chats: {{"telegram:{OWNER}": {{room: hub}}}}}}'


@pytest.fixture(scope="module")
def claw(tmp_path_factory, save):
    if not READY.exists():
        not_installed("OpenClaw is not installed: run `python3 scripts/openclaw_env.py`")
    claw = OpenClaw(tmp_path_factory.mktemp("claw"))
    save(claw.workspace, WORKSPACE)
    try:
        with pytest.MonkeyPatch.context() as patch, Vault.init(claw.workspace) as claw.vault:
            patch.setenv("HOME", str(claw.home))
            patch.setenv("XDG_CONFIG_HOME", str(claw.home / "config"))
            save(claw.home, {"config/vaultsync/config.yaml": DEVICE})
            claw.vault.index()
            claw.vault.install_openclaw()
            claw.start()
            yield claw
    finally:
        claw.stop()


def text(request):
    return json.dumps(request["messages"])


def tool_result(request):
    return next(
        message["content"] for message in reversed(request["messages"]) if message["role"] == "tool"
    )


def calling(tool, **arguments):
    """OpenClaw keeps the tools of plugins and servers behind one of its own."""
    return "tool_call", {"id": tool, "args": arguments}


def soon(look):
    """OpenClaw answers without waiting for the hook after a turn."""
    for _ in range(600):
        if found := look():
            return found
        time.sleep(0.1)
    raise AssertionError("It did not happen")


def facts(claw):
    return " ".join(fact.text for fact in claw.vault.facts.list())


def test_openclaw_accepts_the_settings_and_loads_the_plugin(claw):
    claw.say("Hello")
    assert json.loads(claw.run("config", "validate", "--json"))["valid"]
    found = json.loads(claw.run("plugins", "inspect", "vaultsync", "--runtime", "--json"))
    assert found["plugin"]["status"] == "loaded" and found["diagnostics"] == []


def test_the_owner_gets_recall_and_current_hot_memory_once(claw):
    seen = text(claw.say("How long does the mortgage with Halden Bank run?"))
    assert "until 2044" in seen
    assert (seen.count("under the heron"), seen.count("Repainting the greenhouse")) == (1, 1)
    claw.vault.hot.add("The ladder is with the neighbours")
    seen = text(claw.say("Thanks"))
    assert (seen.count("The ladder is with"), seen.count("Repainting the greenhouse")) == (1, 1)


@pytest.mark.parametrize("where", [{"chat": GROUP}, {"sender": GUEST}], ids=["group", "guest"])
def test_private_memory_reaches_nobody_else(claw, where):
    assert "long fork" in text(claw.say("How is the compost heap turned?", **where))
    assert "2044" not in text(claw.say("How long does the mortgage with Halden Bank run?", **where))
    for tool in ("vaultsync_search", "vaultsync__search"):
        request = claw.say("Look it up", calling(tool, query="mortgage compost"), "No.", **where)
        assert "long fork" in tool_result(request) and "2044" not in text(request)
        assert "chat" not in where or "heron" not in text(request)


def test_the_plugins_tools_reach_private_memory_for_the_owner(claw):
    request = claw.say("Look it up", calling("vaultsync_search", query="mortgage"), "Found.")
    assert "until 2044" in tool_result(request)


def test_only_the_owner_is_learned_from(claw):
    claw.say("My dentist is Dr. Roe", sender=GUEST, chat=GROUP)
    claw.say("My plumber is Bram Visser", sender=GUEST)
    claw.say("My optician is Dr. Lin", "Your vet is Dr. Okoye.")
    soon(lambda: "Dr. Lin" in facts(claw))
    assert not [name for name in ("Roe", "Visser", "Okoye") if name in facts(claw)]
    assert "Dr. Lin" in claw.run_turn("Who is my optician?")


def test_i_did_it_closes_a_task(claw):
    task = claw.vault.tasks.add("Pay the water bill")
    claw.say("I paid the water bill")
    assert soon(lambda: claw.vault.tasks.show(task.id).state == "done")


def test_a_marker_in_the_group_is_caught_up_on_in_the_hub(claw):
    claw.say("Any news?", "[blocked] The nursery wants a deposit first", chat=GROUP)
    claw.say("Right", chat=GROUP)
    assert "wants a deposit" in text(claw.say("Good morning"))


def test_decisions_and_work_in_progress_are_saved_before_compaction(claw):
    claw.say("We decided to use slate for the roof.")
    claw.say("I am still working on the gutter estimate.")
    claw.say("/compact")
    assert "Compacted" in claw.answer
    assert "gutter estimate" in (claw.workspace / "NOW.md").read_text()
    assert "slate for the roof" in "".join(
        file.read_text() for file in claw.workspace.glob("memory/*")
    )
    assert "vaultsync:" not in claw.log.read_text()
