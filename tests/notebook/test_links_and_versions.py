import pytest

from vaultsync import MissingError
from vaultsync.notebook.note_links import LinkTarget

GAUGE = "Gear/Rain Gauge 2.1.md"
FILES = {
    GAUGE: "# Gauge\n\n## Set up\n\n- Level it ^level\n\n## Cost #private\n",
    "Guides/Rain.md": "See [[rain gauge 2.1#Set up]].\n\n![[gauge.png]]\n\n- [[Nowhere]]\n"
    "- [[Rain Gauge 2.1]] was dear ![[bill.pdf]] #private\n",
    "Journal/Day.md": "Emptied [[Rain Gauge 2.1]]\n",
    "Files/gauge.png": b"\x89PNG\0",
    "Files/bill.pdf": b"%PDF",
    "Files/page.html": "<script></script>",
    "Files/run.sh": "true",
}


@pytest.fixture(scope="module")
def notes(lasting_vault_of):
    return lasting_vault_of(FILES, "model: none").notes


def test_links_resolve_in_every_form(notes):
    heading = LinkTarget(GAUGE, "note", "Set up", 3)
    assert notes.resolve("[[Gear/Rain Gauge 2.1#Set up|the gauge]]") == heading
    assert notes.resolve("#set-up", GAUGE) == heading
    address = "../Gear/Rain%20Gauge%202.1.md#Set%20up"
    assert notes.resolve(address, "Guides/Rain.md", markdown=True) == heading
    assert notes.resolve("![[Rain Gauge 2.1#^level]]") == LinkTarget(GAUGE, "note", None, 5)
    assert notes.resolve("![[gauge.png]]") == LinkTarget("Files/gauge.png", "attachment")
    for nowhere in ("javascript:alert(1)", "../../etc/passwd", "vaultsync.yaml", "//host/a.png"):
        assert notes.resolve(nowhere, GAUGE, markdown=True) is None


def test_what_is_private_does_not_resolve(notes):
    assert notes.resolve("Day", audience="shared") is None
    assert notes.resolve("bill.pdf", audience="shared") is None
    assert notes.resolve("Rain Gauge 2.1#Cost", audience="shared") == LinkTarget(GAUGE, "note")


def test_links_and_backlinks(notes):
    links = notes.links("Guides/Rain.md", audience="shared")
    assert [link.target and link.target.path for link in links] == [GAUGE, "Files/gauge.png", None]
    places = [(link.path, link.line) for link in notes.backlinks(GAUGE)]
    assert places == [("Guides/Rain.md", 1), ("Guides/Rain.md", 6), ("Journal/Day.md", 1)]
    [shared] = notes.backlinks(GAUGE, audience="shared")
    assert shared.text == "See [[rain gauge 2.1#Set up]]."


def test_attachments(notes):
    picture = notes.attachment("Files/gauge.png", audience="shared")
    assert (picture.media_type, picture.data) == ("image/png", b"\x89PNG\0")
    assert notes.attachment("Files/bill.pdf").media_type == "application/pdf"
    assert notes.attachment("Files/page.html").media_type == "application/octet-stream"
    for path, audience in [("Files/bill.pdf", "shared"), ("Files/run.sh", "owner")]:
        with pytest.raises(MissingError):
            notes.attachment(path, audience=audience)


def test_linking_to_a_private_attachment_does_not_share_it(keyword_vault_of):
    vault = keyword_vault_of(FILES)
    vault.notes.append(GAUGE, "![[bill.pdf]]", audience="shared")
    with pytest.raises(MissingError):
        vault.notes.attachment("Files/bill.pdf", audience="shared")


def test_versions_follow_a_rename_and_hide_what_is_private(keyword_vault_of, git):
    vault = keyword_vault_of({"Guides/Old.md": "- one\n- two\n- three\n"})
    git(vault.root, "mv", "Guides/Old.md", "Guides/New.md")
    git(vault.root, "commit", "--no-verify", "-m", "Rename")
    vault.notes.append("Guides/New.md", "- four")
    vault.notes.append("Guides/New.md", "- hush #private")
    found = vault.notes.versions("Guides/New.md")
    assert [version.action for version in found] == ["changed", "changed", "renamed", "added"]
    assert found[0].diff.endswith("\n+- hush #private")
    shared = vault.notes.versions("Guides/New.md", audience="shared")
    assert [version.commit for version in shared] == [version.commit for version in found[1:]]
    assert shared[0].diff.endswith("\n+- four") and "hush" not in repr(shared)
