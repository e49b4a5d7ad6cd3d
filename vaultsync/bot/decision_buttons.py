"""Shows a decision as a message with a button for each option, and takes a press as the pick."""

import re

from vaultsync.bot.bot_settings import Speaker
from vaultsync.bot.telegram_connection import Answer
from vaultsync.errors import VaultError
from vaultsync.net.telegram_message import Button, bold, line
from vaultsync.notes.inert import display_text
from vaultsync.vault import Vault
from vaultsync.work.decisions import Decision, PickError

_DATA = re.compile(r"([\w-]{1,40}):([0-9a-f]{8}):([0-9]{1,3})", re.ASCII)
_LABEL_CHARACTERS = 60
_MOST_BUTTONS = 100


def decision_message(decision: Decision) -> Answer:
    """A button cuts a long label short, so the message then spells the options out."""
    lines = [bold(display_text(decision.title))]
    if decision.state != "open":
        return Answer([*lines, line(_outcome(decision))])
    lines += [line(decision.context)] * bool(decision.context)
    lines += [line(f"Asked in {decision.room}")] * bool(decision.room)
    labels = [f"{n}. {option}" for n, option in enumerate(decision.options, 1)]
    lines += map(
        line, labels if any(len(label) > _LABEL_CHARACTERS // 2 for label in labels) else ()
    )
    buttons = (
        Button(label[:_LABEL_CHARACTERS], f"{decision.uid}:{decision.revision}:{n}")
        for n, label in enumerate(labels[:_MOST_BUTTONS], 1)
    )
    return Answer(lines, tuple(buttons))


def press_button(vault: Vault, speaker: Speaker, data: str) -> tuple[str, Answer | None]:
    """Returns the alert for whoever pressed, and the message that replaces the pressed one."""
    if not (match := _DATA.fullmatch(data)):
        raise VaultError("This button is not one of mine. /decisions shows the open ones.")
    if not speaker.is_owner:
        return "Only the owner can pick.", None
    uid, revision, option = match.groups()
    try:
        picked = vault.decisions.pick(uid, int(option), expect=revision, audience=speaker.audience)
    except PickError as stale:
        if (current := stale.decision).state == "open":
            return "The decision has changed. Pick again.", decision_message(current)
        return f"It is closed already. {_outcome(current)}", decision_message(current)
    return _outcome(picked), decision_message(picked)


def _outcome(decision: Decision) -> str:
    return f"Picked: {decision.picked}" if decision.picked else f"It is {decision.state}."
