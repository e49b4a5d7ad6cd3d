"""`vault.forgetting`, and what `vault.forget` and `vault.facts.forget` do with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from vaultsync import limits
from vaultsync.errors import StaleError, VaultError
from vaultsync.forgetting import upkeep
from vaultsync.forgetting.finder import Copy, Match, Place, find, find_fact, find_lines
from vaultsync.forgetting.removal import UNDO_HOURS, Forgot, remove
from vaultsync.forgetting.requests import request_in
from vaultsync.forgetting.undo_copies import undo_copies
from vaultsync.notebook.note_access import existing_note
from vaultsync.notes.fact_lines import FactLine
from vaultsync.notes.stored_sentences import sentences_in
from vaultsync.privacy.encryption import load_keys
from vaultsync.session.call import Api, Call
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.writes.actions import current_action

# More sentences than this are a whole subject, and nobody has seen the list.
_MOST_UNCONFIRMED = 12


@dataclass(frozen=True)
class Undoable:
    """A forgetting that this device can undo `until` then, and the notes that it changed."""

    id: str
    until: datetime
    notes: list[str]


class Forgetting(Api):
    """Only the owner may forget. git's history keeps the text, but vaultsync never shows it."""

    def find(self, what: str, *, audience: str = "owner") -> list[Match]:
        """Every sentence that says it, with its echoes and copies. Nothing is changed."""
        limits.check_message(what)
        with self._session.call(audience) as call:
            return find(_as_the_owners(call), what)

    def remove(
        self, matches: Sequence[Match], *, can_undo: bool = False, audience: str = "owner"
    ) -> Forgot:
        """Removes the matches that the user has confirmed: for good, unless it `can_undo`."""
        with self._session.call(audience) as call:
            forgot = _remove(_as_the_owners(call), matches, can_undo)
            upkeep.apply_forgotten(call.renewed(), only_if_due=can_undo)
            return forgot

    def if_asked(self, message: str, *, audience: str = "owner") -> Forgot | None:
        """Does as `vault.forget` if the owner's message asks for that. Returns None if not."""
        with self._session.call(audience) as call:
            if not (request := request_in(message, _as_the_owners(call).sentence_vectors)):
                return None
            return forget_unconfirmed(call, request.subject) if request.subject else Forgot("", [])

    def line(
        self, path: str, line: int, *, expect: str | None = None, audience: str = "owner"
    ) -> Forgot:
        """Forgets one line of a note with its copies, in a way that can be undone.

        With `expect`, only those of the line's sentences go that are in that text, such as a
        hit's. If it has none of them any more, StaleError is raised.
        """
        with self._session.call(audience) as call:
            path, _ = existing_note(_as_the_owners(call), path)
            matches = find_lines(call, path, range(line, line + 1), expect)
            if not matches and expect is not None:
                raise StaleError(f"Line {line} of {path} has changed, so it was left. Look again.")
            if not matches:
                raise VaultError(f"Line {line} of {path} has no words to forget. Check its number.")
            return _remove_sure(call, matches)

    def undoable(self, *, audience: str = "owner") -> list[Undoable]:
        """What can still be undone on this device, oldest first."""
        with self._session.call(audience) as call:
            repo = _as_the_owners(call).session.repo
            passed, records = call.sure_time(record=False).passed, load_forgotten(repo.root).records
            return [
                Undoable(copy.id, copy.until, sorted(copy.notes))
                for copy in undo_copies(repo)
                if copy.until > passed and copy.id in records
            ]

    def undo(self, id: str | None = None, *, audience: str = "owner") -> Undoable:
        """Brings back what that forgetting removed; by default, the latest."""
        with self._session.call(audience) as call:
            known = [one for one in self.undoable(audience=audience) if id in (None, one.id)]
            if not known:
                raise VaultError(
                    f"There is no forgetting {f'{id[:40]!r} ' if id else ''}to undo. What a chat "
                    f"asked to forget can be brought back for {UNDO_HOURS} hours, on the same "
                    "device. What the forget command removed cannot. To have it remembered, "
                    "say it again."
                )
            upkeep.undo(call, known[-1].id)
            return known[-1]


def _as_the_owners(call: Call) -> Call:
    if not call.audience.is_owner:
        raise VaultError("Only the owner can have something forgotten, in a private conversation.")
    return call


def forget_unconfirmed(call: Call, what: str) -> Forgot:
    """For a request whose matches nobody has seen. If it is too broad, all of them are doubtful."""
    limits.check_message(what)
    matches = find(_as_the_owners(call), what, is_thorough=False)
    direct = (match for match in matches if match.sure and match.why in ("words", "meaning"))
    if sum(any(place.is_present for place in match.places) for match in direct) > _MOST_UNCONFIRMED:
        return Forgot("", [], doubtful=matches)
    return _remove_sure(call, matches)


def _remove(call: Call, matches: Sequence[Match], can_undo: bool) -> Forgot:
    forgot = remove(call, matches, can_undo)
    if forgot.until and (action := current_action()):
        action.first.append(partial(Forgetting(call.session).undo, forgot.id))
    return forgot


def _remove_sure(call: Call, matches: list[Match]) -> Forgot:
    forgot = _remove(call, [match for match in matches if match.sure], can_undo=True)
    return replace(forgot, doubtful=[match for match in matches if not match.sure])


def forget_lines(call: Call, path: str, lines: range) -> Forgot:
    return _remove_sure(call, find_lines(call, path, lines))


def forget_copies_of_fact(call: Call, line: FactLine, words: str) -> tuple[str, list[str]]:
    """Runs once the fact is retired. Returns the id to undo it by, and the copies' places."""
    place = Place("history", line.path)
    own = [Copy(place, sentence) for _, sentence in sentences_in(line.raw, load_keys())]
    matches = find_fact(call, words, own)
    places = [str(place) for match in matches for place in match.places if place.where == "note"]
    forgot = _remove(call, matches, can_undo=bool(places or current_action()))
    return forgot.id, list(dict.fromkeys(places))
