"""`vault.episodes`: the conversations that are kept, and whether they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.index.query import parse_query
from vaultsync.memory.episodes.browsing import (
    EpisodeList,
    SaidHit,
    list_episodes,
    search_episodes,
)
from vaultsync.memory.episodes.episode_commits import active_notes
from vaultsync.memory.episodes.transcript import Transcript, read_transcript
from vaultsync.privacy.encryption import COPY_KEY_ADVICE, current_key
from vaultsync.screening.sentence_encryption import held_sentences
from vaultsync.session.call import Api, Call, counted
from vaultsync.settings.config import SETTINGS_FILE, parse_settings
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
    held = len(held_sentences(call.session.repo))
    return EpisodeStatus(rules.keep, rules.is_paused, held, summary)


def episode_problems(call: Call, status: EpisodeStatus) -> list[Problem]:
    problems = []
    if starts := [start for start, end in call.settings.episodes.pauses if end is None]:
        message = f"Keeping has been paused since {min(starts):%Y-%m-%d %H:%M}."
        problems.append(Problem("episodes", message, _RESUME, SETTINGS_FILE, level="warning"))
    if status.held:
        count = f"{status.held} personal {'sentence is' if status.held == 1 else 'sentences are'}"
        message = f"{count} held back, since this device lacks the vault's key."
        remedy = "Run `vaultsync sync`." if current_key(call.settings) else COPY_KEY_ADVICE
        problems.append(Problem("key", message, remedy))
    return problems


class Episodes(Api):
    """Each change is made in vaultsync.yaml, so other devices follow it once they have synced."""

    def show(self) -> EpisodeStatus:
        """Says whether conversations are kept, or paused."""
        with self._session.call() as call:
            return episode_status(call)

    def on(self) -> EpisodeStatus:
        """Keeps what is said from now on, and nothing earlier. It ends a pause."""
        with self._session.call() as call:
            if not call.settings.episodes.keep:
                _set(call, {"keep": "true", "since": f'"{_iso(call.now)}"'}, "on")
            return self.resume()

    def off(self) -> EpisodeStatus:
        """Stops keeping conversations. Facts are still learned, and no episode is deleted."""
        with self._session.call() as call:
            if call.settings.episodes.keep:
                _set(call, {"keep": "false"}, "off")
            return self.show()

    def pause(self) -> EpisodeStatus:
        """Until `resume`, nothing that is said is kept, learned from, or imported later."""
        with self._session.call() as call:
            if not (rules := call.settings.episodes).is_paused:
                # A pause is known by its start, so an ended one of this very second is dropped.
                now = call.now.replace(microsecond=0)
                earlier = [(start, end) for start, end in rules.pauses if start != now]
                _set_pauses(call, [*earlier, (call.now, None)], "pause")
            return self.show()

    def resume(self) -> EpisodeStatus:
        """Ends a pause."""
        with self._session.call() as call:
            if (rules := call.settings.episodes).is_paused:
                ended = [(start, end or call.now) for start, end in rules.pauses]
                _set_pauses(call, ended, "resume")
            return self.show()

    def browse(
        self, *, scope: str = "", until: date | None = None, skip: int = 0, limit: int = 30
    ) -> EpisodeList:
        """For the owner: each conversation on each of its days, the latest first.

        `scope` keeps to `chats` or to `project NAME`, and `until` to that day and those before.
        """
        with self._session.call() as call:
            page = slice(counted(skip), skip + counted(limit))
            return call.read(lambda reader: list_episodes(reader, scope, until, page))

    def search(
        self, words: str, *, scope: str = "", until: date | None = None, limit: int = 30
    ) -> list[SaidHit]:
        """For the owner: the sentences that fit best, encrypted ones too."""
        limits.check_message(words)
        with self._session.call() as call:
            query = parse_query(words, call.now.date(), call.settings.languages)
            most = counted(limit)
            return call.read(lambda reader: search_episodes(reader, query, scope, until, most))

    def read(self, path: str) -> Transcript:
        """For the owner: an episode's messages as they were said, decrypted."""
        with self._session.call() as call:
            return read_transcript(call, path)

    def under_way(self) -> set[str]:
        """Returns the notes of conversations under way. Give them to `sync` as `unsettled`."""
        with self._session.call(quiet=True) as call:
            return active_notes(self._session.repo, call.now)


def _iso(moment: datetime | None) -> str:
    return moment.isoformat(timespec="seconds") if moment else ""


def _set_pauses(
    call: Call, pauses: Sequence[tuple[datetime, datetime | None]], action: str
) -> None:
    listed = ", ".join(f'"{_iso(start)}/{_iso(end)}"' for start, end in pauses)
    _set(call, {"pauses": f"[{listed}]"}, action)


def _set(call: Call, values: Mapping[str, str], action: str) -> None:
    def edit(text: str) -> str:
        before = parse_settings(text)
        for key, value in values.items():
            text, _ = set_key(text, ("episodes", key), value)
        after = parse_settings(text)
        if replace(after, episodes=before.episodes, warnings=before.warnings) != before:
            raise VaultError(f"{SETTINGS_FILE} is too unusual to edit. Set `episodes:` by hand.")
        return text

    call.write({SETTINGS_FILE: edit}, f"episodes: {action}")
