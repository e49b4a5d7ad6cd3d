import pytest

from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.note_fields import FieldReader
from vaultsync.settings.config import Settings
from vaultsync.store.repository import Repository

OWNER, SHARED = (Audience.named(name, Settings()) for name in ("owner", "shared"))


@pytest.fixture
def vault(vault_of):
    return vault_of({}, "model: none")


def test_notes_follow_their_files_and_are_parsed_once(vault, save):
    cache = NoteCache(Repository(vault.root))
    assert cache.under("Tasks") == []
    save(vault.root, {"Tasks/a.md": "---\r\nState: open\r\n---\r\n", "Tasks/old/b.md": "B"})
    save(vault.root, {"Tasks/a.conflicted:1.md": "copy", "Tasks/c.md": b"\0\1\2"})
    first, second = cache.under("Tasks")
    assert FieldReader(first, OWNER).first("state") == "open"
    save(vault.root, {"Tasks/a.md": "---\r\nState: done\r\n---\r\n"})
    changed, same = cache.under("Tasks")
    assert FieldReader(changed, OWNER).first("state") == "done"
    assert same is second


def test_a_private_field_is_the_owners(vault, save):
    save(vault.root, {"Tasks/a.md": "---\nnext: 'See the lawyer #private'\n---\n"})
    [file] = NoteCache(Repository(vault.root)).under("Tasks")
    assert file.is_for(SHARED)
    assert FieldReader(file, SHARED).first("next") == ""
    assert "lawyer" in FieldReader(file, OWNER).first("next")
