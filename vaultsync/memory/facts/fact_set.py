"""Works out which facts hold today, from the three files alone. No job has to have run."""

import datetime
import hashlib
import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

from vaultsync.language.words import has_run
from vaultsync.language.words import words as words_of
from vaultsync.memory.facts.claims import contradicts, topic_of
from vaultsync.memory.facts.fact import (
    BY_HAND,
    LONG_TERM,
    SHARED_CHAT,
    SHORT_TERM,
    STATED_CONFIDENCE,
    Fact,
    digest_of,
)
from vaultsync.memory.scope import EVERYWHERE, is_same_place, place_of, project_in, scope_of
from vaultsync.notes.dates import iso_date
from vaultsync.notes.fact_lines import FactLine, guessed_category, read_facts
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import Key, decrypt
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL
from vaultsync.settings.config import Settings

State = Literal["live", "locked", "retired", "duplicate", "superseded", "expired"]
"""A `locked` fact is encrypted with a key that this device lacks, or is damaged."""

_CENTURY = 36_500
# A fact is compared with so many newer ones of its topic. To compare every pair would be slow.
_MOST_COMPARED = 40
_ID = re.compile(r"[^\W\d_][\w-]{0,39}")


@dataclass(eq=False)
class FactRecord:
    """A line of a fact file, and its state.

    `winner` is the fact that it duplicates, or that superseded it. `stated` is the last day on
    which it was said. Until a line `has_id`, one is derived from its words. Only facts of one
    `topic` can contradict.
    """

    line: FactLine
    id: str
    has_id: bool
    words: str
    digest: bytes
    category: str
    confidence: float
    day: datetime.date
    stated: datetime.date
    references: int
    personal: bool
    permanent: bool
    scope: str
    topic: str | None
    state: State = "live"
    winner: "FactRecord | None" = field(default=None, repr=False)
    copies: "list[FactRecord]" = field(default_factory=list, repr=False)

    @property
    def private(self) -> bool:
        return self.personal or self.line.private

    def is_for(self, audience: Audience) -> bool:
        return audience.sees(self.line.path, self.private)

    @property
    def id_is_a_hash(self) -> bool:
        return self.id == derived_id(self.digest)

    @property
    def source(self) -> str:
        return self.line.attributes.get("source") or BY_HAND

    @property
    def verified(self) -> bool:
        return _is_verified(self.line)


@dataclass(frozen=True)
class Retirement:
    """A forgotten or superseded fact. One retired `by_shared` has no effect on private facts."""

    id: str
    day: datetime.date | None
    successor: str
    by_shared: bool
    scope: str

    def applies_in(self, scope: str) -> bool:
        """What was retired in one project may hold in another. What was forgotten outside of any
        is gone from all."""
        return is_same_place(self.scope, scope) or not (self.successor or project_in(self.scope))


class RetiredFacts:
    """retired.md, which lists forgotten and superseded facts without their words.

    A hash reads `KEY.HMAC`. For a personal fact KEY names a secret key. For a general one it is a
    public salt, so that a device without any key also knows not to learn it again.
    """

    def __init__(self, lines: Sequence[FactLine], keys: Mapping[str, Key]) -> None:
        self.lines = lines
        self.by_id: dict[str, Retirement] = {}
        self._by_hash: dict[str, list[Retirement]] = defaultdict(list)
        for line in lines:
            if name := line.attributes.get("id"):
                by_shared = line.attributes.get("source") == SHARED_CHAT
                successor = line.attributes.get("successor", "")
                entry = Retirement(name, line.day, successor, by_shared, _scope_in(line))
                self.by_id[name] = entry
                self._by_hash[line.attributes.get("hash", "")].append(entry)
        used = sorted({digest.partition(".")[0] for digest in self._by_hash})
        salts = [name for name in used if name.startswith("s")]
        self._salt = salts[0] if salts else f"s{secrets.token_hex(8)}"
        self._hash_keys = {name: name.encode() for name in salts}
        self._hash_keys |= {name: keys[name].derived("hash") for name in used if name in keys}

    def with_digest(self, digest: bytes) -> list[Retirement]:
        """The retirements of facts whose words have this digest."""
        hashes = (_keyed_hash(name, key, digest) for name, key in self._hash_keys.items())
        return [entry for keyed in hashes for entry in self._by_hash.get(keyed, ())]

    def successors(self, id: str) -> list[str]:
        """The id, and each one that took its place in turn. After a forgotten fact comes ""."""
        ids = [id]
        # A hand edit can make them a loop.
        while (gone := self.by_id.get(ids[-1])) and gone.successor not in ids:
            ids.append(gone.successor)
        return ids

    def hash_of(self, digest: bytes, key: Key | None) -> str:
        if key:
            return _keyed_hash(key.id, key.derived("hash"), digest)
        return _keyed_hash(self._salt, self._salt.encode(), digest)


@lru_cache(maxsize=20_000)
def _keyed_hash(name: str, key: bytes, digest: bytes) -> str:
    return f"{name}.{hmac.digest(key, digest, hashlib.sha256).hex()[:32]}"


class FactSet:
    """Every line of the fact files, with its state today.

    `recalled` counts recalls that are not yet in the files, by id. `typed_on` dates a line that
    has no date. `at` has the live facts by path and line. A line that an `earlier` set has read
    with the same keys is not read again.
    """

    def __init__(
        self,
        texts: Mapping[str, str],
        settings: Settings,
        keys: dict[str, Key],
        today: datetime.date,
        recalled: Mapping[str, int],
        typed_on: Callable[[FactLine], datetime.date],
        earlier: "FactSet | None" = None,
    ) -> None:
        self.texts, self.settings, self.keys, self.today = texts, settings, keys, today
        self.recalled, layout = recalled, settings.layout
        self.retired = RetiredFacts(read_facts(layout.retired, texts[layout.retired]), keys)
        known = earlier._fields if earlier and earlier.keys == keys else {}
        self._fields: dict[tuple[str, str, datetime.date], tuple[Any, ...]] = {}
        self.records: list[FactRecord] = []
        for path in (layout.long_term, layout.short_term):
            for line in read_facts(path, texts[path]):
                key = path, line.raw, (day := line.day or typed_on(line))
                fields = self._fields[key] = known.get(key) or self._read(line, day)
                self.records.append(FactRecord(line, *fields))
        for record in self.records if self.retired.by_id else ():
            is_listed = record.has_id and record.id in self.retired.by_id
            if is_listed or (record.state == "live" and self._was_retired(record)):
                record.state = "retired"
        self.sharing_id: dict[str, list[FactRecord]] = defaultdict(list)
        self._merge_duplicates()
        self._supersede()
        for record in self.live():
            is_old = (today - record.stated).days >= min(settings.facts.days, _CENTURY)
            if is_old and not self.is_permanent(record, recalled):
                record.state = "expired"
        self.at = {(record.line.path, record.line.line): record for record in self.live()}

    def live(self, audience: Audience | None = None) -> list[FactRecord]:
        records = [record for record in self.records if record.state == "live"]
        if audience is None or audience.is_owner:
            return records
        return [record for record in records if record.is_for(audience)]

    def exposed(self) -> list[FactRecord]:
        """The personal facts that were typed by hand, and are not encrypted yet."""
        return [record for record in self.records if record.line.is_exposed]

    def expiry(self, record: FactRecord) -> datetime.date:
        return record.stated + datetime.timedelta(min(self.settings.facts.days, _CENTURY))

    def is_permanent(self, record: FactRecord, recalled: Mapping[str, int]) -> bool:
        """A fact that has earned its promotion does not expire while it waits for the job."""
        wanted = self.settings.facts
        is_used = record.references + recalled.get(record.id, 0) >= wanted.promote_references
        return record.permanent or (is_used and record.confidence >= wanted.promote_confidence)

    def fact(self, record: FactRecord, recalled: Mapping[str, int]) -> Fact:
        return Fact(
            record.id,
            mask(record.words),
            LONG_TERM if record.permanent else SHORT_TERM,
            record.confidence,
            record.category,
            record.source,
            record.day,
            None if self.is_permanent(record, recalled) else self.expiry(record),
            record.references + recalled.get(record.id, 0),
            record.verified,
            record.personal,
            record.private,
            record.line.path,
            record.line.line,
            record.scope,
        )

    def _read(self, line: FactLine, day: datetime.date) -> tuple[Any, ...]:
        """Returns the fields of its record that follow `line`, as far as no other line matters."""
        data = line.attributes
        id, words, category = data.get("id", ""), line.words, data.get("category", "").lower()
        is_encrypted = "sealed" in data
        if plaintext := decrypt(data["sealed"], id, self.keys) if is_encrypted else None:
            words, category = f"{plaintext.words} {words}".strip(), plaintext.category
        digest, has_id = digest_of(words), bool(_ID.fullmatch(id))
        personal, guessed = is_encrypted or line.is_exposed, guessed_category(words)
        return (
            id if has_id else derived_id(digest),
            has_id,
            words,
            digest,
            category if category and (plaintext or guessed not in PERSONAL) else guessed,
            _confidence(data.get("confidence", "")),
            day,
            max(day, iso_date(data.get("repeated", "")) or day),
            int(count[:9]) if (count := data.get("references", "")).isdecimal() else 0,
            personal,
            line.path == self.settings.layout.long_term or _is_verified(line),
            _scope_in(line),
            _topic(words),
            "locked" if is_encrypted and not plaintext else "live" if words else "retired",
        )

    def _was_retired(self, record: FactRecord) -> bool:
        """Were its words retired under another id? A stale device may have learned them again.

        It holds all the same if `fact add` restored it, or if it was typed on a later day.
        """
        return any(
            entry.id not in record.line.attributes.get("restores", "").split()
            and entry.applies_in(record.scope)
            and not (entry.by_shared and record.private)
            and not (record.source == BY_HAND and record.day > (entry.day or record.day))
            for entry in self.retired.with_digest(record.digest)
        )

    def _merge_duplicates(self) -> None:
        firsts: dict[tuple[bytes, bool, str], FactRecord] = {}
        taken: set[str] = set()
        # The order is fixed, so that every device keeps the same copy.
        for record in sorted(self.live(), key=lambda fact: (not fact.has_id, fact.day, fact.id)):
            first = firsts.setdefault(
                (record.digest, record.private, place_of(record.scope)), record
            )
            if first is not record:
                record.state, record.winner = "duplicate", first
                first.copies.append(record)
                # A merge may leave one fact twice, and that is no second mention.
                is_copy = record.has_id and record.id == first.id
                counted = first.references + record.references + 1
                first.references = max(first.references, record.references) if is_copy else counted
                first.stated = max(first.stated, record.stated)
                first.confidence = max(first.confidence, record.confidence)
                first.permanent |= record.permanent
            elif record.id in taken and "sealed" not in record.line.attributes:
                # A line was copied, id and all, and then reworded.
                self.sharing_id[record.id].append(record)
                record.id, record.has_id = derived_id(record.digest), False
            taken.add(record.id)

    def _supersede(self) -> None:
        topics = defaultdict(list)
        for record in self.live():
            topics[record.topic].append(record)
        for records in (own for topic, own in topics.items() if topic and len(own) > 1):
            records.sort(
                key=lambda fact: (fact.stated, fact.line.path, fact.line.line), reverse=True
            )
            holding: list[FactRecord] = []
            for old in records:
                newer = holding[:_MOST_COMPARED]
                if old.line.has_conflict:
                    # Which of two versions holds is for the owner to settle.
                    newer = [new for new in newer if not new.line.has_conflict]
                successors = (
                    new for new in newer if supersedes(new.words, new.source, new.scope, old)
                )
                if new := next(successors, None):
                    old.state, old.winner = "superseded", new
                    # It inherits permanence, or it would expire and leave neither fact.
                    new.permanent |= self.is_permanent(old, self.recalled)
                else:
                    holding.append(old)


def supersedes(words: str, source: str, scope: str, old: FactRecord) -> bool:
    """Do these words replace the old fact? What is said before others replaces nothing private."""
    if not old.topic or old.topic != _topic(words):
        return False
    is_allowed = source != SHARED_CHAT or not old.private
    is_allowed &= is_same_place(scope, old.scope) or _name_one_project(words, scope, old)
    return is_allowed and contradicts(readable(words), readable(old.words))


@lru_cache(maxsize=64)
def _topic(words: str) -> str | None:
    return topic_of(readable(words))


def _is_verified(line: FactLine) -> bool:
    return line.attributes.get("verified", "no").lower() not in ("no", "false", "")


def _name_one_project(words: str, scope: str, old: FactRecord) -> bool:
    """A fact like "Atlas uses Go" is about Atlas, whether it was said there or in a chat."""
    names = [name for own in (scope, old.scope) if (name := words_of(project_in(own)))]
    texts = words, old.words
    return any(all(has_run(name, words_of(text)) for text in texts) for name in names)


def _scope_in(line: FactLine) -> str:
    return scope_of(line.raw) if "scope" in line.attributes else EVERYWHERE


def derived_id(digest: bytes) -> str:
    """The id under which a typed line is listed until it has one of its own."""
    return "h" + digest.hex()[:7]


def _confidence(text: str) -> float:
    try:
        number = float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return STATED_CONFIDENCE
    return number if 0 <= number <= 1 else STATED_CONFIDENCE
