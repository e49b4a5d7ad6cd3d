"""Tells what is about the user, and holds everywhere, from what is about the project at hand."""

from collections.abc import Sequence

import numpy as np

from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.classifier import Chances, classify
from vaultsync.memory.portrait import lasting
from vaultsync.memory.scope import EVERYWHERE, project_scope

SUBJECT = "subject"
"""The classifier that tells `personal`, `work`, `error` and `other` apart."""

# A project's fact that is taken for the user's would come up in every other project.
_SURELY = 0.6


def guess_scope(sentence: str, project: str, vectors: SentenceVectors) -> str:
    """For a sentence that is to be kept. `project` is where it was said, or "" for a chat."""
    if not project:
        return EVERYWHERE
    encoded = vectors.of([Passage(sentence)]) if vectors.is_available() else None
    if classify(SUBJECT, [sentence], encoded)["personal"][0] >= _SURELY:
        return EVERYWHERE
    chances = lasting_chances([sentence], encoded)
    of_the_user = about_the_user(chances)
    share = of_the_user / (of_the_user + chances[lasting.PROJECT] + chances[lasting.ASKED])
    return EVERYWHERE if share[0] >= _SURELY else project_scope(project)


def lasting_chances(sentences: Sequence[str], vectors: np.ndarray | None) -> Chances:
    """Reads each sentence as one clause that was said in a project."""
    clauses = [lasting.Clause((0, len(text)), text, text) for text in sentences]
    both = None if vectors is None else lasting.vectors_for_classifier(clauses, lambda _: vectors)
    return classify(lasting.CLASSIFIER, lasting.texts_for_classifier(clauses, True), both)


def about_the_user(chances: Chances) -> np.ndarray:
    total: np.ndarray = chances[lasting.WISH] + chances[lasting.LIFE]
    return total
