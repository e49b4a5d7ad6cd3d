"""Fits the classifier that picks the portrait's clauses.

python benchmarks/fit_lasting.py LIVES

In data/classifiers/lasting.txt a line is `chat | MESSAGE` or `code | MESSAGE`, with ⟦CLASS:words⟧
around what lasts. lasting_in_lives.txt has the same labels for the messages in the folder LIVES, as
a message's hash, a span and a class. All labels are model-labelled.
"""

import hashlib
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fit_classifier import DATA, Example, fit, vector_of
from life_stories import Said, lives_in

from vaultsync.language.pasted import own_words
from vaultsync.memory.portrait import lasting

_MARKED = re.compile(r"⟦(\w+):(.*?)⟧")
# The rest of a longer message was not labelled.
_LABELLED_CHARACTERS = 700


@dataclass(frozen=True)
class Message:
    """`marked` has the class and the words of each span."""

    person: str
    is_in_project: bool
    text: str
    marked: list[tuple[str, str]]


def written_messages() -> Iterator[Message]:
    for number, lines in enumerate((DATA / "lasting.txt").read_text("utf-8").split("\n\n")):
        for place, _, text in (line.partition(" | ") for line in lines.splitlines()):
            plain = _MARKED.sub(r"\2", text)
            yield Message(str(number), place == "code", plain, _MARKED.findall(text))


def said_alone(message: Message, chance: random.Random) -> Iterator[Message]:
    """Most written spans are asides. People also say such a thing by itself, and say something of
    their life while coding."""
    for label, words in message.marked:
        is_in_project = message.is_in_project or (label == lasting.LIFE and chance.random() < 0.25)
        yield Message(message.person, is_in_project, words, [(label, words)])


def messages_in_lives(folder: Path) -> Iterator[Message]:
    spans = defaultdict(list)
    for line in (DATA / "lasting_in_lives.txt").read_text("utf-8").splitlines():
        key, start, end, label = line.split()
        spans[key].append((label, slice(int(start), int(end))))
    for life in lives_in(folder):
        for text in sorted({event.text for event in life.events if isinstance(event, Said)}):
            own = spans[hashlib.sha256(text.encode()).hexdigest()[:12]]
            marked = [(label, text[span]) for label, span in own]
            yield Message(life.name, False, text[:_LABELLED_CHARACTERS], marked)


def examples_in(message: Message) -> tuple[list[Example], list[lasting.Clause]]:
    """A clause has the class of a span that covers half of it, or that lies within it."""
    text = own_words(message.text)
    clauses = lasting.clauses_of(text)
    found = ((label, text.find(own := own_words(words)), own) for label, words in message.marked)
    spans = [(label, start, start + len(own)) for label, start, own in found if start >= 0]

    def label_of(clause: lasting.Clause) -> str:
        first, last = clause.span
        for label, start, end in spans:
            if 2 * (min(end, last) - max(start, first)) >= min(last - first, end - start):
                return label
        return lasting.NOTHING

    texts = lasting.texts_for_classifier(clauses, message.is_in_project)
    labelled = zip(map(label_of, clauses), texts, strict=True)
    return [Example(label, words, message.person) for label, words in labelled], clauses


def main(lives: Path) -> None:
    examples, clauses = [], []
    written, chance = list(written_messages()), random.Random(0)
    alone = (one for message in written[::2] for one in said_alone(message, chance))
    for message in (*written, *alone, *messages_in_lives(lives)):
        own_examples, own_clauses = examples_in(message)
        examples += own_examples
        clauses += own_clauses
    vectors = lasting.vectors_for_classifier(clauses, lambda own: np.stack([*map(vector_of, own)]))
    fit(lasting.CLASSIFIER, examples, vectors)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]))
