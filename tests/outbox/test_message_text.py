import pytest

from vaultsync.outbox.message_text import address_of, message_link
from vaultsync.settings.device import Links

SITE = "https://notes.example.org"


@pytest.mark.parametrize(
    ("links", "path", "address"),
    [
        (Links("silverbullet", SITE), "Areas/Café (old).md", "/Areas/Caf%C3%A9%20%28old%29"),
        (Links("silverbullet", SITE), "Work/Node.js.md", "/Work/Node.js.md"),
        (Links("app", SITE), "Work/50% #1?.md", "/note/Work/50%25%20%231%3F.md"),
    ],
)
def test_a_web_address(links, path, address):
    assert address_of(path, links) == SITE + address


def test_an_obsidian_address():
    address = address_of("Work/R&D.md", Links("obsidian", vault="My vault"))
    assert address == "obsidian://open?vault=My%20vault&file=Work%2FR%26D"


def test_a_label_cannot_become_another_link():
    label, links = "a](https://example.org) [b", Links("silverbullet", SITE)
    linked = message_link("T.md", label, links)
    assert linked == rf"[a\](https://example.org) \[b]({SITE}/T)"
    assert message_link("T.md", "[a](b)", Links()) == "[a] (b) (T.md)"
