"""What an entry is about, by its wording and its headings."""

import re
from collections.abc import Sequence

from vaultsync.memory.remember.kinds import guess_kind
from vaultsync.notes.links import readable
from vaultsync.settings.config import Layout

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


def is_standing(sentence: str, headings: Sequence[str]) -> bool:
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
    if kind == "preference" or is_standing(sentence, headings):
        return layout.preferences
    if kind == "issue":
        return layout.troubleshooting
    if _MACHINERY.search(said):
        return layout.environment
    return layout.preferences if _LIKING.search(said) else layout.context
