"""The job `promote`: facts move up or expire, and hot memory is brought under its mark."""

import logging

from vaultsync.jobs.job import JobChange
from vaultsync.jobs.planning import carry_out, planning
from vaultsync.memory import hot
from vaultsync.memory.facts import recalls
from vaultsync.memory.facts.keys import backup_advice
from vaultsync.memory.facts.plan import Plan
from vaultsync.memory.facts.upkeep import Step, promotion_steps
from vaultsync.session import Call
from vaultsync.statements.secrets import mask

_log = logging.getLogger("vaultsync")


def promote(call: Call, dry_run: bool) -> list[JobChange]:
    repo = call.session.repo
    if dry_run:
        plan = Plan(call.book, repo.root, is_trial=True)
        steps = promotion_steps(plan, recalls.counts(repo))
    else:
        typed = [it for it in call.book.records if it.line.is_exposed]
        with planning(call) as plan, recalls.taken(repo) as counts:
            waiting = {it.line.raw for it in plan.book.records if it.line.is_exposed}
            steps = [Step("encrypt", it) for it in typed if it.line.raw not in waiting]
            steps += promotion_steps(plan, counts)
            carry_out(call, plan, "promote: facts")
        if plan.made_key:
            _log.warning(backup_advice(plan.made_key))
    return [*map(_told, steps), *tidy_hot_memory(call.renewed(), dry_run)]


def tidy_hot_memory(call: Call, dry_run: bool = False) -> list[JobChange]:
    session, today = call.session, call.now.date()
    moves = hot.tidy(session.repo, call.settings, actor=session.actor, today=today, dry_run=dry_run)
    if moves:
        session.touched([*call.settings.layout.hot, *(move.to for move in moves)])
    return [JobChange("move", move.to, f"{move.path}:{move.line}") for move in moves]


def _told(step: Step) -> JobChange:
    """A timer's output goes to a log, so a private fact is named by its id at most."""
    record = step.record
    name = f"fact {record.id}" if record.has_id else f"line {record.line.line}"
    what = name if record.private else f"{name}, {mask(record.words)}"
    return JobChange(step.action, record.line.path, what)
