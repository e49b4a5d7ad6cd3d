import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import files
from vaultsync import VaultError
from vaultsync.install.hermes_setup import with_vault, without_vault

USUAL = """\
# My Hermes
model:
  default: tiny   # cheap
  api_key: sk-ant-api03-Zk3vQ9wLm2Xc7Rt5Yb8NpA4sDf6GhJ1kLq0We
memory:
  # Built in
  memory_enabled: yes
  provider: 'honcho'  # since May

  nudge_interval: 010
skills:
  external_dirs:
  - ~/team-skills  # shared
  # - ~/old

display: {skin: "ünï 🌧"}
"""
CONFIGS = {
    "usual": USUAL.encode(),
    "crlf": USUAL.replace("\n", "\r\n").encode(),
    "bom": USUAL.encode("utf-8-sig"),
    "utf-16": USUAL.encode("utf-16"),
    "no final newline": b"model: tiny",
    "empty": b"",
    "comments only": b"# nothing yet\n",
    "document marks": b"---\nmodel: tiny\n...\n",
    "empty sections": b"memory:   # later\nskills: ~\n",
    "defaults": b"memory:\n    provider: ''\nskills:\n    external_dirs: []\n",
    "no values": b"memory:\n  provider:\nskills:\n  external_dirs: # none\n",
    "one folder": b"skills:\n  external_dirs: ~/mine\n",
    "flow": b"{memory: {}, skills: {external_dirs: [a, b,]}}\n",
    "indented list": b"skills:\n  external_dirs:\n    -   a-b\n  disabled: [x]",
    "block text last": b"memory:\n  note: |\n    one\n    # two\n\n# end\n",
    "a key twice": b"memory:\n  provider: a\nmemory:\n  provider: b\n",
}


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    (tmp_path / "hermes").mkdir()
    return tmp_path / "hermes" / "config.yaml"


def folders(config):
    return yaml.safe_load(config.read_bytes())["skills"]["external_dirs"]


@pytest.mark.parametrize("name", CONFIGS)
def test_any_config_is_merged_into_once_and_comes_back_byte_for_byte(vault, config, name):
    config.write_bytes(CONFIGS[name])
    assert vault.install_hermes().changes
    assert yaml.safe_load(config.read_bytes())["memory"]["provider"] == "vaultsync"
    assert folders(config)[-1] == str(vault.root / "Skills")
    assert vault.install_hermes().changes == []
    vault.install_hermes(uninstall=True)
    assert files(config.parent) == {config: CONFIGS[name]}
    assert vault.install_hermes(uninstall=True).changes == []


def test_two_lines_change_and_the_other_provider_is_named(vault, config, cli):
    config.write_text(USUAL)
    said = cli(vault, "install", "hermes").stdout
    added = f'  - "{vault.root}/Skills"\n'
    assert config.read_text() == USUAL.replace("'honcho'", "vaultsync").replace(
        "# shared\n", f"# shared\n{added}"
    )
    assert "+  provider: vaultsync  # since May" in said
    assert "takes the place of honcho" in said
    assert b"sk-ant" not in b"".join(files(config.parent / "plugins").values())
    assert "provider is honcho" in cli(vault, "install", "hermes", "--uninstall").stdout


def test_a_dry_run_shows_the_change_and_makes_none(vault, config, cli):
    config.write_text(USUAL)
    assert "-  provider: 'honcho'" in cli(vault, "install", "hermes", "--dry-run").stdout
    assert list(config.parent.iterdir()) == [config] and config.read_text() == USUAL
    vault.install_hermes()
    installed = files(config.parent)
    assert "Would remove" in cli(vault, "install", "hermes", "--uninstall", "--dry-run").stdout
    assert files(config.parent) == installed


def test_a_config_that_it_made_goes_again(vault, config):
    vault.install_hermes()
    vault.install_hermes()
    vault.install_hermes(uninstall=True)
    assert files(config.parent) == {}
    assert not (config.parent / "plugins" / "vaultsync").exists()


def test_what_was_set_since_outlives_the_uninstall(vault, config):
    vault.install_hermes()
    values = yaml.safe_load(config.read_text())
    values["memory"]["provider"] = "mem0"
    values["skills"]["external_dirs"].append("~/new")
    config.write_text(yaml.safe_dump(values))
    vault.install_hermes(uninstall=True)
    kept = {"memory": {"provider": "mem0"}, "skills": {"external_dirs": ["~/new"]}}
    assert yaml.safe_load(config.read_text()) == kept


def test_a_folder_that_was_listed_by_hand_stays(vault, config):
    config.write_text(text := f"skills:\n  external_dirs: [{vault.root}/Skills]\n")
    vault.install_hermes()
    assert len(folders(config)) == 1
    vault.install_hermes(uninstall=True)
    assert config.read_text() == text


def test_another_vault_takes_over_and_only_it_uninstalls(vault, vault_of, config):
    config.write_text(USUAL)
    other = vault_of({}, "model: none")
    vault.install_hermes()
    assert f"takes the place of {vault.root}" in other.install_hermes().advice[0]
    assert folders(config) == ["~/team-skills", str(other.root / "Skills")]
    with pytest.raises(VaultError, match="uses the vault"):
        vault.install_hermes(uninstall=True)
    other.install_hermes(uninstall=True)
    assert config.read_text() == USUAL


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("a: 1\nmemory: [\n", "line 3, is not YAML"),
        ("- a\n", "not a set of"),
        ("memory: honcho\n", "`memory` in"),
        ("base: &b {provider: x}\nmemory: *b\n", "no anchor or alias"),
        ("skills:\n  external_dirs: &d [a]\nother: *d\n", "no anchor or alias"),
    ],
)
def test_a_config_that_cannot_be_edited_is_left_alone(vault, config, text, why):
    config.write_text(text)
    with pytest.raises(VaultError, match=why):
        vault.install_hermes()
    assert files(config.parent) == {config: text.encode()}


def test_a_damaged_record_is_named_and_its_remedy_works(vault, config):
    vault.install_hermes()
    (record := config.parent / "plugins/vaultsync/installed.json").write_text("[]")
    with pytest.raises(VaultError, match="damaged"):
        vault.install_hermes()
    record.unlink()
    vault.install_hermes()
    assert json.loads(record.read_text())["command"][-2:] == ["hook", "hermes"]


def test_the_active_profile_is_the_default_home(vault, config, save):
    save(config.parent, {"active_profile": "work\n", "profiles/work/config.yaml": ""})
    vault.install_hermes()
    assert "vaultsync" in (config.parent / "profiles/work/config.yaml").read_text()
    assert not config.exists()
    vault.install_hermes(home=config.parent)
    assert config.exists()


def test_private_skills_are_offered_only_on_request(vault_of, config):
    skills = {"kiln": "Cone six.", "tax": "---\nprivate: true\n---\nx", "gift": "- Hat #private"}
    vault = vault_of(
        {f"Skills/{name}/SKILL.md": text for name, text in skills.items()}, "model: none"
    )
    assert "not offered: gift, tax" in vault.install_hermes().advice[0]
    assert folders(config) == [str(vault.root / "Skills/kiln")]
    vault.install_hermes(private_skills=True)
    assert folders(config) == [str(vault.root / "Skills")]


_WORDS = st.text("ab -:#'\"[é🌧\n", max_size=6)
_SECTION = {
    "memory": st.fixed_dictionaries({}, optional={"provider": _WORDS, "x": _WORDS}),
    "skills": st.fixed_dictionaries({}, optional={"external_dirs": st.lists(_WORDS), "x": _WORDS}),
    "z": _WORDS,
}
_LAYOUT = st.fixed_dictionaries(
    {"default_flow_style": st.sampled_from([True, False, None]), "indent": st.sampled_from([2, 4])}
)


@given(st.fixed_dictionaries({}, optional=_SECTION), _LAYOUT, _LAYOUT, st.booleans())
def test_an_edit_is_taken_back_however_the_file_is_laid_out_meanwhile(
    tmp_path_factory, values, first, second, unicode
):
    path, text = tmp_path_factory.getbasetemp(), yaml.dump(values, allow_unicode=unicode, **first)
    after, undo = with_vault(path, text, ["/a: b #c", "/d"])
    assert without_vault(path, after, undo) == text
    saved_anew = yaml.dump(yaml.safe_load(after), **second)
    assert (yaml.safe_load(without_vault(path, saved_anew, undo)) or {}) == values
