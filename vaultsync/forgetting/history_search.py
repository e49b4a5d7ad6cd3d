"""Searches all that git holds, for an erase: any file, name or message, in use or not.

Unlike the finder, it also sees what was forgotten earlier.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vaultsync.forgetting.finder import Match, Why
from vaultsync.forgetting.sources import Copy, Place, weighed_stems
from vaultsync.language.sentences import sentence_spans
from vaultsync.notes.forgotten import is_telling, wording_of
from vaultsync.notes.stored_sentences import Sentence, sentences_in
from vaultsync.privacy.encryption import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.store.files import text_or_empty
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.repository import Repository
from vaultsync.sync.erasing.commits import changes_of, read_commits, read_objects
from vaultsync.sync.erasing.record import is_exempt, names_in
from vaultsync.sync.erasing.this_device import tips_of

_MESSAGES, _UNCOMMITTED = "commit messages", "what is staged or dropped"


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

    def copies(self) -> Iterator[Copy]:
        """Each sentence, once for each file that has had it."""
        keys, seen = load_keys(), set[tuple[str, str]]()
        for path, data in self.contents():

            def is_new(block: str, path: str = path) -> bool:
                is_known = (path, block) in seen
                seen.add((path, block))
                return not is_known

            text = "" if is_exempt(path) else text_or_empty(data)
            for _, sentence in sentences_in(text, keys, is_new, path != _MESSAGES):
                yield Copy(Place("history", path), sentence)
        for path in self.paths:
            names = () if is_exempt(path) else names_in(path)
            yield from (Copy(Place("history", "file names"), name) for name in names)

    def places_with(self, what: str) -> list[str]:
        """Where those very characters are, in any case, and in text or not."""
        wanted = os.fsencode(what.strip()).lower()
        named = (("file names", os.fsencode(path)) for path in self.paths)
        sources = (pair for pairs in (self.contents(), named) for pair in pairs)
        return sorted({mask(place) for place, data in sources if wanted in data.lower()})


def with_history(repo: Repository, what: str, matches: Sequence[Match]) -> list[Match]:
    """Adds to the finder's matches what only git has. The sure ones come first."""
    history, forgotten = History(repo), load_forgotten(repo.root)
    groups = defaultdict[str, list[Copy]](list)
    for copy in dict.fromkeys(history.copies()):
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
    for path in history.paths:
        name = Copy(Place("history", path), names_in(path)[-1])
        if path not in offered and not is_exempt(path) and request.is_in(name):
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
