"""`vault.conflicts`: lists and settles what merges left."""

from dataclasses import dataclass

from vaultsync.conflicts.choices import Choice
from vaultsync.conflicts.file_conflicts import Conflict, conflicts_in, id_prefix
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.hashing import short_hash
from vaultsync.index.index import IndexReader
from vaultsync.language.words import terms
from vaultsync.memory.facts.fact_plan import FactPlan
from vaultsync.memory.facts.fact_writes import locked_facts
from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.notebook import note_access
from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import escape_message
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Api, Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import readable_text
from vaultsync.store.writes.transaction import Edit
from vaultsync.work.board_writes import Notification, item_link, last_read, retry_locked, save_note
from vaultsync.work.decisions import read_decisions
from vaultsync.work.drafts import read_drafts

_NUMBER_WORDS = {"this": 1, "that": 2}


@dataclass(frozen=True)
class Settled:
    """`kept` are the alternatives that stay. `held` says why the text is not committed yet."""

    id: str
    path: str
    kept: list[str]
    held: Problem | None = None


class Conflicts(Api):
    """Where two devices changed the same thing, a merge keeps both and tags them #conflict."""

    def settle(self, id: str, keep: int | str, *, audience: str = "owner") -> Settled:
        """Keeps `this` (the first), `that` (the second), `both`, or an alternative by its number.

        Raises StaleError if the conflict was settled or reworded since it was listed.
        """
        with self._session.call(audience) as call:
            if not call.audience.is_owner:
                raise VaultError("Only the owner can settle a conflict. Use the owner audience.")
            conflict, choice = _find(id.strip(), all_conflicts(call))
            at = _alternative_index(conflict, keep)
            kept = conflict.alternatives if at is None else [conflict.alternatives[at]]

            def edit(text: str) -> str:
                _, current = _find(conflict.id, conflicts_in(call, conflict.path, text))
                return "\n".join(current.keep(at)) + "\n" * text.endswith("\n")

            subject = f"conflict: settle {conflict.kind}"
            if choice.is_answer:
                held = _save_answer(call, conflict, kept[0], edit, subject)
            elif conflict.path in call.settings.layout.fact_files:
                with locked_facts(call) as plan:
                    retired = _retirements(plan, conflict.path, choice, at)
                    held = call.write({conflict.path: edit, **retired}, subject).held
            else:
                held = call.write({conflict.path: edit}, subject).held
            return Settled(conflict.id, conflict.path, kept, held)

    # This comes last, since its name would hide the built-in `list` from annotations below it.
    def list(self, *, audience: str = "owner") -> list[Conflict]:
        """Each #conflict that a merge left, by path and line."""
        with self._session.call(audience) as call:
            return [conflict for conflict, _ in all_conflicts(call)]


def _save_answer(
    call: Call, conflict: Conflict, answer: str, edit: Edit, subject: str
) -> Problem | None:
    def attempt() -> Problem | None:
        news = _news_of_answer(call, conflict.path, answer, f"{conflict.id}:{short_hash(answer)}")
        return save_note(call, last_read(call, conflict.path), edit, subject, notify=news)

    return retry_locked(call, attempt)


def _news_of_answer(call: Call, path: str, answer: str, key: str) -> Notification | None:
    """The room may have acted on the other answer, so it is woken even for a draft."""
    for item in (*read_decisions(call), *read_drafts(call)):
        if item.path == path:
            text = f"{item_link(item)} was answered on two devices. What holds is: "
            private = item.private or is_marked_private(answer)
            key = f"settled:{item.uid}:{key}"
            text += escape_message(answer)
            return Notification(item.room, text, key, item.uid, private, wake=True)
    return None


def _retirements(plan: FactPlan, path: str, choice: Choice, at: int | None) -> dict[str, Edit]:
    """A fact that gives way is superseded by the one that is kept, so it is not learned back."""
    own = (record for record in plan.facts.records if record.line.path == path)
    versions = [record for record in own if choice.start < record.line.line <= choice.end]
    if at is None or choice.kind != "fact" or len(versions) != len(choice.alternatives):
        return {}
    kept, retired = versions[at], plan.facts.settings.layout.retired
    for record in versions:
        is_other = record.id != kept.id and (
            record.state == "locked" or record.digest != kept.digest
        )
        if is_other and record.has_id and kept.has_id:
            plan.retire(record, kept.id)
    return {name: edit for name, edit in plan.edits().items() if name in (retired, SETTINGS_FILE)}


def all_conflicts(call: Call) -> list[tuple[Conflict, Choice]]:
    def mentioning(index: IndexReader) -> set[str]:
        return {index.view.note(row).path for row in index.view.rows_with(terms("conflict"))}

    layout, root = call.settings.layout, call.session.repo.root
    paths = call.read(mentioning) | {layout.long_term, layout.short_term}
    texts = {
        path: text
        for path in paths | ({SETTINGS_FILE} if call.audience.is_owner else set())
        if not (is_under(path, layout.views) or original_of(path) or path == layout.retired)
        and CONFLICT in (text := readable_text(root, path) or "")
        and note_access.may_read(call, path, text)
    }
    writable = note_access.accessible_paths(call, sorted(texts), to_write=True)
    return [pair for path in writable for pair in conflicts_in(call, path, texts[path])]


def _alternative_index(conflict: Conflict, keep: int | str) -> int | None:
    """None means both."""
    word, count = str(keep).strip().lower(), len(conflict.alternatives)
    if word == "both" and conflict.can_keep_both:
        return None
    number = _NUMBER_WORDS.get(word) or (int(word) if word.isdecimal() and len(word) < 9 else 0)
    if 1 <= number <= count:
        return number - 1
    choices = [*map(str, range(1, count + 1)), *["both"] * conflict.can_keep_both]
    raise VaultError(f"Conflict {conflict.id} has no {word[:40]!r}. Keep {' or '.join(choices)}.")


def _find(id: str, conflicts: list[tuple[Conflict, Choice]]) -> tuple[Conflict, Choice]:
    for conflict, choice in conflicts:
        if conflict.id == id:
            return conflict, choice
    in_same_note = [
        f"{other.path}:{other.line} now has {other.id}: {' / '.join(other.alternatives)}"
        for other, _ in conflicts
        if id.startswith(id_prefix(other.path))
    ]
    message = (
        f"There is no conflict {id[:40]!r}: it was settled, or its lines have changed. "
        "Nothing was changed. `vaultsync conflict list` shows those that are left."
    )
    raise StaleError("\n".join([message, *in_same_note[:5]]))
