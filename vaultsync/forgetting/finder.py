"""Finds the sentences that say something, and then their echoes and the copies made of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from vaultsync.errors import VaultError
from vaultsync.forgetting.local_copies import StoredText, Where, local_texts
from vaultsync.index.query import parse_query
from vaultsync.index.search import Filters, search
from vaultsync.index.sentence_vectors import Passage
from vaultsync.language.clauses import clause_spans
from vaultsync.language.cues import FIRST_PERSON
from vaultsync.language.words import weighed_stems, words
from vaultsync.notes.episode_format import Voice, read_messages
from vaultsync.notes.forgotten import is_telling, wording_of
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.links import name_of, unescaped
from vaultsync.notes.stored_sentences import Sentence, sentences_in
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.encryption import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.store.files import is_note, note_texts
from vaultsync.store.forgotten_record import load_forgotten

Why = Literal["words", "meaning", "reply", "copy", "next", "name"]
Stems = Mapping[str, float]

_HITS, _MOST_COMPARED, _MOST_DOUBTFUL = 30, 120, 8
# MiniLM's cosine with the request. The rarest of a few words, its key, makes up for a lower one.
_SURE_COSINE, _SURE_BESIDE_FULL, _SURE_WITH_KEY, _LIKELY_COSINE = 0.75, 0.55, 0.35, 0.4
_FEW_WORDS = 3
_ECHO_WEIGHT = 0.55
_CONTAINED, _MOST_OF = 0.8, 0.6

_LOG = """
    --no-literal-pathspecs -c core.quotePath=false log --full-history --no-renames --no-color
    --no-ext-diff --no-textconv --format= --patch --unified=0 --no-prefix HEAD -- :(icase)*.md
    :(icase)*.markdown
""".split()
_HUNK = re.compile(r"^(?:\+\+\+ (?P<path>.*)\n)?@@.*\n(?P<lines>(?:[-+\\].*\n)*)", re.M)
_FIELDS = re.compile(r"(?:[a-z_]+: .*\n)+")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, order=True)
class Place:
    """In a `note` or a `document`, `path` and `line` say where. In `history` there is only the
    path, and on this `device` the name of a store, such as `spool`."""

    where: Where
    path: str
    line: int = 0

    @property
    def is_present(self) -> bool:
        return self.where in ("note", "document")

    def __str__(self) -> str:
        if self.is_present:
            return f"{self.path}:{self.line}" if self.line else self.path
        return f"history of {self.path}" if self.where == "history" else f"{self.path} (device)"


@dataclass(frozen=True)
class Copy:
    """A sentence in one place."""

    place: Place
    sentence: Sentence

    @cached_property
    def wording(self) -> str:
        return wording_of(self.sentence.words)

    @cached_property
    def stems(self) -> dict[str, float]:
        return weighed_stems(self.sentence.words)

    @property
    def day(self) -> str:
        return next(iter(_DAY.findall(self.sentence.block)), "")


@dataclass(frozen=True)
class Match:
    """A sentence, and all the places that have it. One that is not `sure` needs confirming.

    `why` says how it was found: by its `words` or `meaning`, as a `reply` to or a `copy` of
    another match, as the `next` sentence after one, or as the `name` of a whole note.
    """

    text: str
    why: Why
    sure: bool
    places: tuple[Place, ...]
    sentences: tuple[Sentence, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class _Found:
    copy: Copy
    why: Why
    sure: bool


class _Sources:
    """All the text that a copy can be in: notes, their past, documents and this device's stores.

    It is read once for one search. Unless `is_thorough`, the past of episodes and imports is not
    read: it is most of the history, and seldom has more than their present.
    """

    def __init__(self, call: Call, is_thorough: bool) -> None:
        repo = call.session.repo
        self._forgotten = load_forgotten(repo.root)
        self._keys = load_keys()
        self.notes = dict(note_texts(repo.root))
        self.notes.pop(call.settings.layout.retired, None)
        self._documents = {path: one.text for path, one in call.index.documents().items()}
        self._texts = [
            *(StoredText("note", *note) for note in self.notes.items()),
            *dict.fromkeys(_ever_added(call, is_thorough)),
            *dict.fromkeys(local_texts(repo)),
            *(StoredText("document", *document) for document in self._documents.items()),
        ]

    def with_any(self, stems: Collection[str]) -> Iterator[Copy]:
        """The sentences that have one of these stems."""
        starts = {word[: max(3, len(word) - 1)] for word in stems}

        def may_have(text: str) -> bool:
            plain = text.lower() if text.isascii() else " ".join(words(text))
            return "[sealed: " in text or any(start in plain for start in starts)

        for source in self._texts:
            if stems and may_have(source.text):
                copies = self._copies(source, may_have)
                yield from (copy for copy in copies if not copy.stems.keys().isdisjoint(stems))

    def in_note(self, path: str) -> list[Copy]:
        if path in self._documents:
            return list(self._copies(StoredText("document", path, self._documents[path]), bool))
        return list(self._copies(StoredText("note", path, self.notes.get(path, "")), bool))

    def _copies(self, source: StoredText, is_wanted: Callable[[str], bool]) -> Iterator[Copy]:
        where, path, text, may_wrap = source
        for line, sentence in sentences_in(text, self._keys, is_wanted, may_wrap):
            if where != "history" or not self._forgotten.has(sentence):
                yield Copy(Place(where, path, line * (where in ("note", "document"))), sentence)


def _ever_added(call: Call, is_thorough: bool) -> Iterator[StoredText]:
    """Yields each run of lines that a commit has added to a note."""
    repo, layout = call.session.repo, call.settings.layout
    if not repo.head():
        return
    skipped = [layout.retired, *(() if is_thorough else (layout.episodes, layout.imports))]
    patch = repo.git.run(*_LOG, *(f":(exclude,literal){path}" for path in skipped))
    forgotten, path = load_forgotten(repo.root), ""
    for hunk in _HUNK.finditer(patch.decode(errors="replace").replace("\r\n", "\n")):
        path = (hunk["path"] or path).rstrip("\t")
        lines = (line[1:] for line in hunk["lines"].split("\n") if line.startswith("+"))
        text = "".join(f"{line}\n" for line in lines)
        if text and is_note(path) and not forgotten.has_note(path):
            yield StoredText(
                "history", path, f"---\n{text}---\n" if _FIELDS.fullmatch(text) else text
            )


def find(call: Call, what: str, is_thorough: bool = True) -> list[Match]:
    """The sure matches come first."""
    if not (asked := weighed_stems(what)):
        raise VaultError(
            f"{what[:80]!r} does not say what to forget. Give its telling words, such as "
            '"the clinic visit".'
        )
    if is_thorough:
        # Only the index finds what is said in other words. A request in chat has no time to wait.
        call.index.read_documents()
        call.wait_for_index()
    sources = _Sources(call, is_thorough)
    candidates = dict.fromkeys([*sources.with_any(asked), *_search_hits(call, sources, what)])
    found = list(_judged(call, what, asked, list(candidates)))
    names = [
        Match(name_of(path), "name", False, (Place("note", path),))
        for path in sources.notes
        if _share(asked, weighed_stems(name_of(path))) == 1
    ]
    return _with_copies(call, sources, found, asked) + names


def find_fact(call: Call, words: str, own: Sequence[Copy]) -> list[Match]:
    """A fact has no subject if it is the user's, so "Likes tea" must not take "Maya likes tea"."""
    sources, asked = _Sources(call, is_thorough=False), weighed_stems(words)
    found = [_Found(copy, "words", True) for copy in own]
    for copy in sources.with_any(asked):
        is_fact = copy.place.path in call.settings.layout.fact_files
        if _share(asked, copy.stems) == 1 and not is_fact:
            is_own = len(asked) > 1 and FIRST_PERSON.search(copy.sentence.words)
            is_same = is_own or len(asked) > 2 or copy.stems.keys() == asked.keys()
            found.append(_Found(copy, "words", bool(is_same)))
    matches = _with_copies(call, sources, found, asked, takes_facts=False)
    return [match for match in matches if match.sure]


def find_lines(call: Call, path: str, lines: range, seen: str | None = None) -> list[Match]:
    """The sentences on those lines of a note, with their echoes and copies. Given the text that
    was `seen` there, it takes only the sentences in that."""
    sources, shown = _Sources(call, is_thorough=False), f" {wording_of(unescaped(seen or ''))} "
    own = [copy for copy in sources.in_note(path) if copy.place.line in lines]
    own = [copy for copy in own if seen is None or f" {copy.wording} " in shown]
    return _with_copies(call, sources, [_Found(copy, "words", True) for copy in own], {})


def _share(stems: Stems, among: Stems) -> float:
    """How much of the weight of `stems` is `among` the others."""
    missing = sum(weight for word, weight in stems.items() if word not in among)
    return 1 - missing / sum(stems.values()) if stems else 0


def _search_hits(call: Call, sources: _Sources, what: str) -> Iterator[Copy]:
    query = parse_query(what, call.now.date(), call.settings.languages)
    lines = defaultdict[str, set[int]](set)
    for hit in call.read(lambda reader: search(reader, query, Filters(), _HITS)):
        lines[hit.path].update(range(hit.line, hit.end_line + 1))
    for path, numbers in lines.items():
        yield from (copy for copy in sources.in_note(path) if copy.place.line in numbers)


def _judged(call: Call, what: str, asked: Stems, candidates: list[Copy]) -> Iterator[_Found]:
    shares = {copy.sentence.words: _share(asked, copy.stems) for copy in candidates}
    partial = sorted((text for text in shares if text and shares[text] < 1), key=shares.__getitem__)
    cosines = _cosines(call, what, partial[-_MOST_COMPARED:])
    likely = [
        text for text in partial if cosines.get(text, 0) >= _LIKELY_COSINE or shares[text] >= 0.5
    ]
    likely.sort(key=lambda text: (cosines.get(text, 0), shares[text]), reverse=True)
    # What shares a part of the words with a full match is often another of its kind.
    has_full_match, key = 1 in shares.values(), max(asked, key=asked.__getitem__)
    needed = _SURE_BESIDE_FULL if has_full_match else _SURE_WITH_KEY
    for copy in candidates:
        share, cosine = shares[text := copy.sentence.words], cosines.get(text, 0)
        has_key = share >= 0.5 and key in copy.stems and len(asked) <= _FEW_WORDS
        is_best = not has_full_match and text in likely[:1] and cosine >= _SURE_COSINE
        if share == 1:
            yield _Found(copy, "words", True)
        elif is_best or (has_key and cosine >= needed):
            yield _Found(copy, "meaning", True)
        elif text in likely[:_MOST_DOUBTFUL]:
            yield _Found(copy, "meaning", False)


def _cosines(call: Call, what: str, texts: list[str]) -> dict[str, float]:
    if not (texts and (model := call.sentence_vectors).is_available()):
        return {}
    vectors = model.of([Passage(text) for text in (what, *texts)])
    return dict(zip(texts, (vectors[1:] @ vectors[0]).tolist(), strict=True))


def _with_copies(
    call: Call, sources: _Sources, found: list[_Found], asked: Stems, takes_facts: bool = True
) -> list[Match]:
    found = [*found, *_around(sources, [one.copy for one in found if one.sure])]
    # A doubtful match needs its copies too, in case it is confirmed.
    originals = list({(one.copy.wording, one.copy.day, one.sure): one for one in found}.values())
    rarest = (sorted(one.copy.stems, key=one.copy.stems.__getitem__)[-3:] for one in originals)
    layout = call.settings.layout
    derived = (layout.facts, layout.portrait, layout.tasks, *layout.hot)
    for copy in sources.with_any({word for stems in rarest for word in stems}):
        is_derived = any(is_under(copy.place.path, place) for place in derived)
        if not takes_facts and copy.place.path in layout.fact_files:
            continue
        for original in originals:
            is_same = copy.wording == original.copy.wording and is_telling(copy.wording)
            if is_same:
                found.append(_Found(copy, original.why, original.sure))
            elif original.sure and _is_made_of(copy, original.copy, asked, is_derived):
                found.append(_Found(copy, "copy", not _is_aside(copy, original.copy, asked)))
    return _grouped(found)


def _is_made_of(copy: Copy, original: Copy, asked: Stems, is_derived: bool) -> bool:
    """Is it a quote or a rewording of the original, or a fact or task that was drawn from it?"""
    if copy.sentence.is_scaffold or not is_telling(" ".join(copy.stems)):
        return False
    within, around = _share(copy.stems, original.stems), _share(original.stems, copy.stems)
    if around == 1 and len(original.stems) > 2:
        return True
    is_drawn = copy.day == original.day or not copy.stems.keys().isdisjoint(asked)
    return within >= _CONTAINED and (around >= _MOST_OF or (is_derived and is_drawn))


def _is_aside(copy: Copy, original: Copy, asked: Stems) -> bool:
    """Is it of another clause? "I'm vegan, and I live in Porto" gives two facts."""
    text = original.sentence.words
    clauses = (weighed_stems(text[start:end]).keys() for start, end in clause_spans(text))
    meant = [stems for stems in clauses if not stems.isdisjoint(asked)]
    return bool(meant) and all(stems.isdisjoint(copy.stems) for stems in meant)


def _around(sources: _Sources, sure: list[Copy]) -> Iterator[_Found]:
    """In episodes: what the replies repeat of a sentence, and the sentence that follows it."""
    for path in {copy.place.path for copy in sure if copy.place.where == "note"}:
        messages = read_messages(sources.notes.get(path, ""), Frontmatter())
        copies, chosen = sources.in_note(path) if messages else [], set(sure)
        own: dict[str, float] = {}
        for message in messages:
            said = [copy for copy in copies if message.line <= copy.place.line <= message.end_line]
            if message.voice == Voice.ASSISTANT:
                for copy in said:
                    if sum(own.get(word, 0) for word in copy.stems) >= _ECHO_WEIGHT:
                        yield _Found(copy, "reply", True)
                continue
            # A word that a neighbour has too may be an echo of that.
            others = {word for copy in said if copy not in chosen for word in copy.stems}
            stems = (item for copy in said if copy in chosen for item in copy.stems.items())
            own = {word: weight for word, weight in stems if word not in others}
            pairs = (pair for pair in pairwise(said) if pair[0] in chosen)
            yield from (_Found(following, "next", False) for _, following in pairs)


def _grouped(found: Iterable[_Found]) -> list[Match]:
    groups = defaultdict[str, list[_Found]](list)
    for one in sorted(found, key=lambda one: not one.sure):
        groups[one.copy.wording or one.copy.sentence.ciphertext].append(one)
    matches = []
    for group in groups.values():
        places = {one.copy.place for one in group}
        present = {place.path for place in places if place.where == "note"}
        shown = (p for p in places if p.where != "history" or p.path not in present)
        first, sentences = group[0], dict.fromkeys(one.copy.sentence for one in group)
        text = mask(first.copy.sentence.words) or "(encrypted)"
        in_order = sorted(shown, key=lambda place: (place.where != "note", place))
        matches.append(Match(text, first.why, first.sure, tuple(in_order), tuple(sentences)))
    return sorted(matches, key=_order)


def _order(match: Match) -> tuple[bool, ...]:
    """A sentence as it was said goes before a list's line that links to it, and a device's copy."""
    return not match.sure, match.places[0].where != "note", match.text.startswith("[[")
