"""Time and peak memory of importing a ChatGPT export: python benchmarks/importing.py [SIZE...]

Each conversation has 20 messages, drawn from the exchanges in data/lives. Each import runs in a
process of its own. Ten times the messages should take about ten times as long, and the import
should need little more memory.
"""

import json
import os
import random
import re
import resource
import sys
import tempfile
import uuid
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from vaultsync import Vault

SIZES = (10_000, 100_000)
MOST_SLOWDOWN, MOST_GROWTH_OF_MEMORY = 2, 1.5
MESSAGES_IN_A_CHAT = 20
THREE_YEARS, LAST_TIME = 3 * 365 * 86_400, 1_790_000_000
LIVES = Path(__file__).parent / "data" / "lives"
Costs = dict[str, tuple[float, float]]


def exchanges() -> list[tuple[str, str]]:
    text = "\n".join(file.read_text() for file in sorted(LIVES.glob("*.txt")))
    return re.findall(r"^U: (.+)\nA: (.+)", text, re.M)


def write_export(file: Path, size: int) -> None:
    rng, pool, chats = random.Random(1), exchanges(), size // MESSAGES_IN_A_CHAT
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w") as out,
    ):
        for number in range(chats):
            mapping, last, time = {}, None, LAST_TIME - THREE_YEARS * number / chats
            texts = [text for pair in rng.sample(pool, MESSAGES_IN_A_CHAT // 2) for text in pair]
            for at, text in enumerate(texts):
                id = str(uuid.UUID(int=rng.getrandbits(128)))
                message = {
                    "id": id,
                    "author": {"role": ("user", "assistant")[at % 2]},
                    "create_time": time + 30 * at,
                    "content": {"content_type": "text", "parts": [text]},
                    "recipient": "all",
                }
                mapping[id], last = {"id": id, "parent": last, "message": message}, id
            chat = {"id": f"chat-{number}", "current_node": last, "mapping": mapping}
            out.write((b"," if number else b"[") + json.dumps(chat).encode())
        out.write(b"]")


def run_import(root: Path, export: Path, is_new: bool) -> Costs:
    """By the end of each step: its seconds of CPU, with git's, and the peak of memory in MB."""
    costs, start, current = Costs(), 0.0, "Importing"

    def progress(step: str, done: int, total: int) -> None:
        """A step lasts until the next one begins."""
        nonlocal start, current
        if step != current:
            now, peak = sum(os.times()[:4]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            costs[current] = now - start, peak / (1e6 if sys.platform == "darwin" else 1e3)
            start, current = now, step

    with Vault(root, progress=progress) as vault:
        result = vault.import_from(export)
        assert not result.problems and bool(result.added) == is_new
        progress("", 0, 0)
    return costs


def measure(size: int) -> tuple[float, float]:
    """Returns the seconds for each message, and the peak of memory, before indexing."""
    with tempfile.TemporaryDirectory() as folder:
        root, export = Path(folder, "vault"), Path(folder, "export.zip")
        Vault.init(root).close()
        write_export(export, size)
        runs: list[Costs] = []
        for name in ("first", "again"):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                runs.append(process.submit(run_import, root, export, not runs).result())
            for step, (seconds, peak) in runs[-1].items():
                print(f"{size:,}, {name}: {step}: {seconds:.1f} s, {peak:.0f} MB", flush=True)
    seconds, peak = runs[0]["Importing"]
    return seconds / size, peak


def main() -> int:
    costs = [measure(size) for size in list(map(int, sys.argv[1:])) or SIZES]
    (small_time, small_memory), (time, memory) = costs[0], costs[-1]
    return int(time > MOST_SLOWDOWN * small_time or memory > MOST_GROWTH_OF_MEMORY * small_memory)


if __name__ == "__main__":
    sys.exit(main())
