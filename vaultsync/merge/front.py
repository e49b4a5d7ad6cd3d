"""Merges frontmatter. A value that gives way is handed back, to become an entry."""

import re
from dataclasses import dataclass
from itertools import takewhile

from vaultsync.merge.choice import changed, clash
from vaultsync.merge.lines import clean_merge
from vaultsync.merge.mapping import MappingMerge, Path, Policy
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.settings.yaml_tree import Value, YamlError

_SEPARATORS = {"tags": ", ", "tag": ", ", "aliases": ",", "alias": ",", "cssclasses": ", "}
_GUARDS = ("private", "local_only")
_YAML_LINE = re.compile(r"[\"']?[\w -]++[\"']?:(?:\s|$)|\s++\S")


def _rank(path: Path, value: Value) -> int:
    is_guard = len(path) == 1 and path[0].lower() in _GUARDS
    return is_guard and str(value).lower() not in ("false", "no", "off", "0")


_POLICY = Policy(lambda path: _SEPARATORS.get(path[-1].lower()), _rank, lambda *_: None)


@dataclass(frozen=True)
class Front:
    """The lines up to the opening fence, between the fences, and of the closing fence."""

    opening: list[str]
    block: list[str]
    closing: list[str]

    @property
    def lines(self) -> list[str]:
        return [*self.opening, *self.block, *self.closing]

    def read(self) -> Frontmatter:
        return read_frontmatter("\n".join([*self.lines, ""]))


def split_note(text: str) -> tuple[Front, list[str]]:
    """The frontmatter and the body. With no closing fence, the first ends where YAML does."""
    lines = split_lines(text)
    found = read_frontmatter(text)
    if found.end:
        start, end = found.start, found.end
        return Front(lines[:start], lines[start : end - 1], lines[end - 1 : end]), lines[end:]
    start = found.error[0] if found.error else 0
    block = list(takewhile(_YAML_LINE.match, lines[start:])) if start else []
    return Front(lines[:start], block, []), lines[start + len(block) :]


def merge_front(base: Front, first: Front, second: Front) -> tuple[list[str], list[str]]:
    """The merged lines, and each `key: value` that gave way."""
    if not clash(base, first, second):
        return changed(base, first, second).lines, []
    present = [front for front in (first, second) if front.opening]
    opening = changed(base.opening, present[0].opening, present[-1].opening)
    closing = changed(base.closing or None, present[0].closing, present[-1].closing)
    mapping = MappingMerge(_POLICY)
    try:
        block = mapping.merge(base.block, first.block, second.block)
    except YamlError:
        pass
    else:
        merged = Front(opening, block, closing)
        if not merged.read().error or any(front.read().error for front in present):
            lost = [loss.typed for loss in mapping.losses]
            return merged.lines if block or len(present) == 2 else [], lost
    return _by_lines(base, first, second, opening, closing)


def _by_lines(
    base: Front, first: Front, second: Front, opening: list[str], closing: list[str]
) -> tuple[list[str], list[str]]:
    """For YAML that cannot be read by key. Failing this too, one block stays whole."""
    block = clean_merge(base.block, first.block, second.block)
    if block is not None:
        merged = Front(opening, block, closing)
        keys = [line.partition(":")[0] for line in block if ":" in line and line[:1].isalnum()]
        is_no_worse = not merged.read().error or first.read().error or second.read().error
        if is_no_worse and len(set(keys)) == len(keys):
            return merged.lines, []
    loser, winner = sorted((first, second), key=lambda x: (x.read().is_private, x.lines))
    known = {*base.block, *winner.block}
    return winner.lines, [line for line in loser.block if line.strip() and line not in known]
