"""Installs the pre-commit hook, keeping a person's own, and only inside this repository's .git."""

import os
import shlex
import sys
from itertools import count
from pathlib import Path

from vaultsync.disk.atomic_write import temp_file_beside
from vaultsync.disk.state_files import bytes_or_empty
from vaultsync.errors import Problem
from vaultsync.resources import shipped
from vaultsync.store.repository import Repository

_SIGNATURE = b"# vaultsync's pre-commit hook."
_KEPT = "pre-commit.before-vaultsync"
_CALLED = "vaultsync-pre-commit"


def install_hook(repo: Repository) -> None:
    """Where the hooks folder is shared or tracked, the script goes into .git for a hook to call."""
    template = (shipped("hooks") / "pre-commit").read_bytes()
    script = template.replace(b"@PYTHON@", os.fsencode(shlex.quote(sys.executable)))
    folder = _hooks_folder(repo)
    hook = folder / "pre-commit" if _is_ours_alone(repo, folder) else repo.common_dir / _CALLED
    if bytes_or_empty(hook) == script and os.access(hook, os.X_OK):
        return
    with temp_file_beside(hook.with_name(_CALLED), script) as temp:
        temp.chmod(0o755)
        if os.path.lexists(hook) and _SIGNATURE not in bytes_or_empty(hook):
            _set_aside(hook)
        temp.replace(hook)


def _set_aside(hook: Path) -> None:
    """Renames a person's hook within its folder, so that relative links and paths still work."""
    for number in count(1):
        kept = hook.with_name(_KEPT if number == 1 else f"{_KEPT}-{number}")
        if not os.path.lexists(kept) or bytes_or_empty(kept) == bytes_or_empty(hook):
            hook.replace(kept)
            return


def hook_problems(repo: Repository) -> list[Problem]:
    """Warns if a person's own `git commit` would not be checked."""
    folder = _hooks_folder(repo)
    hook = folder / "pre-commit"
    # The pre-commit framework keeps the hook that it found under this name, and runs it.
    for file in (hook, folder / "pre-commit.legacy"):
        if b"vaultsync" in bytes_or_empty(file) and os.access(file, os.X_OK):
            return []
    if _is_ours_alone(repo, folder):
        cause, remedy = "the pre-commit hook is not installed", "Run `vaultsync init`."
    else:
        cause = f"its hooks are in {folder}, which is shared or tracked and so was left alone"
        call = f'h="$(git rev-parse --git-common-dir)/{_CALLED}"; [ ! -x "$h" ] || "$h" || exit'
        remedy = f"Add this line to the executable script {hook}: {call}"
    return [Problem("hook", f"`git commit` runs no rule: {cause}.", remedy, level="warning")]


def _hooks_folder(repo: Repository) -> Path:
    return Path(os.path.realpath(repo.root / repo.git.line("rev-parse", "--git-path", "hooks")))


def _is_ours_alone(repo: Repository, folder: Path) -> bool:
    return folder.is_relative_to(os.path.realpath(repo.common_dir))
