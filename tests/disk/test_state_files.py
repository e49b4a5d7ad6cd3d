"""State files, and the atomic writes beneath them."""

import stat
from pathlib import Path

import pytest

from vaultsync.disk.atomic_write import create_once, overwrite
from vaultsync.disk.state_files import read_state, write_state


def count_in(stored: dict[str, int]) -> int:
    return int(stored["count"])


def test_state_is_read_back_and_its_file_keeps_its_mode(tmp_path: Path) -> None:
    file = tmp_path / "state" / "count.json"
    assert read_state(file, count_in, 0) == 0
    write_state(file, {"count": 1})
    file.chmod(0o640)
    write_state(file, {"count": 2})
    assert read_state(file, count_in, 0) == 2
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("damage", [b"", b'{"count', b"[]", b"{}", b"null", b"\xff"])
def test_damaged_state_gives_the_default(tmp_path: Path, damage: bytes) -> None:
    (file := tmp_path / "count.json").write_bytes(damage)
    assert read_state(file, count_in, 7) == 7


def test_unreadable_state_is_an_error_unless_the_caller_allows_it(tmp_path: Path) -> None:
    with pytest.raises(IsADirectoryError):
        read_state(tmp_path, count_in, 7)
    assert read_state(tmp_path, count_in, 7, unreadable_ok=True) == 7


def test_a_secret_is_created_once_and_replaced_with_its_own_mode(tmp_path: Path) -> None:
    file = tmp_path / "token"
    create_once(file, b"first", mode=0o600)
    create_once(file, b"second", mode=0o600)
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"first", 0o600)
    file.chmod(0o444)
    overwrite(file, b"third", mode=0o600)
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"third", 0o600)
    assert list(tmp_path.iterdir()) == [file]
