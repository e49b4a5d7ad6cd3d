"""Tells which units are rewordings of which, in time near to linear."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator

from vaultsync.merge.tagging import PRIVATE, split_block_id
from vaultsync.merge.units import Unit
from vaultsync.notes.inline import read_inline

Pair = tuple[Unit, Unit]

# Unspaced scripts count by the character. A date is one word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w[\w-]*+")
_STAMP = re.compile(r"\W{0,4}(\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?|\d\d:\d\d)")
# A word in more units than this says nothing about which of them is meant.
_COMMON = 12
_FORMS = {"line", "item", "quote", "heading"}


def said(unit: Unit) -> str:
    return unit.key.partition(" ")[2]


def stamp(unit: Unit) -> str:
    """The date or time that the unit starts with."""
    found = _STAMP.match(unit.text)
    return found[1] if found else ""


def has_words(unit: Unit) -> bool:
    return any(map(str.isalnum, said(unit)))


def identity(unit: Unit) -> str | None:
    """Its `[id: x]` attribute, else its block id."""
    if unit.kind in ("block", "table"):
        return None
    attributes = read_inline(unit.text).attributes if "id:" in unit.text else []
    stated = next((value for key, value in attributes if key == "id"), None)
    return stated or split_block_id(unit.text)[1] or None


def may_be_one(old: Unit, new: Unit) -> bool:
    one, other = identity(old), identity(new)
    return old.kind == new.kind and (one == other or not (one and other))


def is_recast(old: Unit, new: Unit) -> bool:
    """Whether `new` may be `old` in another form, such as a line that was given a bullet."""
    one, other = identity(old), identity(new)
    is_other_form = old.kind != new.kind and {old.kind, new.kind} <= _FORMS
    return is_other_form and (one == other or not (one and other))


def equal_pairs(
    olds: Iterable[Unit], news: Iterable[Unit], key: Callable[[Unit], Hashable | None]
) -> list[Pair]:
    """Pairs off, in turn, the units that have the same key."""
    waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
    for old in olds:
        if (found := key(old)) is not None:
            waiting[found].append(old)
    if not waiting:
        return []
    return [(queue.popleft(), new) for new in news if (queue := waiting.get(key(new)))]


def similar_pairs(
    olds: list[Unit],
    news: list[Unit],
    least: float,
    fits: Callable[[Unit, Unit], bool] = may_be_one,
) -> Iterator[Pair]:
    """The best matches first, of those that share more than `least` of their words."""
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
            share = 2 * len(words & old_words[old_at]) / (len(words) + len(old_words[old_at]))
            if share > least and fits(olds[old_at], new):
                scored.append((-share, abs(old_at - new_at), old_at, new_at))
    taken: set[Unit] = set()
    for *_, old_at, new_at in sorted(scored):
        if taken.isdisjoint(pair := (olds[old_at], news[new_at])):
            taken.update(pair)
            yield pair


def _words(unit: Unit) -> set[str]:
    return set(_WORD.findall(said(unit).lower().replace(PRIVATE, ""))) - {stamp(unit)}
