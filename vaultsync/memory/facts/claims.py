"""Tells when a newer fact replaces an older. A false alarm destroys a fact, so doubt says no.

Two facts contradict when one denies the other, or when both fill a slot that holds one value at a
time: a home, a dentist or a birthday, but not a daughter.

The rules know no districts, so "Lives in Brooklyn" replaces "Lives in New York".
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from vaultsync.clock import MONTHS
from vaultsync.language.english import NUMBERS, PETS, ROLES, SOLE_ROLES, word_set
from vaultsync.language.words import light_stem
from vaultsync.privacy.topics import category_of
from vaultsync.statements.claim_values import Value, differ, value_of
from vaultsync.statements.stated_relations import LONGEST, is_name, unmarked

_NAMED = word_set("name word")
_PLACES = _NAMED | word_set("country province")
_WHEN = word_set("date day time number")
_FIGURES = word_set("date time number mail")
_ANY = _PLACES | _WHEN | _FIGURES

_SLOT_PHRASES = {
    "live in": ("live in|based in|reside in|move to|moved to|relocated to|living in", _PLACES),
    "live at": ("live at", word_set("number")),
    "work at": ("work at|work for|working at|working for|employed by|employed at|joined", _NAMED),
    "work as": ("work as|working as", _NAMED),
    "report to": ("report to", _NAMED),
    "married to": ("married to", _NAMED),
    "deploy from": ("deploy from|deployed from", word_set("word")),
    "written in": ("written in|rewritten in", _NAMED),
    "hosted on": ("hosted on|hosted at", _NAMED),
    "maintained by": ("maintained by|led by|owned by|managed by", word_set("name")),
    "born": ("born", _PLACES | _WHEN),
    "name": ("called|named|goe by|go by|call me", _NAMED),
    "port": ("listen on port|run on port|listen on|on port", word_set("number")),
    "due": ("due", _WHEN),
    "drive": ("drive", word_set("name")),
    **{
        verb: (verb, _FIGURES)
        for verb in "cost|weigh|earn|expire|renew|start|end|open|close|run at|wake up".split("|")
    },
}
_VERBS = {
    tuple(phrase.split()): (slot, kinds)
    for slot, (phrases, kinds) in _SLOT_PHRASES.items()
    for phrase in phrases.split("|")
}
"""Phrases, with no final s on the verb, and their slot and the kinds of value that fill it."""

_CHOSEN = word_set("favourite default preferred main primary current")
_CHOICES = word_set("""
    name surname nickname username handle hostname timezone zone editor shell browser os distro
    branch employer bank title pronouns theme database domain provider isp address postcode type
""")
_MODELS = word_set("car laptop phone router printer bike desktop gym school")
_MEASURES = word_set("""
    birthday anniversary deadline age height weight size salary rent mortgage budget rate number
    email port ip version limit balance income code plate payday day dose price id mobile timeout
""")
_STATIONARY = word_set(
    "server office datacenter datacentre house home flat cabin shop studio company school"
)
"""Things that stay where they are, unlike people."""
_MANY = (
    (frozenset(ROLES.values()) - SOLE_ROLES)
    | PETS
    | word_set(
        "meeting appointment call flight train bus class lesson exam interview party trip he"
    )
    | word_set("she it they this that there")
)
_SAME_AS = {
    **{word: role for word, role in ROLES.items() if role in ("mother", "father", "manager")},
    "favorite": "favourite",
    "fav": "favourite",
    "color": "colour",
    "bday": "birthday",
}
_OPPOSITES = {
    word: group
    for group in (
        "dark light|tabs spaces|metric imperial|celsius fahrenheit|window aisle|short long|"
        "formal informal casual|british american|vegan vegetarian pescatarian|"
        "left-handed right-handed|single married divorced|enabled disabled|12-hour 24-hour"
    ).split("|")
    for word in group.split()
}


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
    stems: str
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
        return ours.stems == theirs.stems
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
    lowered = [_SAME_AS.get(word, word) for word in map(str.lower, tokens)]
    if not (stems := _stems(lowered)):
        return None
    changed, adds = not every.isdisjoint(_CHANGES), not every.isdisjoint(_ADDITIONS)
    if choice := _choice(lowered):
        return _Claim(choice[0], denied, stems, choice[1], adds=adds)
    if not (parts := _slot(lowered, tokens)):
        return _Claim(stems, denied, stems)
    subject, slot, kinds, start = parts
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
        _may_be_several(subject),
        adds,
    )


def _role_first(tokens: list[str], text: str) -> list[str]:
    """Turns "Lin is my dentist" into "dentist is Lin"."""
    if len(tokens) > 2 and tokens[-2] == "is" and f" my {tokens[-1]}" in text:
        role = tokens[-1].lower()
        if _SAME_AS.get(role, role) in SOLE_ROLES:
            return [role, "is", *tokens[:-2]]
    return tokens


def _choice(lowered: list[str]) -> tuple[str, Value] | None:
    """The topic and value of a pick among rivals: one of two, a count, a dose or a version."""
    verb = next((at for at, token in enumerate(lowered) if token in ("prefer", "prefers")), None)
    for word in ("over", "to"):
        if verb is not None and word in lowered[verb + 2 : -1]:
            at = lowered.index(word, verb + 2)
            pair = [_stems(lowered[verb + 1 : at]), _stems(lowered[at + 1 :])]
            topic = "|".join([_stems(lowered[: verb + 1]), *sorted(pair)])
            return topic, Value("word", frozenset(pair[:1]))
    for at, word in enumerate(lowered):
        before, after = _stems(lowered[max(at - 1, 0) : at]), "".join(lowered[at + 1 : at + 2])
        if word in _OPPOSITES:
            picks = before in ("prefer", "us", "want") or (not before and not after)
            gap = _OPPOSITES[word] if picks else ""
        elif word[0].isdigit() or word in NUMBERS:
            counts = before == "hav" and at + 2 == len(lowered) and word.isalnum()
            doses = after in ("mg", "mcg") or word.endswith(("mg", "mcg"))
            is_version = at > 2 and not after and _stems(lowered[at - 2 : at - 1]) in ("us", "run")
            gap = "#" if counts or doses or (is_version and before != "port") else ""
        else:
            continue
        if gap and not _may_be_several(lowered[:1]):
            rest = [token for token in lowered[at + 1 :] if token not in ("mg", "mcg")]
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
            if phrase in _VERBS:
                subject = _subject(lowered[:at])
                slot, kinds = _VERBS[phrase]
                if slot == "live in" and lowered[at + size][0].isdigit():
                    slot, kinds = _VERBS["live", "at"]
                elif slot == "live in" and category_of(lowered[at + size]) == "environment":
                    return None
                if slot == "name" and subject and subject[-1] in SOLE_ROLES:
                    slot = "is"
                return subject, slot, kinds, at + size
    if copula is None or copula + 1 == len(lowered):
        return None
    subject, start = _subject(lowered[:copula]), copula + 1
    if lowered[start] == "in" and start + 1 < len(tokens) and is_name(tokens[start + 1]):
        if not _STATIONARY.isdisjoint(subject):
            return subject, "is in", word_set("name country province"), start + 1
        return None
    if not subject and not lowered[start][0].isdigit():
        return None
    return subject, "is", _kinds_for(subject), start


def _kinds_for(subject: list[str]) -> frozenset[str]:
    """The kinds of value of which "SUBJECT is ..." can have only one."""
    head = subject[-1] if subject else ""
    if head in SOLE_ROLES:
        return word_set("name number")
    if head in _CHOICES or not _CHOSEN.isdisjoint(subject):
        return _ANY
    if head in _MEASURES:
        return _WHEN | _FIGURES
    return word_set("name number") if head in _MODELS else word_set("time number")


def _may_be_several(subject: list[str]) -> bool:
    """Might two facts about "sister" or "the meeting" be about different ones?"""
    return (
        bool(subject)
        and any(
            ROLES.get(word, word) in _MANY for word in (subject[0].removesuffix("'s"), subject[-1])
        )
        and not (len(subject) > 1 and subject[0] in ROLES and subject[1] not in _MEASURES)
    )


def _subject(lowered: list[str]) -> list[str]:
    return [word for word in lowered if word not in _EMPTY and word not in ("was", "have", "new")]


def _stems(lowered: list[str]) -> str:
    return " ".join(light_stem(word, verbs=True) for word in lowered if word not in _EMPTY)
