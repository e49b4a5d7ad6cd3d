"""Kills a process that logs and syncs, at random moments, and looks for lost writes.

After each kill the next command must succeed by itself. Every other kill takes the whole
process group, and with it any git that is holding a lock.

    python benchmarks/crashes.py --kills 100 --seed 1
"""

import argparse
import itertools
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from devices import clones, git, lines_in, require_one_tree, synced

from vaultsync import Vault

_NOTES = [f"Inbox/note {number}.md" for number in range(12)]


def work(root: Path, name: str) -> None:
    """Prints each line once its write has returned."""
    with Vault(root) as vault:
        # So that no kill is spent on the imports of a first write.
        vault.log(f"Started shift {name} at the pump house")
        print("ready", flush=True)
        for number in itertools.count():
            print("write", flush=True)
            vault.log(text := f"Checked valve {name}x{number} on the north side")
            print(f"saved {text}\nsync", flush=True)
            assert (done := synced(root)).ok, done


def edit_elsewhere(other: Path, name: str) -> list[str]:
    """Gives the next sync a merge of many files to apply."""
    lines = [f"Oiled hinge {name}x{number} of the gate" for number in range(len(_NOTES))]
    for path, line in zip(_NOTES, lines, strict=True):
        with open(other / path, "a") as note:
            note.write(f"- {line}\n")
    with Vault(other) as vault:
        vault.log(text := f"Swept yard {name} with the broom")
    assert (done := synced(other)).ok, done
    return [*lines, text]


def killed(
    root: Path, name: str, delay: float | None, whole_group: bool
) -> tuple[float, list[str]]:
    """Seconds, and what the worker printed. With no `delay`, it is killed after one round."""
    command = [sys.executable, __file__, "--work", str(root), name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout and process.stdout.readline() == b"ready\n"
        started = time.monotonic()
        said = [process.stdout.readline() for _ in range(4 if delay is None else 0)]
        took = time.monotonic() - started
        time.sleep(delay or 0)
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGKILL)
        rest = process.stdout.read()
    assert process.returncode == -signal.SIGKILL, "the worker failed before it was killed"
    return took, b"".join([*said, rest]).decode().splitlines()


def require_each_once(root: Path, texts: list[str]) -> None:
    found = Counter(line[2:].rpartition(": ")[2] for line in lines_in(root).elements())
    assert not (wrong := {text: found[text] for text in texts if found[text] != 1}), wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        work(Path(options.work[0]), options.work[1])
    chance, tally, saved = random.Random(options.seed), Counter[str](), list[str]()
    # git may still be packing objects in the background.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        root, other = clones(Path(folder), 2, dict.fromkeys(_NOTES, "## Log\n"))
        elsewhere = edit_elsewhere(other, "first")
        # The first round is timed, so that kills spread over a whole one on any machine.
        round_seconds = killed(root, "first", None, True)[0]
        for number in range(options.kills):
            elsewhere += edit_elsewhere(other, f"n{number}")
            _, said = killed(root, f"n{number}", chance.uniform(0, round_seconds), number % 2 == 0)
            saved += [line.removeprefix("saved ") for line in said if line.startswith("saved ")]
            tally["kills while syncing" if said[-1:] == ["sync"] else "kills while writing"] += 1
            tally["left a git lock"] += any(
                "vaultsync" not in lock.parts for lock in (root / ".git").rglob("*.lock")
            )
            tally["left an unfinished update"] += (
                root / ".git/vaultsync/state/advance.json"
            ).exists()
            require_each_once(root, saved)
            with Vault(root) as vault:
                if chance.random() < 0.5:
                    written = vault.log(text := f"Restarted pump n{number} after the outage")
                    assert not written.held, written.held
                    assert not (left := git(root, "status", "--porcelain")), left
                    saved.append(text)
                assert (done := synced(root)).ok, done
                assert (status := vault.status()).ok, status.problems
            require_each_once(root, saved + elsewhere)
        require_one_tree([root, other])
        require_each_once(other, saved + elsewhere)
        git(root, "fsck", "--no-dangling")
    print(", ".join(f"{count} {name}" for name, count in sorted(tally.items())))
    print(f"{options.kills} kills lost none of {len(saved)} acknowledged writes")


if __name__ == "__main__":
    main()
