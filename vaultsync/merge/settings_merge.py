"""The three-way merge of vaultsync.yaml. The result always parses."""

import re

from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.merge.mapping import KeyPath, MappingMerge, Policy
from vaultsync.merge.three_way import decode_or_none, join_lines, merge_encoded
from vaultsync.notes.encoding import one_line, split_lines
from vaultsync.settings.cut_short import is_cut_short, settings_or_none
from vaultsync.settings.yaml_tree import Value, YamlError

_SHARED = ("privacy", "shared_folders")
_HIDING = {("privacy", "private"), ("local_only",), ("local-only",), ("exclude",)}
_LEVELS = {"warn": 1, "error": 2}
_ABOUT_PRIVACY = re.compile(r"^[^#\n]*(?:priv|shared_folders)", re.MULTILINE | re.IGNORECASE)
_SHARE_NOTHING = ["privacy:", "  shared_folders: []"]


def _rank(path: KeyPath, value: Value) -> int:
    """Of two numbers the higher stays, of two levels the stricter."""
    if not isinstance(value, str):
        return 0
    return int(value[:18]) if value.isdecimal() else _LEVELS.get(value, 0)


def _items(path: KeyPath, base: list[str], first: list[str], second: list[str]) -> list[str] | None:
    """What either side hides stays hidden, and only what both sides share stays shared."""
    if path in _HIDING:
        return list(dict.fromkeys(first + second))
    if path != _SHARED:
        return None
    both = [x for x in first if _is_within(x, second)] + [x for x in second if _is_within(x, first)]
    return list(dict.fromkeys(both))


def _is_within(place: str, places: list[str]) -> bool:
    inner, *outers = (name.strip('"').rstrip("/") + "/" for name in (place, *places))
    return inner.startswith(tuple(outers))


_POLICY = Policy(lambda path: "" if path == _SHARED or path in _HIDING else None, _rank, _items)


def merge_settings(base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """A value that loses stays as a comment, tagged #conflict."""
    sides = [base or b"" if _is_damaged(data, base) else data for data in (ours, theirs)]
    merged = merge_encoded(base, sides[0], sides[1], _merge_text)
    if merged is not None and (text := decode_or_none(merged)) is not None and _parses(text):
        return merged
    texts = (decode_or_none(data) or "" for data in (base or b"", *sorted(sides)))
    return _merge_text(*texts).encode()


def _is_damaged(data: bytes, base: bytes | None) -> bool:
    text = decode_or_none(data)
    return text is None or is_cut_short(text, decode_or_none(base or b"") or "")


def _parses(text: str) -> bool:
    return settings_or_none(text) is not None


def _merge_text(base: str, ours: str, theirs: str) -> str:
    first, second = sorted((ours, theirs))
    lines, lost = _merge_by_key(*map(split_lines, (base, first, second)))
    if lines is None:
        lines, lost = _keep_one_version(base, first, second)
    comments = (f"# {CONFLICT} Another device had: {one_line(line)}" for line in lost)
    added = [comment for comment in dict.fromkeys(comments) if comment not in lines]
    return join_lines(lines + added, base, first, second)


def _merge_by_key(
    base: list[str], first: list[str], second: list[str]
) -> tuple[list[str] | None, list[str]]:
    """The merged lines, or None if they are not valid settings, and the values that lost."""
    mapping = MappingMerge(_POLICY)
    try:
        lines = mapping.merge(base if _parses("\n".join(base)) else [], first, second)
    except YamlError:
        return None, []
    return lines if _parses("\n".join(lines)) else None, mapping.losses


def _keep_one_version(base: str, first: str, second: str) -> tuple[list[str], list[str]]:
    """Keeps a version that parses. If what is set aside may hide notes, nothing is shared."""
    kept = next((text for text in (first, second, base) if _parses(text)), "")
    lines = split_lines(kept)
    known = {*lines, *(split_lines(base) if _parses(base) else ())}
    lost = [
        line for line in split_lines(f"{first}\n{second}") if line.strip() and line not in known
    ]
    known_privacy = [_privacy_lines(kept), _privacy_lines(base)]
    if any(_privacy_lines(text) not in known_privacy for text in (first, second)):
        unshared, given_up = _merge_by_key([], lines, _SHARE_NOTHING)
        return (unshared, lost + given_up) if unshared else (_SHARE_NOTHING, lost + lines)
    return lines, lost


def _privacy_lines(text: str) -> list[str]:
    """The lines of each top-level setting that speaks of privacy."""
    settings = re.split(r"\n(?=\w)", text)
    lines = "\n".join(filter(_ABOUT_PRIVACY.search, settings)).split("\n")
    return [line for line in lines if line.strip()[:1] not in ("", "#")]
