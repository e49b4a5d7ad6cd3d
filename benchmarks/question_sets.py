"""Reads a folder of question sets: NAME/vault/ holds notes, and NAME/questions.jsonl has lines like

{"question": "...", "evidence": [{"path": "Daily/2023-05-08.md", "line": 7}]}
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vaultsync import Vault


@dataclass(frozen=True)
class Question:
    text: str
    evidence: set[tuple[str, int]]


def question_sets(folder: Path) -> Iterator[tuple[str, Vault, list[Question]]]:
    """Each set's name, a scratch copy of its vault, and its questions."""
    files = sorted(folder.glob("*/questions.jsonl"))
    if not files:
        raise SystemExit(
            f"{folder} holds no */questions.jsonl. See docs/ranking.md for the format."
        )
    for file in files:
        rows = map(json.loads, filter(None, file.read_text("utf-8").split("\n")))
        questions = [
            Question(row["question"], {(it["path"], it["line"]) for it in row["evidence"]})
            for row in rows
        ]
        with tempfile.TemporaryDirectory() as scratch:
            for note in (file.parent / "vault").rglob("*.md"):
                copy = Path(scratch) / note.relative_to(file.parent / "vault")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(note, copy)
            with Vault.init(scratch) as vault:
                yield file.parent.name, vault, questions
