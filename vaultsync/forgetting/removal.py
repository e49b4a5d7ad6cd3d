"""Records that some matches are forgotten, and takes them out of the notes and this device."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from filelock import FileLock

from vaultsync.errors import Problem
from vaultsync.forgetting.finder import Match
from vaultsync.forgetting.local_copies import clean_local_texts, clean_replaced
from vaultsync.forgetting.requests import note_recent_words
from vaultsync.forgetting.undo_copies import (
    UndoCopy,
    replace_undo,
    save_undo,
    state_folder,
    undo_copies,
    undo_times,
)
from vaultsync.memory.facts import fact_changes
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_writes import locked_facts
from vaultsync.notes.forgotten import Forgotten, names_of, names_of_note, record_path
from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.stored_sentences import Sentence, sentences_in, without_sentences
from vaultsync.notes.task_format import is_task
from vaultsync.privacy.encryption import current_key, load_keys
from vaultsync.privacy.secrets import mask
from vaultsync.privacy.topics import personal_topic
from vaultsync.screening.screener import holds_spoken_secret
from vaultsync.session.call import Call
from vaultsync.store.files import blob_id, is_note, readable_text
from vaultsync.store.forgotten_record import load_forgotten, mark_applied
from vaultsync.store.writes.actions import recorded_in
from vaultsync.store.writes.pending_writes import clean_pending
from vaultsync.store.writes.transaction import Edit, write_unjudged
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.sync.erasing.record import names_in
from vaultsync.work.tasks.task import ENCRYPTED_TITLE

UNDO_HOURS = 24

IsUnwanted = Callable[[Sentence], bool]


@dataclass(frozen=True)
class Forgot:
    """What was removed. `undo(id)` brings it back `until` then; with None, it is gone for good.

    `id` is empty if nothing was removed. `doubtful` are the matches that were left for the user
    to confirm, and `held` says why the change is not committed yet.
    """

    id: str
    removed: list[Match]
    until: datetime | None = None
    doubtful: Sequence[Match] = ()
    held: Problem | None = None


def forgetting_locked(call: Call) -> AbstractContextManager[object]:
    state_folder(call.session.repo).mkdir(0o700, parents=True, exist_ok=True)
    return FileLock(state_folder(call.session.repo) / "lock")


def new_record(call: Call, lines: Iterable[str]) -> tuple[str, str]:
    """Returns its id and its text."""
    at = f"at {call.now.isoformat(timespec='seconds')}"
    return f"x{secrets.token_hex(5)}", "".join(f"{line}\n" for line in (at, *lines))


def line_for_note(path: str) -> str:
    """The line by which a record says that this note had its text."""
    return f"in {blob_id(path.encode(errors='replace'))[:12]}"


def holds_secret(match: Match) -> bool:
    return any(
        one.words != mask(one.words) or holds_spoken_secret(one.words) for one in match.sentences
    )


def remove(call: Call, matches: Sequence[Match], can_undo: bool) -> Forgot:
    """The record and the notes are one commit, so a kill leaves the rest to `upkeep`."""
    if not matches:
        return Forgot("", [])
    start = call.sure_time().start.replace(microsecond=0)
    until = start + timedelta(hours=UNDO_HOURS) if can_undo else None
    with locked_facts(call) as plan, forgetting_locked(call):
        call = call.renewed()
        lines = [f"until {until.isoformat()}"] if until else []
        notes = {place.path for one in matches for place in one.places if place.where == "note"}
        lines += sorted(map(line_for_note, notes))
        id, record = new_record(call, [*lines, *sorted(_hashes(call, matches))])
        own = Forgotten({id: record}, load_keys())
        tests = {
            place.path: partial(_is_chosen, own, place.path, matches)
            for match in matches
            for place in match.places
            if place.where == "note"
        }
        edits = {record_path(id): lambda _: record, **_retiring(call, plan, own)}
        held = take_out(call, own, tests, edits, (id, until) if until else None)
        note_recent_words(call, (match.text for match in matches if match.why != "reply"))
    return Forgot(id, list(matches), until, held=held)


def _hashes(call: Call, matches: Sequence[Match]) -> set[str]:
    """What is personal or secret is hashed with the vault's key, so no guess can be confirmed."""
    forgotten, key = load_forgotten(call.session.repo.root), current_key(call.settings)
    encrypted = [one for match in matches for one in match.sentences if one.ciphertext]
    parts = Counter(ciphertext for ciphertext, _ in {(s.ciphertext, s.words) for s in encrypted})
    # A device that lacks the key knows them by their ciphertext.
    whole = (one.ciphertext for one in encrypted if parts[one.ciphertext] == one.parts)
    hashes = [forgotten.hash_of(ciphertext, None) for ciphertext in whole]
    for match in matches:
        names = [name for sentence in match.sentences for name in names_of(sentence)]
        if match.why == "name":
            names += [name for place in match.places for name in names_of_note(place.path)]
        is_encrypted = any(sentence.ciphertext for sentence in match.sentences)
        is_personal = is_encrypted or personal_topic(match.text) or holds_secret(match)
        hashes += [forgotten.hash_of(name, key if is_personal else None) for name in names]
    return {f"forget {keyed}" for keyed in hashes}


def _is_chosen(own: Forgotten, path: str, matches: Sequence[Match], sentence: Sentence) -> bool:
    """A heading such as "Notes" is not recorded, and goes only from where it was found."""
    if own.has(sentence):
        return True
    here = (match for match in matches if any(place.path == path for place in match.places))
    return sentence.is_scaffold and any(sentence in match.sentences for match in here)


def _retiring(call: Call, plan: FactPlan, own: Forgotten) -> dict[str, Edit]:
    """A fact is retired too, which keeps it from being learned again in other words."""
    for record in plan.facts.records:
        sentences = [sentence for _, sentence in sentences_in(record.line.raw, own.keys)]
        is_open = record.state not in ("retired", "duplicate") and not plan.touches(record)
        if is_open and sentences and all(map(own.has, sentences)):
            fact_changes.forget(plan, record, call.audience)
    return plan.edits()


def take_out(
    call: Call,
    forgotten: Forgotten,
    tests: Mapping[str, IsUnwanted],
    first: Mapping[str, Edit],
    undo: tuple[str, datetime] | None,
) -> Problem | None:
    """Makes the `first` edits, takes the unwanted sentences out of each note in `tests`, and
    what is `forgotten` out of this device's stores. `undo` has a record's id and its time."""
    repo = call.session.repo
    edits = dict(first)
    for path, is_unwanted in tests.items():
        edits[path] = partial(_edited, first.get(path, str), forgotten, is_unwanted)
    texts = {path: readable_text(repo.root, path) or "" for path in edits}
    whole = {
        path: texts[path]
        for path in tests
        if texts[path] and _goes_whole(call, forgotten, path, texts[path], tests[path])
    }
    edits = {path: edit for path, edit in edits.items() if path not in whole}
    notes = {
        path: (text, "" if path in whole else edits[path](text)) for path, text in texts.items()
    }
    notes = {path: pair for path, pair in notes.items() if is_note(path)}
    if undo:
        save_undo(repo, UndoCopy(*undo, notes, []))
    # The write commits those that wait, if it can. If it cannot, it waits with its old text too.
    _clean_held_writes(call, forgotten)
    held = write(call, edits, "forget", whole)
    _clean_held_writes(call, forgotten)
    mark_applied(repo, forgotten.ids)
    call.sentence_vectors.drop(notes)
    local = clean_local_texts(repo, forgotten)
    if undo:
        save_undo(repo, UndoCopy(*undo, notes, local))
    elif forgotten.ids.isdisjoint(undo_times(repo)):
        _clean_undo_copies(call, forgotten)
    return held


def _clean_undo_copies(call: Call, forgotten: Forgotten) -> None:
    """What is gone for good must not be kept for the undo of another forgetting."""
    repo = call.session.repo

    def is_gone(path: str, text: str) -> bool:
        has_lost_name = any(map(forgotten.has, names_in(path))) and not (repo.root / path).exists()
        return has_lost_name or _goes_whole(call, forgotten, path, text, forgotten.has)

    for copy in undo_copies(repo):
        notes = {
            path: (forgotten.taken_from(before), forgotten.taken_from(after))
            for path, (before, after) in copy.notes.items()
            if not is_gone(path, before)
        }
        local = list(clean_replaced(repo, forgotten, copy.local))
        if (notes, local) != (copy.notes, copy.local):
            notes = {path: texts for path, texts in notes.items() if texts[0] != texts[1]}
            replace_undo(repo, replace(copy, notes=notes, local=local))


def _clean_held_writes(call: Call, forgotten: Forgotten) -> None:
    with vault_locked(call.session.repo):
        clean_pending(
            call.session.repo,
            lambda path, data: forgotten.taken_from_bytes(data) if is_note(path) else data,
        )


def _edited(first: Edit, forgotten: Forgotten, is_unwanted: IsUnwanted, text: str) -> str:
    return without_sentences(first(text), forgotten.keys, is_unwanted, set())


def _goes_whole(
    call: Call, forgotten: Forgotten, path: str, text: str, is_unwanted: IsUnwanted
) -> bool:
    """A task goes with its title, and must not go on reminding without one."""
    if not is_task(path, read_frontmatter(text), call.settings.layout):
        return forgotten.has_note(path)
    sentences = [sentence for _, sentence in sentences_in(text, forgotten.keys)]
    titles = [sentence for sentence in sentences if sentence.is_title]
    if any(title.words == ENCRYPTED_TITLE for title in titles):
        titles += [sentence for sentence in sentences if sentence.ciphertext][:1]
    return any(map(is_unwanted, titles))


def write(
    call: Call, edits: Mapping[str, Edit], subject: str, removals: Mapping[str, str] | None = None
) -> Problem | None:
    """No action records these writes, since only the record's own undo may take them back."""
    session = call.session
    try:
        with recorded_in(None):
            return write_unjudged(
                session.repo, call.settings, edits, subject, actor=session.actor, removals=removals
            ).held
    finally:
        session.touched([*edits, *(removals or ())])
