"""What two years of commits make of a repository: its size, a clone and a sync.

python benchmarks/growth.py DATA VAULT

VAULT is one that speed_vault.py has written, and stays as it is. Its notes are played into a new
repository with git fast-import, one commit wherever vaultsync makes one. A day of real turns then
shows that rhythm. Times are processor time, with child processes. See docs/speed-benchmark.md.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path

from life_stories import where
from speed_text import Turn, read_corpus

from vaultsync import Vault
from vaultsync.settings.config import SETTINGS_FILE, Layout
from vaultsync.store.files import note_texts
from vaultsync.store.git import packing
from vaultsync.store.repository import Repository

_LAYOUT = Layout()
_BETWEEN_PACKINGS = 400
_DAY = re.compile(r"- (\d{4}-\d\d-\d\d)")
_SAID = re.compile(r"^- (\d{4}-\d\d-\d\d \d\d:\d\d): \w+: (.{0,200})", re.M)
_OPEN_TASKS, _REAL_CONVERSATIONS, _REAL_TURNS = 40, 12, 8


@dataclass(frozen=True)
class Version:
    """A note's text, as a stretch of its `lines`. Whole texts would fill the memory."""

    path: str
    lines: Sequence[str]
    stop: int
    start: int = 0


@dataclass(frozen=True)
class Commit:
    when: datetime
    kind: str
    versions: Sequence[Version]


def history_of(notes: dict[str, str]) -> list[Commit]:
    """Each dated line is a `log`, and so a commit. A task is added and closed, each with its view.

    A conversation is a commit with the portrait, learns a fact and has a digest. Each hour with a
    digest rewrites a view. The notes that drop their old lines stay as long as the vault has them.
    """
    chance, commits, talks, moments = random.Random(1), list[Commit](), [], []
    rolled: dict[str, list[str]] = defaultdict(list)

    def roll(path: str, line: str, length: int = 0) -> Version:
        (lines := rolled[path]).append(f"{line} [id: {chance.getrandbits(44):x}]\n")
        return Version(path, lines, len(lines), max(0, len(lines) - (length or size_of[path])))

    size_of = {path: text.count("\n") for path, text in notes.items()}
    for path, text in notes.items():
        if path.startswith(f"{_LAYOUT.episodes}/"):
            talks.append((datetime.fromisoformat((said := _SAID.findall(text))[-1][0]), path, said))
    first = min(talks)[0].replace(hour=0)
    undated = {SETTINGS_FILE: first}
    for path, text in notes.items():
        lines = text.splitlines(keepends=True)
        days = [(at, hit[1]) for at, line in enumerate(lines) if (hit := _DAY.match(line))]
        times = sorted(
            max(first, datetime.fromisoformat(day)) + timedelta(hours=chance.uniform(7, 23))
            for _, day in days
        )
        if path.startswith(f"{_LAYOUT.tasks}/"):
            opened = [line.replace("state: done", "state: open") for line in lines]
            for when, (at, _), own in zip(times, days, (opened, lines), strict=True):
                commits.append(Commit(when, "task", [Version(path, own, at + 1)]))
                moments.append((when, lines[4].strip()))
        elif path.startswith((_LAYOUT.episodes, _LAYOUT.rooms, _LAYOUT.short_term)):
            continue
        elif days and path != _LAYOUT.portrait:
            stops = [*(at for at, _ in days[1:]), len(lines)]
            for when, stop in zip(times, stops, strict=True):
                commits.append(Commit(when, "log", [Version(path, lines, stop)]))
        elif path != _LAYOUT.portrait:
            when = undated.get(path) or chance.choice(talks)[0]
            commits.append(Commit(when, "edit", [Version(path, [text], 1)]))
    for when, title in sorted(moments):
        views = [roll(f"Views/{name}.md", title, _OPEN_TASKS) for name in ("Tasks", "Today")]
        commits.append(Commit(when, "mirror", views))
    for _, hour in groupby(sorted(talks), lambda talk: f"{talk[0]:%F %H}"):
        for when, path, said in hour:
            day, words, source = f"- {when:%F}:", said[0][1], f"[[{path}]]"
            fact = roll(_LAYOUT.short_term, f"{day} {words[:90]} [confidence: 0.9] [source: chat]")
            portrait = roll(_LAYOUT.portrait, f"{day} {words[:90]} {source}")
            room = f"{_LAYOUT.rooms}/{path.split(' ')[1]}.md"
            commits += [
                Commit(when, "fact", [fact]),
                Commit(when, "episodes", [Version(path, [notes[path]], 1), portrait]),
                Commit(when, "room", [roll(room, f"{day} {said[-1][1]} {source}")]),
            ]
        commits.append(Commit(when, "digest", [roll("Views/Room activity.md", words, 10)]))
    return sorted(commits, key=lambda commit: commit.when)


def play(root: Path, commits: Sequence[Commit], *settings: str) -> None:
    """A note's versions go in one after another, so that git stores each as a difference."""
    command = ["git", *settings, "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE) as process:
        assert process.stdin
        process.stdin.writelines(_stream(commits, Repository(root, needs_settings=False).head()))
    if process.returncode:
        raise SystemExit("git fast-import failed.")


def _stream(commits: Sequence[Commit], parent: str | None) -> Iterator[bytes]:
    marks: dict[int, int] = {}
    for version in sorted((v for c in commits for v in c.versions), key=lambda v: v.path):
        data = "".join(version.lines[version.start : version.stop]).encode()
        marks[id(version)] = len(marks) + 1
        yield b"blob\nmark :%d\ndata %d\n%b\n" % (len(marks), len(data), data)
    for commit in commits:
        message = f"{commit.kind}: {commit.when:%F}\n\nActor: agent\n"
        head = f"committer vaultsync <vaultsync@localhost> {commit.when.timestamp():.0f} +0000"
        head += f"\ndata {len(message)}\n{message}" + (f"from {parent}\n" if parent else "")
        files = "".join(f"M 100644 :{marks[id(v)]} {v.path}\n" for v in commit.versions)
        yield f"commit refs/heads/main\n{head}{files}\n".encode()
        parent = None


def git(root: Path, *arguments: object) -> str:
    command = ["git", *map(str, arguments)]
    return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout


def megabytes(root: Path) -> tuple[float, float]:
    """Returns what the packs take on disk, and what the loose objects do."""
    counts = dict(line.split(": ") for line in git(root, "count-objects", "-v").splitlines())
    return int(counts["size-pack"]) / 1024, int(counts["size"]) / 1024


def timed(what: str, work: Callable[[], object]) -> None:
    before = sum(os.times()[:4])
    work()
    print(f"{what}: {sum(os.times()[:4]) - before:.2f} s", flush=True)


def grow(root: Path, commits: list[Commit]) -> None:
    git(root.parent, "init", "--quiet", "--initial-branch=main", root)
    repo, count = Repository(root, needs_settings=False), 0
    months = groupby(commits[:-_BETWEEN_PACKINGS], lambda commit: f"{commit.when:%Y-%m}")
    for name, month in ((name, list(month)) for name, month in months):
        play(root, month)
        packing.pack(repo)
        count += len(month)
        print(f"{name}: {count:,} commits, {megabytes(root)[0]:.0f} MB packed", flush=True)
    play(root, commits[-_BETWEEN_PACKINGS:], "-c", "fastimport.unpackLimit=1000000")
    packed, loose = megabytes(root)
    timed(f"Packing {_BETWEEN_PACKINGS} commits, {loose:.1f} MB loose", lambda: packing.pack(repo))
    print(f"They add {megabytes(root)[0] - packed:.2f} MB to the packs")
    git(root, "reset", "--quiet", "--hard")


def exchange(first: Path) -> None:
    """Clones the repository to a second device, which then syncs a turn to the first."""
    remote, second = first.with_name("remote"), first.with_name("second")
    git(first.parent, "clone", "--bare", first, remote)
    git(first, "remote", "add", "origin", remote)
    git(first, "fetch", "origin")
    timed("A clone", lambda: git(first.parent, "clone", "--no-local", remote, second))
    print(f"It has {megabytes(second)[0]:.0f} MB packed")

    def run(root: Path, *arguments: str) -> Callable[[], object]:
        command = [sys.executable, "-m", "vaultsync", "-C", str(root), *arguments]
        return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    origin = where("growth")
    with Vault.init(second) as vault:
        timed("Its first sync", run(second, "sync"))
        timed(
            "Its first turn", lambda: vault.conversations.turn(origin, "What is a weir?", "A dam.")
        )
    for root in (second, first):
        run(root, "sync")()
    timed("A sync with nothing to do", run(second, "sync"))
    with Vault(second) as vault:
        vault.conversations.turn(origin, "What is a sluice?", "A gate for water.")
    timed("A sync that sends a turn", run(second, "sync"))
    timed("A sync that receives it", run(first, "sync"))


def real_day(root: Path, turns: Sequence[Turn]) -> Counter[str]:
    """Gives the turns to the calls that hooks make, does the agent's chores, and counts commits."""
    start, said = datetime.now().replace(hour=6, minute=0), iter(turns)
    with Vault.init(root) as vault:
        for number in range(_REAL_CONVERSATIONS):
            origin = where(str(number))
            for minute in (*range(_REAL_TURNS), 45):
                now = start + timedelta(minutes=75 * number + minute)
                os.environ["VAULTSYNC_NOW"] = now.isoformat()
                if minute < _REAL_TURNS:
                    vault.conversations.turn(origin, *next(said))
                vault.commit(unsettled=vault.episodes.under_way())
            for job in vault.due_jobs():
                vault.run(job, if_due=True)
    return Counter(line.partition(":")[0] for line in git(root, "log", "--format=%s").splitlines())


def main(data: Path, vault: Path) -> None:
    notes = dict(note_texts(vault)) | {SETTINGS_FILE: (vault / SETTINGS_FILE).read_text("utf-8")}
    commits = history_of(notes)
    played = Counter(commit.kind for commit in commits)
    print(f"{len(commits):,} commits: {dict(played.most_common())}")
    os.environ["VAULTSYNC_STANDBY"] = "0"
    with tempfile.TemporaryDirectory() as scratch:
        grow(first := Path(scratch, "first"), commits)
        exchange(first)
        os.environ["XDG_CONFIG_HOME"] = str(Path(scratch, "config"))
        real = real_day(Path(scratch, "real"), read_corpus(data).turns)
    for kind in ("episodes", "fact", "room", "digest"):
        rates = played[kind] / played["episodes"], real[kind] / _REAL_CONVERSATIONS
        print(f"Commits of `{kind}` for a conversation: {rates[0]:.1f} played, {rates[1]:.1f} real")


if __name__ == "__main__":
    if len(sys.argv) != 3 or not Path(sys.argv[2], SETTINGS_FILE).exists():
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
