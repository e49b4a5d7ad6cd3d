"""Turns the words that a caller gives into an edit of some of an entry's sentences, or of all."""

from functools import partial

from vaultsync.memory.hot import hot_edits
from vaultsync.memory.hot.excerpts import Excerpt, bare_words, find_excerpt
from vaultsync.memory.hot.hot_entries import PLACE, Match, refuse_several, whole_entries
from vaultsync.memory.hot.hot_file import is_table_or_code
from vaultsync.notes.encrypted_text import has_encrypted, opened_text
from vaultsync.privacy.secrets import mask
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.writes.transaction import Edit


def find_by_words(call: Call, old: str, within: tuple[str, int] | None = None) -> Match | None:
    """Finds an entry by its words alone, since tags, links and markup may stand between them.

    With `within`, only the entry at that path and line is searched.
    """
    matches = [
        _narrowed(entry, old)
        for entry in whole_entries(call)
        if not within or (entry.unit.path == within[0] and within[1] in entry.span)
        if _has_words(entry, old)
    ]
    refuse_several([match.quoted for match in matches])
    return matches[0] if matches else None


def replacement(call: Call, match: Match, old: str, new: str) -> Edit:
    """`new` is one inert line that is not encrypted yet."""
    match, screener = _narrowed(match, old), Screener(call)
    stored = (match.part or match.unit).text
    if excerpt := _excerpt(call, match, old, new):
        new = hot_edits.with_stop_of(excerpt, new)
        stored = _stored(match)[excerpt.clauses[0].start : excerpt.clauses[-1].end]
    # The new words may be personal only by what they replace.
    new = screener.hidden(new, personal=has_encrypted(stored))
    new = screener.marked(new, needs_private_tag(call, match.unit.path))
    if excerpt:
        return _excerpt_edit(call, match, excerpt, new)
    return partial(hot_edits.with_entry_replaced, match, old, new, call.now.date())


def removal(call: Call, match: Match, old: str, by_line: bool = False) -> tuple[Edit, str]:
    """Returns the edit, and the text that it takes out."""
    match = _narrowed(match, old)
    if excerpt := _excerpt(call, match, old, by_line=by_line):
        return _excerpt_edit(call, match, excerpt, ""), mask(excerpt.text)
    span = hot_edits.span_with_children(match.visible.file, match.unit, match.part)
    return partial(hot_edits.without_entry, match), match.visible.text(span)


def needs_private_tag(call: Call, path: str) -> bool:
    """USER.md is private as a whole."""
    return call.source_is_private and path != call.settings.layout.user


def _narrowed(match: Match, old: str) -> Match:
    """Of a whole entry, the one paragraph, item or row that holds the words."""
    if match.part or PLACE.fullmatch(old):
        return match
    found = [part for part in match.each_part() if _has_words(part, old)]
    return found[0] if len(found) == 1 else match


def _has_words(match: Match, old: str) -> bool:
    return bool(words := bare_words(old)) and words in bare_words(match.text)


def _stored(match: Match) -> str:
    return "\n".join(match.visible.file.lines[number - 1] for number in match.span)


def _excerpt(
    call: Call, match: Match, old: str, new: str = "", by_line: bool = False
) -> Excerpt | None:
    parts = (match.part,) if match.part else match.unit.parts
    if PLACE.fullmatch(old) or is_table_or_code(*parts):
        return None
    # An entry with hidden lines is left to the edit of the whole, which refuses it.
    if not match.visible.hidden_lines.isdisjoint(match.span):
        return None
    decrypt = Decrypter(call.session.repo)

    def shown(text: str) -> str:
        """The owner may name a masked secret in order to remove it. Nobody else may guess one."""
        words = opened_text(text, decrypt)
        return words if call.audience.is_owner else mask(words)

    return find_excerpt(_stored(match), old, shown, new, by_line=by_line)


def _excerpt_edit(call: Call, match: Match, excerpt: Excerpt, new: str) -> Edit:
    """What stays of a ciphertext is encrypted again here, since a write may run its edit twice."""
    screener, first, last = Screener(call), excerpt.clauses[0], excerpt.clauses[-1]
    before, after = (rest and screener.hidden(rest, True) for rest in (first.before, last.after))
    return partial(hot_edits.with_excerpt_replaced, call, match, excerpt, (before, new, after))
