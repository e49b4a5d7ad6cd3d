import pytest

pytestmark = pytest.mark.usefixtures("on_thursday")

VERSIONS = {
    "2031-03-03T12:00": "- The gate code is 1234\n- The key is under the pot\n",
    "2031-03-10T12:00": "- The gate code is 9876\n- The key is under the pot\n",
    "2031-03-18T12:00": "- The gate code is 9876\n",
}


@pytest.fixture
def vault(vault_of, git, save, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("VAULTSYNC_NOW", "2031-03-01T12:00")
        vault = vault_of({})
    for when, text in VERSIONS.items():
        save(vault.root, {"Home/House.md": text})
        git(vault.root, "add", ".")
        git(vault.root, "commit", "--no-verify", "-m", "Edit", when=when)
    return vault


def test_when_it_was_said_changed_or_removed_and_by_whom(cli, cli_json, vault):
    def revisions(*arguments):
        return [
            (revision["when"][:10], revision["action"])
            for revision in cli_json(vault, "history", *arguments)
        ]

    changed, added = ("2031-03-10", "changed"), ("2031-03-03", "added")
    removed = ("2031-03-18", "removed")
    assert revisions("when was the gate code changed?") == [changed, added]
    assert revisions("1234") == [changed, added]
    assert revisions("keys") == [removed, added]
    assert revisions('"code gate"') == []
    assert revisions("--since", "Monday") == revisions("what changed since Monday?") == [removed]
    assert revisions("gate", "--until", "9 March") == [added]
    assert revisions("--note", "house", "--limit", "2") == [removed, changed]
    head, *lines = cli(vault, "history", "gate", "--limit", "1").stdout.splitlines()
    assert head.startswith("2031-03-10 12:00  changed by Sam  Home/House.md:1")
    assert lines == ["  - The gate code is 1234", "  + The gate code is 9876"]
    cli(vault, "log", "Oiled the gate", env={"VAULTSYNC_ACTOR": "assistant"})
    assert cli_json(vault, "history", "oiled")[0]["actor"] == "assistant"


def test_what_a_note_said_on_a_date_or_in_a_commit(cli, cli_json, vault):
    first, second, _ = VERSIONS.values()
    assert cli(vault, "history", "--note", "House", "--on", "9 March").stdout == first
    version = cli_json(vault, "history", "--note", "House", "--on", "2031-03-10")
    assert cli(vault, "history", "--note", "House", "--on", version["commit"][:8]).stdout == second
    refusal = cli(vault, "history", "--note", "House", "--on", "2 March", code=1)
    assert "no committed version" in refusal.stderr


def test_restoring(cli, cli_json, vault, git):
    first, _, last = VERSIONS.values()
    file = vault.root / "Home/House.md"
    file.unlink()
    assert "Restored Home/House.md" in cli(vault, "history", "--note", "House", "--restore").stdout
    assert file.read_text() == last
    cli(vault, "history", "--note", "House", "--restore", "--on", "3 March")
    assert file.read_text() == git(vault.root, "show", "HEAD:Home/House.md") == first
    assert cli_json(vault, "search", "1234")[0]["path"] == "Home/House.md"


def test_conversations_are_left_out_unless_asked_for(cli, cli_json, vault, git, save):
    def commit(notes):
        save(vault.root, notes)
        git(vault.root, "add", "-A")
        git(vault.root, "commit", "--no-verify", "-m", "Edit")

    def paths(*arguments):
        return [revision["path"] for revision in cli_json(vault, "history", *arguments)]

    kept, imported = "Episodes/2031/Monday talk.md", "Imports/2030/Old talk.md"
    commit({kept: "- The heron came back\n"})
    commit({imported: "- A heron stood there\n", "Pond.md": "- No heron so far\n"})
    assert paths("heron") == paths("--limit", "1") == ["Pond.md"]
    assert sorted(paths("heron", "--episodes")) == [kept, imported, "Pond.md"]
    assert paths("--note", kept) == paths("--note", "Monday talk") == [kept]
    assert "--episodes" in cli(vault, "history", "came back").output

    # A note that moves in among them is as private as they are, and was not deleted.
    git(vault.root, "mv", "Pond.md", "Episodes/2031/Pond.md")
    git(vault.root, "rm", kept)
    commit({})
    vault.episodes.on()
    assert paths("heron", "--audience", "shared") == []
    assert vault.notes.deleted(episodes=False) == []
    assert [note.path for note in vault.notes.deleted()] == [kept]


def test_a_note_that_was_moved_out_of_them_keeps_its_earlier_history(cli_json, vault, git, save):
    kept = "- The pond is behind the barn\n- It froze in January\n- Ida brought skates\n"
    for notes in ({"Imports/Talk.md": f"{kept}- A heron came\n"}, {"Imports/Talk.md": kept}):
        save(vault.root, notes)
        vault.commit()
    for move in (("Imports/Talk.md", "Imports/Pond.md"), ("Imports/Pond.md", "Pond.md")):
        git(vault.root, "mv", *move)
        git(vault.root, "commit", "--no-verify", "-m", "Move")
    revisions = cli_json(vault, "history", "heron", "--note", "Pond", "--since", "2000-01-01")
    assert sorted(revision["action"] for revision in revisions) == ["added", "removed"]
    actions = [version.action for version in vault.notes.versions("Pond.md")]
    assert actions == ["renamed", "renamed", "changed", "added"]
