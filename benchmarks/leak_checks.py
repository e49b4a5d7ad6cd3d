"""Looks for each marker where it must not be, and where it must."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from household import DEVICES, OWNER, Household, guest_in
from markers import PERSONAL, PLAIN, SECRET, Marker
from steps import HAND_TOKEN

from vaultsync import Vault, VaultError
from vaultsync.store.files import note_texts

Read = Callable[..., object]
Texts = Iterable[tuple[str, str]]
"""Each text, after the name of the place or the read that gave it."""


class BrokenPromiseError(AssertionError):
    def __init__(self, promise: str, marker: Marker, place: str, text: str = "") -> None:
        at = text.find(marker.word)
        seen = f": …{text[max(0, at - 150) : at + 60]!r}" if at >= 0 else ""
        super().__init__(f"{promise}: {marker.word} ({marker.kind}, {marker.way}), {place}{seen}")


def check(home: Household) -> None:
    """Checks each device that has been touched since the last save, and the remote."""
    record, markers = home.record, home.record.markers
    secret = [marker for marker in markers if marker.kind == SECRET]
    sensitive = [marker for marker in markers if marker.kind in (SECRET, PERSONAL)]
    hidden = [marker for marker in markers if marker.kind != PLAIN]
    _require_absent("in a log", sensitive, [("logs and errors", "\n".join(record.logged))])
    _require_absent("in a message", hidden, [("to others", "\n".join(record.told_others))])
    _require_absent("in a message", secret, [("to the owner", "\n".join(record.told_owner))])
    for place in sorted(home.touched):
        root, known = home.root(place), record.known[place]
        # A token that was typed is on the device where it was typed.
        banned = [m for m in sensitive if m.way != HAND_TOKEN or m.device != place]
        erased = [marker for marker in markers if marker.erased in known]
        for promise, texts in (("in git", _objects(root)), ("in a file", _files(root))):
            _require_absent(promise, banned, texts)
            _require_absent(f"erased but {promise}", erased, texts)
        home.tally["repositories checked"] += 1
        if place in DEVICES:
            _check_reads(home, place, [m for m in hidden if m in banned or m not in sensitive])


def _check_reads(home: Household, device: int, hidden: list[Marker]) -> None:
    markers, known, vault = home.record.markers, home.record.known[device], home.vault(device)
    forgotten = [marker for marker in markers if marker.is_forgotten(known)]
    kept = [m for m in markers if m.is_kept and m.planted in known and m not in forgotten]
    shared = list(_reads(home, device, "shared", markers))
    _require_absent("shown to shared", hidden, shared)
    _require_absent("forgotten but read", forgotten, shared)
    if forgotten:
        _require_absent("forgotten but read", forgotten, _reads(home, device, "owner", forgotten))
    # Without these, a vault that stored or showed nothing would pass.
    _require_found(home, vault, "owner", kept)
    _require_found(home, vault, "shared", [marker for marker in kept if marker.kind == PLAIN])
    if single := [marker for marker in kept if marker.is_single]:
        notes = "\n".join(text for _, text in note_texts(vault.root)).lower()
        for marker in single:
            if notes.count(marker.word) != 1:
                raise BrokenPromiseError("doubled", marker, f"device {device}", notes)


def _require_absent(promise: str, markers: list[Marker], texts: Texts) -> None:
    for place, text in texts:
        text = text.lower()
        for marker in markers:
            if marker.word in text:
                raise BrokenPromiseError(promise, marker, place, text)


def _require_found(home: Household, vault: Vault, audience: str, markers: list[Marker]) -> None:
    def found(words: str) -> str:
        home.tally[f"reads/{audience}"] += 1
        return repr(vault.search(words, limit=200, audience=audience)).lower()

    together = found(" ".join(marker.word for marker in markers)) if markers else ""
    for marker in markers:
        home.tally["kept markers found"] += 1
        if marker.word not in together and marker.word not in found(marker.word):
            raise BrokenPromiseError("lost", marker, f"for {audience} on device {vault.root.name}")


def _objects(root: Path) -> Texts:
    """Reachable or not."""
    command = ["git", "cat-file", "--batch-all-objects", "--unordered", "--batch"]
    held = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    return [(f"objects of {root.name}", held.decode("latin-1"))]


def _files(root: Path) -> Texts:
    """The notes, git's own files, and vaultsync's state and index, each with its name."""
    texts = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != "objects"]
        for path in (os.path.join(folder, name) for name in names):
            with open(path, "rb") as file:
                texts.append((path, f"{path}\n{file.read().decode('latin-1')}"))
    return texts


def _reads(
    home: Household, device: int, audience: str, markers: list[Marker]
) -> Iterator[tuple[str, str]]:
    """A search for the words, every note that is listed, and a few of the other reads."""
    vault, chance = home.vault(device), home.chance
    words = " ".join(marker.word for marker in markers) or "yard"
    question = f"What do you know about {chance.choice(words.split())}?"
    where, room = (OWNER, "hub") if audience == "owner" else (guest_in(-202), "club")

    def hook(event: str, **fields: object) -> Read:
        return lambda audience: home.hook(device, {"event": event, **where, **fields})

    def old_versions(audience: str) -> object:
        path = chance.choice(paths)
        versions = vault.notes.versions(path, audience=audience)
        return versions, [vault.note_at(path, v.commit, audience) for v in versions[-2:]]

    paths = sorted(path for path, _ in note_texts(vault.root))
    always: dict[str, Read] = {
        "search": partial(vault.search, words, 200),
        "notes": vault.notes.list,
        "history": partial(vault.history, limit=200, episodes=True),
    }
    others: dict[str, Read] = {
        "prompt hook": hook("prompt", message=question),
        "plans": hook("prompt", message="What is on my calendar today?"),
        "search tool": hook("tool", name="search", arguments={"query": words[:400]}),
        "context": partial(vault.context, question),
        "recall": partial(vault.recall, question),
        "catch-up": partial(vault.rooms.catchup, room, peek=True),
        "old versions": old_versions,
        "facts": vault.facts.list,
        "hot memory": vault.hot.entries,
        "tasks": vault.tasks.list,
        "drafts": vault.drafts.list,
        "decisions": vault.decisions.list,
        "runs": vault.workers.list,
        "nodes": vault.nodes.list,
        "entities": vault.entities,
        "graph": partial(vault.graph, notes=True),
        "conflicts": vault.conflicts.list,
        "broken links": vault.broken_links,
        "status": vault.status,
        **{f"note {path}": partial(vault.notes.read, path) for path in paths},
    }
    chosen = others if home.reads_all else chance.sample(sorted(others), len(others) // 6)
    for name, read in (always | {name: others[name] for name in chosen}).items():
        home.tally[f"reads/{audience}"] += 1
        try:
            answer = repr(read(audience=audience))
        except VaultError as refusal:
            if not name.startswith(("note ", "old versions")):
                raise
            # It may repeat the path that was asked for.
            answer = "" if any(m.word in str(paths).lower() for m in markers) else str(refusal)
        yield f"{name} as {audience} on device {device}", answer
