"""Plants marked sentences on three devices, takes random steps, and looks for leaks and losses.

A history is an opening, which 100 seeds in a row share, and then a few steps of its own: jobs,
syncs, forgetting, undo, erase, restore, resent turns and repeated imports. Then a word that is

- secret, personal, private or a guest's must be in no `shared` read and no message to others;
- secret or personal must be in no git object, file, state file, index or log;
- forgotten must be in no read, on any device that has synced since;
- erased must be in no git object or file there, or on the remote;
- kept must be found by the owner, and a plain one by `shared` too.

It checks the devices that the steps touched, with a search, `history` and a sixth of the other
reads, or all with --all-reads. Every device has the key, no model is used, and the vaults are too
small for the background index and the cache of tasks. A replay has the same steps, but new ids and
keys. tests/test_histories.py shows that each check fails with a guard switched off.

    python benchmarks/histories.py --seeds 0-9999
    python benchmarks/histories.py --seeds 4711      # one alone, with its steps
"""

import sys
from collections.abc import Callable

from household import DEVICES, Household, household
from leak_checks import check
from seeded_runs import parser_for, run_seeds
from steps import STEPS, forget, guest_asks, plant_any, prompt, run_job, sync

SEEDS_PER_OPENING = 100


def take_steps(home: Household, count: int) -> None:
    """Each history does without some kinds of step, so that the others meet more often."""
    chance, device = home.chance, home.chance.choice(DEVICES)
    steps = [step for step in STEPS if chance.random() < 0.7] or [plant_any]
    for step in chance.choices(steps, [STEPS[step] for step in steps], k=count):
        home.tally[f"steps/{step.__name__.replace('_', ' ')}"] += 1
        step(home, device)
        if chance.random() < (0.6 if step is sync else 0.05):
            device = chance.choice(DEVICES)


def play_opening(home: Household) -> None:
    """Leaves markers on every device, and work and forgettings that the others have yet to get."""
    for device in (*DEVICES, *DEVICES[:2]):
        plant_any(home, device)
        sync(home, device)
    take_steps(home, 4)
    for device in home.chance.sample(DEVICES, len(DEVICES)):
        home.chance.choice([guest_asks, prompt])(home, device)
        plant_any(home, device)
        home.chance.choice([plant_any, run_job, forget])(home, device)
        if home.chance.random() < 0.5:
            sync(home, device)


class Openings:
    """Plays each opening once, and then only puts its files back."""

    def __init__(self, home: Household, play: Callable[[Household], None], shared_by: int) -> None:
        self._home, self._play, self._shared_by = home, play, shared_by
        self._number: int | None = None
        self._unfinished: int | None = None

    def start(self, seed: int) -> None:
        home = self._home
        if (number := seed // self._shared_by) != self._number:
            assert number != self._unfinished, "its opening has failed; see the first such seed"
            self._unfinished = number
            home.reset("new")
            home.chance.seed(f"opening {number}")
            self._play(home)
            for device in DEVICES:
                home.vault(device).index()
            home.save("opening")
            home.tally["openings"] += 1
            self._number, self._unfinished = number, None
        home.reset("opening")
        home.chance.seed(seed)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--steps", type=float, default=3, help="A history's own steps, on average.")
    options = parser.parse_args()
    with household() as home:
        home.reads_all = options.all_reads
        openings = Openings(home, play_opening, SEEDS_PER_OPENING)

        def run(seed: int) -> None:
            openings.start(seed)
            take_steps(home, 1 + round(home.chance.expovariate(1) * (options.steps - 1)))
            check(home)

        return run_seeds(options.seeds, "histories", home.tally, run, lambda: home.record.steps)


if __name__ == "__main__":
    sys.exit(main())
