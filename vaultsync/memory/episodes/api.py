"""`vault.episodes`: whether conversations are kept."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from vaultsync.errors import VaultError
from vaultsync.memory.episodes import commits
from vaultsync.memory.episodes.episode_status import Keeping, keeping
from vaultsync.session.call import Api, Call
from vaultsync.settings.config import SETTINGS_FILE, Settings, parse_settings
from vaultsync.settings.yaml_edits import set_key


class Episodes(Api):
    """Each change is made in vaultsync.yaml, so other devices follow it once they have synced."""

    def show(self) -> Keeping:
        with self._session.call() as call:
            return keeping(call)

    def on(self) -> Keeping:
        """Keeps what is said from now on, and nothing earlier. It ends a pause."""
        with self._session.call() as call:
            if not call.settings.episodes.keep:
                _set(call, {"keep": "true", "since": f'"{_written(call.now)}"'}, "on")
            return self.resume()

    def off(self) -> Keeping:
        """Facts are still learned, and the episodes that there are stay."""
        with self._session.call() as call:
            if call.settings.episodes.keep:
                _set(call, {"keep": "false"}, "off")
            return self.show()

    def pause(self) -> Keeping:
        """Until `resume`, nothing that is said is kept, learned from, or imported later."""
        with self._session.call() as call:
            if not (rules := call.settings.episodes).is_paused:
                # One that starts when another did would count as that one, which has ended.
                earlier = [(start, end) for start, end in rules.pauses if start != _whole(call.now)]
                _set_pauses(call, [*earlier, (call.now, None)], "pause")
            return self.show()

    def resume(self) -> Keeping:
        with self._session.call() as call:
            if (rules := call.settings.episodes).is_paused:
                _set_pauses(
                    call, [(start, end or call.now) for start, end in rules.pauses], "resume"
                )
            return self.show()

    def under_way(self) -> set[str]:
        """The notes of conversations that go on. Give them to `sync` as `unsettled`."""
        with self._session.call(quiet=True) as call:
            return commits.under_way(self._session.repo, call.now)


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
