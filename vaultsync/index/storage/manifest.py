"""The one file that says what the index holds."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

# Raise it whenever parsing, analysis or a shard's files change: every index then rebuilds.
_LAYOUT = 3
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
    """`shards` maps each shard to its seal."""

    model: str
    files: dict[str, Indexed] = field(default_factory=dict)
    shards: dict[str, str] = field(default_factory=dict)

    def describes(self, stamps: dict[str, str]) -> bool:
        return stamps == {path: indexed.stamp for path, indexed in self.files.items()}


def seal(shard: Path) -> str:
    """Changes when any file of the shard is touched, cut short or lost."""
    files = ((file.name, file.stat()) for file in sorted(shard.iterdir()))
    return " ".join(f"{name}:{stat.st_size}:{stat.st_mtime_ns}" for name, stat in files)


def read_manifest(cache: Path, model: str) -> Manifest:
    """Empty if the index is missing, damaged, or made by another release or model."""
    try:
        stored = json.loads((cache / _FILE).read_bytes())
        files = {path: Indexed(*values) for path, values in stored["files"].items()}
        is_whole = all(seal(cache / name) == sealed for name, sealed in stored["shards"].items())
        if is_whole and (stored["layout"], stored["model"]) == (_LAYOUT, model):
            return Manifest(model, files, stored["shards"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    return Manifest(model)


def write_manifest(cache: Path, manifest: Manifest) -> None:
    partial = cache / f"{_FILE}.partial"
    partial.write_text(json.dumps({"layout": _LAYOUT, **vars(manifest)}))
    partial.replace(cache / _FILE)
