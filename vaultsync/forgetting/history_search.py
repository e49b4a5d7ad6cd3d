"""Searches all that git and this device hold, for an erase: any file, name or message.

Unlike the finder, it also sees what was forgotten earlier, and files that are no notes.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from vaultsync.forgetting.finder import Copy, Match, Place, Why
from vaultsync.forgetting.local_copies import WAITING, StoredText, local_texts, texts_in
from vaultsync.forgetting.undo_copies import undo_copies
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.words import weighed_stems
from vaultsync.notes.forgotten import is_telling, wording_of
from vaultsync.notes.stored_sentences import Sentence, sentences_in
from vaultsync.privacy.encryption import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.store.files import readable_text, text_or_empty
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import changed_paths
from vaultsync.store.writes.pending_writes import pending_drafts
from vaultsync.sync.erasing.commits import changes_of, read_commits, read_objects
from vaultsync.sync.erasing.record import is_exempt, names_in
from vaultsync.sync.erasing.this_device import tips_of

_MESSAGES, _UNCOMMITTED, _UNDO = "commit messages", "what is staged or dropped", "undo copies"


class History:
    """Every object of the repository. `paths` are those that any commit in use has had."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        changes = changes_of(repo, read_commits(repo, tips_of(repo))).values()
        self.paths = sorted({path for pairs in changes for path, _ in pairs})
        self._path_of = {blob: path for pairs in changes for path, blob in pairs}

    def contents(self) -> Iterator[tuple[str, bytes]]:
        """Yields each version of a file and each message, after a name for its place."""
        listing = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check")
        rows = map(str.split, self._repo.git.line(*listing).splitlines())
        kinds = {id: kind for id, kind, _ in rows if kind != "tree"}
        for id, data in read_objects(self._repo, kinds):
            if kinds[id] == "blob":
                yield self._path_of.get(id, _UNCOMMITTED), data
            else:
                yield _MESSAGES, data.partition(b"\n\n")[2]

    def places_with(self, what: str) -> list[str]:
        """Where those very characters are, in any case, and in text or not."""
        wanted = os.fsencode(what.strip()).lower()
        named = (("file names", os.fsencode(path)) for path in self.paths)
        sources = chain(self.contents(), named)
        return sorted({mask(place) for place, data in sources if wanted in data.lower()})


def _all_texts(repo: Repository, history: History) -> Iterator[StoredText]:
    for path, data in history.contents():
        if not is_exempt(path):
            yield StoredText("history", path, text_or_empty(data), path != _MESSAGES)
    # A later commit or an undo could still bring the rest into git. It may have no other copy.
    yield from local_texts(repo)
    for draft in pending_drafts(repo):
        yield StoredText("device", WAITING, text_or_empty(draft.before))
    for path in changed_paths(repo):
        if not is_exempt(path):
            yield StoredText("device", path, readable_text(repo.root, path) or "")
    for copy in undo_copies(repo):
        yield from (StoredText("device", _UNDO, before) for before, _ in copy.notes.values())
        for one in copy.local:
            yield from texts_in(repo, one.place, one.before, _UNDO)


def _copies(repo: Repository, history: History, paths: list[str]) -> Iterator[Copy]:
    """Each sentence, once for each place that has had it."""
    keys, seen = load_keys(), set[tuple[Place, str]]()
    for where, path, text, may_wrap in _all_texts(repo, history):
        place = Place(where, path)

        def is_new(block: str, place: Place = place) -> bool:
            is_known = (place, block) in seen
            seen.add((place, block))
            return not is_known

        for _, sentence in sentences_in(text, keys, is_new, may_wrap):
            yield Copy(place, sentence)
    for path in paths:
        yield from (Copy(Place("history", "file names"), name) for name in names_in(path))


def with_history(repo: Repository, what: str, matches: Sequence[Match]) -> list[Match]:
    """Adds to the finder's matches what it does not see. The sure ones come first."""
    history, forgotten = History(repo), load_forgotten(repo.root)
    hidden = (path for copy in undo_copies(repo) for path in copy.notes)
    paths = sorted(path for path in {*history.paths, *hidden} if not is_exempt(path))
    groups = defaultdict[str, list[Copy]](list)
    for copy in dict.fromkeys(_copies(repo, history, paths)):
        groups[_key(copy.sentence)].append(copy)
    request = _Request(what)
    found: dict[str, Why] = {key: "words" for key, (c, *_) in groups.items() if request.is_in(c)}

    def records_of(key: str) -> set[str]:
        return {id for copy in groups[key] for id, _ in forgotten.entries_for(copy.sentence)}

    # What was forgotten in one go, such as a sentence and its echoes, is erased in one go.
    if records := {id for key in found for id in records_of(key)}:
        found |= {key: "copy" for key in groups if key not in found and records & records_of(key)}
    result = []
    for match in matches:
        keys = {_key(sentence) for sentence in match.sentences}
        # "Yes, twice." in another place is another matter.
        same = [c for key in keys if key in found or is_telling(key) for c in groups.get(key, ())]
        is_sure = [found.pop(key) for key in keys & found.keys()] or match.sure
        result.append(_with_copies(replace(match, sure=bool(is_sure)), same))
    for key, why in found.items():
        copies = [c for c in groups[key] if why == "words" or forgotten.has(c.sentence)]
        text = mask(copies[0].sentence.words) or "(encrypted)"
        result.append(_with_copies(Match(text, why, True, ()), copies))
    offered = {place.path for match in matches if match.why == "name" for place in match.places}
    for path in paths:
        name = Copy(Place("history", path), names_in(path)[-1])
        if path not in offered and request.is_in(name):
            result.append(Match(mask(path), "name", False, (name.place,)))
    return sorted(result, key=lambda match: not match.sure)


def _key(sentence: Sentence) -> str:
    return wording_of(sentence.words) or sentence.ciphertext


def _with_copies(match: Match, copies: list[Copy]) -> Match:
    shown = {place.path for place in match.places}
    places = sorted({copy.place for copy in copies if copy.place.path not in shown})
    sentences = dict.fromkeys([*match.sentences, *(copy.sentence for copy in copies)])
    return replace(match, places=(*match.places, *places), sentences=tuple(sentences))


class _Request:
    """It may be a few words, or a pasted text of many lines, such as a private key."""

    def __init__(self, what: str) -> None:
        self._stems = weighed_stems(what).keys()
        lines = what.splitlines()
        parts = (
            wording_of(line[start:end]) for line in lines for start, end in sentence_spans(line)
        )
        self._parts = [f" {part} " for part in parts if is_telling(part)]

    def is_in(self, copy: Copy) -> bool:
        wording = f" {copy.wording} "
        has_stems = bool(self._stems) and self._stems <= copy.stems.keys()
        return has_stems or any(part in wording for part in self._parts)
