"""A generated note is not edited by hand: the next regeneration would lose the edit."""

from collections.abc import Iterator

from vaultsync.notes.generated import is_generated, is_hand_edited
from vaultsync.privacy.audience import is_under
from vaultsync.rules.change import Change, Finding
from vaultsync.settings.config import Layout


def judge(change: Change) -> Iterator[Finding]:
    for path, text in change.notes.items():
        old = change.old(path)
        if text != old and is_edited(path, text, old, change.settings.layout):
            known = set(old.split("\n"))
            line = next((n for n, x in enumerate(text.split("\n"), 1) if x not in known), 1)
            message = (
                "This note is generated, so an edit would be lost. Edit the notes that it is made "
                "from; `vaultsync check --fix` moves this edit to the Inbox."
            )
            yield Finding("generated", path, line, message)


def is_edited(path: str, text: str, old: str, layout: Layout) -> bool:
    """Outside the views folder, deleting the marker makes a note one's own."""
    if is_generated(text):
        return is_hand_edited(text)
    return is_under(path, layout.views) and is_generated(old)
