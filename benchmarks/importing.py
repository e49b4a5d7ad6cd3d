"""How import time grows with the size of a chat log: python benchmarks/importing.py

The log has 100 messages a day. Five times the messages should cost about five times as much.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from vaultsync import Vault

SIZES = (20_000, 100_000)
MOST_GROWTH = 10
WORDS = (
    "the pump kiln was is not ready today please check why Atlas deploys from main again".split()
)


def write_log(file: Path, size: int) -> None:
    rng = random.Random(1)
    with file.open("w") as log:
        for n in range(size):
            words = " ".join(rng.choices(WORDS, k=rng.randint(3, 50)))
            role = ("user", "assistant")[n % 2]
            print(json.dumps({"role": role, "content": words, "time": 1.6e9 + n * 864}), file=log)


def cpu_seconds() -> float:
    """Of this process and of git."""
    return sum(os.times()[:4])


def seconds(size: int) -> float:
    with tempfile.TemporaryDirectory() as folder, Vault.init(Path(folder, "vault")) as vault:
        write_log(log := Path(folder, "chat.jsonl"), size)
        times = []
        for new in (size, 0):
            start = cpu_seconds()
            assert vault.import_from(log).added == new
            times.append(cpu_seconds() - start)
        count = ["git", "-C", str(vault.root), "rev-list", "--count", "--grep=^import:", "HEAD"]
        commits = int(subprocess.check_output(count))
    print(f"{size:,} messages: {times[0]:.1f} s, {commits} commits; again: {times[1]:.1f} s")
    return times[0]


def main() -> int:
    small, large = map(seconds, SIZES)
    print(f"{large / small:.1f} times")
    return int(large / small > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
