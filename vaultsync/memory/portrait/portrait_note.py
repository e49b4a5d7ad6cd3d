"""Reads and edits the portrait's note, and weighs its lines.

- 2026-01-31: we use pnpm here [scope: project atlas] [weight: 3.1] [from: [[EPISODE|MESSAGE ID]]]
- 2026-02-02: [sealed: v1.KEY.DATA] [scope: chats] [weight: 4.4] [from: [[EPISODE|MESSAGE ID]]]
"""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from vaultsync.index.sentence_vectors import Passage
from vaultsync.memory.episodes.episode_notes import has_message
from vaultsync.memory.facts.fact import digest_of
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.hot.hot_file import PIN_MARK
from vaultsync.memory.scope import CHATS, EVERYWHERE, scope_mark, scope_of, without_scope
from vaultsync.notes.edit import append_item
from vaultsync.notes.encoding import one_line
from vaultsync.notes.encrypted_text import HELD
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, QUOTED_FROM, SENTENCE_BINDING
from vaultsync.notes.inert import display_text, escape_markup
from vaultsync.notes.links import link_to, unescaped
from vaultsync.notes.parse import Entry, parse_note
from vaultsync.privacy.encryption import Plaintext, decrypt, vault_keys
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import personal_topic
from vaultsync.screening.personal_sentences import personal_category, stated_category
from vaultsync.screening.screener import Screener
from vaultsync.screening.sentence_encryption import SentenceEncrypter
from vaultsync.session.call import Call
from vaultsync.statements.extract import extract
from vaultsync.store.files import readable_text
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.store.writes.transaction import Saved

_BLANK = "---\nprivate: true\n---\n# Portrait\n"
_WEIGHT = re.compile(r" ?\[weight: (-?\d{1,3}(?:\.\d+)?)\]")
# Each time that a line's age in months doubles, it loses this much weight.
_FADING = 0.7
# Advice that overlooks an allergy or a medicine does the most harm.
_OF_HEALTH = 1.5


@dataclass(frozen=True)
class Line:
    """`weight` is the log-odds that it lasts and matters. What the user wrote there has none.

    `source` is the episode and the id of the message that it quotes. If it has a personal
    `category`, it is stored encrypted. `stored` is the text that it has in the note, at `number`.
    """

    words: str
    day: datetime.date | None
    scope: str = EVERYWHERE
    weight: float | None = None
    source: tuple[str, str] | None = None
    category: str = ""
    is_pinned: bool = False
    number: int = 0
    stored: str = ""

    @property
    def is_the_users(self) -> bool:
        """Such a line goes first, and only the user takes it out."""
        return self.is_pinned or self.weight is None

    @property
    def passage(self) -> Passage:
        """Its vector is cached with those of its episode, and is deleted with them."""
        return Passage(self.words, self.source and self.source[0], bool(self.category))

    def size(self, today: datetime.date) -> int:
        """How many characters it takes in a block."""
        return len(f"- {self.words} ({self.said_when(today)})\n")

    def said_when(self, today: datetime.date) -> str:
        if not self.day:
            return "undated"
        is_recent = (today - self.day).days < 300
        return f"said {self.day.day} {self.day:%b}" if is_recent else f"said {self.day:%b %Y}"


def read_portrait(call: Call, is_wanted: Callable[[str], bool] = bool) -> list[Line]:
    """Leaves out what this device cannot decrypt, and what was deleted or forgotten elsewhere.

    Each line costs a read of its episode, so only those whose scope `is_wanted` are looked at.
    """
    root, path = call.session.repo.root, call.settings.layout.portrait
    if not (call.audience.is_owner and (text := readable_text(root, path))):
        return []
    keys, retired = vault_keys(call.settings), current_facts(call).retired
    lines, forgotten = [], load_forgotten(root)
    for line in (line for line in _stored_lines(path, text) if is_wanted(line.scope)):
        if encrypted := ENCRYPTED_SENTENCE.search(line.words):
            if not (plain := decrypt(encrypted[1], SENTENCE_BINDING, keys)):
                continue
            words = line.words.replace(encrypted[0], plain.words)
            line = replace(line, words=words, category=plain.category)
        if HELD.search(line.words) or forgotten.is_in_message(line.words):
            continue
        if line.source and not has_message(root, *line.source):
            continue
        if not (line.source and retired.lines and any(map(retired.with_digest, _facts_in(line)))):
            lines.append(line)
    return lines


@lru_cache(maxsize=2)
def _stored_lines(path: str, text: str) -> list[Line]:
    lines = text.split("\n")
    entries = (entry for entry in parse_note(path, text).entries if entry.kind == "item")
    return [_line_of(entry, "\n".join(lines[entry.line - 1 : entry.end_line])) for entry in entries]


def _line_of(entry: Entry, stored: str) -> Line:
    weight, source = _WEIGHT.search(entry.sentence), QUOTED_FROM.search(entry.sentence)
    words = without_scope(entry.sentence)
    for mark in (_WEIGHT, QUOTED_FROM, PIN_MARK):
        words = mark.sub("", words)
    # An editor cannot encrypt a personal line, but it is given like one that `hot` added.
    category = "" if source or ENCRYPTED_SENTENCE.search(words) else stated_category(words) or ""
    has_scope = without_scope(entry.sentence) != entry.sentence
    return Line(
        words if ENCRYPTED_SENTENCE.fullmatch(words) else mask(one_line(unescaped(words))),
        entry.date,
        CHATS if category and not has_scope else scope_of(entry.sentence),
        float(weight[1]) if weight else None,
        (f"{source['note']}.md", source["id"]) if source else None,
        category,
        is_pinned=bool(PIN_MARK.search(entry.sentence)),
        number=entry.line,
        stored=stored,
    )


def typed_line(call: Call, sentence: str, old: Line | None = None) -> Line:
    """A line in the user's own wording. It keeps the scope, pin and encryption of an `old` one."""
    words, today = display_text(sentence), call.now.date()
    if not (category := personal_topic(words)):
        category = personal_category(words) if Screener(call).is_echo(words) else ""
    if old:
        category = category or old.category
        return Line(words, today, old.scope, category=category, is_pinned=old.is_pinned)
    return Line(words, today, CHATS if category else EVERYWHERE, category=category)


@lru_cache(maxsize=500)
def _facts_in(line: Line) -> list[bytes]:
    return [digest_of(text) for text in (line.words, *(fact.text for fact in extract(line.words)))]


def fading(day: datetime.date, today: datetime.date) -> float:
    """The weight that a line of that day has lost."""
    return _FADING * math.log2(1 + max(0, (today - day).days) / 30)


def by_worth(lines: Iterable[Line], today: datetime.date) -> list[Line]:
    """The user's own come first, and then those that weigh most for their age and length."""

    def worth(line: Line) -> tuple[bool, float]:
        cost = fading(line.day or today, today) + math.log(line.size(today))
        weight = (line.weight or 0) + _OF_HEALTH * (line.category == "health")
        return line.is_the_users, weight - cost

    return sorted(lines, key=worth, reverse=True)


def within(lines: Iterable[Line], characters: int, today: datetime.date) -> list[Line]:
    """Takes each line for which there is still room."""
    chosen = []
    for line in lines:
        if line.size(today) <= characters:
            chosen.append(line)
            characters -= line.size(today)
    return chosen


def write_portrait(
    call: Call,
    changes: Mapping[Line, Line | None],
    added: Sequence[Line] = (),
    commit: bool = True,
) -> Saved:
    """Replaces or removes some lines, and adds others. The rest keep their bytes."""
    encrypt = SentenceEncrypter(call)
    replacements = {old.stored: new and _stored(new, encrypt) for old, new in changes.items()}
    items = "\n".join(_stored(line, encrypt) for line in added)

    def edit(text: str) -> str:
        # The first line may be an item too.
        text = "\n" + (text or _BLANK).removesuffix("\n") + "\n"
        for old, new in replacements.items():
            text = text.replace(f"\n{old}\n", f"\n{new}\n" if new else "\n", 1)
        return append_item(text[1:] or _BLANK, items) if items else text[1:]

    edits = {call.settings.layout.portrait: edit}
    return call.renewed().write(edits, "hot: change the portrait", commit=commit)


def _stored(line: Line, encrypt: SentenceEncrypter) -> str:
    plain = Plaintext(line.words, line.category)
    text = encrypt(plain) if line.category else escape_markup(line.words)
    text += " #pinned" * line.is_pinned + scope_mark(line.scope)
    if line.weight is not None:
        text += f" [weight: {line.weight:.1f}]"
    if line.source:
        text += f" [from: {link_to(*line.source)}]"
    return f"- {line.day}: {text}" if line.day else f"- {text}"
