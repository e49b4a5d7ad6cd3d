"""Which note an entry moves to when it leaves hot memory.

An entry of NOW.md goes to the daily note of its day. Any other goes to a living file: the note of
preferences, troubleshooting, environment or context that its headings or wording point to.
"""

import datetime
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from vaultsync.errors import VaultError
from vaultsync.index.scan import is_excluded
from vaultsync.memory.hot.hot_file import Unit
from vaultsync.memory.remember.kinds import guess_kind
from vaultsync.notes.daily import blank_day, daily_path
from vaultsync.notes.generated import is_generated
from vaultsync.notes.links import name_of, readable
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.rules.local_only import is_local_only
from vaultsync.session.call import Call
from vaultsync.settings.config import Layout
from vaultsync.store.files import read_bytes, text_of
from vaultsync.store.git import objects

_OPENING = r"(?:^|[.;:!,] |\n\W*)[*_]*(?:please |and |but )?"
_HAPPENED = r"(?:[a-z]{2,}(?<!e)ed|been|had|got|saw|seen|met|went|was|did|heard|made|took)\b"
_VERBS = (
    r"use|keep|reply|answer|respond|write|ask|avoid|prefer|speak|address|confirm|check|cite|be"
    r"|show|give|tell|warn|remind|treat|include|skip|explain|call me|make sure|remember to"
)
_OUTPUT = r"answers?|repl(?:y|ies)|responses?|tone|emojis?|bullet\w*|units|to be (?:called|asked)"
_INSTRUCTION = re.compile(
    rf"{_OPENING}(?:always|never|don['’]?t|do not)\b[*_]* (?!{_HAPPENED})"
    rf"|^[*_]*(?:please )?(?:{_VERBS}|stop \w+ing|only \w+)\b(?!:| (?:is|was|of|from)\b)"
    rf"|^(?:when|whenever|if|before|after|in|for)\b[^,.]*, (?:{_VERBS})\b"
    r"|\b(?:you|assistant|agent) (?:must|should|may not|are to|is to|always|never)\b"
    r"|\bmust (?:not|never|always)\b|\bshould (?:never|always)\b|\bfrom now on\b"
    rf"|\b(?:prefers?|wants?|likes?|hates?|dislikes?|no) (?:\S+ ){{0,4}}(?:{_OUTPUT})\b",
    re.I,
)
_RULE_HEADING = re.compile(r"\b(?:rules|instructions?|directives|guidelines|always|never)\b", re.I)
_HEADINGS = {
    "troubleshooting": r"troubleshoot\w*|issues|problems|bugs|errors|fixes|gotchas|workarounds",
    "preferences": r"preferences?|likes|dislikes|style|tastes?|favou?rites",
    "environment": r"environment|setup|servers?|infra\w*|machines?|devices?|hardware|network|tools",
}
_LIKING = re.compile(r"\b(?:likes|loves|hates|dislikes|enjoys)\b", re.I)
_COMPUTING = re.compile(
    r"\b(?:servers?|laptop|desktop|nas|router|printer|vps|vm|hostname|ssh|vpn|dns|wi-?fi|docker"
    r"|kubernetes|nginx|systemd|cron\w*|postgres\w*|redis|database|linux|ubuntu|debian|macos"
    r"|macbook|raspberry|shell|zsh|bash|n?vim|emacs|python|installed|backups?|gpu|localhost"
    r"|port \d+|\d{1,3}(?:\.\d{1,3}){3})\b|(?<![\w/])(?:~|/(?:etc|home|opt|srv|usr|var|mnt))/",
    re.I,
)
_CHARACTERS_READ = 600


def is_instruction(sentence: str, headings: Sequence[str]) -> bool:
    """Whether it tells the assistant how to behave. Recall would never bring such an entry back."""
    opening = readable(sentence[:_CHARACTERS_READ])
    return bool(_INSTRUCTION.search(opening) or any(map(_RULE_HEADING.search, headings)))


def living_file(sentence: str, headings: Sequence[str], layout: Layout) -> str:
    """The nearest heading that names a subject decides, and failing that the wording does."""
    for heading in reversed(headings):
        for role, words in _HEADINGS.items():
            if re.search(rf"\b(?:{words})\b", heading, re.I):
                return str(getattr(layout, role))
    opening = readable(sentence[:_CHARACTERS_READ])
    kind = guess_kind(opening)
    if kind == "preference" or is_instruction(sentence, headings):
        return layout.preferences
    if kind == "issue":
        return layout.troubleshooting
    if _COMPUTING.search(opening):
        return layout.environment
    return layout.preferences if _LIKING.search(opening) else layout.context


@dataclass(frozen=True)
class Destination:
    """A note that takes entries. `blank` is the text that it starts with if it is missing."""

    path: str
    blank: str
    is_daily: bool = False


class Destinations:
    """Answers what a plan asks about notes. It caches what it reads, so each plan needs its own."""

    def __init__(self, call: Call) -> None:
        self._repo, self._settings, self._audience = call.session.repo, call.settings, call.audience
        # `Audience.named` would refuse the shared audience while a privacy setting is misspelt.
        self._shared = replace(Audience.named("owner", call.settings), name="shared")
        self._text = cache(self._read)
        self._is_marked = cache(lambda path: parse_note(path, self._text(path) or "").private)
        self._takes_entries = cache(self._check_takes_entries)
        self.is_local = cache(self._check_is_local)

    def choose(self, unit: Unit, day: datetime.date) -> Destination | None:
        """The best note that can take the unit, with the note of context as the fallback."""
        settings, layout = self._settings, self._settings.layout
        if unit.path == layout.now:
            notes = [Destination(daily_path(day, settings), blank_day(day, settings), True)]
        else:
            text = "\n".join(part.sentence for part in unit.parts)
            paths = (living_file(text, unit.headings, layout), layout.context)
            notes = [Destination(path, f"# {name_of(path).capitalize()}\n") for path in paths]
        # What is local never enters git, and what is in git must not vanish from other devices.
        is_local = self.is_local(unit.path)
        usable = (note for note in notes if self._takes_entries(note.path))
        return next((note for note in usable if self.is_local(note.path) == is_local), None)

    def is_private(self, path: str) -> bool:
        return not self._shared.sees(path, self._is_marked(path))

    def can_write(self, path: str) -> bool:
        file, text = self._repo.root / path, self._text(path)
        is_writable = not file.exists() or (
            os.access(file, os.W_OK) and file.stat().st_mode & 0o222
        )
        return text is not None and bool(is_writable) and not is_generated(text)

    def _read(self, path: str) -> str | None:
        """Empty for a missing note, and None for one that cannot be read."""
        try:
            return text_of(path, read_bytes(self._repo.root, path))
        except VaultError:
            return None

    def _check_takes_entries(self, path: str) -> bool:
        return (
            self.can_write(path)
            and self._audience.sees(path, self._is_marked(path))
            and path_key(path) not in map(path_key, self._settings.layout.hot)
            and not is_excluded(path, self._settings.exclude)
        )

    def _check_is_local(self, path: str) -> bool:
        return is_local_only(path, self._text(path) or "", self._settings) or (
            bool(objects.ignored_paths(self._repo, [path]))
            and not objects.tracked_files(self._repo, [path]).staged
        )
