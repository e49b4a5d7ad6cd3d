"""Traces each unit of one side back to the base, where it was the same, elsewhere or reworded.

Nothing here compares every unit with every other, so the time stays near to linear.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from vaultsync.language.words import weighed_stems
from vaultsync.merge.conflict_tags import PRIVATE, is_conflict, split_block_id
from vaultsync.merge.outline import Outline, Unit
from vaultsync.merge.three_way import align_lines
from vaultsync.notes.inline import read_inline
from vaultsync.notes.stored_sentences import sentences_in

Pair = tuple[Unit, Unit]
Versions = Mapping[Unit, list[Unit]]
"""For each unit in a conflict, all units of that conflict. Together they stand for one line."""

# Unspaced scripts count by the character. A date is one word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w[\w-]*+")
_TIMESTAMP = re.compile(r"\W{0,4}(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?|\d\d:\d\d)")
# A word in more units than this says nothing about which of them is meant.
_COMMON = 12
_REFORMATTABLE = {"line", "item", "quote", "heading"}
# The share of its words that a rewording must keep, if it stays in place and if it moves.
_IN_PLACE = 0.3
_ELSEWHERE = 0.7


def content(unit: Unit) -> str:
    """The unit's key without its kind."""
    return unit.key.partition(" ")[2]


def timestamp(unit: Unit) -> str:
    """The date or time that the unit starts with."""
    match = _TIMESTAMP.match(unit.text)
    return match[1] if match else ""


def explicit_id(unit: Unit) -> str | None:
    """Its `[id: x]` attribute, else its block id."""
    if unit.kind in ("block", "table"):
        return None
    attributes = read_inline(unit.text).attributes if "id:" in unit.text else []
    stated = next((value for key, value in attributes if key == "id"), None)
    return stated or split_block_id(unit.text)[1] or None


def may_be_same(old: Unit, new: Unit) -> bool:
    return old.kind == new.kind and _ids_agree(old, new)


def may_be_reformatted(old: Unit, new: Unit) -> bool:
    """Whether `new` may be `old` in another form, such as a line that was given a bullet."""
    return old.kind != new.kind and {old.kind, new.kind} <= _REFORMATTABLE and _ids_agree(old, new)


def may_be_rewritten(old: Unit, new: Unit) -> bool:
    """Whether `new` may be `old` in another form or place. Lines of two times are two entries."""
    return may_be_reformatted(old, new) or (
        may_be_same(old, new) and timestamp(old) == timestamp(new)
    )


def _ids_agree(old: Unit, new: Unit) -> bool:
    return len({explicit_id(old), explicit_id(new)} - {None}) < 2


def equal_pairs(
    olds: Iterable[Unit], news: Iterable[Unit], key: Callable[[Unit], Hashable | None]
) -> list[Pair]:
    """Pairs off, in turn, the units that have the same key."""
    waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
    for old in olds:
        if (old_key := key(old)) is not None:
            waiting[old_key].append(old)
    if not waiting:
        return []
    return [(queue.popleft(), new) for new in news if (queue := waiting.get(key(new)))]


def similar_pairs(
    olds: list[Unit],
    news: list[Unit],
    min_share: float,
    fits: Callable[[Unit, Unit], bool] = may_be_same,
) -> Iterator[Pair]:
    """The best matches first, of those that share more than `min_share` of their words."""
    if not (olds and news):
        return
    old_words = [_words(old) for old in olds]
    places: dict[str, list[int]] = defaultdict(list)
    for at, words in enumerate(old_words):
        for word in words:
            places[word].append(at)
    scored = []
    for new_at, new in enumerate(news):
        words = _words(new)
        rare = sorted((len(places[w]), w) for w in words if 0 < len(places.get(w, ())) <= _COMMON)
        for old_at in {at for _, word in rare[:4] for at in places[word]}:
            share = share_of(words, old_words[old_at])
            if share > min_share and fits(olds[old_at], new):
                scored.append((-share, abs(old_at - new_at), old_at, new_at))
    taken: set[Unit] = set()
    for *_, old_at, new_at in sorted(scored):
        if taken.isdisjoint(pair := (olds[old_at], news[new_at])):
            taken.update(pair)
            yield pair


def _words(unit: Unit) -> set[str]:
    return words_in(content(unit)) - {timestamp(unit)}


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower().replace(PRIVATE, "")))


def paragraph_stems(first: Unit) -> set[str]:
    """What a unit, or the paragraph that it leads, says in the clear: no dates or marks."""
    units = [first]
    while (following := units[-1].after) and following.lead is first:
        units.append(following)
    sentences = (one for unit in units for _, one in sentences_in(content(unit), {}))
    return {stem for sentence in sentences for stem in weighed_stems(sentence.words)}


def share_of(words: set[str], others: set[str]) -> float:
    """How much of their words two lines have in common, from 0 to 1."""
    return 2 * len(words & others) / (len(words) + len(others) or 1)


def trace_to_base(base: Outline, side: Outline, versions: Versions) -> dict[Unit, Unit]:
    """For each unit of `side` that the base had, the base's unit. Surer matches are made first."""
    matches = _Matches(versions)
    matches.add([(base.root, side.root)])
    counts = [Counter(unit.key for unit in outline.units) for outline in (base, side)]
    unique = {key for key, count in counts[0].items() if count == 1 == counts[1][key]}
    matches.add(equal_pairs(base.units, side.units, lambda u: u.key if u.key in unique else None))
    olds, news = matches.unmatched(base.units), matches.unmatched(side.units)
    matches.add(equal_pairs(olds, news, lambda unit: explicit_id(unit) and unit.key))
    matches.add(equal_pairs(matches.unmatched(olds), matches.unmatched(news), explicit_id))
    matches.match_children(side.units)
    # Lines get another parent, without moving, when a heading above them comes or goes.
    for new in matches.unmatched(news):
        near = matches.unmatched(_next_in_base(new, matches.origin))
        matches.add((old, new) for old in near if old.key == new.key)
        matches.add(similar_pairs(near, [new], _IN_PLACE))
    matches.add(similar_pairs(matches.unmatched(olds), matches.unmatched(news), _ELSEWHERE))
    matches.match_children(news)
    return matches.origin


def _next_in_base(new: Unit, origin: dict[Unit, Unit]) -> list[Unit]:
    """What the base has after the unit above `new`, passing over a heading that came or went."""
    above = new.before
    if above and above.level and above not in origin:
        above = above.before
    old = origin[above].after if above and above in origin else None
    return [unit for unit in (old, old.after if old and old.level else None) if unit]


def unmatched_runs(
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
    """The pairs found so far. `origin` maps a unit of the side to its unit in the base."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self.origin: dict[Unit, Unit] = {}
        self._taken: set[Unit] = set()

    def add(self, pairs: Iterable[Pair]) -> None:
        for old, new in pairs:
            if old not in self._taken and new not in self._taken:
                self.origin[new] = old
                self._taken.update((old, new))
                if old.key != new.key and not is_conflict(old.text):
                    self._taken.update(self._versions.get(new, ()))

    def unmatched(self, units: Iterable[Unit]) -> list[Unit]:
        return [unit for unit in units if unit not in self._taken]

    def match_children(self, units: list[Unit]) -> None:
        """Matches the children of each matched unit. Parents come first in `units`."""
        for new in units:
            old = self.origin.get(new)
            if old and self.unmatched(new.children) and self.unmatched(old.children):
                self._match_siblings(old.children, new.children)

    def _match_siblings(self, olds: list[Unit], news: list[Unit]) -> None:
        # Parents that read the same, or were renamed, are told apart by their children.
        self.add(self._by_children(news, set(olds), same_key=True))
        kept = align_lines([old.key for old in olds], [new.key for new in news])
        self.add((olds[old], news[new]) for new, old in kept.items())
        self.add(equal_pairs(self.unmatched(olds), self.unmatched(news), lambda unit: unit.key))
        self.add(self._by_children(news, set(olds), same_key=False))
        for removed, added in unmatched_runs(olds, news, self.origin.get, self._taken):
            self.add(similar_pairs(removed, self.unmatched(added), _IN_PLACE))
        self.add(similar_pairs(self.unmatched(olds), self.unmatched(news), _ELSEWHERE))
        for removed, added in unmatched_runs(olds, news, self.origin.get, self._taken):
            added = self.unmatched(added)
            if not any(is_conflict(old.text) for old in removed):
                added = [new for new in added if self._versions.get(new, [new])[-1] is new]
            for kind in dict.fromkeys(old.kind for old in removed):
                was, now = ([unit for unit in run if unit.kind == kind] for run in (removed, added))
                if len(was) == 1 < len(now):
                    # A line may have been added above the one that was reworded.
                    self.add(similar_pairs(was, now, 0))
                if len(was) in (1, len(now)):
                    self.add(pair for pair in zip(was, now, strict=False) if may_be_same(*pair))

    def _by_children(self, news: list[Unit], olds: set[Unit], *, same_key: bool) -> Iterator[Pair]:
        for new in self.unmatched(news):
            child = next(filter(None, map(self.origin.get, new.children)), None)
            old = child.parent if child else None
            if old and old in olds and (old.key == new.key if same_key else may_be_same(old, new)):
                yield old, new
