"""Notices that many entries are in a language that the setting `languages` lacks."""

from collections import Counter

import numpy as np

from vaultsync.errors import Problem
from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.frequency import is_english
from vaultsync.language.languages import ENGLISH, Language, likeliest, stopwords, words_in
from vaultsync.resources import SETTINGS_FILE
from vaultsync.settings.config import LANGUAGES

_SAMPLE, _READ_CHARACTERS, _SHORTEST = 300, 300, 4
_LEAST_ENTRIES, _LEAST_SHARE = 5, 0.1
# Frequencies are slow to load, so the commonest words first narrow the languages down to these.
_RIVALS = 5


def missing_languages(view: View) -> list[Problem]:
    """`languages: [en]` says that no other is wanted."""
    if view.languages == (ENGLISH,):
        return []
    is_prose = np.isin(view["kind"], [Kind.ITEM, Kind.PARAGRAPH])
    rows = np.flatnonzero(view.recallable & is_prose)
    sample = rows[:: len(rows) // _SAMPLE + 1].tolist()
    entries = [words_in(view.text(row)[:_READ_CHARACTERS]) for row in sample]
    found = _languages_of([words for words in entries if len(words) >= _SHORTEST])
    if not (missing := [code for code in found if code not in view.languages]):
        return []
    wanted = dict.fromkeys([*(code for code in view.languages if code != ENGLISH), *found, ENGLISH])
    message = f"Many notes are in a language that recall is not set up for: {', '.join(missing)}."
    remedy = (
        f"Put `languages: [{', '.join(wanted)}]` in {SETTINGS_FILE} and run `vaultsync index`, "
        "which downloads a model of 480 MB. `languages: [en]` ends this notice."
    )
    return [Problem("languages", message, remedy, level="warning")]


def _languages_of(entries: list[list[str]]) -> list[str]:
    """Returns those other than English that enough of the entries are in, the commonest first."""
    enough, found = max(_LEAST_ENTRIES, _LEAST_SHARE * len(entries)), list[str]()
    left = [own for own in entries if 4 * sum(is_english(w.lower()) for w in own) < 3 * len(own)]
    while len(left) >= enough:
        used = {word.casefold() for words in left for word in words}
        shared = Counter({code: len(used & stopwords(code)) for code in LANGUAGES})
        rivals = [code for code, count in shared.most_common(_RIVALS) if count]
        among = [Language(code) for code in (ENGLISH, *rivals)]
        codes = [_code_of(words, among) for words in left]
        best = max(rivals, key=lambda code: codes.count(code) * (code != ENGLISH), default=ENGLISH)
        if best == ENGLISH or codes.count(best) < enough:
            break
        found.append(best)
        # Some of its entries pass for those of a language that is close to it.
        left = [words for words in left if not _knows_most(Language(best), words)]
    return found


def _code_of(words: list[str], among: list[Language]) -> str:
    best = likeliest(words, among)
    return best.code if _knows_most(best, words) else ""


def _knows_most(language: Language, words: list[str]) -> bool:
    return 2 * sum(map(language.knows, words)) > len(words)
