"""Writes into the files what has been decided on reading: promotion, expiry and the like."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from vaultsync.memory.facts.fact import new_id
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord
from vaultsync.memory.facts.rival_facts import plan_rivals
from vaultsync.notes.fact_lines import without_conflict
from vaultsync.privacy.encryption import MissingKeyError


@dataclass(frozen=True)
class Step:
    """`action` is promote, expire, supersede, count, encrypt, stamp or drop."""

    action: str
    record: FactRecord


def plan_encryption(plan: FactPlan) -> None:
    """Encrypts in place the personal facts that were typed by hand, even if they no longer hold."""
    for record in plan.facts.exposed():
        if record.state != "locked":
            id = new_id() if record.id_is_a_hash else record.id
            plan.rewrite(record.line, plan.encrypted_line(record, id))


def plan_merge_repair(plan: FactPlan) -> None:
    """A merge can bring back a retired line, or leave one fact on two lines."""
    plan_rivals(plan)
    facts, seen = plan.facts, set()
    for line in facts.retired.lines:
        if line.has_conflict:
            id = line.attributes.get("id")
            plan.rewrite(line, None if id in seen else without_conflict(line.raw))
            seen.add(id)
    with_ids = [record for record in facts.records if record.has_id]
    doubled = [
        record.winner for record in with_ids if record.state == "duplicate" and record.winner
    ]
    retired = [record for record in with_ids if record.state == "retired"]
    _steps(plan, list(dict.fromkeys(doubled + retired)), {})


def promotion_steps(plan: FactPlan, recalled: Mapping[str, int]) -> list[Step]:
    return _steps(plan, plan.facts.records, recalled)


def _steps(plan: FactPlan, records: list[FactRecord], recalled: Mapping[str, int]) -> list[Step]:
    steps, ids = [], dict[FactRecord, str]()
    # A successor goes first, since that may give it its id.
    for record in sorted(records, key=lambda record: record.state != "live"):
        # Without the key, a personal line waits for a device that has it.
        with suppress(MissingKeyError):
            if not plan.touches(record) and (action := _plan_step(plan, record, recalled, ids)):
                steps.append(Step(action, record))
    return steps


def _plan_step(
    plan: FactPlan, record: FactRecord, recalled: Mapping[str, int], ids: dict[FactRecord, str]
) -> str:
    """Plans what one record needs, and returns the action or "". `ids` collects the final ids."""
    facts = plan.facts
    if record.state in ("locked", "duplicate"):
        return ""
    if record.state == "superseded" and (winner := record.winner):
        if winner not in ids and not plan.touches(winner) and winner.state == "live":
            ids[winner] = plan.update(winner, {})
        plan.retire(record, ids.get(winner, winner.id))
        return "supersede"
    is_over = record.state == "expired" and facts.expiry(record) <= plan.time.passed.date()
    # Words typed in the clear are in no commit yet, so they are encrypted before they may expire.
    if record.state == "retired" or (is_over and not record.line.is_exposed):
        plan.remove(record)
        return "drop" if record.state == "retired" else "expire"
    is_due = facts.is_permanent(record, recalled)
    moves = is_due and record.line.path != facts.settings.layout.long_term
    # A permanent fact has nothing left to earn, and counting on would commit every night.
    extra = 0 if is_due and not moves else recalled.get(record.id, 0)
    data = {"references": str(record.references + extra)} if extra else {}
    ids[record] = plan.update(record, data, permanent=is_due)
    if not plan.touches(record):
        return ""
    if moves:
        return "promote"
    return "encrypt" if record.line.is_exposed else "count" if extra else "stamp"
