"""`vault.facts`, and what `status` says of facts and their keys."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from vaultsync.errors import Problem, StaleError, VaultError, require_choice
from vaultsync.index.index import IndexReader
from vaultsync.index.query import Query, parse_query
from vaultsync.index.ranking.keywords import coverage
from vaultsync.index.ranking.rank import rank
from vaultsync.index.search import Hit, hit_at
from vaultsync.index.storage.pieces import Kind
from vaultsync.memory.facts import fact_changes, recall_counts
from vaultsync.memory.facts.fact import ADDED, STATED_CONFIDENCE, TIERS, Fact, digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_changes import Outcome
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord, FactSet
from vaultsync.memory.facts.fact_writes import commit_plan, locked_facts
from vaultsync.memory.scope import EVERYWHERE
from vaultsync.notes.fact_lines import FactLine
from vaultsync.privacy.encryption import COPY_KEY_ADVICE, backup_advice, key_id_of
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Api, Call, Session

_HISTORY = (
    "git history still holds it{}, here and on every remote and clone. "
    "`vaultsync forget --erase` takes it out of that."
)

_UNDO = "If a copy should have stayed, `vaultsync forget --undo {}` brings the copies back."

ForgetCopies = Callable[[Call, FactLine, str], tuple[str, list[str]]]
"""Takes a retired fact's line and words. Returns the id to undo by, and the places it cleaned."""

CorrectCopies = Callable[[Call, Sequence[str], Fact], list[str]]
"""Takes the words of the retired facts, and the new fact. Returns what to tell the user."""

_MOST_ENTRIES = 50
_LEAST_COVERAGE = 0.75


@dataclass(frozen=True)
class SavedFact(Fact):
    """A fact after a write. It is not `new` if it was known already.

    `notice` tells of a new key, and of what else a correction changed. `held` says why the saved
    text is not committed yet.
    """

    new: bool = False
    supersedes: list[str] = field(default_factory=list)
    notice: str | None = None
    held: Problem | None = None


@dataclass(frozen=True)
class ForgottenFact(Fact):
    """`copies` are the places, as `PATH:LINE`, from which a sentence that said it was removed.

    `elsewhere` are the entries that have most of its words, and were left.
    """

    elsewhere: list[Hit] = field(default_factory=list)
    notice: str = ""
    held: Problem | None = None
    copies: list[str] = field(default_factory=list)


class Facts(Api):
    """`expect` is a fact's text as it was read. If it now says otherwise, StaleError is raised."""

    def __init__(
        self, session: Session, forget_copies: ForgetCopies, correct_copies: CorrectCopies
    ) -> None:
        super().__init__(session)
        self._forget_copies, self._correct_copies = forget_copies, correct_copies

    def add(
        self,
        text: str,
        *,
        personal: bool | None = None,
        category: str | None = None,
        confidence: float = STATED_CONFIDENCE,
        scope: str = EVERYWHERE,
        private: bool | None = None,
        audience: str = "owner",
    ) -> SavedFact:
        """Keeps a short-term fact. Its subject decides whether it is `personal`, unless given."""
        new = fact_changes.new_fact(
            text, confidence, ADDED, category, personal, restores="all", scope=scope
        )
        with self._session.call(audience) as call, locked_facts(call) as plan:
            # To repeat a shared fact in a private chat is no wish to hide it.
            digest = digest_of(new.words)
            is_shared = any(old.digest == digest and not old.private for old in plan.facts.live())
            if private or (call.makes_private(private) and not is_shared):
                new = replace(new, private=True)
            outcome = fact_changes.keep(plan, new, call.audience)
            return commit_fact(call, plan, outcome, "add" if outcome.is_new else "repeat")

    def verify(self, id: str, *, expect: str | None = None, audience: str = "owner") -> SavedFact:
        """Makes a fact permanent."""
        with self._session.call(audience) as call, locked_facts(call) as plan:
            if not call.audience.is_owner:
                raise VaultError("Only the owner can verify a fact. Use the owner audience.")
            record = _find(call, plan, id, expect, "expired")
            data = {} if record.verified else {"verified": str(call.now.date())}
            outcome = Outcome(plan.update(record, data, permanent=True))
            return commit_fact(call, plan, outcome, "verify", record.line)

    def scope(self, id: str, scope: str, *, audience: str = "owner") -> SavedFact:
        """Says where a fact holds: `everywhere`, `chats` or `project NAME`."""
        with self._session.call(audience) as call, locked_facts(call) as plan:
            if not call.audience.is_owner:
                raise VaultError(
                    "Only the owner can change a fact's scope. Use the owner audience."
                )
            record = _find(call, plan, id, None)
            outcome = fact_changes.change_scope(plan, record, scope)
            return commit_fact(call, plan, outcome, "scope", record.line)

    def correct(
        self, id: str, text: str, *, expect: str | None = None, audience: str = "owner"
    ) -> SavedFact:
        """Retires a fact in favour of a new one, in hot memory too. The owner's correction counts
        as verified."""
        with self._session.call(audience) as call:
            with locked_facts(call) as plan:
                old = _find(call, plan, id, expect, "expired")
                outcome = fact_changes.correct(plan, old, text, call.audience)
                fact = commit_fact(call, plan, outcome, "correct to", old.line)
            retired = [one for one in plan.facts.live(call.audience) if one.id in fact.supersedes]
            others = [one.words for one in retired if one.id != old.id]
            notices = [f"It also replaces the fact “{mask(words)}”." for words in others]
            if fact.supersedes:
                notices += self._correct_copies(call.renewed(), [old.words, *others], fact)
            return replace(fact, notice=" ".join(filter(None, [*notices, fact.notice])) or None)

    def forget(
        self, id: str, *, expect: str | None = None, audience: str = "owner"
    ) -> ForgottenFact:
        """Removes a fact and the owner's copies of it, such as the sentence that it came from.

        It is not learned again. git's history keeps it, but vaultsync never shows it.
        """
        with self._session.call(audience) as call:
            with locked_facts(call) as plan:
                record = _find(call, plan, id, expect, "expired", "locked", "superseded")
                fact_changes.forget(plan, record, call.audience)
                held = commit_plan(call, plan, "fact: forget", record.line)
            call = call.renewed()
            # The same words may still hold in another project.
            has_twin = any(other.digest == record.digest for other in current_facts(call).live())
            undo_id, copies = "", list[str]()
            if call.audience.is_owner and not has_twin:
                undo_id, copies = self._forget_copies(call, record.line, record.words)
            query = parse_query(record.words, call.now.date(), call.settings.languages)
            notices = [_HISTORY.format(", encrypted" if "sealed" in record.line.attributes else "")]
            notices += [_UNDO.format(undo_id)] * bool(copies)
            notices += [backup_advice(plan.made_key)] if plan.made_key else []
            return ForgottenFact(
                **vars(plan.facts.fact(record, {})),
                elsewhere=call.read(lambda reader: _entries_saying(reader, query)),
                notice=" ".join(notices),
                held=held,
                copies=copies,
            )

    def encrypt(self) -> None:
        """Encrypts the personal facts that were typed by hand.

        It makes the vault's key if there is none, and leaves them if this device lacks that key.
        """
        with self._session.call(quiet=True) as call:
            if current_facts(call).exposed():
                with locked_facts(call) as plan:
                    plan.warn_of_new_key()

    # This comes last, since its name hides the built-in from the annotations below it.
    def list(
        self, *, tier: str | None = None, category: str | None = None, audience: str = "owner"
    ) -> list[Fact]:
        """Returns the facts that hold today, oldest first."""
        if tier is not None:
            require_choice("tier", tier, TIERS)
        with self._session.call(audience) as call:
            facts, counts = current_facts(call), recall_counts.counts(self._session.repo)
            live = (facts.fact(record, counts) for record in facts.live(call.audience))
            chosen = (fact for fact in live if tier in (None, fact.tier))
            wanted = (fact for fact in chosen if not category or fact.category == category.lower())
            return sorted(wanted, key=lambda fact: fact.date)


def commit_fact(
    call: Call, plan: FactPlan, outcome: Outcome, verb: str, read: FactLine | None = None
) -> SavedFact:
    """Commits the plan, and returns the fact as the files then have it."""
    held = commit_plan(call, plan, f"fact: {verb} {outcome.id}", read)
    facts = current_facts(call.renewed())
    if not (records := [record for record in facts.records if record.id == outcome.id]):
        raise VaultError("The facts were changed by hand meanwhile. Look at them, and try again.")
    record = min(records, key=lambda record: record.state != "live")
    fact = facts.fact(record, recall_counts.counts(call.session.repo))
    was_plain = any(old.id == record.id and not old.personal for old in plan.facts.records)
    notices = [_HISTORY.format(" in the clear")] if record.personal and was_plain else []
    notice = " ".join(notices + ([backup_advice(plan.made_key)] if plan.made_key else [])) or None
    return SavedFact(
        **vars(fact), new=outcome.is_new, supersedes=outcome.supersedes, notice=notice, held=held
    )


def _find(call: Call, plan: FactPlan, id: str, expect: str | None, *states: str) -> FactRecord:
    """Finds a fact that is live or in one of `states`, and still reads as the caller expects."""
    if expect is None:
        return fact_changes.find(plan.facts, id, call.audience, *states)
    record = fact_changes.find(plan.facts, id, call.audience, *states, "superseded")
    current = record.winner if record.state == "superseded" and record.winner else record
    if current is not record or mask(record.words).split() != expect.split():
        says = f" It is now: {mask(current.words)}" if current.is_for(call.audience) else ""
        raise StaleError(f"Fact {record.id} has changed since you read it, so it was left.{says}")
    return record


def _entries_saying(reader: IndexReader, query: Query) -> list[Hit]:
    """The entries that hold most of the query's informative words."""
    view = reader.view
    allowed = view.visible & (view["kind"] != Kind.TITLE)
    return [
        hit_at(view, ranked.row, ranked.score)
        for ranked in rank(reader, query, allowed, _MOST_ENTRIES)
        if not ranked.is_title
        and coverage(query, ranked.matches * (ranked.matches >= 1)) >= _LEAST_COVERAGE
    ][:_MOST_ENTRIES]


def fact_problems(facts: FactSet) -> list[Problem]:
    locked = [record.line for record in facts.records if record.state == "locked"]
    counts = Counter(key_id_of(line.attributes["sealed"]) for line in locked)
    listed = facts.settings.keys
    # Only the newest key and those in use matter. An id that is not listed is taken for damage.
    missing = [
        id
        for id in dict.fromkeys([*listed[-1:], *listed, *counts])
        if id not in facts.keys and id in (*listed[-1:], *counts) and (id in listed or not listed)
    ]
    lacking = [
        Problem(
            "key",
            f"This device lacks the key {id}, so no personal fact can be added here"
            + (f", and {counts[id]} cannot be read." if counts[id] else "."),
            COPY_KEY_ADVICE,
            level="error" if counts[id] else "warning",
        )
        for id in missing
    ]
    message = "A personal fact does not decrypt: its ciphertext or its id was changed."
    remedy = "Undo that edit with `git log -p` as a guide, or forget the fact."
    return lacking + [
        Problem("facts", message, remedy, line.path, line.line)
        for line in locked
        if key_id_of(line.attributes["sealed"]) not in missing
    ]
