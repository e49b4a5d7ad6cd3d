"""Is what a model wrote really in the text that it was given? Judged by words, so in doubt, no."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from vaultsync.memory.clauses import Clause, Word, clauses, content_words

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
        usable = [it for it in evidence if not _is_reversed(clause, it.clause)]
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
            if holder := next((it for it in evidence if it.holds(words[start:end])), None):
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
        in_that_role = {it.key for it in said.words if it.role == word.role}
        if in_that_role and word.key in {it.key for it in said.words} - in_that_role:
            return True
    if bool(_PASSIVE.search(claim.text)) != bool(_PASSIVE.search(said.text)):
        return False
    ours, theirs = (
        {
            (a.key, b.key, c.key)
            for a, b, c in zip(it.words, it.words[1:], it.words[2:], strict=False)
            if not b.is_name
        }
        for it in (claim, said)
    )
    return any(triple[::-1] in theirs for triple in ours - theirs)
