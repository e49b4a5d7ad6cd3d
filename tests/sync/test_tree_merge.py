import json

import pytest

from vaultsync.notes.generated import with_generated_marker
from vaultsync.store.files import load_settings, note_texts

PLAN = "Work/Plan.md"


def holders(device, words):
    """A path for each time that the words occur."""
    return sorted(p for p, text in note_texts(device.root) for _ in range(text.count(words)))


def test_both_devices_create_todays_note(laptop, phone, converge):
    day = "Daily/2026-01-31.md"
    laptop.save({day: "## Log\n\n- 2026-01-31: Dug the bed\n\n## Wins\n"})
    phone.save({day: "## Log\n\n## Wins\n\n- 2026-01-31: First radish\n"})
    converge()
    lines = list(filter(None, laptop.read(day).split("\n")))
    assert lines == ["## Log", "- 2026-01-31: Dug the bed", "## Wins", "- 2026-01-31: First radish"]


def test_edit_against_delete_keeps_the_edit(laptop, phone, converge):
    laptop.delete(PLAN)
    edited = phone.append(PLAN, "- buy twine").read(PLAN)
    converge()
    assert laptop.read(PLAN) == edited


def test_rename_against_edit_keeps_both_however_much_the_note_grew(laptop, phone, converge):
    more = "\n".join(f"- row {number} is for onions" for number in range(30))
    laptop.rename(PLAN, "Guides/Beds.md").append("Guides/Beds.md", more)
    phone.append(PLAN, "- buy twine")
    converge()
    assert holders(laptop, "buy twine") == holders(laptop, "north bed") == ["Guides/Beds.md"]


@pytest.mark.parametrize(
    ("other", "winner"), [("Work/Rows.md", "Guides/Beds.md"), ("Personal/Me.md", "Personal/Me.md")]
)
def test_rename_against_rename_leaves_one_note(laptop, phone, converge, other, winner):
    laptop.rename(PLAN, "Guides/Beds.md").append("Guides/Beds.md", "- buy twine")
    phone.rename(PLAN, other).append(other, "- oil the gate")
    converge()
    assert [holders(laptop, x) for x in ("north bed", "twine", "gate")] == [[winner]] * 3


@pytest.mark.parametrize(("old", "follows"), [("Boat", True), ("Inbox", False)])
def test_a_new_note_follows_its_folders_renaming(laptop, phone, converge, old, follows):
    laptop.save({f"{old}/Sails.md": "Patch the jib\n"})
    laptop.sync()
    phone.sync()
    (laptop.root / "Yacht").mkdir()
    (laptop.root / old / "Sails.md").rename(laptop.root / "Yacht/Sails.md")
    phone.save({f"{old}/Gear/Anchor.md": "Ten metres of chain\n"})
    converge()
    found = [file.relative_to(phone.root).parts[0] for file in phone.root.rglob("Anchor.md")]
    assert found == ["Yacht" if follows else old]


def test_a_note_that_was_emptied_into_another_still_takes_new_lines(laptop, phone, converge):
    laptop.rename(PLAN, "Guides/Beds.md").save({PLAN: "- next year: an orchard\n"})
    phone.append(PLAN, "- buy twine")
    converge()
    assert holders(laptop, "twine") == holders(laptop, "orchard") == [PLAN]
    assert holders(laptop, "north bed") == ["Guides/Beds.md"]


def test_a_note_renamed_onto_a_freed_name_takes_its_edits_along(laptop, phone, converge):
    laptop.save({"Work/Next.md": "- plant an orchard\n"}).sync()
    phone.sync()
    laptop.rename(PLAN, "Work/Old.md").rename("Work/Next.md", PLAN)
    phone.append(PLAN, "- buy twine").append("Work/Next.md", "- keep bees")
    converge()
    assert holders(laptop, "twine") == holders(laptop, "north bed") == ["Work/Old.md"]
    assert holders(laptop, "bees") == holders(laptop, "orchard") == [PLAN]


def test_a_private_edit_does_not_follow_lines_pasted_into_a_public_note(laptop, phone, converge):
    laptop.save({"Journal/Ideas.md": "- keep bees\n"}).sync()
    phone.sync()
    laptop.delete("Journal/Ideas.md").append(PLAN, "- keep bees")
    phone.append("Journal/Ideas.md", "- sell the house")
    converge()
    assert holders(laptop, "sell the house") == ["Journal/Ideas.md"]


def test_binaries_and_clashing_json_keep_both_copies(laptop, phone, converge):
    for device, mark in ((laptop, b"1"), (phone, b"2")):
        device.save({"Work/map.png": b"\0\0\0" + mark, "Work/a.json": b'{"a": %b}\n' % mark})
    converge()
    for pattern, form in (("map*.png", b"\0\0\0%d"), ("a*.json", b'{"a": %d}\n')):
        contents = sorted(file.read_bytes() for file in (laptop.root / "Work").glob(pattern))
        assert contents == [form % 1, form % 2]


@pytest.mark.parametrize(("key", "files"), [("y", 1), ("x", 2)])
def test_json_is_merged_unless_a_key_would_repeat(laptop, phone, converge, key, files):
    base = '{\n"a": 1,\n"b": 1,\n"c": 1\n}\n'
    laptop.save({"Work/a.json": base}).sync()
    phone.sync()
    laptop.save({"Work/a.json": base.replace('"a"', '"x": 2,\n"a"')})
    phone.save({"Work/a.json": base.replace('"c"', f'"{key}": 3,\n"c"')})
    converge()
    contents = [json.loads(file.read_bytes()) for file in (laptop.root / "Work").glob("a*.json")]
    assert len(contents) == files
    assert {value for data in contents for value in data.values()} == {1, 2, 3}


def test_generated_notes_are_picked_and_regenerated_before_the_push(laptop, phone, remote, git):
    view, versions = (
        "Views/Tasks.md",
        [with_generated_marker("- one\n"), with_generated_marker("- two\n")],
    )
    laptop.save({view: versions[0]}).append(PLAN, "- buy twine").sync()
    seen = []

    def regenerate(paths):
        seen.append((PLAN in paths, phone.read(view) in versions))
        phone.write(PLAN, "written after the merge")

    phone.save({view: versions[1]}).sync(after_merge=regenerate)
    assert seen == [(True, True)]
    assert "written after the merge" in git(remote, "show", f"HEAD:{PLAN}")


def test_settings_merge_by_key(laptop, phone, converge):
    laptop.append("vaultsync.yaml", "privacy:\n  private: [Diary]\nhot:\n  cap: 5000")
    phone.append("vaultsync.yaml", "privacy:\n  private: [Health]")
    converge()
    settings = load_settings(laptop.root)
    assert (set(settings.privacy.private), settings.hot.cap) == ({"Diary", "Health"}, 5000)


def test_a_file_against_a_folder_loses_neither(laptop, phone, converge):
    laptop.save({"Work/Shed/Tools.md": "- hoe\n"})
    phone.save({"Work/Shed": "a plain file\n"})
    converge()
    for device in (laptop, phone):
        assert device.read("Work/Shed/Tools.md") == "- hoe\n"
        assert [file.read_text() for file in device.root.glob("Work/Shed.*")] == ["a plain file\n"]


def test_a_folder_can_become_a_file(laptop, phone):
    laptop.delete(PLAN)
    (laptop.root / "Work").rmdir()
    laptop.save({"Work": "now a file\n"}).sync()
    assert phone.sync().received == ["Work", PLAN]
    assert phone.read("Work") == "now a file\n"


def test_names_that_differ_only_in_case_become_one_note(laptop, phone, converge):
    laptop.save({"Work/Shed.md": "- hoe\n"})
    phone.save({"Work/shed.md": "- rake\n"})
    converge()
    assert holders(phone, "- hoe") == holders(phone, "- rake") == ["Work/Shed.md"]


def test_criss_cross_merges_neither_double_nor_revive_lines(laptop, phone, converge):
    laptop.append(PLAN, "- buy twine").commit()
    phone.append(PLAN, "- oil the gate").commit()
    for device, other in ((laptop, phone), (phone, laptop)):
        device.git("fetch", "-q", str(other.root), "main")
    for device, kept in ((laptop, "- buy twine"), (phone, "- oil the gate")):
        device.git("merge", "-q", "-s", "ours", "--no-commit", "FETCH_HEAD")
        text = device.read(PLAN).replace(f"{kept}\n", "- buy twine\n- oil the gate\n")
        device.save({PLAN: text}).git("commit", "-qam", "merge")
        device.save({PLAN: text.replace(f"{kept}\n", "")})
    converge()
    assert len(phone.git("merge-base", "--all", "HEAD^1", "HEAD^2").split()) == 2
    assert [len(holders(laptop, x)) for x in ("north bed", "twine", "gate")] == [1, 0, 0]
