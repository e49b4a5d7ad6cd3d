"""A person's months with an assistant, and later messages that need them or need nothing.

A folder of lives has a `.jsonl` file for each person, in time order, with lines of two kinds. A
line of memory needs 60% of an `expect` list's words, which are cut to five letters.

    {"at": "2026-01-08T13:23", "session": "chat-1", "user": "...", "assistant": "..."}
    {"at": "2026-06-01T07:44", "kind": "one", "message": "...", "expect": [["okafo", "boile"]]}

In data/lives/, `@ DATE chat` or `@ DATE project:NAME` starts a conversation. `U:` is a message,
`A:` its reply, `N:` a logged line, `F:` a fact and `P: PATH |` a note's line.
`? KIND | WHERE | MESSAGE | WORDS` is a later message, where `;` separates expected things.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from vaultsync import Vault
from vaultsync.chat.participants import Origin

OWN_LIVES = Path(__file__).parent / "data" / "lives"
# The last day of the stories, before the first of their facts has expired.
_ASKED_ON = "2026-05-31T23:00"
_LINE, _SHARE = 450, 0.6
_DATES_AND_SOURCES = re.compile(r"\d{4}-\d\d-\d\d|\(episodes/.*|\.md:\d+")


@dataclass(frozen=True)
class Said:
    """`kind` is turn, log, fact or page. A turn has a `reply`, and a page a `path`."""

    kind: str
    at: str
    session: str
    project: str
    text: str
    reply: str = ""
    path: str = ""


@dataclass(frozen=True)
class Probe:
    """Each list in `expect` has the telling words of one thing, which one line must have: all of
    them as they stand or, if they `are_stems`, most of them."""

    kind: str
    at: str
    project: str
    text: str
    expect: list[list[str]] = field(default_factory=list)
    are_stems: bool = False

    def is_met_by(self, wanted: list[str], line: str) -> bool:
        text = _DATES_AND_SOURCES.sub(" ", line[:_LINE].lower())
        if not self.are_stems:
            return all(word in text for word in wanted)
        stems = {word[:5] for word in re.findall(r"[a-z]{3,}|\d+", text)}
        return len(stems.intersection(wanted)) >= _SHARE * len(wanted)


@dataclass(frozen=True)
class Life:
    name: str
    events: list[Said | Probe]


def where(session: str, project: str = "") -> Origin:
    return {"host": "hermes", "session": session, "chat": {"platform": "cli"}, "project": project}


def play(vault: Vault, life: Life) -> Iterator[Probe]:
    """Tells the vault what was said, and stops at each probe with the clock set to its time."""
    for number, event in enumerate(life.events):
        os.environ["VAULTSYNC_NOW"] = event.at
        if isinstance(event, Probe):
            yield event
        elif event.kind == "turn":
            place = where(f"{life.name} {event.session}", event.project)
            vault.conversations.turn(place, event.text, event.reply, id=str(number))
        elif event.kind == "log":
            vault.log(event.text)
        elif event.kind == "fact":
            vault.facts.add(event.text)
        else:
            (file := vault.root / event.path).parent.mkdir(exist_ok=True)
            with file.open("a", encoding="utf-8") as note:
                note.write(f"- {event.text}\n")
            vault.refresh([event.path])


def lives_in(folder: Path) -> list[Life]:
    if not (files := sorted(folder.glob("*.jsonl"))):
        raise SystemExit(f"{folder} holds no *.jsonl. life_stories.py has the format.")
    rows = {file.stem: filter(None, file.read_text("utf-8").split("\n")) for file in files}
    return [Life(name, [_event(json.loads(row)) for row in own]) for name, own in rows.items()]


def _event(row: dict) -> Said | Probe:  # type: ignore[type-arg]
    if "user" in row:
        return Said("turn", row["at"], row["session"], "", row["user"], row["assistant"])
    return Probe(row["kind"], row["at"], "", row["message"], row["expect"], are_stems=True)


def own_lives(folder: Path = OWN_LIVES) -> list[Life]:
    return [Life(file.stem, list(_own_events(file))) for file in sorted(folder.glob("*.txt"))]


def _own_events(file: Path) -> Iterator[Said | Probe]:
    day = session = project = message = ""
    for number, line in enumerate(file.read_text("utf-8").splitlines()):
        mark, _, rest = line.replace("\\n", "\n").partition(" ")
        if mark == "@":
            (day, place), session = rest.split(), str(number)
            project = place.partition(":")[2]
        elif mark == "U:":
            message = rest
        elif mark == "?":
            kind, place, text, words = (part.strip() for part in rest.split("|"))
            expect = [group.lower().split() for group in words.split(";") if group.strip()]
            yield Probe(kind, _ASKED_ON, place.partition(":")[2], text, expect)
        elif mark:
            at = (datetime.fromisoformat(day) + timedelta(hours=9, minutes=number)).isoformat()
            if mark == "A:":
                yield Said("turn", at, session, project, message, rest)
            elif mark == "P:":
                path, _, text = rest.partition(" | ")
                yield Said("page", at, session, project, text, path=path)
            else:
                yield Said({"N:": "log", "F:": "fact"}[mark], at, session, project, rest)
