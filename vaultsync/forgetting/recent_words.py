"""Recognises talk about what was just forgotten, such as the request that made an assistant call
the tool, and its confirmation. The words are kept as keyed hashes, for half an hour."""

from collections.abc import Iterable
from pathlib import Path

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.forgetting.undo_copies import state_folder
from vaultsync.gate.sentence_encryption import device_key
from vaultsync.language.words import weighed_stems
from vaultsync.session.call import Call

_KEPT_SECONDS = 1800
_SIGNS = ("forg", "eras", "delet", "remov", "wipe", "hid")
_TELLING = 0.55


def note_recent_words(call: Call, texts: Iterable[str]) -> None:
    marks = _recent(call) | _marks(call, " ".join(texts)).keys()
    write_state(_file(call), {"at": call.now.timestamp(), "marks": sorted(marks)})


def is_about_recent_forgetting(call: Call, exchange: str) -> bool:
    if not (any(map(exchange.lower().__contains__, _SIGNS)) and (recent := _recent(call))):
        return False
    weights = _marks(call, exchange)
    return sum(weights[mark] for mark in recent & weights.keys()) >= _TELLING


def drop_old_words(call: Call) -> None:
    if not _recent(call):
        _file(call).unlink(missing_ok=True)


def _recent(call: Call) -> set[str]:
    at, marks = read_state(
        _file(call), lambda x: (float(x["at"]), set(x["marks"])), (0.0, set[str]())
    )
    return marks if abs(call.now.timestamp() - at) < _KEPT_SECONDS else set()


def _marks(call: Call, text: str) -> dict[str, float]:
    key = device_key(call.session.repo)
    return {key.derived(word).hex()[:12]: weight for word, weight in weighed_stems(text).items()}


def _file(call: Call) -> Path:
    return state_folder(call.session.repo) / "recent.json"
