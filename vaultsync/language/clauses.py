"""Cuts chat into sentences and clauses, whether or not it has capitals and punctuation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from vaultsync.language.english import (
    AUXILIARIES,
    HABITS,
    ORDERS,
    PETS,
    PREPOSITIONS,
    ROLES,
    base_of,
    is_finite,
    word_set,
)
from vaultsync.language.frequency import frequency

_FIELDS = (
    "name|age|birthday|timezone|pronouns|email|address|employer|job|editor|os|shell|laptop|"
    "dentist|doctor|manager|wife|husband|partner|daughter|son"
)
_SPELT_OUT = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (r"\bi'?m\b", "I am"),
        (r"\bi'?ve\b", "I have"),
        (r"\bi'd\b|\bid(?= (?:like|love|rather|prefer)\b)", "I would"),
        (r"\b(i|we|he|she|it|they)'ll\b", r"\1 will"),
        (r"(?<![\w/.-])i(?![\w/.-])", "I"),
        (r"\b(we|they|you)'re\b", r"\1 are"),
        (r"\b(we|they)'?ve\b", r"\1 have"),
        (r"^were(?= \w+ing\b)", "we are"),
        (r"\b(do|does|did|is|are|was|has|have|ca|wo|would|could|should)nt\b", r"\1n't"),
        (r"\b(do|does) not\b", r"\1n't"),
        (r"\bcannot\b|\bcan not\b", "can't"),
        (r"\b(\w+)'s(?= (?:got|been)\b)", r"\1 has"),
        (r"\b(he|she|it|that|what|who|where|how|there|here|name)'s\b", r"\1 is"),
        (r"\b(she|he|that|what)s\b", r"\1 is"),
        (
            r"\b(?<!\ba )(?!let)(\w+)'s(?= (?:an?|the|in|at|on|my|our|called|named|not|"
            r"now|allergic|from) )",
            r"\1 is",
        ),
        (r"\b(have|has) got\b(?! to\b)", r"\1"),
        (r"\b(my|his|her) names(?= \w+(?:$|[,.]| and\b))", r"\1 name is"),
        (r" w/ ?(?!o\b)", " with "),
        (r"\bpl[sz]\b", "please"),
        (r"\*\*|__", ""),
        # Other scripts end a sentence with a mark of their own, often with no space after it.
        (r"[。！।]", "! "),
        (r"[？؟]", "? "),
        (rf"^(?:my )?({_FIELDS})(?:: | - )(?=\S)", r"my \1 is "),
    )
]
_ABBREVIATIONS = r"dr mr mrs ms st prof vs e\.g i\.e jr approx".split()
_NO_ABBREVIATION = "".join(rf"(?<!\b{word})" for word in _ABBREVIATIONS)
_SENTENCE_END = re.compile(
    rf"(?:{_NO_ABBREVIATION}(?<!(?-i: [A-HJ-Z]))\.|[!?])[.!?]*+(?:\s++|$)|"
    r"[\U0001f300-\U0001faff☀-➿]++\ufe0f?",
    re.I,
)
_BULLET = re.compile(r"^(?:[-*•–]|\d{1,2}[.)]) (?:\[.\] )?")
_ROLE = "|".join(sorted({*ROLES, *PETS}))
_APPOSITION = re.compile(
    rf"\b((?i:{_ROLE}))(?:, | \()((?:Dr\.? )?[A-Z]\w+(?: [A-Z]\w+)?)[,)](?= [a-z]+(?<!and) )"
)
ASKING = (
    r"(?:can|could|would|will|do|did|should) (?:you|u)\b|(?:should|can|could|do|am|shall) (?:I|"
    r"we)\b|"
    r"(?:what|where|who|when|which|why|how) (?:is|are|do|does|did|should|can|would|will)\b|"
    r"how (?:much|many|often|long)\b|(?:is|are) (?:there|that|it|this)\b|"
    r"any (?:\w+ )?(?:tips|ideas|advice|suggestions|recs|recommendations|thoughts)\b"
)
_JOINT = re.compile(
    r"(, (?:and |but |so |because )?|; |: | [-–—]{1,2} |[—–](?=[^\W\d])|"
    # An age in brackets, as in "Leo (7) and Mia (4)", is no aside.
    r" ?\((?!\d\d?\))(?=\w)|(?<!\(\d)(?<!\(\d\d)\)(?: |$)|"
    r" (?:and|but|so(?! (?:much|many|far|that|often)\b)|because|cause|cuz|bc|since(?= I | my )|"
    r"as(?= I am | I have )|though|although|which|btw|anyway|lol|haha)\b,? ?|"
    rf" (?={ASKING}|please\b|remind me|help me|give me|tell me|find me)|"
    r" (?=I (?:am|have|live|work|need|want|just|don't)\b|(?:she|he|it) is\b|(?:my|his|"
    r"her) \w+ is\b))",
    re.I,
)
_LEAD_IN = re.compile(
    r"(?:(?:oh|ok|okay|so|well|hey|hi|hello|yo|yes|yeah|yep|yup|nope|no(?= I | my |,)|um|hmm|ugh|"
    r"lol|haha|btw|fyi|ps|also|and|but|plus|anyway|anyways|actually|honestly|tbh|personally|sorry|"
    r"thanks|now|unfortunately|sadly|luckily|recently|these days|nowadays|by the way|please|"
    r"for (?:context|reference|the record|future reference)|just so you know|just fyi|heads up|"
    r"as you know|in case it (?:helps|matters)|(?:it )?turns out(?: that)?|to be (?:clear|honest)|"
    r"(?:last (?:week|month|year)|yesterday)(?= I | we )|"
    r"(?:(?:can|could) you (?:please )?|I (?:want|need) you to |just )?"
    r"(?:remember|note|keep in mind|bear in mind|don't forget)(?: that|(?! (?:when|how|what|to|"
    r"the time)\b))|"
    r"you should know(?: that)?|did I mention(?: that)?|I forgot to (?:say|mention)(?: that)?)"
    r"(?:[ ,:!]++|$))*+",
    re.I,
)
_OPENERS = AUXILIARIES | word_set("""
    i we you he she it they my our his her their its this that there what where who when which why
    how if unless please just no not never always maybe any nobody everyone nothing let's thanks
""")
_NO_ADJECTIVES = _OPENERS | PREPOSITIONS | ORDERS | word_set("a an the like especially got went")
_ADJECTIVE_ENDINGS = tuple("ous ible able ful less ive ed shy dy zy sy ly".split())
_SUBORDINATING = word_set("when whenever where what how that which who why if until while")
_BINDING = _SUBORDINATING | word_set("""
    as like before after than
    everything anything something thing things time now always never you to just only don't
""")
_IRONIC = frozenset("🙄😜😝🤪🙃🤡")
_LONGEST = 400
_RUN_ON_WORDS = 14
_SPEAKER_GOES_ON = re.compile(r"(?:,? (?:and|so|but))? (?=(?:i|im|ive|we)\b)", re.I)


@dataclass(frozen=True)
class Clause:
    text: str
    continues: bool = False
    """It follows "and" or no joint at all, so it shares the mood and maybe the subject before."""


def sentences(text: str) -> Iterator[str]:
    """Yields each with its contractions spelled out. A question keeps its "?", irony gets "/s"."""
    for line in text.split("\n"):
        line = _BULLET.sub("", line.lower() if line.isupper() else line)
        for pattern, plain in _SPELT_OUT:
            line = pattern.sub(plain, line)
        start = 0
        for end in _SENTENCE_END.finditer(line):
            if words_before := line[start : end.start()].strip():
                tone = " /s" if _IRONIC.intersection(end[0]) else ""
                yield words_before + tone + ("?" if "?" in end[0] else "")
            start = end.end()
        if rest := line[start:].strip():
            yield rest


def clauses(sentence: str, is_punctuated: bool = False) -> list[Clause]:
    """If the writer uses commas (`is_punctuated`), "the friends I have" is one phrase."""
    sentence = _APPOSITION.sub(r"\1 \2", sentence.rstrip("?: "))
    opening = lead_in(sentence)
    parts = ["", *_JOINT.split(sentence[len(opening) :])]
    result: list[Clause] = []
    for at in range(0, len(parts), 2):
        joint, part = parts[at], parts[at + 1]
        last = result[-1] if result and len(result[-1].text) < _LONGEST else None
        if last and _belongs(last.text, joint, part, parts[at + 2 : at + 8], is_punctuated):
            result[-1] = Clause(last.text + joint + part, last.continues)
        elif text := part[len(lead_in(part)) :].strip():
            result.append(Clause(text, joint.lower() in (" and ", ", and ", " ")))
    return [clause for clause in result if len(clause.text) < _LONGEST]


def clause_spans(sentence: str) -> list[tuple[int, int]]:
    """The cuts that `clauses` makes, as places in a sentence that stays as it was typed.

    Dictation has no commas, so a long clause is also cut where its speaker starts again.
    """
    spans: list[tuple[int, int]] = []
    start = len(lead_in(sentence))
    parts = ["", *_JOINT.split(sentence[start:])]
    for at in range(0, len(parts), 2):
        joint, part = parts[at], parts[at + 1]
        start += len(joint)
        end, before = start + len(part), sentence[slice(*spans[-1])] if spans else ""
        if before and _belongs(before, joint, part, parts[at + 2 : at + 8], False):
            spans[-1] = spans[-1][0], end
        elif part[len(lead_in(part)) :].strip():
            spans.append((start, end))
        start = end
    return [part for span in spans for part in _run_on_parts(sentence, *span)]


def _run_on_parts(sentence: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if sentence.count(" ", start, end) >= _RUN_ON_WORDS:
        for gap in _SPEAKER_GOES_ON.finditer(sentence, start, end):
            before = sentence[start : gap.start()].lower().split()
            if len(before) > 3 and before[-1] not in _BINDING:
                yield start, gap.start()
                start = gap.end()
    yield start, end


def lead_in(text: str) -> str:
    """Returns the opening words that say nothing themselves, such as "oh, by the way"."""
    match = _LEAD_IN.match(text)
    return match[0] if match else ""


def _belongs(before: str, joint: str, part: str, later: list[str], is_punctuated: bool) -> bool:
    """Is `part` the rest of a list, a name or an address, and no clause of its own?"""
    tokens, link = part.split(), joint.strip().lower()
    if not tokens or link not in ("", ",", "and", ", and"):
        return False
    if not link:
        if re.fullmatch(r"(?:today|tonight|for now|(?:this|next) \w+|right now)", before, re.I):
            return True
        last = before.rpartition(" ")[2].lower()
        is_relative = is_punctuated and re.search(r"\b(?:the|an?|some)(?: \w+){1,3}$", before)
        return (last in _BINDING or bool(is_relative)) and tokens[0].lower() != "please"
    # "My wife and I" is one subject.
    is_one_word = " " not in before.removeprefix("My ").removeprefix("my ")
    if link == "and" and tokens[0] == "I" and is_one_word:
        return True
    if _is_unfinished(before, link, tokens[0].lower()) and not lead_in(part):
        return True
    if _opens_clause(tokens, before) or lead_in(part):
        return False
    if link != ",":
        return True
    is_listed = len(tokens) <= 3 and any(other.strip(", ") == "and" for other in later[::2])
    return len(tokens) <= 4 and (is_listed or (part[0].isupper() and before[-1].isalnum()))


def _is_unfinished(before: str, link: str, following: str) -> bool:
    """Does the joint stand between two adjectives, as in "I prefer calm, quiet games"?"""
    *others, last = before.split()
    if link != ",":
        return last.endswith("ed") and following.endswith("ed") and len(others) > 2
    if following in _NO_ADJECTIVES or not last.islower() or not AUXILIARIES.isdisjoint(others[-1:]):
        return False
    # A word that has an adverb or a superlative is an adjective.
    forms = [f"{last}ly", f"{last}est", f"{last[:-1]}iest"]
    forms += [f"{last[:-2]}est"] if last.endswith("er") else []
    return last.endswith(_ADJECTIVE_ENDINGS) or any(map(frequency, forms))


def _opens_clause(tokens: list[str], before: str) -> bool:
    # The verb in "water and feed when I remember" belongs to a clause further on.
    tokens = tokens[:1] + list(takewhile(lambda word: word not in _SUBORDINATING, tokens[1:]))
    first = tokens[0].lower()
    if first in ("my", "our", "his", "her"):
        return any(map(is_finite, tokens[2:5]))
    if first in _OPENERS or any(token.lower() in AUXILIARIES for token in tokens[1:5]):
        return True
    if len(tokens) > 1 and (first in ORDERS or base_of(first) in HABITS) and tokens[0].islower():
        return is_finite(first) or not re.search(r"\w{3}ing\b", before)
    tells_an_event = first.endswith("ed") or first in ("grew", "got", "went", "now", "then")
    if len(tokens) > 1 and tells_an_event:
        return True
    return any(is_finite(word) and word.endswith("s") for word in tokens[1:-1][:3]) or "I" in tokens
