"""Tells a remote that a vault may sync with from one that belongs to something else."""

from collections.abc import Collection

from vaultsync.errors import Problem
from vaultsync.resources import SETTINGS_FILE
from vaultsync.store.git.objects import blobs_in
from vaultsync.store.repository import Repository


def unrelated_problem(repo: Repository, remote: str, tips: Collection[str]) -> Problem | None:
    """A remote will do if it is empty, is a vault, or shares history with this one."""
    if not tips or any(_is_vault_or_related(repo, tip) for tip in tips):
        return None
    message = (
        f"The remote {remote} is no vault: it has no {SETTINGS_FILE}, and no commit in common "
        "with this one. Nothing was merged or sent."
    )
    remedy = (
        f"Point it at an empty repository or a vault, with `git remote set-url {remote} URL`. "
        "If you do mean to join the two, clone it elsewhere, and run `vaultsync init` and "
        "`vaultsync sync` in that clone first."
    )
    return Problem("unrelated", message, remedy)


def _is_vault_or_related(repo: Repository, tip: str) -> bool:
    is_vault = blobs_in(repo, tip, [SETTINGS_FILE])
    return bool(is_vault or repo.git.line("merge-base", tip, "HEAD", ok=(0, 1, 128)))
