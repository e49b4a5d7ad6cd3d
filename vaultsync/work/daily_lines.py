"""Hides the lines that vaultsync wrote in daily notes about work that has become private."""

import re
from collections.abc import Collection
from functools import partial

from vaultsync.notes import daily
from vaultsync.notes.links import without_ending
from vaultsync.notes.parse import parse_note
from vaultsync.rules.filing import is_daily_note
from vaultsync.session.call import Call
from vaultsync.store.files import note_texts
from vaultsync.store.writes.transaction import Edit

_BEFORE_WORDS = re.compile(r"\s*(?:[-*+] +)?(?:\[.\] )?")


def edits_to_hide(call: Call, paths: Collection[str]) -> dict[str, Edit]:
    """Returns an edit for each daily note that lists one of these notes, or records its pick."""
    layout, targets = call.settings.layout, set(map(without_ending, paths))
    edits: dict[str, Edit] = {}
    for name, text in note_texts(call.session.repo.root / layout.daily):
        path = f"{layout.daily}/{name}".lstrip("/")
        is_about = is_daily_note(path, layout) and any(target in text for target in targets)
        if is_about and _with_tags(targets, text) != text:
            edits[path] = partial(_with_tags, targets)
    return edits


def _with_tags(targets: set[str], text: str) -> str:
    lines = text.split("\n")
    for entry in parse_note("", text).entries:
        is_generated = entry.sentence.startswith("Decided ") or daily.collected_key_in(entry.text)
        if is_generated and not entry.private and any(x.target in targets for x in entry.links):
            lines[entry.line - 1] = _with_tag(lines[entry.line - 1])
    return "\n".join(lines)


def _with_tag(line: str) -> str:
    """A collected line gets a new checksum, or it would count as one that a person changed."""
    words = _BEFORE_WORDS.sub("", line, count=1)
    if not (daily.is_untouched(words) and (key := daily.collected_key_in(words))):
        return f"{line.rstrip()} #private"
    tagged = daily.with_collected_mark(f"{daily.without_collected_mark(words)} #private", key)
    return line.removesuffix(words) + tagged
