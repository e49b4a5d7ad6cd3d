"""Measures forgetting on files in the format of benchmarks/lives.py.

python benchmarks/forgetting.py requests LIFE...
python benchmarks/forgetting.py finder LIFE...

`requests` lists the user's messages that are taken for a request to forget. `finder` imports each
life, and gives the finder each question about one earlier remark, as a loose description of that.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from vaultsync import Vault
from vaultsync.forgetting.requests import request_in
from vaultsync.index.sentence_vectors import SentenceVectors
from vaultsync.index.storage.keyring import Keyring
from vaultsync.settings.config import Settings


def rows_of(file: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(file).read_text("utf-8").splitlines()]


def requests(files: list[str], folder: Path) -> None:
    vectors = SentenceVectors(folder, Keyring(Settings()), Settings())
    rows = (row for file in files for row in rows_of(file))
    messages = {text for row in rows if (text := row.get("user") or row.get("message"))}
    taken = [message for message in messages if request_in(message, vectors)]
    with_word = sum("forget" in message.lower() for message in messages)
    print(*taken, f'{len(taken)} of {len(messages)} messages; {with_word} have "forget"', sep="\n")


def finder(files: list[str], folder: Path) -> None:
    counts, seconds = Counter[str](), []
    for number, file in enumerate(files):
        rows, log = rows_of(file), folder / "chat.jsonl"
        messages = (
            {"role": role, "content": row[role], "time": row["at"]}
            for row in rows
            for role in ("user", "assistant")
            if row.get(role)
        )
        log.write_text("\n".join(map(json.dumps, messages)))
        with Vault.init(folder / str(number)) as vault:
            vault.import_from(log)
            for row in (row for row in rows if row.get("kind") == "one"):
                start, matches = time.process_time(), vault.forgetting.find(row["message"])
                seconds.append(time.process_time() - start)
                wanted = [match for match in matches if _has(match.text, row["expect"][0])]
                sure = [match for match in matches if match.sure]
                counts["descriptions"] += 1
                counts["the remark is listed"] += bool(wanted)
                counts["the remark is sure"] += any(match.sure for match in wanted)
                counts["only others are sure"] += bool(sure) and not any(m.sure for m in wanted)
                counts["sure sentences"] += len(sure)
                counts["listed sentences"] += len(matches)
    print(dict(counts), f"median {sorted(seconds)[len(seconds) // 2]:.2f} CPU seconds")


def _has(text: str, starts: list[str]) -> bool:
    return 2 * sum(start in text.lower() for start in starts) > len(starts)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("requests", "finder"):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        {"requests": requests, "finder": finder}[sys.argv[1]](sys.argv[2:], Path(scratch))
