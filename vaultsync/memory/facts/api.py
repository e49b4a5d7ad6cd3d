"""`vault.facts`."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice

from vaultsync.errors import Problem, StaleError, VaultError, suggestion
from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query, parse_query
from vaultsync.index.ranking.keywords import coverage
from vaultsync.index.ranking.rank import rank
from vaultsync.index.search import Hit, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.facts import fact_changes, recall_counts
from vaultsync.memory.facts.fact import ADDED, STATED_CONFIDENCE, TIERS, Fact
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_changes import Outcome
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord, FactSet
from vaultsync.memory.facts.fact_writes import commit_plan, locked_facts
from vaultsync.privacy.encryption import COPY_KEY_ADVICE, backup_advice, key_id_of
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call

_log = logging.getLogger("vaultsync")
_HISTORY = (
    "git history still holds it{}, here and on every remote and clone. "
    "docs/facts.md shows how to purge that."
)


@dataclass(frozen=True)
class SavedFact(Fact):
    """A fact after a write. It is not `new` if it was known. `notice` tells of a new key, and
    `held` says why the saved text is not committed yet."""

    new: bool = False
    supersedes: list[str] = field(default_factory=list)
    notice: str | None = None
    held: Problem | None = None


@dataclass(frozen=True)
class ForgottenFact(Fact):
    """`elsewhere` are the entries of other notes that still say it."""

    elsewhere: list[Hit] = field(default_factory=list)
    notice: str = ""
    held: Problem | None = None


def saved_fact(call: Call, plan: FactPlan, outcome: Outcome, held: Problem | None) -> SavedFact:
    book = current_facts(call.renewed())
    if not (records := [record for record in book.records if record.id == outcome.id]):
        raise VaultError("The facts were changed by hand meanwhile. Look at them, and try again.")
    record = min(records, key=lambda record: record.state != "live")
    fact = book.fact(record, recall_counts.counts(call.session.repo))
    was_plain = any(old.id == record.id and not old.personal for old in plan.facts.records)
    notices = [_HISTORY.format(" in the clear")] if record.personal and was_plain else []
    notice = " ".join(notices + ([backup_advice(plan.made_key)] if plan.made_key else [])) or None
    return SavedFact(
        **vars(fact), new=outcome.is_new, supersedes=outcome.supersedes, notice=notice, held=held
    )


def _as_read(call: Call, plan: FactPlan, id: str, expect: str | None, *fates: str) -> FactRecord:
    if expect is None:
        return fact_changes.find(plan.facts, id, call.audience, *fates)
    record = fact_changes.find(plan.facts, id, call.audience, *fates, "superseded")
    now = record.winner if record.state == "superseded" and record.winner else record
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
    ) -> SavedFact:
        """Keeps a short-term fact. Its subject decides whether it is `personal`, unless given."""
        told = fact_changes.new_fact(
            text, confidence=confidence, source=ADDED, category=category, personal=personal
        )
        with self._session.call(audience) as call, locked_facts(call) as plan:
            outcome = fact_changes.keep(plan, replace(told, restores="all"), call.audience)
            verb = "add" if outcome.is_new else "repeat"
            return saved_fact(
                call, plan, outcome, commit_plan(call, plan, f"fact: {verb} {outcome.id}")
            )

    def verify(self, id: str, *, expect: str | None = None, audience: str = "owner") -> SavedFact:
        """Makes it permanent."""
        with self._session.call(audience) as call, locked_facts(call) as plan:
            if not call.audience.is_owner:
                raise VaultError("Only the owner can verify a fact. Use the owner audience.")
            record = _as_read(call, plan, id, expect, "expired")
            data = {} if record.verified else {"verified": str(call.now.date())}
            name = plan.update(record, data, permanent=True)
            held = commit_plan(call, plan, f"fact: verify {name}", record.line)
            return saved_fact(call, plan, Outcome(name, False, []), held)

    def correct(
        self, id: str, text: str, *, expect: str | None = None, audience: str = "owner"
    ) -> SavedFact:
        """Retires it in favour of a new fact, which counts as verified."""
        with self._session.call(audience) as call, locked_facts(call) as plan:
            old = _as_read(call, plan, id, expect, "expired")
            outcome = fact_changes.correct(plan, old, text, call.audience)
            held = commit_plan(call, plan, f"fact: correct to {outcome.id}", old.line)
            return saved_fact(call, plan, outcome, held)

    def forget(
        self, id: str, *, expect: str | None = None, audience: str = "owner"
    ) -> ForgottenFact:
        """It is gone from every read, and is not learned again. git history keeps it."""
        with self._session.call(audience) as call, locked_facts(call) as plan:
            record = _as_read(call, plan, id, expect, "expired", "locked", "superseded")
            fact_changes.forget(plan, record, call.audience)
            held = commit_plan(call, plan, "fact: forget", record.line)
            call = call.renewed()
            query = parse_query(record.words, call.now.date())
            history = _HISTORY.format(", encrypted" if "sealed" in record.line.attributes else "")
            return ForgottenFact(
                **vars(plan.facts.fact(record, {})),
                elsewhere=call.read(lambda reader: saying(reader, query)),
                notice=f"{history} {backup_advice(plan.made_key)}" if plan.made_key else history,
                held=held,
            )

    def encrypt(self) -> None:
        """Encrypts the personal facts that were typed by hand, if this device has the key."""
        with self._session.call(quiet=True) as call:
            if any(record.line.is_exposed for record in current_facts(call).records):
                with locked_facts(call) as plan:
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
            book, counts = current_facts(call), recall_counts.counts(self._session.repo)
            facts = (book.fact(record, counts) for record in book.live(call.audience))
            chosen = (fact for fact in facts if tier in (None, fact.tier))
            wanted = (fact for fact in chosen if not category or fact.category == category.lower())
            return sorted(wanted, key=lambda fact: fact.date)


def fact_problems(book: FactSet) -> list[Problem]:
    locked = [record.line for record in book.records if record.state == "locked"]
    counts = Counter(key_id_of(line.attributes["sealed"]) for line in locked)
    wanted = dict.fromkeys([*book.settings.keys[-1:], *book.settings.keys, *counts])
    missing = [
        name
        for name in wanted
        if name not in book.keys
        and name in (*book.settings.keys[-1:], *counts)
        and (name in book.settings.keys or not book.settings.keys)
    ]
    found = [
        Problem(
            "key",
            f"This device lacks the key {name}, so no personal fact can be added here"
            + (f", and {counts[name]} cannot be read." if counts[name] else "."),
            COPY_KEY_ADVICE,
            level="error" if counts[name] else "warning",
        )
        for name in missing
    ]
    message = "A personal fact does not decrypt: its ciphertext or its id was changed."
    remedy = "Undo that edit with `git log -p` as a guide, or forget the fact."
    return found + [
        Problem("facts", message, remedy, line.path, line.line)
        for line in locked
        if key_id_of(line.attributes["sealed"]) not in missing
    ]


_MOST_ENTRIES = 50
_SAYS_IT = 0.75


def saying(reader: IndexReader, query: Query) -> list[Hit]:
    """The entries that hold most of the query's telling words."""
    view = reader.view
    allowed = view.visible & (view["kind"] != Kind.TITLE)
    found = (row for row in rank(reader, query, allowed, _MOST_ENTRIES) if not row.is_title)
    telling = (
        row for row in found if coverage(query, row.matches * (row.matches >= 1)) >= _SAYS_IT
    )
    return [hit_at(view, row.row, row.score) for row in islice(telling, _MOST_ENTRIES)]
