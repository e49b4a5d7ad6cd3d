"""Measures forgetting on files in the format of benchmarks/lives.py.

python benchmarks/forgetting.py requests LIFE...
python benchmarks/forgetting.py finder LIFE...
python benchmarks/forgetting.py examples

`requests` lists the user's messages that are taken for a request to forget. `finder` imports each
life, and gives the finder each question about one earlier remark, as a loose description of that.
`examples` refits the classifier, and counts what becomes of each example, its style left out.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from fit_classifier import fit, read_examples, vector_of

from vaultsync import Vault
from vaultsync.forgetting import requests as rules
from vaultsync.forgetting.requests import may_be_request, request_in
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
    print(
        sum(may_be_request(message, vectors) for message in messages), "are left to the assistant"
    )
    print(*taken, f'{len(taken)} of {len(messages)} messages; {with_word} have "forget"', sep="\n")


def examples() -> None:
    labelled = read_examples("forgetting")
    chances = fit("forgetting", labelled, np.stack([vector_of(one.text) for one in labelled]))
    by_words, by_both = (1 - chances[name]["other"] for name in ("words", "words_and_vectors"))
    counts = Counter[str]()
    for one, first, chance in zip(labelled, by_words, by_both, strict=True):
        kind = "look-alikes" if one.label == "other" else "requests"
        is_read = rules._has_sign(one.text) and first >= rules._WORTH_READING
        may_act = is_read and rules._asks_to_remove(one.text)
        counts[kind] += 1
        counts[f"{kind} carried out"] += may_act and chance >= rules._SURE
        counts[f"{kind} carried out in a project"] += may_act and chance >= rules._SURE_IN_A_PROJECT
        counts[f"{kind} carried out or left to the assistant"] += (
            is_read and chance >= rules._POSSIBLE
        )
    print(*(f"{count:4} {name}" for name, count in sorted(counts.items())), sep="\n")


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
    if sys.argv[1:] == ["examples"]:
        examples()
        raise SystemExit
    if len(sys.argv) < 3 or sys.argv[1] not in ("requests", "finder"):
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        {"requests": requests, "finder": finder}[sys.argv[1]](sys.argv[2:], Path(scratch))
