"""Tells a remote that a vault may sync with from one that belongs to something else."""

from collections.abc import Collection

from vaultsync.errors import Problem
from vaultsync.resources import SETTINGS_FILE
from vaultsync.store.git.objects import blobs_in
from vaultsync.store.repository import Repository
from vaultsync.sync.erasing.commits import shared_with_head


def unrelated_problem(repo: Repository, remote: str, tips: Collection[str]) -> Problem | None:
    """A remote will do if it is empty, is a vault, or shares history with this one."""
    fitting = (blobs_in(repo, tip, [SETTINGS_FILE]) or shared_with_head(repo, tip) for tip in tips)
    if not tips or any(fitting):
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
