"""`vault.hot`: MEMORY.md, USER.md, NOW.md and the portrait."""

from dataclasses import dataclass, field, replace
from functools import partial

from vaultsync.errors import Problem, StaleError, VaultError, require_choice
from vaultsync.memory.hot import eviction, hot_edits, rewording
from vaultsync.memory.hot.eviction_plan import Move, mark_of, survey_entries
from vaultsync.memory.hot.hot_edits import PIN
from vaultsync.memory.hot.hot_entries import (
    HotEntry,
    Match,
    comparable,
    find_entry,
    no_entry_error,
    quote_entry,
    read_hot_entries,
    refuse_several,
    visible_files,
    whole_entries,
)
from vaultsync.memory.portrait.portrait_note import Line, read_portrait, typed_line, write_portrait
from vaultsync.memory.remember.file_by_kind import undated_sentence
from vaultsync.memory.scope import EVERYWHERE, parse_scope, with_scope_mark
from vaultsync.notes.encrypted_text import opened_text
from vaultsync.screening.screener import Screener
from vaultsync.session.call import Api, Call, Session
from vaultsync.session.decrypter import Decrypter
from vaultsync.store.writes.transaction import Edit

_FILES = ("memory", "user", "now", "portrait")
_NEXT_LISTED = 5


@dataclass(frozen=True)
class HotChange:
    """The entry as it stands now, or as it stood if it was removed. `moved` is what left to make
    space, and `held` says why the saved text is not committed yet, if it is not."""

    path: str
    line: int
    text: str
    changed: bool
    moved: list[Move] = field(default_factory=list)
    held: Problem | None = None


@dataclass(frozen=True)
class FileSize:
    """The characters and the number of entries in one hot file."""

    path: str
    size: int
    entries: int


@dataclass(frozen=True)
class HotUsage:
    """Sizes are in characters, and entries move from `mark` on. If a tidy is `due`, `next` is
    what it would move; otherwise it is the stable entries that are first in line. The `portrait`
    has a budget of its own, and counts for none of the sizes."""

    size: int
    cap: int
    mark: int
    percent: int
    files: list[FileSize]
    entries: list[HotEntry]
    due: bool
    next: list[Move]
    portrait: list[HotEntry] = field(default_factory=list)


class HotMemory(Api):
    """`old` is a piece of text that only one entry has, or an entry's place, as in `NOW.md:3`.

    It is looked for in the portrait if none of the other files has it. `expect` is an entry's
    `revision` as it was read, and goes with its place. That entry is then meant, even if it has
    moved to another line. If it has changed, StaleError is raised.
    """

    def show(self, audience: str = "owner") -> HotUsage:
        """How full hot memory is, and what would leave it next."""
        with self._session.call(audience) as call:
            files, cap = visible_files(call), call.settings.hot.cap
            size = sum(visible.size for visible in files)
            due = eviction.tidy(call, dry_run=True)
            queue = [] if due else survey_entries(call, files).queue
            stable = [candidate.move for candidate in queue if candidate.is_old_enough]
            return HotUsage(
                size,
                cap,
                mark_of(cap),
                size * 100 // cap,
                [FileSize(shown.file.path, shown.size, len(shown.units)) for shown in files],
                [visible.entry(unit) for visible in files for unit in visible.units],
                bool(due),
                due or stable[:_NEXT_LISTED],
                [_as_entry(call, line) for line in read_portrait(call)],
            )

    def entries(self, audience: str = "owner") -> list[HotEntry]:
        """Every entry that the audience may see, in the order of the files."""
        with self._session.call(audience) as call:
            return read_hot_entries(call)

    def add(
        self,
        text: str,
        to: str = "memory",
        *,
        pin: bool = False,
        scope: str = EVERYWHERE,
        audience: str = "owner",
    ) -> HotChange:
        """Adds a dated line to `memory`, `user`, `now` or `portrait`, unless it is there."""
        require_choice("hot file", to, _FILES)
        with self._session.call(audience) as call:
            path, sentence = getattr(call.settings.layout, to), _sentence(call, text)
            if to == "portrait":
                line = replace(typed_line(call, sentence), is_pinned=pin)
                line = line if scope == EVERYWHERE else replace(line, scope=parse_scope(scope))
                return _add_line(call, line)
            screener = Screener(call)
            sentence = screener.marked(with_scope_mark(screener.hidden(sentence), scope))
            if same := _same_entry(call, path, sentence):
                if pin:
                    return _change(call, same, partial(hot_edits.with_pin, same), "pin")
                return HotChange(path, same.unit.line, same.text, False)
            if not call.audience.sees(path):
                raise VaultError(
                    "The shared audience may not change that file. Write as the owner."
                )
            sentence = screener.marked(sentence, rewording.needs_private_tag(call, path))
            sentence += f" {PIN}" * (pin and PIN not in sentence.split())
            day = call.now.date()
            edit = partial(hot_edits.with_entry, path, sentence, day)
            saved, moves = eviction.write_within_cap(call, {path: edit}, "hot: add")
            shown = opened_text(f"{day}: {sentence}", Decrypter(call.session.repo))
            return HotChange(path, saved.lines[path], shown, True, moves, saved.held)

    def replace(
        self, old: str, new: str, *, expect: str | None = None, audience: str = "owner"
    ) -> HotChange:
        """Rewrites the sentence that holds `old`, or the entry at that place. The rest stays."""
        with self._session.call(audience) as call:
            if isinstance(match := _find(call, old, expect), Line):
                return _change_line(call, match, typed_line(call, _sentence(call, new), match))
            return replace_in(call, match, old, new)

    def remove(self, old: str, *, expect: str | None = None, audience: str = "owner") -> HotChange:
        """Takes out the sentence that holds `old`, or a whole entry with its children."""
        with self._session.call(audience) as call:
            if isinstance(match := _find(call, old, expect), Line):
                return _change_line(call, match, None)
            return remove_from(call, match, old)

    def pin(self, old: str, *, expect: str | None = None, audience: str = "owner") -> HotChange:
        """Pins the entry that holds `old`, so that it never moves."""
        with self._session.call(audience) as call:
            if isinstance(match := _find(call, old, expect), Line):
                return _change_line(call, match, replace(match, is_pinned=True))
            return _change(call, match, partial(hot_edits.with_pin, match), "pin")

    def unpin(self, old: str, *, expect: str | None = None, audience: str = "owner") -> HotChange:
        """Lets the entry that holds `old` move again."""
        with self._session.call(audience) as call:
            if isinstance(match := _find(call, old, expect), Line):
                return _change_line(call, match, replace(match, is_pinned=False))
            return _change(call, match, partial(hot_edits.without_pin, call, match), "unpin")

    def scope(
        self, old: str, scope: str, *, expect: str | None = None, audience: str = "owner"
    ) -> HotChange:
        """Says where the entry that holds `old` is given: `everywhere`, `chats`, `project NAME`."""
        with self._session.call(audience) as call:
            scope = parse_scope(scope)
            if isinstance(match := _find(call, old, expect), Line):
                return _change_line(call, match, replace(match, scope=scope))
            return _change(call, match, partial(hot_edits.with_scope, match, scope), "scope")

    def tidy(self, *, dry_run: bool = False, audience: str = "owner") -> list[Move]:
        """Past the mark, moves stable entries to the living files in one commit."""
        with self._session.call(audience) as call:
            return eviction.tidy(call, dry_run=dry_run)


def replace_in(call: Call, match: Match, old: str, new: str) -> HotChange:
    edit = rewording.replacement(call, match, old, _sentence(call, new))
    return _change(call, match, edit, "replace")


def remove_from(call: Call, match: Match, old: str, by_line: bool = False) -> HotChange:
    """With `by_line`, a part of a sentence stands for its whole line."""
    edit, text = rewording.removal(call, match, old, by_line)
    saved = call.write({match.unit.path: edit}, "hot: remove")
    return HotChange(match.unit.path, match.span[0], text, True, [], saved.held)


def tidy_after_edit(session: Session, paths: list[str], _: str | None) -> bool:
    """Brings hot memory back under its mark once a person's edit of it is committed."""
    is_hot = paths and set(paths) & set(session.settings().layout.hot)
    return bool(is_hot and HotMemory(session).tidy())


def _sentence(call: Call, text: str) -> str:
    """One inert line, without the bullet and today's date that an assistant may have put first."""
    return undated_sentence(Screener(call), text, call.now.date()).removeprefix("- ")


def _find(call: Call, old: str, expect: str | None) -> Match | Line:
    if expect is not None:
        entries = [*read_hot_entries(call), *(_as_entry(call, one) for one in read_portrait(call))]
        places = [f"{entry.path}:{entry.line}" for entry in entries if entry.revision == expect]
        if not places:
            raise StaleError("That line of hot memory has changed or gone, so nothing was done.")
        old = old if old in places else places[0]
    found = find_entry(call, old) or _find_line(call, old) or rewording.find_by_words(call, old)
    if not found:
        raise no_entry_error(call, old)
    return found


def _find_line(call: Call, query: str) -> Line | None:
    """Like `find_entry`, for the portrait."""
    path, wanted = call.settings.layout.portrait, comparable(query)
    lines = [
        line
        for line in read_portrait(call)
        if wanted in comparable(line.words) or wanted == comparable(f"{path}:{line.number}")
    ]
    refuse_several([quote_entry(path, line.number, line.words) for line in lines])
    return lines[0] if lines else None


def _as_entry(call: Call, line: Line) -> HotEntry:
    return HotEntry(
        *(call.settings.layout.portrait, line.number, line.number, line.words, line.day),
        pinned=line.is_pinned,
        standing=True,
        pointer=False,
        scope=line.scope,
        words=line.words,
    )


def _add_line(call: Call, new: Line) -> HotChange:
    """Adds it to the portrait, unless that has its words."""
    path = call.settings.layout.portrait
    for line in read_portrait(call):
        if comparable(line.words) == comparable(new.words):
            return HotChange(path, line.number, line.words, False)
    saved = write_portrait(call, {}, [new])
    return HotChange(path, saved.lines[path], new.words, True, [], saved.held)


def _change_line(call: Call, old: Line, new: Line | None) -> HotChange:
    """Replaces or removes a line of the portrait."""
    path, changed = call.settings.layout.portrait, new != old
    held = write_portrait(call, {old: new}).held if changed else None
    return HotChange(path, old.number, (new or old).words, changed, [], held)


def _same_entry(call: Call, path: str, sentence: str) -> Match | None:
    """The entry of that file which says `sentence` already. A ticked task does not count."""
    for entry in whole_entries(call):
        first = entry.visible.parts(entry.unit)[0]
        is_open = entry.unit.path == path and not first.is_done
        if is_open and hot_edits.is_same_sentence(first, sentence):
            return entry
    return None


def _change(call: Call, match: Match, edit: Edit, verb: str) -> HotChange:
    """Writes an edit of one entry, and reads that entry back."""
    path = match.unit.path
    saved, moves = eviction.write_within_cap(call, {path: edit}, f"hot: {verb}")
    line = saved.lines.get(path, match.unit.line)
    entry = next((e for e in read_hot_entries(call) if e.path == path and e.end_line >= line), None)
    line, text = (entry.line, entry.text) if entry else (line, "")
    return HotChange(path, line, text, path in saved.lines, moves, saved.held)
