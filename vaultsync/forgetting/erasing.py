"""`vault.erasing`: forgets, and has a sync take the text out of git's history too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from vaultsync import limits
from vaultsync.errors import Problem, VaultError
from vaultsync.forgetting import upkeep
from vaultsync.forgetting.finder import Match, find
from vaultsync.forgetting.history_search import History, with_history
from vaultsync.forgetting.removal import holds_secret, new_record, remove
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE
from vaultsync.notes.forgotten import Forgotten, names_of, names_of_note
from vaultsync.privacy.encryption import COPY_KEY_ADVICE, current_key, load_keys, vault_keys
from vaultsync.session.call import Api, Call, Session
from vaultsync.store.forgotten_record import load_forgotten
from vaultsync.sync.cycle import Synced
from vaultsync.sync.erasing import erase_state, record
from vaultsync.sync.erasing.rewrite import require_rewritable

_ALWAYS_OUT_OF_REACH = (
    "Backups, file-system snapshots, and any clone that never syncs again.",
    "An assistant's own transcripts and caches, and messages that were already sent.",
)
_GUESSABLE = (
    "A guess at the secret. The vault keeps a hash of its sentence, by which other devices follow. "
    "Whoever can read the vault can try guesses on that, and so find a short password."
)


@dataclass(frozen=True)
class Erased:
    """If it is not done `here` or `on_remote`, `problems` say why, and a later sync finishes it.

    `remote` is None if there is none. `out_of_reach` says where the text may still be.
    """

    here: bool
    remote: str | None
    on_remote: bool
    problems: list[Problem]
    out_of_reach: list[str]


class Erasing(Api):
    """For the owner at a terminal. No tool, hook or page leads here, since nothing undoes it."""

    def __init__(self, session: Session, sync: Callable[[], Synced]) -> None:
        super().__init__(session)
        self._sync = sync

    def find(self, what: str) -> list[Match]:
        """Like `forgetting.find`, with all that git and this device hold. Nothing is changed."""
        limits.check_message(what)
        with self._session.call() as call:
            return with_history(call.session.repo, what, find(call, what))

    def erase(self, matches: Sequence[Match]) -> Erased:
        """Takes the confirmed matches out of the notes and of the history, here and on the remote.

        Other devices follow at their next sync.
        """
        repo = self._session.repo
        if not matches:
            raise VaultError("There is nothing to erase. Give some of the matches of `find`.")
        with self._session.call() as call:
            call.settings.require_known_format()
            require_rewritable(repo)
            # From here on, whichever sync comes next carries it out.
            id, lines = record.new_id(), _record_lines(call, matches)
            erase_state.begin(repo, id, new_record(call, lines)[1])
            remove(call, matches, can_undo=False)
        erased = self._carry_out()
        if any(holds_secret(m) and not all(s.ciphertext for s in m.sentences) for m in matches):
            erased.out_of_reach.append(_GUESSABLE)
        return erased

    def finish(self) -> Erased | None:
        """Finishes an erase that was killed or could not reach the remote, as a sync would.

        Returns None if there is none. The index's rows of deleted lines go either way.
        """
        upkeep.purge_index(self._session)
        return self._carry_out() if erase_state.problems(self._session.repo) else None

    def remaining(self, what: str) -> list[str]:
        """The places in git that hold these very characters, such as a file that is no text."""
        return History(self._session.repo).places_with(what)

    def _carry_out(self) -> Erased:
        repo, synced = self._session.repo, self._sync()
        with self._session.call() as call:
            upkeep.apply_forgotten(call)
            beyond = list(_out_of_reach(call, synced.remote))
        state = erase_state.load_erase_state(repo)
        here = not erase_state.begun(repo) and state.applying is None
        on_remote = here and bool(synced.remote) and not state.is_owed
        return Erased(here, synced.remote, on_remote, synced.problems, beyond)


def _record_lines(call: Call, matches: Sequence[Match]) -> list[str]:
    """A device without the key must follow too. So only what it could not read is keyed."""
    forgotten, key = load_forgotten(call.session.repo.root), current_key(call.settings)
    sentences = [sentence for match in matches for sentence in match.sentences]
    notes = (place.path for match in matches if match.why == "name" for place in match.places)
    public = {name for path in notes for name in names_of_note(path)}
    keyed: set[str] = set()
    for sentence in sentences:
        (keyed if sentence.ciphertext else public).update(names_of(sentence))
    # With only an older key of the vault, this device still has to recognise them.
    key = key or next(iter(vault_keys(call.settings).values()), None)
    hashes = [forgotten.hash_of(name, None) for name in public]
    lines = {f"forget {one}" for one in (*hashes, *(forgotten.hash_of(n, key) for n in keyed))}
    own = Forgotten({"": "\n".join(lines)}, load_keys())
    for old, id in {(sentence.ciphertext, sentence.id) for sentence in sentences}:
        rest = own.taken_from(f"[sealed: {old}] [id: {id}]") if old else ""
        if (new := ENCRYPTED_SENTENCE.search(rest)) and new[1] != old:
            lines.add(record.swap_line(old, new[1]))
        elif old:
            lines.add(f"forget {forgotten.hash_of(old, None)}")
    return sorted(lines)


def _out_of_reach(call: Call, remote: str | None) -> Iterator[str]:
    yield from _ALWAYS_OUT_OF_REACH
    if remote:
        yield (
            "A hosting service's unreachable objects, caches, forks and pull requests. "
            "Ask its operator to delete them."
        )
    if others := sorted(set(call.session.repo.git.line("remote").split()) - {remote}):
        yield f"The remotes that this branch does not sync with: {', '.join(others)}."
    if (call.session.repo.common_dir / "objects" / "info" / "alternates").exists():
        yield "The repository from which this clone borrows its objects."
    if len(vault_keys(call.settings)) < len(call.settings.keys):
        yield f"What is encrypted with a key that this device lacks. {COPY_KEY_ADVICE}"
