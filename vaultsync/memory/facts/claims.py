"""Tells when a newer fact replaces an older. A false alarm destroys a fact, so doubt says no.

Two facts contradict when one denies the other, or when both fill a slot that holds one value.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from vaultsync.clock import MONTHS
from vaultsync.language.english import NUMBERS, SOLE_ROLES, word_set
from vaultsync.memory.facts import slots
from vaultsync.memory.facts.claim_values import Value, differ, value_of
from vaultsync.memory.facts.folding import canonical
from vaultsync.memory.facts.stated_relations import LONGEST, Tie, is_name, relations_in, unmarked
from vaultsync.privacy.topics import category_of

__all__ = ["Tie", "canonical", "contradicts", "relations_in", "topic_of"]

_TOKEN = re.compile(r"[\w$€£~/#+](?:[\w+#@/'’-]|[.:,](?=\w))*+|[,;.](?= )")
_REWORDINGS = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (r"\b(dr|mrs?|ms|prof|st)\.", r"\1"),
        (r"^(?:i'm|i am|we're|we are) ", "is "),
        (r"^(?:i've|we've) (?:got )?", "have "),
        (r"\b(?:can't stand|cannot stand|hates?|dislikes?|detests?)\b", "not like"),
        (r"\b(?:loves?|enjoys?|adores?)\b", "like"),
        (r"\b(?:can't|cannot)\b", "can not"),
        (r"n't\b", " not"),
        (
            r"\b(?:no longer|(?<!is )(?<!are )(?<!not )used to|"
            r"(?:stopped|quit|gave up)(?= \w+ing\b))",
            "not",
        ),
        (r"^(?:i )?(?:left|quit) (?=(?-i:[A-Z]))", "not work at "),
        (r"^(?:i )?switched from (.{1,60}?) to .*", r"not use \1"),
        (r"^(?:i )?sold (?:my|the) ", "not have "),
        (r"\bowns?\b(?= an? )|\bhas\b", "have"),
        (r"^wants to be called\b", "call me"),
        (r" (?:has |have )?(?:moved|changed) to (?=\d)", " is now at "),
    )
]
_PAST = rf"(?:last \w+|\w+ \w+ ago|yesterday|recently|(?:since|in) (?:{'|'.join(MONTHS)}|\d{{4}}))"
_WHEN_IT_BEGAN = re.compile(
    rf"(?<!\bis)(?<!born)(?<!due) (?:{_PAST}|these days|any ?more)\W*$", re.I
)
_DENIALS = word_set("not never no")
_CHANGES = word_set("now moved relocated instead")
_ADDITIONS = word_set("also too another other second sometimes both")
_SILENT = word_set("i we my our do does now currently still really actually please just again back")
_COPULAS = word_set("is are am")
_EMPTY = _COPULAS | word_set("a an the any , .")
_SCOPES = word_set("for during when on in at with as from until except unless if while")
_ASIDES = {
    "live in": word_set("with from"),
    "work at": word_set("as in"),
    "work as": word_set("at for in"),
}


@dataclass(frozen=True)
class _Claim:
    topic: str
    denied: bool
    said: str
    """The words apart from any denial, stemmed."""
    value: Value | None = None
    scope: str = ""
    changed: bool = False
    vague: bool = False
    """The subject may be one of several, so only a stated change replaces the value."""
    adds: bool = False


def topic_of(text: str) -> str | None:
    """Equal for any two facts that may contradict. Not stable between releases: do not store it."""
    claim = _claim(text)
    return claim.topic if claim else None


def contradicts(new: str, old: str) -> bool:
    """Can `old` no longer be true, given `new`?"""
    ours, theirs = _claim(new), _claim(old)
    if not ours or not theirs or ours.topic != theirs.topic:
        return False
    if ours.denied != theirs.denied:
        return ours.said == theirs.said
    if ours.denied or ours.adds or theirs.adds or ours.scope != theirs.scope:
        return False
    if ours.vague and not ours.changed:
        return False
    return bool(ours.value and theirs.value and differ(ours.value, theirs.value))


@lru_cache(maxsize=20_000)
def _claim(text: str) -> _Claim | None:
    if len(text) > LONGEST or text.rstrip().endswith("?"):
        return None
    text = unmarked(unicodedata.normalize("NFC", text))
    for pattern, plain in _REWORDINGS:
        text = pattern.sub(plain, text)
    tokens = _TOKEN.findall(_WHEN_IT_BEGAN.sub("", text))
    every = {token.lower() for token in tokens}
    denied = not every.isdisjoint(_DENIALS)
    dropped = _SILENT | _DENIALS | _ADDITIONS | (set() if "not" in every else {"always"})
    tokens = _role_first([token for token in tokens if token.lower() not in dropped], text)
    lowered = [slots.SAME_AS.get(word, word) for word in map(str.lower, tokens)]
    if not (said := _stems(lowered)):
        return None
    changed, adds = not every.isdisjoint(_CHANGES), not every.isdisjoint(_ADDITIONS)
    if choice := _choice(lowered):
        return _Claim(choice[0], denied, said, choice[1], adds=adds)
    if not (found := _slot(lowered, tokens)):
        return _Claim(said, denied, said)
    subject, slot, kinds, start = found
    end = next((at for at in range(start + 1, len(tokens)) if lowered[at] in _SCOPES), None)
    scope = lowered[end:] if end else []
    if scope and scope[0] in _ASIDES.get(slot, ()):
        scope = []
    filler = tokens[start:end]
    if slot == "work as":
        filler = [token for token in filler if token not in ("a", "an")]
    value = value_of(filler, loose="favourite" in subject or slot == "deploy from")
    single = value.kind in kinds and {"and", "or", "but", ";", "."}.isdisjoint(lowered)
    if slot == "is" and value.kind == "number" and "date" not in kinds:
        # "3 years old" and "14 inches" measure different things.
        scope = [*scope, *sorted(piece for piece in value.pieces if not piece[0].isdigit())]
    return _Claim(
        f"{' '.join(subject)}|{slot}",
        denied,
        _stems([*lowered[start:end], *scope]),
        value if single else None,
        _stems(scope),
        changed,
        slots.may_be_several(subject),
        adds,
    )


def _role_first(tokens: list[str], text: str) -> list[str]:
    """ "Lin is my dentist" as "dentist is Lin"."""
    if len(tokens) > 2 and tokens[-2] == "is" and f" my {tokens[-1]}" in text:
        role = tokens[-1].lower()
        if slots.SAME_AS.get(role, role) in SOLE_ROLES:
            return [role, "is", *tokens[:-2]]
    return tokens


def _choice(lowered: list[str]) -> tuple[str, Value] | None:
    """The topic and value of a pick among rivals: one of two, a count, a dose or a version."""
    for word in ("over", "to"):
        verb = next((at for at, it in enumerate(lowered) if it in ("prefer", "prefers")), None)
        if verb is not None and word in lowered[verb + 2 : -1]:
            at = lowered.index(word, verb + 2)
            pair = [_stems(lowered[verb + 1 : at]), _stems(lowered[at + 1 :])]
            topic = "|".join([_stems(lowered[: verb + 1]), *sorted(pair)])
            return topic, Value("word", frozenset(pair[:1]))
    for at, word in enumerate(lowered):
        before, after = _stems(lowered[max(at - 1, 0) : at]), "".join(lowered[at + 1 : at + 2])
        if word in slots.OPPOSITES:
            picks = before in ("prefer", "us", "want") or (not before and not after)
            gap = slots.OPPOSITES[word] if picks else ""
        elif word[0].isdigit() or word in NUMBERS:
            counts = before == "hav" and at + 2 == len(lowered) and word.isalnum()
            doses = after in ("mg", "mcg") or word.endswith(("mg", "mcg"))
            is_version = at > 2 and not after and _stems(lowered[at - 2 : at - 1]) in ("us", "run")
            gap = "#" if counts or doses or (is_version and before != "port") else ""
        else:
            continue
        if gap and not slots.may_be_several(lowered[:1]):
            rest = [it for it in lowered[at + 1 :] if it not in ("mg", "mcg")]
            topic = f"{_stems(lowered[:at])}|{gap}|{_stems(rest)}"
            return topic, value_of([word]) if gap == "#" else Value("word", frozenset([word]))
    return None


def _slot(
    lowered: list[str], tokens: list[str]
) -> tuple[list[str], str, frozenset[str], int] | None:
    """The subject, the slot, the kinds of value that it holds one of, and the value's start."""
    copula = next((at for at, word in enumerate(lowered) if word in _COPULAS), None)
    for at in range(min(len(lowered), 7)) if copula is None else [copula + 1]:
        for size in (3, 2, 1):
            if at + size >= len(lowered):
                continue
            phrase = (lowered[at].removesuffix("s"), *lowered[at + 1 : at + size])
            if phrase in slots.VERBS:
                subject = _subject(lowered[:at])
                slot, kinds = slots.VERBS[phrase]
                if slot == "live in" and lowered[at + size][0].isdigit():
                    slot, kinds = slots.VERBS["live", "at"]
                elif slot == "live in" and category_of(lowered[at + size]) == "environment":
                    return None
                if slot == "name" and subject and subject[-1] in SOLE_ROLES:
                    slot = "is"
                return subject, slot, kinds, at + size
    if copula is None or copula + 1 == len(lowered):
        return None
    subject, start = _subject(lowered[:copula]), copula + 1
    if lowered[start] == "in" and start + 1 < len(tokens) and is_name(tokens[start + 1]):
        if not slots.SITED.isdisjoint(subject):
            return subject, "is in", word_set("name country province"), start + 1
        return None
    if not subject and not lowered[start][0].isdigit():
        return None
    return subject, "is", slots.kinds_for(subject), start


def _subject(lowered: list[str]) -> list[str]:
    return [word for word in lowered if word not in _EMPTY and word not in ("was", "have", "new")]


def _stems(lowered: list[str]) -> str:
    return " ".join(_stem(word) for word in lowered if word not in _EMPTY)


def _stem(word: str) -> str:
    """Plurals and -ing only. The index's stemmer would make "bored" the same as "boring"."""
    if not word.isalpha():
        return word
    if len(word) > 4 and word.endswith("ing"):
        word = word[:-4] if word[-4] == word[-5] and word[-4] not in "lsf" else word[:-3]
    elif len(word) > 3 and not word.endswith("ss"):
        word = word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")
    return word.removesuffix("e")
