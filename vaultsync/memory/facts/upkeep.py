"""Writes down in the files what the book has decided on reading."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from vaultsync.memory.facts.book import Record
from vaultsync.memory.facts.fact import new_id
from vaultsync.memory.facts.plan import Plan
from vaultsync.notes.fact_lines import without_conflict
from vaultsync.privacy.keys import MissingKeyError


@dataclass(frozen=True)
class Step:
    """`action` is promote, expire, supersede, count, encrypt, stamp or drop."""

    action: str
    record: Record


def sealing_steps(plan: Plan) -> list[Step]:
    """Personal words that were typed by hand are encrypted in place, whatever their fate."""
    exposed = [it for it in plan.book.records if it.line.is_exposed and it.fate != "locked"]
    for record in exposed:
        name = new_id() if record.id_is_a_hash else record.id
        plan.rewrite(record.line, plan.sealed(record, name))
    return [Step("encrypt", record) for record in exposed]


def merging_steps(plan: Plan) -> list[Step]:
    """A merge can bring back a retired line, or leave one fact on two lines."""
    book, seen = plan.book, set()
    for line in book.retired.lines:
        if line.has_conflict:
            name = line.attributes.get("id")
            plan.rewrite(line, None if name in seen else without_conflict(line.raw))
            seen.add(name)
    twice = [it.winner for it in book.records if it.fate == "duplicate" and it.has_id and it.winner]
    back = [it for it in book.records if it.fate == "retired" and it.has_id]
    return _steps(plan, list(dict.fromkeys(twice + back)), {})


def promotion_steps(plan: Plan, recalled: Mapping[str, int]) -> list[Step]:
    return _steps(plan, plan.book.records, recalled)


def _steps(plan: Plan, records: list[Record], recalled: Mapping[str, int]) -> list[Step]:
    steps, ids = [], dict[Record, str]()
    # A successor goes first, since that may give it its id.
    for record in sorted(records, key=lambda it: it.fate != "live"):
        # Without the key, a personal line waits for a device that has it.
        with suppress(MissingKeyError):
            if not plan.touches(record) and (action := _settle(plan, record, recalled, ids)):
                steps.append(Step(action, record))
    return steps


def _settle(plan: Plan, record: Record, recalled: Mapping[str, int], ids: dict[Record, str]) -> str:
    book = plan.book
    if record.fate in ("locked", "duplicate"):
        return ""
    if record.fate == "superseded" and (winner := record.winner):
        if winner not in ids and not plan.touches(winner) and winner.fate == "live":
            ids[winner] = plan.update(winner, {})
        plan.retire(record, ids.get(winner, winner.id))
        return "supersede"
    # Words typed in the clear are in no commit yet, so they are encrypted before they may expire.
    if record.fate == "retired" or (record.fate == "expired" and not record.line.is_exposed):
        plan.remove(record)
        return "drop" if record.fate == "retired" else "expire"
    is_due = book.is_permanent(record, recalled)
    moves = is_due and record.line.path != book.settings.layout.long_term
    # A permanent fact has nothing left to earn, and counting on would commit every night.
    extra = 0 if is_due and not moves else recalled.get(record.id, 0)
    data = {"references": str(record.references + extra)} if extra else {}
    ids[record] = plan.update(record, data, permanent=is_due)
    if not plan.touches(record):
        return ""
    if moves:
        return "promote"
    return "encrypt" if record.line.is_exposed else "count" if extra else "stamp"
