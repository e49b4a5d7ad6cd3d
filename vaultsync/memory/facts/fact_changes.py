"""Plans the changes that a caller can ask for: to keep, correct or forget a fact."""

import re
from dataclasses import dataclass, field, replace
from datetime import timedelta

from vaultsync.errors import StaleError, VaultError, suggestion
from vaultsync.memory.facts.fact import ADDED, CORRECTED, SHARED_CHAT, digest_of, new_id
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord, FactSet, derived_id, supersedes
from vaultsync.memory.scope import EVERYWHERE, is_same_place, parse_scope
from vaultsync.notes.fact_lines import fact_line, guessed_category, without_marks
from vaultsync.notes.inert import inert_sentence
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import Plaintext, encrypt
from vaultsync.privacy.secrets import find_secrets, mask
from vaultsync.privacy.topics import PERSONAL
from vaultsync.screening.screener import holds_spoken_secret

# A date is part of the fact, unless it opens a pasted list item.
_PASTED = re.compile(r"^- (?:\d{4}-\d\d-\d\d: )?")
_LABEL = re.compile(r"[^\W\d_][\w /-]{0,59}")


@dataclass(frozen=True)
class NewFact:
    """A fact to be kept. `restores` is "superseded" or "all" if it may bring retired ones back."""

    words: str
    category: str
    confidence: float
    source: str
    personal: bool
    private: bool
    restores: str
    scope: str
    is_guess: bool
    """Nobody has said whether it is `personal`."""
    verified: bool = False


@dataclass(frozen=True)
class Outcome:
    """The fact that a plan has added or changed."""

    id: str
    is_new: bool = False
    supersedes: list[str] = field(default_factory=list)


class NotKeptError(VaultError):
    """One fact cannot be kept. Others from the same message still can."""


def new_fact(
    text: str,
    confidence: float,
    source: str,
    category: str | None = None,
    personal: bool | None = None,
    private: bool = False,
    restores: str = "",
    scope: str = EVERYWHERE,
) -> NewFact:
    """Checks the text and finds its category, which decides `personal` unless that is given."""
    words, is_marked = without_marks(_PASTED.sub("", inert_sentence(text)))
    if not any(map(str.isalnum, words)):
        raise NotKeptError("The text has no words, so nothing was written. Give a sentence.")
    if find_secrets(words) or holds_spoken_secret(words):
        raise NotKeptError("A password or token is not kept as a fact. Use a local-only note.")
    if not 0 <= confidence <= 1:
        raise VaultError(f"The confidence cannot be {confidence}. Give a number from 0 to 1.")
    if category and not _LABEL.fullmatch(category):
        raise VaultError(f"{category[:80]!r} cannot be a category. Use plain words.")
    guessed = guessed_category(words)
    category = (category or guessed).lower()
    is_guess = personal is None
    if personal is None:
        personal = category in PERSONAL or guessed in PERSONAL
    private = private or personal or is_marked
    scope = parse_scope(scope)
    return NewFact(
        words, category, confidence, source, personal, private, restores, scope, is_guess
    )


def keep(
    plan: FactPlan, new: NewFact, audience: Audience, instead_of: FactRecord | None = None
) -> Outcome:
    """Adds the fact, or counts a repeat of a known one, and retires those that it supersedes."""
    facts, digest, new = plan.facts, digest_of(new.words), _admitted(plan, new, audience)
    known = [record for record in facts.live(audience) if record is not instead_of]
    here = (r for r in known if r.scope == EVERYWHERE or is_same_place(r.scope, new.scope))
    same = next((record for record in here if record.digest == digest), None)
    # A day that has not come in any time zone was written by a clock that was ahead.
    tomorrow = plan.time.start.date() + timedelta(1)
    older = (r for r in known if r is not same and not facts.today < r.stated <= tomorrow)
    replaced = [record for record in older if supersedes(new.words, new.source, new.scope, record)]
    gone = [*replaced, instead_of] if instead_of else replaced
    is_permanent = new.verified or any(
        facts.is_permanent(record, facts.recalled) for record in gone
    )
    visible = [record for record in facts.records if record.is_for(audience)]
    id = _repeat(plan, same, new, is_permanent) if same else new_id()
    if not same:
        plan.append(_line(plan, new, id, _restored_ids(facts, new, digest)), is_permanent)
        for record in visible:
            # A lapsed line with the same words goes, or the new one would count as its copy.
            is_lapsed = record.state in ("expired", "superseded") and record not in gone
            if is_lapsed and record.digest == digest and is_same_place(record.scope, new.scope):
                plan.remove(record)
    # What the replaced facts had superseded is retired too, or it would hold again.
    superseded = (record for record in visible if record.state == "superseded")
    for record in gone + [old for old in superseded if old.winner in gone and old.digest != digest]:
        plan.retire(record, id, not audience.is_owner)
    return Outcome(id, not same, [record.id for record in filter(None, (instead_of, *replaced))])


def _admitted(plan: FactPlan, new: NewFact, audience: Audience) -> NewFact:
    """The fact as this audience may keep it. One that gives away encrypted words is personal."""
    if not audience.is_owner:
        if new.private:
            raise NotKeptError("The shared audience may not keep a private fact. Use the owner's.")
        new = replace(new, source=SHARED_CHAT, restores="")
    is_echo = new.is_guess and not new.personal and plan.screener.is_echo(new.words)
    return replace(new, personal=True, private=True) if is_echo else new


def _repeat(plan: FactPlan, same: FactRecord, new: NewFact, permanent: bool) -> str:
    data = {"references": str(same.references + 1)}
    if (today := plan.time.start.date()) > same.stated:
        data["repeated"] = str(today)
    if new.confidence > same.confidence:
        data["confidence"] = f"{new.confidence:g}"
    if new.verified:
        data["verified"] = str(plan.facts.today)
    # Saying a shared fact in a private conversation is no wish to hide it.
    is_explicit = new.source in (ADDED, CORRECTED)
    encrypt_anew = is_explicit and new.personal and not same.personal
    return plan.update(same, data, permanent, encrypt_anew, hide=is_explicit and new.private)


def _restored_ids(facts: FactSet, new: NewFact, digest: bytes) -> list[str]:
    """The retired facts that the new one brings back. It is refused if it may not do that."""
    retired = [
        old
        for old in facts.retired.with_digest(digest)
        if old.applies_in(new.scope) and not (old.by_shared and new.private)
    ]
    all_superseded = all(old.successor for old in retired)
    if retired and not (new.restores == "all" or (new.restores and all_superseded)):
        raise NotKeptError("It is not learned again. The owner can state it with `fact add`.")
    return [old.id for old in retired]


def _line(plan: FactPlan, new: NewFact, id: str, restores: list[str]) -> str:
    today, start = plan.facts.today, plan.time.start.date()
    data = {
        "confidence": f"{new.confidence:g}",
        "source": new.source,
        # Dated only by a clock that has jumped back, it would expire at once.
        "repeated": str(start) if start > today else "",
        "verified": str(today) if new.verified else "",
        "restores": " ".join(restores),
        "scope": "" if new.scope == EVERYWHERE else new.scope,
        "id": id,
    }
    if new.personal:
        ciphertext = encrypt(Plaintext(new.words, new.category), id, plan.key())
        return fact_line(today, "", {"sealed": ciphertext, **data}, private=True)
    seems_personal = new.category in PERSONAL or guessed_category(new.words) in PERSONAL
    data = {"category": new.category, "personal": "false" if seems_personal else "", **data}
    return fact_line(today, new.words, data, new.private)


def correct(plan: FactPlan, old: FactRecord, text: str, audience: Audience) -> Outcome:
    """The owner's correction counts as verified. It is no less private than the old fact."""
    is_open = old.line.attributes.get("personal", "").lower() == "false"
    personal = True if old.personal else False if is_open else None
    new = new_fact(text, 1.0, CORRECTED, personal=personal, private=old.private, restores="all")
    new = replace(new, verified=audience.is_owner, scope=old.scope)
    if digest_of(new.words) != old.digest:
        return keep(plan, new, audience, instead_of=old)
    # Only its spelling changes, so it stays the same fact.
    id = old.id if old.has_id and not (new.personal and old.id_is_a_hash) else new_id()
    new = _admitted(plan, new, audience)
    plan.remove(old)
    restores = old.line.attributes.get("restores", "").split()
    plan.append(_line(plan, new, id, restores), new.verified or old.permanent)
    return Outcome(id)


def change_scope(plan: FactPlan, record: FactRecord, scope: str) -> Outcome:
    """The same words may have been retired in the new scope. The fact holds there all the same."""
    retired = plan.facts.retired.with_digest(record.digest)
    data = {"restores": " ".join(old.id for old in retired)} if retired else {}
    return Outcome(plan.update(record, data | {"scope": parse_scope(scope)}))


def forget(plan: FactPlan, record: FactRecord, audience: Audience) -> None:
    """Also retires what the fact had superseded, which would otherwise hold again."""
    plan.retire(record, "", not audience.is_owner)
    for other in plan.facts.records:
        if other.is_for(audience) and other.state == "superseded" and other.winner is record:
            plan.retire(other, record.id if record.has_id else "", not audience.is_owner)


def find(facts: FactSet, id: str, audience: Audience, *also: str) -> FactRecord:
    """Finds a fact by its id. `also` are the states that will do besides live."""
    id = id.strip()
    visible = [record for record in facts.records if record.is_for(audience)]
    # The id that a typed line was listed under still finds it, as does that of a duplicate.
    named = [record for record in visible if record.id == id]
    named = named or [record for record in visible if derived_id(record.digest) == id]
    named = [record.winner or record if record.state == "duplicate" else record for record in named]
    by_state = {record.state: record for record in named}
    if match := next((by_state[state] for state in by_state if state in ("live", *also)), None):
        return by_state.get("live", match)
    if "locked" in by_state:
        raise VaultError(f"Fact {id} cannot be decrypted here. `vaultsync status` says why.")
    if audience.is_owner and (gone := facts.retired.by_id.get(id)):
        what = f"superseded by {gone.successor}" if gone.successor else "forgotten"
        live = {record.id: record for record in facts.live()}
        later = (live[one].words for one in facts.retired.successors(id) if one in live)
        words = next(later, "")
        rest = f"It is now: {mask(words)}" if words else "`vaultsync fact list` shows the rest."
        raise StaleError(f"Fact {id} was {what}. {rest}")
    hint = suggestion(id, [record.id for record in facts.live(audience)])
    raise VaultError(f"There is no fact {id[:40]!r}. {hint}`vaultsync fact list` shows the ids.")
