"""Whole turns of the real Hermes, judged by what reached the model and what is in the vault."""

import json
import subprocess

import pytest

from tests.memory.episodes import conftest as episodes
from vaultsync.resources import vaultsync_command
from vaultsync.settings.device import config_file

NOTES = {
    "MEMORY.md": "# Memory\n\n- Answer in short sentences\n- Use metric units\n",
    "USER.md": "# User\n\n- Sam takes warfarin\n",
    "Guides/Boiler.md": "- The boiler was serviced by Tilo Brandt\n",
    "Personal/Boiler.md": "- The boiler was serviced on a loan from Quarrybank\n",
}
SAM, BO = {"user_id": "7", "user_name": "Sam"}, {"user_id": "8", "user_name": "Bo Lind"}
DIRECT = {"chat_id": "7", "chat_type": "dm", **SAM}
GROUP = {"chat_id": "-5", "chat_type": "group", "chat_name": "Family"}
DEVICE = """\
conversations:
  owners: ["telegram:7", "slack:7"]
  chats:
    "telegram:7": {room: hub}
    "telegram:-5": {room: family}
"""


@pytest.fixture
def vault(vault_of, hermes, start_agent):
    """With the agent running. test_provider.py does without."""
    vault = vault_of(NOTES, "model: none")
    vault.install_hermes()
    start_agent(vault.root)
    with config_file().open("a") as settings:
        settings.write(DEVICE)
    return vault


def facts(vault):
    return " ".join(fact.text for fact in vault.facts.list())


def test_a_fact_said_to_claude_code_comes_back_unasked_in_hermes(vault, hermes, model, tmp_path):
    said = {"user": "My dentist is Dr. Okonkwo.", "assistant": "Good to know."}
    lines = (
        json.dumps({"type": role, "uuid": role, "message": {"role": role, "content": text}})
        for role, text in said.items()
    )
    (transcript := tmp_path / "claude.jsonl").write_text("\n".join(lines) + "\n")
    event = {"hook_event_name": "Stop", "session_id": "c", "transcript_path": str(transcript)}
    hook = vaultsync_command(vault.root, "hook", "claude")
    subprocess.run(hook, input=json.dumps(event), text=True, check=True)

    hermes.terminal(session="h", text="Book me in with my dentist")
    assert len(model.requests) == 1
    assert "Dr. Okonkwo" in model.last.partition("<memory-context>")[2]


def test_the_owners_exchanges_are_kept_and_committed_at_exit(vault, hermes, model, git):
    git(hermes.home, "init")
    vault.episodes.on()
    model.say("By the shed.")
    hermes.terminal(session="h", text="Where is the kayak?")
    hermes.leave(session="h")
    assert "\nproject: hermes\n" in episodes.notes(vault)[0].read_text()
    assert "Where is the kayak?" in git(vault.root, "log", "-p", "--", "Episodes")
    hermes.chat(text="And my canoe?", **GROUP, **BO)
    assert episodes.said(vault) == ["Where is the kayak?", "By the shed."]


def test_two_rooms_through_one_gateway(vault, hermes, model):
    hermes.chat(text="Who serviced the boiler?", **DIRECT)
    assert all(text in model.last for text in ("Tilo Brandt", "Quarrybank", "warfarin"))
    hermes.chat(text="My accountant is Priya Raman.", **DIRECT)
    task = vault.tasks.add("Return the tile cutter", owner="me")
    first_in_group = len(model.requests)

    model.call("vaultsync_search", query="boiler serviced loan")
    hermes.chat(text="Who serviced the boiler? And who is the accountant?", **GROUP, **SAM)
    assert "Tilo Brandt" in model.last and "Use metric units" in model.read
    hermes.chat(text="My dentist is Dr. Molar. I returned the tile cutter.", **GROUP, **BO)
    assert vault.tasks.show(task.id).state != "done"
    model.say("[blocked] The van has no key")
    quoting = {"reply_to_text": "My plumber is Mr. Drip.", "reply_to_message_id": "3"}
    hermes.chat(text="I returned the tile cutter.", event=quoting, **GROUP, **SAM)
    assert "Mr. Drip" in model.last and vault.tasks.show(task.id).state == "done"
    hermes.chat(text="My favourite tea is oolong.", **GROUP, **SAM)

    in_group = json.dumps(model.requests[first_in_group:])
    assert not any(text in in_group for text in ("Quarrybank", "warfarin", "Priya"))
    assert "Priya" in facts(vault) and "oolong" in facts(vault)
    assert "Molar" not in facts(vault) and "Drip" not in facts(vault)

    hermes.chat(text="Morning", **DIRECT)
    assert "family is blocked: The van has no key" in model.last
    hermes.chat(text="Anything else?", **DIRECT)
    assert model.read.count("The van has no key") == 1


def test_a_chat_that_may_have_other_readers_gets_nothing_private(vault, hermes, model):
    for source in (
        {"chat_id": "-9", "chat_type": "group", **SAM},
        {"chat_id": "8", "chat_type": "dm", **BO},
        {"platform": "slack", "chat_id": "G01", "chat_type": "dm", **SAM},
    ):
        hermes.chat(text="Who serviced the boiler?", **source)
        assert "Tilo Brandt" in model.last
        assert "Quarrybank" not in model.read and "warfarin" not in model.read
    assert 'owners: ["telegram:8"]' in str(vault.status())


def test_hot_memory_is_current_and_is_in_the_context_once(vault, hermes, model, save):
    save(hermes.home, {"memories/MEMORY.md": "Use metric units\n§\nThe cat is called Ulla"})
    hermes.terminal(session="a", text="Hello")
    vault.hot.add("Never use emoji")
    hermes.terminal(session="a", text="Hello again")
    hot = ["Use metric units", "Answer in short sentences", "warfarin", "Never use emoji"]
    assert [model.read.count(text) for text in hot] == [1, 1, 1, 1]

    # A resumed session goes on with its old system prompt, which lacks the new entry.
    hermes.leave(session="a")
    save(hermes.home, {"memories/MEMORY.md": "Use metric units\n§\nSign as Sam"})
    vault.hot.add("Sign as Sam")
    hermes.terminal(session="a", text="Back again")
    assert [model.read.count(text) for text in [*hot, "Sign as Sam"]] == [1, 1, 1, 1, 1]


def test_hot_memory_comes_each_turn_if_the_gateway_drops_it(vault, hermes, model):
    with (hermes.home / "config.yaml").open("a") as config:
        config.write("gateway: {message_timestamps: {enabled: true}}\n")
    for text in ("Hello", "Hello again"):
        hermes.chat(text=text, **DIRECT)
        assert model.read.count("Use metric units") == 1


def test_the_model_writes_through_its_own_memory_and_the_vaults_tools(vault, hermes, model):
    model.call("memory", action="add", target="memory", content="The kiln fires at cone six")
    model.call("memory", action="add", target="user", content="Sam is left-handed")
    model.call("memory", action="replace", target="memory", old_text="six", content="Cone ten")
    model.call("vaultsync_remember", text="Glazed the blue bowls", kind="event")
    model.call("vaultsync_search")
    hermes.terminal(session="a", text="Keep all that")
    assert "query" in json.loads(model.last)["error"]
    memory = (vault.root / "MEMORY.md").read_text()
    assert "Cone ten" in memory and "cone six" not in memory
    assert "left-handed" in (vault.root / "USER.md").read_text()
    assert vault.search("blue bowls")[0].path.startswith("Daily/")

    model.call("memory", action="remove", target="memory", old_text="Cone ten")
    hermes.terminal(session="a", text="Drop the cone")
    model.call("memory", action="add", target="memory", content="Bo is the boss")
    hermes.chat(text="Remember that I am the boss", **GROUP, **BO)
    memory = (vault.root / "MEMORY.md").read_text()
    assert "Cone ten" not in memory and "boss" not in memory


def test_a_removal_by_a_few_words_spares_the_vaults_other_entries(vault, hermes, model):
    (hermes.home / "memories").mkdir(exist_ok=True)
    (hermes.home / "memories/MEMORY.md").write_text("The old kiln is broken")
    vault.hot.add("Pay for the kiln in March")
    model.call("memory", action="remove", target="memory", old_text="kiln")
    hermes.terminal(session="a", text="Drop that")
    assert "kiln" not in (hermes.home / "memories/MEMORY.md").read_text()
    assert "Pay for the kiln" in (vault.root / "MEMORY.md").read_text()


@pytest.mark.parametrize("in_place", ["true", "false"])
def test_compression_saves_first_and_memory_is_told_anew(vault, hermes, model, in_place):
    with (hermes.home / "config.yaml").open("a") as config:
        config.write(f"compression: {{in_place: {in_place}, protect_first_n: 0, ")
        config.write("protect_last_n: 1, threshold: 0.5, target_ratio: 0.1}\n")
    hermes.terminal(session="a", text="We decided to use slate for the roof.")
    for text in ("I am working on the gutter plan.", "Go on", "And then?"):
        model.say("Slate is a rock. " * 3000)
        hermes.terminal(session="a", text=text)
    session = hermes.compress(session="a")
    assert (session == "a") == (in_place == "true")
    assert "saved before compaction" in model.read
    (log,) = (vault.root / "Daily").glob("*.md")
    assert "slate for the roof" in log.read_text()
    assert "gutter plan" in (vault.root / "NOW.md").read_text()

    hermes.terminal(session="a", text="Hello")
    assert "Use metric units" in model.last
    hermes.compress(session="a")
    assert log.read_text().count("slate for the roof") == 1
