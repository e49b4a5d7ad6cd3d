"""The shim under Hermes's own loader and MemoryManager."""

import json
import shutil
import sys
from datetime import datetime, timedelta

import pytest

from tests.memory.episodes.conftest import said
from vaultsync.tools.tool_registry import TOOLS

SKILL = "---\nname: {}\ndescription: How to do it\n{}---\nCone six.\n"
NOTES = {"MEMORY.md": "- Use metric units\n", "USER.md": "- Sam takes warfarin\n"}


@pytest.fixture
def vault(vault_of, hermes):
    vault = vault_of(NOTES, "model: none")
    vault.install_hermes()
    return vault


def test_hermes_finds_the_provider_and_routes_every_tool_to_it(vault, hermes):
    assert [provider[2] for provider in hermes.providers() if provider[0] == "vaultsync"] == [True]
    hermes.load(session="a", platform="cli")
    names = [tool["name"] for tool in hermes.call("get_all_tool_schemas")]
    assert names == [f"vaultsync_{name}" for name in TOOLS]
    assert all(hermes.call("has_tool", name) for name in names)
    assert "warfarin" in hermes.call("handle_tool_call", "vaultsync_search", {"query": "Sam"})


def test_hermes_lists_the_vaults_skills_and_those_written_later(vault, hermes, save):
    save(vault.root, {"Skills/kiln/SKILL.md": SKILL.format("kiln", "")})
    written = vault.remember("To bleed a radiator, open the top valve", "workflow")
    skills = hermes.skills()
    assert skills.keys() == {"kiln", "vaultsync", written.path.split("/")[1]}
    assert "Cone six" in skills["kiln"] and "Long-term memory" in skills["vaultsync"]


def test_a_private_skill_is_not_listed(vault, hermes, save):
    skills = {"kiln": "", "tax": "private: true\n"}
    save(
        vault.root,
        {f"Skills/{skill}/SKILL.md": SKILL.format(skill, skills[skill]) for skill in skills},
    )
    vault.install_hermes()
    assert hermes.skills().keys() == {"kiln", "vaultsync"}
    assert "Cone six" in hermes.skills()["kiln"]


def test_the_uninstall_follows_a_config_that_hermes_has_saved(vault, hermes):
    hermes.load(session="a", platform="cli")
    hermes.set_config(key="memory.nudge_interval", value="3")
    assert vault.install_hermes().changes == []
    vault.install_hermes(uninstall=True)
    config = (hermes.home / "config.yaml").read_text()
    assert "nudge_interval: 3" in config
    assert "vaultsync" not in config and "Skills" not in config
    assert list((hermes.home / "plugins").iterdir()) == []


@pytest.mark.parametrize(
    "told",
    [
        {},
        {"platform": "api_server"},
        {"platform": "cli", "agent_context": "cron"},
        {"platform": "cron", "agent_context": "primary"},
    ],
    ids=["nothing", "api", "cron", "early cron"],
)
def test_an_unknown_speaker_hears_nothing_private_and_teaches_nothing(vault, hermes, told):
    hermes.load(session="a", **told)
    block = hermes.call("prefetch_all", "Does Sam take warfarin?")
    assert "metric units" in block and "warfarin" not in block
    hermes.call("sync_all", "My dentist is Dr. Molar.", "Noted.")
    assert vault.facts.list() == []


def test_a_greeting_has_hot_memory_though_hermes_asks_for_none(vault, hermes, model):
    hermes.skip_greetings()
    vault.log("The kiln was fired to cone six")
    hermes.terminal(session="a", text="hi")
    assert model.read.count("metric units") == 1 and "cone six" not in model.read
    hermes.leave(session="a")
    hermes.terminal(session="a", text="How was the kiln fired?")
    assert model.read.count("metric units") == model.read.count("cone six") == 1


def test_each_turn_belongs_to_its_author(vault, hermes, save, tmp_path):
    save(tmp_path, {"config/vaultsync/config.yaml": 'conversations: {owners: ["telegram:1"]}'})
    vault.episodes.on()
    hermes.load(session="a", platform="telegram", chat_id="-5", chat_type="group", user_id="1")
    hermes.call("on_turn_start", 1, "Hello", author_id="2", author_name="Bo", author_is_bot=False)
    assert "only the owner" in hermes.call("handle_tool_call", "vaultsync_remember", {"text": "x"})
    hermes.sync_turn(text="[Sam] I live in Leeds.", author={"id": "1", "name": "Sam"})
    hermes.sync_turn(text="I use Emacs.", author={"id": "2", "name": "Bo"})
    assert [text.strip("{}") for text in said(vault)] == ["I live in Leeds.", "Noted."]


def test_a_decision_is_logged_on_its_day_and_not_at_compaction(vault, hermes):
    then = datetime.now(vault.settings.timezone) - timedelta(days=3)
    decided = {"role": "user", "content": "We decided to use slate for the porch."}
    hermes.load(session="a", platform="cli")
    hermes.call("on_pre_compress", [decided | {"timestamp": then.timestamp()}])
    assert "slate" in (vault.root / f"Daily/{then.date()}.md").read_text()


def test_memory_that_left_the_context_is_told_again(vault, hermes):
    def is_told():
        return "metric units" in hermes.call("prefetch_all", "Hello")

    hermes.load(session="a", platform="cli")
    assert [is_told(), is_told()] == [True, False]
    hermes.call("on_session_switch", "a", rewound=True)
    assert is_told()
    hermes.call("on_session_switch", "b", reset=True)
    assert is_told()
    hermes.call("on_session_switch", "a")
    assert not is_told()
    hermes.call("on_session_switch", "c", reset=True)
    assert is_told()
    hermes.call("sync_all", "Hello", "Hi", messages=[{"role": "user", "content": "Hello"}])
    assert [is_told(), is_told()] == [True, True]


def test_a_vault_that_is_gone_costs_no_turn(vault, hermes, model):
    shutil.rmtree(vault.root)
    assert hermes.terminal(session="a", text="Hello") == "Noted."
    assert model.last == "Hello"
    assert "vaultsync prompt:" in (hermes.home / "logs" / "errors.log").read_text()


def test_a_vaultsync_that_is_gone_is_an_answer_with_a_remedy(vault, hermes):
    hermes.load(session="a", platform="cli")
    record = hermes.home / "plugins" / "vaultsync" / "installed.json"
    record.write_text(record.read_text().replace(sys.executable, str(hermes.home / "gone")))
    assert hermes.call("prefetch_all", "Hello") == ""
    assert hermes.call("on_pre_compress", [{"role": "user", "content": None}]) == ""
    answer = hermes.call("handle_tool_call", "vaultsync_search", {"query": "Sam"})
    assert "Run `vaultsync install hermes`" in json.loads(answer)["error"]
