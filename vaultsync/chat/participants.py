"""From what a host says of a chat and a sender, to a room, an audience and "is the owner"."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from sqlite3 import Connection
from typing import NotRequired, TypedDict

from vaultsync.chat.projects import project_of
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.audience import AUDIENCES
from vaultsync.session.note_cache import NoteCache
from vaultsync.session.room_audience import Room, find_room, read_rooms
from vaultsync.settings.config import Settings
from vaultsync.settings.device import CONVERSATIONS, Telegram, config_file, device_fields
from vaultsync.settings.schema import list_of, named_sections, read_section, setting, text
from vaultsync.settings.yaml_tree import Value
from vaultsync.store.database import database_file, opened
from vaultsync.store.repository import Repository
from vaultsync.store.status import hook_failures

LOCAL = "cli"


class Chat(TypedDict, total=False):
    platform: str | None
    id: str | None
    name: str | None
    group: bool | None


class Sender(TypedDict, total=False):
    id: str | None
    name: str | None
    owner: bool | None


class Origin(TypedDict):
    """What a host truly knows; what it does not is None or left out. `room` and `audience` take
    the place of the device's mapping, so they must come from the owner, never from a message.

    `project` is a plain name, and `folder` the working folder."""

    host: str
    session: str
    chat: NotRequired[Chat | None]
    sender: NotRequired[Sender | None]
    room: NotRequired[str | None]
    audience: NotRequired[str | None]
    project: NotRequired[str | None]
    folder: NotRequired[str | None]


def _account(value: Value) -> str:
    platform, _, id = text(value).partition(":")
    if not (platform.strip() and id.strip()):
        raise ValueError("a list of PLATFORM:ID, such as [telegram:12345]")
    return f"{platform.strip().lower()}:{id.strip()}"


def _audience(value: Value) -> str:
    if (name := text(value).lower()) not in AUDIENCES:
        raise ValueError("owner or shared")
    return name


@dataclass(frozen=True)
class ChatSettings:
    room: str = setting("", text)
    audience: str = setting("", _audience)


@dataclass(frozen=True)
class ConversationSettings:
    owners: tuple[str, ...] = setting((), list_of(_account))
    chats: tuple[tuple[str, ChatSettings], ...] = named_sections(ChatSettings())


@dataclass(frozen=True)
class ParticipantSettings:
    conversations: ConversationSettings = ConversationSettings()
    telegram: Telegram = Telegram()
    warnings: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class Participant:
    """`is_alone` if nobody else writes in the chat. `narrowed` says why it has no private memory
    and `remedy` which setting gives it that; both are "" if the settings ask for it so."""

    room: str
    audience: str
    is_owner: bool
    is_alone: bool
    is_mapped: bool
    speaker: str
    chat: str
    narrowed: str = ""
    remedy: str = ""
    host: str = ""
    project: str = ""
    folder: str = ""


def load_participant_settings() -> ParticipantSettings:
    unknown: dict[str, Problem] = {}
    found = tuple(it for it in device_fields() if it.key in (CONVERSATIONS, "telegram"))
    seating: ParticipantSettings = read_section(
        ParticipantSettings(), found, str(config_file()), unknown
    )
    return replace(seating, warnings=tuple(unknown.values()))


def participant_of(where: Origin, seating: ParticipantSettings) -> Participant:
    """Whatever is not known counts against: a group, a stranger, shared."""
    chat, sender = where.get("chat") or Chat(), where.get("sender") or Sender()
    platform, id, who = _word(chat.get("platform")).lower(), _word(chat.get("id")), sender.get("id")
    account = f"{platform}:{_word(who)}" if platform and _word(who) else ""
    is_local, group = platform == LOCAL, chat.get("group")
    is_alone = group is False or (group is None and (is_local or bool(id and id == _word(who))))
    is_owner = _is_owner(account, sender.get("owner"), is_local, seating)
    id = id or (_word(who) if is_alone and not is_local else "")
    keys = [f"{platform}:{it}" for it in (id, where["host"] * is_local) if platform and it]
    chats = {_chat_key(key): it for key, it in seating.conversations.chats}
    mapped = next((chats[key] for key in keys if key in chats), ChatSettings())
    room, asked = where.get("room") or mapped.room, where.get("audience") or mapped.audience
    is_nameless = not _word(who) and sender.get("owner") is None
    hears_all = (is_owner and is_alone and not asked) or (
        asked == "owner" and (is_owner or is_nameless)
    )
    audience = "owner" if hears_all else "shared"
    seat = Participant(
        room,
        audience,
        is_owner,
        is_alone,
        is_mapped=bool(room or asked),
        # Whatever a guest calls themselves, they must not pass for the owner or the assistant.
        speaker="owner" if is_owner else f"guest {_word(sender.get('name'))}".strip(),
        chat=keys[0] if keys else platform or where["host"],
        host=where["host"],
        project=_word(where.get("project")) or project_of(where.get("folder") or ""),
        folder=where.get("folder") or "",
    )
    if not room or (asked == "owner" and not hears_all):
        seat = replace(seat, room=default_room(where, seat))
    if asked == "shared" or (hears_all and is_owner):
        return seat
    return _explained(seat, chat, account, is_mapped_to_owner=asked == "owner")


def default_room(where: Origin, seat: Participant) -> str:
    """Its name is committed, so it has neither a chat's id, which may be a phone number, nor the
    name that others give the chat."""
    platform = seat.chat.partition(":")[0]
    is_shared = seat.audience == "shared"
    stem = re.sub(r"[^a-z0-9]+", "-", where["host"] if platform == LOCAL else platform)
    stem = stem.strip("-")[:20] or "chat"
    if platform == LOCAL or platform == seat.chat:
        return stem + ("-shared" if is_shared else "" if platform == LOCAL else "-direct")
    kind = ("guest" if seat.is_alone else "group") if is_shared else "direct"
    return f"{stem}-{kind}-{hashlib.sha256(seat.chat.encode()).hexdigest()[:6]}"


def _is_owner(
    account: str, says_host: bool | None, is_local: bool, seating: ParticipantSettings
) -> bool:
    """Once the settings name the owner on a platform, the host's word no longer counts there."""
    owners, platform = seating.conversations.owners, account.partition(":")[0]
    if account and any(it.startswith(f"{platform}:") for it in owners):
        return account in owners
    if seating.telegram.chat and account == f"telegram:{seating.telegram.chat}":
        return True
    return says_host is True or (is_local and says_host is None)


def _explained(
    seat: Participant, chat: Chat, account: str, is_mapped_to_owner: bool
) -> Participant:
    name = _word(chat.get("name"))[:60]
    called = f"{seat.chat} ({name})" if name else seat.chat
    entry = f'`conversations: {{chats: {{"{seat.chat}": {{audience: shared}}}}}}`'
    if not seat.is_owner and account and (seat.is_alone or is_mapped_to_owner):
        return replace(
            seat,
            narrowed=f"The sender {account} in {called} is not known to be you, so they get "
            "shared memory only and nothing is learned from them.",
            remedy=f'If that is you, add `conversations: {{owners: ["{account}"]}}`; '
            f"if not, {entry}.",
        )
    if ":" not in seat.chat or (not seat.is_owner and (seat.is_alone or is_mapped_to_owner)):
        lack = "nothing is learned there" + " and it is shared" * (seat.audience == "shared")
        return replace(
            seat,
            narrowed=f"The host does not say that it is you, alone, in {called}, so {lack}.",
            remedy="Have it send `chat` and `sender`, with their ids.",
        )
    owner = f', and `owners: ["{account}"]` if that sender is you' * bool(account)
    return replace(
        seat,
        narrowed=f"{called} is not known to be a direct chat, so it gets shared memory only.",
        remedy=f"Add {entry}, or `audience: owner` if only you read it"
        f"{'' if seat.is_owner else owner}.",
    )


def _chat_key(key: str) -> str:
    platform, _, id = key.partition(":")
    return f"{platform.strip().lower()}:{id.strip()}"


def _word(given: object) -> str:
    return "" if given is None else one_line(str(given))[:200]


_SHOWN_SECONDS = 7 * 86_400
_MOST = 10


def conversation_problems(
    repo: Repository, cache: NoteCache, settings: Settings, is_owner: bool, now: datetime
) -> list[Problem]:
    found = hook_failures.problems(repo, is_owner)
    if not is_owner:
        return found
    try:
        seating = load_participant_settings()
    except VaultError as error:
        return [*found, Problem("settings", "This device's settings cannot be used:", str(error))]
    places: list[Origin] = []
    if database_file(repo).exists():
        # The outbox reports a database that cannot be read.
        with suppress(VaultError), opened(repo) as database:
            places = _recent(database, now)
    rooms = read_rooms(cache, settings) if places else []
    # Judged by the settings of now, so a warning goes as soon as its setting is added.
    narrowed = dict.fromkeys(it for at in places if (it := _narrowed(at, seating, rooms)))
    return [*found, *seating.warnings, *list(narrowed)[:_MOST]]


def _recent(database: Connection, now: datetime) -> list[Origin]:
    asked = "SELECT place FROM talks WHERE at > ? ORDER BY at DESC"
    return [json.loads(it[0]) for it in database.execute(asked, [now.timestamp() - _SHOWN_SECONDS])]


def _narrowed(where: Origin, seating: ParticipantSettings, rooms: list[Room]) -> Problem | None:
    seat = participant_of(where, seating)
    message, remedy = seat.narrowed, seat.remedy
    room = find_room(rooms, seat.room)
    if not message and seat.audience == "shared" and room and room.audience != "shared":
        message = f"{seat.chat} is shared, so it is kept out of the owner's room {room.name}."
        remedy = f"Give it another `room`, or run `vaultsync room set {room.name} shared`."
    file = str(config_file())
    return Problem("conversation", message, remedy, file, level="warning") if message else None
