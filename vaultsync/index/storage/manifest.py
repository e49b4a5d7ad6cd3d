"""What the index holds: a list of all files, and a small manifest with what has changed since.

So a write to one note does not have the list of every note written, or read, again.
"""

import json
import secrets
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from vaultsync.disk.atomic_write import overwrite
from vaultsync.disk.state_files import read_state

# Raise it whenever parsing, analysis or a shard's files change: every index then rebuilds.
_LAYOUT = 21
_FILE = "manifest.json"
_MOST_CHANGES = 200


class IndexedFile(NamedTuple):
    """A file as it was last read. A skipped file has no shard, and `skipped` says why."""

    stamp: str
    blob: str
    shard: str
    rows: int
    modified: float
    skipped: str = ""


class _Listing(NamedTuple):
    name: str
    files: dict[str, IndexedFile]


@dataclass(frozen=True)
class Manifest:
    """`shards` maps each shard to its seal, and `rows` to its size, changed notes included."""

    model: str
    files: dict[str, IndexedFile] = field(default_factory=dict)
    shards: dict[str, str] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    revision: str = field(default="", compare=False)
    listing: _Listing | None = field(default=None, compare=False)

    def describes(self, stamps: dict[str, str]) -> bool:
        return len(stamps) == len(self.files) and all(
            stamps.get(path) == indexed.stamp for path, indexed in reversed(self.files.items())
        )

    def holds_the_same(self, other: "Manifest") -> bool:
        """Do the two differ in nothing but the stamps and times of files?"""
        if (self.model, self.shards) != (other.model, other.shards):
            return False
        return self is other or self._places() == other._places()

    def _places(self) -> dict[str, str]:
        return {path: indexed.shard for path, indexed in self.files.items()}


def fingerprint(shard: Path) -> str:
    """Changes when any file of the shard is touched, cut short or lost."""
    files = ((file.name, file.stat()) for file in sorted(shard.iterdir()))
    return " ".join(f"{name}:{stat.st_size}:{stat.st_mtime_ns}" for name, stat in files)


def read_manifest(cache: Path, model: str, known: Manifest | None = None) -> Manifest:
    """Empty if the index is missing, damaged, or made by another release or model.

    What is as in the `known` manifest is not read again.
    """

    def parse(stored: dict[str, Any]) -> Manifest:
        is_whole = all(
            fingerprint(cache / name) == sealed for name, sealed in stored["shards"].items()
        )
        if not is_whole or (stored["layout"], stored["model"]) != (_LAYOUT, model):
            return Manifest(model)
        if known and known.revision == stored["revision"]:
            return known
        return _completed(cache, stored, known.listing if known else None)

    return read_state(cache / _FILE, parse, Manifest(model), unreadable_ok=True)


def write_manifest(cache: Path, manifest: Manifest) -> Manifest:
    """Gives it as it is stored. The caller holds the index lock."""
    listing, files = manifest.listing, manifest.files
    listed = listing.files if listing else {}
    changes: dict[str, IndexedFile | None] = dict.fromkeys(listed.keys() - files.keys())
    changes.update({path: it for path, it in files.items() if listed.get(path) is not it})
    if not listing or len(changes) > _MOST_CHANGES or not (cache / listing.name).exists():
        listing, changes = _Listing(f"files-{secrets.token_hex(6)}.json", files), {}
        (cache / listing.name).write_text(json.dumps(files))
    manifest = replace(manifest, revision=secrets.token_hex(8), listing=listing)
    stored = {**vars(manifest), "layout": _LAYOUT, "listing": listing.name, "files": changes}
    overwrite(cache / _FILE, json.dumps(stored).encode(), durable=False)
    for file in cache.glob("files-*"):
        if file.name != listing.name:
            file.unlink(missing_ok=True)
    return manifest


def _completed(cache: Path, stored: dict[str, Any], listing: _Listing | None) -> Manifest:
    if not listing or listing.name != stored["listing"]:
        listed = json.loads((cache / stored["listing"]).read_bytes())
        listing = _Listing(
            stored["listing"], {path: IndexedFile(*it) for path, it in listed.items()}
        )
    files = dict(listing.files)
    for path, values in stored["files"].items():
        if values is None:
            del files[path]
        else:
            files[path] = IndexedFile(*values)
    shards, rows = stored["shards"], stored["rows"]
    if not {it.shard for it in files.values()} - {""} == set(shards) == set(rows):
        raise ValueError("the manifest does not fit its list of files")
    return Manifest(stored["model"], files, shards, rows, stored["revision"], listing)
