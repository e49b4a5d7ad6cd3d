import re

import pytest

from tests.vault_helpers import head, read, reported, retype
from vaultsync import VaultError


def names(nodes):
    return [node.name for node in nodes]


def test_a_project_under_two_areas_is_drawn_under_both(vault):
    vault.nodes.add("Tiling", areas="Refit", stands="Tiles are ordered")
    drawn = vault.nodes.map()
    assert drawn.tree.split("\n") == [
        "Health: Biopsy booked",
        "Home (room home): The boiler is serviced",
        "└── Refit (room kitchen)",
        "    └── Tiling: Tiles are ordered",
        "Money",
        "└── Refit (see above)",
    ]
    assert re.findall(r"n(\d) --> n(\d)", drawn.mermaid) == [("1", "3"), ("2", "3"), ("3", "4")]
    assert names(vault.nodes.map("Money").nodes) == ["Money", "Refit", "Tiling"]
    assert names(vault.nodes.list(room="kitchen")) == ["Home", "Money", "Refit", "Tiling"]


def test_a_cycle_is_refused(vault):
    vault.nodes.add("Tiling", areas="Refit")
    before = head(vault)
    with pytest.raises(VaultError, match="Home > Refit > Tiling"):
        vault.nodes.link("Home", "Tiling")
    with pytest.raises(VaultError, match="under itself"):
        vault.nodes.link("Home", "home")
    assert head(vault) == before


def test_a_cycle_through_a_private_node_is_refused_without_naming_it(vault):
    vault.nodes.link("Health", "Refit")
    vault.nodes.add("Gym")
    vault.nodes.link("Gym", "Health")
    with pytest.raises(VaultError, match="cycle") as refusal:
        vault.nodes.link("Home", "Gym", room="family")
    assert "Health" not in str(refusal.value)


def test_a_cycle_made_by_hand_is_reported_and_stops_nothing(vault):
    retype(vault, "Areas/Home.md", "room: home", 'room: home\nareas: "[[Projects/Refit]]"')
    assert [(finding.rule, finding.path) for finding in vault.check()] == [
        ("nodes", "Areas/Home.md")
    ]
    assert reported(vault, "nodes") == ["Areas/Home.md"]
    assert "Home" in vault.nodes.map().tree
    assert vault.run("today").changes
    vault.nodes.unlink("Home", "Refit")
    assert reported(vault, "nodes") == []


def test_archiving_keeps_the_note_and_its_tasks(vault):
    before, task = read(vault, "Projects/Refit.md"), vault.tasks.add("Order tiles", node="Refit")
    vault.nodes.archive("Refit")
    assert "Refit" not in vault.nodes.map().tree
    assert "Refit (room kitchen, archived)" in vault.nodes.map(archived=True).tree
    assert [task.id for task in vault.nodes.show("Refit").tasks] == [task.id]
    vault.nodes.unarchive("Refit")
    assert read(vault, "Projects/Refit.md") == before


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.rstrip().encode("utf-16"),
    ],
    ids=["clean", "windows", "utf-16"],
)
def test_a_hand_made_node_changes_only_where_asked(vault, save, saved):
    text = "---\nAreas:\n  - Home # mostly\n  - Money\nStands: Bare # as of May\n---\nCafé notes.\n"
    save(vault.root, {"Projects/Shed.md": saved(text)})
    vault.nodes.set("shed", stands="Roofed")
    assert vault.nodes.unlink("shed", "Money").parents == ("Areas/Home.md",)
    after = text.replace("Bare", "Roofed").replace("  - Money\n", "")
    assert (vault.root / "Projects/Shed.md").read_bytes() == saved(after)


def test_only_the_front_page_of_a_projects_folder_is_a_node(vault, save):
    save(vault.root, {"Projects/Atlas/index.md": "Maps.\n", "Projects/Atlas/Ideas.md": "Many.\n"})
    assert names(vault.nodes.list("project")) == ["Atlas", "Refit"]


def test_a_broken_node_is_kept_private_and_left_alone(vault, save):
    text = "---\nstands: Kiln: second firing\n---\n"
    save(vault.root, {"Areas/Pottery.md": text})
    assert "Pottery" not in vault.nodes.map(audience="shared").tree
    with pytest.raises(VaultError, match="frontmatter"):
        vault.nodes.set("Pottery", stands="Glazed")
    assert read(vault, "Areas/Pottery.md") == text


@pytest.mark.parametrize(
    "name", ['A"] --> x["B', "../../up", "${os.exit()}", "[[Home]] #1", "Node.js", "index", "菜园"]
)
def test_a_name_stays_a_name(vault, name):
    node = vault.nodes.add(name, "area")
    assert re.fullmatch(r"Areas/[^/]+\.md", node.path)
    assert "${" not in read(vault, node.path)
    child = vault.nodes.add("Child", areas=[node.path])
    assert child.parents == (node.path,)
    lines = vault.nodes.map(node.path).mermaid.split("\n")
    assert len(lines) == 4
    assert re.fullmatch(r'  n0\["[^"\[\]<>$`]+"\]', lines[1])
    assert vault.nodes.unlink("Child", node.path).parents == ()


def test_the_shared_audience_gets_nothing_of_a_private_node(vault):
    vault.nodes.add("Physio", areas="Health")
    vault.nodes.link("Refit", "Health")
    vault.nodes.set("Money", stands="Overdrawn #private")
    vault.tasks.add("Pawn the watch", node="Money", private=True)
    seen = repr([vault.nodes.map(room="family"), vault.nodes.show("Money", room="family")])
    assert "Refit" in seen
    assert not re.search("Health|Biopsy|Physio|Overdrawn|Pawn", seen)
    with pytest.raises(VaultError, match="no area or project") as refusal:
        vault.nodes.show("Healt", room="family")
    assert "Health" not in str(refusal.value)


def test_what_lies_under_a_node_becomes_private_with_it(vault):
    vault.nodes.add("Clinic")
    vault.nodes.add("Errands")
    vault.nodes.add("Quinoa knee", areas=["Clinic"])
    vault.nodes.add("Parking", areas=["Clinic", "Errands"])
    vault.tasks.add("Quinoa scan", node="Quinoa knee")
    vault.tasks.add("Quinoa permit", node="Parking")
    vault.drafts.add("Quinoa letter", "Dear doctor", node="Clinic")
    vault.decisions.add("Quinoa now?", ["Yes", "No"], node="Clinic")

    def found():
        return {hit.path for hit in vault.search("quinoa", limit=50, audience="shared")}

    assert len(found()) == 5
    vault.nodes.set("Clinic", private=True)
    assert found() == {vault.tasks.list(node="Parking")[0].path}


def test_the_shared_audience_cannot_replace_a_private_line(vault):
    vault.nodes.set("Money", stands="Overdrawn #private")
    with pytest.raises(VaultError):
        vault.nodes.set("Money", stands="Fine", room="family")
    assert "Overdrawn" in read(vault, "Areas/Money.md")


@pytest.mark.parametrize(
    ("name", "details", "cause"),
    [
        ("home", {}, "has that name already"),
        (" ?! ", {}, "cannot name a node"),
        ("Shed", {"areas": "Hone"}, "Home"),
        ("Shed", {"brief": "hourly"}, "daily, weekly"),
        ("Shed", {"tended_by": "a/b"}, "A room cannot be called"),
        ("Shed", {"private": True, "room": "family"}, "cannot write what is private"),
    ],
)
def test_a_bad_node_is_refused(vault, name, details, cause):
    before = head(vault)
    with pytest.raises(VaultError, match=cause):
        vault.nodes.add(name, **details)
    assert head(vault) == before
