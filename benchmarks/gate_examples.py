"""What the gate sees for labelled messages, and which of the entries are the right ones."""

import os
import random
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from life_stories import Life, Probe, Said, play
from question_sets import OWN_NOW, Question, QuestionSet

from vaultsync import Vault
from vaultsync.index.query import parse_query
from vaultsync.index.view import View
from vaultsync.memory.recall.gate.features import Features, features_of
from vaultsync.memory.recall.gate.passages import words_of
from vaultsync.memory.recall.gate.shortlist import RecallRequest, shortlists
from vaultsync.memory.recall.selection import quote_around, quoted
from vaultsync.progress import no_progress
from vaultsync.session.call import Session
from vaultsync.vault import open_session

_LINE = 420
# How many conversations, or days of notes, a young vault has.
_YOUNG = (2, 4, 10, 1, 2, 3, 5)
_UNANSWERED = 12


@dataclass(frozen=True)
class Example:
    """`right` is things needed by entries. With no thing needed, the gate should stay silent."""

    person: str
    kind: str
    described: Features
    right: np.ndarray


def of_life(life: Life, root: Path) -> list[Example]:
    """It is played into a new vault at `root`, and all is asked at its end."""
    with Vault.init(root) as vault:
        probes = list(play(vault, life))
    with closing(open_session(root, "benchmark", no_progress)) as session:
        found = [example for probe in probes for example in of_probe(session, life.name, probe)]
        with _without_a_model(root):
            found += (
                example for probe in probes for example in of_probe(session, life.name, probe)
            )
    return found


def of_questions(one: QuestionSet) -> list[Example]:
    with (
        one.opened() as vault,
        closing(open_session(vault.root, "benchmark", no_progress)) as session,
    ):
        found = [
            example for asked in one.questions for example in of_question(session, one.name, asked)
        ]
        with _without_a_model(vault.root):
            found += (
                example
                for asked in one.questions
                for example in of_question(session, one.name, asked)
            )
    return found


@contextmanager
def _without_a_model(root: Path) -> Iterator[None]:
    file = root / "vaultsync.yaml"
    settings = file.read_text("utf-8")
    file.write_text(f"{settings}\nmodel: none\n", "utf-8")
    yield
    file.write_text(settings, "utf-8")


def of_probe(session: Session, person: str, probe: Probe) -> Iterator[Example]:
    def right(view: View, row: int) -> list[bool]:
        is_said = view.episodes[row]
        line = quoted(view, quote_around(view, row, _LINE)) if is_said else words_of(view, row)
        return [probe.is_met_by(wanted, line) for wanted in probe.expect]

    return _examples(session, person, probe, right)


def of_question(session: Session, person: str, question: Question) -> Iterator[Example]:
    def right(view: View, row: int) -> list[bool]:
        place = view.note(row).path, view["line"][row]
        # Which of a fact's versions goes first is not up to the weights.
        return [place in {line, *question.outdated} for line in question.evidence]

    probe = Probe("notes" if question.evidence else "silent", OWN_NOW, "", question.text)
    return _examples(session, person, probe, right)


def _examples(
    session: Session, person: str, probe: Probe, right: Callable[[View, int], list[bool]]
) -> Iterator[Example]:
    os.environ["VAULTSYNC_NOW"] = probe.at
    with session.call() as call:
        reader, today = call.index.reader(call.audience), call.now.date()
        asked = RecallRequest(
            parse_query(probe.text, today, call.settings.languages), today, probe.project
        )
        if lists := shortlists(reader, asked, 0):
            described = features_of(reader, asked, lists)
            labels = [right(reader.view, row) for row in described.rows.tolist()]
            yield Example(person, probe.kind, described, np.array(labels, np.bool_).T)


def young(life: Life) -> Iterator[Life]:
    """The same person with a few conversations, in which most questions have no answer yet."""
    chance = random.Random(life.name)
    said = [event for event in life.events if isinstance(event, Said)]
    probes = [event for event in life.events if isinstance(event, Probe)]
    for size in _YOUNG:
        sessions = chance.sample(sorted({event.session for event in said}), size)
        kept = [event for event in said if event.session in sessions]
        texts = [text for event in kept for text in (event.text, event.reply)]
        answered, others = list[Probe](), list[Probe]()
        for probe in probes:
            met = [
                wanted
                for wanted in probe.expect
                if any(probe.is_met_by(wanted, text) for text in texts)
            ]
            kind = probe.kind if met or not probe.expect else "unanswered"
            (answered if met else others).append(replace(probe, kind=kind, expect=met))
        yield Life(life.name, [*kept, *answered, *chance.sample(others, _UNANSWERED)])
