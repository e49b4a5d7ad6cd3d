"""Finds the statements of an entry that some words point at, so that the others can stay."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from vaultsync.errors import VaultError
from vaultsync.language.sentences import Span, sentence_spans
from vaultsync.memory.recall.plain_text import plain_words
from vaultsync.notes.blocks import without_markers
from vaultsync.notes.encrypted_text import HIDDEN
from vaultsync.privacy.audience import path_key
from vaultsync.screening.personal_parts import words_span

STOPS = ".!?;:,。！？；"
_MARK = re.compile(r"(?<!\S)#<?[^\W\d][\w/-]*>?|\[[\w -]+::? [^\[\]\n]*\](?!\()")
# A cut inside one of these would break it.
_ENCLOSED = re.compile(r"`[^`]*`|\[[^\[\]]*\]|\([^()]*\)|\*\*[^*]+\*\*|&#?\w+;")
_CLAUSE_END = re.compile(r"(?<=[;,]) +|(?<=；)")
_WRAPPED_LINE = 60
# Fewer words before or after a comma are an item in a list, and no statement.
_CLAUSE_WORDS = 3


@dataclass(frozen=True)
class Clause:
    """`start` and `end` are in the stored text. For a clause that is encrypted, they are those of
    the whole ciphertext, which also holds what is `before` and `after` it."""

    start: int
    end: int
    text: str
    before: str = ""
    after: str = ""
    runs_on: bool = False

    @property
    def words(self) -> str:
        return bare_words(self.text)


@dataclass(frozen=True)
class Excerpt:
    """Some of an entry's clauses, and the nearest ones that stay."""

    clauses: list[Clause]
    previous: Clause | None
    following: Clause | None

    @property
    def text(self) -> str:
        return " ".join(clause.text for clause in self.clauses)


def bare_words(text: str) -> str:
    """The words alone: no case, punctuation, bullets, dates, tags, attributes or link targets."""
    lines = (_MARK.sub(" ", plain_words(without_markers(line))) for line in text.split("\n"))
    return " ".join(re.findall(r"\w+[+#]*", path_key(" ".join(lines))))


def is_wrapped(line: str, following: str) -> bool:
    """Does the line's last sentence go on in the next? Short lines are statements of their own."""
    words = line[slice(*words_span(line))]
    if not words or words[-1] in STOPS or without_markers(following) != following.lstrip():
        return False
    goes_on = words[0].isupper() and following.lstrip()[:1].islower()
    return goes_on or len(line) >= _WRAPPED_LINE


def states(text: str, statement: str) -> bool:
    """Is the statement, word for word, all of the text or some whole sentences of it?"""
    clauses, words = _clauses(text, str), bare_words(statement)
    exact = (place for place, is_exact in _places(clauses, words).items() if is_exact)
    return any(
        _stands_alone(clauses, (first, last))
        and not any(one.text.endswith(",") for one in (*clauses[:first][-1:], clauses[last]))
        for first, last in exact
    )


def find_excerpt(
    text: str, old: str, shown: Callable[[str], str], new: str = "", *, by_line: bool = False
) -> Excerpt | None:
    """The sentences that hold `old`, and those next to them that `new` repeats. It is None if
    that is all of the text. `shown` decrypts. With `by_line`, a fragment stands for its line."""
    clauses = _clauses(text, shown)
    found = _places(clauses, bare_words(old))
    if bare_words(old) and not found and len(clauses) > 1:
        found = {
            (at, at): False for at, one in enumerate(clauses) if old.lower() in one.text.lower()
        }
    whole = [
        place for place, is_exact in found.items() if is_exact and _stands_alone(clauses, place)
    ]
    if by_line and not whole:
        joined = [
            replace(one, runs_on=one.runs_on or "\n" not in text[one.end : after.start])
            for one, after in pairwise(clauses)
        ]
        clauses = joined + clauses[-1:]
    places = sorted(whole or {_widened(clauses, place) for place in found})
    if len({at for first, last in places for at in range(first, last + 1)}) in (0, len(clauses)):
        return None
    if len(places) > 1:
        raise VaultError(
            f"That text stands in {len(places)} sentences of the entry, so nothing was changed. "
            "Give more of it, or the entry's place to change all of it."
        )
    (first, last), repeated = places[0], f" {bare_words(new)} "

    def is_repeated(at: int) -> bool:
        return 0 <= at < len(clauses) and f" {clauses[at].words} " in repeated

    while is_repeated(first - 1):
        first -= 1
    while is_repeated(last + 1):
        last += 1
    previous, following = (
        clauses[at] if 0 <= at < len(clauses) else None for at in (first - 1, last + 1)
    )
    return (
        Excerpt(clauses[first : last + 1], previous, following) if previous or following else None
    )


def _places(clauses: list[Clause], words: str) -> dict[Span, bool]:
    """The first and last clause of each occurrence, and whether it fills them exactly."""
    keys = [clause.words for clause in clauses]
    starts = [0, *accumulate(len(key) + 1 for key in keys)]
    places: dict[Span, bool] = {}
    for found in re.finditer(re.escape(words), " ".join(keys)) if words else ():
        first, last = (
            sum(start <= at for start in starts) - 1 for at in (found.start(), found.end() - 1)
        )
        places[first, last] = found.span() == (starts[first], starts[last + 1] - 1)
    return places


def _widened(clauses: list[Clause], place: Span) -> Span:
    first, last = place
    while first and clauses[first - 1].runs_on:
        first -= 1
    while last + 1 < len(clauses) and clauses[last].runs_on:
        last += 1
    return first, last


def _stands_alone(clauses: list[Clause], place: Span) -> bool:
    size = sum(len(clause.words.split()) for clause in clauses[place[0] : place[1] + 1])
    return size >= _CLAUSE_WORDS or _widened(clauses, place) == place


def _clauses(text: str, shown: Callable[[str], str]) -> list[Clause]:
    clauses: list[Clause] = []
    offset = 0
    for line, following in pairwise([*text.split("\n"), ""]):
        start, end = words_span(line)
        found = [one for one in _in_line(text, offset + start, offset + end, shown) if one.words]
        if found and is_wrapped(shown(line), following):
            found[-1] = replace(found[-1], runs_on=True)
        clauses += found
        offset += len(line) + 1
    return clauses


def _in_line(text: str, start: int, end: int, shown: Callable[[str], str]) -> Iterator[Clause]:
    for hidden in [*HIDDEN.finditer(text, start, end), None]:
        clear = text[start : hidden.start() if hidden else end]
        for first, last in _clause_spans(clear):
            words = clear[first:last]
            yield Clause(start + first, start + last, shown(words), runs_on=words.endswith(","))
        if hidden:
            start, plain = hidden.end(), shown(hidden[0])
            for first, last in _clause_spans(plain):
                around = plain[:first].strip(), plain[last:].strip()
                yield Clause(*hidden.span(), plain[first:last], *around, plain[last - 1] == ",")


def _clause_spans(text: str) -> Iterator[Span]:
    blanked = _ENCLOSED.sub(lambda enclosed: "x" * len(enclosed[0]), text)
    for start, end in sentence_spans(blanked):
        for gap in _CLAUSE_END.finditer(blanked, start, end - 1):
            yield start, gap.start()
            start = gap.end()
        yield start, end
