"""The job `brief`: the day from the task board, posted in the hub once a day."""

from functools import partial

from vaultsync.errors import VaultError
from vaultsync.net.telegram_chat import Chat
from vaultsync.outbox.message_text import escape_message, message_link, this_device
from vaultsync.outbox.notify import notify_room
from vaultsync.outbox.senders import TelegramChat
from vaultsync.outbox.targets import load_targets
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.room_audience import in_room, room_for
from vaultsync.settings.device import Device
from vaultsync.store.database import opened
from vaultsync.work.board import read_board
from vaultsync.work.board_writes import board_locked
from vaultsync.work.synced_notes import SyncedNotes
from vaultsync.work.view_text import morning_brief


def brief(call: Call, dry_run: bool) -> list[JobChange]:
    hub, day, device = room_for(call, call.settings.rooms.hub), call.now.date(), this_device()
    session, settings, key = call.session, call.settings, f"brief:{day}"
    cache = SyncedNotes(session.note_cache, session.repo, settings)
    board = read_board(cache, settings, in_room(call, hub.name).audience, call.now)
    text = morning_brief(
        board, day, partial(message_link, settings=settings, device=device), escape_message
    )
    if not text:
        return []
    with board_locked(call, dry_run):
        with opened(session.repo) as database:
            query = "SELECT 1 FROM told WHERE room = ? AND key = ?"
            if database.execute(query, (hub.key, key)).fetchone():
                return []
        wake = not _gets_the_briefing(call, hub.name, device)
        if not dry_run:
            # Private, so that it is dropped if the hub is opened to others before it is sent.
            notify_room(call, hub.name, text, key=key, private=hub.hears_private, wake=wake)
    quietly = "" if wake else ", with no wake-up, since its chat gets the briefing today"
    return [JobChange("post", hub.path, f"the brief for {day}{quietly}")]


def _gets_the_briefing(call: Call, hub: str, device: Device) -> bool:
    try:
        target = load_targets().of(hub)
    except VaultError:
        return False
    is_own = isinstance(target, TelegramChat) and target.chat == Chat(device.telegram.chat)
    return is_own and call.settings.schedule.briefing.falls_on(call.now.date())
