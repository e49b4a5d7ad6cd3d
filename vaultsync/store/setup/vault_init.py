"""Makes a vault: from the starter, or out of a folder or repository that is already there."""

import logging
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vaultsync import clock
from vaultsync.disk.atomic_write import overwrite
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.resources import shipped
from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import SETTINGS_FILE, Settings, parse_settings
from vaultsync.store.files import load_settings, note_texts, read_bytes, text_of
from vaultsync.store.git import excludes, git_locks, objects
from vaultsync.store.git.runner import Git
from vaultsync.store.repository import Repository
from vaultsync.store.setup import hook_install
from vaultsync.store.setup.adoption import (
    detected_layout,
    filing_yaml,
    is_hermes_home,
    is_openclaw_workspace,
    layout_yaml,
    openclaw_yaml,
)
from vaultsync.store.status import finding_record
from vaultsync.store.whole_settings import settings_before_loss
from vaultsync.store.working_tree import texts_on_disk, untracked_paths
from vaultsync.store.writes.pending_writes import (
    FileDraft,
    flush_pending,
    new_pending,
    save_pending,
)
from vaultsync.store.writes.vault_lock import vault_locked

_ACTOR = "vaultsync"
# Hermes keeps its tokens and its session database beside its memories.
_HERMES_OWN = ["/auth.json", "/config.yaml", "/*.db", "/*.db-*", "/logs/", "/sessions/"]
_KEEP_EPISODES = re.compile(r"^#.*\nepisodes:\n  keep: true\n\n", re.M)
_CLUTTER = {".git", ".DS_Store", "Thumbs.db", "desktop.ini"}

How = Literal["created", "adopted", "existing"]


@dataclass(frozen=True)
class Initialised:
    root: Path
    how: How


@os_errors_explained()
def initialise(path: Path) -> Initialised:
    """Changes no note. Running it again is harmless, and finishes a run that was cut short."""
    root = Path(os.path.realpath(os.path.expanduser(path)))
    _check_place(root)
    _bring_back_settings(root)
    settings = load_settings(root) if os.path.lexists(root / SETTINGS_FILE) else Settings()
    clock.now()  # A bad VAULTSYNC_NOW is refused before anything is made.
    is_new = not os.path.lexists(root / ".git")
    if is_new:
        git = Git(root, {})
        root.mkdir(parents=True, exist_ok=True)
        git.run("-c", "init.defaultBranch=main", "init", "--quiet", str(root))
    repo = Repository(root, needs_settings=False)
    with vault_locked(repo):
        how = _set_up(repo, settings, is_new)
        _exclude_local_files(repo, load_settings(root))
        hook_install.install_hook(repo)
        return Initialised(root, how)


def _bring_back_settings(root: Path) -> None:
    """New settings in the place of lost ones would share what those kept private."""
    left = text_of(SETTINGS_FILE, read_bytes(root, SETTINGS_FILE))
    if whole := settings_before_loss(root, left):
        overwrite(root / SETTINGS_FILE, whole.encode())
        logging.getLogger("vaultsync").warning("%s is back as it last was whole.", SETTINGS_FILE)


def _check_place(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise VaultError(f"{root} is a file. Name a folder for the vault.")
    is_repository = os.path.lexists(root / ".git")
    if is_repository and os.path.lexists(root / SETTINGS_FILE):
        return
    if root in (Path(os.path.realpath(Path.home())), root.parent):
        raise VaultError(
            f"{root} holds far more than notes, and all of it would be committed. "
            f"Name a folder inside it, such as {root / 'notes'}."
        )
    if ".git" in root.parts or all((root / name).exists() for name in ("HEAD", "objects", "refs")):
        raise VaultError(f"{root} is git's own storage. Run `vaultsync init` on a clone of it.")
    for outer in root.parents:
        if not os.path.lexists(outer / ".git"):
            continue
        if os.path.lexists(outer / SETTINGS_FILE):
            raise VaultError(
                f"{root} is inside the vault {outer}. Use that vault, or name a folder outside it."
            )
        inside = root.relative_to(outer).as_posix()
        if not is_repository and Git(outer, {}).run("ls-files", "-z", "--", inside, ok=(0, 128)):
            raise VaultError(
                f"{root} is tracked by the git repository {outer}. "
                f"Run `vaultsync init {outer}`, or move the folder out of that repository."
            )


def _set_up(repo: Repository, settings: Settings, is_new: bool) -> How:
    # This file tells a later run that the repository is ours and still lacks its first commit.
    unfinished = repo.state_dir / "initialising"
    is_unborn = repo.head() is None
    is_empty = is_unborn and not set(os.listdir(repo.root)) - _CLUTTER
    # OpenClaw makes a repository of each workspace, and commits nothing to it.
    is_unused = (
        is_unborn and is_openclaw_workspace(repo.root) and not repo.git.fields("ls-files", "-z")
    )
    if is_new or is_empty or is_unused:
        unfinished.write_text("created" if is_empty else "adopted")
    excludes.exclude(repo, _HERMES_OWN if is_hermes_home(repo.root) else [])
    if not (is_unborn and unfinished.exists()):
        return _add_settings(repo, settings)
    how: How = "created" if unfinished.read_text() == "created" else "adopted"
    if how == "created":
        starter = shipped("vault")
        for file in filter(Path.is_file, starter.rglob("*")):
            if not os.path.lexists(copy := repo.root / file.relative_to(starter)):
                overwrite(copy, file.read_bytes())
    else:
        _write_settings(repo.root)
    subject = f"init: {'new vault' if how == 'created' else 'baseline'}"
    _commit_everything(repo, load_settings(repo.root), subject)
    unfinished.unlink()
    return how


def _write_settings(root: Path) -> None:
    if os.path.lexists(root / SETTINGS_FILE):
        return
    text = (shipped("vault") / SETTINGS_FILE).read_text(encoding="utf-8")
    # Only a vault that starts from nothing keeps conversations unasked.
    text = _KEEP_EPISODES.sub("", text)
    if layout := detected_layout(root):
        # The real layout stands in for the example of one, which comes last.
        examples = text.partition("# layout:")[0]
        text = f"{examples}\n# Where this folder keeps each kind of note.\n{layout_yaml(layout)}"
    if filing := filing_yaml(root, dict(note_texts(root)), parse_settings(text)):
        text += f"\n# How this folder was filed when it was adopted.\n{filing}"
    if is_openclaw_workspace(root):
        text += f"\n{openclaw_yaml(root)}"
    overwrite(root / SETTINGS_FILE, text.encode())


def _exclude_local_files(repo: Repository, settings: Settings) -> Change:
    """Excludes local-only files. Returns the untracked files as a change that would add them."""
    paths = (path for path in untracked_paths(repo) if _is_plain_file(repo.root / path))
    texts = texts_on_disk(repo.root, paths)
    excludes.exclude_local_only(repo, settings, texts)
    return Change(texts, lambda _: "", settings)


def _commit_everything(repo: Repository, settings: Settings, subject: str) -> None:
    """Leaves out local-only files and those with a secret, which `status` then names."""
    change = _exclude_local_files(repo, settings)
    secrets = review(change, "secrets")
    finding_record.record_findings(repo, settings, secrets)
    held = {finding.path for finding in secrets if finding.level == "error"}
    paths = [
        path
        for path, text in change.texts.items()
        if path not in held and not is_local_only(path, text, settings)
    ]
    add = ("-c", "core.safecrlf=false", "update-index", "--add", "--remove", "-z", "--stdin")
    with git_locks.index_locked(repo) as index:
        objects.run_on_index(repo, index, *add, stdin=objects.nul_separated(paths))
        tree = objects.run_on_index(repo, index, "write-tree")
        git_locks.publish_index(repo, index)
    objects.commit_tree(repo, tree, None, subject, _ACTOR, clock.now(settings.timezone))


def _is_plain_file(file: Path) -> bool:
    return not file.is_symlink() and file.is_file() and os.access(file, os.R_OK)


def _add_settings(repo: Repository, settings: Settings) -> How:
    """Commits the settings as a pending write, which leaves staged work and a merge alone."""
    had_settings = os.path.lexists(repo.root / SETTINGS_FILE)
    _write_settings(repo.root)
    waiting = flush_pending(repo, settings)
    if SETTINGS_FILE in objects.tracked_files(repo, [SETTINGS_FILE]).committed or (
        SETTINGS_FILE in waiting or objects.ignored_paths(repo, [SETTINGS_FILE])
    ):
        return "existing" if had_settings else "adopted"
    draft = FileDraft(SETTINGS_FILE, None, read_bytes(repo.root, SETTINGS_FILE) or b"")
    when = clock.now(settings.timezone)
    pending = new_pending(repo, "init: settings", _ACTOR, when)
    save_pending(repo, replace(pending, drafts=(draft,), saved=True))
    flush_pending(repo, settings)
    return "adopted"
