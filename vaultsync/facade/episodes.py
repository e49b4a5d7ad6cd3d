"""`vault.episodes`: whether conversations are kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from vaultsync.config import SETTINGS_FILE, Settings, parse_settings
from vaultsync.episodes import commits, sealing
from vaultsync.episodes.condition import TURN_ON, Keeping, keeping
from vaultsync.errors import VaultError
from vaultsync.install.changes import Setup
from vaultsync.install.yaml_settings import put
from vaultsync.memory.facts.keys import CARRYING, backup_advice, current_key
from vaultsync.session import Call, Session


@dataclass(frozen=True)
class Episodes:
    """Each change is made in vaultsync.yaml, so other devices follow it once they have synced."""

    _session: Session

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


def after_install(session: Session, done: Setup, keep: bool) -> Setup:
    """A hook has nobody to ask for a backup, so the key is made now."""
    notices = []
    with session.call() as call:
        settings = call.settings
        if done.dry_run:
            notices += ["Would make the vault's key."] * (not settings.keys)
        elif key := sealing.make_key(call):
            notices.append(backup_advice(key))
    if settings.keys and not current_key(settings):
        notices.append(f"This device lacks the vault's key {settings.keys[-1]}. {CARRYING}")
    if keep and not settings.episodes.keep:
        would = "Would keep conversations from now on."
        notices.append(would if done.dry_run else Episodes(session).on().summary)
    elif not settings.episodes.keep and (done.changes or notices):
        notices.append(f"Conversations are not kept in this vault. {TURN_ON}")
    return replace(done, notices=notices)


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
            text, _ = put(text, ("episodes", key), typed)
        if _others(parse_settings(text)) != _others(before):
            raise VaultError(f"{SETTINGS_FILE} is too unusual to edit. Set `episodes:` by hand.")
        return text

    call.write({SETTINGS_FILE: edit}, f"episodes: {deed}")


def _others(settings: Settings) -> Settings:
    return replace(settings, episodes=Settings().episodes, warnings=())
