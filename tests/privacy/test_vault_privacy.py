"""The shared audience gets the answers of a vault in which nothing private was ever written."""

from dataclasses import replace

import pytest

from vaultsync import VaultError

pytestmark = pytest.mark.usefixtures("on_thursday")

PUBLIC = {
    "People/Maya.md": "---\nowns: Atlas\n---\n- Runs IT\n",
    "People/Tom.md": "Fixes boilers.\n",
    "Projects/Atlas.md": "Billing. See [[Nowhere]].\n",
    "PROJECTS.md": "## Kiln\n- Bricks\n",
    "Daily/2031-03-18.md": "- [[Maya]] came back from the clinic #health\n",
}
SECRET = "quince at the clinic with [[Maya]] and [[Tom]], see [[Quince plan]] #health"
PRIVATE_LINES = {
    "People/Maya.md": f"- Her {SECRET} #private\n  - More quince [friend: [[Tom]]]\n",
    "PROJECTS.md": f"## Quince jam #private\n- {SECRET}\n",
    "Daily/2031-03-18.md": f"- {SECRET} #private\n",
}
PRIVATE_NOTES = {
    "Journal/2031-03-18.md": f"- 2031-03-18: Quincy: {SECRET}\n" * 3,
    "Personal/Health/Quince.md": SECRET,
    "USER.md": SECRET,
    "Work/Pay/Quince.md": SECRET,
    "People/Quince Roe.md": f"---\nprivate: true\nfriend: [Maya, Tom]\n---\n{SECRET}\n",
    "Quince broken.md": f"---\ntitle: a: b\n---\n{SECRET}\n",
    "Quince binary.md": "\0" * 50,
}
READS = {
    "search": lambda vault, who: vault.search("Maya at the clinic", 50, who),
    "search by meaning": lambda vault, who: vault.search("hospital", 50, who),
    "search by title": lambda vault, who: vault.search("Quince Roe", 50, who),
    "search by phrase": lambda vault, who: vault.search('"quince at"', 50, who),
    "search by tag": lambda vault, who: vault.search("", 50, who, tag="health"),
    "search by folder": lambda vault, who: vault.search("", 50, who, folder="Journal"),
    "search by date": lambda vault, who: vault.search("", 50, who, date="March"),
    "search by entity": lambda vault, who: vault.search("", 50, who, entity="Tom"),
    "recall": lambda vault, who: vault.recall("did Maya and Quincy bring quince?", who),
    "entity": lambda vault, who: vault.entity("Maya", who),
    "private entity": lambda vault, who: vault.entity("Quince Roe", who),
    "privately linked name": lambda vault, who: vault.entity("Quince plan", who),
    "entity suggestion": lambda vault, who: vault.entity("Quince Row", who),
    "entities": lambda vault, who: vault.entities(audience=who),
    "graph": lambda vault, who: vault.graph(notes=True, audience=who),
    "path": lambda vault, who: vault.path_between("Maya", "Tom", who),
    "broken links": lambda vault, who: vault.broken_links(who),
    "history": lambda vault, who: [
        (hit.path, hit.text) for hit in vault.history("clinic", limit=50, audience=who)
    ],
    "history suggestion": lambda vault, who: vault.history(note="People/Quince Row", audience=who),
    "note on a date": lambda vault, who: vault.note_at("Quince Roe", "today", who),
    "status": lambda vault, who: replace(vault.status(who), root=None, commit=None),
}


@pytest.fixture(scope="module")
def vaults(lasting_vault_of):
    mixed = {path: text + PRIVATE_LINES.get(path, "") for path, text in PUBLIC.items()}
    settings = "privacy: {private: [Work/Pay]}"
    return lasting_vault_of(PUBLIC, settings), lasting_vault_of(mixed | PRIVATE_NOTES, settings)


def answer(read, vault, audience):
    try:
        return READS[read](vault, audience)
    except VaultError as error:
        return str(error)


@pytest.mark.parametrize("read", READS)
def test_no_read_tells_of_anything_private(vaults, read):
    public, mixed = vaults
    expected = answer(read, public, "shared")
    assert answer(read, mixed, "owner") != expected
    assert answer(read, mixed, "shared") == expected


def test_an_old_version_is_given_without_its_private_lines(vaults):
    text = vaults[1].note_at("Maya", "today", "shared").text
    assert "Runs IT" in text
    assert "quince" not in text


@pytest.fixture
def with_a_person_made_private(vault_of, save):
    vault = vault_of({})
    vault.add_entity("Al")
    path = vault.add_entity("Abe Roe").path
    assert "Roe" in repr(vault.search("people", audience="shared"))
    save(vault.root, {path: "---\nprivate: true\n---\n"})
    vault.index()
    return vault


def test_the_past_of_the_people_index_names_no_private_person(with_a_person_made_private):
    assert "Roe" not in repr(with_a_person_made_private.history(audience="shared"))


def test_the_people_index_names_no_private_person(with_a_person_made_private):
    vault = with_a_person_made_private
    for query in ("Roe", "People", "index"):
        assert "Roe" not in repr(vault.search(query, audience="shared"))
    listed = vault.search("", audience="shared", folder="People/index.md")
    assert [hit.text for hit in listed] == ["[[People/Al|Al]]"]


def test_shared_changes_nothing_private(vault_of, git):
    vault = vault_of(PUBLIC | PRIVATE_NOTES, "layout: {daily: Journal}")
    head = git(vault.root, "rev-parse", "HEAD")
    for write in (
        lambda: vault.log("Swam", audience="shared"),
        lambda: vault.add_entity("Quince Roe", about="Hello", audience="shared"),
        lambda: vault.link_entities("Maya", "friend", "Quince Roe", audience="shared"),
        lambda: vault.restore("Tom", "today", audience="shared"),
    ):
        with pytest.raises(VaultError):
            write()
    assert git(vault.root, "rev-parse", "HEAD") == head
    assert git(vault.root, "status", "--porcelain") == ""


def test_shared_can_be_narrowed_to_folders(vault_of):
    vault = vault_of(PUBLIC, "privacy: {shared_folders: [People]}")
    assert [entity.name for entity in vault.entities(audience="shared")] == ["Maya", "Tom"]
    assert vault.search("billing", audience="shared") == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("privacy:\n  privat: [People]", "nothing is shared"),
        ("private: [People]", "nothing is shared"),
        ("privcy:\n  private: [People]", "nothing is shared"),
        ("shared_folders: [Work]", "nothing is shared"),
        ("privacy:\n  shared_folders:", r"\[\] to share nothing"),
        ("privacy:\n  private: [Peo*]", "no wildcard"),
        ("privacy:\n  private: People, Work", "a list"),
        ("privacy:\n  private: [/People]", "relative path"),
        ("privacy: [", "Not valid YAML"),
        ("format: 3", "Upgrade"),
    ],
)
def test_a_privacy_setting_that_is_not_understood_shares_nothing(vault_of, save, settings, words):
    vault = vault_of({"People/Tom.md": "Fixes boilers.\n"})
    assert vault.search("boilers", audience="shared")
    save(vault.root, {"vaultsync.yaml": settings})
    for read in READS.keys() - {"status"}:
        with pytest.raises(VaultError, match=words):
            READS[read](vault, "shared")
    status = vault.status("shared")
    assert (status.notes, status.problems[0].path) == (0, "vaultsync.yaml")
