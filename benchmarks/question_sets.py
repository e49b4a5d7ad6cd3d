"""Questions with the lines that answer them.

`SETS/NAME/` has notes in `vault/`, and a `questions.jsonl` with lines like this:

    {"question": "...", "kind": "single-hop", "evidence": [{"path": "Daily/x.md", "line": 7}]}

In data/recall/, `@ DATE` starts a day's log and `= PATH` a note. `?` asks about the line above, `~`
asks with a typo, and `!` asks what that line once answered.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vaultsync import Vault

_OWN = Path(__file__).parent / "data" / "recall"
_QUIET = _OWN / "no-memory.txt"
# The day after the last entry of the model-labelled sets.
OWN_NOW = "2031-03-16T10:00"

Place = tuple[str, int]


@dataclass(frozen=True)
class Question:
    """`outdated` lines once answered it. Nothing is fitted on a question that is `held_out`."""

    text: str
    kind: str
    evidence: set[Place] = field(default_factory=set)
    outdated: set[Place] = field(default_factory=set)
    held_out: bool = False


@dataclass(frozen=True)
class QuestionSet:
    name: str
    notes: dict[str, str]
    questions: list[Question]

    @contextmanager
    def opened(self) -> Iterator[Vault]:
        with tempfile.TemporaryDirectory() as scratch:
            for path, text in self.notes.items():
                Path(scratch, path).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, path).write_text(text, "utf-8")
            with Vault.init(scratch) as vault:
                yield vault


def sets_in(folder: Path) -> list[QuestionSet]:
    files = sorted(folder.glob("*/questions.jsonl"))
    if not files:
        raise SystemExit(f"{folder} holds no */questions.jsonl. question_sets.py has the format.")
    return [_read_set(file) for file in files]


def _read_set(file: Path) -> QuestionSet:
    root = file.parent / "vault"
    notes = {
        note.relative_to(root).as_posix(): note.read_text("utf-8") for note in root.rglob("*.md")
    }
    questions = [
        Question(
            row["question"],
            row.get("kind", "other"),
            {(place["path"], place["line"]) for place in row["evidence"]},
        )
        for row in map(json.loads, filter(None, file.read_text("utf-8").split("\n")))
    ]
    return QuestionSet(file.parent.name, dict(sorted(notes.items())), questions)


def own_set() -> QuestionSet:
    """All kinds share one vault, so that each is noise to the others."""
    notes: dict[str, list[str]] = defaultdict(list)
    kinds: dict[str, dict[str, Question]] = defaultdict(dict)
    for file in sorted(set(_OWN.glob("*.txt")) - {_QUIET}):
        path = prefix = ""
        for line in file.read_text("utf-8").splitlines():
            mark, rest = line[:2], line[2:]
            if mark == "@ ":
                path, prefix = f"Daily/{rest}.md", f"- {rest}: "
                notes[path] = notes[path] or [f"# {rest}", "", "## Log", ""]
            elif mark == "= ":
                path, prefix = rest, ""
            elif mark in ("? ", "~ ", "! "):
                kind = "typos" if mark == "~ " else file.stem
                new = Question(rest, kind, held_out=len(kinds[kind]) % 2 == 1)
                question = kinds[kind].setdefault(rest, new)
                places = question.outdated if mark == "! " else question.evidence
                places.add((path, len(notes[path])))
            else:
                notes[path].append(prefix + line)
    texts = {path: "\n".join(lines) + "\n" for path, lines in notes.items()}
    return QuestionSet(
        "own", texts, [question for kind in kinds.values() for question in kind.values()]
    )


def quiet_messages() -> list[Question]:
    lines = _QUIET.read_text("utf-8").splitlines()
    return [Question(line, "no memory", held_out=at % 2 == 1) for at, line in enumerate(lines)]
