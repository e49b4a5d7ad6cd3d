from types import SimpleNamespace

import click
import pytest

from vaultsync.cli.root import main

pytestmark = pytest.mark.usefixtures("on_thursday")


def test_init_starts_adopts_or_finds_a_vault(cli, cli_json, save, tmp_path):
    assert "Started a new vault" in cli(None, "init", str(tmp_path / "a/new")).stdout
    assert "All is well" in cli(SimpleNamespace(root=tmp_path / "a/new"), "status").stdout
    old = tmp_path / "old"
    save(old, {"Pump.md": "Prime it"})
    assert [cli_json(None, "init", str(old))["origin"] for _ in "12"] == ["adopted", "existing"]
    assert {file.name for file in old.iterdir()} == {".git", "Pump.md", "vaultsync.yaml"}


def test_the_vault_is_the_option_then_the_variable_then_the_enclosing_one(
    cli, cli_json, vault_of, monkeypatch, tmp_path
):
    given, named, around = (vault_of({"Deep/a.md": ""}, "model: none") for _ in range(3))
    monkeypatch.chdir(tmp_path)
    assert "vaultsync init" in cli(None, "search", "x", code=1).stderr
    monkeypatch.chdir(around.root / "Deep")
    assert cli_json(None, "status")["root"] == str(around.root)
    monkeypatch.setenv("VAULTSYNC_VAULT", str(named.root))
    assert cli_json(None, "status")["root"] == str(named.root)
    assert cli_json(given, "status")["root"] == str(given.root)


def test_log_and_remember_say_where_it_went(cli, cli_json, vault_of):
    vault = vault_of({"Daily/2031-03-20.md": "## Log\n", "MEMORY.md": "# Memory\n"})
    logged = cli_json(vault, "log", "-5 degrees", "at dawn")
    assert (logged["path"], logged["line"]) == ("Daily/2031-03-20.md", 3)
    cli(vault, "log", "-", input="Café\r\nwith Al\r\n".encode("utf-16"))
    assert (vault.root / logged["path"]).read_text("utf-8") == (
        "## Log\n\n- 2031-03-20: -5 degrees at dawn\n- 2031-03-20: Café with Al\n"
    )
    assert cli(vault, "remember", "I prefer tea").stdout == "Saved to MEMORY.md:3 (preference)\n"
    assert cli(vault, "remember", "I prefer tea").stdout == "Already in MEMORY.md:3 (preference)\n"
    filed = cli_json(vault, "remember", "I prefer tea", "--kind", "event", "--date", "yesterday")
    assert filed["path"] == "Daily/2031-03-19.md"


def test_entity_add_and_link(cli, cli_json, vault_of):
    vault = vault_of({})
    cli(vault, "entity", "add", "Chen, Maya", "--alias", "Mimi", "--alias", "MC", "--about", "Tall")
    added = cli_json(vault, "entity", "add", "Atlas", "--type", "project")
    assert added["path"] == "Projects/Atlas.md"
    assert "People/Chen, Maya.md" in cli(vault, "entity", "link", "MC", "owns", "Atlas").stdout
    (step,) = cli_json(vault, "entity", "show", "Atlas")["relations"]
    assert (step["relation"], step["name"]) == ("owner", "Chen, Maya")


def test_status_exits_1_for_an_error_and_0_for_a_warning(cli, cli_json, vault_of, save):
    vault = vault_of({}, "recal: {}")
    assert "warning: vaultsync.yaml:2: Unknown setting recal" in cli(vault, "status").stdout
    save(vault.root, {"vaultsync.yaml": "format: 1\nrecall:\n  memories: many\n"})
    status = cli_json(vault, "status", code=1)
    assert (status["ok"], status["problems"][0]["line"]) == (False, 3)
    assert "vaultsync.yaml:3" in cli(vault, "search", "x", code=1).stderr


def test_lines_that_a_stale_editor_saved_over_come_back(cli, vault_of, save):
    vault = vault_of({"MEMORY.md": "- Bins go out on Tuesday\n"})
    cli(vault, "remember", "I prefer tea")
    save(vault.root, {"MEMORY.md": "- Bins go out on Tuesday\n- Typed meanwhile\n"})
    assert "vaultsync recover" in cli(vault, "status", code=1).stdout
    cli(vault, "recover")
    cli(vault, "status")
    text = (vault.root / "MEMORY.md").read_text()
    assert "I prefer tea" in text
    assert "Typed meanwhile" in text


def test_every_help_has_an_example(cli):
    def names(command, path):
        yield path
        if isinstance(command, click.Group):
            for name in command.list_commands(click.Context(command)):
                yield from names(command.get_command(None, name), [*path, name])

    paths = list(names(main, []))
    assert ["entity", "link"] in paths
    assert [path for path in paths if "Example" not in cli(None, *path, "--help").stdout] == []
