"""Records a pick, whether a command made it or a tick in the note."""

from vaultsync.errors import Problem
from vaultsync.jobs.board import News, as_owner, in_message, message_link, save
from vaultsync.memory.remember import file_sentence
from vaultsync.rules.local_only import is_local_only
from vaultsync.session import Call
from vaultsync.work.cards import Card
from vaultsync.work.decisions import Decision, with_tick
from vaultsync.work.fields import with_fields
from vaultsync.work.prose import as_words, given, note_link

_LOGGED_CHARACTERS = 500


def record_pick(
    call: Call, decision: Decision, card: Card, option: str, room: str | None = None
) -> Problem | None:
    """The note and the day's log change in one commit. Then the room that asked is woken."""
    today, uid, words = call.now.date(), decision.uid, option[:_LOGGED_CHARACTERS]
    picked = given("option", option) if words == option else str(_number(decision, option))

    def edit(text: str) -> str:
        fields = {"uid": uid, "state": "decided", "picked": picked}
        return with_fields(with_fields(with_tick(text, option), fields), {"decided": today})

    line = f"Decided {note_link(decision.path, decision.title)}: {as_words(words)}"
    filing = file_sentence(line + " #private" * decision.private, "event", today, call.settings)
    is_local = is_local_only(card.path, card.text, call.settings)
    text = f"Decided {message_link(call, decision)}: {in_message(words)}"
    key = f"picked:{uid}:{today}:{_number(decision, option)}"
    news = News(decision.room, text, key, uid, decision.private, wake=True)
    # Whoever may pick need not be able to see the daily note.
    return save(
        as_owner(call),
        card,
        edit,
        f"decision: pick {uid}",
        room=room,
        also={} if is_local else {filing.path: filing.add_to},
        news=news,
    )


def _number(decision: Decision, option: str) -> int:
    return decision.options.index(option) + 1 if option in decision.options else 0
