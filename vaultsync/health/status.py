"""What `status` reports: what the vault holds, what is wrong, and how to fix it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vaultsync.chat.participants import conversation_problems
from vaultsync.checking import rule_report
from vaultsync.conflicts.api import all_conflicts
from vaultsync.errors import Problem, VaultError
from vaultsync.feeds import readings
from vaultsync.health.missing_languages import missing_languages
from vaultsync.health.overview import SyncState, read_sync_state
from vaultsync.jobs import job_status
from vaultsync.jobs.job_status import JobState
from vaultsync.jobs.morning.ticks import ticked_tasks
from vaultsync.memory.episodes import episode_commits
from vaultsync.memory.episodes.api import EpisodeStatus, episode_problems, episode_status
from vaultsync.memory.facts.api import fact_problems
from vaultsync.memory.facts.fact_cache import FactCache, current_facts
from vaultsync.memory.journal import recordings
from vaultsync.rooms.posts import room_problems
from vaultsync.session.call import Call
from vaultsync.settings.config import Settings
from vaultsync.settings.device import load_device
from vaultsync.settings.schema import SettingsError
from vaultsync.store.files import readable_text
from vaultsync.store.status import presence, store_status
from vaultsync.store.working_tree import changed_paths
from vaultsync.sync import sync_status
from vaultsync.work.board import board_problems


@dataclass(frozen=True)
class Status:
    """`ok` is false when any problem is an error. `search` is `hybrid` or `keywords`. `agent` is
    the process id of the running agent, and `standby` that of the process which answers hooks
    where there is none."""

    ok: bool
    root: Path
    problems: list[Problem]
    branch: str | None = None
    commit: str | None = None
    uncommitted: int = 0
    notes: int = 0
    entries: int = 0
    entities: int = 0
    search: str | None = None
    agent: int | None = None
    jobs: tuple[JobState, ...] = ()
    episodes: EpisodeStatus | None = None
    sync: SyncState | None = None
    standby: int | None = None


def read_status(call: Call) -> Status:
    repo, settings, audience = call.session.repo, call.settings, call.audience
    reader = call.index.reader(audience)
    episodes, waiting = None, set[str]()
    # The outbox reports a database that cannot be read.
    with suppress(VaultError):
        waiting = episode_commits.uncommitted_notes(repo)
        episodes = episode_status(call) if audience.is_owner else None
    changed = changed_paths(repo)
    view = reader.view
    findings = rule_report.problems(repo, settings, audience, changed)
    reported = {(finding.kind, finding.path) for finding in findings}
    problems = [
        *_settings_problems(settings),
        *store_status.problems(repo, audience),
        *sync_status.problems(repo, settings, audience),
        *presence.problems(repo, audience.is_owner),
        *job_status.problems(call),
        *readings.problems(repo.state_dir, call.now, audience.is_owner),
        *room_problems(call),
        *conversation_problems(call),
        *findings,
        *(p for p in call.index.problems(audience) if (p.kind, p.path) not in reported),
        *_conflict_problems(call),
        *recordings.problems(repo, settings, audience),
        *(p for p in board_problems(call) if (p.kind, p.path) not in reported),
    ]
    if audience.is_owner:
        problems += _tick_problems(call)
        problems += episode_problems(call, episodes) if episodes else []
        problems += [
            *_device_problems(),
            *missing_languages(view),
            *fact_problems(current_facts(call)),
            *call.session.cache(FactCache).unreadable,
        ]
        problems += (
            [] if any(kind == "hot-cap" for kind, _ in reported) else _hot_memory_problems(call)
        )
    return Status(
        ok=all(problem.level != "error" for problem in problems),
        root=repo.root,
        problems=sorted(dict.fromkeys(problems), key=lambda problem: problem.level),
        branch=repo.branch(),
        commit=repo.head(),
        uncommitted=store_status.count_visible_notes(repo, audience, changed - waiting),
        notes=len(view.notes) - len(view.documents),
        entries=view.size - len(view.notes),
        entities=len(reader.entities.all),
        search="hybrid" if view.model else "keywords",
        agent=presence.running_agent(repo),
        standby=presence.running_standby(repo),
        jobs=tuple(job_status.job_states(call)) if audience.is_owner else (),
        episodes=episodes,
        sync=read_sync_state(repo) if audience.is_owner else None,
    )


def _settings_problems(settings: Settings) -> list[Problem]:
    try:
        settings.require_known_format()
    except SettingsError as error:
        return [error.problem, *settings.warnings]
    return list(settings.warnings)


def _device_problems() -> list[Problem]:
    try:
        return list(load_device().warnings)
    except VaultError as error:
        return [Problem("settings", "This device's settings cannot be used:", str(error))]


def _tick_problems(call: Call) -> list[Problem]:
    message = "It is ticked in a daily note, and not closed yet."
    remedy = "Run `vaultsync run mirror`, which says why if it cannot."
    return [Problem("tick", message, remedy, t.path, level="warning") for t in ticked_tasks(call)]


def _conflict_problems(call: Call) -> list[Problem]:
    places = [(conflict.path, conflict.line) for conflict, _ in all_conflicts(call)]
    message = "Two devices changed this differently, and both versions were kept."
    remedy = "Settle it in the app, or see `vaultsync conflict list` and keep one version."
    return [Problem("conflict", message, remedy, *place, "warning") for place in places]


def _hot_memory_problems(call: Call) -> list[Problem]:
    root, layout, cap = call.session.repo.root, call.settings.layout, call.settings.hot.cap
    size = sum(len(readable_text(root, path) or "") for path in layout.hot)
    if size <= cap:
        return []
    message = f"Hot memory holds {size:,} characters, over its cap of {cap:,}."
    remedy = "Run `vaultsync hot tidy` to move older lines to other notes, or raise hot.cap."
    return [Problem("hot-cap", message, remedy, layout.memory, level="warning")]
