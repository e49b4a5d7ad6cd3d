"""Two devices that correct one fact each retire it and add another. Those become a conflict."""

from collections import defaultdict

from vaultsync.memory.facts.fact import CORRECTED
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord, FactSet
from vaultsync.merge.conflict_tags import CONFLICT, conflict_number, with_number, with_tag
from vaultsync.merge.outline import read_outline
from vaultsync.merge.version_groups import group_versions
from vaultsync.notes.fact_lines import as_top_item, marked_private


def plan_rivals(plan: FactPlan) -> None:
    """Puts the successors of each such fact below each other, tagged. It needs no key."""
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
    # A hand edit can make the successors a loop.
    for _ in facts.retired.by_id:
        if not (gone := facts.retired.by_id.get(id)):
            break
        id = gone.successor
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
