"""Merges two commits into a tree, away from the working files. Either side gives the same tree."""

from collections.abc import Callable, Iterator
from functools import cache

from vaultsync import clock
from vaultsync.merge.note_merge import remainder_after_deletion
from vaultsync.notes.encoding import encode_like
from vaultsync.notes.episode_format import is_episode
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.generated import is_generated, is_hand_edited
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience, is_under
from vaultsync.settings.config import Settings
from vaultsync.store import blobs, commits
from vaultsync.store.blobs import Read
from vaultsync.store.commits import Blob
from vaultsync.store.files import text_or_empty
from vaultsync.store.merging import copy_name, merged
from vaultsync.store.moves import Content, content_of, moves
from vaultsync.store.repository import Repository
from vaultsync.sync.pairing import Files, Group, Part, Side, paired

Merger = Callable[[Repository, Settings, tuple[str, str], Files, Files, Files], Files]
"""Stands in for `merged_files`, where a higher layer knows what some notes are. It is also given
the two commits, and must give the same files whichever is first."""


def merged_tree(
    repo: Repository, settings: Settings, ours: str, theirs: str, merger: Merger | None = None
) -> str:
    names = (_base(repo, settings, ours, theirs, merger), ours, theirs)
    base, mine, other = (blobs.files_in(repo, it) for it in names)
    if merger:
        result = merger(repo, settings, (ours, theirs), base, mine, other)
    else:
        result = merged_files(repo, settings, base, mine, other)
    changes = {
        p: result.get(p) for p in mine.keys() | result.keys() if result.get(p) != mine.get(p)
    }
    return commits.tree_with(repo, ours, changes)


def merged_files(
    repo: Repository, settings: Settings, base: Files, mine: Files, other: Files
) -> dict[str, Blob]:
    # The owner's view of the settings: it names the private places even if sharing is refused.
    places = Audience.named("owner", settings)
    shared = Audience("shared", places.private_places, places.shared_folders)
    with blobs.reading(repo, ()) as read:
        sides = [_side(read, shared, base, *it) for it in ((mine, other), (other, mine))]
    result: dict[str, Blob] = {}
    for path, group in paired(base, sides[0], sides[1], lambda it: not shared.sees(it)).items():
        if (group := _without_deleted(repo, path, group)).ours or group.theirs:
            result.update(_resolved(repo, settings, path, group))
    folders = {path[:at] for path in result for at, letter in enumerate(path) if letter == "/"}
    for path in folders & result.keys():
        result[copy_name(path, result[path].id)] = result[path]
        del result[path]
    return result


def _base(
    repo: Repository, settings: Settings, ours: str, theirs: str, merger: Merger | None
) -> str | None:
    """None for unrelated histories. Several best ancestors are merged into one, as git does."""
    bases = sorted(repo.git.line("merge-base", "--all", ours, theirs, ok=(0, 1)).split())
    while len(bases) > 1:
        tree = merged_tree(repo, settings, bases[0], bases[1], merger)
        bases[:2] = [commits.new_commit(repo, tree, bases[:2], "base", "vaultsync", clock.now())]
    return bases[0] if bases else None


def _side(read: Read, shared: Audience, base: Files, files: Files, opposite: Files) -> Side:
    deleted = frozenset(base.keys() - files.keys())
    touched = [path for path in base.keys() | files.keys() if base.get(path) != files.get(path)]
    if all(base.get(path) == opposite.get(path) for path in touched):
        return Side(files, {}, deleted)

    @cache
    def content(path: str, blob: Blob | None) -> Content | None:
        return content_of(read(path, blob)) if blob and blobs.is_file(blob) else None

    def is_private(path: str, blob: Blob) -> bool:
        return not shared.sees(path) or parse_note(path, text_or_empty(read(path, blob))).private

    changed = {p: (content(p, base.get(p)), content(p, files.get(p))) for p in touched}
    moved = moves(changed)
    heirs = set(moved.values())

    def is_rewritten(path: str, version: Blob | None) -> bool:
        was, now = content(path, base.get(path)), content(path, version)
        return not was or not now or bool(was.lines and not was.lines & now.lines)

    for old, new in list(moved.items()):
        # An inbox that was emptied into other notes is still the place for what comes in.
        is_in_use = old in files and old not in heirs and not is_rewritten(old, opposite.get(old))
        is_pasted = not is_rewritten(new, files[new])
        if is_in_use or (is_pasted and is_private(old, base[old]) > is_private(new, files[new])):
            del moved[old]
    overwritten = {new for new in moved.values() if is_rewritten(new, files[new])}
    return Side(files, moved, deleted.union(moved, overwritten))


def _resolved(repo: Repository, settings: Settings, path: str, group: Group) -> Iterator[Part]:
    base, ours, theirs = ({b for _, b in it} for it in (group.base, group.ours, group.theirs))
    # What both have, and what either has changed.
    standing = sorted((ours & theirs) | ((ours | theirs) - base), key=lambda b: (b.id, b.mode))
    is_plain = max(len(base), len(ours), len(theirs)) == 1
    if is_plain and len(standing) == 1:
        yield path, standing[0]
        return
    standing = standing or sorted(ours | theirs, key=lambda b: (b.id, b.mode))
    if all(map(blobs.is_file, ours | theirs)):
        data = _merged_bytes(repo, settings, path, group)
        if data is not None:
            modes = {blob.mode for blob in ours | theirs}
            mode = max(modes - {blob.mode for blob in base} or modes)
            like = commits.checked_out(repo, path, standing[0])
            yield path, Blob(mode, commits.stored(repo, path, data, standing[0], like).id)
            return
    first, *others = sorted(standing, key=lambda blob: not blobs.is_file(blob))
    yield path, first
    yield from ((copy_name(path, blob.id), blob) for blob in others)


def _without_deleted(repo: Repository, path: str, group: Group) -> Group:
    """An edit stands against the other side's deletion, but of an episode only what is new does."""
    files = (blob for _, blob in group.deleted if blobs.is_file(blob))
    versions = (text_or_empty(commits.checked_out(repo, path, blob)) for blob in files)
    if not (base := next((old for old in versions if is_episode(read_frontmatter(old))), "")):
        return group

    def rests(parts: list[Part]) -> Iterator[Part]:
        for name, blob in parts:
            data = commits.checked_out(repo, path, blob) if blobs.is_file(blob) else b""
            if not (text := text_or_empty(data)):
                yield name, blob
            elif rest := remainder_after_deletion(base, text):
                yield name, commits.stored(repo, path, encode_like(data, rest), blob, data)

    return Group(group.base, list(rests(group.ours)), list(rests(group.theirs)))


def _merged_bytes(repo: Repository, settings: Settings, path: str, group: Group) -> bytes | None:
    versions: list[bytes | None] = []
    for parts in (group.base, group.ours, group.theirs):
        whole = None
        for _, blob in parts:
            if blobs.is_file(blob):
                data = commits.checked_out(repo, path, blob)
                whole = data if whole is None else merged(repo, path, None, whole, data)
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
    return merged(repo, path, base, ours, theirs)
