import pytest

from vaultsync import VaultError

NOTES = {
    "People/Maya Chen.md": "---\naliases: [Mimi]\n---\nRuns IT.\n\n- 2030-01-05: Moved to Porto\n",
    "People/index.md": "- [[People/Maya Chen|Maya Chen]]\n",
    "People/Mercury.md": "",
    "Projects/Mercury.md": "",
    "Daily/2031-03-04.md": "- Lunch with [[Maya Chen|her]]\n- Read about the Mayans\n",
    "Daily/2031-02-01.md": "- Mimi's birthday\n",
    "Ideas.md": "Ask [[Maya Chen]] about kites.\n",
    "Books/Kites.md": '---\nauthor:\n  - "[[Maya Chen]]"\n---\n',
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


@pytest.mark.parametrize(
    "name", ["Maya Chen", "maya", " Mimi ", "[[Maya Chen|M]]", "People/Maya Chen.md"]
)
def test_an_entity_is_found_by_any_of_its_names(vault, name):
    entity = vault.entity(name)
    assert (entity.name, entity.type, entity.aliases) == ("Maya Chen", "person", ["Mimi"])


def test_backlinks_relations_and_a_timeline_with_unlinked_mentions(vault):
    maya = vault.entity("Maya")
    assert maya.backlinks == ["Books/Kites.md", "Daily/2031-03-04.md", "Ideas.md"]
    assert [(step.relation, step.path, step.line) for step in maya.relations] == [
        ("author of", "Books/Kites.md", 2)
    ]
    assert [(str(event.date), event.path, event.line, event.linked) for event in maya.events] == [
        ("2030-01-05", "People/Maya Chen.md", 6, True),
        ("2031-02-01", "Daily/2031-02-01.md", 1, False),
        ("2031-03-04", "Daily/2031-03-04.md", 1, True),
    ]


def test_an_unclear_name_is_refused_with_the_choices(vault):
    with pytest.raises(VaultError, match=r"People/Mercury\.md, Projects/Mercury\.md"):
        vault.entity("Mercury")
    assert vault.entity("Projects/Mercury").type == "project"
    with pytest.raises(VaultError, match="Did you mean 'Maya Chen'"):
        vault.entity("Maia Chen")
    with pytest.raises(VaultError, match="Did you mean 'project'"):
        vault.entities("projects")
