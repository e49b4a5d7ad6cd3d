"""Spots a sentence that may give away a credential. Missing a fact costs less than keeping one."""

import re

_NAMED = re.compile(
    r"\b(?:pass(?:word|wd|phrase|code)s?(?! manager)|pwd?|pin|tokens?|secrets?|credentials?|creds|"
    r"log-?in|otp|2fa|cv[vc]|ssn|social security|seed phrase|recovery (?:phrase|words)|combination|"
    r"(?:api|access|private|ssh|licen[cs]e|encryption|wifi|wpa|signing|master)[ _-]?keys?|"
    r"(?:door|gate|alarm|safe|lock|access|security|backup|recovery|unlock|entry) codes?|"
    r"card number|security (?:answer|question)|(?:code|pass) (?:is|for|to)\b(?=.{0,40}\d))\b",
    re.I,
)
_SHAPED = re.compile(r"://[^\s/:]++:[^\s/@]++@|\b(?:\d{4}[ -]?){3}\d{3,4}\b|[?&](?:key|sig)=")
_RUN = re.compile(r"[A-Za-z0-9+_=-]{16,}+")


def names_credential(text: str) -> bool:
    return bool(_NAMED.search(text))


def shows_credential(text: str) -> bool:
    """Does it hold a card number, an address with a password, or a long random-looking word?"""
    return bool(_SHAPED.search(text)) or any(map(_looks_random, _RUN.findall(text)))


def _looks_random(run: str) -> bool:
    longest = max(re.split(r"[-_]", run), key=len)
    is_mixed = any(map(str.isdigit, longest)) or sum(map(str.isupper, longest)) > 4
    return len(longest) >= 24 or (len(longest) >= 12 and is_mixed)
