"""All the text that a copy can be in: notes, their past, documents and this device's stores."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from vaultsync.forgetting.local_copies import local_texts
from vaultsync.language.words import weighed_stems, words
from vaultsync.notes.forgotten import wording_of
from vaultsync.notes.stored_sentences import Sentence, sentences_in
from vaultsync.privacy.encryption import load_keys
from vaultsync.session.call import Call
from vaultsync.store.files import is_note, note_texts
from vaultsync.store.forgotten_record import load_forgotten

Where = Literal["note", "history", "device", "document"]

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


class _Text(NamedTuple):
    where: Where
    path: str
    text: str
    may_wrap: bool = True


class Sources:
    """Read once for one search. Unless `is_thorough`, the past of episodes and imports is not
    read: it is most of the history, and seldom has more than their present."""

    def __init__(self, call: Call, is_thorough: bool) -> None:
        repo = call.session.repo
        self._forgotten = load_forgotten(repo.root)
        self.keys = load_keys()
        self.notes = dict(note_texts(repo.root))
        self.notes.pop(call.settings.layout.retired, None)
        texts = [_Text("note", *note) for note in self.notes.items()]
        texts += [_Text("history", *hunk) for hunk in dict.fromkeys(_ever_added(call, is_thorough))]
        texts += [_Text("device", *local) for local in dict.fromkeys(local_texts(repo))]
        self._documents = {path: one.text for path, one in call.index.documents().items()}
        texts += [_Text("document", *document) for document in self._documents.items()]
        self._texts = texts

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
            return list(self._copies(_Text("document", path, self._documents[path]), bool))
        return list(self._copies(_Text("note", path, self.notes.get(path, "")), bool))

    def _copies(self, source: _Text, is_wanted: Callable[[str], bool]) -> Iterator[Copy]:
        where, path, text, may_wrap = source
        for line, sentence in sentences_in(text, self.keys, is_wanted, may_wrap):
            if where != "history" or not self._forgotten.has(sentence):
                yield Copy(Place(where, path, line * (where in ("note", "document"))), sentence)


def _ever_added(call: Call, is_thorough: bool) -> Iterator[tuple[str, str]]:
    """Yields each run of lines that a commit has added, after the path of its note."""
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
            yield path, f"---\n{text}---\n" if _FIELDS.fullmatch(text) else text
