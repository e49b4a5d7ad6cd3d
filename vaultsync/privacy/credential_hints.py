"""Spots a sentence that may give away a credential. Missing a fact costs less than keeping one."""

import re

PHRASES = r"pass ?phrase|(?:seed|recovery) (?:phrase|words)|security answer"
PASSWORDS = (
    r"pass(?:word|wd|code)(?! manager)|pwd?|(?:wi-?fi|wpa2?|wlan)[ _-]?(?:key|code|pass)|"
    r"passwort|contraseña|mot de passe|senha|wachtwoord"
)
NUMBERS = (
    r"pin(?: code| number)?|otp|2fa(?: code)?|cv[vc]|ssn|social security(?: number)?|combination|"
    r"card number|(?:door|gate|alarm|safe|\w{0,4}lock|access|security|backup|recovery|entry|"
    r"garage|locker|key ?(?:pad|box|safe)|lock ?box|verification) (?:code|combo)"
)
KEYS = (
    r"token|secret|credential|creds|log-?in|"
    r"(?:api|access|private|ssh|licen[cs]e|encryption|signing|master)[ _-]?key"
)
"""The names of credentials, by what their value is like."""

_NAMED = re.compile(
    rf"\b(?:(?:{PHRASES}|{PASSWORDS}|{NUMBERS}|{KEYS})s?|security question|"
    r"(?:code|pass) (?:is|for|to)\b(?=.{0,40}\d))\b",
    re.I,
)
_SHAPED = re.compile(r"://[^\s/:]++:[^\s/@]++@|\b(?:\d{4}[ -]?){3}\d{3,4}\b|[?&](?:key|sig)=")
_RUN = re.compile(r"[A-Za-z0-9+_=-]{16,}+")


def names_credential(text: str) -> bool:
    return bool(_NAMED.search(text))


def shows_credential(text: str) -> bool:
    """Does it hold a card number, an address with a password, or a long random-looking word?"""
    return bool(_SHAPED.search(text)) or any(map(looks_random, _RUN.findall(text)))


def looks_random(run: str) -> bool:
    longest = max(re.split(r"[-_]", run), key=len)
    is_mixed = any(map(str.isdigit, longest)) or sum(map(str.isupper, longest)) > 4
    return len(longest) >= 24 or (len(longest) >= 12 and is_mixed)
