"""The one source of the current time."""

import os
from datetime import datetime, tzinfo

from vaultsync.errors import VaultError


def now(zone: tzinfo | None = None) -> datetime:
    """The time in `zone` (the machine's, if None). VAULTSYNC_NOW overrides the real clock."""
    given = os.environ.get("VAULTSYNC_NOW", "").strip()
    if not given:
        return datetime.now().astimezone(zone)
    try:
        moment = datetime.fromisoformat(given)
        if not 1971 <= moment.year <= 2099:
            raise ValueError("git cannot date a commit in that year")
    except ValueError as error:
        raise VaultError(
            f"VAULTSYNC_NOW is {given!r}, which is not an ISO time from 1971 to 2099. "
            "Write it like 2026-01-31T07:00, or unset it."
        ) from error
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
