"""How long the app takes to answer each page, on a large vault against one a tenth of its size.

    python benchmarks/app_pages.py DATA

It takes the median wall time over HTTP. Exits 1 if a ratio is over 15.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
from mirror_cost import make_board
from speed_text import Corpus, read_corpus
from speed_vault import write_vault

from vaultsync import Vault

SIZES, TARGET, ROUNDS = (5_000, 50_000), 15.0, 5
_ENTRIES_PER_TASK = 25


def measure(corpus: Corpus, root: Path, entries: int) -> dict[str, float]:
    make_board(root, entries // _ENTRIES_PER_TASK)
    write_vault(corpus, root, entries)
    with Vault.init(root) as vault:
        hub, status = vault.overview.around().nodes[0].id, vault.status()
        counts = len(vault.tasks.list()), len(vault.facts.list())
    print(f"{status.notes:,} notes, {counts[0]:,} tasks, {counts[1]:,} facts", flush=True)
    pages = {path: path for path in ("/", "/tasks", "/tasks/map", "/memory", "/graph", "/health")}
    pages |= {path: f"{path}?typing=1&q=house+insur" for path in ("/search", "/search/recall")}
    pages |= {"a hub's graph": f"/graph?at={hub}", "a hub's note": f"/note/{hub}"}
    pages |= {"its history": f"/history/{hub}"}
    command = [sys.executable, "-m", "vaultsync", "-C", str(root), "app", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
        assert app.stdout
        try:
            link = app.stdout.readline().split()[-1]
            address = link.partition("/login")[0]
            with httpx2.Client(base_url=address, trust_env=False, timeout=600) as client:
                client.get(link)
                return {name: _median(client, path) for name, path in pages.items()}
        finally:
            app.terminate()


def _median(client: httpx2.Client, path: str) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        client.get(path).raise_for_status()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> int:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    corpus = read_corpus(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VAULTSYNC_CONFIG_DIR"] = f"{folder}/config"
        small, large = (measure(corpus, Path(folder, str(size)), size) for size in SIZES)
    for name, seconds in large.items():
        ratio = seconds / small[name]
        print(f"{name:<16}{small[name] * 1000:6.0f} ms{seconds * 1000:7.0f} ms{ratio:6.1f}")
    return int(any(large[name] / small[name] > TARGET for name in large))


if __name__ == "__main__":
    sys.exit(main())
