"""Works out, for a merge, which versions of which files belong at each path. Pure."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from vaultsync.privacy.audience import path_key
from vaultsync.store.commits import Blob

Files = Mapping[str, Blob]
Part = tuple[str, Blob]


@dataclass(frozen=True)
class Side:
    """`moved` leads from a path of the base to the path that has its lines on this side.

    `replaced` holds paths of the base at which this side has some other file, or none.
    """

    files: Files
    moved: Mapping[str, str]
    replaced: frozenset[str]

    def fate(self, path: str) -> str | None:
        return self.moved.get(path) or (None if path in self.replaced else path)


@dataclass
class Group:
    """Mostly one part each. There are more where two notes came to share a path.

    `deleted` is the base of a file that one side has deleted, and the other has changed."""

    base: list[Part] = field(default_factory=list)
    ours: list[Part] = field(default_factory=list)
    theirs: list[Part] = field(default_factory=list)
    deleted: list[Part] = field(default_factory=list)


def paired(
    base: Files, ours: Side, theirs: Side, is_private: Callable[[str], bool]
) -> dict[str, Group]:
    sides = (ours, theirs)
    places: tuple[dict[str, str | None], ...] = tuple({p: p for p in it.files} for it in sides)
    anchors: dict[str, tuple[int, str]] = {}
    survivors: dict[str, tuple[int, str]] = {}
    for path in sorted(base, key=lambda p: (any(p in side.moved for side in sides), p)):
        fates = [side.fate(path) for side in sides]
        if fates[0] is None or fates[1] is None:
            # Against a deletion an edit or a rename stands, and a file that was left alone goes.
            for side, place, fate in zip(sides, places, fates, strict=True):
                if fate == path and side.files[path] == base[path]:
                    place[path] = None
            if kept := fates[0] or fates[1]:
                survivors[path] = (fates.index(kept), kept)
            continue
        ends = [fates[0], fates[1]]
        holds_more = [_holds_more(side, base, path) for side in sides]
        # A rename beats staying put. A file that holds other notes' lines too keeps its name.
        ranks = [
            (end == path, not more, not is_private(end), end)
            for end, more in zip(ends, holds_more, strict=True)
        ]
        winner = ranks.index(min(ranks))
        anchors[path] = (winner, ends[winner])
        loser = 1 - winner
        if ends[loser] == path or not holds_more[loser]:
            places[loser][ends[loser]] = places[winner][ends[winner]] or ends[winner]
    groups: dict[str, Group] = defaultdict(Group)
    spelling = _one_spelling(ours.files, theirs.files, places)
    for path, (winner, end) in anchors.items():
        if final := places[winner][end]:
            groups[spelling.get(final, final)].base.append((path, base[path]))
    for path, (keeper, end) in survivors.items():
        if final := places[keeper][end]:
            groups[spelling.get(final, final)].deleted.append((path, base[path]))
    for side, place in zip(sides, places, strict=True):
        for path, final in sorted(place.items()):
            if final:
                group = groups[spelling.get(final, final)]
                (group.ours if side is ours else group.theirs).append((path, side.files[path]))
    return groups


def _holds_more(side: Side, base: Files, path: str) -> bool:
    end = side.moved.get(path)
    if end is None:
        return False
    was_there = end in base and end not in side.replaced
    return was_there or sum(other == end for other in side.moved.values()) > 1


def _one_spelling(
    ours: Files, theirs: Files, places: tuple[dict[str, str | None], ...]
) -> dict[str, str]:
    """Plan.md from one side and plan.md from the other are one note, as on most desktops."""
    alike: dict[str, set[str]] = defaultdict(set)
    for place in places:
        for final in filter(None, place.values()):
            alike[path_key(final)].add(final)
    return {
        name: min(names)
        for names in alike.values()
        if len(names) > 1 and not any(names <= files.keys() for files in (ours, theirs))
        for name in names
    }
