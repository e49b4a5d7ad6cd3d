"""Finds the clauses of a message that state something lasting, and where each holds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.classifier import Chances, classify
from vaultsync.language.clauses import clause_spans
from vaultsync.language.cues import FIRST_PERSON
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import Span, sentence_spans
from vaultsync.language.words import rarity, words
from vaultsync.memory.portrait.portrait_note import Line
from vaultsync.memory.scope import CHATS, EVERYWHERE, project_scope
from vaultsync.statements.extract import requested

CLASSIFIER = "lasting"
MESSAGE = "message"
"""The classifier of a message: it wants `advice`, asks about the `past`, or is `work` in a project,
`routine` or `general`."""
NOTHING, MINOR = "nothing", "minor"
LIFE, WISH, PROJECT, ASKED = KEPT_CLASSES = "life", "wish", "project", "asked"
"""About the user's life; how any assistant should work; about one project; asked to be kept."""

_MOST_CLAUSES = 24
_SHORT_MESSAGE = 160
_OF_THE_CONTEXT = 0.45
# The least chance of a clause that is picked, and of one that is only kept in reserve.
_LIKELY, _POSSIBLE = 0.5, 0.3
# The chance of what the user asks to have remembered is at least this.
_ASKED_FOR = 0.98
_RARE = 0.5
_FEWEST_WORDS = 3
# Most messages are below this by their words alone, and then MiniLM need not be loaded.
_WORTH_READING = 0.04
# A rule that is wrongly taken for a general wish would open every other project's conversations.
_SURELY_A_WISH = 0.6
_LONGEST = 200


@dataclass(frozen=True)
class Clause:
    """`before` and `after` are the words of its neighbours in the message."""

    span: Span
    words: str
    sentence: str
    before: str = ""
    after: str = ""


def lasting_lines(
    message: str, clauses: Sequence[Clause], project: str, vectors: SentenceVectors
) -> list[Line]:
    """The lines have no day or source yet. `clauses` are those of the message's own words, and
    `project` is where it was said, or "" for a chat."""
    text = own_words(message)
    texts = texts_for_classifier(clauses, bool(project))
    chances = classify(CLASSIFIER, texts, None)
    is_worth_reading = _weights(chances).max() >= _WORTH_READING
    if is_worth_reading and vectors.is_available():
        encoded = vectors_for_classifier(clauses, lambda own: vectors.of(list(map(Passage, own))))
        chances = classify(CLASSIFIER, texts, encoded)
    weights = _weights(chances)
    if is_worth_reading and len(text) > _SHORT_MESSAGE:
        is_a_task = vectors.classify(MESSAGE, [Passage(text)])["general"][0]
        weights = weights * _trust(text, clauses, is_a_task)
    weights, lines = _with_requests(message, clauses, chances, weights), []
    for places in _runs(clauses, weights):
        said = " ".join(text[clauses[places[0]].span[0] : clauses[places[-1]].span[1]].split())
        shares = {name: float(chances[name][places].sum()) for name in KEPT_CLASSES}
        chance = float(weights[places].max().clip(0.001, 0.999))
        weight = round(math.log(chance / (1 - chance)), 1)
        scope = _scope(shares, project)
        # Orders for one step look much like rules, so a doubtful one is not even kept in reserve.
        is_for_the_reserve = scope == CHATS and _says_something(said) and vectors.is_available()
        if " " in said and (chance >= _LIKELY or is_for_the_reserve):
            lines.append(Line(_tidied(said), None, scope, weight))
    return lines


def chance_by_words(message: str, project: str) -> float:
    """A quick guess at whether any of its clauses lasts. It is 0 if none is worth reading."""
    if not (clauses := clauses_of(text := own_words(message))):
        return 0
    weights = _weights(classify(CLASSIFIER, texts_for_classifier(clauses, bool(project)), None))
    chance = float((weights * _trust(text, clauses, is_a_task=0)).max())
    return chance if chance >= _WORTH_READING else 0


def clauses_of(text: str) -> list[Clause]:
    """The first clauses of a text. The rest of a long one is seldom about its writer."""
    every = (
        ((start + first, start + last), text[start:end])
        for start, end in sentence_spans(text)
        for first, last in clause_spans(text[start:end])
    )
    places = list(islice(every, _MOST_CLAUSES))
    texts = ["", *(text[start:end] for (start, end), _ in places), ""]
    return [
        Clause(span, texts[at + 1], sentence, texts[at], texts[at + 2])
        for at, (span, sentence) in enumerate(places)
    ]


def texts_for_classifier(clauses: Sequence[Clause], is_in_project: bool) -> list[str]:
    """The last word tells the classifier where the clause was said."""
    return [f"{clause.words} {'_project' if is_in_project else '_chat'}" for clause in clauses]


def vectors_for_classifier(
    clauses: Sequence[Clause], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """Each clause is read alone, and with less weight its sentence and its neighbours are."""

    def context(texts: list[str]) -> np.ndarray:
        return np.where([[bool(text)] for text in texts], _OF_THE_CONTEXT * encode(texts), 0)

    around = zip(*((one.sentence, one.before, one.after) for one in clauses), strict=True)
    alone = encode([clause.words for clause in clauses])
    return np.hstack([alone, *(context(list(texts)) for texts in around)])


def _weights(chances: Chances) -> np.ndarray:
    weights: np.ndarray = 1 - chances[NOTHING] - chances[MINOR]
    return weights


def _trust(text: str, clauses: Sequence[Clause], is_a_task: float) -> np.ndarray:
    """A task that brings its own data and rules, such as a puzzle or a specification, is full of
    clauses that read like lasting ones. They count for less, unless the user speaks of themselves.
    """
    impersonal = (1 - is_a_task) * min(1, 2 * _SHORT_MESSAGE / len(text))
    is_own = [bool(FIRST_PERSON.search(clause.words)) for clause in clauses]
    personal = 1 - is_a_task / 2 * (len(text) > 2 * _SHORT_MESSAGE)
    trust: np.ndarray = np.where(is_own, personal, impersonal)
    return trust


def _with_requests(
    message: str, clauses: Sequence[Clause], chances: Chances, weights: np.ndarray
) -> np.ndarray:
    """The weights, with what was asked to be remembered in the place of the asking."""
    weights[[clause.words.endswith("?") for clause in clauses]] /= 2
    wanted = [statement.text.casefold() for statement in requested(message)[0]]
    for at, clause in enumerate(clauses):
        ending = clause.words.casefold().rstrip(".!?")[-20:]
        is_asked = min(chances[ASKED][at], weights[at] * 2) >= _LIKELY
        if is_asked and clause.after and not _says_something(clause.words):
            weights[at : at + 2] = 0, max(weights[at + 1], chances[ASKED][at])
        elif any(ending in text for text in wanted):
            weights[at] = max(weights[at], _ASKED_FOR)
    return weights


def _says_something(clause: str) -> bool:
    """A few common words, such as "keep this in mind" or "do it", say little by themselves."""
    own = words(clause)
    return len(own) > 5 or any(word.isdigit() or rarity(word) >= _RARE for word in own)


def _runs(clauses: Sequence[Clause], weights: np.ndarray) -> Iterator[list[int]]:
    """Neighbouring clauses make one statement, since the second often needs the first."""
    for is_kept, group in groupby(range(len(clauses)), key=lambda at: weights[at] >= _POSSIBLE):
        runs: list[list[int]] = []
        for at in group if is_kept else ():
            if runs and clauses[at].span[1] - clauses[runs[-1][0]].span[0] <= _LONGEST:
                runs[-1].append(at)
            elif len(clauses[at].words) <= _LONGEST:
                runs.append([at])
        for run in runs:
            # "Ida is allergic" needs the clause before it.
            first = clauses[run[0]]
            is_bare = len(first.words.split()) <= _FEWEST_WORDS and len(first.before) < _LONGEST / 3
            follows = run[0] > 0 and clauses[run[0] - 1].sentence == first.sentence
            yield [run[0] - 1, *run] if is_bare and follows else run


def _tidied(said: str) -> str:
    return said.rstrip(".,;: ") + ")" * (said.count("(") > said.count(")"))


def _scope(shares: dict[str, float], project: str) -> str:
    total = sum(shares.values())
    if shares[WISH] >= _SURELY_A_WISH * total:
        return EVERYWHERE
    return project_scope(project) if project and 2 * shares[LIFE] < total else CHATS
