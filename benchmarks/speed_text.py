"""Real text for the speed benchmark, and as many new sentences as a vault needs, made from it.

The data folder has lives in `lives/`, question sets in `recall/`, Markdown in `vaults/`, and
`languages/en.json`. That is too little, so each sentence is made of two real ones on one topic,
joined at a common word such as "and". Its numbers and 70% of its rare words are then swapped, for
words drawn at their English frequencies, so the vocabulary grows with the vault. No sentence occurs
twice. Questions and chat messages are the data's own. Such a vault measures cost, not quality.
"""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

from life_stories import Probe, Said, lives_in
from question_sets import sets_in
from wordfreq import get_frequency_dict

from vaultsync.language.sentences import prose_spans
from vaultsync.notes.links import readable

Turn = tuple[str, str]
# Both count words from the most common on.
_JOINTS, _RARE_FROM = 100, 5000
_SWAPPED = 0.7
_TURNS_OF_A_TOPIC = 30
# The index joins a shorter sentence to the next one, and cuts a longer one.
_SHORTEST, _LONGEST = 25, 390
_NO_REPLY = "Noted."
_QUESTION_KINDS = "one", "several", "reply"
_SPOKEN_LINE = re.compile(r"^- \d{4}-\d\d-\d\d: \w+: (.+?)(?: \(photo: .*)?$", re.M)
_LIST_MARKER = re.compile(r"(?:[-*•]|\d+[.)]|#+) +")
_CODE = re.compile(r"^```\w*\n(.*?)^```", re.M | re.S)
_PUNCTUATION = ".,;:!?()\"'*"


@dataclass(frozen=True)
class Corpus:
    """`conversations` and `prose` are what vaults are made of. The rest is what a run asks and
    says, shuffled, with no text twice."""

    conversations: list[Turn]
    prose: list[str]
    questions: list[str]
    messages: list[str]
    turns: list[Turn]


def read_corpus(data: Path) -> Corpus:
    lives, sets = lives_in(data / "lives"), sets_in(data / "recall")
    english = json.loads((data / "languages" / "en.json").read_text("utf-8"))
    events = [event for life in lives for event in life.events]
    said = sorted((one for one in events if isinstance(one, Said)), key=lambda one: one.session)
    probes = [event for event in events if isinstance(event, Probe)]
    replies = {one.text: one.reply for one in said}
    answered = [(text, reply) for text, reply in replies.items() if reply != _NO_REPLY]
    chance = random.Random(0)
    conversations = [
        (text, chance.choice(answered)[1] if reply == _NO_REPLY else reply)
        for text, reply in replies.items()
    ]
    for one in sets:
        lines = _SPOKEN_LINE.findall("\n".join(one.notes.values()))
        conversations += zip(lines[::2], lines[1::2], strict=False)
    prose = [file.read_text("utf-8") for file in sorted((data / "vaults").rglob("*.md"))]
    questions = [question.text for one in sets for question in one.questions]
    questions += [row["question"] for row in english["questions"]]
    questions += [probe.text for probe in probes if probe.kind in _QUESTION_KINDS]
    turns = answered[::2]
    messages = {*replies, *(probe.text for probe in probes)} - {*questions, *dict(turns)}
    return Corpus(
        conversations,
        [*map(readable, prose), *english["notes"].values()],
        chance.sample(sorted(set(questions)), len(set(questions))),
        chance.sample(sorted(messages), len(messages)),
        chance.sample(turns, len(turns)),
    )


@dataclass(frozen=True)
class Sentence:
    """A real sentence. `lead` is what parts it from the one before, and `joints` are the places of
    its most common words. `tails` has the ends of its topic's sentences, by their first word."""

    lead: str
    words: list[str]
    joints: list[int]
    tails: dict[str, list[list[str]]]


@dataclass(frozen=True)
class Pattern:
    """A real message, and its blocks of code."""

    sentences: list[Sentence]
    code: list[str]


class Remixer:
    """Makes sentences, never the same one twice.

    A real sentence is cut at a common word, such as "and" or "for", and goes on as another one of
    its topic does from that word. Then its numbers and most of its rare words are swapped.
    """

    def __init__(self, corpus: Corpus, chance: random.Random) -> None:
        self._chance = chance
        frequencies = get_frequency_dict("en", "large")
        ranked = [word for word in frequencies if word.isascii() and word.isalpha()]
        self._joints, self._common = set(ranked[:_JOINTS]), set(ranked[:_RARE_FROM])
        self._rare = ranked[_RARE_FROM:]
        self._shares = list(accumulate(frequencies[word] for word in self._rare))
        self._tails: list[list[str]] = []
        self._swappable: dict[str, str] = {}
        self._swaps: dict[str, str] = {}
        self._names: list[str] = []
        self._made: set[int] = set()
        asked, replies = (
            self._by_topic(texts) for texts in zip(*corpus.conversations, strict=True)
        )
        self.turns = [
            (one, reply) for one, reply in zip(asked, replies, strict=True) if one.sentences
        ]
        self.prose = [one for page in self._patterns(corpus.prose) for one in page.sentences]

    def rare_word(self) -> str:
        """Each comes as often as it does in English, so the vocabulary grows with the text."""
        return self._chance.choices(self._rare, cum_weights=self._shares)[0]

    def change_subject(self, names: Iterable[str] = ()) -> None:
        """Until the next change, a word is always swapped for the same one. `names` go first."""
        self._swaps, self._names = {}, list(names)

    def sentence(self, real: Sentence) -> str:
        words, choice = real.words, self._chance.choice
        for attempt in range(1000):
            if real.joints and attempt < 3:
                cut = choice(real.joints)
                tail = choice(real.tails[words[cut]])
            else:
                cut, tail = min(len(words) // 2, 20), choice(self._tails)
            text = " ".join(
                [self._swap(one) if one in self._swappable else one for one in words[:cut] + tail]
            )
            mark = hash(text.lower().rstrip(_PUNCTUATION))
            if _SHORTEST <= len(text) <= _LONGEST and mark not in self._made:
                self._made.add(mark)
                return text if text[-1] in ".!?" else f"{text.rstrip(',;:')}."
        raise SystemExit("The data has too little text for a vault of this size.")

    def _swap(self, token: str) -> str:
        word = self._swappable[token]
        if word.isdigit():
            new = str(self._chance.randint(int(word) // 2, int(word) * 3 // 2 + 9))
        elif not (new := self._swaps.get(word, "")):
            new = self._swaps[word] = self._in_place_of(word)
        return token.replace(word, new)

    def _in_place_of(self, word: str) -> str:
        if self._chance.random() > _SWAPPED:
            return word
        if word.islower():
            return self.rare_word()
        return self._names.pop() if self._names else self.rare_word().capitalize()

    def _by_topic(self, texts: Iterable[str]) -> Iterator[Pattern]:
        for _, topic in groupby(enumerate(texts), lambda pair: pair[0] // _TURNS_OF_A_TOPIC):
            yield from self._patterns([text for _, text in topic])

    def _patterns(self, texts: list[str]) -> list[Pattern]:
        tails = defaultdict[str, list[list[str]]](list)
        return [Pattern(list(self._sentences(text, tails)), _CODE.findall(text)) for text in texts]

    def _sentences(self, text: str, tails: dict[str, list[list[str]]]) -> Iterator[Sentence]:
        last = 0
        for start, end in prose_spans(text):
            marker = _LIST_MARKER.match(text, start, end)
            first = marker.end() if marker else start
            words = text[first:end].split()
            joints = [at for at, word in enumerate(words) if at and word in self._joints]
            if not (joints and _SHORTEST <= end - first <= _LONGEST):
                continue
            for at in joints:
                tails[words[at]].append(words[at:])
                self._tails.append(words[at:])
            for token in words:
                word = token.strip(_PUNCTUATION).removesuffix("'s")
                is_rare = word.isalpha() and word.lower() not in self._common
                if word.isascii() and (is_rare or word.isdigit()):
                    self._swappable[token] = word
            breaks = "\n" * min(2, text.count("\n", last, start))
            yield Sentence(breaks + text[start:first] if breaks else " ", words, joints, tails)
            last = end
