"""Vaults as other editors keep them."""

import pytest

NO_MODEL = "model: none"
LOGSEQ = {
    "pages/shed___roof%3F.md": "- Felt\n",
    "pages/Olga Finch.md": "alias:: Gaffer, [[The Boss]]\n\n- Runs the allotments\n",
    "journals/2031_03_02.md": "- Asked [[gaffer]] or [[The Boss]] about [[shed/roof?]]\n",
}
DENDRON = {
    "shed.roof.md": "## Felt\n",
    "shed.md": "See [[the roof|shed.roof#felt]], or [[here|dendron://notes/shed.roof]].\n",
}


@pytest.mark.parametrize(
    ("files", "marker", "source", "targets"),
    [
        (LOGSEQ, "logseq/config.edn", "journals/2031_03_02.md", list(LOGSEQ)[:2]),
        (DENDRON, "dendron.yml", "shed.md", ["shed.roof.md"]),
    ],
)
def test_an_editors_links_resolve_in_its_vaults(vault_of, save, files, marker, source, targets):
    vault = vault_of(files, NO_MODEL)
    assert any(link.target is None for link in vault.notes.links(source))
    save(vault.root, {marker: "{}"})
    vault.refresh()
    assert {link.target.path for link in vault.notes.links(source)} == set(targets)
    assert not vault.broken_links()
    for target in targets:
        assert [link.path for link in vault.notes.backlinks(target)] == [source]
        assert len(vault.overview.around(target).neighbours) == 1


def test_an_editors_own_pages_are_not_recalled(vault_of):
    line = "The reading list widget shows unread novels"
    files = {
        "Library/Std/Lists.md": f"---\ntags: meta\n---\n{line} first.\n",
        "Library/Me/Page.md": f"#meta/template/page\n\n{line} second.\n",
        "logseq/bak/pages/Novels/1.md": f"{line} third.\n",
        "Library/Novels.md": f"{line} last.\n",
    }
    recalled = vault_of(files).recall("what does the reading list widget show?")
    assert [hit.path for hit in recalled.memories] == ["Library/Novels.md"]


def test_markdown_is_a_note_by_either_ending(vault_of):
    files = {
        "Home/Well.markdown": "- The well is chlorinated yearly\n- The well cost a lot #private\n",
        "Home/Diary.markdown": "The well scares me\n",
        "Home/Garden.md": "See [[Well]]\n",
    }
    vault = vault_of(files, f"{NO_MODEL}\nprivacy: {{private: [Home/Diary]}}")
    assert vault.notes.resolve("Well").path == "Home/Well.markdown"
    assert not any(w in h.text for h in vault.search("well", 9, "shared") for w in ("cost", "me"))
    vault.forget("chlorinated yearly")
    assert "chlorinated" not in (vault.root / "Home/Well.markdown").read_text()


def test_silverbullet_may_come_after_the_vault(vault_of, save, git):
    vault = vault_of({"Home/Well.md": "Deep\n"}, NO_MODEL)
    save(vault.root, {"Seeds.md": "Order beans\n"})
    assert [finding.rule for finding in vault.check()] == ["filing"]
    save(vault.root, {".silverbullet.auth.json": "{}"})
    assert not vault.check()
    git(vault.root, "add", "Seeds.md")
    git(vault.root, "commit", "-m", "Add a page")
    assert not [problem for problem in vault.status().problems if problem.kind == "filing"]


def test_the_journals_fields_are_neither_quotes_nor_memories(vault_of, on_thursday):
    vault = vault_of({}, NO_MODEL)
    vault.journal.add("Planted the leeks")
    vault.notes.replace("Home/Leeks.md", "---\ndate: 2031-03-20\n---\nRows\n", version=None)
    assert "date:" not in vault.recall("what did I do today?").text.split("Leeks")[0]


@pytest.mark.parametrize(
    "files",
    [{".obsidian/app.json": "{}", "index.md": "[[A/One]] [[A/Two]]"}, {"index.md": "[[One]]"}],
    ids=["Obsidian's folder", "short links by habit"],
)
def test_an_index_page_alone_does_not_make_links_absolute(vault_of, files):
    notes = {"A/One.md": "[[Three]]", "A/Two.md": "Hi", "A/Three.md": "Hi"}
    vault = vault_of(notes | files, "model: none")
    assert vault.notes.resolve("Three", "A/One.md").path == "A/Three.md"
