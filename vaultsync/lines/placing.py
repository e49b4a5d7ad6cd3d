"""Where and when something that was said is given: pinned in the portrait, or in another scope."""

from dataclasses import replace
from functools import partial

from vaultsync.errors import VaultError
from vaultsync.gate.personal_sentences import personal_category
from vaultsync.lines.copies import copies_of, without_digested
from vaultsync.lines.corrections import LineChange, quoted_words
from vaultsync.lines.stored_lines import StoredNote
from vaultsync.memory.facts.api import Facts
from vaultsync.memory.portrait.portrait_note import Line, read_portrait, write_portrait
from vaultsync.memory.scope import EVERYWHERE
from vaultsync.notebook.note_access import require_writable
from vaultsync.notes.episode_format import Message, with_scope
from vaultsync.notes.stored_sentences import Sentence
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call


def _message_at(note: StoredNote, line: int) -> Message:
    if not ((message := note.message_at(line)) and message.id):
        raise VaultError(
            f"Line {line} of {note.path} is no message that vaultsync has kept. "
            "Put its words in hot memory instead, with `vaultsync hot add`."
        )
    return message


def pin(call: Call, note: StoredNote, line: int, sentence: Sentence) -> LineChange:
    """The whole sentence takes the place of any clause of it that the portrait has."""
    message, portrait, words = _message_at(note, line), read_portrait(call), mask(sentence.words)
    quotes = note.quotes_of(line, sentence, portrait)
    weights = [one.weight for one in quotes if one.weight is not None]
    new = Line(
        quoted_words(message, words),
        message.day,
        message.scope or next((one.scope for one in quotes), note.scope),
        max(weights, default=None),
        (note.path, message.id),
        personal_category(words) if sentence.ciphertext else "",
        is_pinned=True,
    )
    _require_room(call, new, [one for one in portrait if one not in quotes])
    held = write_portrait(call, dict.fromkeys(quotes), [new]).held
    return LineChange(words, new.scope, held=held)


def _require_room(call: Call, new: Line, others: list[Line]) -> None:
    """A pin that is never given would mislead."""
    settings, today = call.settings.portrait, call.now.date()
    if new.category and not settings.personal:
        raise VaultError("That is personal, and `portrait.personal` is off. Turn it on to pin it.")
    own = (one for one in others if one.is_the_users and one.scope in (new.scope, EVERYWHERE))
    if sum(one.size(today) for one in (new, *own)) > settings.characters:
        raise VaultError(
            f"The portrait's {settings.characters:,} characters have no room to pin that. "
            "Unpin another line, or raise `portrait.characters`."
        )


def unpin(call: Call, note: StoredNote, line: int, sentence: Sentence) -> LineChange:
    """What the portrait had taken in by itself stays there."""
    pinned = [one for one in note.quotes_of(line, sentence, read_portrait(call)) if one.is_pinned]
    changes = {one: None if one.weight is None else replace(one, is_pinned=False) for one in pinned}
    held = write_portrait(call, changes).held if changes else None
    return LineChange(mask(sentence.words), held=held)


def move(
    call: Call, facts: Facts, note: StoredNote, line: int, sentence: Sentence, scope: str
) -> LineChange:
    """Its whole exchange moves, since recall quotes a message and its reply together."""
    _message_at(note, line)
    require_writable(call, note.path)
    exchange = note.exchange_at(line)
    ids = {message.id for message in exchange}
    copies = copies_of(call, note, range(exchange[0].line, exchange[-1].end_line + 1), None)
    is_home = scope.casefold() == note.scope.casefold()
    edits = {} if is_home else without_digested(copies)
    edits[note.path] = partial(with_scope, ids=ids, scope="" if is_home else scope)
    held, also = call.write(edits, "line: move").held, []
    sources = {(note.path, id) for id in ids}
    if quotes := [one for one in read_portrait(call) if one.source in sources]:
        write_portrait(call, {one: replace(one, scope=scope) for one in quotes})
        also.append("The portrait follows.")
    for fact in copies.facts:
        if fact.scope != scope:
            also.append(f"The fact “{facts.scope(fact.id, scope).text}” moved too.")
    return LineChange(mask(sentence.words), scope, also, copies.others, held)
