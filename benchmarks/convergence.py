"""Three real clones append, edit, rename, delete, go offline and sync, as Hypothesis chooses.

Each run must end with one tree, holding every line that nobody deleted exactly once.

    python benchmarks/convergence.py --runs 100 --steps 40 --seed 1
"""

import argparse
import random
import shutil
import string
import tempfile
import time
from collections import Counter
from pathlib import Path

from devices import clones, git, lines_in, require_one_tree, synced
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from vaultsync.merge.conflict_tags import without_conflict_tag

# Few names, so that devices often pick the same note, or rename two notes to one name.
NOTES = ["Inbox/a.md", "Inbox/b.md", "Work/a.md", "Work/菜园 [1].md", "Guides/c.md"]
device = st.integers(0, 2)
choice = st.integers(0, 59)
tally: Counter[str] = Counter()


class Clones(RuleBasedStateMachine):
    def __init__(self, template: Path, words: random.Random) -> None:
        super().__init__()
        self.folder = template.with_name("run")
        shutil.copytree(template, self.folder, symlinks=True)
        self.roots = [self.folder / str(number) for number in range(3)]
        self.words = words
        self.offline: set[int] = set()
        self.written = set(lines_in(self.roots[0]))
        self.deleted: set[str] = set()
        # With no limit, most runs would end with few lines left to check.
        self.deletions_left = 2

    def note(self, who: int, which: int) -> Path | None:
        found = [self.roots[who] / path for path in NOTES if (self.roots[who] / path).exists()]
        return found[which % len(found)] if found else None

    def forget(self, lines: list[str]) -> None:
        self.deleted.update(without_conflict_tag("item", line) for line in lines)

    @rule(who=device, which=choice, section=st.sampled_from(["## Log", "## Wins"]))
    def append(self, who: int, which: int, section: str) -> None:
        file = self.roots[who] / NOTES[which % len(NOTES)]
        file.parent.mkdir(exist_ok=True)
        lines = file.read_text().splitlines() if file.exists() else ["## Log", "", "## Wins"]
        is_last = section == "## Wins" or "## Wins" not in lines
        self.written.add(line := new_line(self.words))
        lines.insert(len(lines) if is_last else max(1, lines.index("## Wins") - 1), line)
        file.write_text("\n".join([*lines, ""]))
        tally["appends"] += 1

    @rule(who=device, which=choice, where=choice, removes=st.booleans())
    def edit(self, who: int, which: int, where: int, removes: bool) -> None:
        file = self.note(who, which)
        lines = file.read_text().splitlines() if file else []
        if file and (items := [at for at, line in enumerate(lines) if line.startswith("- ")]):
            at = items[where % len(items)]
            self.forget([lines[at]])
            reworded = " ".join([*lines[at].split()[:5], word(self.words)])
            lines[at : at + 1] = [] if removes else [reworded]
            self.written.update([] if removes else [reworded])
            file.write_text("\n".join([*lines, ""]))
            tally["edits"] += 1

    @rule(who=device, which=choice, to=choice)
    def rename(self, who: int, which: int, to: int) -> None:
        free = [self.roots[who] / path for path in NOTES if not (self.roots[who] / path).exists()]
        if free and (file := self.note(who, which)):
            free[to % len(free)].parent.mkdir(exist_ok=True)
            file.rename(free[to % len(free)])
            tally["renames"] += 1

    @precondition(lambda self: self.deletions_left)
    @rule(who=device, which=choice)
    def delete(self, who: int, which: int) -> None:
        if file := self.note(who, which):
            self.deletions_left -= 1
            self.forget(file.read_text().splitlines())
            file.unlink()
            tally["deletions"] += 1

    @rule(who=device)
    def toggle_offline(self, who: int) -> None:
        self.offline ^= {who}
        url = "../unplugged" if who in self.offline else "../remote"
        git(self.roots[who], "remote", "set-url", "origin", url)

    @rule(who=st.lists(device, min_size=1, max_size=2, unique=True))
    def sync(self, who: list[int]) -> None:
        for number in who:
            done = synced(self.roots[number])
            assert done.offline if number in self.offline else done.ok, done
            tally["offline syncs" if done.offline else "syncs"] += 1

    def teardown(self) -> None:
        try:
            for who in list(self.offline):
                self.toggle_offline(who)
            require_one_tree(self.roots)
            found = lines_in(self.roots[0])
            wrong = {line: found[line] for line in self.written - self.deleted if found[line] != 1}
            assert not wrong, f"times that a line is there, if not once: {wrong}"
            assert found.keys() <= self.written, found.keys() - self.written
            tally["runs"] += 1
            tally["lines checked"] += len(self.written - self.deleted)
            tally["merges"] += int(git(self.roots[0], "rev-list", "--merges", "--count", "HEAD"))
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)


def word(words: random.Random) -> str:
    return "".join(words.choices(string.ascii_lowercase, k=6))


def new_line(words: random.Random) -> str:
    return "- " + " ".join(word(words) for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shrink", action="store_true", help="Cut a failing run down; slow.")
    options = parser.parse_args()
    words, started = random.Random("start"), time.monotonic()
    notes = {
        path: f"## Log\n{new_line(words)}\n{new_line(words)}\n\n## Wins\n{new_line(words)}\n"
        for path in NOTES[:3]
    }
    how = settings(
        max_examples=options.runs,
        stateful_step_count=options.steps,
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate, *([Phase.shrink] if options.shrink else [])],
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        clones(template := Path(folder) / "template", 3, notes)

        @seed(options.seed)
        class Seeded(Clones):
            def __init__(self) -> None:
                super().__init__(template, random.Random(options.seed))

        run_state_machine_as_test(Seeded, settings=how)
    print(", ".join(f"{count:,} {name}" for name, count in sorted(tally.items())))
    print(f"Every run converged, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
