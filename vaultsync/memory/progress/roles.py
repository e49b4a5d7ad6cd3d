"""What a sentence of a conversation does for the work, by the classifier `progress`."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from functools import lru_cache

import numpy as np

from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.classifier import Chances, classify
from vaultsync.language.content_words import content_stems, content_words
from vaultsync.language.words import rarity, stem

CLASSIFIER = "progress"
# MiniLM reads only the likeliest of many sentences. The others are judged by their words.
_MOST_ENCODED = 200
_AT_ONCE = 500
# A user says many things that look a little like a report.
_LIKELY, _LIKELY_OF_THE_USER = 0.4, 0.6
_LONGEST_HEADING, _WORDS_OF_A_LABEL = 40, 3
# A share of a sentence's words, weighed by rarity.
_MOST_WORDS = 0.6


class Role(StrEnum):
    DECIDED = "decided"
    DONE = "done"
    ALL_DONE = "finished"  # says that nothing is left
    OPEN = "open"  # under way, or next
    FIX = "fix"  # a problem's cause or cure
    PROBLEM = "problem"
    STILL = "still"  # the problem has not gone
    CHOOSE = "choose"  # asks the assistant to decide
    REQUEST = "request"
    NOTHING = "nothing"


LABELS = {Role.DECIDED: "Decided", Role.DONE: "Done", Role.OPEN: "Open"}
_BOXES = {"[x]": Role.DONE, "[ ]": Role.OPEN}


def roles_of(
    passages: Sequence[Passage],
    are_replies: Sequence[bool],
    vectors: SentenceVectors | None,
    wanted: Collection[Role] = LABELS,
) -> list[Role]:
    """The items of a list take the role of a heading such as "Next steps:". A question reports
    nothing, and nor does a heading itself."""
    if not passages:
        return []
    chances = _chances(passages, vectors, wanted)
    roles, inherited = [], None
    for at, text in enumerate(passage.text for passage in passages):
        role = max(Role, key=lambda role: chances[role][at])
        is_report = role in (*LABELS, Role.FIX, Role.ALL_DONE)
        least = _LIKELY_OF_THE_USER if is_report and not are_replies[at] else _LIKELY
        if chances[role][at] < least or (is_report and text.endswith("?")):
            role = Role.NOTHING
        if is_heading(text):
            inherited, role = role if role in LABELS else None, Role.NOTHING
        elif without_bullet(text) == text:
            inherited = None
        else:
            role = _BOXES.get(without_bullet(text)[:3].lower(), inherited or role)
        head, dash, rest = text.partition(" — ")
        if dash and not rest.endswith("?"):
            role = _role_of_label(head) or role
        roles.append(role)
    return roles


def _chances(
    passages: Sequence[Passage], vectors: SentenceVectors | None, wanted: Collection[Role]
) -> Chances:
    texts = [passage.text for passage in passages]
    batches = (texts[at : at + _AT_ONCE] for at in range(0, len(texts), _AT_ONCE))
    parts = [classify(CLASSIFIER, batch, None) for batch in batches]
    chances = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if vectors and vectors.is_available():
        likeliest = np.argsort(-np.sum([chances[role] for role in wanted], 0))[:_MOST_ENCODED]
        for name, better in vectors.classify(
            CLASSIFIER, [passages[at] for at in likeliest]
        ).items():
            chances[name][likeliest] = better
    return chances


def is_label(text: str) -> bool:
    """As "Decision" and "Next steps" are, and a speaker's name is not."""
    return _role_of_label(text) is not None


@lru_cache(maxsize=256)
def _role_of_label(text: str) -> Role | None:
    if len(text.split()) > _WORDS_OF_A_LABEL:
        return None
    chances = classify(CLASSIFIER, [text], None)
    roles = Role.DECIDED, Role.OPEN
    return next((role for role in roles if chances[role][0] >= _LIKELY_OF_THE_USER), None)


def is_heading(text: str) -> bool:
    is_marked = (
        text.rstrip("*").endswith(":") or text.startswith("#") or text[:2] == text[-2:] == "**"
    )
    return is_marked and len(text) <= _LONGEST_HEADING


def without_bullet(text: str) -> str:
    marker, _, rest = text.partition(" ")
    is_number = marker[:-1].isdigit() and marker[-1] in ".)"
    return rest.lstrip() if rest and (is_number or marker in ("-", "*", "+")) else text


def is_finished(work: str, later: Iterable[tuple[str, Role]]) -> bool:
    """Does a `later` sentence report this work as done?"""
    return any(
        role == Role.ALL_DONE or (role == Role.DONE and speaks_of(work, text))
        for text, role in later
    )


def speaks_of(work: str, text: str) -> bool:
    """Does the text have most of the work's words?"""
    weights = {stem(word): rarity(word) for word in content_words(work.rpartition(" — ")[2])}
    shared = [weights[word] for word in content_stems(text) & weights.keys()]
    return len(shared) > 1 and sum(shared) >= _MOST_WORDS * sum(weights.values())
