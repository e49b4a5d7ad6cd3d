LOG = '{"role": "user", "content": "Hi", "time": "2026-01-31T14:05"}\n'


def test_import(cli, cli_json, vault_of, git, tmp_path):
    vault, log = vault_of({}, "model: none"), tmp_path / "chat.jsonl"
    log.write_text(LOG)
    assert cli_json(vault, "import", str(log), "--dry-run")["added"] == 1
    assert not (vault.root / "Imports").exists()
    log.write_text(f"{LOG}oops\n")
    done = cli(vault, "import", str(log), code=1)
    assert "chat.jsonl:2: Left out." in done.stderr
    assert done.stdout == "Added 1 message to Imports/2026/2026-01-31 Chat.md.\n"
    assert git(vault.root, "log", "-1", "--format=%s") == "import: chat\n"


def test_conflict(cli, cli_json, vault_of):
    vault = vault_of({"Guides/Ida.md": "- Five #conflict\n- Six #conflict\n"}, "model: none")
    assert "Guides/Ida.md:1\n  1. - Five\n  2. - Six\n" in cli(vault, "conflict", "list").stdout
    [found] = cli_json(vault, "conflict", "list")
    assert cli_json(vault, "conflict", "settle", found["id"], "that")["kept"] == ["- Six"]
    assert "was settled" in cli(vault, "conflict", "settle", found["id"], "1", code=1).stderr
    assert cli(vault, "conflict", "list").stdout == "There are no conflicts.\n"
