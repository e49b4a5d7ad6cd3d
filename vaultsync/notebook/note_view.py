"""A note's text as one audience sees it, and the error for a write based on an older version."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice

from vaultsync.errors import StaleError
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.encrypted_text import MARKDOWN, as_markdown, opened_text
from vaultsync.notes.parse import Entry, Note, parse_masked
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.privacy.encryption import Plaintext, fact_decrypter, load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import personal_topic
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.files import blob_id, readable_text
from vaultsync.store.forgotten_record import as_remembered, load_forgotten
from vaultsync.store.working_tree import committed_texts

DECRYPTED_MARK = "[encrypted: "
"""Begins a sentence of an episode that is stored encrypted, where the owner is shown its words."""

_WORD = re.compile(r"\w")
_PAST_STATES = ("retired", "superseded", "expired")
_VERSIONS_TRIED = 20
_LINES_LISTED = 40
_LINE_CHARACTERS = 300


@dataclass(frozen=True)
class VisibleText:
    """`lines` are what the audience sees, with secrets masked. `places` has the index of each of
    them in `stored`, the lines of the file."""

    stored: list[str]
    lines: list[str]
    places: list[int]
    ends_in_newline: bool

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n" * (self.ends_in_newline and bool(self.lines))

    @property
    def version(self) -> str:
        """Hashes only the visible text, so it can neither reveal a hidden edit nor test a guess."""
        return blob_id(self.text.encode(errors="replace"))[:12]


def visible_text(call: Call, path: str, text: str) -> VisibleText:
    stored = split_lines(text)
    places = [*range(len(stored))]
    shown = as_remembered(load_forgotten(call.session.repo.root), text)
    if path_key(path) in map(path_key, call.settings.layout.fact_files[:2]):
        places = _visible_fact_places(call, path, text)
        shown = fact_decrypter(current_facts(call).keys)(shown) if call.audience.is_owner else shown
    elif not call.audience.is_owner:
        note = parse_masked(path, text)
        hidden = [e for e in note.entries if e.private or _names_hidden_person(call, path, e)]
        places = _public_places(note, stored, _places_of(hidden))
    masked = split_lines(mask(_with_sentences_decrypted(call, shown)))
    is_cut = bool(places) and places[-1] < len(stored) - 1
    return VisibleText(stored, [masked[at] for at in places], places, text.endswith("\n") or is_cut)


def history_decrypter(call: Call, is_marked: bool = False) -> Callable[[str], str]:
    """Decrypts an old version for the owner. One that `is_marked` says what is stored encrypted.

    An older release forgot a fact without a record, so that is known only by its id.
    """
    if not call.audience.is_owner:
        return str
    retired = current_facts(call).retired.by_id.values()
    forgotten = {one.id for one in retired if not (one.successor or one.by_shared)}
    facts, sentences = fact_decrypter(load_keys(), forgotten), Decrypter(call.session.repo)
    if is_marked:
        return lambda text: _with_sentences_decrypted(call, facts(text))
    return lambda text: opened_text(facts(text), sentences)


def _with_sentences_decrypted(call: Call, text: str) -> str:
    decrypt = Decrypter(call.session.repo)

    def marked(ciphertext: str) -> Plaintext:
        sentence = decrypt(ciphertext)
        # What a shared chat wrote into a note stays readable there, but no episode's sentence is.
        if sentence and (call.audience.is_owner or sentence.category == MARKDOWN):
            return Plaintext(f"{DECRYPTED_MARK}{as_markdown(sentence)}]", MARKDOWN)
        stored = f"[sealed: {ciphertext}]" if "." in ciphertext else f"(held back {ciphertext})"
        return Plaintext(stored, MARKDOWN)

    return opened_text(text, marked)


def _places_of(entries: Iterable[Entry]) -> set[int]:
    return {number - 1 for entry in entries for number in entry.span}


def _public_places(note: Note, lines: list[str], hidden: set[int]) -> list[int]:
    """The lines that are known to be public, with no gap or rule where a hidden one stood."""
    entries = _places_of(note.entries)
    fences = (note.frontmatter.start - 1, note.frontmatter.end - 1) if note.frontmatter.end else ()
    kept: list[int] = []
    for at, line in enumerate(lines):
        follows_hidden = at > (kept[-1] + 1 if kept else 0)
        if at in fences or at in entries:
            is_public = at not in hidden
        elif follows_hidden:
            is_public = not line.strip() and bool(kept and lines[kept[-1]].strip())
        else:
            is_public = not _WORD.search(line)
        kept += [at] * is_public
    if kept and kept[-1] < len(lines) - 1 and not lines[kept[-1]].strip():
        kept.pop()
    return kept


def _names_hidden_person(call: Call, path: str, entry: Entry) -> bool:
    """The People index may name a person whose note has since been made private."""
    if not ((links := entry.links) and is_under(path, call.settings.layout.people_index)):
        return False
    return call.read(lambda index: not all(index.view.resolver.resolve(x, path) for x in links))


def _visible_fact_places(call: Call, path: str, text: str) -> list[int]:
    """The owner sees all but past facts. Others see only live, public facts, and their headings."""
    facts, lines = current_facts(call), split_lines(text)
    live: set[int] = set()
    past: set[int] = set()
    for record in facts.records:
        line = record.line
        if line.path == path and facts.texts[path] == text:
            places = range(line.line - 1, line.line + line.raw.count("\n"))
            if record.state == "live" and not record.private:
                live.update(places)
            elif record.state in _PAST_STATES:
                past.update(places)
    if call.audience.is_owner:
        return sorted(set(range(len(lines))) - past)
    note = parse_masked(path, text)
    headings = (entry for entry in note.entries if entry.kind == "heading" and not entry.private)
    public = _places_of(entry for entry in headings if not personal_topic(entry.text))
    return _public_places(note, lines, _places_of(note.entries) - public - live)


def diff(old: str, new: str, context: int = 2) -> str:
    """A unified diff, without the two lines that name the files."""
    lines = unified_diff(split_lines(old), split_lines(new), n=context, lineterm="")
    return "\n".join(islice(lines, 2, None))


def what_changed(call: Call, old: str, new: str) -> str:
    """The changed lines. Only the owner sees removed ones, which may have been made private."""
    signs = ("+", "-") if call.audience.is_owner else ("+",)
    changes = diff(old, new, context=0).split("\n")
    lines = [line[:_LINE_CHARACTERS] for line in changes if line.startswith(signs)]
    more = [f"and {len(lines) - _LINES_LISTED} more lines"] * (len(lines) > _LINES_LISTED)
    return "\n".join(lines[:_LINES_LISTED] + more) or "Lines were taken out."


def recent_texts(call: Call, path: str) -> Iterable[str]:
    """The note's last committed texts, in which to look for the version that a caller read."""
    repo = call.session.repo
    return map(load_forgotten(repo.root).taken_from, committed_texts(repo, path, _VERSIONS_TRIED))


def stale_error(call: Call, path: str, now: VisibleText, version: str, sent: str) -> StaleError:
    """Shows what changed since `version`, or, if git lacks that, compares with the `sent` text."""
    earlier = (visible_text(call, path, text) for text in recent_texts(call, path))
    read = next((old.text for old in earlier if old.version == version), None if version else "")
    since = "Since then" if read is not None else "Compared with what would have been written"
    return StaleError(
        f"{path} has changed since it was read, so nothing was written. Read it again.\n"
        f"{since}:\n{what_changed(call, sent if read is None else read, now.text)}"
    )


def require_version(call: Call, version: str | None, path: str, sent: str) -> None:
    """Raises StaleError unless the note is at `version`. "" means missing; None, any version."""
    if version is None:
        return
    text = readable_text(call.session.repo.root, path)
    now = visible_text(call, path, text or "")
    if version != ("" if text is None else now.version):
        raise stale_error(call, path, now, version, sent)
