"""`vault.episodes`: whether conversations are kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.errors import Problem, VaultError
from vaultsync.memory.episodes import episode_commits, sentence_encryption
from vaultsync.privacy.encryption import COPY_KEY_ADVICE, current_key
from vaultsync.session.call import Api, Call
from vaultsync.settings.config import SETTINGS_FILE, Settings, parse_settings
from vaultsync.settings.yaml_edits import set_key

TURN_ON = "Run `vaultsync episodes on` to keep them, as private notes that sync."
_RESUME = "Run `vaultsync episodes resume`."


@dataclass(frozen=True)
class EpisodeStatus:
    """`held` counts the personal sentences that wait on this device for the vault's key."""

    on: bool
    paused: bool
    held: int
    summary: str


def episode_status(call: Call) -> EpisodeStatus:
    rules, folder = call.settings.episodes, call.settings.layout.episodes
    summary = f"Conversations are kept in {folder}/."
    if rules.is_paused:
        summary = f"Conversations are neither kept nor learned from for now. {_RESUME}"
    elif not rules.keep:
        summary = f"Conversations are not kept. {TURN_ON}"
    return EpisodeStatus(
        rules.keep, rules.is_paused, len(sentence_encryption.held(call.session.repo)), summary
    )


def episode_problems(call: Call, state: EpisodeStatus) -> list[Problem]:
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
        found.append(
            Problem("key", message, "Run `vaultsync sync`." if has_key else COPY_KEY_ADVICE)
        )
    return found


class Episodes(Api):
    """Each change is made in vaultsync.yaml, so other devices follow it once they have synced."""

    def show(self) -> EpisodeStatus:
        with self._session.call() as call:
            return episode_status(call)

    def on(self) -> EpisodeStatus:
        """Keeps what is said from now on, and nothing earlier. It ends a pause."""
        with self._session.call() as call:
            if not call.settings.episodes.keep:
                _set(call, {"keep": "true", "since": f'"{_written(call.now)}"'}, "on")
            return self.resume()

    def off(self) -> EpisodeStatus:
        """Facts are still learned, and the episodes that there are stay."""
        with self._session.call() as call:
            if call.settings.episodes.keep:
                _set(call, {"keep": "false"}, "off")
            return self.show()

    def pause(self) -> EpisodeStatus:
        """Until `resume`, nothing that is said is kept, learned from, or imported later."""
        with self._session.call() as call:
            if not (rules := call.settings.episodes).is_paused:
                # One that starts when another did would count as that one, which has ended.
                earlier = [(start, end) for start, end in rules.pauses if start != _whole(call.now)]
                _set_pauses(call, [*earlier, (call.now, None)], "pause")
            return self.show()

    def resume(self) -> EpisodeStatus:
        with self._session.call() as call:
            if (rules := call.settings.episodes).is_paused:
                _set_pauses(
                    call, [(start, end or call.now) for start, end in rules.pauses], "resume"
                )
            return self.show()

    def under_way(self) -> set[str]:
        """The notes of conversations that go on. Give them to `sync` as `unsettled`."""
        with self._session.call(quiet=True) as call:
            return episode_commits.active_notes(self._session.repo, call.now)


def _whole(moment: datetime) -> datetime:
    return moment.replace(microsecond=0)


def _written(moment: datetime | None) -> str:
    return _whole(moment).isoformat() if moment else ""


def _set_pauses(call: Call, pauses: list[tuple[datetime, datetime | None]], deed: str) -> None:
    listed = ", ".join(f'"{_written(start)}/{_written(end)}"' for start, end in pauses)
    _set(call, {"pauses": f"[{listed}]"}, deed)


def _set(call: Call, values: Mapping[str, str], deed: str) -> None:
    def edit(text: str) -> str:
        before = parse_settings(text)
        for key, typed in values.items():
            text, _ = set_key(text, ("episodes", key), typed)
        if _others(parse_settings(text)) != _others(before):
            raise VaultError(f"{SETTINGS_FILE} is too unusual to edit. Set `episodes:` by hand.")
        return text

    call.write({SETTINGS_FILE: edit}, f"episodes: {deed}")


def _others(settings: Settings) -> Settings:
    return replace(settings, episodes=Settings().episodes, warnings=())
