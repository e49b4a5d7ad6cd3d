from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.work.cards import Cards

OWNER, SHARED = (Audience.named(name, Settings()) for name in ("owner", "shared"))


def test_cards_follow_their_files_and_are_parsed_once(tmp_path, save):
    cards = Cards(tmp_path)
    assert cards.under("Tasks") == []
    save(tmp_path, {"Tasks/a.md": "---\r\nState: open\r\n---\r\n", "Tasks/old/b.md": "B"})
    save(tmp_path, {"Tasks/a.conflicted:1.md": "copy", "Tasks/c.md": b"\0\1\2"})
    first, second = cards.under("Tasks")
    assert first.value("state", OWNER) == "open"
    save(tmp_path, {"Tasks/a.md": "---\r\nState: done\r\n---\r\n"})
    changed, same = cards.under("Tasks")
    assert changed.value("state", OWNER) == "done"
    assert same is second


def test_a_private_field_is_the_owners(tmp_path, save):
    save(tmp_path, {"Tasks/a.md": "---\nnext: 'See the lawyer #private'\n---\n"})
    [card] = Cards(tmp_path).under("Tasks")
    assert card.is_for(SHARED)
    assert card.value("next", SHARED) == ""
    assert "lawyer" in card.value("next", OWNER)
