"""The one file that says what the index holds."""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# Raise it whenever parsing, analysis or a shard's files change: every index then rebuilds.
_LAYOUT = 10
_FILE = "manifest.json"


class Indexed(NamedTuple):
    """A file as it was last read. A skipped file has no shard, and `skipped` says why."""

    stamp: str
    blob: str
    shard: str
    rows: int
    modified: float
    skipped: str = ""


@dataclass(frozen=True)
class Manifest:
    """`shards` maps each shard to its seal, and `rows` to its size, changed notes included."""

    model: str
    files: dict[str, Indexed] = field(default_factory=dict)
    shards: dict[str, str] = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    revision: str = field(default_factory=lambda: secrets.token_hex(8), compare=False)

    def describes(self, stamps: dict[str, str]) -> bool:
        return stamps == {path: indexed.stamp for path, indexed in self.files.items()}

    def holds_the_same(self, other: "Manifest") -> bool:
        """Do the two differ in nothing but the stamps and times of files?"""
        if (self.model, self.shards) != (other.model, other.shards):
            return False
        return self is other or self._places() == other._places()

    def _places(self) -> dict[str, str]:
        return {path: indexed.shard for path, indexed in self.files.items()}


def seal(shard: Path) -> str:
    """Changes when any file of the shard is touched, cut short or lost."""
    files = ((file.name, file.stat()) for file in sorted(shard.iterdir()))
    return " ".join(f"{name}:{stat.st_size}:{stat.st_mtime_ns}" for name, stat in files)


def read_manifest(cache: Path, model: str, known: Manifest | None = None) -> Manifest:
    """Empty if the index is missing, damaged, or made by another release or model.

    If the file still is the `known` manifest, it is not parsed again.
    """
    try:
        with (cache / _FILE).open("rb") as file:
            start = file.read(100)
            is_known = known and start.startswith(_opening(known).encode())
            found = known if is_known else _parsed(start + file.read())
        if found and found.model == model:
            seals = {name: seal(cache / name) for name in found.shards}
            if seals == found.shards:
                return found
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return Manifest(model)


def write_manifest(cache: Path, manifest: Manifest) -> None:
    stored = {"revision": manifest.revision, "layout": _LAYOUT, **vars(manifest)}
    partial = cache / f"{_FILE}.partial"
    partial.write_text(json.dumps(stored, check_circular=False))
    partial.replace(cache / _FILE)


def _opening(manifest: Manifest) -> str:
    return f'{{"revision": "{manifest.revision}"'


def _parsed(data: bytes) -> Manifest | None:
    stored = json.loads(data)
    if stored.pop("layout") != _LAYOUT:
        return None
    files = {path: Indexed(*values) for path, values in stored.pop("files").items()}
    found = Manifest(files=files, **stored)
    is_whole = {it.shard for it in files.values()} - {""} == set(found.shards) == set(found.rows)
    return found if is_whole else None
