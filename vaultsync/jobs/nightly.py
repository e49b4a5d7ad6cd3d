"""The nightly jobs: `tidy` dates the lines of daily notes, and `promote` ages facts."""

import logging

from vaultsync.checking import note_fixes
from vaultsync.memory.facts import recall_counts
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_writes import commit_plan, locked_facts
from vaultsync.memory.facts.nightly_upkeep import Step, promotion_steps
from vaultsync.memory.hot.api import HotMemory
from vaultsync.privacy.encryption import backup_advice
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange

_log = logging.getLogger("vaultsync")


def tidy(call: Call, dry_run: bool) -> list[JobChange]:
    dated = note_fixes.date_daily_lines(call, dry_run)
    return [JobChange("date", path, "undated lines") for path in dated]


def promote(call: Call, dry_run: bool) -> list[JobChange]:
    repo = call.session.repo
    if dry_run:
        plan = FactPlan(call, dry_run=True)
        steps = promotion_steps(plan, recall_counts.counts(repo))
    else:
        typed = [fact for fact in current_facts(call).records if fact.line.is_exposed]
        with locked_facts(call) as plan, recall_counts.taken(repo) as counts:
            waiting = {fact.line.raw for fact in plan.facts.records if fact.line.is_exposed}
            steps = [Step("encrypt", fact) for fact in typed if fact.line.raw not in waiting]
            steps += promotion_steps(plan, counts)
            commit_plan(call, plan, "promote: facts")
        if plan.made_key:
            _log.warning(backup_advice(plan.made_key))
    moves = HotMemory(call.session).tidy(dry_run=dry_run)
    moved = [JobChange("move", move.to, f"{move.path}:{move.line}") for move in moves]
    return [*map(_as_change, steps), *moved]


def _as_change(step: Step) -> JobChange:
    """A timer's output goes to a log, so a private fact is named by its id at most."""
    record = step.record
    name = f"fact {record.id}" if record.has_id else f"line {record.line.line}"
    what = name if record.private else f"{name}, {mask(record.words)}"
    return JobChange(step.action, record.line.path, what)
