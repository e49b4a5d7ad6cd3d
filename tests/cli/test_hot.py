import pytest

OLD = "".join(f"- 2030-01-{n:02}: The crate {n:02} stands in the loft\n" for n in range(1, 11))


@pytest.fixture
def vault(vault_of, on_thursday):
    return vault_of(
        {"MEMORY.md": OLD, "USER.md": "Has a zebra.\n"}, "model: none\nhot:\n  cap: 600"
    )


def test_it_shows_how_full_and_what_moves_next(vault, cli, cli_json):
    shown = cli(vault, "hot").stdout
    assert "Hot memory: 78% full, 473 of 600 characters" in shown
    assert "USER.md: 13 characters, 1 entry\n    1  Has a zebra." in shown
    assert "crate 01 stands in the loft -> System/Assistant/context.md (stable)" in shown
    found = cli_json(vault, "hot")
    assert found["due"] and found["entries"][0]["date"] == "2030-01-01"
    assert found["next"] == cli_json(vault, "hot", "tidy", "--dry-run")
    assert cli(vault, "hot", "tidy").stdout.startswith(f"Moved {len(found['next'])} entries:")
    assert cli(vault, "hot", "tidy").stdout.startswith("Nothing to move")
    assert "First in line" in cli(vault, "hot").stdout


def test_an_entry_from_add_to_remove(vault, cli, cli_json):
    said = cli(vault, "hot", "add", "--to", "now", "-5 degrees in the shed").stdout
    assert said.startswith("To make room, moved")
    assert said.endswith("Saved to NOW.md:3  2031-03-20: -5 degrees in the shed\n")
    assert cli_json(vault, "hot", "pin", "the", "shed")["text"].endswith("#pinned")
    assert (
        cli_json(vault, "hot", "replace", "-5 degrees", "Thaw")["text"]
        == "2031-03-20: Thaw #pinned"
    )
    assert cli(vault, "hot", "unpin", "thaw").stdout == "Unpinned NOW.md:3  2031-03-20: Thaw\n"
    assert cli_json(vault, "hot", "remove", "NOW.md:3")["changed"]
    assert "No entry" in cli(vault, "hot", "remove", "thaw", code=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [("remove", "zebra", "--audience", "shared"), ("--audience", "shared", "remove", "zebra")],
)
def test_the_audience_holds_before_or_after_the_command(vault, cli, arguments):
    assert "USER" not in cli(vault, "hot", *arguments, code=1).output
    assert "USER" not in cli(vault, "hot", "--audience", "shared").output
    assert "zebra" in (vault.root / "USER.md").read_text()
