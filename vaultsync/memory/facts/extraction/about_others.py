"""Facts about the owner's people, things and projects: "Dentist is Dr. Lin", "Atlas uses Go"."""

import re

from vaultsync.clock import MONTHS
from vaultsync.language.english import (
    PETS,
    PREPOSITIONS,
    ROLES,
    WORKINGS,
    base_of,
    is_finite,
    word_set,
)
from vaultsync.memory.facts.claim_values import value_of
from vaultsync.memory.facts.extraction.about_owner import about_owner
from vaultsync.memory.facts.extraction.lasting import (
    HABITUAL,
    TRAITS,
    head_of,
    is_age,
    is_identity,
    is_specific,
    stands_alone,
)
from vaultsync.memory.facts.extraction.names import as_name
from vaultsync.memory.facts.extraction.subjects import ATTRIBUTES, FIXTURES, FLEETING, Subject

_BUILT = re.compile(
    r"(?:written|built|hosted|deployed|stored|kept|located|based|backed up|managed|maintained|"
    r"owned|installed|registered|insured|licensed|pinned|run|led|served) "
    r"(?:in|on|with|at|by|to|from|under|using) |(?:called|named) "
)
_TROUBLE = re.compile(
    r"\b(?:down|broken|dead|slow|slowly|failing|late|stuck|full|out|off|errors?|fine|offline|too|"
    r"again|hot|crash\w*|missing|acting|not working|[45]0\d|forever|longer)\b|%"
)
_WORK_NOUNS = FIXTURES | word_set("tool library package cli client customer vendor codename bot")
_ANYONES = word_set("deadline day rent budget number")
"""Attributes that are the owner's even without "my"."""
_ADVERB = re.compile(r"^(?:(?:now|also|still|actually|really|just|currently|recently) )+")


def about_other(subject: Subject, predicate: str) -> str | None:
    """The fact in "SUBJECT PREDICATE", if there is one."""
    predicate = _ADVERB.sub("", predicate)
    verb, _, rest = predicate.partition(" ")
    rest = _ADVERB.sub("", rest)
    change = re.match(r"(?:has )?(?:went (?:up|down)|gone up|changed|moved) to (.+)", predicate)
    if change and subject.head in ATTRIBUTES | (FIXTURES if change[1][0].isdigit() else set()):
        verb, rest = "is", change[1]
    if verb.lower() in ("is", "are"):
        fact = _being(subject, verb.lower(), rest)
    else:
        said = _doing(subject, predicate)
        fact = f"{subject.text} {said}" if said else None
    if fact and stands_alone(fact):
        return fact
    if subject.name and subject.is_person:
        return f"{subject.text.removesuffix(subject.name)}is {subject.name}"
    return None


def _being(subject: Subject, verb: str, rest: str) -> str | None:
    said = f"{subject.text} {verb} {rest}"
    if not rest or subject.head in FLEETING:
        return None
    if subject.name and (role := re.match(r"(?:my|our) (?:new )?(.+)", rest)):
        if head_of(role[1]) in ROLES or head_of(role[1]) in PETS:
            return f"{role[1]} {verb} {subject.name}"
        return said if head_of(role[1]) in _WORK_NOUNS or is_identity(f"a {role[1]}") else None
    if subject.head in ("name", "names") and (name := as_name(rest, expected=subject.owned)):
        bearer = re.sub(r"'?s? names?$", "", subject.text)
        if bearer.lower().rpartition(" ")[2] in ROLES.keys() | PETS:
            return f"{bearer} {verb} {name}"
        return f"{subject.text} {verb} {name}"
    if subject.is_person and subject.owned:
        called = re.sub(r"^(?:called|named) ", "", rest)
        who, place = re.split(r"(?= at | in | from |$)", called, maxsplit=1)
        if who and (name := as_name(who, expected=called != rest)):
            return f"{subject.text} {verb} {name}{place}"
        is_breed = subject.head in PETS and re.match(
            r"an? (?!bit|little|good|mess|pain|menace)", rest
        )
        ages = all(map(is_age, re.split(r", | and ", rest)))
        return said if is_breed or ages or _describes_person(rest) else None
    if _BUILT.match(rest) and (subject.owned or subject.name or subject.head in FIXTURES):
        return said
    if subject.name:
        is_trait = rest.lower() in TRAITS or rest.startswith(("allergic", "in charge", "head of"))
        holds_post = is_identity(rest) and (head_of(rest) in ROLES or " at " in rest)
        is_project = head_of(rest) in _WORK_NOUNS and rest.startswith(("a ", "an "))
        is_due = rest.startswith("due ") and is_specific(rest)
        return (
            said if is_trait or holds_post or is_due or (is_project and " our " in rest) else None
        )
    if _TROUBLE.search(rest):
        return None
    return said if _fills(subject, rest) else None


def _describes_person(rest: str) -> bool:
    return is_identity(rest) or bool(re.match(r"(?:studying|learning|living in|turning \d)", rest))


def _fills(subject: Subject, rest: str) -> bool:
    """Is `rest` a value for this thing or attribute, and not a remark on it?"""
    tokens = rest.split()
    if not {"favourite", "favorite", "fav", "preferred", "usual", "go-to"}.isdisjoint(
        subject.text.lower().split()
    ):
        return subject.owned and subject.head not in ("part", "bit", "favourite", "favorite")
    if tokens[0].endswith("ing") and tokens[0].islower() and tokens[0] != "running":
        return subject.head in ("hobby", "hobbies")
    is_exact = is_specific(rest) or not set(MONTHS).isdisjoint(tokens)
    if subject.head in ATTRIBUTES:
        if not subject.owned and subject.head not in _ANYONES:
            return is_exact and " " in subject.text and " of " not in subject.text
        is_word = len(tokens) <= 2 and value_of(tokens).kind != "description"
        return is_exact or (subject.owned and is_word) or is_identity(rest)
    if subject.head in FIXTURES:
        is_kind = tokens[0] in ("a", "an") and head_of(rest) in _WORK_NOUNS
        is_placed = tokens[0] in ("in", "under", "behind") and subject.head in ("key", "passport")
        is_model = len(tokens) <= 2 or (tokens[0] in ("a", "an") and len(tokens) <= 4)
        is_rare = subject.owned and is_model and any(map(as_name, tokens[-2:]))
        return bool(is_exact or is_kind or is_placed or is_rare or HABITUAL.search(rest))
    return subject.owned and tokens[0] not in PREPOSITIONS and value_of(tokens).kind == "name"


def _doing(subject: Subject, predicate: str) -> str | None:
    adverb, verb, rest = "", *predicate.partition(" ")[::2]
    if verb in ("always", "never", "usually", "only", "doesn't", "don't") or predicate.startswith(
        "no longer "
    ):
        adverb = "no longer " if verb == "no" else f"{verb} "
        verb, _, rest = predicate.removeprefix(adverb).partition(" ")
    base = base_of(verb) if is_finite(verb) else ""
    is_someone = (subject.is_person and subject.owned) or bool(subject.name)
    if subject.name and not subject.is_person and base == verb and not adverb:
        return None
    if subject.name and not subject.owned and re.match(r"\w+ [$€£]?\d", predicate):
        # "Sarah has 3 cats" opens a sum more often than it reports on a friend.
        return None
    if is_someone:
        if not subject.is_person and re.match(r"died|passed|was |grew|studied|founded", predicate):
            return None
        if re.match(
            r"(?:died|passed away|was born|turns \d+ (?:on|in)|(?:has )?moved to [A-Z])", predicate
        ):
            return re.sub(r"^has | (?:last \w+|\w+ \w+ ago|recently|yesterday)$", "", predicate)
        as_owner = f"{adverb.replace('doesn', 'don')}{base or verb} {rest}".strip()
        if (fact := about_owner(as_owner)) and (subject.is_person or base not in ("make", "keep")):
            return predicate if base else fact.replace("their", "my")
        if base in ("own", "handle", "lead", "manage") and rest:
            return predicate
    is_ours = subject.owned or subject.name or subject.head in FIXTURES or verb == "deploys"
    if not is_ours or subject.is_person or subject.head in FLEETING or _TROUBLE.search(rest):
        return None
    if base == "have":
        return predicate if re.search(r"\d ?[GT]B", rest, re.I) and not subject.name else None
    is_setting = base in ("use", "deploy", "depend") or is_specific(rest) or HABITUAL.search(rest)
    return predicate if base in WORKINGS and rest and is_setting else None
