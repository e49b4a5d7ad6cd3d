"""The record of an erase, and the cleaner that any device makes from it.

It is a file of the record of what was forgotten (notes/forgotten.py), named `erased-ID`. Its hashes
need no key. It also has a line `first FINGERPRINT` for each commit at which the old history parts
from the new, by which the old one is known if it comes back. Where a ciphertext loses only a part,
`swap OLD NEW` has the fingerprints by which a device without the key finds the rest.
"""

import os
import re
import secrets
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property
from posixpath import basename, splitext

from vaultsync import clock
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE
from vaultsync.notes.forgotten import FOLDER, Forgotten, record_path
from vaultsync.notes.stored_sentences import LEFT_OUT, Sentence
from vaultsync.privacy.encryption import load_keys
from vaultsync.settings.config import ERASED_FORMAT, SETTINGS_FILE, Settings, parse_settings
from vaultsync.settings.yaml_edits import set_key
from vaultsync.store.files import text_or_empty
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.git import objects
from vaultsync.store.git.trees import tree_with
from vaultsync.store.repository import Repository
from vaultsync.sync.erasing.commits import fingerprint, read_objects

_PREFIX = "erased-"


def new_id() -> str:
    return _PREFIX + secrets.token_hex(6)


def erases_in(repo: Repository, commit: str | None) -> dict[str, str]:
    """The text of each erase's record in a commit, by its id."""
    files = objects.blobs_in(repo, commit, [f"{FOLDER}/"])
    blobs = {splitext(basename(path))[0]: blob.id for path, blob in files.items()}
    if not (ids := [id for id in blobs if id.startswith(_PREFIX)]):
        return {}
    contents = read_objects(repo, [blobs[id] for id in ids])
    return {id: text_or_empty(data) for id, (_, data) in zip(ids, contents, strict=True)}


def firsts_in(records: Iterable[str]) -> set[str]:
    return {first for text in records for first in re.findall(r"^first (\w+)", text, re.M)}


def with_firsts(text: str, firsts: Collection[str]) -> str:
    return text + "".join(f"first {first}\n" for first in sorted(firsts))


def swap_line(old: str, new: str) -> str:
    return f"swap {fingerprint(old)} {fingerprint(new)}"


def commit_records(
    repo: Repository, settings: Settings, actor: str, parent: str, records: Mapping[str, str]
) -> str:
    """Returns a commit on no branch, which also raises `format`.

    An older release would merge the old history back in. That format stops it before it pushes.
    """
    files = {record_path(id): text.encode() for id, text in records.items()}
    old = objects.blobs_in(repo, parent, [SETTINGS_FILE]).get(SETTINGS_FILE)
    data = objects.read_blob(repo, SETTINGS_FILE, old)
    if parse_settings(yaml := text_or_empty(data)).format < ERASED_FORMAT:
        files[SETTINGS_FILE] = encode_like(data, set_key(yaml, ("format",), str(ERASED_FORMAT))[0])
    blobs = {path: objects.write_blob(repo, path, new, None, b"") for path, new in files.items()}
    tree, now = tree_with(repo, parent, blobs), clock.now(settings.timezone)
    return objects.new_commit(repo, tree, [parent], "erase: rewrite the history", actor, now)


def is_exempt(path: str) -> bool:
    """The vault would not open, or not know what to erase, if these were changed."""
    return path == SETTINGS_FILE or path.startswith(f"{FOLDER}/")


def names_in(path: str) -> list[Sentence]:
    """The names of a path's folders and of its file, which count as sentences."""
    *folders, file = path.split("/")
    return [Sentence(name, (0, len(name)), name) for name in (*folders, splitext(file)[0])]


class Cleaner:
    """Takes the text of some erases out of files, their names and commit messages."""

    def __init__(self, repo: Repository, records: Mapping[str, str]) -> None:
        self._repo = repo
        self._swaps = dict(re.findall(r"^swap (\w+) (\w+)", "\n".join(records.values()), re.M))
        self.firsts = firsts_in(records.values())
        # What the user has said again since is no longer erased.
        later = "\n".join(load_forgotten(repo.root).records.values())
        anew = "\n".join(re.findall(r"^anew .*", later, re.M))
        self._forgotten = Forgotten({**records, "": anew}, load_keys())
        head = repo.head()
        done = {id: text for id, text in erases_in(repo, head).items() if id in records}
        # A file that is there after its erase is a new one of the same name.
        was_erased = Forgotten(done, {}).has_note
        self._made_anew = set(filter(was_erased, objects.files_in(repo, head if done else None)))
        self._renamed: set[str] = set()
        self.path = cache(self._path)

    def content(self, path: str, data: bytes) -> bytes:
        return data if is_exempt(path) else self.with_swaps(self._forgotten.taken_from_bytes(data))

    def with_swaps(self, data: bytes) -> bytes:
        """Puts the rest of each partly erased ciphertext in its place."""
        pattern = ENCRYPTED_SENTENCE.pattern.encode()
        return re.sub(pattern, self._swapped, data) if self._swaps else data

    def message(self, data: bytes) -> bytes:
        """Call it after `path`, since a message may name a file."""
        subject, newline, body = os.fsdecode(data).partition("\n")
        clean = self._forgotten.taken_from_message
        text = (clean(subject) or LEFT_OUT * bool(subject)) + newline + clean(body)
        for name in sorted(self._renamed, key=lambda name: (-len(name), name)):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", LEFT_OUT, text)
        return os.fsencode(text)

    def _swapped(self, encrypted: re.Match[bytes]) -> bytes:
        if (name := fingerprint(encrypted[1].decode())) not in self._swaps:
            return encrypted[0]
        for _ in self._swaps:
            name = self._swaps.get(name, name)
        return self._encrypted_now.get(name, LEFT_OUT).encode()

    @cached_property
    def _encrypted_now(self) -> dict[str, str]:
        """Each ciphertext here and on the remote, in its brackets, by its fingerprint."""
        tips = self._repo.git.line("rev-parse", "HEAD", "--remotes").split()
        search = ("grep", "--no-color", "-h", "-F", "[sealed: ", *tips)
        found = ENCRYPTED_SENTENCE.finditer(self._repo.git.line(*search, ok=(0, 1)))
        return {fingerprint(match[1]): match[0] for match in found}

    def _path(self, path: str) -> str:
        """Returns the path's new name, or "" if the whole file is erased."""
        names = names_in(path)
        if self._forgotten.has_note(path) and path not in self._made_anew:
            self._renamed.add(path)
            return ""
        erased = set() if is_exempt(path) else {n.words for n in names if self._forgotten.has(n)}
        self._renamed |= erased
        parts = (
            f"Erased {fingerprint(ascii(name.words))[:8]}" if name.words in erased else name.words
            for name in names
        )
        return "/".join(parts) + splitext(path)[1]
