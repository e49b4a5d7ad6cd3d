"""What an entry is about, by its wording and its headings."""

import datetime
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from vaultsync.errors import VaultError
from vaultsync.index.scan import is_excluded
from vaultsync.memory.hot.hot_file import Unit
from vaultsync.memory.remember.kinds import guess_kind
from vaultsync.notes.daily import LOG, blank_day, daily_path
from vaultsync.notes.generated import is_generated
from vaultsync.notes.links import name_of, readable
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, path_key
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Layout, Settings
from vaultsync.store.files import read_bytes, text_of
from vaultsync.store.git import objects
from vaultsync.store.repository import Repository

_OPENING = r"(?:^|[.;:!,] |\n\W*)[*_]*(?:please |and |but )?"
_HAPPENED = r"(?:[a-z]{2,}(?<!e)ed|been|had|got|saw|seen|met|went|was|did|heard|made|took)\b"
_VERBS = (
    r"use|keep|reply|answer|respond|write|ask|avoid|prefer|speak|address|confirm|check|cite|be"
    r"|show|give|tell|warn|remind|treat|include|skip|explain|call me|make sure|remember to"
)
_OUTPUT = r"answers?|repl(?:y|ies)|responses?|tone|emojis?|bullet\w*|units|to be (?:called|asked)"
_STANDING = re.compile(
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
_MACHINERY = re.compile(
    r"\b(?:servers?|laptop|desktop|nas|router|printer|vps|vm|hostname|ssh|vpn|dns|wi-?fi|docker"
    r"|kubernetes|nginx|systemd|cron\w*|postgres\w*|redis|database|linux|ubuntu|debian|macos"
    r"|macbook|raspberry|shell|zsh|bash|n?vim|emacs|python|installed|backups?|gpu|localhost"
    r"|port \d+|\d{1,3}(?:\.\d{1,3}){3})\b|(?<![\w/])(?:~|/(?:etc|home|opt|srv|usr|var|mnt))/",
    re.I,
)
_TELLING = 600


def is_instruction(sentence: str, headings: Sequence[str]) -> bool:
    """Does it tell the assistant how to behave? No message would bring that back by recall."""
    return bool(
        _STANDING.search(readable(sentence[:_TELLING])) or any(map(_RULE_HEADING.search, headings))
    )


def living_file(sentence: str, headings: Sequence[str], layout: Layout) -> str:
    """The nearest heading that names a subject decides, and failing that the wording."""
    for heading in reversed(headings):
        for role, words in _HEADINGS.items():
            if re.search(rf"\b(?:{words})\b", heading, re.I):
                return str(getattr(layout, role))
    said = readable(sentence[:_TELLING])
    kind = guess_kind(said)
    if kind == "preference" or is_instruction(sentence, headings):
        return layout.preferences
    if kind == "issue":
        return layout.troubleshooting
    if _MACHINERY.search(said):
        return layout.environment
    return layout.preferences if _LIKING.search(said) else layout.context


@dataclass(frozen=True)
class Destination:
    """A note that takes entries. `blank` starts it if it is missing; a daily note has a `log`."""

    path: str
    blank: str
    log: str | None = None


class Destinations:
    """Serves one plan, since it remembers the notes that it has read."""

    def __init__(self, repo: Repository, settings: Settings, audience: Audience) -> None:
        self._repo, self._settings, self._audience = repo, settings, audience
        # Asked of the settings alone: `Audience.named` would refuse while one is misspelt.
        self._shared = Audience(
            "shared",
            Audience.named("owner", settings).private_places,
            settings.privacy.shared_folders,
        )
        self._text = cache(self._read)
        self._marked = cache(lambda path: parse_note(path, self._text(path) or "").private)
        self.is_local = cache(self._is_local)
        self._is_open = cache(self._takes_entries)

    def is_private(self, path: str) -> bool:
        return not self._shared.sees(path, self._marked(path))

    def may_be_private(self, path: str) -> bool:
        """A setting that is not understood may be meant to hide it."""
        is_unclear = any(warning.kind == "privacy" for warning in self._settings.warnings)
        return is_unclear or self.is_private(path)

    def candidates(self, unit: Unit, day: datetime.date) -> list[Destination]:
        """The fitting note first."""
        layout = self._settings.layout
        if unit.path == layout.now:
            return [
                Destination(daily_path(day, self._settings), blank_day(day, self._settings), LOG)
            ]
        said = "\n".join(part.sentence for part in unit.parts)
        fitting = living_file(said, [it.head.text for it in unit.above if not it.is_title], layout)
        paths = dict.fromkeys((fitting, layout.context))
        return [Destination(path, f"# {name_of(path).capitalize()}\n") for path in paths]

    def takes(self, home: Destination, unit: Unit) -> bool:
        """What is local never enters git, and what is in git must not vanish from other devices."""
        return self._is_open(home.path) and self.is_local(home.path) == self.is_local(unit.path)

    def can_write(self, path: str) -> bool:
        file = self._repo.root / path
        text = self._text(path)
        is_writable = not file.exists() or (
            os.access(file, os.W_OK) and file.stat().st_mode & 0o222
        )
        return text is not None and bool(is_writable) and not is_generated(text)

    def _takes_entries(self, path: str) -> bool:
        return (
            self.can_write(path)
            and self._audience.sees(path, self._marked(path))
            and path_key(path) not in map(path_key, self._settings.layout.hot)
            and not is_excluded(path, self._settings.exclude)
        )

    def _read(self, path: str) -> str | None:
        try:
            return text_of(path, read_bytes(self._repo.root, path))
        except VaultError:
            return None

    def _is_local(self, path: str) -> bool:
        if is_local_only(path, self._text(path) or "", self._settings):
            return True
        repo = self._repo
        return (
            bool(objects.ignored_paths(repo, [path]))
            and not objects.tracked_files(repo, [path]).staged
        )
