"""The manifest says which shard holds each file.

It is stored as a listing of all files, plus a small file with what has changed since. So a write
to one note does not have the whole listing written or read again.
"""

import json
import secrets
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.file_kinds import is_document
from vaultsync.disk.state_files import read_state

# Raise it whenever parsing, analysis or a shard's files change: every index then rebuilds.
_LAYOUT = 45
_FILE = "manifest.json"
_MOST_CHANGES = 200

WAITING = "it has not been read yet"
"""Why a file is skipped that is left to the background."""


class IndexedFile(NamedTuple):
    """A file as it was last read. A skipped file has no shard, and `skipped` says why.

    A document may be skipped in part, and comes with a `remedy`.
    """

    stamp: str
    blob: str
    shard: str
    rows: int
    modified: float
    skipped: str = ""
    remedy: str = ""


Changes = dict[str, IndexedFile | None]
"""By path. None stands for a file that is gone."""


@dataclass(frozen=True, eq=False)
class Manifest:
    """`shards` maps each shard to its fingerprint, and `rows` to its size, dead rows included.

    `stamps`, `skipped` and `live` follow from `files`, and spare a small change a pass over them.
    `live` counts each shard's rows whose notes have not changed since. `listing` is the stored
    manifest that this one was made from, under the name of its file.
    """

    model: str
    files: dict[str, IndexedFile] = field(default_factory=dict)
    shards: dict[str, str] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    stamps: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    live: Counter[str] = field(default_factory=Counter)
    revision: str = ""
    listing: "tuple[str, Manifest] | None" = None

    def changed_by(self, changes: Changes) -> "Manifest":
        if not changes:
            return self
        files, stamps, skipped = self.files.copy(), self.stamps.copy(), self.skipped.copy()
        live = dict.fromkeys({file.shard for file in changes.values() if file}, 0) | self.live
        for path, file in changes.items():
            if (old := files.get(path)) and old.rows:
                live[old.shard] -= old.rows
            if old and old.skipped:
                del skipped[path]
            if file:
                files[path], stamps[path] = file, file.stamp
                live[file.shard] += file.rows
                if file.skipped:
                    skipped[path] = file.skipped
            elif old:
                del files[path], stamps[path]
        return replace(
            self, files=files, stamps=stamps, skipped=skipped, live=+Counter(live), revision=""
        )

    @property
    def waiting(self) -> list[str]:
        return [path for path, cause in self.skipped.items() if cause == WAITING]

    @property
    def is_whole(self) -> bool:
        return WAITING not in self.skipped.values()

    @property
    def lacks_notes(self) -> bool:
        """Is there a note among the waiting files, and not only documents?"""
        return any(why == WAITING and not is_document(path) for path, why in self.skipped.items())


def differing(one: Mapping[str, object], other: Mapping[str, object]) -> set[str]:
    """The keys that have another value in each, or that one of them lacks."""
    return set() if one is other else {key for key, _ in one.items() ^ other.items()}


def moved_files(old: Manifest, new: Manifest) -> dict[str, str | None]:
    """The files that have come, gone or changed their shard, each with its shard now."""

    def shard_of(path: str, manifest: Manifest) -> str | None:
        return file.shard if (file := manifest.files.get(path)) else None

    now = {path: shard_of(path, new) for path in differing(old.files, new.files)}
    return {path: shard for path, shard in now.items() if shard != shard_of(path, old)}


def fingerprint(shard: Path) -> str:
    """Returns a text that changes when any file of the shard is touched, cut short or lost."""
    files = ((file.name, file.stat()) for file in sorted(shard.iterdir()))
    return " ".join(f"{name}:{stat.st_size}:{stat.st_mtime_ns}" for name, stat in files)


def read_manifest(cache: Path, model: str, known: Manifest | None = None) -> Manifest:
    """Returns an empty one if the index is missing, damaged, or from another release or model.

    Whatever has not changed since the `known` manifest is not read again.
    """

    def parse(stored: dict[str, Any]) -> Manifest:
        is_whole = all(fingerprint(cache / name) == was for name, was in stored["shards"].items())
        if not is_whole or (stored["layout"], stored["model"]) != (_LAYOUT, model):
            return Manifest(model)
        if known and known.revision == stored["revision"]:
            return known
        name, listing = stored["listing"], known and known.listing
        if not listing or listing[0] != name:
            listed = _files(json.loads((cache / name).read_bytes()))
            listing = name, Manifest(model).changed_by(listed)
        manifest = listing[1].changed_by(_files(stored["files"]))
        if not set(manifest.live) == set(stored["shards"]) == set(stored["rows"]):
            raise ValueError("the manifest does not fit its list of files")
        kept = {key: stored[key] for key in ("shards", "rows", "revision")}
        return replace(manifest, listing=listing, **kept)

    return read_state(cache / _FILE, parse, Manifest(model), unreadable_ok=True)


def write_manifest(cache: Path, manifest: Manifest) -> Manifest:
    """Returns the manifest as it is stored. The caller holds the index lock."""
    name, listed = manifest.listing or ("", manifest)
    changes = {path: manifest.files.get(path) for path in differing(listed.files, manifest.files)}
    # The name of a note that has gone may be what was to be forgotten.
    is_outdated = len(changes) > _MOST_CHANGES or None in changes.values()
    if not name or is_outdated or not (cache / name).exists():
        name, changes = f"files-{secrets.token_hex(6)}.json", {}
        listed = replace(manifest, listing=None)
        (cache / name).write_text(json.dumps(manifest.files))
    manifest = replace(manifest, revision=secrets.token_hex(8), listing=(name, listed))
    stored = {key: getattr(manifest, key) for key in ("model", "shards", "rows", "revision")}
    stored |= {"layout": _LAYOUT, "listing": name, "files": changes}
    overwrite(cache / _FILE, json.dumps(stored).encode(), durable=False)
    for file in cache.glob("files-*"):
        if file.name != name:
            file.unlink(missing_ok=True)
    return manifest


def _files(stored: dict[str, list[Any]]) -> Changes:
    return {path: IndexedFile._make(values) for path, values in stored.items()}
