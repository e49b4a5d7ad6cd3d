"""What went wrong in an assistant's hook, kept for `status` until the same work succeeds."""

import time
from contextlib import suppress

from vaultsync import errors
from vaultsync.store.repository import Repository

# A failure expires, since a host that is no longer used never succeeds again.
_SHOWN_SECONDS = 7 * 86_400


def record_outcome(repo: Repository, host: str, work: str, failure: str | None) -> None:
    """Keeps the failure, or clears the last one if `failure` is None."""
    file = repo.state_dir / "hooks" / f"{host}.{work}"
    with suppress(OSError):
        if failure is None:
            file.unlink()
            return
        # This import is lazy, since every prompt passes through here.
        from vaultsync.disk.atomic_write import overwrite

        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        overwrite(file, failure[:2000].encode(errors="replace"), durable=False)


def problems(repo: Repository, is_owner: bool) -> list["errors.Problem"]:
    failures = []
    for file in sorted((repo.state_dir / "hooks").glob("[!.]*")):
        host, _, work = file.name.partition(".")
        with suppress(OSError):
            if time.time() - file.stat().st_mtime < _SHOWN_SECONDS:
                cause = f": {file.read_text('utf-8', 'replace')}" if is_owner else "."
                message = f"The {host} hook failed at {work}{cause}"
                failures.append(errors.Problem("hook", message, "This clears when it next works."))
    return failures
