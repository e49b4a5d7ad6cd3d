"""Writes into the files what has been decided on reading: promotion, expiry and the like."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from vaultsync.memory.facts.fact import CORRECTED, new_id
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord, FactSet
from vaultsync.merge.conflict_tags import CONFLICT, conflict_number, with_number, with_tag
from vaultsync.merge.outline import read_outline
from vaultsync.merge.version_groups import group_versions
from vaultsync.notes.fact_lines import as_top_item, marked_private, without_conflict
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
    _plan_rivals(plan)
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


def _plan_rivals(plan: FactPlan) -> None:
    """Two devices that correct one fact each retire it and add another. This puts those successors
    below each other, tagged as a conflict. It needs no key."""
    facts = plan.facts
    successors: dict[str, set[str]] = defaultdict(set)
    for line in facts.retired.lines:
        if line.has_conflict:
            successors[line.attributes.get("id", "")].add(line.attributes.get("successor", ""))
    number = max((conflict_number(record.line.raw) for record in facts.records), default=0)
    for _, ids in sorted(successors.items()):
        rivals = {rival for id in ids for rival in _holding_for(facts, id)}
        rivals = {rival for rival in rivals if not plan.touches(rival)}
        if not _disagree(rivals):
            continue
        number, is_permanent = number + 1, any(rival.permanent for rival in rivals)
        for rival in sorted(rivals, key=lambda rival: (rival.stated, rival.id)):
            raw = with_number(with_tag("item", as_top_item(rival.line.raw), CONFLICT), number)
            plan.remove(rival)
            plan.append(marked_private(raw) if rival.line.private else raw, is_permanent)


def _holding_for(facts: FactSet, id: str) -> list[FactRecord]:
    """The fact that has taken this one's place by now, with any that it is in conflict with."""
    id = facts.retired.successors(id)[-1]
    record = next((record for record in facts.records if record.id == id), None)
    record = record.winner if record and record.state == "duplicate" else record
    if not record or record.state in ("retired", "expired"):
        return []
    path, number = record.line.path, record.line.line
    groups = group_versions(read_outline(facts.texts[path].split("\n")).units)
    lines = next((own for g in groups if number in (own := {u.line for u in g})), {number})
    return [r for r in facts.records if r.line.path == path and r.line.line in lines]


def _disagree(rivals: set[FactRecord]) -> bool:
    """Of two changes that were only mentioned, on different days, the later one simply holds."""
    wordings = {rival.id if rival.state == "locked" else rival.digest for rival in rivals}
    is_corrected = any(rival.source == CORRECTED for rival in rivals)
    return len(wordings) > 1 and (is_corrected or len({rival.stated for rival in rivals}) == 1)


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
