"""Two answers to one decision or draft: one conflict, and a wake-up once it is settled."""

from collections.abc import Mapping

from vaultsync.conflicts.choices import Choice, span_of, without_entries
from vaultsync.merge.answers import ANSWER_KEYS, answer_in, gist_of, kind_of
from vaultsync.merge.outline import Unit
from vaultsync.notes.dates import iso_date
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter
from vaultsync.notes.inert import display_text
from vaultsync.notes.parse import is_marked_private
from vaultsync.outbox.message_text import escape_message
from vaultsync.session.call import Call
from vaultsync.session.note_fields import with_fields
from vaultsync.work.board_writes import Notification, item_link
from vaultsync.work.decisions import read_decisions, with_pick_ticked
from vaultsync.work.drafts import read_drafts


def _as_frontmatter(lost: str) -> Frontmatter:
    return read_frontmatter(f"---\n{lost}\n---\n")


def is_answer(front: Frontmatter, lost: str) -> bool:
    """Whether the value that lost is an answer. An earlier release noted each key by itself."""
    keys = {field.key.lower() for field in _as_frontmatter(lost).fields}
    return bool(keys) and keys <= set(ANSWER_KEYS.get(kind_of(front), ()))


def answer_choice(lines: list[str], front: Frontmatter, losses: Mapping[Unit, str]) -> Choice:
    kind = kind_of(front)
    answers = [current := answer_in(front, kind)]
    for lost in losses.values():
        answer = answer_in(_as_frontmatter(lost), kind)
        if not lost.startswith("{"):
            # A comment went with the state that it was given for.
            blank = {"comment": ""} if kind == "draft" else {}
            answer = current | blank | {key: value for key, value in answer.items() if value}
        if gist_of(answer) not in map(gist_of, answers):
            answers.append(answer)

    def keep(at: int | None) -> list[str]:
        answer = answers[at or 0]
        changed = {key: value for key, value in answer.items() if value != current[key]}
        fields = {k: (iso_date(v) or v) if k == "decided" else v for k, v in changed.items()}
        text = with_fields("\n".join([*without_entries(lines, list(losses)), ""]), fields)
        return split_lines(with_pick_ticked(text) if kind == "decision" else text)

    shown = [": ".join(map(display_text, filter(None, gist_of(answer)))) for answer in answers]
    # The span has every entry, so that none of them is shown if one is private.
    units = list(losses)
    return Choice("frontmatter", *span_of(units[0], units[-1]), shown, keep, False, is_answer=True)


def news_of_answer(call: Call, path: str, answer: str, key: str) -> Notification | None:
    """The room may have acted on the other answer, so it is woken even for a draft."""
    for item in (*read_decisions(call), *read_drafts(call)):
        if item.path == path:
            text = f"{item_link(item)} was answered on two devices. What holds is: "
            private = item.private or is_marked_private(answer)
            key = f"settled:{item.uid}:{key}"
            text += escape_message(answer)
            return Notification(item.room, text, key, item.uid, private, wake=True)
    return None
