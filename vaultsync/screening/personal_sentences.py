"""Finds the sentences of an exchange that are to be encrypted. Doubt favours encrypting.

It goes by word lists. A classifier of words found none of the 6 in 69 personal sentences that they
miss, and raised the false alarms from 77 to 103.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from vaultsync.language.clauses import lead_in
from vaultsync.language.english import (
    AUXILIARIES,
    CLINICIANS,
    KIN,
    ORDERS,
    base_of,
    possible_singulars,
    word_set,
)
from vaultsync.language.frequency import frequency
from vaultsync.language.sentences import Span, prose_spans
from vaultsync.language.words import fold
from vaultsync.privacy.topics import PERSONAL, TECHNICAL, personal_topic
from vaultsync.statements.extract import extract, requested
from vaultsync.statements.phrases import COMMON_NAMES
from vaultsync.statements.stated_relations import is_name

# Shares of English text: "cashew" is rare, "divorce" is uncommon, and "daughter" is neither.
_RARE, _UNCOMMON = 4e-6, 3e-5
_ENOUGH = 3
"""The weight of repeated words at which a sentence is an echo."""
_SUM = "$"
"""Stands for any sum of money: one that is worked out from a salary gives the salary away."""
_WORD = re.compile(r"[^\W\d_]++|\d++(?:[,.]\d++)*+")
_CONTRACTED = re.compile(r"\b\w+['’]t\b")
_YEAR = re.compile(r"(?:19|20)\d\d")

_OWN = re.compile(r"\b(?:i|im|ive|my|mine|myself|me|we|our|he|she|his|her)\b", re.I)
_ASKING_FOR = re.compile(
    r"\b(?:(?:tell|give|show|help|teach|find|write|for|to) me|let me know|"
    r"(?:how|where) (?:do|can|would|should) (?:i|we)|"
    r"i(?: want|'d like| would like| need) (?:you )?to)\b",
    re.I,
)
_REQUESTS = (
    ORDERS | AUXILIARIES | word_set("what whats how why who which where describe design build")
)
_CODE = re.compile(r"[;{}]$|\w\(\w*[,)\"'.]|[a-z]_[a-z]| [=!]?= ")
_ABOUT_SOMEONE = re.compile(r"(?<!\w)[^\W\d]\w+['’]s (?!the\b)|[$€£¥₹] ?\d|@|\d{3}")
_TREATED = re.compile(
    r"\b(?:put|started) (?:me|him|her) on\b|\b(?:my|the) doc (?:said|says|put)\b", re.I
)
_REFERS_BACK = re.compile(
    r"(?:(?:and|but|so) )?(?:he|she|his|her|hes|shes|they|their|it|its)\b", re.I
)

_YOU_STATED = re.compile(
    r"(?:^|[,:—] ?|\b(?:since|as|because|given|that|know|mentioned|said|me|remember|recall|and) )"
    r"you(?:['’](?:re|ve)| (?!(?:can|could|should|may|might|will|would|want|need|must|don't)\b))",
    re.I,
)
_SUPPOSING = re.compile(r"\b(?:if|when|whether|unless|ensure|make sure)\b", re.I)
_ASKS_OWN = re.compile(
    r"\b(?:wh(?:at|o|ere|en|ich)|how (?:much|old|many))"
    r"(?:['’]?s| (?:\w+ )?(?:is|are|was|do|does|did|am))? (?:my|our|i|we)\b",
    re.I,
)
_ANYONES = CLINICIANS | word_set("""
    family child children kid kids parents partner baby relative relatives finances budget account
    insurance address neighborhood neighbourhood symptoms medication medications
""")
"""Advice to anyone has these: "ask your doctor", "mind your budget"."""
_word_category = lru_cache(maxsize=50_000)(personal_topic)


def personal_spans(message: str) -> list[tuple[Span, str]]:
    """The sentences of the user's message that state something personal, with their categories."""
    requests = [fact for fact in requested(message)[0] if fact.category in PERSONAL]
    spans: list[tuple[Span, str]] = []
    before = None
    for start, end in prose_spans(message):
        sentence = " ".join(message[start:end].split())
        ending = sentence.rstrip(".!?").lower()[-12:]
        category = (
            stated_category(sentence)
            or (before if _REFERS_BACK.match(sentence, len(lead_in(sentence))) else None)
            or next((fact.category for fact in requests[:20] if ending in fact.text.lower()), None)
        )
        if category:
            spans.append(((start, end), category))
        before = category
    return spans


def echo_spans(reply: str, personal: Sequence[str]) -> list[tuple[Span, str]]:
    """The sentences of a reply that repeat `personal` ones, or say something personal unasked."""
    weights: dict[str, tuple[int, str]] = {}
    answer_category = None
    for sentence in personal:
        category = personal_category(sentence)
        if category == "money":
            weights[_SUM] = (_ENOUGH, category)
        answer_category = answer_category or (category if _ASKS_OWN.search(sentence) else None)
        tokens = _WORD.findall(sentence)
        # In a heading, a capital makes no name.
        marks_names = sum(map(str.islower, tokens)) * 2 >= len(tokens)
        for at, word in enumerate(tokens):
            if weight := _echo_weight(word if at and marks_names else word.lower()):
                weights[_word_key(word)] = max(
                    weights.get(_word_key(word), (0, "")), (weight, category)
                )
    spans = []
    for at, (start, end) in enumerate(prose_spans(reply)):
        sentence = reply[start:end]
        echoed = answer_category or _echoed_category(sentence, weights, opens=not at)
        if echoed := echoed or _recalled_category(sentence):
            spans.append(((start, end), echoed))
        # After a mere "Sure.", the answer is still to come.
        answer_category = (
            answer_category if frequency(sentence.lower().rstrip(".!")) > _UNCOMMON else None
        )
    return spans


def personal_category(sentence: str) -> str:
    """The category of a sentence that is known to be personal, if only by its context."""
    return stated_category(sentence) or "family"


def uncommon_words(text: str) -> Iterator[tuple[Span, str]]:
    """Yields each word that may repeat one of `distinctive_words`: its span and its key.

    A common word gives nothing away, though "well" has the key of "Dr Wells".
    """
    for word in _WORD.finditer(text):
        if word[0][0].isdigit() or frequency(word[0].lower()) < _UNCOMMON:
            yield word.span(), _word_key(word[0])


def distinctive_words(text: str) -> set[str]:
    """The words of its prose that would give it away even in a chat about something else."""
    prose = " ".join(_with_verb_lowered(text[start:end]) for start, end in prose_spans(text))
    return {
        _word_key(word)
        for word in set(_WORD.findall(_CONTRACTED.sub(" ", prose)))
        if (
            len(word) > 3 and not _YEAR.fullmatch(word)
            if word[0].isdigit()
            else frequency(word.lower()) < _UNCOMMON and _echo_weight(word) >= _ENOUGH
        )
    }


def _with_verb_lowered(sentence: str) -> str:
    """In "Remind me", the capital makes no name."""
    first = _WORD.search(sentence)
    if first and base_of(first[0]):
        return sentence.replace(first[0], first[0].lower(), 1)
    return sentence


def stated_category(sentence: str) -> str | None:
    if (category := personal_topic(sentence)) and not _is_impersonal(sentence, category):
        return category
    if _TREATED.search(sentence):
        return "health"
    # A fact is reworded, and may be personal only then: "I'm 34" is "Is 34 years old".
    return next((fact.category for fact in extract(sentence) if fact.category in PERSONAL), None)


def _is_impersonal(sentence: str, category: str) -> bool:
    """Is it a request or a line about software, that tells of nobody?"""
    tokens = [word.lower() for word in _WORD.findall(sentence[len(lead_in(sentence)) :])]
    # "How do I treat eczema?" gives away more than "how do I sum a budget?".
    own = _OWN.findall(
        sentence if category == "health" and "i" in tokens else _ASKING_FOR.sub("", sentence)
    )
    if _CODE.search(sentence) and not own:
        return True
    if _ABOUT_SOMEONE.search(
        re.sub(r"(?i)\b(?:what|that|it|let|how|who|there)['’]s", "", sentence)
    ):
        return False
    if category == "address" and any(word.isdigit() for word in tokens):
        return False
    is_technical = any(frequency(word) < _UNCOMMON for word in TECHNICAL.intersection(tokens))
    if is_technical and category in ("money", "address"):
        return "my" not in tokens
    # In "find a cafe, the baby is asleep", a statement follows the request.
    is_asking = False
    for part in re.split(r"[,;] | (?:bc|because|since|cos) ", sentence):
        first, *rest = part[len(lead_in(part)) :].lower().replace("'", " ").split() or [""]
        is_asking = first in _REQUESTS or (is_asking and AUXILIARIES.isdisjoint(rest[:3]))
        if not is_asking and personal_topic(part):
            return False
    return not own


def _echo_weight(word: str) -> int:
    """Says how much a reply gives away by repeating this word."""
    lower = word.lower()
    if word[0].isdigit():
        return _ENOUGH if len(word) > 1 else 1
    if len(word) < 3:
        return 0
    share = frequency(lower)
    is_distinctive = share < _UNCOMMON / 2 and _word_category(lower)
    if share < _RARE or is_distinctive or lower in COMMON_NAMES or is_name(word):
        return _ENOUGH
    return 2 if share < _UNCOMMON / 2 or _word_category(lower) else int(share < _UNCOMMON * 2)


def _word_key(word: str) -> str:
    """The same for "allergies", "allergy" and "allergic", and for "2,400" and "2400".

    A stemmer would confuse names with other words, such as "Oliver" with "olive".
    """
    folded = fold(word.replace(",", ""))
    key = max(possible_singulars(folded), key=frequency, default=folded)
    # In a short word, that would make "tonic" into "Tony".
    return f"{key[:-2]}y" if key.endswith("ic") and len(key) > 6 else key


def _echoed_category(sentence: str, weights: dict[str, tuple[int, str]], opens: bool) -> str | None:
    """A lesser word is an echo after "your", or in the opening, which is where replies confirm."""
    if not weights:
        return None
    tokens = [
        _word_key(word) if _echo_weight(word) or word.lower() == "your" else ""
        for word in _WORD.findall(sentence)
    ] + [_SUM] * bool(re.search(r"[$€£¥₹] ?\d", sentence))
    shared = {key: weights[key] for key in tokens if key in weights}
    if not shared:
        return None
    weight, category = max(shared.values())
    is_yours = any(
        key in weights and "your" in tokens[max(at - 2, 0) : at] for at, key in enumerate(tokens)
    )
    is_retold = sum(weight > 1 for weight, _ in shared.values()) > 1 or len(shared) > 2
    return category if weight + (opens or is_yours or is_retold) >= _ENOUGH else None


def _recalled_category(sentence: str) -> str | None:
    """Finds a category in "since you take sertraline" or "your son Tom", not in "if you smoke"."""
    if not personal_topic(sentence):
        return None
    for you in _YOU_STATED.finditer(sentence):
        clause = re.split(r"[,;:] ", sentence[you.end() : you.end() + 60])[0]
        is_supposed = _SUPPOSING.search(sentence, max(you.start() - 80, 0), you.end())
        if not is_supposed and (category := personal_topic(clause)):
            return category
    tokens = _WORD.findall(sentence)
    for at, word in enumerate(tokens):
        following = tokens[at + 1 : at + 7]
        if word.lower() == "your":
            category = _owned_category(following)
        elif following[:1] in (["s"], ["is"], ["has"], ["takes"]) and _is_given_name(word):
            category = next(filter(None, map(_word_category, following[:3])), None)
        else:
            continue
        if category:
            return category
    return None


def _owned_category(following: list[str]) -> str | None:
    """The personal category of the words that follow "your", if they reveal something."""
    for at, word in enumerate(map(str.lower, following[:3])):
        if category := _word_category(word):
            is_named = any(
                other[0].isdigit() or is_name(other) for other in following[at + 1 : at + 4]
            )
            is_distinctive = word not in _ANYONES and (
                word in KIN or frequency(word) < _UNCOMMON / 2
            )
            return category if is_named or is_distinctive else None
    return None


def _is_given_name(word: str) -> bool:
    is_rare = word.lower() in COMMON_NAMES or frequency(word.lower()) < _RARE * 2
    return word.istitle() and is_rare and not _word_category(word)
