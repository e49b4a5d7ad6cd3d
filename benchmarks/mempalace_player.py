"""Plays one life to MemPalace or to vaultsync, for mempalace_comparison.py.

It runs in the environment of either, so it imports each only when asked. The events come as JSON
on standard input. The results go to results.json in the folder, which holds the memory too.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Enough to fill the characters that count. Its default is 3.
_RESULTS = 10


class MemPalace:
    """Its own memory provider for Hermes, which files each turn and searches before each."""

    def __init__(self, folder: Path) -> None:
        from mempalace.integrations.hermes import MempalaceProvider

        settings = {"palace_path": str(folder / "palace"), "n_prefetch": _RESULTS}
        (folder / "mempalace.json").write_text(json.dumps(settings))
        self._provider, self._turns = MempalaceProvider(), 0
        self._provider.initialize("first", hermes_home=str(folder))

    def turn(self, session: str, id: str, message: str, reply: str) -> None:
        self._provider.sync_turn(message, reply, session_id=session)
        self._provider._worker_queue.join()
        self._turns += 1

    def standing(self, session: str) -> str:
        # It hides its errors.
        if (filed := self._provider._collection.count()) < self._turns:
            raise SystemExit(
                f"MemPalace filed {filed} of {self._turns} turns. Does its model load?"
            )
        # A new session does this as it starts.
        self._provider._refresh_wake_up_cache()
        return str(self._provider.system_prompt_block())

    def prompt(self, session: str, message: str) -> str:
        if not (found := self._provider.prefetch(message, session_id=session)):
            raise SystemExit("MemPalace found nothing, which it does only after an error.")
        return f"{self._provider.system_prompt_block()}\n{found}"


class Vaultsync:
    def __init__(self, folder: Path) -> None:
        from life_stories import where

        from vaultsync import Vault

        self._vault, self._where = Vault.init(folder / "vault"), where

    def turn(self, session: str, id: str, message: str, reply: str) -> None:
        """With what the agent does afterwards, since MemPalace's time has its encoding too."""
        self._vault.conversations.turn(self._where(session), message, reply, id=id)
        while not self._vault.encode_ahead():
            pass

    def standing(self, session: str) -> str:
        return self.prompt(f"{session} greeting", "hello")

    def prompt(self, session: str, message: str) -> str:
        return self._vault.conversations.prompt(self._where(session), message)


def _timed(work: Callable[..., str | None], *arguments: str) -> dict[str, Any]:
    wall, processor = time.perf_counter(), time.process_time()
    text = work(*arguments)
    return {
        "text": text,
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - processor,
    }


def main(system: str, folder: Path) -> None:
    events, turns, probes = json.load(sys.stdin), [], []
    os.environ["VAULTSYNC_NOW"] = events[0]["at"]
    memory = MemPalace(folder) if system == "MemPalace" else Vaultsync(folder)
    for number, event in enumerate(events):
        os.environ["VAULTSYNC_NOW"], id = event["at"], str(number)
        if "reply" in event:
            turns.append(_timed(memory.turn, event["session"], id, event["text"], event["reply"]))
        else:
            standing = memory.standing(id)
            probes.append(_timed(memory.prompt, id, event["text"]) | {"standing": standing})
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    results = {"turns": turns, "probes": probes, "megabytes": peak * 1024 / 1e6}
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
