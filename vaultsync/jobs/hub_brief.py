"""The job `brief`: the day from the task board, posted in the hub once a day."""

from vaultsync.errors import VaultError
from vaultsync.net.telegram_chat import Chat, read_chat
from vaultsync.outbox import queue
from vaultsync.outbox.message_text import this_device
from vaultsync.outbox.notify import notify_room
from vaultsync.outbox.targets import load_targets
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.session.room_audience import in_room, room_for
from vaultsync.settings.device import Device
from vaultsync.store.database import opened
from vaultsync.work.board import read_board
from vaultsync.work.board_writes import board_locked
from vaultsync.work.synced_notes import with_synced_notes
from vaultsync.work.view_text import morning_brief


def brief(call: Call, dry_run: bool) -> list[JobChange]:
    hub, day, device = room_for(call, call.settings.rooms.hub), call.now.date(), this_device()
    key = f"brief:{day}"
    text = morning_brief(read_board(with_synced_notes(in_room(call, hub), "opened")), day)
    if not text:
        return []
    with board_locked(call, dry_run):
        with opened(call.session.repo) as database:
            if queue.has_news(database, hub, key):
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
    chat = read_chat(target.telegram) if target and target.telegram else None
    is_own = chat == Chat(device.telegram.chat)
    return is_own and call.settings.schedule.briefing.falls_on(call.now.date())
