"""Tells a repository from others, wherever it lies and whatever its folder is called.

Its marks are hashes of its first commit, of its remote's address and of its place. They are
cached, so git runs only when the repository's settings change or it gets its first commit.
"""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from vaultsync.chat.projects import project_of, repository_of
from vaultsync.disk.state_files import bytes_or_empty, read_state, write_state
from vaultsync.errors import VaultError
from vaultsync.index.index import IndexReader
from vaultsync.index.project_names import BY_PLACE, RepositoryNames, project_name
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.session.call import Call, as_owner
from vaultsync.store.git.runner import Git

# https://user:token@host:443/path, ssh://git@host/path and git@host:path
_REMOTE = re.compile(r"\w[\w+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?/(.+)|(?:[^/]*@)?([^/:]+):(.+)")
_ORIGIN = re.compile(r"^(?:project|repository): .*", re.M)
_OPENING = 1000


@dataclass(frozen=True)
class Identity:
    """`repository` has the marks, with spaces between them."""

    project: str = ""
    repository: str = ""


@dataclass(frozen=True)
class _Cached:
    stamp: str = ""
    roots: str = ""
    marks: str = ""
    project: str = ""


def identify(call: Call, name: str, folder: str, is_fresh: bool = True) -> Identity:
    """The project of a folder that is called `name`. A name that the host chose is kept.

    Unless it `is_fresh`, the last answer will do and the index is not read: a write must not wait.
    """
    if not (name and (top := repository_of(folder)) and name == project_of(folder)):
        return Identity(project_name(name))
    if top.resolve() == call.session.repo.root.resolve():
        return Identity()
    file, old, new = _look_at(call, top)
    indexed = as_owner(call).read(_indexed_names) if is_fresh else None
    if indexed or not new.project:
        names = indexed or _from_files(call)
        new = replace(new, project=project_name(names.name_for(name, new.marks.split())))
    if new != old:
        with suppress(OSError):
            write_state(file, asdict(new))
    return Identity(new.project, new.marks)


def normalised_remote(address: str) -> str:
    """The same for each way to reach a repository, and without credentials."""
    if not (parts := _REMOTE.fullmatch(address)):
        return address.rstrip("/").removesuffix(".git") if os.path.isabs(address) else ""
    path = (parts[2] or parts[4]).partition("?")[0].strip("/").removesuffix(".git")
    return f"{parts[1] or parts[3] or ''}/{path}".lower()


def _indexed_names(reader: IndexReader) -> RepositoryNames | None:
    """A namesake's episodes may be among the notes that wait."""
    return None if reader.view.lacks_notes else reader.projects


def _from_files(call: Call) -> RepositoryNames:
    """Reads the start of every episode, so it is only for a repository that is new here."""
    root, layout = call.session.repo.root, call.settings.layout
    files = (
        file for top in (layout.episodes, layout.imports) for file in (root / top).rglob("*.md")
    )
    origins = {}
    for file in sorted(files):
        with suppress(OSError), file.open(encoding="utf-8", errors="replace") as opened:
            front = opened.read(_OPENING).partition("\n---")[0]
            origins["\n".join(_ORIGIN.findall(front))] = True
    fronts = (read_frontmatter(f"---\n{lines}\n---\n") for lines in origins)
    pairs = ((" ".join(f.texts("project")), " ".join(f.texts("repository"))) for f in fronts)
    return RepositoryNames({pair: () for pair in pairs if pair[0]})


def _look_at(call: Call, top: Path) -> tuple[Path, _Cached, _Cached]:
    """Returns the cache's file, what that has, and what holds now."""
    git_folder = _git_folder(top)
    place = _mark(BY_PLACE, str(git_folder))
    file = call.session.repo.cache_dir / "repositories" / f"{place}.json"
    old = read_state(file, lambda fields: _Cached(**fields), _Cached(), unreadable_ok=True)
    if old.stamp == _stamp(git_folder, old.roots):
        return file, old, old
    roots, remote = _ask_git(git_folder, old.roots.split())
    marks = [place, *(_mark("root-", root) for root in roots)]
    marks += [_mark("remote-", remote)] * bool(remote)
    return file, old, _Cached(_stamp(git_folder, " ".join(roots)), " ".join(roots), " ".join(marks))


def _git_folder(top: Path) -> Path:
    """In a worktree or a submodule `.git` is a file that leads there."""
    folder = top / ".git"
    if link := os.fsdecode(bytes_or_empty(folder)).removeprefix("gitdir: ").strip():
        folder = top / link
    return Path(
        os.path.realpath(folder / os.fsdecode(bytes_or_empty(folder / "commondir")).strip())
    )


def _stamp(git_folder: Path, roots: str) -> str:
    """Until there is a first commit, it also changes when a branch does."""
    names = ["config", *([] if roots else ["refs/heads", "logs/HEAD", "reftable", "shallow"])]
    times = []
    for name in names:
        with suppress(OSError):
            times.append(f"{name} {(git_folder / name).stat().st_ctime_ns}")
    return " ".join(["stamp", *times])


def _ask_git(git_folder: Path, earlier_roots: list[str]) -> tuple[list[str], str]:
    """A first commit that was amended still counts. That of a shallow clone is not the first."""
    roots, remote = list[str](), ""
    with suppress(VaultError, OSError):
        git = Git(git_folder, {"GIT_DIR": str(git_folder), "GIT_NO_LAZY_FETCH": "1"})
        remotes = git.config_matching(r"^remote\..*\.url$")
        remote = normalised_remote(
            remotes.get("remote.origin.url") or min([*remotes.values()] or [""])
        )
        if not (git_folder / "shallow").exists():
            options = "--max-parents=0", "--first-parent", "--ignore-missing"
            roots = sorted(git.line("rev-list", *options, "HEAD", *earlier_roots, "--").split())
    return roots, remote


def _mark(kind: str, text: str) -> str:
    return kind + hashlib.sha256(os.fsencode(text)).hexdigest()[:10]
