"""Traces each unit of one side back to the base: the same, moved or reworded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from vaultsync.merge.alignment import aligned
from vaultsync.merge.likeness import Pair, equal_pairs, identity, may_be_one, similar_pairs
from vaultsync.merge.units import Outline, Unit

# The share of words that a rewording keeps: where it stood, and anywhere else.
_IN_PLACE = 0.3
_ELSEWHERE = 0.7


def trace(base: Outline, side: Outline) -> dict[Unit, Unit]:
    """For each unit of `side` that the base had, the base's unit. Surer signs are used first."""
    found = _Matches()
    found.add([(base.root, side.root)])
    counts = [Counter(unit.key for unit in outline.units) for outline in (base, side)]
    once = {key for key, count in counts[0].items() if count == 1 == counts[1][key]}
    found.add(equal_pairs(base.units, side.units, lambda u: u.key if u.key in once else None))
    olds, news = found.free(base.units), found.free(side.units)
    found.add(equal_pairs(olds, news, lambda unit: identity(unit) and unit.key))
    found.add(equal_pairs(found.free(olds), found.free(news), identity))
    found.descend(side.units)
    # Lines get another parent, without moving, when a heading above them comes or goes.
    for new in found.free(news):
        near = found.free(_next_in_base(new, found.origin))
        found.add((old, new) for old in near if old.key == new.key)
        found.add(similar_pairs(near, [new], _IN_PLACE))
    found.add(similar_pairs(found.free(olds), found.free(news), _ELSEWHERE))
    found.descend(news)
    return found.origin


def _next_in_base(new: Unit, origin: dict[Unit, Unit]) -> list[Unit]:
    """What the base has after the unit above `new`, passing over a heading that came or went."""
    above = new.before
    if above and above.level and above not in origin:
        above = above.before
    old = origin[above].after if above and above in origin else None
    return [unit for unit in (old, old.after if old and old.level else None) if unit]


def gaps(
    olds: list[Unit], news: list[Unit], origin: Callable[[Unit], Unit | None], taken: set[Unit]
) -> Iterator[tuple[list[Unit], list[Unit]]]:
    """The unmatched units of two lists of siblings, grouped by the match that they follow."""
    groups: dict[Unit | None, tuple[list[Unit], list[Unit]]] = defaultdict(lambda: ([], []))
    shared = set(olds) & {origin(new) for new in news}
    anchor: Unit | None = None
    for old in olds:
        if old in shared:
            anchor = old
        elif old not in taken:
            groups[anchor][0].append(old)
    anchor = None
    for new in news:
        if (known := origin(new)) is None:
            groups[anchor][1].append(new)
        elif known in shared:
            anchor = known
    return (group for group in groups.values() if all(group))


class _Matches:
    def __init__(self) -> None:
        self.origin: dict[Unit, Unit] = {}
        self._taken: set[Unit] = set()

    def add(self, pairs: Iterable[Pair]) -> None:
        for old, new in pairs:
            if old not in self._taken and new not in self._taken:
                self.origin[new] = old
                self._taken.update((old, new))

    def free(self, units: Iterable[Unit]) -> list[Unit]:
        return [unit for unit in units if unit not in self._taken]

    def descend(self, units: list[Unit]) -> None:
        """Matches the children of each matched unit. Parents come first in `units`."""
        for new in units:
            old = self.origin.get(new)
            if old and self.free(new.children) and self.free(old.children):
                self._siblings(old.children, new.children)

    def _siblings(self, olds: list[Unit], news: list[Unit]) -> None:
        # Of parents that read the same, or were renamed, the children tell which is which.
        self.add(self._by_children(news, set(olds), same=True))
        kept = aligned([old.key for old in olds], [new.key for new in news])
        self.add((olds[old], news[new]) for new, old in kept.items())
        self.add(equal_pairs(self.free(olds), self.free(news), lambda unit: unit.key))
        self.add(self._by_children(news, set(olds), same=False))
        for gone, come in gaps(olds, news, self.origin.get, self._taken):
            self.add(similar_pairs(gone, come, _IN_PLACE))
        self.add(similar_pairs(self.free(olds), self.free(news), _ELSEWHERE))
        for gone, come in gaps(olds, news, self.origin.get, self._taken):
            for kind in dict.fromkeys(old.kind for old in gone):
                was, now = ([unit for unit in run if unit.kind == kind] for run in (gone, come))
                if len(was) in (1, len(now)):
                    self.add(pair for pair in zip(was, now, strict=False) if may_be_one(*pair))

    def _by_children(self, news: list[Unit], olds: set[Unit], *, same: bool) -> Iterator[Pair]:
        for new in self.free(news):
            child = next(filter(None, map(self.origin.get, new.children)), None)
            old = child.parent if child else None
            if old and old in olds and (old.key == new.key if same else may_be_one(old, new)):
                yield old, new
