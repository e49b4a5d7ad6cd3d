"""How soon the running agent has a note, saved by rename, searchable and committed.

python benchmarks/agent_latency.py [NOTES]

Each delay is given as a share of its target; the run fails if one is above 1.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vaultsync import Vault
from vaultsync.agent import client
from vaultsync.store.repository import Repository

_TARGETS = {"searchable": 1.0, "committed": 10.0}
_SAVES = 10
_ENTRIES = 20


def seconds_until(condition: Callable[[], object], start: float) -> float:
    while time.monotonic() - start < 300:
        with suppress(client.NoAgentError):
            if condition():
                return time.monotonic() - start
        time.sleep(0.02)
    raise SystemExit("The agent did nothing for five minutes.")


def one_save(repo: Repository, word: str) -> dict[str, float]:
    head, note = repo.head(), repo.root / "Inbox" / "saved.md"
    note.with_suffix(".md.tmp").write_text(f"The new jam is called {word}.\n")
    os.replace(note.with_suffix(".md.tmp"), note)
    start = time.monotonic()
    found = seconds_until(lambda: client.ask(repo, "search", [f'"{word}"'])[0], start)
    return {"searchable": found, "committed": seconds_until(lambda: repo.head() != head, start)}


def main(notes: int) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch) / "vault"
        (root / "Inbox").mkdir(parents=True)
        for number in range(notes):
            lines = (f"- Checked pump {number} at station {n}\n" for n in range(_ENTRIES))
            (root / "Inbox" / f"Round {number}.md").write_text("".join(lines))
        with Vault.init(root) as vault:
            vault.index()
        repo, own = Repository(root), os.environ | {"XDG_CONFIG_HOME": scratch}
        agent = subprocess.Popen([sys.executable, "-m", "vaultsync", "-C", root, "agent"], env=own)
        try:
            seconds_until(lambda: client.ask(repo, "search", ["pump"])[0], time.monotonic())
            saves = [one_save(repo, f"quince{number}") for number in range(_SAVES)]
        finally:
            agent.terminate()
            agent.wait()
    worst = 0.0
    for name, target in _TARGETS.items():
        delays = [save[name] for save in saves]
        worst = max(worst, share := max(delays) / target)
        median = statistics.median(delays)
        print(
            f"{name}: median {median:.2f} s, worst {max(delays):.2f} s, {share:.2f} of the target"
        )
    return int(worst > 1)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500))
