"""Finds what people have changed in the working tree, and what of it may be committed."""

import stat
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from vaultsync.disk.spelling import Spelling
from vaultsync.errors import Problem
from vaultsync.privacy.secrets import find_secrets, mask
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.local_only import is_listed, is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store.files import folders_above, journal_reader, text_or_empty
from vaultsync.store.git.excludes import is_never_committed
from vaultsync.store.git.objects import (
    FILE_MODE,
    Blob,
    blob_or_none,
    blob_reader,
    files_in,
    is_file,
    pathspec,
    text_in,
)
from vaultsync.store.line_diff import Fingerprint, find_moves, fingerprint
from vaultsync.store.repository import Repository
from vaultsync.store.working_tree import OutOfReachError, WorkingTree
from vaultsync.store.writes import checkout
from vaultsync.sync.deletions import mass_deletion_problem, mass_deletion_size, wiped_paths
from vaultsync.sync.file_secrets import scan_file

NOT_FOLLOWED = "not-followed"

_RULES_THAT_HOLD_BACK = ("secrets", "personal")
_HELD = "The file is held back: it is neither committed nor synced."
_STATUS = "status -z --porcelain=v2 --branch --no-ahead-behind --no-renames -uall".split()


@dataclass(frozen=True)
class FileEdit:
    """`mode` is None for a file that is gone. The texts are empty for one that is not text."""

    old: Blob | None
    mode: str | None
    before: str
    after: str


@dataclass
class Survey:
    """`edits` may be committed. `moved` maps an old path to the new one.

    `unjudged_secrets` has, by path, the kind of each secret that lies where no rule looks.
    `respelled` are the paths in git whose file now goes by another case or Unicode form.
    """

    head: str | None = None
    edits: dict[str, FileEdit] = field(default_factory=dict)
    moved: dict[str, str] = field(default_factory=dict)
    local_only: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    unjudged_secrets: dict[str, str] = field(default_factory=dict)
    respelled: set[str] = field(default_factory=set)


def survey(
    repo: Repository,
    settings: Settings,
    unsettled: Collection[str] = (),
    allow_deletions: bool = False,
    keep: Callable[[str, bytes], object] = lambda path, data: None,
    among: Collection[str] = (),
) -> Survey:
    """Changes nothing. Each file is read once, and `keep` is called with the bytes judged.

    With a few paths as `among`, no other file is looked at.
    """
    scan = Survey()
    if not (candidates := dict(_candidates(repo, settings, scan, among))):
        return scan
    changed = _read(repo, settings, candidates, scan, keep)
    scan.moved = find_moves(changed)
    # Unsettled deletions count too, or a slow `rm -r` would be committed a few files at a time.
    gone = wiped_paths(changed, scan.moved)
    if not allow_deletions and (size := mass_deletion_size(repo, settings, scan.head, gone)):
        undo = "`git restore .` brings back every file as it was last committed"
        scan.problems.append(mass_deletion_problem("Your changes", size, undo))
        _leave_out(scan, gone)
    _leave_out(scan, {path for path in scan.edits if _is_within(path, unsettled)})
    _judge(repo, settings, scan)
    return scan


def _candidates(
    repo: Repository, settings: Settings, scan: Survey, among: Collection[str]
) -> Iterator[tuple[str, tuple[Blob | None, str]]]:
    """Yields each changed path with its committed blob, and its mode if git has worked it out."""
    listed: dict[str, tuple[Blob | None, str]] = {}
    staged = set()
    for record in repo.git.fields(*_STATUS, "--ignore-submodules=all", "--", *pathspec(among)):
        if record.startswith("# branch.oid ") and "(" not in record:
            scan.head = record.split()[-1]
        elif record.startswith("? "):
            listed[record[2:]] = (None, "")
        elif record.startswith("u "):
            staged.add(record.split(" ", 10)[-1])
        elif record.startswith("1 "):
            _, state, _, old_mode, _, mode, old_id, _, path = record.split(" ", 8)
            listed[path] = (blob_or_none(old_mode, old_id), mode)
            staged |= {path} if state[0] != "." or state[1] == "A" else set()
    for path in sorted(staged):
        message = "It has a change staged in git, so vaultsync does not commit it."
        remedy = "Commit it with git, or unstage it."
        scan.problems.append(Problem("staged", message, remedy, path, level="warning"))
    # Committing a file would replace a folder of that name in the tree, and the other way round.
    taken = {*checkout.load_blocked(repo), *staged}
    taken |= set() if pathspec(among) else _follow_spelling(repo, scan, listed, taken)
    above = {folder for path in taken for folder in folders_above(path)}
    for path, (old, mode) in listed.items():
        is_local = not old and is_listed(path, settings)
        is_kept_here = is_local or is_never_committed(repo.root, path)
        if not is_kept_here and path not in above and not _is_within(path, taken):
            yield path, (old, mode)


def _follow_spelling(
    repo: Repository, scan: Survey, listed: dict[str, tuple[Blob | None, str]], taken: set[str]
) -> set[str]:
    """On a disk that ignores case, git misses a rename that changes no more. This lists it.

    Returns the paths to leave alone, since the disk has another of git's files under their name.
    """
    if not (spelling := Spelling(repo.root)).ignores_case:
        return set()
    committed, twins = files_in(repo, scan.head), set()
    for path, blob in committed.items():
        name = spelling.of(path)
        if name == path or _is_within(path, taken) or not (repo.root / name).is_file():
            continue
        if name in committed:
            twins.add(path)
            message = f"This disk cannot tell it from {name}, so it is not here."
            scan.problems.append(Problem("name", message, "Rename one on another device.", path))
        else:
            scan.respelled.add(path)
            listed |= {path: (blob, ""), name: (None, "")}
    return twins


def _read(
    repo: Repository,
    settings: Settings,
    candidates: dict[str, tuple[Blob | None, str]],
    scan: Survey,
    keep: Callable[[str, bytes], object],
) -> dict[str, tuple[Fingerprint | None, Fingerprint | None]]:
    """Fills in `scan.edits`, and returns the fingerprints from which moves are found."""
    disk, changed = WorkingTree(repo.root), {}
    has_modes = repo.git.config("--type=bool", "core.fileMode") != "false"
    with blob_reader(repo, [path for path, (old, _) in candidates.items() if old]) as read:
        for path, (old, mode) in candidates.items():
            try:
                data = None if path in scan.respelled else _on_disk(disk, path)
                if not mode and data is not None:
                    status = disk.status(path)
                    runs = has_modes and status and status.st_mode & stat.S_IXUSR
                    mode = "100755" if runs else FILE_MODE
            except (OutOfReachError, PermissionError) as error:
                scan.problems += _skipped(path, error)
                continue
            text = text_or_empty(data)
            if data is not None and is_local_only(path, text, settings):
                scan.local_only[path] = text
                continue
            if data is None and not old:
                continue
            was = read(path, old) if is_file(old) else None
            if data is not None:
                keep(path, data)
                if kind := _unjudged_secret(path, was, b"" if text else data):
                    scan.unjudged_secrets[path] = kind
                mode = mode if mode.startswith("100") else FILE_MODE
            scan.edits[path] = FileEdit(
                old, None if data is None else mode, text_or_empty(was), text
            )
            changed[path] = (
                None if was is None else fingerprint(was),
                None if data is None else fingerprint(data),
            )
    return changed


def _unjudged_secret(path: str, was: bytes | None, binary: bytes) -> str | None:
    """Returns the kind of a secret in a new file's name, or of a new one in a binary file."""
    if was is None and (in_name := find_secrets(path)):
        return f"{in_name[0].kind}, in its name"
    found = scan_file(path, binary).found if binary else {}
    known = scan_file(path, was).found if found and was else {}
    return next((secret.kind for value, secret in found.items() if value not in known), None)


def _on_disk(disk: WorkingTree, path: str) -> bytes | None:
    if path.endswith("/"):
        raise OutOfReachError("nested")
    try:
        return disk.read(path)
    except OutOfReachError as error:
        # A file that became a folder is gone, as are the files of a folder that became a file.
        if error.reason == "clash":
            return None
        raise


def _skipped(path: str, error: Exception) -> list[Problem]:
    if not isinstance(error, OutOfReachError):
        message, remedy = "It cannot be read, so it is not committed.", "Check its permissions."
        return [Problem("unreadable", message, remedy, path)]
    if error.reason == "nested":
        what, remedy = "another git repository", "Remove its .git, or list it in .gitignore."
    else:
        what, remedy = "a symbolic link", "Put the real file there, or list it in .gitignore."
    message = f"It is, or lies in, {what}, so it is not committed."
    return [Problem(NOT_FOLLOWED, message, remedy, path.rstrip("/"), level="warning")]


def _judge(repo: Repository, settings: Settings, scan: Survey) -> None:
    """Runs the rules, and holds back each file with a secret or a personal fact in the clear."""
    edits = dict(scan.edits)

    def before(path: str) -> str:
        return edits[path].before if path in edits else text_in(repo, scan.head, path)

    renamed = {new: old for old, new in scan.moved.items() if not edits[new].old}
    texts = {path: edit.after for path, edit in edits.items()}
    change = Change(texts, before, settings, renamed, journal_reader(repo.root, settings))
    findings = review(change) if edits else []
    errors = (finding for finding in findings if finding.level == "error")
    secrets = [error for error in errors if error.rule in _RULES_THAT_HOLD_BACK]
    for secret in secrets:
        cause, _, remedy = secret.message.partition(". ")
        message = f"{cause}. {_HELD}"
        scan.problems.append(Problem("held-secret", message, remedy, secret.path, secret.line))
    held = {finding.path for finding in secrets}
    if settings.rules.level_of("secrets") == "error":
        for path in sorted(scan.unjudged_secrets.keys() & edits.keys() - held):
            held.add(path)
            message = f"This looks like a secret ({scan.unjudged_secrets[path]}). {_HELD}"
            remedy = (
                "Take it out, or list the file under `local_only` in vaultsync.yaml. If it is no "
                "secret, commit the file with git, and run `vaultsync sync --secrets send`."
            )
            scan.problems.append(Problem("held-secret", message, remedy, mask(path)))
    _leave_out(scan, held)
    scan.findings = [finding for finding in findings if finding.path in scan.edits]


def _leave_out(scan: Survey, paths: set[str]) -> None:
    """Leaves out both ends of a rename, or other devices would see a deletion or a copy."""
    while paths:
        for path in paths:
            scan.edits.pop(path, None)
        parted = {old: new for old, new in scan.moved.items() if old in paths or new in paths}
        scan.moved = {old: new for old, new in scan.moved.items() if old not in parted}
        paths = {*parted, *parted.values()} & scan.edits.keys()


def _is_within(path: str, places: Collection[str]) -> bool:
    return path in places or any(folder in places for folder in folders_above(path))
