"""Runs a check on every note, and remembers each result by the id that git has for the content."""

from collections.abc import Callable, Collection
from contextlib import suppress
from zlib import crc32

from vaultsync.disk.code_stamp import code_stamp
from vaultsync.disk.file_kinds import is_markdown
from vaultsync.disk.state_files import read_state, write_state
from vaultsync.errors import VaultError
from vaultsync.store.files import blob_id, read_bytes, text_or_empty
from vaultsync.store.git.excludes import is_never_committed
from vaultsync.store.repository import Repository


def checked_files(
    repo: Repository, check: Callable[[str, str], str], changed: Collection[str], *folders: str
) -> dict[str, str]:
    """Returns what `check` says of each file that git tracks or would add, within any `folders`.

    `check` takes the path and the text, which is "" for all but Markdown. Its result may depend on
    nothing else, and is stored in the clear. `changed` has the paths that differ from git's.
    """
    file = repo.cache_dir / "checks" / f"{check.__name__.strip('_')}.json"
    release = code_stamp()
    known: dict[str, str] = read_state(
        file, lambda stored: dict(stored[release]), {}, unreadable_ok=True
    )
    results, kept = {}, {}
    for record in repo.git.run("ls-files", "-z", "--stage", "--", *folders).split(b"\0")[:-1]:
        details, _, name = record.partition(b"\t")
        path, blob = name.decode(errors="surrogateescape"), details[7:47].decode()
        if (result := known.get(key := f"{blob[:12]}{crc32(name):x}")) is None or path in changed:
            data = _bytes_of(repo, path)
            result = check(path, text_or_empty(data))
            if is_markdown(path) and blob_id(data) != blob:
                key = ""
        results[path] = kept[key] = result
    for path in changed:
        if not (path in results or path.endswith("/") or is_never_committed(repo.root, path)):
            results[path] = check(path, text_or_empty(_bytes_of(repo, path)))
    kept.pop("", None)
    if kept != known:
        with suppress(OSError):
            write_state(file, {release: kept})
    return results


def _bytes_of(repo: Repository, path: str) -> bytes:
    with suppress(VaultError):
        return (is_markdown(path) and read_bytes(repo.root, path)) or b""
    return b""
