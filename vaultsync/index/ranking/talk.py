"""Dialogue: what is said around a row, and what its own wording gives away."""

from dataclasses import dataclass

import numpy as np

from vaultsync.index.query import Query
from vaultsync.index.view import View
from vaultsync.language.english import ASKS_NAME, ASKS_NUMBER

REACH = 2
BEFORE, OWN, AFTER = REACH - 1, REACH, REACH + 1


@dataclass(frozen=True)
class Windows:
    """The rows around each candidate. Where `is_talk` is false, the candidate stands in."""

    rows: np.ndarray
    is_talk: np.ndarray


def windows(view: View, rows: np.ndarray, reach: int = REACH) -> Windows:
    """Outside of dialogue, the lines of a log have nothing to do with their neighbours."""
    window = np.clip(rows[:, None] + np.arange(-reach, reach + 1), 0, len(view.visible) - 1)
    talk = view.dialogue[window] & view.dialogue[rows, None] & (window != rows[:, None])
    talk &= view["heading"][window] == view["heading"][rows, None]
    talk[:, reach] = True
    return Windows(np.where(talk, window, rows[:, None]), talk)


def with_replies(view: View, rows: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    near = np.unique(windows(view, rows).rows[:, BEFORE:])
    kept: np.ndarray = near[allowed[near]]
    return kept


def manner(view: View, query: Query, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Signals of what kind of thing a speaker says, and whether that kind was asked for."""
    is_speech = view.dialogue[rows]
    tells_name = view["says_name"][rows] & bool(ASKS_NAME.search(query.text))
    tells_number = view["says_number"][rows] & bool(ASKS_NUMBER.search(query.text))
    return {
        "speech": is_speech,
        "asks": is_speech & view["asks"][rows],
        "tells_when": is_speech & view["tells_time"][rows] & query.asks_time,
        "tells_what": is_speech & (tells_name | tells_number),
        "tells_of_self": is_speech & view["says_i"][rows],
        "says_much": is_speech * (np.log1p(view["length"][rows].clip(max=30)) - 3),
    }
