import pytest

DIALOGUE = "".join(
    f"- 2031-03-0{day}: Priya: hello\n- 2031-03-0{day}: Fixed: it\n" for day in "123"
)
NOTES = {
    "People/index.md": "# People\n",
    "People/Al.md": "---\naliases: [Alfie]\n---\n",
    "People/Family/Zoë Park.md": "",
    "People/Sam Reed.md": "",
    "People/Sam Hill.md": "",
    "People/Will.md": "",
    "People/王伟.md": "",
    "Notes/Ursula.md": '---\ncategories: ["[[People]]"]\n---\n',
    "Notes/Pension.md": "---\ntype: account\n---\n",
    "Projects/Atlas/index.md": "",
    "Projects/Atlas/Budget.md": "",
    "Projects/Home.md": "",
    "Services/Hetzner.md": "",
    "Concepts/C++.md": "",
    "Concepts/C#.md": "",
    "Templates/Person.md": "---\ntype: person\n---\n",
    "Chat.md": DIALOGUE + "- 2031-03-04: Omar: only once\n",
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("person", ["Al", "Priya", "Sam Hill", "Sam Reed", "Ursula", "Will", "Zoë Park", "王伟"]),
        ("project", ["Atlas", "Home"]),
        ("account", ["Pension"]),
        ("service", ["Hetzner"]),
        ("concept", ["C#", "C++"]),
    ],
)
def test_entities_are_known_by_folder_frontmatter_or_speech(vault, kind, names):
    assert [entity.name for entity in vault.entities(kind)] == names


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("is Al coming?", ["Al"]),
        ("Al's bees and alfie's honey", ["Al"]),
        ("I also went to the Alps", []),
        ("see https://example.org/al/atlas", []),
        ("ask zoe about atlas", ["Zoë Park", "Atlas"]),
        ("ask Sam", []),
        ("ask Sam Hill", ["Sam Hill"]),
        ("it will do. Will you?", []),
        ("ask Will", ["Will"]),
        ("going home", []),
        ("the budget for Home", ["Home"]),
        ("plan C", []),
        ("rewrite it in C++", ["C++"]),
        ("or in c#?", ["C#"]),
        ("和王伟吃饭", ["王伟"]),
    ],
)
def test_names_are_found_on_word_boundaries(vault, message, names):
    assert [entity.name for entity in vault.recall(message).entities] == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# Things in hand\n## Kiln\n### Notes\n## Shed\n", ["Kiln", "Shed"]),
        ("# Kiln\n## Notes\n# Shed\n", ["Kiln", "Shed"]),
        ("# Kiln\n- bricks\n", ["Kiln"]),
        ("# Projects\n", []),
        ("## Active\n### Kiln\n#### Notes\n## On hold\n### Shed\n", ["Kiln", "Shed"]),
        ("## 1. **Kiln** #clay\n## 🔨 [[Shed]]\n## 3D printer\n", ["3D printer", "Kiln", "Shed"]),
        ("## Kiln\n```\n## Shed\n```\n", ["Kiln"]),
    ],
)
def test_headings_of_the_project_list_are_projects(vault_of, text, names):
    assert [entity.name for entity in vault_of({"PROJECTS.md": text}).entities("project")] == names


def test_a_listed_project_keeps_its_section_when_it_gets_a_note(vault_of):
    listing = (
        "## Kiln (paused)\n- 2031-03-01: Bricks came [owner: [[Al]]]\n## Shed\n- 2031-03-02: x"
    )
    linking = "[[PROJECTS#Kiln (paused)]]\n"
    vault = vault_of({"PROJECTS.md": listing, "People/Al.md": "", "Plans.md": linking})
    before = vault.entity("Kiln")
    assert [(event.path, event.line) for event in before.events] == [("PROJECTS.md", 2)]
    assert [(step.relation, step.name) for step in before.relations] == [("owner", "Al")]
    assert before.backlinks == ["Plans.md"]
    assert vault.add_entity("Kiln", aliases="Oven").path == "Projects/Kiln.md"
    after = vault.entity("Oven")
    assert (after.events, after.relations) == (before.events, before.relations)
    assert after.backlinks == before.backlinks
    assert [entity.name for entity in vault.entities("project")] == ["Kiln", "Shed"]
