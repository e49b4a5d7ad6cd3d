"""The three-way merge of vaultsync.yaml. The result always parses."""

import re

from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.merge.mapping import MappingMerge, Path, Policy
from vaultsync.merge.three_way import join_lines, merge_saved, text_of
from vaultsync.notes.encoding import one_line, split_lines
from vaultsync.settings.config import parse_settings
from vaultsync.settings.schema import SettingsError
from vaultsync.settings.yaml_tree import Value, YamlError

_SHARED = ("privacy", "shared_folders")
_HIDING = {("privacy", "private"), ("local_only",), ("local-only",), ("exclude",)}
_LEVELS = {"warn": 1, "error": 2}
_ABOUT_PRIVACY = re.compile(r"^[^#\n]*(?:priv|shared_folders)", re.MULTILINE | re.IGNORECASE)
_SHARE_NOTHING = ["privacy:", "  shared_folders: []"]


def _rank(path: Path, value: Value) -> int:
    """Of two numbers the higher stays, of two levels the stricter."""
    if not isinstance(value, str):
        return 0
    return int(value[:18]) if value.isdecimal() else _LEVELS.get(value, 0)


def _items(path: Path, base: list[str], first: list[str], second: list[str]) -> list[str] | None:
    if path in _HIDING:
        return list(dict.fromkeys(first + second))
    if path != _SHARED:
        return None
    both = [x for x in first if _is_within(x, second)] + [x for x in second if _is_within(x, first)]
    return list(dict.fromkeys(both))


def _is_within(place: str, places: list[str]) -> bool:
    inner, *outers = (typed.strip('"').rstrip("/") + "/" for typed in (place, *places))
    return inner.startswith(tuple(outers))


_POLICY = Policy(lambda path: "" if path == _SHARED or path in _HIDING else None, _rank, _items)


def merge_settings(base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """What gives way stays as a comment tagged #conflict."""
    sides = [data if text_of(data) is not None else base or b"" for data in (ours, theirs)]
    merged = merge_saved(base, sides[0], sides[1], _merge_text)
    if merged is not None and (text := text_of(merged)) is not None and _parses(text):
        return merged
    old, one, other = (text_of(data) or "" for data in (base or b"", *sorted(sides)))
    return _merge_text(old, one, other).encode()


def _parses(text: str) -> bool:
    try:
        parse_settings(text)
    except SettingsError:
        return False
    return True


def _merge_text(base: str, ours: str, theirs: str) -> str:
    first, second = sorted((ours, theirs))
    lines, lost = _by_key(*map(split_lines, (base, first, second)))
    if lines is None:
        lines, lost = _one_whole(base, first, second)
    comments = (f"# {CONFLICT} Another device had: {one_line(typed)}" for typed in lost)
    added = [comment for comment in dict.fromkeys(comments) if comment not in lines]
    return join_lines(lines + added, base, first, second)


def _by_key(
    base: list[str], first: list[str], second: list[str]
) -> tuple[list[str] | None, list[str]]:
    mapping = MappingMerge(_POLICY)
    try:
        lines = mapping.merge(base if _parses("\n".join(base)) else [], first, second)
    except YamlError:
        return None, []
    return lines if _parses("\n".join(lines)) else None, [loss.typed for loss in mapping.losses]


def _one_whole(base: str, first: str, second: str) -> tuple[list[str], list[str]]:
    """Keeps a version that parses. If what is set aside may hide notes, nothing is shared."""
    kept = next((text for text in (first, second, base) if _parses(text)), "")
    lines = split_lines(kept)
    known = {*lines, *(split_lines(base) if _parses(base) else ())}
    lost = [
        line for line in split_lines(f"{first}\n{second}") if line.strip() and line not in known
    ]
    if any(
        _privacy_lines(text) not in map(_privacy_lines, (kept, base)) for text in (first, second)
    ):
        closed, given_up = _by_key([], lines, _SHARE_NOTHING)
        return (closed, lost + given_up) if closed else (_SHARE_NOTHING, lost + lines)
    return lines, lost


def _privacy_lines(text: str) -> list[str]:
    """The lines of each top-level setting that speaks of privacy."""
    settings = re.split(r"\n(?=\w)", text)
    typed = (line for x in settings if _ABOUT_PRIVACY.search(x) for line in x.split("\n"))
    return [line for line in typed if line.strip()[:1] not in ("", "#")]
