"""Makes room in hot memory: as a job of its own, and before a write."""

import datetime
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from vaultsync.errors import VaultError
from vaultsync.memory.hot.carrying import edits_for
from vaultsync.memory.hot.listing import hot_files, total_size
from vaultsync.memory.hot.plan import Candidate, Move, Survey, choose, is_past_mark, survey
from vaultsync.memory.hot.refusals import NoRoomError, no_room
from vaultsync.memory.hot.units import read_hot
from vaultsync.privacy.audience import Audience
from vaultsync.rules import Change, judge
from vaultsync.settings.config import Settings
from vaultsync.store.files import read_bytes, readable_text, text_of
from vaultsync.store.repository import Repository
from vaultsync.store.stale_writes import ChangedError, require_unchanged, retry_if_changed
from vaultsync.store.transaction import Edit, Saved, commit_pending, write

_log = logging.getLogger("vaultsync")


@dataclass(frozen=True)
class _Job:
    repo: Repository
    settings: Settings
    audience: Audience
    actor: str
    today: datetime.date

    def plan(
        self, growth: int = 0, keep: Collection[tuple[str, ...]] = ()
    ) -> tuple[Survey, list[Candidate]] | None:
        """What moves before hot memory grows by `growth`. None if all is well."""
        cap, total = self.settings.hot.cap, total_size(self.repo, self.settings) + growth
        if not is_past_mark(total, cap):
            return None
        files = hot_files(self.repo, self.settings, self.audience)
        size = sum(seen.size for seen in files) + growth
        # Private entries count for the shared audience only when they leave its write no room.
        excess = (total if growth or self.audience.is_owner else size) - cap
        if self.settings.rules.hot_cap != "error":
            excess = 0
        if not is_past_mark(size, cap) and excess <= 0:
            return None
        found = survey(self.repo, self.settings, self.audience, files, self.today)
        found = replace(found, queue=[it for it in found.queue if it.unit.key not in keep])
        chosen = choose(found, size, cap, excess)
        edits = edits_for(found, chosen)
        sources = [seen.file for seen in files if seen.file.path in edits]
        freed = sum(len(file.text) - len(edits[file.path](file.text)) for file in sources)
        if growth and freed < excess:
            raise no_room(found, self.settings, self.audience, growth, excess - max(freed, 0))
        return (found, chosen) if freed > 0 else None

    def carry_out(self, found: Survey, chosen: list[Candidate]) -> list[Move]:
        planned = {seen.file.path: seen.file.text for seen in found.files}
        self.write(edits_for(found, chosen), "hot: tidy", planned)
        return [it.move for it in chosen]

    def write(self, edits: Mapping[str, Edit], subject: str, planned: Mapping[str, str]) -> Saved:
        """An entry may have been pinned, removed or made private since the plan was made."""
        unchecked = dict(planned)
        path, edit = next(iter(edits.items()))

        def checked(text: str) -> str:
            # The first call of the first edit comes under the lock, before any file is replaced.
            while unchecked:
                require_unchanged(self.repo.root, *unchecked.popitem())
            return edit(text)

        guarded = {**edits, path: checked}
        return write(
            self.repo, self.settings, guarded, subject, actor=self.actor, audience=self.audience
        )


def tidy(
    repo: Repository,
    settings: Settings,
    *,
    actor: str,
    today: datetime.date,
    dry_run: bool = False,
    audience: Audience | None = None,
) -> list[Move]:
    """Past the mark, moves stable entries out in one commit. Under it, only reads three files."""
    job = _Job(repo, settings, audience or Audience.named("owner", settings), actor, today)
    if not dry_run:
        commit_pending(repo, settings)

    def attempt() -> list[Move]:
        if not (plan := job.plan()):
            return []
        return [candidate.move for candidate in plan[1]] if dry_run else job.carry_out(*plan)

    return retry_if_changed(attempt, "Hot memory")


def write_with_room(
    repo: Repository,
    settings: Settings,
    edits: Mapping[str, Edit],
    subject: str,
    *,
    actor: str,
    audience: Audience,
    today: datetime.date,
) -> tuple[Saved, list[Move]]:
    """Any write. If it takes hot memory past the mark, room is made first, in a commit before it.

    Raises NoRoomError, with nothing moved, if the write cannot be made to fit.
    """
    job = _Job(repo, settings, audience, actor, today)
    hot = [path for path in edits if path in settings.layout.hot]
    if not hot:
        return write(repo, settings, edits, subject, actor=actor, audience=audience), []
    seen = {it.file.path for it in hot_files(repo, settings, audience)}
    if not seen.issuperset(hot):
        return job.write(edits, subject, {}), []
    moves: list[Move] = []

    def attempt() -> Saved:
        moves.extend(_make_room(job, {path: edits[path] for path in hot}))
        return _write_if_it_fits(job, edits, subject)

    return retry_if_changed(attempt, "Hot memory"), moves


def _growth(job: _Job, edits: Mapping[str, Edit]) -> tuple[int, dict[str, str]]:
    """How much the edits add to hot memory, and the new texts of its files."""
    hot = (path for path in edits if path in job.settings.layout.hot)
    old = {path: text_of(path, read_bytes(job.repo.root, path)) for path in hot}
    new = {path: edits[path](text) for path, text in old.items()}
    return sum(map(len, new.values())) - sum(map(len, old.values())), new


def _make_room(job: _Job, edits: Mapping[str, Edit]) -> list[Move]:
    repo, settings = job.repo, job.settings
    growth, texts = _growth(job, edits)
    total = total_size(repo, settings) + growth
    if growth <= 0 or not is_past_mark(total, settings.hot.cap):
        return []
    change = Change(texts, lambda path: readable_text(repo.root, path) or "", settings)
    if refusals := [finding for finding in judge(change) if finding.rule != "hot-cap"]:
        raise VaultError("\n".join([*map(str, refusals), "Nothing was written."]))
    commit_pending(repo, settings)
    # An entry that the write itself changes has to be there for it.
    staying = {unit.key for path in texts for unit in read_hot(path, texts[path]).units}
    before = (unit for seen in hot_files(repo, settings, job.audience) for unit in seen.units)
    changed = {unit.key for unit in before if unit.path in texts} - staying
    try:
        return job.carry_out(*plan) if (plan := job.plan(growth, changed)) else []
    except (NoRoomError, ChangedError):
        raise
    except VaultError as error:
        if total > settings.hot.cap:
            raise
        _log.warning("Hot memory could not be tidied: %s", error)
        return []


def _write_if_it_fits(job: _Job, edits: Mapping[str, Edit], subject: str) -> Saved:
    """Another writer may take the room. The rule's own refusal would give sizes away."""
    try:
        return job.write(edits, subject, {})
    except VaultError:
        growth, _ = _growth(job, edits)
        is_over = total_size(job.repo, job.settings) + growth > job.settings.hot.cap
        if growth > 0 and is_over and job.settings.rules.hot_cap == "error":
            raise ChangedError from None
        raise
