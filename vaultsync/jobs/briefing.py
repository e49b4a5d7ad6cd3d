"""The job `briefing`: the day in one message to the owner, once a day."""

from functools import partial

from vaultsync.errors import VaultError
from vaultsync.feeds.day.briefing import briefing_of
from vaultsync.feeds.day.context import decisions_of
from vaultsync.feeds.day.readings import Reading
from vaultsync.jobs.collect import fetch, take_in
from vaultsync.jobs.job import JobChange
from vaultsync.jobs.note import read_agenda, readings_held
from vaultsync.jobs.sending import send_to_owner, was_sent
from vaultsync.memory.daily import daily_path
from vaultsync.session import Call
from vaultsync.telegram.message import plain
from vaultsync.work.addresses import address_of, this_device
from vaultsync.work.decisions import read_decisions
from vaultsync.work.views.sources import SyncedCards

_RETRY_SECONDS = 300


def briefing(call: Call, dry_run: bool) -> list[JobChange]:
    """A dead feed is news, and no failure. A note that cannot be written fails the job, but only
    once the message is out."""
    session, settings, day = call.session, call.settings, call.now.date()

    def is_missing(it: Reading | None) -> bool:
        if it is None or it.tried.date() != day:
            return True
        return bool(it.failure) and call.now.timestamp() - it.tried.timestamp() >= _RETRY_SECONDS

    changes, failure = [], None
    with readings_held(call, dry_run) as readings:
        if (asked := fetch(call, readings, is_missing)) or readings.collected != str(day):
            try:
                changes = take_in(call, readings, asked, dry_run)
            except VaultError as error:
                failure = error
    cards = SyncedCards(session.cards, session.repo, settings)
    undecided = [it for it in read_decisions(cards, settings, call.audience) if it.state == "open"]
    message = briefing_of(
        read_agenda(call, readings, cards),
        readings,
        decisions_of(undecided, day),
        daily_path(day, settings),
        call.now,
        partial(address_of, settings=settings, device=this_device()),
    )
    key = f"briefing:{day}"
    if not dry_run and was_sent(call, key):
        action = "not repeat"
    else:
        action = "send" if not dry_run and send_to_owner(call, key, message) else "show"
    if failure:
        raise failure
    return [*changes, JobChange(action, "Telegram", plain(message))]
