"""`vault.conflicts`."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from vaultsync.conflicts.detection import Conflict, conflicts_in, id_prefix
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.index.index import IndexReader
from vaultsync.language.words import terms
from vaultsync.memory.facts.fact_writes import locked_facts
from vaultsync.merge.conflict_tags import CONFLICT
from vaultsync.notebook import note_access
from vaultsync.notes.conflict_markers import original_of
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Api, Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.store.files import readable_text

_WORDS = {"this": 1, "that": 2}


@dataclass(frozen=True)
class Settled:
    """`kept` are the alternatives that stay. `held` says why the text is not committed yet."""

    id: str
    path: str
    kept: list[str]
    held: Problem | None = None


class Conflicts(Api):
    def settle(self, id: str, keep: int | str, *, audience: str = "owner") -> Settled:
        """`keep` is `this`, `that`, `both`, or an alternative's number from 1. Raises StaleError
        if the conflict was settled or reworded since it was listed."""
        with self._session.call(audience) as call:
            if not call.audience.is_owner:
                raise VaultError("Only the owner can settle a conflict. Use the owner audience.")
            name, listed = id.strip(), [*_everywhere(call)]
            if not (conflict := next((it for it in listed if it.id == name), None)):
                raise _stale(name, listed)
            path, at = conflict.path, _place(conflict, keep)

            def edit(text: str) -> str:
                found = conflicts_in(call, path, text)
                if not (choice := next((how for it, how in found if it.id == name), None)):
                    raise _stale(name, [it for it, _ in found])
                return "\n".join(choice.settled(at)) + "\n" * text.endswith("\n")

            with locked_facts(call) if path in call.settings.layout.fact_files else nullcontext():
                saved = call.write({path: edit}, f"conflict: settle {conflict.kind}")
            kept = conflict.alternatives if at is None else [conflict.alternatives[at]]
            return Settled(name, path, kept, saved.held)

    # Last, since its name hides the built-in from the annotations below it.
    def list(self, *, audience: str = "owner") -> list[Conflict]:
        """Each #conflict that a merge left, by path and line."""
        with self._session.call(audience) as call:
            return [*_everywhere(call)]


def _everywhere(call: Call) -> Iterator[Conflict]:
    def mentioning(catalog: IndexReader) -> set[str]:
        return {catalog.view.note(row).path for row in catalog.view.holding(terms("conflict"))}

    layout, root = call.settings.layout, call.session.repo.root
    paths = call.read(mentioning) | {layout.long_term, layout.short_term}
    texts = {
        path: text
        for path in paths | ({SETTINGS_FILE} if call.audience.is_owner else set())
        if not (is_under(path, layout.views) or original_of(path) or path == layout.retired)
        and CONFLICT in (text := readable_text(root, path) or "")
        and note_access.may_read(call, path, text)
    }
    for path in note_access.accessible_paths(call, sorted(texts), to_write=True):
        yield from (conflict for conflict, _ in conflicts_in(call, path, texts[path]))


def _place(conflict: Conflict, keep: int | str) -> int | None:
    word, count = str(keep).strip().lower(), len(conflict.alternatives)
    if word == "both" and conflict.can_keep_both:
        return None
    number = _WORDS.get(word) or (int(word) if word.isdecimal() and len(word) < 9 else 0)
    if 1 <= number <= count:
        return number - 1
    choices = [*map(str, range(1, count + 1)), *["both"] * conflict.can_keep_both]
    raise VaultError(f"Conflict {conflict.id} has no {word[:40]!r}. Keep {' or '.join(choices)}.")


def _stale(name: str, standing: list[Conflict]) -> StaleError:
    near = [
        f"{it.path}:{it.line} now has {it.id}: {' / '.join(it.alternatives)}"
        for it in standing
        if name.startswith(id_prefix(it.path))
    ]
    message = (
        f"There is no conflict {name[:40]!r}: it was settled, or its lines have changed. "
        "Nothing was changed. `vaultsync conflict list` shows those that are left."
    )
    return StaleError("\n".join([message, *near[:5]]))
