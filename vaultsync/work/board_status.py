"""What `status` says of nodes, runs, drafts and decisions."""

from datetime import datetime

from vaultsync.errors import Problem
from vaultsync.privacy.audience import Audience
from vaultsync.session.note_cache import NoteCache
from vaultsync.settings.config import Settings
from vaultsync.work.decisions import decision_note
from vaultsync.work.drafts import model
from vaultsync.work.nodes import reading
from vaultsync.work.workers import runs


def board_problems(
    cache: NoteCache, settings: Settings, audience: Audience, now: datetime
) -> list[Problem]:
    asked = cache, settings, audience
    return [
        *reading.problems(*asked),
        *runs.problems(*asked, now),
        *model.problems(*asked),
        *decision_note.problems(*asked),
    ]
