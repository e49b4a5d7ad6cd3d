def test_a_dry_run_what_waits_and_undo(vault_of, cli, cli_json):
    vault = vault_of({"Guides/Boat.md": "- The Quillmere regatta was a fiasco\n"}, "model: none")
    for options in ([], ["--erase"]):
        [match] = cli_json(vault, "forget", "Quillmere regatta", "--dry-run", *options)["matches"]
        assert (match["sure"], match["removed"]) == (True, False)
    hidden = vault.forget("Quillmere regatta")
    assert cli(vault, "forget", "--pending").stdout.startswith(f"{hidden.id}  until ")
    assert cli(vault, "forget", "--undo").stdout.startswith(f"Brought back what {hidden.id}")
    assert cli(vault, "forget", "--pending").stdout == "Nothing waits to be deleted.\n"
