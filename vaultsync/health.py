"""What `status` reports: what the vault holds, what is wrong, and how to mend it."""

from dataclasses import dataclass
from pathlib import Path

from vaultsync.audience import Audience
from vaultsync.config import Settings, SettingsError
from vaultsync.errors import Problem
from vaultsync.index.index import Index
from vaultsync.store import condition
from vaultsync.store.files import readable_text
from vaultsync.store.repository import Repository


@dataclass(frozen=True)
class Status:
    """`ok` is false when any problem is an error. `search` is `hybrid` or `keywords`."""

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


def examine(repo: Repository, settings: Settings, index: Index, audience: Audience) -> Status:
    problems = [
        *_of_settings(settings),
        *condition.problems(repo, audience),
        *index.problems(audience),
        *_of_hot_memory(repo, settings, audience),
    ]
    catalog = index.catalog(audience)
    view, git = catalog.view, condition.summary(repo, audience)
    return Status(
        ok=all(problem.level != "error" for problem in problems),
        root=repo.root,
        problems=sorted(problems, key=lambda problem: problem.level),
        branch=git.branch,
        commit=git.head,
        uncommitted=git.uncommitted,
        notes=len(view.notes),
        entries=view.size - len(view.notes),
        entities=len(catalog.roster.entities),
        search="hybrid" if view.model else "keywords",
    )


def _of_settings(settings: Settings) -> list[Problem]:
    try:
        settings.require_known_format()
    except SettingsError as error:
        return [error.problem, *settings.warnings]
    return list(settings.warnings)


def _of_hot_memory(repo: Repository, settings: Settings, audience: Audience) -> list[Problem]:
    size = sum(len(readable_text(repo.root, path) or "") for path in settings.layout.hot)
    if size <= settings.hot.cap or not audience.is_owner:
        return []
    message = f"Hot memory holds {size:,} characters, over its cap of {settings.hot.cap:,}."
    remedy = "Nothing can be added until older lines move to another note, or hot.cap is raised."
    return [Problem("hot-cap", message, remedy, settings.layout.memory, level="warning")]
