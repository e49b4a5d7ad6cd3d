"""What `status` says of nodes, runs, drafts and decisions."""

from datetime import datetime

from vaultsync.audience import Audience
from vaultsync.config import Settings
from vaultsync.errors import Problem
from vaultsync.work import decisions, drafts, runs
from vaultsync.work.cards import Cards
from vaultsync.work.nodes import reading


def board_problems(
    cards: Cards, settings: Settings, audience: Audience, now: datetime
) -> list[Problem]:
    asked = cards, settings, audience
    return [
        *reading.problems(*asked),
        *runs.problems(*asked, now),
        *drafts.problems(*asked),
        *decisions.problems(*asked),
    ]
