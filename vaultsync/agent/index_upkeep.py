"""The threads that keep an open vault's index current, compact and encoded."""

import ctypes
import subprocess
import threading
import time
from collections.abc import Iterable
from functools import partial

from vaultsync.agent.activity import Activity
from vaultsync.agent.repeating_thread import RepeatingThread, Report
from vaultsync.errors import VaultError
from vaultsync.resources import vaultsync_command
from vaultsync.vault import Vault

SCAN_ALLOWANCE = 1.0
"""The seconds of processor time that a safety scan may take before it is run less often."""

_COMPACT_CHECK_SECONDS, _COMPACT_CHECK_ALLOWANCE = 60.0, 0.03
# Encoding gets at most a quarter of one core. It rests instead of running under `nice`: a thread
# that is starved while it holds Python's lock, or the vault's, would hold up every answer.
_REST_PER_SECOND_OF_ENCODING = 3
_STOP_TIMEOUT_SECONDS = 20.0
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """This saves memory: glibc gives each thread a heap, which keeps the most that it ever held."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


class IndexUpkeep:
    """Work follows the paths that have `changed`. A rare scan finds what no event told of."""

    def __init__(
        self,
        vault: Vault,
        activity: Activity,
        report: Report,
        rescan_seconds: float,
        stop: threading.Event,
    ) -> None:
        self._vault, self._activity, self._stop = vault, activity, stop
        self._unindexed: set[str] = set()
        self._unindexed_lock = threading.Lock()
        thread = partial(
            RepeatingThread, report=report, every=rescan_seconds, allowance=SCAN_ALLOWANCE
        )
        self._index = thread("indexing", self._index_saves)
        self._encode = thread("encoding", self._encode_ahead)
        self._rescan = thread("rescan", self._rescan_all)
        self._compact = thread(
            "compaction",
            self._compact_if_due,
            every=_COMPACT_CHECK_SECONDS,
            allowance=_COMPACT_CHECK_ALLOWANCE,
        )
        self._threads = (self._index, self._encode, self._rescan, self._compact)

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Call it once the `stop` event is set."""
        for thread in self._threads:
            thread.stop()
        self._activity.interrupt()
        # The index is safe to leave at any point, and building it may take long.
        for thread in (self._encode, self._compact):
            thread.join(_STOP_TIMEOUT_SECONDS)

    def changed(self, paths: Iterable[str]) -> None:
        with self._unindexed_lock:
            self._unindexed.update(paths)
        self._index.wake()

    def rescan(self) -> None:
        self._rescan.wake()

    def _index_saves(self) -> None:
        with self._unindexed_lock:
            paths, self._unindexed = self._unindexed, set()
        self._vault.refresh(paths)
        self._encode.wake()

    def _rescan_all(self) -> None:
        self._vault.refresh()
        self._encode.wake()
        self._compact.wake()

    def _encode_ahead(self) -> None:
        """Runs only while nobody is asking, and breaks off when someone does."""
        if self._activity.wait_for_quiet(self._stop):
            began = time.monotonic()
            if not self._vault.encode_ahead(self._activity.interrupted):
                self._encode.wake()
            self._stop.wait(_REST_PER_SECOND_OF_ENCODING * (time.monotonic() - began))

    def _compact_if_due(self) -> None:
        """Compacts in another process, so that callers keep this one's memory and CPU."""
        vault, stop = self._vault, self._stop
        if not vault.keep_compact():
            return
        command = ["nice", *vaultsync_command(vault.root, "compact", "--index-only")]
        null = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=null, stdout=null, stderr=subprocess.PIPE) as process:
            while True:
                try:
                    errors = process.communicate(timeout=0.2)[1]
                    break
                except subprocess.TimeoutExpired:
                    if stop.is_set():
                        process.terminate()
                        return
        if process.returncode and not stop.is_set():
            lines = errors.decode(errors="replace").strip().splitlines() or ["it was killed."]
            cause = lines[-1].removeprefix("Error: ")
            raise VaultError(f"{cause} `vaultsync compact` tries again.")
        vault.refresh()
