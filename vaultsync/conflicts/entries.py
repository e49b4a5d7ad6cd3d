"""Versions of one line or block that stand below each other, each tagged."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import cache

from vaultsync.conflicts.choice import Choice
from vaultsync.merge.tagging import (
    CONFLICT,
    LABEL_LINE,
    PRIVATE,
    split_block_id,
    tagged,
    untagged,
)
from vaultsync.merge.units import Unit, indent
from vaultsync.notes.parse import parse_note

_ALIKE = 0.6
_COMPARED_CHARACTERS = 300
_TAG = re.compile(rf"{CONFLICT}(?![\w/-]) ?")
_PRIVATE_TAG = re.compile(rf" {PRIVATE}(?![\w/-])")
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def without_tag(unit: Unit) -> str:
    label, newline, rest = unit.text.partition("\n")
    if unit.kind == "block" and LABEL_LINE.fullmatch(label) and PRIVATE in label:
        return label.replace(f" {CONFLICT}", "") + newline + rest
    text = untagged(unit.kind, unit.text)
    return text if text != unit.text else _TAG.sub("", label, count=1) + newline + rest


def rivals(units: list[Unit], opened: Callable[[str], str]) -> list[list[Unit]]:
    """The tagged units in groups, each of them the versions of one thing."""
    runs: list[list[Unit]] = []
    for unit in units:
        if runs and unit.before is runs[-1][-1] and _margin(unit) == _margin(runs[-1][-1]):
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return [group for run in runs for group in _paired(run, opened)]


def _margin(unit: Unit) -> str:
    return indent(unit.prefix + unit.text)


def _paired(run: list[Unit], opened: Callable[[str], str]) -> list[list[Unit]]:
    """A merge leaves pairs. One left over is a third device's, or has lost its rival."""
    words = [opened(unit.key)[len(unit.kind) :][:_COMPARED_CHARACTERS].split() for unit in run]

    @cache
    def likeness(at: int) -> float:
        return SequenceMatcher(None, words[at], words[at + 1]).ratio()

    def firsts(odd: int) -> list[int]:
        return [*range(0, odd, 2), *range(odd + 1, len(run), 2)]

    if len(run) % 2 == 0:
        return [run[at : at + 2] for at in range(0, len(run), 2)]
    odd = max(range(0, len(run), 2), key=lambda it: sum(map(likeness, firsts(it))))
    groups = {at: run[at : at + 2] for at in firsts(odd)}
    if odd and likeness(odd - 1) >= _ALIKE:
        groups[odd - 2].append(run[odd])
    elif odd + 1 < len(run) and likeness(odd) >= _ALIKE:
        groups[odd] = [run[odd], *groups.pop(odd + 1)]
    else:
        groups[odd] = [run[odd]]
    return [groups[at] for at in sorted(groups)]


def span(unit: Unit, offset: int) -> tuple[int, int]:
    start = offset + unit.line - 1
    return start, start + unit.text.count("\n") + 1


def of_entries(lines: list[str], offset: int, group: list[Unit]) -> Choice:
    """`offset` is the number of lines above the body."""
    start, end = span(group[0], offset)[0], span(group[-1], offset)[1]
    texts = [unit.prefix + without_tag(unit) for unit in group]

    def put(text: str) -> list[str]:
        return [*lines[:start], *text.split("\n"), *lines[end:]]

    label = texts[0].partition("\n")[0]
    if len(group) == 1 and _PRIVATE_TAG.search(label):
        public = _PRIVATE_TAG.sub("", texts[0], count=1)
        if LABEL_LINE.fullmatch(label):
            public = untagged("block", texts[0])
        both = [texts[0], public]
        return Choice("privacy", start, end, both, lambda at: put(both[at or 0]), False)

    def settled(at: int | None) -> list[str]:
        if at is None:
            parts = ("\n".join([*unit.gap, it]) for unit, it in zip(group, texts, strict=True))
            return put("\n".join([texts[0], *[*parts][1:]]))
        kind, text = group[at].kind, texts[at]
        if group[0].kind == "table" and at:
            kind, text = "table", _as_header(text, texts[0])
        elif not split_block_id(text)[1]:
            text += max(split_block_id(it)[1] for it in texts)
        # What was below a private version would otherwise come to light.
        if _is_hidden(lines, start, end) and not _is_hidden(put(text), start, start + 1):
            text = tagged(kind, text, PRIVATE)
        return put(text)

    return Choice("entry", start, end, texts, settled, len(group) > 1)


def _as_header(row: str, header: str) -> str:
    """As wide as the table, so that no cell is cut off."""
    wide, _, rule = header.partition("\n")
    lacking = len(_CELL_EDGE.findall(wide)) - len(_CELL_EDGE.findall(row))
    return f"{row}{' |' * lacking}\n{rule}"


def _is_hidden(lines: list[str], start: int, end: int) -> bool:
    entries = parse_note("", "\n".join(lines)).entries
    return any(it.private and it.line <= end and it.end_line > start for it in entries)
