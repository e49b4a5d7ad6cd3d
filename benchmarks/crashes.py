"""Kills a write, a turn, a sync, a forgetting or an erase, and looks for leaks and losses.

A forked worker takes one step after an opening of histories.py, and gets SIGKILL at a random point.
Every other kill takes the whole process group, and with it any git that is holding a lock. The next
write, or the same step taken again as a user or a host would, must succeed by itself.

    python benchmarks/crashes.py --seeds 0-999
    python benchmarks/crashes.py --seeds 471      # one alone, with its steps
"""

import mmap
import os
import signal
import sys
import threading
import traceback
from functools import partial

from devices import git
from histories import Openings, play_opening
from household import REMOTE, Household, household
from leak_checks import check
from seeded_runs import parser_for, run_seeds
from steps import Step, any_way, erase, forget, plant_any, sync
from ways_in import new_marker, plant

SEEDS_PER_OPENING = 100
# Each step, how often it is killed, and about how many events it has at most.
_STEPS: dict[str, tuple[Step, int, int]] = {
    "write": (lambda home, device: plant(home, device, _way(home)), 25, 45),
    "turn": (partial(plant, way="owner's turn"), 30, 70),
    "forget": (forget, 25, 60),
    "sync": (sync, 14, 130),
    "erase": (erase, 6, 300),
}
# Moments are counted in these, and not in seconds, so that a seed means the same under any load.
_EVENTS = {"subprocess.Popen", "os.rename", "os.link", "os.remove", "sqlite3.connect"}
_LONGEST_DELAY_SECONDS = 0.003


def _way(home: Household) -> str:
    """vaultsync leaves alone the lock of a person's own git, so that one is not killed."""
    return any_way(home).replace("hand commit", "hand edit")


def _open_with_a_merge_due(home: Household) -> None:
    """Device 0 has work to send and to receive. In some openings it has an erase to follow."""
    play_opening(home)
    sync(home, 0)
    for _ in range(4):
        plant_any(home, 1)
    (erase if home.chance.random() < 0.3 else sync)(home, 1)
    plant(home, 0, "log")
    plant(home, 0, "hand edit")


def _run_worker(home: Household, step: Step, kill_at: int, delay: float, group: bool) -> int | None:
    """Returns None if it was killed, or else how many events the whole step had."""
    home.close()
    with mmap.mmap(-1, 8) as shared:
        if not (worker := os.fork()):
            try:
                os.setpgid(0, 0)
                _work(home, step, shared, kill_at, delay, group)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        assert status in (0, -signal.SIGKILL), "the worker failed before it was killed"
        return None if status else int.from_bytes(shared[:])


def _work(
    home: Household, step: Step, shared: mmap.mmap, kill_at: int, delay: float, group: bool
) -> None:
    kill = partial(os.killpg if group else os.kill, os.getpid(), signal.SIGKILL)

    def count(event: str, _: object) -> None:
        if event in _EVENTS:
            shared[:] = (number := int.from_bytes(shared[:]) + 1).to_bytes(8)
            if number == kill_at:
                threading.Timer(delay, kill).start() if delay else kill()

    sys.addaudithook(count)
    step(home, 0)


def kill_one(home: Household, openings: Openings, seed: int) -> None:
    openings.start(seed)
    chance = home.chance
    (name,) = chance.choices([*_STEPS], [weight for _, weight, _ in _STEPS.values()])
    (step, _, events), share = _STEPS[name], chance.random()
    delay = chance.choice([0, chance.uniform(0, _LONGEST_DELAY_SECONDS)])
    # A step that ends before its kill is taken again, now that its length is known.
    while True:
        home.touched |= {0, REMOTE} if name in ("sync", "erase") else {0}
        counted = _run_worker(home, step, 1 + int(share * events), delay, seed % 2 == 0)
        if counted is None:
            break
        home.reset("opening")
        events, delay = counted, 0
        if not counted:
            # It found nothing to do, as when no marker is left to forget.
            step, _, events = _STEPS[name := "turn"]
    git_folder = home.root(0) / ".git"
    home.tally[f"kills in/{name}"] += 1
    locks = (lock for lock in git_folder.rglob("*.lock") if "vaultsync" not in lock.parts)
    home.tally["kills that left/a git lock"] += any(locks)
    for left, pattern in (("half a merge", "advance.json"), ("half an erase", "erased-*.begun")):
        home.tally[f"kills that left/{left}"] += any(git_folder.glob(f"vaultsync/state/{pattern}"))
    _take_again(home, name, step)
    check(home)
    git(home.root(0), "fsck", "--no-dangling", "--connectivity-only")


def _take_again(home: Household, name: str, step: Step) -> None:
    """The worker's random choices died with it, so these are the same."""
    if name == "write":
        # Nobody was told that the write was saved, so it may be lost. The next one may not.
        new_marker(home, 0, _way(home)).is_kept = False
        plant(home, 0, "log")
    else:
        step(home, 0)
    vault, last = home.vault(0), home.record.markers[-1]
    if name == "turn" and last.is_kept:
        paths = (file.relative_to(vault.root) for file in vault.root.glob("Episodes/*/*.md"))
        times = sum(vault.notes.read(str(path)).text.count(last.text) for path in paths)
        assert times == 1, f"the episodes have {last.text!r} {times} times"
    assert not (problems := vault.commit().problems), problems
    assert not (left := git(vault.root, "status", "--porcelain")), left


def main() -> int:
    options = parser_for(__doc__).parse_args()
    with household() as home:
        home.reads_all = options.all_reads
        run = partial(kill_one, home, Openings(home, _open_with_a_merge_due, SEEDS_PER_OPENING))
        return run_seeds(options.seeds, "kills", home.tally, run, lambda: home.record.steps)


if __name__ == "__main__":
    sys.exit(main())
