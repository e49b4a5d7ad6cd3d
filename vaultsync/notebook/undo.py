"""Takes back one recorded action, in a new commit: all of it, or nothing."""

from collections import defaultdict
from contextlib import suppress
from functools import partial

from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.notes.encoding import line_changes
from vaultsync.privacy.secrets import find_secrets
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE, parse_settings
from vaultsync.store.files import is_note, read_bytes, text_of, text_or_empty
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.writes.actions import Action, recorded_in, without_writes
from vaultsync.store.writes.pending_writes import FileDraft
from vaultsync.store.writes.transaction import write_unjudged_bytes


def undo(call: Call, action: Action) -> Problem | None:
    """Returns why the commit waits, if it does. The action is empty afterwards."""
    if action.is_empty:
        raise VaultError("There is nothing to undo: it changed nothing, or is undone already.")
    writes: dict[str, list[FileDraft]] = defaultdict(list)
    for write in action.writes:
        if not _lists_a_key(write):
            writes[write.path].append(write)
    with recorded_in(None):
        if action.first:
            # These steps cannot be taken back, so what would stop the rest must show before them.
            _outcomes(call, writes)
        while action.first:
            action.first[-1]()
            action.first.pop()
        held = _write(call, writes)
        action.writes.clear()
        while action.last:
            action.last.pop()()
    return held


def _lists_a_key(write: FileDraft) -> bool:
    """A new key stays listed, since other text may be encrypted with it by now."""
    with suppress(VaultError):
        if write.path == SETTINGS_FILE:
            old, new = (parse_settings(text_or_empty(x)) for x in (write.before, write.after))
            return old.keys != new.keys
    return False


def _outcomes(call: Call, writes: dict[str, list[FileDraft]]) -> dict[str, tuple[bytes, bytes]]:
    """Each file as it is, and as it would be."""
    files = {path: read_bytes(call.session.repo.root, path) or b"" for path in writes}
    return {path: (data, without_writes(writes[path], data)) for path, data in files.items()}


def _write(call: Call, writes: dict[str, list[FileDraft]]) -> Problem | None:
    session, removals, has_secret = call.session, {}, False
    forgotten = load_forgotten(session.repo.root)
    for path, (now, then) in _outcomes(call, writes).items():
        if is_note(path) and then and forgotten.taken_from_bytes(then) != then:
            raise StaleError(
                f"That would bring back to {path} what has been forgotten since, "
                "so nothing was undone."
            )
        returning = line_changes(text_or_empty(now), text_or_empty(then))[0]
        has_secret |= bool(find_secrets("\n".join(returning)))
        if now and not then and writes[path][0].before is None and is_note(path):
            removals[path] = text_of(path, now)
    edits = {path: partial(without_writes, writes[path]) for path in writes if path not in removals}
    try:
        # What comes back may never have been in git. With a secret, it is left to the rules.
        return write_unjudged_bytes(
            session.repo, call.settings, edits, removals, actor=session.actor, commit=not has_secret
        ).held
    finally:
        session.touched(list(writes))
