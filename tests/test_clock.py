from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from vaultsync.clock import now
from vaultsync.errors import VaultError


def test_the_real_clock_has_a_zone():
    assert datetime.now(UTC) <= now() <= datetime.now(UTC)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("2032-05-04T23:30", "2032-05-04T23:30:00+09:00"),
        ("2032-05-04T23:30Z", "2032-05-05T08:30:00+09:00"),
        (" 2032-05-04 ", "2032-05-04T00:00:00+09:00"),
    ],
)
def test_a_set_clock_is_read_in_the_zone(monkeypatch, given, expected):
    monkeypatch.setenv("VAULTSYNC_NOW", given)
    assert now(ZoneInfo("Asia/Tokyo")).isoformat() == expected


@pytest.mark.parametrize("given", ["noon", "2032-02-30", "0001-01-01", "9999-12-31"])
def test_a_bad_clock_is_refused(monkeypatch, given):
    monkeypatch.setenv("VAULTSYNC_NOW", given)
    with pytest.raises(VaultError, match="VAULTSYNC_NOW is"):
        now()
