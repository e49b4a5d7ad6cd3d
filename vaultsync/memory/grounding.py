"""Text as clauses of content words, each with whether it is affirmed, denied or said to be over.

This checks that a source supports what a language model says. It compares words, so a correct
paraphrase can be refused, and a statement that drops a condition can pass.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.clock import MONTHS
from vaultsync.language.english import FUNCTION_WORDS, NUMBERS
from vaultsync.language.sentences import SENTENCE_END
from vaultsync.language.words import fold, spelled_words, stem
from vaultsync.notes.dates import ISO_DATE

_SUBJECT = r"(?:I|[Mm]y|[Yy]our?|[Ww]e|[Oo]ur|s?he|his|her|it|they|their)\b"
_CLAUSE_END = re.compile(
    rf"{SENTENCE_END}|[;；]|\b(?:but|whereas|while|because|although)\b"
    rf"|(?:,|\band) (?={_SUBJECT})|\band (?=the |[A-Z]\w+ [a-z])|, (?=[A-Z]\w+ (?:is|in|[a-z]+s) )"
)
_PHRASE_END = re.compile(r",(?!\d)|[，、:(](?!\d)|\)| [-–—] |\band (?=now\b)")
_ENDED = re.compile(
    r"\b(?:no longer|(?<!is )(?<!are )(?<!am )(?<!'m )used to|stopped|quit|gave up|former(?:ly)?"
    r"|previously|ex(?=-))\b",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"\b(?:not|no|never|neither|nor|none|nobody|nothing|without|cannot|instead of|rather than"
    r"|non(?=-)|\w+n['’]t|(?:do|does|did|is|are|was|ca|wo|has|have)nt)\b",
    re.IGNORECASE,
)
# In other languages a negation may follow what it denies, so it covers its whole phrase.
_DENIED_ABROAD = re.compile(
    r"\b(?:nicht|nie|kein\w*|pas|jamais|não|nunca|niet|geen|не|нет|никогда|안|못)\b"
    r"|[不没沒않없]|ない|ません",
    re.IGNORECASE,
)
# Split up, 2.5 would support 5.2, and $40 would support 40%.
_FIGURE = re.compile(r"((?<![\w.])-?\d++(?:[.,:]\d++)*+|[$€£¥%])")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_ROLES = ("to", "from", "than")
_TELLING = "before after above below over under up down off more less until all only every".split()
_EMPTY = (FUNCTION_WORDS - {*_TELLING, "one"}) | set(
    "dr mr mrs ms prof name named called currently anymore".split()
)


@dataclass(frozen=True)
class Word:
    """`stance` is "" for what is affirmed. `role` is the to, from or than in front of it."""

    key: str
    stance: str
    is_name: bool = False
    role: str = ""


@dataclass(frozen=True)
class Clause:
    text: str
    words: tuple[Word, ...]


def clauses(text: str) -> list[Clause]:
    parts = (part.strip() for part in _CLAUSE_END.split(text))
    return [Clause(part, found) for part in parts if (found := content_words(part))]


def content_words(text: str) -> tuple[Word, ...]:
    text = _ORDINAL.sub("", ISO_DATE.sub(_spelled_date, text))
    return tuple(word for phrase in _PHRASE_END.split(text) for word in _of_phrase(phrase))


def _spelled_date(day: re.Match[str]) -> str:
    month = int(day[2])
    return f"{day[3]} {MONTHS[month - 1].title()} {day[1]}" if 1 <= month <= 12 else day[0]


def _of_phrase(phrase: str) -> list[Word]:
    if _DENIED_ABROAD.search(phrase):
        return _words(phrase, "denied")
    for stance, pattern in (("ended", _ENDED), ("denied", _DENIED)):
        if found := pattern.search(phrase):
            before, rest = phrase[: found.start()], phrase[found.end() :]
            # "Never stopped running" is neither a denial of running nor its end.
            stance += " twice" * bool(_DENIED.search(before))
            covered = _words(rest, stance)
            return _words(before, "") + covered if covered else _words(before, stance)
    return _words(phrase, "")


def _words(text: str, stance: str) -> list[Word]:
    found = []
    for at, part in enumerate(_FIGURE.split(text)):
        if at % 2:
            found.append(Word(_THOUSANDS.sub("", part).lstrip("0") or "0", stance))
            continue
        spelled = spelled_words(part)
        for place, word in enumerate(spelled):
            folded, is_name = fold(word), word[0].isupper()
            # May and Will are names, and in "the heating is on" the last word is the news.
            is_telling = (is_name and folded in ("may", "will")) or (
                folded in ("on", "in", "out") and place == len(spelled) - 1 and text.endswith(part)
            )
            if folded in NUMBERS:
                found.append(Word(str(NUMBERS.index(folded)), stance))
            elif is_telling or folded not in _EMPTY:
                role = spelled[place - 1] if place and spelled[place - 1] in _ROLES else ""
                found.append(Word(stem(folded), stance, is_name, role))
    return found


REFERS_BACK = re.compile(r"(?:s?he|his|her|its?|they|their|that|this)\b", re.IGNORECASE)
_PASSIVE = re.compile(r"\bby\b")


@dataclass(frozen=True)
class Evidence:
    """One clause. `around` holds the words that it leans on, such as its date or its subject."""

    clause: Clause
    around: tuple[Word, ...]

    def holds(self, run: Sequence[Word]) -> bool:
        own = {(word.key, word.stance) for word in self.clause.words}
        # What the clause denies, the words around it cannot affirm.
        keys = {key for key, _ in own}
        known = own | {(word.key, word.stance) for word in self.around if word.key not in keys}
        return all((word.key, word.stance) in known for word in run)


def evidence_in(text: str, label: str = "") -> list[Evidence]:
    """`label` is true of every clause: a date, or the name of the note."""
    found: list[Evidence] = []
    for clause in clauses(text):
        leans = found and REFERS_BACK.match(clause.text)
        around = (*found[-1].clause.words, *found[-1].around) if leans else content_words(label)
        found.append(Evidence(clause, tuple(dict.fromkeys(around))))
    return found


def support_for(claim: str, evidence: Sequence[Evidence]) -> list[Evidence]:
    """The clauses that say all that `claim` says; none, if any part of it is not there."""
    used: list[Evidence] = []
    for clause in clauses(claim):
        usable = [said for said in evidence if not _is_reversed(clause, said.clause)]
        if not (chain := _chain(clause.words, usable)):
            return []
        used += chain
    return used


def _chain(words: Sequence[Word], evidence: Sequence[Evidence]) -> list[Evidence]:
    """Two clauses may be joined only at a name: "daughter is Ines", "Ines lives in Porto"."""
    chain: list[Evidence] = []
    start = 0
    while True:
        names = [at + 1 for at in range(start + 1, len(words) - 1) if words[at].is_name]
        for end in (len(words), *reversed(names)):
            if holder := next((said for said in evidence if said.holds(words[start:end])), None):
                break
        else:
            return []
        chain.append(holder)
        if end == len(words):
            return chain
        start = end - 1


def _is_reversed(claim: Clause, said: Clause) -> bool:
    """The same words can say the opposite: who manages whom, or who moved from where to where."""
    for word in (word for word in claim.words if word.role):
        in_that_role = {other.key for other in said.words if other.role == word.role}
        if in_that_role and word.key in {other.key for other in said.words} - in_that_role:
            return True
    if bool(_PASSIVE.search(claim.text)) != bool(_PASSIVE.search(said.text)):
        return False
    ours, theirs = _triples(claim.words), _triples(said.words)
    return any(triple[::-1] in theirs for triple in ours - theirs)


def _triples(words: Sequence[Word]) -> set[tuple[str, ...]]:
    """Each run of three words, unless the middle one is a name."""
    runs = zip(words, words[1:], words[2:], strict=False)
    return {(left.key, middle.key, right.key) for left, middle, right in runs if not middle.is_name}
