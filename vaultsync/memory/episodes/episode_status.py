"""What `status` says of episodes."""

from dataclasses import dataclass

from vaultsync.errors import Problem
from vaultsync.memory.episodes import sealing
from vaultsync.privacy.keys import CARRYING, current_key
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE

TURN_ON = "Run `vaultsync episodes on` to keep them, as private notes that sync."
_RESUME = "Run `vaultsync episodes resume`."


@dataclass(frozen=True)
class Keeping:
    """`held` counts the personal sentences that wait on this device for the vault's key."""

    on: bool
    paused: bool
    held: int
    summary: str


def keeping(call: Call) -> Keeping:
    rules, folder = call.settings.episodes, call.settings.layout.episodes
    summary = f"Conversations are kept in {folder}/."
    if rules.is_paused:
        summary = f"Conversations are neither kept nor learned from for now. {_RESUME}"
    elif not rules.keep:
        summary = f"Conversations are not kept. {TURN_ON}"
    return Keeping(rules.keep, rules.is_paused, len(sealing.held(call.session.repo)), summary)


def problems(call: Call, state: Keeping) -> list[Problem]:
    found = []
    if starts := [start for start, end in call.settings.episodes.pauses if end is None]:
        message = f"Keeping has been paused since {min(starts):%Y-%m-%d %H:%M}."
        found.append(Problem("episodes", message, _RESUME, SETTINGS_FILE, level="warning"))
    if state.held:
        count = (
            "1 personal sentence is" if state.held == 1 else f"{state.held} personal sentences are"
        )
        message = f"{count} held back from episodes, for want of the vault's key on this device."
        has_key = current_key(call.settings) is not None
        found.append(Problem("key", message, "Run `vaultsync sync`." if has_key else CARRYING))
    return found
