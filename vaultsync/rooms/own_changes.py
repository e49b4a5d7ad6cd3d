"""Which changes a room made by itself. Only git knows: a hand edit leaves no name in a note."""

from collections import defaultdict
from collections.abc import Collection

from vaultsync.errors import VaultError
from vaultsync.session.room_audience import Room, room_key
from vaultsync.store.repository import Repository

_FORMAT = "--format=%x01%(trailers:key=Room,valueonly,separator=%x2C)"
_LISTING = "-z --name-only --no-renames --full-history -c --no-show-signature".split()
_MOST_NAMED = 200


def own_doings(repo: Repository, room: Room, since: str, paths: Collection[str]) -> set[str]:
    """Those of the paths that no one else has touched outside the commit `since` and its past.

    That is a set of commits, whatever their dates. In doubt, a change is someone else's.
    """
    if not (paths and since):
        return set()
    named = sorted(paths if len(paths) <= _MOST_NAMED else {it.split("/")[0] for it in paths})
    makers: dict[str, set[str]] = defaultdict(set)
    try:
        maker = ""
        for field in repo.git.stream("log", *_LISTING, _FORMAT, f"{since}..HEAD", "--", *named):
            if (field := field.lstrip("\n")).startswith("\x01"):
                maker = room_key(field[1:])
            else:
                makers[field].add(maker)
        if own := {path for path in paths if makers[path] == {room.key}}:
            edited = ("diff", "-z", "--name-only", "--no-renames", "HEAD", "--", *named)
            own -= set(repo.git.stream(*edited))
    except VaultError:
        return set()
    return own
