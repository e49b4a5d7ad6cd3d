"""What keeping, correcting and finding a fact come to."""

import re
from dataclasses import dataclass, replace

from vaultsync.errors import StaleError, VaultError, suggestion
from vaultsync.memory.facts.fact import ADDED, CORRECTED, SHARED_CHAT, digest_of, new_id
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_set import FactRecord, FactSet, supersedes
from vaultsync.notes.fact_lines import fact_line, guessed_category, without_marks
from vaultsync.notes.inert import inert_sentence
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import Plaintext, encrypt
from vaultsync.privacy.secrets import find_secrets, mask
from vaultsync.privacy.topics import PERSONAL

# A date is part of the fact, unless it opens a pasted list item.
_PASTED = re.compile(r"- (?:\d{4}-\d\d-\d\d: )?")
_LABEL = re.compile(r"[^\W\d_][\w /-]{0,59}")


@dataclass(frozen=True)
class NewFact:
    """A fact on its way in. `restores` lets it bring back `superseded` facts, or `all`."""

    words: str
    category: str
    confidence: float
    source: str
    personal: bool
    private: bool
    restores: str = ""
    verified: bool = False


@dataclass(frozen=True)
class Outcome:
    id: str
    is_new: bool
    supersedes: list[str]


class NotKeptError(VaultError):
    """One fact cannot be kept. Others from the same message still can."""


def new_fact(
    text: str,
    *,
    confidence: float,
    source: str = ADDED,
    category: str | None = None,
    personal: bool | None = None,
    private: bool = False,
) -> NewFact:
    """`personal` is decided by the subject unless it is given."""
    words = inert_sentence(text)
    words, is_marked = without_marks(words[found.end() if (found := _PASTED.match(words)) else 0 :])
    if not any(map(str.isalnum, words)):
        raise NotKeptError("The text has no words, so nothing was written. Give a sentence.")
    if find_secrets(words):
        raise NotKeptError("A password or token is not kept as a fact. Use a local-only note.")
    if not 0 <= confidence <= 1:
        raise VaultError(f"The confidence cannot be {confidence}. Give a number from 0 to 1.")
    for label in filter(None, (category, source)):
        if not _LABEL.fullmatch(label):
            raise VaultError(f"{label[:80]!r} cannot be a category or source. Use plain words.")
    guessed = guessed_category(words)
    category = (category or guessed).lower()
    if personal is None:
        personal = category in PERSONAL or guessed in PERSONAL
    return NewFact(words, category, confidence, source, personal, private or personal or is_marked)


def keep(
    plan: FactPlan, new: NewFact, audience: Audience, instead_of: FactRecord | None = None
) -> Outcome:
    book, digest = plan.facts, digest_of(new.words)
    new = new if audience.is_owner else _by_shared(new)
    known = [record for record in book.live(audience) if record is not instead_of]
    same = next((record for record in known if record.digest == digest), None)
    ousted = [
        record
        for record in known
        if record is not same
        and record.stated <= book.today
        and supersedes(new.words, new.source, record)
    ]
    gone = ousted + ([instead_of] if instead_of else [])
    is_permanent = new.verified or any(book.is_permanent(record, book.recalled) for record in gone)
    name = _repeat(plan, same, new, is_permanent) if same else new_id()
    if not same:
        plan.append(_line(plan, new, name, _restored(book, new, digest)), is_permanent)
        for record in book.records:
            # The new line would count as a mere copy of one that has lapsed.
            is_lapsed = record.state in ("expired", "superseded") and record not in gone
            if (
                is_lapsed
                and record.digest == digest
                and audience.sees(record.line.path, record.private)
            ):
                plan.remove(record)
    earlier = [
        record for record in book.records if record.state == "superseded" and record.winner in gone
    ]
    earlier = [record for record in earlier if record.digest != digest]
    for record in gone + [it for it in earlier if audience.sees(it.line.path, it.private)]:
        plan.retire(record, name, not audience.is_owner)
    return Outcome(name, not same, [record.id for record in filter(None, (instead_of, *ousted))])


def _by_shared(new: NewFact) -> NewFact:
    if new.private:
        raise NotKeptError("The shared audience may not keep a private fact. Use the owner's.")
    return replace(new, source=SHARED_CHAT, restores="")


def _repeat(plan: FactPlan, same: FactRecord, new: NewFact, permanent: bool) -> str:
    data = {"references": str(same.references + 1)}
    if plan.facts.today > same.stated:
        data["repeated"] = str(plan.facts.today)
    if new.confidence > same.confidence:
        data["confidence"] = f"{new.confidence:g}"
    if new.verified:
        data["verified"] = str(plan.facts.today)
    # Saying a shared fact in a private conversation is no wish to hide it.
    is_meant = new.source in (ADDED, CORRECTED)
    reseal = is_meant and new.personal and not same.personal
    return plan.update(same, data, permanent, reseal, hide=is_meant and new.private)


def _restored(book: FactSet, new: NewFact, digest: bytes) -> list[str]:
    found = [
        retirement
        for retirement in book.retired.saying(digest)
        if not (retirement.by_shared and new.private)
    ]
    may = new.restores == "all" or (
        new.restores and all(retirement.successor for retirement in found)
    )
    if found and not may:
        raise NotKeptError("It is not learned again. The owner can state it with `fact add`.")
    return [retirement.id for retirement in found]


def _line(plan: FactPlan, new: NewFact, name: str, restores: list[str]) -> str:
    today = plan.facts.today
    data = {
        "confidence": f"{new.confidence:g}",
        "source": new.source,
        "verified": str(today) if new.verified else "",
        "restores": " ".join(restores),
        "id": name,
    }
    if new.personal:
        sealed = encrypt(Plaintext(new.words, new.category), name, plan.key())
        return fact_line(today, "", {"sealed": sealed, **data}, private=True)
    seems_personal = new.category in PERSONAL or guessed_category(new.words) in PERSONAL
    data = {"category": new.category, "personal": "false" if seems_personal else "", **data}
    return fact_line(today, new.words, data, new.private)


def correct(plan: FactPlan, old: FactRecord, text: str, audience: Audience) -> Outcome:
    """The owner's correction is as good as verified, and no less private than what it mends."""
    is_open = old.line.attributes.get("personal", "").lower() == "false"
    personal = True if old.personal else False if is_open else None
    new = new_fact(text, confidence=1.0, source=CORRECTED, personal=personal, private=old.private)
    new = replace(new, restores="all", verified=audience.is_owner)
    if digest_of(new.words) != old.digest:
        return keep(plan, new, audience, instead_of=old)
    # Only its spelling changes, so it stays the same fact.
    name = old.id if old.has_id and not (new.personal and old.id_is_a_hash) else new_id()
    new = new if audience.is_owner else _by_shared(new)
    plan.remove(old)
    restores = old.line.attributes.get("restores", "").split()
    plan.append(_line(plan, new, name, restores), new.verified or old.permanent)
    return Outcome(name, False, [])


def forget(plan: FactPlan, record: FactRecord, audience: Audience) -> None:
    """What it had superseded on reading goes too, or that would hold again."""
    plan.retire(record, "", not audience.is_owner)
    for other in plan.facts.records:
        is_seen = audience.sees(other.line.path, other.private)
        if is_seen and other.state == "superseded" and other.winner is record:
            plan.retire(other, record.id if record.has_id else "", not audience.is_owner)


def _in_place_of(book: FactSet, name: str) -> FactRecord | None:
    """The fact that holds after any number of corrections. A hand edit can make those a loop."""
    live = {record.id: record for record in book.records if record.state == "live"}
    for _ in book.retired.by_id:
        if name in live or not (gone := book.retired.by_id.get(name)):
            break
        name = gone.successor
    return live.get(name)


def find(book: FactSet, name: str, audience: Audience, *also: str) -> FactRecord:
    """By id. `also` are the fates, besides live, that will do."""
    name = name.strip()
    seen = [record for record in book.records if audience.sees(record.line.path, record.private)]
    # The id that a typed line was listed under still finds it, as does that of a duplicate.
    named = [record for record in seen if record.id == name] or [
        record for record in seen if record.derived_id == name
    ]
    named = [record.winner or record if record.state == "duplicate" else record for record in named]
    having = {record.state: record for record in named}
    if found := next((having[fate] for fate in having if fate in ("live", *also)), None):
        return having.get("live", found)
    if "locked" in having:
        raise VaultError(f"Fact {name} cannot be decrypted here. `vaultsync status` says why.")
    if audience.is_owner and (gone := book.retired.by_id.get(name)):
        fate = f"superseded by {gone.successor}" if gone.successor else "forgotten"
        now = _in_place_of(book, name)
        rest = f"It is now: {mask(now.words)}" if now else "`vaultsync fact list` shows the rest."
        raise StaleError(f"Fact {name} was {fate}. {rest}")
    hint = suggestion(name, [record.id for record in book.live(audience)])
    raise VaultError(f"There is no fact {name[:40]!r}. {hint}`vaultsync fact list` shows the ids.")
