"""What in a room's plain talk the hub should hear now: it needs the person, or crosses rooms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.language.pasted import own_words
from vaultsync.rooms.markers import markers_in
from vaultsync.rooms.spool import Message
from vaultsync.rooms.summary import quotable
from vaultsync.session.room_audience import Room, room_key
from vaultsync.work.nodes import Node
from vaultsync.work.tasks import LIVE, Task

_ASKS = re.compile(
    r"(?<!n't )(?<!not )(?<!no )(?<!no longer )(?<!if you )\b(?:"
    r"needs? (?:your|you to)|wait(?:ing|s) (?:on|for) your?|(?:can|could|would) you (?!like)|"
    r"please (?:confirm|approve|sign|send|review|choose|pick|decide|call|pay)|"
    r"let me know (?:which|whether|when))",
    re.I,
)


@dataclass(frozen=True)
class Concern:
    """`sentence` is None if it may not be repeated."""

    reason: str
    sentence: str | None


def others_of(
    room: Room, rooms: Sequence[Room], nodes: Sequence[Node], tasks: Sequence[Task]
) -> dict[str, re.Pattern[str]]:
    """For each other room but the hub, the words that point to it."""
    found = {}
    names = [*(it.name for it in rooms), *(it.room for it in nodes if it.room)]
    hubs = {it.key for it in rooms if it.is_hub}
    for key, name in {room_key(name): name for name in reversed(names)}.items():
        if key != room.key and key not in hubs:
            # Many a room is called by an everyday word, which by itself points nowhere.
            word = re.escape(name)
            signs = [rf"(?i:[#@]{word}|(?:tell|ask|ping) {word}|{word} (?:room|channel))"]
            signs += (
                re.escape(n.name) for n in nodes if room_key(n.room) == key and not n.archived
            )
            signs += (
                re.escape(t.id) for t in tasks if room_key(t.owner) == key and t.state in LIVE
            )
            found[name] = re.compile(rf"(?<![\w-])(?:{'|'.join(signs)})(?![\w-])")
    return found


def concern_in(messages: Sequence[Message], others: dict[str, re.Pattern[str]]) -> Concern | None:
    """A request that the person has answered since needs nobody."""
    answered = max((at + 1 for at, it in enumerate(messages) if it.is_by_person), default=0)
    tests = [("needs the person", _ASKS, messages[answered:])]
    tests += ((f"touches on {name}", signs, messages) for name, signs in others.items())
    for reason, signs, among in tests:
        for message in reversed(among):
            # A marker has woken whom it should already.
            if signs.search(own_words(message.text)) and not markers_in(message.text):
                return Concern(reason, next(filter(signs.search, quotable(message)), None))
    return None
