"""Lists the notes that are gone, and that history still has."""

import os
from dataclasses import dataclass
from datetime import datetime

from vaultsync.notebook.note_access import accessible_paths
from vaultsync.session.call import Call
from vaultsync.store.history.git_log import LogWalker
from vaultsync.store.history.revisions import known_paths


@dataclass(frozen=True)
class DeletedNote:
    """`when` is its last commit: the one that deleted it, unless that is yet to be made."""

    path: str
    when: datetime


def deleted_notes(call: Call, episodes: bool) -> list[DeletedNote]:
    """Only paths and times are read here. `known_paths` decides which of them may be shown."""
    repo, last_commits = call.session.repo, dict[str, datetime]()
    skipped = () if episodes else call.settings.layout.episode_folders
    walker = LogWalker(repo, skipped)
    for commit in walker.commits():
        for _, fate in walker.changes(commit):
            last_commits.setdefault(fate.path, commit.when)
    known = set(known_paths(repo, call.audience_of_the_past, skipped))
    shown = (path for path in last_commits if path in known)
    gone = [path for path in shown if not os.path.lexists(repo.root / path)]
    zone = call.settings.timezone
    return [
        DeletedNote(path, last_commits[path].astimezone(zone))
        for path in accessible_paths(call, gone)
    ]
