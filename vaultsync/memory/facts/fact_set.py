"""Which facts hold today. It is decided on reading, so no job has to have run."""

import datetime
import hashlib
import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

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
from vaultsync.notes.dates import iso_date
from vaultsync.notes.fact_lines import FactLine, fact_line, guessed_category, read_facts
from vaultsync.notes.links import readable
from vaultsync.privacy.audience import Audience
from vaultsync.privacy.encryption import Key, decrypt
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL
from vaultsync.settings.config import Settings

State = Literal["live", "locked", "retired", "duplicate", "superseded", "expired"]
_CENTURY = 36_500
# A write compares its fact with all others. On reading, that would be every pair within a topic.
_RIVALS = 40
_ID = re.compile(r"[^\W\d_][\w-]{0,39}")


@dataclass(eq=False)
class FactRecord:
    """A line and what has become of it. `winner` is what it repeats, or what superseded it.

    `stated` is the last day on which it was said. Until a line `has_id`, one is derived for it.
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
    state: State = "live"
    winner: "FactRecord | None" = field(default=None, repr=False)
    copies: "list[FactRecord]" = field(default_factory=list, repr=False)

    @property
    def private(self) -> bool:
        return self.personal or self.line.private

    @property
    def derived_id(self) -> str:
        return _derived_id(self.digest)

    @property
    def id_is_a_hash(self) -> bool:
        return self.id == self.derived_id

    @property
    def source(self) -> str:
        return self.line.attributes.get("source") or BY_HAND

    @property
    def verified(self) -> bool:
        return self.line.attributes.get("verified", "no").lower() not in ("no", "false", "")


class FactSet:
    """`typed_on` gives the day of a line that has no date."""

    def __init__(
        self,
        texts: Mapping[str, str],
        settings: Settings,
        keys: dict[str, Key],
        today: datetime.date,
        recalled: Mapping[str, int],
        typed_on: Callable[[FactLine], datetime.date],
    ) -> None:
        self.texts, self.settings, self.keys, self.today = texts, settings, keys, today
        self.recalled, layout = recalled, settings.layout
        self.retired = Retired(read_facts(layout.retired, texts[layout.retired]), keys)
        self.records = [
            self._read(line, line.day or typed_on(line))
            for path in (layout.long_term, layout.short_term)
            for line in read_facts(path, texts[path])
        ]
        self.namesakes: dict[str, list[FactRecord]] = defaultdict(list)
        self._fold_duplicates()
        self._supersede()
        for record in self.live():
            if not self.is_permanent(record, recalled) and today >= self.expiry(record):
                record.state = "expired"
        self.at = {(record.line.path, record.line.line): record for record in self.live()}

    def live(self, audience: Audience | None = None) -> list[FactRecord]:
        return [
            record
            for record in self.records
            if record.state == "live"
            and (audience is None or audience.sees(record.line.path, record.private))
        ]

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
        )

    def _read(self, line: FactLine, day: datetime.date) -> FactRecord:
        data = line.attributes
        name, words, category = data.get("id", ""), line.words, data.get("category", "").lower()
        is_sealed = "sealed" in data
        if opened := decrypt(data["sealed"], name, self.keys) if is_sealed else None:
            words, category = f"{opened.words} {words}".strip(), opened.category
        digest, has_id = digest_of(words), bool(_ID.fullmatch(name))
        personal, guessed = is_sealed or line.is_exposed, guessed_category(words)
        record = FactRecord(
            line,
            name if has_id else _derived_id(digest),
            has_id,
            words,
            digest,
            category if category and (opened or guessed not in PERSONAL) else guessed,
            _share(data.get("confidence", "")),
            day,
            max(day, iso_date(data.get("repeated", "")) or day),
            int(count[:9]) if (count := data.get("references", "")).isdecimal() else 0,
            personal,
            line.path == self.settings.layout.long_term,
        )
        record.permanent |= record.verified
        if record.id in self.retired.by_id and has_id:
            record.state = "retired"
        elif is_sealed and not opened:
            record.state = "locked"
        elif not words or self._was_retired(record):
            record.state = "retired"
        return record

    def _was_retired(self, record: FactRecord) -> bool:
        """A stale device may have learned the same words under another id. A person may say
        them anew: with `fact add`, which notes what it restores, or by typing them later."""
        restores = record.line.attributes.get("restores", "").split()
        return any(
            found.id not in restores
            and not (found.by_shared and record.private)
            and not (record.source == BY_HAND and record.day > (found.day or record.day))
            for found in self.retired.saying(record.digest)
        )

    def _fold_duplicates(self) -> None:
        firsts: dict[tuple[bytes, bool], FactRecord] = {}
        taken: set[str] = set()
        # Every device must keep the same one of two.
        for record in sorted(
            self.live(), key=lambda record: (not record.has_id, record.day, record.id)
        ):
            first = firsts.setdefault((record.digest, record.private), record)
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
                self.namesakes[record.id].append(record)
                record.id, record.has_id = _derived_id(record.digest), False
            taken.add(record.id)

    def _supersede(self) -> None:
        topics = defaultdict(list)
        for record in self.live():
            if topic := topic_of(readable(record.words)):
                topics[topic].append(record)
        for records in topics.values():
            records.sort(
                key=lambda record: (record.stated, record.line.path, record.line.line), reverse=True
            )
            standing: list[FactRecord] = []
            for old in records:
                rivals = standing[:_RIVALS]
                ousts = (new for new in rivals if supersedes(new.words, new.source, old))
                if new := next(ousts, None):
                    old.state, old.winner = "superseded", new
                    # Or both would be gone in 90 days.
                    new.permanent |= self.is_permanent(old, self.recalled)
                else:
                    standing.append(old)


def supersedes(words: str, source: str, old: FactRecord) -> bool:
    """What is said before others changes nothing private."""
    may = source != SHARED_CHAT or not old.private
    return may and contradicts(readable(words), readable(old.words))


def _derived_id(digest: bytes) -> str:
    return "h" + digest.hex()[:7]


def _share(text: str) -> float:
    try:
        number = float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return STATED_CONFIDENCE
    return number if 0 <= number <= 1 else STATED_CONFIDENCE


@dataclass(frozen=True)
class Retirement:
    """One that was made `by_shared` says nothing about a private fact with the same words."""

    id: str
    day: datetime.date | None
    successor: str
    by_shared: bool


class Retired:
    def __init__(self, lines: Sequence[FactLine], keys: Mapping[str, Key]) -> None:
        self.lines = lines
        self.by_id: dict[str, Retirement] = {}
        self._by_hash: dict[str, list[Retirement]] = defaultdict(list)
        for line in lines:
            if name := line.attributes.get("id"):
                by_shared = line.attributes.get("source") == SHARED_CHAT
                found = Retirement(name, line.day, line.attributes.get("successor", ""), by_shared)
                self.by_id[name] = found
                self._by_hash[line.attributes.get("hash", "")].append(found)
        used = sorted({digest.partition(".")[0] for digest in self._by_hash})
        salts = [name for name in used if name.startswith("s")]
        self._salt = salts[0] if salts else f"s{secrets.token_hex(8)}"
        self._hash_keys = {name: name.encode() for name in salts}
        self._hash_keys |= {name: keys[name].derived("hash") for name in used if name in keys}

    def saying(self, digest: bytes) -> list[Retirement]:
        """The retirements of facts whose words have this digest."""
        hashes = (_keyed(name, key, digest) for name, key in self._hash_keys.items())
        return [found for keyed in hashes for found in self._by_hash.get(keyed, ())]

    def hash_of(self, digest: bytes, key: Key | None) -> str:
        if key:
            return _keyed(key.id, key.derived("hash"), digest)
        return _keyed(self._salt, self._salt.encode(), digest)


def _keyed(name: str, key: bytes, digest: bytes) -> str:
    return f"{name}.{hmac.digest(key, digest, hashlib.sha256).hex()[:32]}"


def retirement_line(
    day: datetime.date, fact_id: str, keyed: str, successor: str, by_shared: bool
) -> str:
    data = {"hash": keyed, "successor": successor, "source": SHARED_CHAT * by_shared, "id": fact_id}
    return fact_line(day, "Superseded" if successor else "Forgotten", data)
