"""Masks the secrets in a chat, where they are said in everyday words and then repeated.

It also spots a sentence that may give away a credential. A note is held to a looser rule
(`secrets`), because a false alarm there stops a commit.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from vaultsync.language.english import NUMBERS, PREPOSITIONS, word_set
from vaultsync.language.frequency import frequency
from vaultsync.language.sentences import Span
from vaultsync.privacy.secrets import (
    MASK,
    NOT_A_SECRET,
    PLACEHOLDER,
    REMARKS,
    find_secrets,
    mask,
    mask_spans,
)

_PHRASES = r"pass ?phrase|(?:seed|recovery) (?:phrase|words)|security answer"
_PASSWORDS = (
    r"pass(?:word|wd|code)(?! manager)|pwd?|(?:wi-?fi|wpa2?|wlan)[ _-]?(?:key|code|pass)|"
    r"passwort|contraseña|mot de passe|senha|wachtwoord"
)
_NUMBERS = (
    r"pin(?: code| number)?|otp|2fa(?: code)?|cv[vc]|ssn|social security(?: number)?|combination|"
    r"card number|(?:door|gate|alarm|safe|\w{0,4}lock|access|security|backup|recovery|entry|"
    r"garage|locker|key ?(?:pad|box|safe)|lock ?box|verification) (?:code|combo)"
)
_KEYS = (
    r"token|secret|credential|creds|log-?in|"
    r"(?:api|access|private|ssh|licen[cs]e|encryption|signing|master)[ _-]?key"
)
"""The names of credentials, by what their value is like."""

_NAMED = re.compile(
    rf"\b(?:(?:{_PHRASES}|{_PASSWORDS}|{_NUMBERS}|{_KEYS})s?|security question|"
    r"(?:code|pass) (?:is|for|to)\b(?=.{0,40}\d))\b",
    re.I,
)
_SHAPED = re.compile(r"://[^\s/:]++:[^\s/@]++@|\b(?:\d{4}[ -]?){3}\d{3,4}\b|[?&](?:key|sig)=")
_LONG_WORD = re.compile(r"[A-Za-z0-9+_=-]{16,}+")


_NAME = re.compile(
    rf"\b(?:(?P<phrase>{_PHRASES})|(?P<password>{_PASSWORDS})|(?P<number>{_NUMBERS})|(?P<key>{_KEYS})|"
    r"(?P<code>(?:the|my|our|your|new) (?:code|combo)|key ?(?:pad|safe|box)|(?:pad|bike )lock|"
    r"lock ?box|pass))(?![\w/-])",
    re.I,
)
_WHOSE = r"(?: (?:for|to|of|on|at|in)(?: [\w'’.@-]{1,40}+){1,5}?)?"
_LINK = re.compile(
    rf"[*_]{{0,2}}{_WHOSE}(?:(?: (?:is|are|was|will be|should be|used to be|ist|es|est|é)|['’]s)"
    r"(?: (?:now|still|just|actually|always|currently|probably|literally|simply))?"
    r"(?: (?:set|changed|reset) to)?(?::\s{1,4}|,? )|"
    r"(?: has| have| got)?(?: been)? (?:set|changed|reset) to |"
    r"(?: [\w'’]{1,20}+){0,3}?(?:[.,!] it(?:['’]?s| is) now|\? it(?:['’]?s| is)) |"
    r"(?P<sign>:[*_]{0,2} ?| [-–=] |\? ))",
    re.I,
)
_CHANGED = re.compile(r"\b(?:set|reset|chang\w+|updat\w+|made|make) (?:[\w'’-]+ ){0,4}$", re.I)
_TO = re.compile(rf"{_WHOSE} (?:to|as) ", re.I)
_BEFORE = re.compile(
    r"(?:^|[.,!:] |\b(?:use|try|and|btw|think) )(\S{4,60}) (?:is|as) (?:the|my|our|your) "
    r"(?:[\w-]+ ){0,2}$",
    re.I | re.M,
)
_ASKS = re.compile(
    r"\b(?:what(?:['’]?s)?|(?:send|give|tell|remind) me|enter|provide|share|paste|confirm|need|"
    r"know|have|got|remember)(?: (?!an? )[\w'’-]{1,20}+){0,5} $",
    re.I,
)
_ASKS_TERSELY = re.compile(r"(?:(?!an? )\w+ ){0,2}\w+\?")
_ANSWER = re.compile(
    r"\s*+(?:(?:sure|ok|okay|yes|yeah|yep|oh|um|sorry|try|use|i think|it(?:['’]?s| is| was)|"
    r"that(?:['’]?s| is| would be)|should be|here(?: it is| you go)?)[,:.!]? ){0,4}",
    re.I,
)
_QUOTED = re.compile(
    r"(?:\*\*|[\"'`“‘]){1,2}([^\s\"`”*)][^\n\"`”*]{1,199}?)(?:\*\*|[\"'`”’])(?!\w)"
)
_DIGITS = re.compile(r"[#*]?\d(?:(?:, |[ -]){0,1}\d){2,23}+[#*]?(?![\w%]|[.,:/-]\d)")
_SPELT = re.compile(rf"(?:(?:{'|'.join(NUMBERS[:10])}|oh)\b[ ,-]{{0,2}}){{4,12}}(?<=\w)", re.I)
_LOGIN = re.compile(
    rf"\b(?:log-?in|creds|credentials){_WHOSE}(?: is| are|:)? [\w.@-]{{1,60}}+ / (\S{{4,60}}+)",
    re.I,
)
_CLAUSE = re.compile(r"(?:[^\s.,:;!?)\"”`]|[.,:;!?)]{1,9}+(?=\w)| (?=\w)){1,200}+")
_CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})(?![\w-])")
_MAY_GIVE_VALUE = re.compile(
    rf"\d{{3}}|[a-z]\d|\b(?:{_PHRASES}|{_PASSWORDS}|{_KEYS})\b{_WHOSE}(?: is|:)"
    rf" (?!(?:{'|'.join(PREPOSITIONS)})\b|\w+ed )",
    re.I,
)
_RUN = re.compile(r"[^\W_]++")
_LONGEST = 200
_MOST_RUNS = 24

_AFTER_VALUE = PREPOSITIONS | word_set("""
    and but so if or then btw lol now too though tho please pls thanks thx ok okay all no i you we
    it can could what how when where which why because bc cos again yesterday today anyway
    dont don't do is
""")
_EVERYDAY = 2.5e-4
"""A word that is used more often, such as "not" or "long", begins a remark and is no password."""
_ENDING = re.compile(r"(?:ed|ing|ly|able|ible|ive|ous|ful|less|ish|est|er|ory)$")
_STATES = word_set("""
    short simple easy fine okay unique random complex ready visible sensitive insecure missing
    broken written shown known chosen stolen gone active available necessary important critical
    crucial essential obvious terrible awful rubbish plain plaintext text undefined nil present
    valid longer temporary somewhere elsewhere unchanged unavailable nope sure thanks sorry idk
    dunno yeah okay hmm wait huh what why stop cancel skip continue hard clear different whatever
    expire match change sharing hint label sticker strength length
""")


def mask_conversation(texts: Sequence[str]) -> list[str]:
    """The messages of a conversation, in order, each with MASK for every secret that any holds."""
    spans_by_text = [
        [*_secrets(text), *_answer(before, text)]
        for before, text in zip(("", *texts), texts, strict=False)
    ]
    secrets = (
        text[start:end]
        for text, spans in zip(texts, spans_by_text, strict=True)
        for start, end in spans
    )
    values = _SecretValues(secrets)
    return [
        mask(mask_spans(text, hidden)) if (hidden := [*spans, *values.repeats(text)]) else text
        for text, spans in zip(texts, spans_by_text, strict=True)
    ]


def holds_secret(text: str) -> bool:
    """A stricter test than masking, for text that is kept whole or not at all."""
    if shows_credential(text) or mask_conversation([text]) != [text]:
        return True
    return names_credential(text) and bool(_MAY_GIVE_VALUE.search(text))


def names_credential(text: str) -> bool:
    return bool(_NAMED.search(text))


def shows_credential(text: str) -> bool:
    """Does it hold a card number, an address with a password, or a long random-looking word?"""
    return bool(_SHAPED.search(text)) or any(map(_looks_random, _LONG_WORD.findall(text)))


def _looks_random(run: str) -> bool:
    longest = max(re.split(r"[-_]", run), key=len)
    is_mixed = any(map(str.isdigit, longest)) or sum(map(str.isupper, longest)) > 4
    return len(longest) >= 24 or (len(longest) >= 12 and is_mixed)


class _SecretValues:
    """Knows a value again in any case and grouping: "12-34-56" as "12 34 56"."""

    def __init__(self, values: Iterable[str]) -> None:
        self._whole = {
            letters: value
            for value in values
            if 3 <= len(letters := "".join(_RUN.findall(value)).casefold()) <= _LONGEST
        }
        self._starts = {key[:end] for key in self._whole for end in range(1, len(key) + 1)}

    def repeats(self, text: str) -> Iterator[Span]:
        runs = list(_RUN.finditer(text.replace(MASK, " " * len(MASK)))) if self._whole else []
        for at, first in enumerate(runs):
            if first[0].casefold() not in self._starts:
                continue
            letters, end = "", first.start()
            for run in runs[at : at + _MOST_RUNS]:
                letters += run[0].casefold()
                if letters not in self._starts or run.start() - end > 3:
                    break
                end = run.end()
                if value := self._whole.get(letters):
                    exact = text.find(value, max(first.start() - 3, 0), end + 3)
                    yield (exact, exact + len(value)) if exact >= 0 else (first.start(), end)


def _secrets(text: str) -> Iterator[Span]:
    for secret in find_secrets(text.replace(NOT_A_SECRET, "#".ljust(len(NOT_A_SECRET)))):
        yield secret.start, secret.end
    for card in _CARD.finditer(text):
        if _passes_luhn(card[0]) or "card" in text[max(card.start() - 40, 0) : card.end()].lower():
            yield card.span()
    yield from (login.span(1) for login in _LOGIN.finditer(text) if not _describes(login[1]))
    for name in _NAME.finditer(text):
        if span := _value_after(text, name) or _value_before(text, name):
            yield span


def _value_after(text: str, name: re.Match[str]) -> Span | None:
    kind, before = name.lastgroup or "", text[max(name.start() - 60, 0) : name.start()]
    link = _LINK.match(text, name.end())
    if not link and _CHANGED.search(before):
        link = _TO.match(text, name.end())
    if link:
        # In code, a sign is followed by a type or a variable.
        is_prose = link.lastgroup != "sign" or bool(
            re.search(r"[\w.!?] $", before) and "=" not in link[0]
        )
        if span := _value(text, link.end(), kind, is_prose):
            return span
    if kind != "code" and text.startswith(" ", name.end()):
        # "Password rotation" is a topic, and "pin 101" is on a circuit board.
        is_wifi = bool(re.search(r"wi-?fi $", before, re.I))
        span = _value(text, name.end() + 1, kind, may_be_words=is_wifi)
        return span if span and (span[1] - span[0] > 3 or name[0].lower() != "pin") else None
    return None


def _value_before(text: str, name: re.Match[str]) -> Span | None:
    kind, start = name.lastgroup or "", name.start()
    match = _ends_name(text, name.end()) and _BEFORE.search(text, max(start - 100, 0), start)
    if match and (span := _value(match[1], 0, kind)):
        return match.start(1) + span[0], match.start(1) + span[1]
    return None


def _ends_name(text: str, at: int) -> bool:
    """Does the credential's name end here? It does not in "the password policy"."""
    following = re.match(r" ([^\W\d]+)", text[at : at + 20])
    return not following or following[1].lower() in _AFTER_VALUE


def _answer(question: str, text: str) -> Iterator[Span]:
    """Finds a bare value after a message that ends by asking for one."""
    ending = question[-200:]
    for name in _NAME.finditer(ending):
        kind = name.lastgroup or ""
        is_asked = _ASKS.search(ending[: name.start()]) or _ASKS_TERSELY.fullmatch(ending)
        if is_asked and _ends_name(ending, name.end()):
            opening = _ANSWER.match(text)
            if span := _value(text, opening.end() if opening else 0, kind):
                yield span


def _value(text: str, at: int, kind: str, may_be_words: bool = True) -> Span | None:
    """The secret that starts at `at`, if what stands there convinces as one of this kind."""
    quoted = _QUOTED.match(text, at)
    at = quoted.start(1) if quoted else at
    takes_words = may_be_words and kind in ("password", "phrase")
    if (digits := _DIGITS.match(text, at)) and kind != "key":
        # "The code is 1500 lines long" counts something.
        unit = re.match(r" ([a-z]+)", text[digits.end() : digits.end() + 20])
        is_count = unit and unit[1] not in _AFTER_VALUE and (kind == "code" or len(digits[0]) < 4)
        is_short = len(digits[0]) < 4 and kind != "number"
        return None if is_count or is_short else digits.span()
    if spelt := _SPELT.match(text, at):
        return spelt.span()
    clause = quoted[1] if quoted else (match[0] if (match := _CLAUSE.match(text, at)) else "")
    if not clause.strip() or PLACEHOLDER.search(first := clause.split()[0]):
        return None
    if _is_made_up(first, kind):
        return at, at + len(clause if quoted else first)
    if quoted and kind in ("password", "phrase"):
        is_value = may_be_words or (" " not in clause and not _describes(clause))
        return quoted.span(1) if is_value and clause.lower() not in REMARKS else None
    value = _plain_value(clause.split(" "), kind) if takes_words and not first.isdigit() else ""
    return (at, at + len(value)) if value else None


def _is_made_up(word: str, kind: str) -> bool:
    if kind == "key":
        return _looks_random(word) and bool(re.fullmatch(r"(?=.*\d)[\w+/=-]+", word))
    digits = sum(map(str.isdigit, word))
    if len(word) < 4 or re.match(r"\d+[+-]\D|\d+\.\d|(?:sha|md|base|utf|aes)-?\d", word, re.I):
        return False
    if re.search(r"[(\[=]", word) and not digits:
        return False
    if kind in ("number", "code"):
        return digits >= 3 and not re.search(r"[.=(%]", word)
    return bool(digits or re.search(r"\w[!@$%^&*#+]\w", word)) and any(map(str.isalpha, word))


def _plain_value(clause: list[str], kind: str) -> str:
    """The words at the start of a clause that are a password, and no remark about one."""
    value = clause[:1] + list(takewhile(lambda word: word.lower() not in _AFTER_VALUE, clause[1:]))
    describing = list(map(_describes, value))
    if kind == "phrase" and len(clause) >= 4:
        is_remark = clause[0].lower() in _AFTER_VALUE | {"a", "an", "not"} or _is_derived(clause[0])
        if not is_remark and sum(not _describes(word) for word in clause) >= 2:
            return " ".join(clause)
    if len(value) == 2 and value[1].endswith("ed"):
        # "Bcrypt hashed" says how it is kept.
        return ""
    if len(value) >= 3:
        is_plain = all(frequency(word.lower()) < _EVERYDAY * 3 for word in value)
        if is_plain and describing.count(False) >= 2 and not _is_derived(value[0]):
            return " ".join(value)
    if not any(describing) and len(" ".join(value)) >= 4:
        return " ".join(value)
    is_odd = not describing[0] and len(value[0]) >= 4 and frequency(value[0].lower()) < 1e-5
    return value[0] if is_odd else ""


def _describes(word: str) -> bool:
    word = word.lower().replace("’", "'").rpartition("-")[2]
    is_listed = word in REMARKS or word in _STATES or word in _AFTER_VALUE
    return is_listed or "'" in word or frequency(word) > _EVERYDAY or _is_derived(word)


def _is_derived(word: str) -> bool:
    """Is it another word with an ending, as "expired" is and "butterfly" is not?"""
    stem = _ENDING.sub("", word := word.lower())
    if word.endswith("ed") and not word.endswith("eed"):
        return word.isalpha() and len(word) > 3
    is_known = any(map(frequency, (stem, f"{stem}e", stem[:-1] * (stem[-1:] == stem[-2:-1]))))
    return stem != word and len(stem) > 2 and is_known and not word.endswith("er")


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
