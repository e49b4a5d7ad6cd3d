import pytest

from vaultsync import VaultError

OLD = "2020-01-01: The zebra"
TABLE = "| a | b |\n|---|---|\n| zebra | 2 |\n"
PLACES = {
    "USER.md": (
        {"USER.md": f"# User\n\n- {OLD}\n\n## 2020-01-01\n\n{TABLE}\n```\nzebra\n```\n"},
        "",
    ),
    "tag": ({"MEMORY.md": f"- {OLD} #private\n  - zebra foal\n"}, ""),
    "child": ({"MEMORY.md": "- 2020-01-01: Pets\n  - zebra #private\n"}, ""),
    "section": ({"MEMORY.md": f"## Zebra #private\n\n- {OLD}\n\n{OLD} grazes.\n"}, ""),
    "lead-in": ({"MEMORY.md": f"Zebra things: #private\n- {OLD}\n"}, ""),
    "paragraph": ({"MEMORY.md": f"{OLD} is ill #private\n\n- 2020-01-02: The zebra rests\n"}, ""),
    "note": ({"MEMORY.md": f"---\nprivate: true\n---\n- {OLD}\n"}, ""),
    "page tag": ({"MEMORY.md": f"#private\n\n- {OLD}\n"}, ""),
    "now": ({"NOW.md": f"---\nprivate: true\n---\n- {OLD}\n"}, ""),
    "setting": ({"MEMORY.md": f"- {OLD}\n"}, "privacy:\n  private: [MEMORY.md]\n"),
    "unshared": ({"MEMORY.md": f"- {OLD}\n"}, "privacy:\n  shared_folders: [System]\n"),
}


@pytest.mark.parametrize("place", PLACES)
def test_moved_text_stays_private(hot_vault, place):
    files, settings = PLACES[place]
    long = {path: text.replace("zebra", "zebra" + " ." * 60) for path, text in files.items()}
    vault = hot_vault(long, cap=120, settings=settings)
    assert "zebra" not in repr(vault.hot.show("shared")).lower()
    assert vault.hot.tidy()
    assert any("/" in hit.path for hit in vault.search("zebra"))
    shared = [vault.search("zebra", audience="shared"), vault.history(audience="shared")]
    assert "zebra" not in repr([*shared, vault.hot.show("shared")]).lower()
    assert place == "child" or not any(entry.pointer for entry in vault.hot.entries("shared"))


def test_a_pointer_turns_public_with_the_first_public_entry(hot_vault, filler, read, on):
    vault = hot_vault({"USER.md": filler(10), "MEMORY.md": "# Memory\n"})
    vault.hot.tidy()
    assert "More in" in read(vault, "USER.md")
    vault.hot.add("A long story " + "." * 400)
    on("2031-06-01")
    vault.hot.tidy()
    assert [entry.path for entry in vault.hot.entries() if entry.pointer] == ["MEMORY.md"]


def test_a_pointer_does_not_name_a_private_note(hot_vault, filler):
    vault = hot_vault({"MEMORY.md": filler(10)}, settings="layout:\n  context: Personal/ivf.md\n")
    assert vault.hot.tidy()
    assert "ivf" in repr(vault.hot.show()) and "ivf" not in repr(vault.hot.show("shared"))


def test_a_misspelt_privacy_setting_makes_moves_private(hot_vault, filler, read):
    vault = hot_vault({"MEMORY.md": filler(10)}, settings="privcy:\n  private: [MEMORY.md]\n")
    assert len(vault.hot.tidy()) == read(vault, "context").count("#private") > 0
    assert "]] #private" in read(vault, "MEMORY.md")


def test_shared_sees_the_same_whatever_is_private(hot_vault, filler):
    public = "# Memory\n\n" + filler(3)
    private = "  - zebra #pinned #private\n\n## Zebra #private\n\n- The crate 01 zebra\n"
    bare = hot_vault({"MEMORY.md": public})
    full = hot_vault({"MEMORY.md": public + private, "USER.md": filler(7, "zebra")})

    def outcomes(vault):
        shown = vault.hot.show("shared")
        found = [
            shown.size,
            shown.files,
            shown.entries,
            shown.due,
            vault.hot.tidy(audience="shared"),
        ]
        for old in ("zebra", "crate", "USER.md:1", "MEMORY.md:10"):
            with pytest.raises(VaultError) as refusal:
                vault.hot.remove(old, audience="shared")
            found.append(str(refusal.value))
        return [*found, vault.hot.pin("crate 01", audience="shared")]

    assert outcomes(bare) == outcomes(full)


def test_shared_changes_nothing_private(hot_vault, filler, read):
    files = {
        "MEMORY.md": "- 2020-01-01: Pets\n  - zebra #private\n" + filler(4),
        "USER.md": filler(7),
    }
    vault = hot_vault(files)
    for call in (
        lambda: vault.hot.remove("Pets", audience="shared"),
        lambda: vault.hot.add("Tea", "user", audience="shared"),
    ):
        with pytest.raises(VaultError, match="may not change"):
            call()
    for call in (vault.hot.add, vault.remember):
        with pytest.raises(VaultError, match=r"^Hot memory has no room for this\D*$") as refusal:
            call("Never " + "ever " * 60, audience="shared")
        assert "USER" not in str(refusal.value)
    moved = vault.hot.add("The gate sticks in wet weather", audience="shared").moved
    assert moved and all("crate" in move.text and move.path == "MEMORY.md" for move in moved)
    assert read(vault, "USER.md") == files["USER.md"] and "zebra" in read(vault, "MEMORY.md")


def test_an_edit_uncovers_nothing(hot_vault):
    vault = hot_vault({"MEMORY.md": "Ill since May #private\n\n- 2030-01-01: Takes zebrazine\n"})
    with pytest.raises(VaultError, match="private only through an entry"):
        vault.hot.remove("Ill since")
    vault.hot.replace("Ill since", "Well again")
    assert vault.hot.entries("shared") == []
