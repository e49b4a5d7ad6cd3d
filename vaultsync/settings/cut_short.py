"""Tells a vaultsync.yaml that was emptied or cut short from one that a person has edited."""

import re

from vaultsync.settings.config import Settings, parse_settings
from vaultsync.settings.schema import SettingsError

# Whole lines, of which only the first may start a setting.
_END_OF_ONE_SETTING = re.compile(r"(?:#.*\n|\n)*.+(?:\n(?:[ \t-].*)?)*")


def settings_or_none(text: str) -> Settings | None:
    try:
        return parse_settings(text)
    except SettingsError:
        return None


def is_cut_short(text: str, earlier: str) -> bool:
    """Is `text` empty, or the mere start of `earlier` without something that kept notes private?

    Whoever takes out the last setting, or its last lines, leaves a start too. That is an edit.
    """
    text, earlier = text.replace("\r\n", "\n"), earlier.replace("\r\n", "\n")
    is_empty = not text.strip()
    if text == earlier or not (is_empty or earlier.startswith(text)):
        return False
    if not (before := settings_or_none(earlier)):
        return False
    if is_empty:
        return before != Settings()
    lost = earlier[len(text) :]
    ends_at_a_line = text.endswith("\n") or lost.startswith("\n")
    if ends_at_a_line and _END_OF_ONE_SETTING.fullmatch(lost):
        return False
    now = settings_or_none(text)
    return now is None or _what_hides(now) != _what_hides(before)


def _what_hides(settings: Settings) -> tuple[object, ...]:
    return settings.privacy, settings.local_only, settings.exclude, settings.layout
