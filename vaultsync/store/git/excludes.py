"""Files that are never committed: those of one editor or device, and local-only ones.

Both kinds are listed in .git/info/exclude, so that a person's `git add -A` skips them too.
"""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase, translate
from pathlib import Path

from vaultsync.disk.atomic_write import overwrite
from vaultsync.errors import Problem
from vaultsync.rules.change import Finding
from vaultsync.rules.local_only import RULE, is_listed, is_local_only
from vaultsync.settings.config import Settings
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository

_FOLDERS = {".trash", ".chrome-data", ".stfolder", ".stversions", ".Trashes", ".Spotlight-V100"}
_SILVERBULLET_SIGN_IN = ".silverbullet.*.json"
_SILVERBULLET = [_SILVERBULLET_SIGN_IN, ".silverbullet.db*", ".*.sb-write-*", ".sb-case-probe-*"]
# A SilverBullet server that hosts several spaces keeps these two, with its accounts, at its root.
_SERVER_FILES = ("users.json", "spaces.json")
_NAMES = (
    """
    .DS_Store ._* Thumbs.db desktop.ini .directory .nfs* .fuse_hidden* .syncthing.* .*.icloud .env
    *.swp .*.sw? *~ *.tmp *.md.tmp.* *.crswap *.crdownload *.md.lock .#* #*# 4913 ~$* .~lock.*#
    .goutputstream-* *.kate-swp *___jb_tmp___ *___jb_old___ *.sb-????????-??????
""".split()
    + _SILVERBULLET
)
_NAME = re.compile("|".join(map(translate, _NAMES)))
_OBSIDIAN = re.compile(r"(^|/)\.obsidian[^/]*/(workspace([^/]*\.json)?|cache(/.*)?)$")

IGNORE_PATTERNS = [
    *(f"**/.obsidian*/{name}" for name in ("workspace*.json", "workspace", "cache")),
    *(f"{folder}/" for folder in sorted(_FOLDERS)),
    *(f"\\{name}" if name.startswith("#") else name for name in _NAMES),
]
"""What `is_temporary` matches, as patterns for the exclude file."""

_FOUND = "# found on this device:"
_END = "# end of local-only files"


def is_temporary(path: str) -> bool:
    parts = path.split("/")
    return bool(_FOLDERS.intersection(parts) or _NAME.match(parts[-1]) or _OBSIDIAN.search(path))


def is_never_committed(root: Path, path: str) -> bool:
    """Is it temporary, or does it hold an editor's sign-ins?"""
    return is_temporary(path) or is_sign_in(root, path)


def is_sign_in(root: Path, path: str) -> bool:
    """Alone, or further down, a users.json is the person's own file."""
    if path in _SERVER_FILES:
        return all(os.path.lexists(root / name) for name in _SERVER_FILES)
    return fnmatchcase(path.rpartition("/")[2], _SILVERBULLET_SIGN_IN)


def tracked_silverbullet_files(repo: Repository) -> list[Problem]:
    """Finds those that git tracks. An older release, or a person, committed them."""
    globs = [*(f":(glob)**/{name}" for name in _SILVERBULLET), *_SERVER_FILES]
    tracked = repo.git.fields("ls-files", "-z", "--", *globs, env={"GIT_LITERAL_PATHSPECS": "0"})
    problems = []
    for path in (path for path in tracked if is_never_committed(repo.root, path)):
        message = "git tracks this file of SilverBullet's, which should stay on its device."
        untrack = f"git rm --cached -- {shlex.quote(path)}"
        remedy = f"Run `{untrack}`, then `git commit -m 'Stop tracking a file'`."
        if is_sign_in(repo.root, path):
            remedy += " Its sign-ins stay in the history, so change SilverBullet's passwords."
        problems.append(Problem("tracked", message, remedy, path, level="warning"))
    return problems


def exclude(repo: Repository, more: list[str]) -> None:
    """Adds the patterns of temporary files, and `more`, where the exclude file lacks them."""
    file, old = _exclude_file(repo)
    server = [f"/{name}" for name in _SERVER_FILES if is_sign_in(repo.root, name)]
    patterns = [*IGNORE_PATTERNS, *server, *more]
    if new := [line for line in patterns if line.encode() not in old.splitlines()]:
        block = "\n".join(["# vaultsync: per-device and temporary files", *new, ""])
        # The last pattern to match wins, so the person's own lines stay below ours.
        overwrite(file, block.encode() + old)


def _exclude_file(repo: Repository) -> tuple[Path, bytes]:
    file = Path(os.path.realpath(repo.common_dir / "info" / "exclude"))
    return file, file.read_bytes() if file.exists() else b""


def exclude_local_only(repo: Repository, settings: Settings, texts: Mapping[str, str]) -> bool:
    """Excludes those of `texts` that are local-only, and drops files that no longer are.

    Returns whether the list changed. The caller holds the vault lock.
    """
    file, data = _exclude_file(repo)
    old = os.fsdecode(data)
    # Linked worktrees share the file, so each has a block of its own.
    start = f"# vaultsync rewrites this block: local-only files ({repo.git_dir.name})"
    above, _, rest = old.partition(f"{start}\n")
    block, ended, below = rest.partition(f"{_END}\n")
    if not ended:
        block, below = "", rest
    known = [re.sub(r"\\(.)", r"\1", x[1:]) for x in block.partition(_FOUND)[2].split("\n") if x]
    current = {path: readable_text(repo.root, path) or "" for path in known} | dict(texts)
    paths = [path for path, text in current.items() if text and is_local_only(path, text, settings)]
    globs = [f"/{glob}" for pattern in settings.local_only for glob in _globs(pattern)]
    literals = sorted("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in paths)
    lines = [x for x in (start, *globs, _FOUND, *literals, _END) if not set(x) & set("\r\n")]
    above += "\n" * (bool(above) and not above.endswith("\n"))
    new = above + "".join(f"{line}\n" for line in lines if globs or literals) + below
    if new == old or not (block or globs or literals):
        return False
    overwrite(file, os.fsencode(new))
    return True


def _globs(pattern: str) -> list[str]:
    """Returns git patterns that never match more than the setting does.

    Any file that only the setting matches is listed by its own path.
    """
    glob = pattern.replace("\\", "\\\\")
    return [glob] if re.search(r"[*?\[]|\.\w+$", pattern) else [glob, f"{glob}.md"]


def tracked_local_only(repo: Repository, settings: Settings, notes: Iterable[str]) -> list[Finding]:
    """Finds the local-only files that git tracks. They were added before they were local-only.

    No note but these `notes` has a mark of its own.
    """
    marked = {p for p in notes if is_local_only(p, readable_text(repo.root, p) or "", settings)}
    tracked = repo.git.fields("ls-files", "-z") if marked or settings.local_only else []
    paths = {path for path in tracked if path in marked or is_listed(path, settings)}
    message = (
        "This file is local-only, but git tracks it. Copy it on your other devices, since they "
        "will lose it; then run `git rm --cached` on it and commit. Earlier versions stay in the "
        "history, so change any secret that they hold."
    )
    return [Finding(RULE, path, 1, message, "warning") for path in sorted(paths)]
