"""Merges two commits into a tree, away from the working files. Either order gives the same tree.

Each side's renames are found first. The versions that belong at each path are then grouped, and
each group is merged.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from posixpath import basename, dirname

from vaultsync import clock
from vaultsync.merge.note_merge import remainder_after_deletion
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_generated, is_hand_edited
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, is_under, path_key
from vaultsync.settings.config import Settings
from vaultsync.store.files import folders_above, text_or_empty
from vaultsync.store.git import objects
from vaultsync.store.git.objects import Blob, ReadBlob
from vaultsync.store.git.trees import tree_with
from vaultsync.store.line_diff import Fingerprint, find_moves
from vaultsync.store.repository import Repository
from vaultsync.store.writes.file_merge import conflict_copy_name, merge_file

Files = Mapping[str, Blob]

Part = tuple[str, Blob]

Merger = Callable[[Repository, Settings, tuple[str, str], Files, Files, Files], Files]
"""Replaces `merge_files`, where a feature knows what some notes are. It also takes the two
commits, and must return the same files whichever is first."""


@dataclass(frozen=True)
class Side:
    """One side of a merge. `moved` maps a path of the base to the path that has its lines here.

    `replaced` holds paths of the base at which this side has some other file, or none.
    """

    files: Files
    moved: Mapping[str, str]
    replaced: frozenset[str]

    def fate(self, path: str) -> str | None:
        """Returns the path that a file of the base has on this side, or None if it is gone."""
        return self.moved.get(path) or (None if path in self.replaced else path)


@dataclass
class Group:
    """The versions that belong at one path: one part each, unless two notes came to share it.

    `deleted` is the base of a file that one side has deleted, and the other has changed.
    """

    base: list[Part] = field(default_factory=list)
    ours: list[Part] = field(default_factory=list)
    theirs: list[Part] = field(default_factory=list)
    deleted: list[Part] = field(default_factory=list)


def merge_commits(
    repo: Repository, settings: Settings, ours: str, theirs: str, merger: Merger | None = None
) -> str:
    names = (_merge_base(repo, settings, ours, theirs, merger), ours, theirs)
    base, mine, other = (objects.files_in(repo, name) for name in names)
    if merger:
        result = merger(repo, settings, (ours, theirs), base, mine, other)
    else:
        result = merge_files(repo, settings, base, mine, other)
    changes = {
        p: result.get(p) for p in mine.keys() | result.keys() if result.get(p) != mine.get(p)
    }
    return tree_with(repo, ours, changes)


def merge_files(
    repo: Repository, settings: Settings, base: Files, mine: Files, other: Files
) -> dict[str, Blob]:
    # The owner's view of the settings: it names the private places even if sharing is refused.
    places = Audience.named("owner", settings)
    shared = Audience("shared", places.private_places, places.shared_folders)
    with objects.blob_reader(repo, ()) as read:
        sides = [_read_side(read, shared, base, *pair) for pair in ((mine, other), (other, mine))]
    # vaultsync goes on writing to these folders, even if all of their notes were filed away.
    in_use = {
        path_key(folder)
        for place in vars(settings.layout).values()
        for folder in (place, *folders_above(place))
    }
    groups = _pair_versions(base, sides[0], sides[1], lambda name: not shared.sees(name), in_use)
    result: dict[str, Blob] = {}
    for path, group in groups.items():
        if (group := _without_deleted(repo, path, group)).ours or group.theirs:
            result.update(_merge_group(repo, settings, path, group))
    for path in _folders_of(result) & result.keys():
        blob = result.pop(path)
        result[conflict_copy_name(path, blob.id)] = blob
    return result


def _merge_base(
    repo: Repository, settings: Settings, ours: str, theirs: str, merger: Merger | None
) -> str | None:
    """Returns None for unrelated histories. Several best ancestors are merged, as git does."""
    bases = sorted(repo.git.line("merge-base", "--all", ours, theirs, ok=(0, 1)).split())
    while len(bases) > 1:
        tree = merge_commits(repo, settings, bases[0], bases[1], merger)
        bases[:2] = [objects.new_commit(repo, tree, bases[:2], "base", "vaultsync", clock.now())]
    return bases[0] if bases else None


def _read_side(
    read: ReadBlob, shared: Audience, base: Files, files: Files, opposite: Files
) -> Side:
    deleted = frozenset(base.keys() - files.keys())
    touched = [path for path in base.keys() | files.keys() if base.get(path) != files.get(path)]
    emptied = _folders_of(deleted) - _folders_of(files) if deleted else set()
    is_added_to = not emptied.isdisjoint(_folders_of(opposite.keys() - base.keys()))
    if not is_added_to and all(base.get(path) == opposite.get(path) for path in touched):
        return Side(files, {}, deleted)

    @cache
    def content(path: str, blob: Blob | None) -> Fingerprint | None:
        return objects.blob_fingerprint(read, path, blob)

    def is_private(path: str, blob: Blob) -> bool:
        return not shared.sees(path) or parse_note(path, text_or_empty(read(path, blob))).private

    changed = {p: (content(p, base.get(p)), content(p, files.get(p))) for p in touched}
    moved = find_moves(changed)
    destinations = set(moved.values())

    def is_rewritten(path: str, version: Blob | None) -> bool:
        was, now = content(path, base.get(path)), content(path, version)
        return not was or not now or bool(was.lines and not was.lines & now.lines)

    for old, new in list(moved.items()):
        # An inbox that was emptied into other notes is still the place for what comes in.
        is_in_use = (
            old in files and old not in destinations and not is_rewritten(old, opposite.get(old))
        )
        is_pasted = not is_rewritten(new, files[new])
        if is_in_use or (is_pasted and is_private(old, base[old]) > is_private(new, files[new])):
            del moved[old]
    overwritten = {new for new in moved.values() if is_rewritten(new, files[new])}
    return Side(files, moved, deleted.union(moved, overwritten))


def _pair_versions(
    base: Files, ours: Side, theirs: Side, is_private: Callable[[str], bool], in_use: set[str]
) -> dict[str, Group]:
    """Works out which versions of which files belong at each path of the result."""
    sides = (ours, theirs)
    places: tuple[dict[str, str | None], ...] = tuple({p: p for p in side.files} for side in sides)
    for side, place in zip(sides, reversed(places), strict=True):
        # A note that is new in a folder follows its renaming, unless that would make it public.
        renamed = _renamed_folders(base, side, in_use)
        for path in place.keys() - base.keys() - side.files.keys() if renamed else ():
            if folder := next((f for f in reversed(folders_above(path)) if f in renamed), None):
                new = renamed[folder] + path.removeprefix(folder)
                place[path] = path if is_private(path) > is_private(new) else new
    # For each file of the base: the side and path it follows, and whether the other deleted it.
    anchors: dict[str, tuple[int, str, bool]] = {}
    for path in sorted(base, key=lambda p: (any(p in side.moved for side in sides), p)):
        fates = [side.fate(path) for side in sides]
        if fates[0] is None or fates[1] is None:
            # Against a deletion an edit or a rename stands, and a file that was left alone goes.
            for side, place, fate in zip(sides, places, fates, strict=True):
                if fate == path and side.files[path] == base[path]:
                    place[path] = None
            if kept := fates[0] or fates[1]:
                anchors[path] = (fates.index(kept), kept, True)
            continue
        ends = [fates[0], fates[1]]
        holds_more = [_holds_more(side, base, path) for side in sides]
        # A rename beats staying put. A file that holds other notes' lines too keeps its name.
        ranks = [
            (end == path, not more, not is_private(end), end)
            for end, more in zip(ends, holds_more, strict=True)
        ]
        winner = ranks.index(min(ranks))
        anchors[path] = (winner, ends[winner], False)
        loser = 1 - winner
        if ends[loser] == path or not holds_more[loser]:
            places[loser][ends[loser]] = places[winner][ends[winner]] or ends[winner]
    groups: dict[str, Group] = defaultdict(Group)
    spelling = _one_spelling(ours.files, theirs.files, places)
    for path, (winner, end, is_deleted) in anchors.items():
        if final := places[winner][end]:
            group = groups[spelling.get(final, final)]
            (group.deleted if is_deleted else group.base).append((path, base[path]))
    for side, place in zip(sides, places, strict=True):
        for path, final in sorted(place.items()):
            if final:
                group = groups[spelling.get(final, final)]
                (group.ours if side is ours else group.theirs).append((path, side.files[path]))
    return groups


def _folders_of(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in folders_above(path)}


def _renamed_folders(base: Files, side: Side, in_use: set[str]) -> dict[str, str]:
    """A folder was renamed if it is gone, and most of its files are in one that is new."""
    votes: Counter[tuple[str, str]] = Counter()
    for old, new in side.moved.items():
        while basename(old) == basename(new) and dirname(old) and dirname(new):
            old, new = dirname(old), dirname(new)
            votes[old, new] += 1
    if not votes:
        return {}
    sizes = Counter(folder for path in base for folder in folders_above(path))
    left = _folders_of(side.files)
    return {
        old: new
        for (old, new), count in votes.items()
        if old not in left
        and new not in sizes
        and path_key(old) not in in_use
        and 2 * count > sizes[old]
    }


def _holds_more(side: Side, base: Files, path: str) -> bool:
    """Did this side move the file into one that has other notes' lines too?"""
    if (end := side.moved.get(path)) is None:
        return False
    was_there = end in base and end not in side.replaced
    return was_there or sum(other == end for other in side.moved.values()) > 1


def _one_spelling(
    ours: Files, theirs: Files, places: tuple[dict[str, str | None], ...]
) -> dict[str, str]:
    """Plan.md from one side and plan.md from the other are one note, as on most desktops."""
    alike: dict[str, set[str]] = defaultdict(set)
    for place in places:
        for final in filter(None, place.values()):
            alike[path_key(final)].add(final)
    return {
        name: min(names)
        for names in alike.values()
        if len(names) > 1 and not any(names <= files.keys() for files in (ours, theirs))
        for name in names
    }


def _without_deleted(repo: Repository, path: str, group: Group) -> Group:
    """An edit outlives the other side's deletion, but of an episode only the new turns do."""
    files = (blob for _, blob in group.deleted if objects.is_file(blob))
    versions = (text_or_empty(objects.read_blob(repo, path, blob)) for blob in files)
    if not (base := next((old for old in versions if is_episode(read_frontmatter(old))), "")):
        return group

    def additions(parts: list[Part]) -> Iterator[Part]:
        for name, blob in parts:
            data = objects.read_blob(repo, path, blob) if objects.is_file(blob) else b""
            if not (text := text_or_empty(data)):
                yield name, blob
            elif added := remainder_after_deletion(base, text):
                yield name, objects.write_blob(repo, path, encode_like(data, added), blob, data)

    return Group(group.base, list(additions(group.ours)), list(additions(group.theirs)))


def _merge_group(repo: Repository, settings: Settings, path: str, group: Group) -> Iterator[Part]:
    """Yields the merged file or, if the versions cannot be merged, one of them and copies."""
    base, ours, theirs = ({b for _, b in parts} for parts in (group.base, group.ours, group.theirs))
    # A version survives if both sides have it, or if either side made it.
    surviving = sorted((ours & theirs) | ((ours | theirs) - base), key=lambda b: (b.id, b.mode))
    is_plain = max(len(base), len(ours), len(theirs)) == 1
    if is_plain and len(surviving) == 1:
        yield path, surviving[0]
        return
    surviving = surviving or sorted(ours | theirs, key=lambda b: (b.id, b.mode))
    if all(map(objects.is_file, ours | theirs)):
        data = _merged_bytes(repo, settings, path, group)
        if data is not None:
            modes = {blob.mode for blob in ours | theirs}
            mode = max(modes - {blob.mode for blob in base} or modes)
            like = objects.read_blob(repo, path, surviving[0])
            yield path, Blob(mode, objects.write_blob(repo, path, data, surviving[0], like).id)
            return
    first, *others = sorted(surviving, key=lambda blob: not objects.is_file(blob))
    yield path, first
    yield from ((conflict_copy_name(path, blob.id), blob) for blob in others)


def _merged_bytes(repo: Repository, settings: Settings, path: str, group: Group) -> bytes | None:
    versions: list[bytes | None] = []
    for parts in (group.base, group.ours, group.theirs):
        whole = None
        for _, blob in parts:
            if objects.is_file(blob):
                data = objects.read_blob(repo, path, blob)
                whole = data if whole is None else merge_file(repo, path, None, whole, data)
                if whole is None:
                    return None
        versions.append(whole)
    base, ours, theirs = versions
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    texts = {data: text_or_empty(data) for data in (ours, theirs)}
    if is_under(path, settings.layout.views) or all(map(is_generated, texts.values())):
        # A hand edit is kept, so that it can be moved to the Inbox before the note is made anew.
        edited = [data for data, text in texts.items() if is_hand_edited(text)]
        if len(edited) < 2 and base not in texts:
            return max(edited or texts)
    return merge_file(repo, path, base, ours, theirs)
