"""A note's text as one audience sees it, with the way back to the lines of the file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import unified_diff
from itertools import islice

from vaultsync.errors import StaleError
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.notes.encoding import one_line, split_lines
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, SENTENCE_BINDING
from vaultsync.notes.inert import escape_markup
from vaultsync.notes.parse import Entry, Note, parse_masked
from vaultsync.privacy.audience import is_under, path_key
from vaultsync.privacy.encryption import decrypt, fact_decrypter, load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.session.call import Call
from vaultsync.store.files import blob_id, readable_text
from vaultsync.store.working_tree import committed_texts

OPENED = "[encrypted: "
"""Begins a sentence of an episode that is shown to the owner, and stored encrypted."""

_WORD = re.compile(r"\w")
_GONE = ("retired", "superseded", "expired")


@dataclass(frozen=True)
class VisibleText:
    """`lines` are what is seen, secrets masked; `places` says where each is among the `stored`."""

    stored: list[str]
    lines: list[str]
    places: list[int]
    ends_in_newline: bool

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n" * (self.ends_in_newline and bool(self.lines))

    @property
    def version(self) -> str:
        """Of what is seen, so that it can neither betray a hidden edit nor test a guess."""
        return blob_id(self.text.encode(errors="replace"))[:12]


def visible_text(call: Call, path: str, text: str) -> VisibleText:
    stored, places = split_lines(text), None
    if path_key(path) in map(path_key, call.settings.layout.fact_files[:2]):
        places = _of_facts(call, path, text)
        text = fact_decrypter(current_facts(call).keys)(text) if call.audience.is_owner else text
    elif not call.audience.is_owner:
        note = parse_masked(path, text)
        hidden = [it for it in note.entries if it.private or _lists_the_hidden(call, path, it)]
        places = _public(note, stored, _places_of(hidden))
    elif ENCRYPTED_SENTENCE.search(text):
        text = _with_sentences_opened(text)
    places = [*range(len(stored))] if places is None else places
    masked = split_lines(mask(text))
    is_cut = bool(places) and places[-1] < len(stored) - 1
    return VisibleText(stored, [masked[at] for at in places], places, text.endswith("\n") or is_cut)


def _with_sentences_opened(text: str) -> str:
    keys = load_keys()

    def opened(found: re.Match[str]) -> str:
        sentence = decrypt(found[1], SENTENCE_BINDING, keys)
        return f"{OPENED}{escape_markup(one_line(sentence.words))}]" if sentence else found[0]

    return ENCRYPTED_SENTENCE.sub(opened, text)


def _places_of(entries: list[Entry] | tuple[Entry, ...]) -> set[int]:
    return {at for it in entries for at in range(it.line - 1, it.end_line)}


def _public(note: Note, lines: list[str], hidden: set[int]) -> list[int]:
    """Keeps what is known to be public, and leaves no gap or rule where the rest stood."""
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


def _lists_the_hidden(call: Call, path: str, entry: Entry) -> bool:
    """The People index may name a person whose note has since been made private."""
    if not (entry.links and is_under(path, call.settings.layout.people_index)):
        return False
    return call.read(lambda it: not all(it.view.resolver.resolve(x, path) for x in entry.links))


def _of_facts(call: Call, path: str, text: str) -> list[int]:
    """Only the book knows which lines still hold, and which are personal."""
    book, lines = current_facts(call), split_lines(text)
    records = [it for it in book.records if it.line.path == path and book.texts[path] == text]

    def places(*, live: bool) -> set[int]:
        chosen = (
            it.line
            for it in records
            if (it.state == "live" and not it.private if live else it.state in _GONE)
        )
        return {it.line - 1 + n for it in chosen for n in range(it.raw.count("\n") + 1)}

    if call.audience.is_owner:
        return sorted(set(range(len(lines))) - places(live=False))
    note = parse_masked(path, text)
    headings = [
        it
        for it in note.entries
        if it.kind == "heading" and not it.private and category_of(it.text) not in PERSONAL
    ]
    return _public(note, lines, _places_of(note.entries) - _places_of(headings) - places(live=True))


_VERSIONS_TRIED = 20
_LINES_TOLD = 40
_LINE_CHARACTERS = 300


def diff(old: str, new: str, context: int = 2) -> str:
    """Unified, without the two lines that name the files."""
    lines = unified_diff(split_lines(old), split_lines(new), n=context, lineterm="")
    return "\n".join(islice(lines, 2, None))


def what_changed(call: Call, old: str, new: str) -> str:
    """A line that is gone may have been made private, so only the owner is told of it."""
    signs = ("+", "-") if call.audience.is_owner else ("+",)
    lines = [it[:_LINE_CHARACTERS] for it in diff(old, new, 0).split("\n") if it.startswith(signs)]
    more = [f"and {len(lines) - _LINES_TOLD} more lines"] * (len(lines) > _LINES_TOLD)
    return "\n".join(lines[:_LINES_TOLD] + more) or "Lines were taken out."


def recent_texts(call: Call, path: str) -> Iterable[str]:
    """The committed texts among which the one that was read is looked for."""
    return committed_texts(call.session.repo, path, _VERSIONS_TRIED)


def stale_error(call: Call, path: str, now: VisibleText, version: str, sent: str) -> StaleError:
    """`sent` is what the caller wants it to be, to compare with if git lacks what was read."""
    earlier = (visible_text(call, path, text) for text in recent_texts(call, path))
    read = next((it.text for it in earlier if it.version == version), None if version else "")
    since = "Since then" if read is not None else "Compared with what would have been written"
    return StaleError(
        f"{path} has changed since it was read, so nothing was written. Read it again.\n"
        f"{since}:\n{what_changed(call, sent if read is None else read, now.text)}"
    )


def require_version(call: Call, version: str | None, path: str, sent: str) -> None:
    """None asks for nothing, and "" for a note that is missing."""
    if version is None:
        return
    text = readable_text(call.session.repo.root, path)
    now = visible_text(call, path, text or "")
    if version != ("" if text is None else now.version):
        raise stale_error(call, path, now, version, sent)
