"""`vault.hot`: MEMORY.md, USER.md and NOW.md."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from vaultsync.errors import Problem, VaultError, suggestion
from vaultsync.memory.hot import eviction, hot_edits
from vaultsync.memory.hot.eviction import HotUsage, fullness
from vaultsync.memory.hot.eviction_plan import Move
from vaultsync.memory.hot.hot_entries import HotEntry, Match, find, hot_files, read_hot_entries
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.session.call import Api, Call, Session
from vaultsync.store.writes.transaction import Edit, Saved

_FILES = ("memory", "user", "now")


@dataclass(frozen=True)
class HotChange:
    """The entry as it stands now, or as it stood if it was removed. `moved` is what left to make
    room, and `held` says why the saved text is not committed yet, if it is not."""

    path: str
    line: int
    text: str
    changed: bool
    moved: list[Move] = field(default_factory=list)
    held: Problem | None = None


def write_within_cap(
    call: Call, edits: Mapping[str, Edit], subject: str
) -> tuple[Saved, list[Move]]:
    """`call.write`, with room made first if the edits take hot memory past its mark."""
    session = call.session
    moves: list[Move] = []
    try:
        saved, moves = eviction.write_with_room(
            session.repo,
            call.settings,
            edits,
            subject,
            actor=session.actor,
            audience=call.audience,
            today=call.now.date(),
        )
        return saved, moves
    finally:
        _touched(call, moves, *edits)


def _touched(call: Call, moves: list[Move], *paths: str) -> None:
    sources = call.settings.layout.hot if moves else ()
    call.session.touched(list({*paths, *sources, *(move.to for move in moves)}))


class HotMemory(Api):
    """`old` is a piece of text that only one entry has, or an entry's place, as in `NOW.md:3`."""

    def show(self, audience: str = "owner") -> HotUsage:
        with self._session.call(audience) as call:
            return fullness(self._session.repo, call.settings, call.audience, call.now.date())

    def entries(self, audience: str = "owner") -> list[HotEntry]:
        with self._session.call(audience) as call:
            return read_hot_entries(self._session.repo, call.settings, call.audience)

    def add(
        self, text: str, to: str = "memory", *, pin: bool = False, audience: str = "owner"
    ) -> HotChange:
        """Adds a dated line to `memory`, `user` or `now`, unless the file says that already."""
        if to not in _FILES:
            raise VaultError(
                f"There is no hot file {to!r}. {suggestion(to, _FILES)}Use memory, user or now."
            )
        with self._session.call(audience) as call:
            path, sentence = getattr(call.settings.layout, to), _sentence(call, text)
            if known := self._saying(call, path, sentence):
                if pin:
                    return self._edit(call, known, partial(hot_edits.pinned, known), "pin")
                return HotChange(path, known.unit.line, known.seen.text(known.span), False)
            if not call.audience.sees(path):
                raise VaultError(
                    "The shared audience may not change that file. Write as the owner."
                )
            sentence += f" {hot_edits.PIN}" * (pin and hot_edits.PIN not in sentence.split())
            day = call.now.date()
            edit = partial(hot_edits.with_entry, path, sentence, day)
            saved, moves = write_within_cap(call, {path: edit}, "hot: add")
            return HotChange(path, saved.lines[path], f"{day}: {sentence}", True, moves, saved.held)

    def replace(self, old: str, new: str, *, audience: str = "owner") -> HotChange:
        """Rewrites the item or paragraph that holds `old`. Its children, pin and privacy stay."""
        with self._session.call(audience) as call:
            sentence, match = _sentence(call, new), self._find(call, old)
            edit = partial(hot_edits.replaced, match, old, sentence, call.now.date())
            return self._edit(call, match, edit, "replace")

    def remove(self, old: str, *, audience: str = "owner") -> HotChange:
        """Takes out what holds `old`, with its children. git's history keeps it."""
        with self._session.call(audience) as call:
            match = self._find(call, old)
            path = match.unit.path
            saved = call.write({path: partial(hot_edits.removed, match)}, "hot: remove")
            return HotChange(
                path, match.span[0], hot_edits.removed_text(match), True, [], saved.held
            )

    def pin(self, old: str, *, audience: str = "owner") -> HotChange:
        """A pinned entry never moves."""
        with self._session.call(audience) as call:
            match = self._find(call, old)
            return self._edit(call, match, partial(hot_edits.pinned, match), "pin")

    def unpin(self, old: str, *, audience: str = "owner") -> HotChange:
        with self._session.call(audience) as call:
            match = self._find(call, old)
            edit = partial(hot_edits.unpinned, match, call.settings, call.now.date())
            return self._edit(call, match, edit, "unpin")

    def tidy(self, *, dry_run: bool = False, audience: str = "owner") -> list[Move]:
        """Past the mark, moves stable entries to the living files in one commit."""
        with self._session.call(audience) as call:
            moves = eviction.tidy(
                self._session.repo,
                call.settings,
                actor=self._session.actor,
                today=call.now.date(),
                dry_run=dry_run,
                audience=call.audience,
            )
            _touched(call, [] if dry_run else moves)
            return moves

    def _find(self, call: Call, old: str) -> Match:
        return find(hot_files(self._session.repo, call.settings, call.audience), old)

    def _saying(self, call: Call, path: str, sentence: str) -> Match | None:
        for seen in hot_files(self._session.repo, call.settings, call.audience):
            for unit in seen.units if seen.file.path == path else ():
                first = seen.parts(unit)[0]
                if not first.is_done and hot_edits.says(first, sentence):
                    return Match(seen, unit, None)
        return None

    def _edit(self, call: Call, match: Match, edit: Callable[[str], str], verb: str) -> HotChange:
        path = match.unit.path
        saved, moves = write_within_cap(call, {path: edit}, f"hot: {verb}")
        line = saved.lines.get(path, match.unit.line)
        now = read_hot_entries(self._session.repo, call.settings, call.audience)
        entry = next((it for it in now if it.path == path and it.end_line >= line), None)
        line, text = (entry.line, entry.text) if entry else (line, "")
        return HotChange(path, line, text, path in saved.lines, moves, saved.held)


def _sentence(call: Call, text: str) -> str:
    """One inert line, without the bullet and today's date that an assistant may have put first."""
    filing = file_sentence(text, "preference", call.now.date(), call.settings)
    return filing.text.removeprefix("- ")


def tidy_edited(session: Session, paths: list[str], _: str | None) -> bool:
    """Brings hot memory back under its mark once a person's edit of it is committed."""
    is_hot = paths and set(paths) & set(session.settings().layout.hot)
    return bool(is_hot and HotMemory(session).tidy())
