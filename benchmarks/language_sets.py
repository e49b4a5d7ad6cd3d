"""The same articles and questions in several languages.

Their folder has a file such as `de.json` for each language. A question with no answer has no path.

    {"notes": {"Guides/1.md": "- ..."},
     "questions": [{"question": "...", "path": "Guides/1.md", "answer": "..."}]}
"""

import json
from collections.abc import Sequence
from pathlib import Path

from question_sets import Question, QuestionSet

from vaultsync import Vault

LIVES = {"abroad-1": "de", "abroad-2": "de", "abroad-3": "zh", "abroad-4": "es"}


def name_languages(vault: Vault, languages: Sequence[str]) -> None:
    with (vault.root / "vaultsync.yaml").open("a", encoding="utf-8") as settings:
        settings.write(f"\nlanguages: [{', '.join(languages)}]\n")
    vault.index()


def articles_in(folder: Path) -> list[QuestionSet]:
    """Every third article is held out, and the last quarter of the questions with no answer."""
    if not (files := [file for file in sorted(folder.glob("*.json")) if file.stem != "en"]):
        raise SystemExit(f"{folder} holds no LANGUAGE.json. language_sets.py has the format.")
    return [_read(file) for file in files]


def _read(file: Path) -> QuestionSet:
    data = json.loads(file.read_text("utf-8"))
    notes, held_out = data["notes"], list(data["notes"])[2::3]
    unknown = [row["question"] for row in data["questions"] if not row["path"]]
    questions = [
        Question(text, "no memory", held_out=4 * at >= 3 * len(unknown))
        for at, text in enumerate(unknown)
    ]
    for row in (row for row in data["questions"] if row["path"]):
        lines = enumerate(notes[row["path"]].split("\n"), 1)
        if evidence := {(row["path"], at) for at, line in lines if row["answer"] in line}:
            is_held_out = row["path"] in held_out
            questions.append(Question(row["question"], "notes", evidence, held_out=is_held_out))
    return QuestionSet(file.stem, notes, questions)
