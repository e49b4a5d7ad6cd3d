import pytest

from tests.vault_helpers import head, is_committed, read
from vaultsync import VaultError


def text_of(vault, path):
    return (vault.root / path).read_bytes().decode()


def relations(vault, name, audience="owner"):
    return [(step.relation, step.name) for step in vault.entity(name, audience).relations]


def test_adding_writes_a_note_once(vault_of):
    vault = vault_of({})
    first = vault.add_entity("Maya Chen", aliases='["Mimi", "mimi", "MC"]', about="Runs IT")
    assert text_of(vault, first.path) == (
        "---\ntype: person\naliases:\n  - Mimi\n  - MC\n---\n# Maya Chen\n\n- Runs IT\n"
    )
    again = vault.add_entity("MC", aliases=["Mimi"], about="Runs IT")
    assert (first.path, again.path, again.changed) == ("People/Maya Chen.md", first.path, False)
    assert vault.add_entity("Hetzner", "service").path == "Services/Hetzner.md"
    assert is_committed(vault)


def test_an_existing_note_keeps_its_bytes(vault_of):
    before = "\ufeff---\r\nat: 12:30 # lunch\r\naliases: [Mimi]\r\n---\r\nRuns IT.\r\n"
    vault = vault_of({"People/Maya.md": before, "People/Ines.md": ""})
    vault.add_entity("Maya", aliases="MC")
    vault.link_entities("Maya", "child", "Ines")
    added = 'MC]\r\nchild:\r\n  - "[[People/Ines|Ines]]"'
    assert text_of(vault, "People/Maya.md") == before.replace("Mimi]", f"Mimi, {added}")


def test_any_name_stays_a_name_and_can_be_linked(vault_of):
    vault = vault_of({"People/Al.md": ""})
    names = [
        "../../Up",
        "AC/DC",
        "C#",
        "C++",
        "Node.js",
        "a: b",
        "${x} [y]",
        "No",
        "index",
        "é" * 150,
    ]
    for name in names:
        written = vault.add_entity(name, "concept", aliases=[f"{name} too"])
        assert written.path.startswith("Concepts/")
        assert written.path.count("/") == 1
        assert "${" not in read(vault, written.path)
        vault.link_entities("Al", "studies", name)
        assert relations(vault, f"{name} too") == [("studies of", "Al")]
    assert sorted(entity.name for entity in vault.entities("concept")) == sorted(names)
    assert vault.broken_links() == []
    assert vault.status().problems == []


def test_a_relation_is_written_once_and_read_from_both_ends(vault_of):
    vault = vault_of({"People/Ines.md": "", "People/Maya.md": "", "PROJECTS.md": "## Kiln\n"})
    assert vault.link_entities("Ines", "parent", "Maya").path == "People/Ines.md"
    assert not vault.link_entities("Maya", "child", "Ines").changed
    assert vault.link_entities("Kiln", "worked_on_by", "Maya").path == "People/Maya.md"
    assert relations(vault, "Ines") == [("parent", "Maya")]
    assert relations(vault, "Maya") == [("child", "Ines"), ("works on", "Kiln")]
    assert relations(vault, "Kiln") == [("worked on by", "Maya")]


def test_a_relation_to_a_private_note_is_written_in_that_note(vault_of):
    hidden = "---\nprivate: true\n---\n"
    vault = vault_of({"People/Al.md": "", "People/Roe.md": hidden, "Personal/Loan.md": ""})
    vault.link_entities("Al", "friend", "Roe")
    vault.link_entities("Al", "owns", "Loan")
    assert relations(vault, "Al") == [("friend", "Roe"), ("owns", "Loan")]
    assert text_of(vault, "People/Al.md") == ""


def test_refusals_change_nothing(vault_of):
    vault = vault_of({"People/Al.md": "", "People/Bo.md": "---\na: b: c\n---\n"})
    before = head(vault)
    for call, words in [
        (lambda: vault.add_entity("???"), "cannot be a name"),
        (lambda: vault.add_entity("Rex", "dog"), "no type 'dog'"),
        (lambda: vault.add_entity("Bo", aliases="B"), "frontmatter is broken"),
        (lambda: vault.link_entities("Al", "friend", "Cy"), "called 'Cy'"),
        (lambda: vault.link_entities("Al", "friend", "al"), "the same"),
        (lambda: vault.link_entities("Al", "private", "Bo"), "cannot name a relation"),
        (lambda: vault.link_entities("Al", "a: b", "Bo"), "cannot name a relation"),
    ]:
        with pytest.raises(VaultError, match=words):
            call()
    assert head(vault) == before
    assert is_committed(vault)


def test_the_people_index_is_kept_current_around_a_persons_own_lines(vault_of):
    own = "# Who\n\nAsk [[Zed]] first.\n\n"
    vault = vault_of(
        {
            "People/index.md": own + "- [[People/Gone|Gone]]\n- [[People/Tom Berg|Tom Berg]]\n",
            "People/Tom Berg.md": "",
            "People/Zed.md": "",
            "People/By Hand.md": "",
            "People/Roe.md": "---\nprivate: true\n---\n",
        }
    )
    vault.add_entity("Tom")
    listed = "".join(f"- [[People/{name}|{name}]]\n" for name in ("By Hand", "Tom", "Tom Berg"))
    assert text_of(vault, "People/index.md") == own + listed


def test_a_people_index_that_is_not_shared_lists_everyone(vault_of):
    vault = vault_of({"People/Al.md": ""}, "privacy: {shared_folders: [Work]}")
    vault.add_entity("Bo")
    assert (
        text_of(vault, "People/index.md") == "# People\n\n- [[People/Al|Al]]\n- [[People/Bo|Bo]]\n"
    )
