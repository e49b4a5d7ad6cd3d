"""Queues news and wake-ups for a room, sends the wake-ups, and reports those that are unsent."""

from dataclasses import dataclass, field
from functools import partial

from filelock import Timeout

from vaultsync import clock
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encoding import normalize_text
from vaultsync.outbox import queue
from vaultsync.outbox.queue import WakeUp
from vaultsync.outbox.targets import Target, load_targets
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call, Session
from vaultsync.session.room_audience import Room, find_room, new_room, rooms_of
from vaultsync.settings.device import config_file
from vaultsync.settings.schema import SettingsError
from vaultsync.store.database import lock_of, opened
from vaultsync.store.repository import Repository
from vaultsync.store.writes.actions import current_action

_UNCONFIRMED = "the last attempt has not been confirmed"


@dataclass(frozen=True)
class Delivered:
    """`sent` has a room's name for each wake-up; `unsent` says why others still wait."""

    sent: list[str] = field(default_factory=list)
    unsent: list[Problem] = field(default_factory=list)


def notify_room(
    call: Call,
    room: str,
    text: str,
    *,
    key: str,
    private: bool,
    wake: bool,
    uid: str = "",
    catchup: bool = True,
) -> None:
    """Queues the text for the room's next `catchup` and, with `wake`, sends it when the call ends.

    The same `key` counts once. If it holds the uid of a run or a decision, the text stands for
    that note's change in the catch-up. What is `private` never reaches a shared room.
    """
    if not (target := recipient(call, room, private)):
        return
    text, now = mask(normalize_text(text)).strip(), call.now.timestamp()
    with opened(call.session.repo) as database:
        key = queue.usable_key(database, target, key)
        if catchup:
            queue.add_unread(database, target, text, key, private, now)
        if wake:
            queue.add(database, target, text, key, uid or key, private, now)
    if action := current_action():
        action.last.append(partial(_take_back, call.session, target, text, key, uid, private))
    call.session.afterwards(deliver)


def _take_back(session: Session, room: Room, text: str, key: str, uid: str, private: bool) -> None:
    """After an undo. A room that has not heard the news yet hears nothing."""
    with session.call(quiet=True) as call:
        with opened(session.repo) as database:
            has_read, was_woken = queue.withdraw(database, room, key, call.now.timestamp())
        if has_read or was_woken:
            text, key = f"This was undone, and no longer holds: {text}", f"undone:{key}"
            notify_room(call, room.name, text, key=key, private=private, wake=was_woken, uid=uid)


def recipient(call: Call, name: str, private: bool) -> Room | None:
    """None if that room may not hear it, or if a hand edit gave a name that no room can have."""
    try:
        room = find_room(rooms_of(call), name) or new_room(name, "owner", call.settings)
    except VaultError:
        return None
    return room if room.hears_private or not private else None


def deliver(session: Session, force: bool = False) -> Delivered:
    """Sends the wake-ups that are due, or with `force` all. Other calls can run while it waits."""

    def hears_private(room: str) -> bool:
        with session.call(quiet=True) as call:
            return recipient(call, room, private=True) is not None

    repo = session.repo
    if not (rooms := list(queue.waiting(repo))):
        return Delivered()
    try:
        targets = load_targets()
    except VaultError:
        return Delivered([], problems(repo, is_owner=True))
    sent: list[str] = []
    for room in rooms:
        # Looking again after each release catches what was added while the lock was held.
        while True:
            try:
                with lock_of(repo, "send", room).acquire(blocking=False):
                    first = next(iter(queue.waiting(repo).get(room, ())), None)
                    if not (first and (force or _is_due(first))):
                        break
                    is_allowed = not first.private or hears_private(room)
                    state = _attempt(repo, first, targets.of(room) if is_allowed else None)
            except Timeout:
                break
            sent += [first.room] * (state == "sent")
            if state == "waiting" or room not in queue.waiting(repo):
                break
    return Delivered(sent, problems(repo, is_owner=True))


def problems(repo: Repository, is_owner: bool) -> list[Problem]:
    try:
        waiting = queue.waiting(repo)
        targets = load_targets()
    except VaultError as error:
        if not is_owner:
            return []
        is_setting = isinstance(error, SettingsError)
        return [
            Problem("wake-up", f"No wake-up can be {'sent' if is_setting else 'kept'}:", f"{error}")
        ]
    return [
        _unsent(queued, is_owner)
        for room, queued in waiting.items()
        if targets.of(room) and (is_owner or not all(wake_up.private for wake_up in queued))
    ]


def _unsent(queued: list[WakeUp], is_owner: bool) -> Problem:
    if not is_owner:
        return Problem("wake-up", "A wake-up is unsent.", "The owner's `status` says why.")
    first = queued[0]
    count = "A wake-up" if len(queued) == 1 else f"{len(queued)} wake-ups"
    cause = first.failure.rstrip(".") or "no attempt has been made yet"
    return Problem(
        "wake-up",
        f"{count} for {first.room} {'is' if len(queued) == 1 else 'are'} unsent: {cause}.",
        f"Check its target in {config_file()}. `vaultsync room flush` tries again now.",
    )


def _is_due(wake_up: WakeUp) -> bool:
    """A time beyond the longest pause means that the clock was set back."""
    return not 0 < wake_up.next_try - clock.now().timestamp() <= queue.LONGEST_PAUSE


def _attempt(repo: Repository, wake_up: WakeUp, target: Target | None) -> str:
    """Returns the state that the wake-up is in afterwards."""
    if target:
        # A command outlives a process that is killed, so it has its time before the next begins.
        busy_until = clock.now().timestamp() + target.timeout_seconds
        queue.record_attempt(repo, wake_up, busy_until, _UNCONFIRMED)
        try:
            target.send(wake_up, repo)
        except VaultError as error:
            next_try = clock.now().timestamp() + queue.pause_after(wake_up.attempts + 1)
            queue.record_attempt(repo, wake_up, next_try, str(error))
            return "waiting"
    state = "sent" if target else "dropped"
    queue.close(repo, wake_up, state)
    return state
