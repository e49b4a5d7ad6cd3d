import pytest

from vaultsync.errors import VaultError
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Settings, parse_settings

MOVED = "layout:\n  journal: Diary\nprivacy:\n  private: [Café, Work/Pay]\n"
NARROW = "privacy:\n  shared_folders: [Work, Journal]\n"


@pytest.mark.parametrize(
    ("settings", "path", "seen"),
    [
        ("", "Daily/2032-05-04.md", True),
        ("", "Journalism/a.md", True),
        ("", "JOURNAL/a.md", False),
        ("", "Personal/Health/a.md", False),
        ("", "user.md", False),
        ("", "./Journal/a.md", False),
        ("", "Work/../Journal/a.md", False),
        ("", "../vault/Journal/a.md", False),
        (MOVED, "Diary/a.md", False),
        (MOVED, "Journal/a.md", False),
        (MOVED, "Cafe\u0301/a.md", False),
        (MOVED, "Work/Pay.md", False),
        (NARROW, "Work/a.md", True),
        (NARROW, "Inbox/a.md", False),
        (NARROW, "Journal/a.md", False),
        ("privacy:\n  shared_folders: []\n", "a.md", False),
        (NARROW, "WORK.md", False),
        ("privacy:\n  shared_folders: [Work.md]\n", "WORK.md", True),
    ],
)
def test_what_shared_sees(settings, path, seen):
    shared = Audience.named("shared", parse_settings(settings))
    assert shared.sees(path) == seen
    assert not shared.sees(path, marked_private=True)
    assert Audience.named("owner", parse_settings(settings)).sees(path, marked_private=True)


def test_an_unknown_audience_is_refused():
    with pytest.raises(VaultError, match="no audience 'Owner'"):
        Audience.named("Owner", Settings())


def test_nothing_is_shared_from_a_newer_format():
    assert Audience.named("owner", Settings(format=3)).is_owner
    with pytest.raises(VaultError, match="Upgrade"):
        Audience.named("shared", Settings(format=3))
