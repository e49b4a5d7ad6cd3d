"""`vault.facts`."""

import logging
from dataclasses import dataclass, field, replace

from vaultsync.errors import Problem, StaleError, VaultError, suggestion
from vaultsync.index.query import parse_query
from vaultsync.index.search import Hit
from vaultsync.memory.facts import changes, recalls
from vaultsync.memory.facts.book import Record
from vaultsync.memory.facts.changes import Outcome
from vaultsync.memory.facts.echoes import saying
from vaultsync.memory.facts.fact import ADDED, STATED_CONFIDENCE, TIERS, Fact
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.operations import carry_out, planning
from vaultsync.memory.facts.plan import Plan
from vaultsync.privacy.keys import backup_advice
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call

_log = logging.getLogger("vaultsync")
_HISTORY = (
    "git history still holds it{}, here and on every remote and clone. "
    "docs/facts.md shows how to purge that."
)


@dataclass(frozen=True)
class Kept(Fact):
    """A fact after a write. It is not `new` if it was known. `notice` tells of a new key, and
    `held` says why the saved text is not committed yet."""

    new: bool = False
    supersedes: list[str] = field(default_factory=list)
    notice: str | None = None
    held: Problem | None = None


@dataclass(frozen=True)
class Forgotten(Fact):
    """`elsewhere` are the entries of other notes that still say it."""

    elsewhere: list[Hit] = field(default_factory=list)
    notice: str = ""
    held: Problem | None = None


def kept(call: Call, plan: Plan, outcome: Outcome, held: Problem | None) -> Kept:
    book = current_facts(call.renewed())
    if not (records := [it for it in book.records if it.id == outcome.id]):
        raise VaultError("The facts were changed by hand meanwhile. Look at them, and try again.")
    record = min(records, key=lambda it: it.fate != "live")
    fact = book.fact(record, recalls.counts(call.session.repo))
    was_plain = any(it.id == record.id and not it.personal for it in plan.book.records)
    notices = [_HISTORY.format(" in the clear")] if record.personal and was_plain else []
    notice = " ".join(notices + ([backup_advice(plan.made_key)] if plan.made_key else [])) or None
    return Kept(
        **vars(fact), new=outcome.is_new, supersedes=outcome.supersedes, notice=notice, held=held
    )


def _as_read(call: Call, plan: Plan, id: str, expect: str | None, *fates: str) -> Record:
    if expect is None:
        return changes.find(plan.book, id, call.audience, *fates)
    record = changes.find(plan.book, id, call.audience, *fates, "superseded")
    now = record.winner if record.fate == "superseded" and record.winner else record
    if now is not record or mask(record.words).split() != expect.split():
        is_seen = call.audience.sees(now.line.path, now.private)
        says = f" It is now: {mask(now.words)}" * is_seen
        raise StaleError(f"Fact {record.id} has changed since you read it, so it was left.{says}")
    return record


class Facts(Api):
    """`expect` is a fact's text as it was read. If it now says otherwise, StaleError is raised."""

    def add(
        self,
        text: str,
        *,
        personal: bool | None = None,
        category: str | None = None,
        confidence: float = STATED_CONFIDENCE,
        audience: str = "owner",
    ) -> Kept:
        """Keeps a short-term fact. Its subject decides whether it is `personal`, unless given."""
        told = changes.told(
            text, confidence=confidence, source=ADDED, category=category, personal=personal
        )
        with self._session.call(audience) as call, planning(call) as plan:
            outcome = changes.keep(plan, replace(told, restores="all"), call.audience)
            verb = "add" if outcome.is_new else "repeat"
            return kept(call, plan, outcome, carry_out(call, plan, f"fact: {verb} {outcome.id}"))

    def verify(self, id: str, *, expect: str | None = None, audience: str = "owner") -> Kept:
        """Makes it permanent."""
        with self._session.call(audience) as call, planning(call) as plan:
            if not call.audience.is_owner:
                raise VaultError("Only the owner can verify a fact. Use the owner audience.")
            record = _as_read(call, plan, id, expect, "expired")
            data = {} if record.verified else {"verified": str(call.now.date())}
            name = plan.update(record, data, permanent=True)
            held = carry_out(call, plan, f"fact: verify {name}", record.line)
            return kept(call, plan, Outcome(name, False, []), held)

    def correct(
        self, id: str, text: str, *, expect: str | None = None, audience: str = "owner"
    ) -> Kept:
        """Retires it in favour of a new fact, which counts as verified."""
        with self._session.call(audience) as call, planning(call) as plan:
            old = _as_read(call, plan, id, expect, "expired")
            outcome = changes.correct(plan, old, text, call.audience)
            held = carry_out(call, plan, f"fact: correct to {outcome.id}", old.line)
            return kept(call, plan, outcome, held)

    def forget(self, id: str, *, expect: str | None = None, audience: str = "owner") -> Forgotten:
        """It is gone from every read, and is not learned again. git history keeps it."""
        with self._session.call(audience) as call, planning(call) as plan:
            record = _as_read(call, plan, id, expect, "expired", "locked", "superseded")
            changes.forget(plan, record, call.audience)
            held = carry_out(call, plan, "fact: forget", record.line)
            call = call.renewed()
            query = parse_query(record.words, call.now.date())
            history = _HISTORY.format(", encrypted" if "sealed" in record.line.attributes else "")
            return Forgotten(
                **vars(plan.book.fact(record, {})),
                elsewhere=call.read(lambda catalog: saying(catalog, query)),
                notice=f"{history} {backup_advice(plan.made_key)}" if plan.made_key else history,
                held=held,
            )

    def encrypt(self) -> None:
        """Encrypts the personal facts that were typed by hand, if this device has the key."""
        with self._session.call(quiet=True) as call:
            if any(record.line.is_exposed for record in current_facts(call).records):
                with planning(call) as plan:
                    if plan.made_key:
                        _log.warning(backup_advice(plan.made_key))

    # Last, since its name hides the built-in from the annotations below it.
    def list(
        self, *, tier: str | None = None, category: str | None = None, audience: str = "owner"
    ) -> list[Fact]:
        """Those that hold today, oldest first."""
        if tier is not None and tier not in TIERS:
            hint = suggestion(tier, TIERS)
            raise VaultError(f"There is no tier {tier!r}. {hint}Use {' or '.join(TIERS)}.")
        with self._session.call(audience) as call:
            book, counts = current_facts(call), recalls.counts(self._session.repo)
            facts = (book.fact(record, counts) for record in book.live(call.audience))
            chosen = (it for it in facts if tier in (None, it.tier))
            wanted = (it for it in chosen if not category or it.category == category.lower())
            return sorted(wanted, key=lambda it: it.date)
