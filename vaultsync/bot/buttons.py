"""A decision as a message with a button for each option, and the press of one."""

import re
from dataclasses import dataclass

from vaultsync.bot.speaker import Speaker
from vaultsync.errors import VaultError
from vaultsync.net.telegram_message import Button, Message, bold, line
from vaultsync.notes.inert import display_text
from vaultsync.vault import Vault
from vaultsync.work.decisions import Decision, PickError

_DATA = re.compile(r"([\w-]{1,40}):([0-9a-f]{8}):([0-9]{1,3})", re.ASCII)
_LABEL = 60
_MOST_BUTTONS = 100


@dataclass(frozen=True)
class Answer:
    message: Message
    buttons: tuple[Button, ...] = ()


def as_buttons(decision: Decision) -> Answer:
    """A button cuts a long label short, so the message then spells the options out."""
    lines = [bold(display_text(decision.title))]
    if decision.state != "open":
        return Answer([*lines, line(_outcome(decision))])
    lines += [line(decision.context)] * bool(decision.context)
    lines += [line(f"Asked in {decision.room}")] * bool(decision.room)
    labels = [f"{n}. {option}" for n, option in enumerate(decision.options, 1)]
    lines += map(line, labels if any(len(it) > _LABEL // 2 for it in labels) else ())
    buttons = (
        Button(label[:_LABEL], f"{decision.uid}:{decision.revision}:{n}")
        for n, label in enumerate(labels[:_MOST_BUTTONS], 1)
    )
    return Answer(lines, tuple(buttons))


def press(vault: Vault, speaker: Speaker, data: str) -> tuple[str, Answer | None]:
    """What to tell the one who pressed, and what the message is to become."""
    if not (found := _DATA.fullmatch(data)):
        raise VaultError("This button is not one of mine. /decisions shows the open ones.")
    if not speaker.is_owner:
        return "Only the owner can pick.", None
    uid, revision, option = found.groups()
    try:
        picked = vault.decisions.pick(uid, int(option), expect=revision, audience=speaker.audience)
    except PickError as stale:
        now = stale.decision
        if now.state == "open":
            return "The decision has changed. Pick again.", as_buttons(now)
        return f"It is closed already. {_outcome(now)}", as_buttons(now)
    return _outcome(picked), as_buttons(picked)


def _outcome(decision: Decision) -> str:
    return f"Picked: {decision.picked}" if decision.picked else f"It is {decision.state}."
