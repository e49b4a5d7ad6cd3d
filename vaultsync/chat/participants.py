"""Works out from a host's chat and sender which room and audience a message has, and who sent it.

`status` warns of each chat that got less memory than the owner may have meant.
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NotRequired, TypedDict

from vaultsync.chat.projects import repository_project
from vaultsync.errors import Problem, VaultError
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.audience import AUDIENCES, CATCH_ALL
from vaultsync.session.call import Call
from vaultsync.session.room_audience import Room, find_room, rooms_of
from vaultsync.settings.device import CONVERSATIONS, Telegram, config_file, device_fields
from vaultsync.settings.schema import list_of, named_sections, read_section, setting, text
from vaultsync.settings.yaml_tree import Value
from vaultsync.store.database import select
from vaultsync.store.status import hook_failures

LOCAL = "cli"
_SHOWN_SECONDS = 7 * 86_400
_MOST_WARNINGS = 10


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
    """Where a message comes from. What the host does not know is None or left out.

    `project` is a plain name, and `folder` the working folder. `room` and `audience` override the
    device's settings, so they must come from the owner, never from a message. An `unattended`
    run, such as a script's, gets memory, but nothing that is said in it is kept or obeyed.
    """

    host: str
    session: str
    chat: NotRequired[Chat | None]
    sender: NotRequired[Sender | None]
    room: NotRequired[str | None]
    audience: NotRequired[str | None]
    project: NotRequired[str | None]
    folder: NotRequired[str | None]
    unattended: NotRequired[bool | None]


def _account(value: Value) -> str:
    account = _chat_key(text(value))
    if not all(account.partition(":")):
        raise ValueError("a list of PLATFORM:ID, such as [telegram:12345]")
    return account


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
    """The sender of a message, with the room and the audience that it gets.

    `is_alone` means that nobody else writes in the chat, and `is_mapped` that a setting or the host
    names its room or audience. `narrowed` says why it gets less than all memory, and `remedy` which
    setting changes that. Both are "" if nothing is withheld, or if the settings ask for it.

    `project` is the project's name in the vault, `given_project` the one that the host or the
    folder gave it, and `repository` has the marks by which it is known.
    """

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
    given_project: str = ""
    repository: str = ""
    is_unattended: bool = False


def load_participant_settings() -> ParticipantSettings:
    unknown: dict[str, Problem] = {}
    fields = tuple(field for field in device_fields() if field.key in (CONVERSATIONS, "telegram"))
    settings: ParticipantSettings = read_section(
        ParticipantSettings(), fields, str(config_file()), unknown
    )
    return replace(settings, warnings=tuple(unknown.values()))


def participant_of(origin: Origin, settings: ParticipantSettings) -> Participant:
    """Whatever is unknown is taken the safe way: as a group, a stranger, the shared audience."""
    chat, sender = origin.get("chat") or Chat(), origin.get("sender") or Sender()
    platform, id = _as_text(chat.get("platform")).lower(), _as_text(chat.get("id"))
    sender_id = _as_text(sender.get("id"))
    account = f"{platform}:{sender_id}" if platform and sender_id else ""
    is_local, group = platform == LOCAL, chat.get("group")
    is_alone = group is False or (group is None and (is_local or bool(id and id == sender_id)))
    is_owner = _is_owner(account, sender.get("owner"), is_local, settings)
    id = id or (sender_id if is_alone and not is_local else "")
    keys = [f"{platform}:{name}" for name in (id, origin["host"] * is_local) if platform and name]
    chats = {_chat_key(key): entry for key, entry in settings.conversations.chats}
    mapped = next((chats[key] for key in keys if key in chats), ChatSettings())
    room, wanted_audience = (
        origin.get("room") or mapped.room,
        origin.get("audience") or mapped.audience,
    )
    is_nameless = not sender_id and sender.get("owner") is None
    sees_private = (is_owner and is_alone and not wanted_audience) or (
        wanted_audience == "owner" and (is_owner or is_nameless)
    )
    audience = "owner" if sees_private else "shared"
    participant = Participant(
        room,
        audience,
        is_owner,
        is_alone,
        is_mapped=bool(room or wanted_audience),
        # Whatever a guest calls themselves, they must not pass for the owner or the assistant.
        speaker="owner" if is_owner else f"guest {_as_text(sender.get('name'))}".strip(),
        chat=keys[0] if keys else platform or origin["host"],
        host=origin["host"],
        project=_as_text(origin.get("project")) or repository_project(origin.get("folder") or ""),
        folder=origin.get("folder") or "",
        is_unattended=bool(origin.get("unattended")),
    )
    if not room or (wanted_audience == "owner" and not sees_private):
        participant = replace(participant, room=default_room(participant))
    if wanted_audience == "shared" or (sees_private and is_owner) or participant.is_unattended:
        return participant
    narrowed, remedy = _why_narrowed(participant, chat, account, wanted_audience == "owner")
    return replace(participant, narrowed=narrowed, remedy=remedy)


def default_room(participant: Participant) -> str:
    """The room of a chat that no setting gives one.

    The name is committed, so it has neither the chat's id, which may be a phone number, nor its
    title.
    """
    platform = participant.chat.partition(":")[0]
    is_shared = participant.audience == "shared"
    stem = re.sub(r"[^a-z0-9]+", "-", participant.host if platform == LOCAL else platform)
    stem = stem.strip("-")[:20] or "chat"
    if platform == LOCAL or platform == participant.chat:
        return stem + (CATCH_ALL if is_shared else "" if platform == LOCAL else "-direct")
    kind = ("guest" if participant.is_alone else "group") if is_shared else "direct"
    return f"{stem}-{kind}-{hashlib.sha256(participant.chat.encode()).hexdigest()[:6]}"


def _is_owner(
    account: str, host_says_owner: bool | None, is_local: bool, settings: ParticipantSettings
) -> bool:
    """Once the settings name the owner on a platform, the host's word no longer counts there."""
    owners, platform = settings.conversations.owners, account.partition(":")[0]
    if account and any(owner.startswith(f"{platform}:") for owner in owners):
        return account in owners
    if settings.telegram.chat and account == f"telegram:{settings.telegram.chat}":
        return True
    return host_says_owner is True or (is_local and host_says_owner is None)


def _why_narrowed(
    participant: Participant, chat: Chat, account: str, is_mapped_to_owner: bool
) -> tuple[str, str]:
    """Returns why the chat gets less than all memory, and the remedy."""
    name = _as_text(chat.get("name"))[:60]
    label = f"{participant.chat} ({name})" if name else participant.chat
    entry = f'`conversations: {{chats: {{"{participant.chat}": {{audience: shared}}}}}}`'
    may_be_owner = not participant.is_owner and (participant.is_alone or is_mapped_to_owner)
    if may_be_owner and account:
        return (
            f"The sender {account} in {label} is not known to be you, so they get "
            "shared memory only and nothing is learned from them.",
            f'If that is you, add `conversations: {{owners: ["{account}"]}}`; if not, {entry}.',
        )
    if may_be_owner or ":" not in participant.chat:
        shared = " and it is shared" if participant.audience == "shared" else ""
        return (
            f"The host does not say that it is you, alone, in {label}, so nothing is learned "
            f"there{shared}.",
            "Have it send `chat` and `sender`, with their ids.",
        )
    owner = f', and `owners: ["{account}"]` if that sender is you' * bool(account)
    return (
        f"{label} is not known to be a direct chat, so it gets shared memory only.",
        f"Add {entry}, or `audience: owner` if only you read it"
        f"{'' if participant.is_owner else owner}.",
    )


def _chat_key(key: str) -> str:
    platform, _, id = key.partition(":")
    return f"{platform.strip().lower()}:{id.strip()}"


def _as_text(given: object) -> str:
    return "" if given is None else one_line(str(given))[:200]


def conversation_problems(call: Call) -> list[Problem]:
    """Failed hooks and, for the owner, the recent chats that got less than all memory."""
    repo, is_owner = call.session.repo, call.audience.is_owner
    failures = hook_failures.problems(repo, is_owner)
    if not is_owner:
        return failures
    try:
        settings = load_participant_settings()
    except VaultError as error:
        return [
            *failures,
            Problem("settings", "This device's settings cannot be used:", str(error)),
        ]
    origins: list[Origin] = []
    # The outbox reports a database that cannot be read.
    with suppress(VaultError):
        query = "SELECT place FROM talks WHERE at > ? ORDER BY at DESC"
        rows = select(repo, query, call.now.timestamp() - _SHOWN_SECONDS)
        origins = [json.loads(row[0]) for row in rows]
    rooms = rooms_of(call) if origins else []
    # The current settings are used, so a warning goes as soon as its setting is added.
    warnings = filter(None, (_warning_for(origin, settings, rooms) for origin in origins))
    return [*failures, *settings.warnings, *list(dict.fromkeys(warnings))[:_MOST_WARNINGS]]


def _warning_for(
    origin: Origin, settings: ParticipantSettings, rooms: list[Room]
) -> Problem | None:
    participant = participant_of(origin, settings)
    message, remedy = participant.narrowed, participant.remedy
    room = find_room(rooms, participant.room)
    if not message and participant.audience == "shared" and room and room.audience != "shared":
        message = (
            f"{participant.chat} is shared, so it is kept out of the owner's room {room.name}."
        )
        remedy = f"Give it another `room`, or run `vaultsync room set {room.name} shared`."
    file = str(config_file())
    return Problem("conversation", message, remedy, file, level="warning") if message else None
