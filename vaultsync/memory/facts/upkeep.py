"""Writes down in the files what the book has decided on reading."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from vaultsync.memory.facts.fact import new_id
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord
from vaultsync.notes.fact_lines import without_conflict
from vaultsync.privacy.encryption import MissingKeyError


@dataclass(frozen=True)
class Step:
    """`action` is promote, expire, supersede, count, encrypt, stamp or drop."""

    action: str
    record: FactRecord


def sealing_steps(plan: FactPlan) -> list[Step]:
    """Personal words that were typed by hand are encrypted in place, whatever their fate."""
    exposed = [
        record
        for record in plan.facts.records
        if record.line.is_exposed and record.state != "locked"
    ]
    for record in exposed:
        name = new_id() if record.id_is_a_hash else record.id
        plan.rewrite(record.line, plan.sealed(record, name))
    return [Step("encrypt", record) for record in exposed]


def merging_steps(plan: FactPlan) -> list[Step]:
    """A merge can bring back a retired line, or leave one fact on two lines."""
    book, seen = plan.facts, set()
    for line in book.retired.lines:
        if line.has_conflict:
            name = line.attributes.get("id")
            plan.rewrite(line, None if name in seen else without_conflict(line.raw))
            seen.add(name)
    twice = [
        record.winner
        for record in book.records
        if record.state == "duplicate" and record.has_id and record.winner
    ]
    back = [record for record in book.records if record.state == "retired" and record.has_id]
    return _steps(plan, list(dict.fromkeys(twice + back)), {})


def promotion_steps(plan: FactPlan, recalled: Mapping[str, int]) -> list[Step]:
    return _steps(plan, plan.facts.records, recalled)


def _steps(plan: FactPlan, records: list[FactRecord], recalled: Mapping[str, int]) -> list[Step]:
    steps, ids = [], dict[FactRecord, str]()
    # A successor goes first, since that may give it its id.
    for record in sorted(records, key=lambda record: record.state != "live"):
        # Without the key, a personal line waits for a device that has it.
        with suppress(MissingKeyError):
            if not plan.touches(record) and (action := _settle(plan, record, recalled, ids)):
                steps.append(Step(action, record))
    return steps


def _settle(
    plan: FactPlan, record: FactRecord, recalled: Mapping[str, int], ids: dict[FactRecord, str]
) -> str:
    book = plan.facts
    if record.state in ("locked", "duplicate"):
        return ""
    if record.state == "superseded" and (winner := record.winner):
        if winner not in ids and not plan.touches(winner) and winner.state == "live":
            ids[winner] = plan.update(winner, {})
        plan.retire(record, ids.get(winner, winner.id))
        return "supersede"
    # Words typed in the clear are in no commit yet, so they are encrypted before they may expire.
    if record.state == "retired" or (record.state == "expired" and not record.line.is_exposed):
        plan.remove(record)
        return "drop" if record.state == "retired" else "expire"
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
