"""Rewrites one sentence. What an episode's sentence gave rise to follows it."""

from dataclasses import dataclass, field, replace
from functools import partial

from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.language.words import weighed_stems
from vaultsync.lines.copies import copies_of, has_any, without_digested
from vaultsync.lines.stored_lines import StoredLine
from vaultsync.memory.facts import fact_changes
from vaultsync.memory.facts.api import Facts
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_set import FactRecord
from vaultsync.memory.facts.fact_writes import commit_plan, locked_facts
from vaultsync.memory.hot.eviction import write_within_cap
from vaultsync.memory.portrait.portrait_note import Line, read_portrait, write_portrait
from vaultsync.notebook.note_access import require_writable
from vaultsync.notes.encoding import one_line
from vaultsync.notes.episode_format import Message, Voice
from vaultsync.notes.inert import escape_markup
from vaultsync.notes.parse import is_marked_private, parse_note
from vaultsync.notes.stored_sentences import Sentence, without_sentences
from vaultsync.privacy.encryption import load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.screening.known_words import known_words
from vaultsync.screening.list_items import GAP, inert_code
from vaultsync.screening.personal_sentences import personal_category
from vaultsync.screening.redaction import Redacted, redact
from vaultsync.screening.screener import Screener
from vaultsync.screening.sentence_encryption import SentenceEncrypter
from vaultsync.session.call import Call
from vaultsync.statements.extract import extract
from vaultsync.store.forgotten_record import load_forgotten


@dataclass(frozen=True)
class LineChange:
    """`text` is the line as it stands now. `also` says what else was changed with it, and `left`
    names the notes that say the same and were not. `held` says why it is not committed yet."""

    text: str
    scope: str = ""
    also: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    held: Problem | None = None


def correct(call: Call, facts: Facts, old: StoredLine, text: str) -> LineChange:
    if (note := old.note).holds_facts:
        return _correct_fact(call, facts, old, text)
    require_writable(call, note.path)
    screener = Screener(call)
    words = screener.plain_sentence(text)
    if load_forgotten(call.session.repo.root).is_in_message(text) and note.messages:
        raise VaultError("That was forgotten, so it is not written. To keep it, say it anew.")
    if message := old.message:
        return _correct_said(call, facts, old, message, one_line(text))
    if old.sentence.is_field:
        raise VaultError(f"That is a field of {note.path}. Change it in your editor.")
    stored = screener.hidden(
        _with_its_neighbours(old, words), personal=bool(old.sentence.ciphertext)
    )
    if not (is_marked_private(old.sentence.block) or parse_note(note.path, note.text).private):
        stored = screener.marked(stored)
    edit = partial(_replaced, old, stored)
    saved, _ = write_within_cap(call.renewed(), {note.path: edit}, "line: correct")
    return LineChange(words, held=saved.held)


def _correct_fact(call: Call, facts: Facts, old: StoredLine, text: str) -> LineChange:
    path, number = old.note.path, old.number
    if not (record := current_facts(call).at.get((path, number))):
        raise VaultError(f"Line {number} of {path} is no fact. Change it in your editor.")
    own = (one for one in old.note.lines if one.number == number)
    saved = facts.correct(record.id, " ".join(text if one == old else one.words for one in own))
    return LineChange(saved.text, also=[saved.notice] if saved.notice else [], held=saved.held)


def _correct_said(
    call: Call, facts: Facts, old: StoredLine, message: Message, text: str
) -> LineChange:
    """A copy is outdated if it has a word that the correction drops. If that drops none, as by
    adding a "not", every copy is."""
    note, new = old.note, _redacted(call, text, old.sentence)
    dropped = weighed_stems(old.words).keys() - weighed_stems(new.text).keys()
    copies = copies_of(call, note, range(old.number, old.number + 1), old.words, dropped)
    echoes = [] if message.voice == Voice.ASSISTANT else _echoes(old, dropped)
    quotes = old.quotes(read_portrait(call))
    quotes = [one for one in quotes if one.is_pinned or has_any(one.words, dropped)]

    whole = _redacted(call, _with_its_neighbours(old, text), old.sentence)
    is_code = any(number == old.number and code for number, _, code in message.numbered_lines())
    stored = _stored(call, whole, is_code)

    def edit(now: str) -> str:
        corrected = _replaced(old, stored, now)
        return without_sentences(corrected, load_keys(), echoes.__contains__, set())

    held = call.renewed().write(without_digested(copies) | {note.path: edit}, "line: correct").held

    also = [f"Taken out of the reply: {mask(one.words)}" for one in echoes]
    if quotes:
        first, *others = sorted(quotes, key=lambda one: not one.is_pinned)
        write_portrait(call, {first: _requoted(first, message, new), **dict.fromkeys(others)})
        also.append("The portrait follows.")
    also += [_outdate(call.renewed(), facts, fact, old.words, new.text) for fact in copies.facts]
    return LineChange(new.text, message.scope or note.scope, also, copies.others, held)


def _redacted(call: Call, text: str, old: Sentence) -> Redacted:
    """The new words may be personal only by what they replace."""
    [new] = redact([(text, False)], known=known_words(call))
    if not old.ciphertext:
        return new
    return replace(new, personal=(((0, len(new.text)), personal_category(old.words)),))


def _stored(call: Call, new: Redacted, is_code: bool) -> str:
    [passage], encrypt = new.parts(len(new.text)), SentenceEncrypter(call)
    stored = inert_code(passage.text) if is_code else escape_markup(passage.text)
    for sentence in passage.personal:
        stored = stored.replace(GAP, encrypt(sentence), 1)
    return stored


def _with_its_neighbours(old: StoredLine, words: str) -> str:
    """Sentences that share a ciphertext can only be replaced together."""
    if (sentence := old.sentence).parts == 1:
        return words
    every = (line.sentence for line in old.note.lines)
    own = (one for one in every if (one.block, one.span) == (sentence.block, sentence.span))
    return " ".join(words if one == sentence else one.words for one in own)


def _replaced(old: StoredLine, stored: str, text: str) -> str:
    block, (start, end) = old.sentence.block, old.sentence.span
    first = old.number - block.count("\n", 0, start)
    at = sum(len(above) + 1 for above in text.split("\n")[: first - 1])
    if not text.startswith(block, at):
        raise StaleError("That line has just been changed, so nothing was done.")
    return text[: at + start] + stored + text[at + end :]


def _echoes(old: StoredLine, dropped: set[str]) -> list[Sentence]:
    """The sentences of the replies that repeat a dropped word, or else most of the old ones."""
    stems, replies = dropped or set(weighed_stems(old.words)), old.exchange()[1:]
    least = 0 if dropped else len(stems) / 2
    return [
        line.sentence
        for line in old.note.lines
        if any(reply.line <= line.number <= reply.end_line for reply in replies)
        and len(stems & weighed_stems(line.words).keys()) > least
    ]


def quoted_words(message: Message, words: str) -> str:
    """The portrait is given as what the user has said, so anyone else's words name them."""
    return words if message.voice == Voice.USER else f"{message.speaker}: {words}"


def _requoted(quote: Line, message: Message, new: Redacted) -> Line:
    category = quote.category or next((kind for _, kind in new.personal), "")
    return replace(quote, words=quoted_words(message, new.text), category=category)


def _outdate(call: Call, facts: Facts, fact: FactRecord, old: str, new: str) -> str:
    """Corrects the fact if the new sentence states one in its place, and otherwise retires it."""
    before = {one.text for one in extract(old)}
    stated = [one.text for one in extract(new) if one.text not in before]
    own = weighed_stems(fact.words)
    if successor := next((text for text in stated if has_any(text, own)), None):
        saved = facts.correct(fact.id, successor)
        said = f"The fact “{mask(fact.words)}” is now “{saved.text}”."
        return " ".join(filter(None, [said, saved.notice]))
    with locked_facts(call) as plan:
        if record := next((one for one in plan.facts.live() if one.id == fact.id), None):
            fact_changes.forget(plan, record, call.audience)
            commit_plan(call, plan, "fact: retire", record.line)
    return f"The fact “{mask(fact.words)}” is retired."
