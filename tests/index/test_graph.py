import pytest

from vaultsync.index.relations import inverse

NOTES = {
    "Gear/Rain Gauge 2.1.md": "# Setup\n",
    "Pump.md": "",
    "Sample.md": "",
    "Code.md": "Type `[[Sample]]` to link. See [[Pump]].\n\n```\n[[Sample]]\n```\n",
    "Links/heading.md": "[[Gear/Rain Gauge 2.1#Setup|the gauge]]",
    "Links/table.md": "| a |\n|---|\n| [[Gear/Rain Gauge 2.1#Setup\\|the gauge]] |\n",
    "Links/name.md": "[[rain gauge 2.1]]",
    "Links/markdown.md": "[gauge](Gear/Rain%20Gauge%202.1.md)",
    "Links/relative.md": "[gauge](<../Gear/Rain Gauge 2.1.md>)",
    "Links/embed.md": "![[Rain Gauge 2.1]]",
    "Links/front.md": '---\nmeasured_by: "[[Rain Gauge 2.1]]"\n---\n',
    "Loose.md": "![[photo.png]] [web](https://example.org) [[#Top]]\n\n[[Old/Well|the well]]\n",
    "Templates/Person.md": "---\ntype: person\n---\n[[{{name}}]]\n",
    "People/Ines.md": '---\nparent: "[[Maya]]"\nfriend: Nobody Noted\n---\n',
    "People/Maya.md": "---\ndaughter: Ines\n---\n- At work [owns: [[Atlas]]]\n\n[[Hetzner]]\n",
    "People/Tom.md": "",
    "People/Al.md": "",
    "Projects/Atlas.md": "uses:: [[Hetzner]]\n",
    "Services/Hetzner.md": "",
    "Concepts/x.md": "---\ntitle: 'a\"] --> b[<i>'\n---\n",
    "Daily/2031-03-04.md": "- [[Tom]] joined [colleague: [[Maya]]]\n",
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


def steps(relations):
    return [(step.relation, step.name) for step in relations]


def test_a_link_in_code_is_no_edge(vault):
    edges = vault.graph(notes=True).edges
    assert [edge.target for edge in edges if edge.source == "Code.md"] == ["Pump.md"]


def test_every_form_of_link_resolves(vault):
    linking = sorted(path for path in NOTES if path.startswith("Links/"))
    assert vault.entity("Rain Gauge 2.1").backlinks == linking


def test_only_a_link_to_a_missing_note_is_broken(vault):
    assert [vars(link) for link in vault.broken_links()] == [
        {"path": "Loose.md", "line": 3, "target": "Old/Well"}
    ]
    well = vault.entity("Well")
    assert (well.type, well.path, well.backlinks) == ("missing", None, ["Loose.md"])


@pytest.mark.parametrize(
    ("name", "relations"),
    [
        ("Ines", [("friend", "Nobody Noted"), ("parent", "Maya")]),
        ("Maya", [("colleague", "Tom"), ("daughter", "Ines"), ("owns", "Atlas")]),
        ("Tom", [("colleague", "Maya")]),
        ("Atlas", [("owner", "Maya"), ("uses", "Hetzner")]),
        ("Hetzner", [("used by", "Atlas")]),
        ("Rain Gauge 2.1", [("measured by of", "front")]),
    ],
)
def test_relations_read_from_both_ends(vault, name, relations):
    assert steps(vault.entity(name).relations) == relations


@pytest.mark.parametrize("relation", ["parent", "owns", "works on", "friend", "author", "part of"])
def test_turning_a_relation_twice_gives_it_back(relation):
    assert inverse(inverse(relation)) == relation


def test_the_path_between_two_entities(vault):
    assert steps(vault.path_between("Ines", "Atlas")) == [("parent", "Maya"), ("owns", "Atlas")]
    assert steps(vault.path_between("Hetzner", "Tom")) == [
        ("linked from", "Maya"),
        ("colleague", "Tom"),
    ]
    assert vault.path_between("Ines", "Al") is None
    assert vault.path_between("Al", "Al") == []


def test_the_export_holds_entities_or_what_is_around_one(vault):
    def names(**options):
        network = vault.graph(**options)
        ends = {end for edge in network.edges for end in (edge.source, edge.target)}
        assert ends <= {node.id for node in network.nodes}
        return {node.name for node in network.nodes}

    assert names() >= {"Ines", "Maya", "Tom", "Al", "Atlas", "Hetzner"}
    assert "Pump" in names(notes=True) - names()
    assert names(around="Atlas") == {"Atlas", "Maya", "Hetzner"}
    assert names(around="Atlas", depth=0) == {"Atlas"}
    assert "Ines" in names(around="Atlas", depth=2)


def test_mermaid(vault):
    assert vault.graph("Atlas").mermaid().split("\n") == [
        "flowchart LR",
        '  n0["Maya"]',
        '  n1["Atlas"]',
        '  n2["Hetzner"]',
        '  n0 -->|"owns"| n1',
        "  n0 --> n2",
        '  n1 -->|"uses"| n2',
    ]
    assert vault.graph("x").mermaid() == 'flowchart LR\n  n0["a#34;#93; --#62; b#91;#60;i#62;"]'
