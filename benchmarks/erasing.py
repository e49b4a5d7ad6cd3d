"""Times an erase in a long history, and kills erases and the syncs that follow them.

Each kill is a SIGKILL to the whole process group, at a random moment. The next sync must leave the
text in no git object and no file, and every other line, stash and unsent commit in place.

    python benchmarks/erasing.py --commits 5000 --kills 40 --seed 1
"""

import argparse
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from vaultsync import Vault

_WORD = "Larkfield"


def git(root: Path, *args: str, stdin: bytes = b"") -> bytes:
    command = ["git", "-c", "user.name=Sam", "-c", "user.email=sam@example.org", "-C", str(root)]
    return subprocess.run([*command, *args], input=stdin, capture_output=True, check=True).stdout


def append(file: Path, line: str) -> None:
    with file.open("a") as opened:
        opened.write(f"- {line}\n")


def sync(root: Path) -> None:
    with Vault(root) as vault:
        assert (done := vault.sync()).ok, done.problems


def erase(root: Path) -> None:
    with Vault(root) as vault:
        if matches := vault.erasing.find(_WORD):
            assert vault.erasing.erase(matches).on_remote


def make(folder: Path, commits: int) -> None:
    """Two devices with work of every kind. The text is in the first of the commits."""
    laptop, phone = folder / "laptop", folder / "phone"
    laptop.mkdir(parents=True)
    (laptop / "vaultsync.yaml").write_text("format: 1\nmodel: none\n")
    append(laptop / "Plan.md", f"The {_WORD} appointment went badly\n- kept line")
    Vault.init(laptop).close()
    sync(laptop)
    branch, stream, text = git(laptop, "symbolic-ref", "HEAD").decode().strip(), "", ""
    for number in range(commits):
        text = text * bool(number % 20) + f"- Checked valve {number} on the north side.\n"
        stream += f"commit {branch}\ncommitter Sam <sam@example.org> {number + 10**9} +0000\n"
        stream += f"data 4\nlog\n{f'from {branch}^0' * (not number)}\n".replace("\n\n", "\n")
        stream += f"M 100644 inline Log/{number // 20}.md\ndata {len(text)}\n{text}\n"
    git(laptop, "fast-import", stdin=stream.encode())
    git(laptop, "reset", "--hard")
    git(folder, "clone", "--bare", "--no-local", "laptop", "remote")
    git(folder, "clone", "--no-local", "remote", "phone")
    git(laptop, "remote", "add", "origin", "../remote")
    git(phone, "remote", "set-url", "origin", "../remote")
    for root in (laptop, phone):
        sync(root)
        append(root / "Plan.md", f"stashed on the {root.name}")
        git(root, "stash")
        append(root / "Plan.md", f"unsent on the {root.name}")
        git(root, "commit", "--no-verify", "-am", "by hand")
        append(root / "Plan.md", f"typed on the {root.name}")


def check(folder: Path) -> None:
    for root in folder.iterdir():
        git(root, "fsck")
        held = [git(root, "cat-file", "--batch-all-objects", "--batch")]
        held += (file.read_bytes() for file in root.rglob("*") if file.is_file())
        assert not any(_WORD.lower().encode() in data.lower() for data in held), root
    plan = (folder / "phone/Plan.md").read_text()
    for name in ("laptop", "phone"):
        lines = ("kept line", f"unsent on the {name}", f"typed on the {name}")
        assert [plan.count(line) for line in lines] == [1, 1, 1], plan
        assert f"+- stashed on the {name}" in git(folder / name, "stash", "show", "-p").decode()


def timed(work: Callable[[], None], kill_after: float | None = None) -> tuple[float, bool]:
    """Runs it in a process group of its own. Returns the seconds, and whether it was killed."""
    start = time.monotonic()
    if not (child := os.fork()):
        os.setpgid(0, 0)
        work()
        os._exit(0)
    if kill_after is not None:
        os.setpgid(child, child)
        time.sleep(kill_after)
        os.killpg(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return time.monotonic() - start, bool(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--commits", 5000), ("--kills", 40), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    chance, kills = random.Random(options.seed), Counter[str]()
    top = Path(tempfile.mkdtemp())
    laptop, phone = (folder := top / "run") / "laptop", folder / "phone"
    steps = {"erase": partial(erase, laptop), "follow": partial(sync, phone)}
    for commits in (options.commits, 3):
        make(top / str(commits), commits)
        shutil.copytree(top / str(commits), folder)
        seconds = {name: timed(step)[0] for name, step in steps.items()}
        check(folder)
        shutil.rmtree(folder)
        print(f"{commits} commits:", *(f"{name} {took:.1f} s" for name, took in seconds.items()))
    while kills.total() < options.kills:
        shutil.copytree(top / "3", folder)
        for name, step in steps.items():
            kills[name] += timed(step, chance.uniform(0, seconds[name]))[1]
            # Killed before it was confirmed, an erase has not begun.
            has_begun = any(laptop.glob(".git/vaultsync/state/erase*"))
            kills["before it began"] += name == "erase" and not has_begun
            kills["erase"] -= name == "erase" and not has_begun
            timed(partial(sync, laptop) if name == "erase" and has_begun else step)
        check(folder)
        shutil.rmtree(folder)
    print(f"{dict(kills)} kills: no text left, and nothing else lost")
    shutil.rmtree(top)


if __name__ == "__main__":
    main()
