"""Counts how often each fact is recalled. Reading makes no commit, so this is kept per device."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vaultsync.store.repository import Repository


def _files(repo: Repository) -> list[Path]:
    return sorted(repo.state_dir.glob("recalls*"))


def count(repo: Repository, fact_ids: Iterable[str]) -> None:
    """Counts one recall of each fact. A vault that cannot be written is no error."""
    if lines := "".join(f"{id}\n" for id in fact_ids):
        with suppress(OSError), (repo.state_dir / "recalls").open("a", encoding="utf-8") as file:
            file.write(lines)


def counts(repo: Repository) -> Counter[str]:
    return _counted(_files(repo))


@contextmanager
def taken(repo: Repository) -> Iterator[Counter[str]]:
    """Yields the counts so far, and drops them if the block ends well. Later ones stay."""
    with suppress(FileNotFoundError):
        (repo.state_dir / "recalls").rename(repo.state_dir / f"recalls.{len(_files(repo))}")
    files = [file for file in _files(repo) if file.suffix]
    yield _counted(files)
    for file in reversed(files):
        file.unlink()


def _counted(files: list[Path]) -> Counter[str]:
    total: Counter[str] = Counter()
    for file in files:
        with suppress(OSError):
            total.update(file.read_text("utf-8", errors="replace").split())
    return total
