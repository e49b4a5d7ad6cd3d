"""The manifest says which shard holds each file.

It is stored as a listing of all files, plus a small file with what has changed since. So a write
to one note does not have the whole listing written or read again.
"""

import json
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import read_state

# Raise it whenever parsing, analysis or a shard's files change: every index then rebuilds.
_LAYOUT = 42
_FILE = "manifest.json"
_MOST_CHANGES = 200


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


class _Listing(NamedTuple):
    name: str
    files: dict[str, IndexedFile]


@dataclass(frozen=True)
class Manifest:
    """`shards` maps each shard to its fingerprint, and `rows` to its size, dead rows included."""

    model: str
    files: dict[str, IndexedFile] = field(default_factory=dict)
    shards: dict[str, str] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    revision: str = field(default="", compare=False)
    listing: _Listing | None = field(default=None, compare=False)

    def describes(self, stamps: dict[str, str]) -> bool:
        """Does it hold exactly these files, as they are now?"""
        return len(stamps) == len(self.files) and all(
            stamps.get(path) == indexed.stamp for path, indexed in reversed(self.files.items())
        )

    def has_same_rows(self, other: "Manifest") -> bool:
        """Do the two differ in nothing but the stamps and times of files?"""
        if (self.model, self.shards) != (other.model, other.shards):
            return False
        return self is other or self._shard_of_each() == other._shard_of_each()

    def _shard_of_each(self) -> dict[str, str]:
        return {path: indexed.shard for path, indexed in self.files.items()}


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
        return _with_listing(cache, stored, known.listing if known else None)

    return read_state(cache / _FILE, parse, Manifest(model), unreadable_ok=True)


def write_manifest(cache: Path, manifest: Manifest) -> Manifest:
    """Returns the manifest as it is stored. The caller holds the index lock."""
    listing, files = manifest.listing, manifest.files
    listed = listing.files if listing else {}
    changes: dict[str, IndexedFile | None] = dict.fromkeys(listed.keys() - files.keys())
    changes.update({path: file for path, file in files.items() if listed.get(path) is not file})
    # The name of a note that has gone may be what was to be forgotten.
    is_outdated = len(changes) > _MOST_CHANGES or None in changes.values()
    if not listing or is_outdated or not (cache / listing.name).exists():
        listing, changes = _Listing(f"files-{secrets.token_hex(6)}.json", files), {}
        (cache / listing.name).write_text(json.dumps(files))
    manifest = replace(manifest, revision=secrets.token_hex(8), listing=listing)
    stored = {**vars(manifest), "layout": _LAYOUT, "listing": listing.name, "files": changes}
    overwrite(cache / _FILE, json.dumps(stored).encode(), durable=False)
    for file in cache.glob("files-*"):
        if file.name != listing.name:
            file.unlink(missing_ok=True)
    return manifest


def _with_listing(cache: Path, stored: dict[str, Any], listing: _Listing | None) -> Manifest:
    if not listing or listing.name != stored["listing"]:
        listed = json.loads((cache / stored["listing"]).read_bytes())
        files = {path: IndexedFile(*values) for path, values in listed.items()}
        listing = _Listing(stored["listing"], files)
    files = dict(listing.files)
    for path, values in stored["files"].items():
        if values is None:
            del files[path]
        else:
            files[path] = IndexedFile(*values)
    shards, rows = stored["shards"], stored["rows"]
    if not {file.shard for file in files.values()} - {""} == set(shards) == set(rows):
        raise ValueError("the manifest does not fit its list of files")
    return Manifest(stored["model"], files, shards, rows, stored["revision"], listing)
