from types import SimpleNamespace


def test_the_demo_shows_real_answers_and_leaves_a_sound_vault(cli, tmp_path, telegram):
    telegram.configure(f"wake:\n  default:\n    telegram: {telegram.owner}\n")
    output = cli(None, "demo", str(tmp_path)).stdout
    assert "Bruno's garage" in output.partition("Today, to Hermes")[2]
    parts = output.split("\n$ vaultsync ")[1:]
    shown = dict(part.split("\n", 1) for part in parts)
    assert "MEMORY.md" in shown["remember 'I prefer trains to flights under five hours'"]
    assert "Tom repaired the boiler" in shown["recall 'who repaired the boiler?'"]
    assert "peanuts" in shown["recall 'what is Maya allergic to?'"]
    assert shown["recall 'thanks, perfect!'"].startswith("(nothing")
    by_meaning = shown["search 'furnace broken' --limit 2"]
    assert by_meaning.count("boiler") == 2
    assert "furnace" not in by_meaning
    assert "child: Ines Chen" in shown["entity show Maya"]
    assert "Bin day is Thursday now" in shown["history 'bin day'"]
    assert "Woke hub" in next(text for command, text in shown.items() if "[blocked]" in command)
    assert "Handed back T-01" in shown["room post hub 'I paid the tile deposit'"]
    assert "T-01 Pay the tile deposit" in shown["room catchup home"]
    assert telegram.sent == []
    cli(SimpleNamespace(root=tmp_path), "status")


def test_the_demo_leaves_a_folder_with_files_alone(cli, save, tmp_path):
    save(tmp_path, {"mine.md": "Mine"})
    assert "not empty" in cli(None, "demo", str(tmp_path), code=1).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["mine.md"]
