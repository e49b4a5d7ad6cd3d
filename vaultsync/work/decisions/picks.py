"""Records a pick, whether a command made it or a tick in the note."""

from vaultsync.errors import Problem
from vaultsync.memory.remember.file_by_kind import file_sentence
from vaultsync.notes.inert import escaped_text, inert_line, note_link
from vaultsync.outbox.message_text import in_message
from vaultsync.rules.local_only import is_local_only
from vaultsync.session.call import Call, as_owner
from vaultsync.session.note_cache import NoteFile
from vaultsync.session.note_fields import with_fields
from vaultsync.work.board import News, message_link, save
from vaultsync.work.decisions.decision_note import Decision, with_tick

_LOGGED_CHARACTERS = 500


def record_pick(
    call: Call, decision: Decision, file: NoteFile, option: str, room: str | None = None
) -> Problem | None:
    """The note and the day's log change in one commit. Then the room that asked is woken."""
    today, uid, words = call.now.date(), decision.uid, option[:_LOGGED_CHARACTERS]
    picked = inert_line("option", option) if words == option else str(_number(decision, option))

    def edit(text: str) -> str:
        fields = {"uid": uid, "state": "decided", "picked": picked}
        return with_fields(with_fields(with_tick(text, option), fields), {"decided": today})

    line = f"Decided {note_link(decision.path, decision.title)}: {escaped_text(words)}"
    filing = file_sentence(line + " #private" * decision.private, "event", today, call.settings)
    is_local = is_local_only(file.path, file.text, call.settings)
    text = f"Decided {message_link(call, decision)}: {in_message(words)}"
    key = f"picked:{uid}:{today}:{_number(decision, option)}"
    news = News(decision.room, text, key, uid, decision.private, wake=True)
    # Whoever may pick need not be able to see the daily note.
    return save(
        as_owner(call),
        file,
        edit,
        f"decision: pick {uid}",
        room=room,
        also={} if is_local else {filing.path: filing.add_to},
        news=news,
    )


def _number(decision: Decision, option: str) -> int:
    return decision.options.index(option) + 1 if option in decision.options else 0
