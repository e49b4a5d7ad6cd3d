"""The demo's made-up notes, written day by day through the same code as any others."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from pathlib import Path

from vaultsync import clock
from vaultsync.progress import Progress
from vaultsync.vault import Vault, open_session

_ENTITIES = (
    ("Maya Chen", "person", "Leads the platform team. Allergic to peanuts and sesame"),
    ("Ines Chen", "person", "Nine years old, plays the cello"),
    ("Tom Okafor", "person", "Heating engineer, works Tuesday to Friday"),
    ("Atlas", "project", "The new billing system, replacing the spreadsheet"),
    ("Hetzner", "service", "Hosts the Atlas servers"),
)
_RELATIONS = (("Ines", "parent", "Maya"), ("Maya", "owns", "Atlas"), ("Atlas", "uses", "Hetzner"))
_DAYS = {
    20: ["Agreed the scope of [[Projects/Atlas|Atlas]] with [[People/Maya Chen|Maya]] #work"],
    17: ["The radiators stayed cold all morning and the boiler showed fault F22 #home"],
    16: [
        "[[People/Tom Okafor|Tom]] repaired the boiler with a new pressure valve, 140 euros #home"
    ],
    12: ["Went to the cello recital of [[People/Ines Chen|Ines]]", "Renewed the car insurance"],
    6: ["Deployed [[Projects/Atlas|Atlas]] to production #work #important"],
    3: ["Maya left for two weeks in Lisbon", "Planted garlic in the north bed #garden"],
}
_FACTS = {
    20: ["Atlas deploys from the main branch", "The spare key is with the neighbour at number 14"],
    12: ["The car is insured until October", "Ines has cello lessons on Wednesdays"],
    3: ["The kitchen tiles come from a yard in Maastricht"],
}


def fill(root: Path, progress: Progress) -> None:
    with days_ago(21):
        vault = Vault.init(root, actor="assistant", progress=progress)
    with vault:
        with days_ago(21):
            for name, kind, about in _ENTITIES:
                vault.add_entity(name, kind, about=about)
            for relation in _RELATIONS:
                vault.link_entities(*relation)
            vault.remember("Bin day is Tuesday, not Monday")
            vault.hot.add("The home server runs Debian, and lives in the attic")
        for ago, lines in _DAYS.items():
            with days_ago(ago):
                for line in lines:
                    vault.log(line)
                for fact in _FACTS.get(ago, ()):
                    vault.facts.add(fact, personal=False)
    with days_ago(2), open_session(root, "editor", progress).call() as call:
        edits = {"MEMORY.md": lambda text: text.replace("Tuesday, not Monday", "Thursday now")}
        call.write(edits, "edit: MEMORY.md")


def days_ago(days: int) -> AbstractContextManager[None]:
    return environment_with("VAULTSYNC_NOW", (clock.now() - timedelta(days)).isoformat())


@contextmanager
def environment_with(name: str, value: str) -> Iterator[None]:
    before = os.environ.get(name, "")
    os.environ[name] = value
    try:
        yield
    finally:
        os.environ[name] = before
