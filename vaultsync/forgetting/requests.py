"""Tells a request to forget from "forget it", "don't forget to ..." and "I forget where ...".

It also recognises talk about what was just forgotten, such as the request that made an assistant
call the tool, and its confirmation. For that the words are kept as keyed hashes, for half an hour.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.forgetting.undo_copies import state_folder
from vaultsync.index.sentence_vectors import Passage, SentenceVectors
from vaultsync.language.classifier import Chances, classify
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.words import rarity, weighed_stems, word_spans
from vaultsync.privacy.device_secrets import device_key
from vaultsync.session.call import Call

_REMOVING = ("forget", "eras", "delet", "wipe", "purge", "scrub", "remov", "unlearn")
# Every message is looked at, so one with none of these does not reach the classifier.
_SIGNS = (*_REMOVING, "memor", "remember", "retain", "t keep", "t save", "t store")
_NEGATION = re.compile(r"\b(?:not|never|no longer|stop|dont|\w+n['’]t)\b")
_LONGEST_MESSAGE, _LONGEST_SENTENCE = 2000, 250
# At work, "forget about the tests" nearly always means to skip them.
_WORTH_READING, _POSSIBLE, _SURE, _SURE_IN_A_PROJECT = 0.05, 0.15, 0.65, 0.85
_LONGEST_SHORTHAND = 3
# The classifier decides what is a request. These are only cut off the ends of its subject.
_FRAME = frozenset(
    """
    forget erase delete wipe purge scrub remove drop clear strike stop take memory memories record
    records remember remembered remembering know stored keep told tell telling said mentioned
    mention shared gave conversation everything anything thing things stuff bit part fact details
    matter note related regarding please pls kindly just actually ok okay hey want need like rather
    grateful regret permanently completely longer ever earlier yesterday ur u thanks thank vaultsync
    unlearn retain save
    """.split()
)
_KEPT_SECONDS = 1800
_SIGNS_AFTERWARDS = ("forg", "eras", "delet", "remov", "wipe", "hid")
_TELLING = 0.55


@dataclass(frozen=True)
class Request:
    """With no `subject`, it is about the user's last message."""

    subject: str


def request_in(message: str, vectors: SentenceVectors, project: str = "") -> Request | None:
    """A request that is sure enough to be carried out."""
    needed = _SURE_IN_A_PROJECT if project else _SURE
    for sentence, chances in _judged(message, vectors):
        if 1 - chances["other"][0] < needed or not _asks_to_remove(sentence):
            continue
        subject = _subject_of(sentence)
        if chances["last"][0] > chances["named"][0] and not _has_name(subject):
            return Request("")
        if subject:
            return Request(subject)
        if chances["last"][0] > chances["other"][0]:
            return Request("")
    return None


def may_be_request(message: str, vectors: SentenceVectors) -> bool:
    """Is it worth asking the assistant, which has the conversation to judge by?"""
    return any(1 - chances["other"][0] >= _POSSIBLE for _, chances in _judged(message, vectors))


def _judged(message: str, vectors: SentenceVectors) -> Iterator[tuple[str, Chances]]:
    """Only the user's own words count, and not what they paste or quote."""
    if len(message) > _LONGEST_MESSAGE or not _has_sign(message):
        return
    text = own_words(message)
    for sentence in (text[start:end] for start, end in sentence_spans(text)):
        if len(sentence) > _LONGEST_SENTENCE or not _has_sign(sentence):
            continue
        if 1 - classify("forgetting", [sentence], None)["other"][0] >= _WORTH_READING:
            yield sentence, vectors.classify("forgetting", [Passage(sentence)])


def _asks_to_remove(sentence: str) -> bool:
    """A linear classifier cannot learn that "don't" turns both "keep" and "delete" around."""
    text = sentence.lower()
    verbs = [at for verb in _REMOVING if (at := text.find(verb)) >= 0]
    is_negated = bool(_NEGATION.search(text, 0, min(verbs, default=len(text))))
    return bool(verbs) != is_negated


def _has_sign(text: str, signs: Iterable[str] = _SIGNS) -> bool:
    return any(map(text.lower().__contains__, signs))


def _has_name(subject: str) -> bool:
    """The rarest words say what is meant, though the classifier never saw them. "nvm" does not."""
    words = (word for *_, word in word_spans(subject))
    return any(rarity(word) == 1 and len(word) > _LONGEST_SHORTHAND for word in words)


def _subject_of(sentence: str) -> str:
    spans = [span for span in word_spans(sentence) if rarity(span[2]) and span[2] not in _FRAME]
    return sentence[spans[0][0] : spans[-1][1]] if spans else ""


def note_recent_words(call: Call, texts: Iterable[str]) -> None:
    marks = _recent(call) | _marks(call, " ".join(texts)).keys()
    write_state(_file(call), {"at": call.now.timestamp(), "marks": sorted(marks)})


def is_about_recent_forgetting(call: Call, exchange: str) -> bool:
    if not (_has_sign(exchange, _SIGNS_AFTERWARDS) and (recent := _recent(call))):
        return False
    weights = _marks(call, exchange)
    return sum(weights[mark] for mark in recent & weights.keys()) >= _TELLING


def drop_old_words(call: Call) -> None:
    if not _recent(call):
        _file(call).unlink(missing_ok=True)


def _recent(call: Call) -> set[str]:
    at, marks = read_state(
        _file(call), lambda x: (float(x["at"]), set(x["marks"])), (0.0, set[str]())
    )
    return marks if abs(call.now.timestamp() - at) < _KEPT_SECONDS else set()


def _marks(call: Call, text: str) -> dict[str, float]:
    key = device_key(call.session.repo.state_dir)
    return {key.derived(word).hex()[:12]: weight for word, weight in weighed_stems(text).items()}


def _file(call: Call) -> Path:
    return state_folder(call.session.repo) / "recent.json"
