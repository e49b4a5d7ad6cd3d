"""Says whether an English headline is bullish, neutral or bearish, from its words alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vaultsync.feeds.finance import lexicon
from vaultsync.feeds.finance.report import Mood

_KINDS = {
    "good": lexicon.GOOD,
    "bad": lexicon.BAD,
    "up": lexicon.UP,
    "down": lexicon.DOWN,
    "ill": lexicon.ILLS,
    "burden": lexicon.BURDENS,
    "asset": lexicon.GOODS,
}
_SIGNS = {"good": 1, "bad": -1, "ill": -1, "up": 1, "down": -1}
# What follows "but" is the news. What follows the others is its background.
_WEIGHTS = {"but": 2.0, "yet": 2.0, "despite": 0.25, "although": 0.25, "though": 0.25}
_BACKGROUND = dict.fromkeys(("as", "after", "amid", "on", "while", "from", "over"), 0.5)
_JOINTS = re.compile(
    r"([,;:]|\s[-–—]\s|\b(?:and|but|yet|despite|although|though|after|amid|while|from"
    r"|(?<!not )as(?! feared| expected)|on|over)\b)"
)
_BY_PERCENT = re.compile(r"\b(up|down)(?= (?:by |over |nearly |almost )?\d)")
_NEGATION_REACH = 4
_SUBJECT_REACH = 4


@dataclass(frozen=True)
class _Term:
    kind: str
    place: int


def mood_of(headline: str) -> Mood:
    text = re.sub(r"(?<=\w)-(?=\w)", " ", headline.casefold().replace("’", "'"))
    # A question claims nothing.
    text = re.sub(r"(?:^|(?<=[.:!?] ))(?:(?![.:!] )[^?])*\?", "", text)
    parts = _JOINTS.split(_BY_PERCENT.sub(r"move \1", text))
    score, weight = 0.0, 1.0
    for joint, clause in zip(["", *parts[1::2]], parts[::2], strict=True):
        weight = weight if joint == "and" else (_WEIGHTS | _BACKGROUND).get(joint, 1.0)
        score += weight * max(-1, min(1, _score(clause)))
    return "bullish" if score > 0 else "bearish" if score < 0 else "neutral"


def _score(clause: str) -> int:
    negations = [it for it in lexicon.NEGATIONS.finditer(clause) if it["not"]]
    places = [_place(clause, it.end() - 1) for it in negations]
    for found in negations:
        clause = _blanked(clause, found)
    score = sum(
        -sign if any(0 < place - it <= _NEGATION_REACH for it in places) else sign
        for place, sign in _signs(list(_terms(clause)))
    )
    # "Fails to" is bad news even if what failed is not in the lexicon.
    return score or -any(it["not"].startswith(("fail", "struggl")) for it in negations)


def _terms(clause: str) -> Iterator[_Term]:
    for kind, pattern in _KINDS.items():
        for found in list(pattern.finditer(clause)):
            yield _Term(kind, _place(clause, found.start()))
            clause = _blanked(clause, found)


def _signs(terms: list[_Term]) -> Iterator[tuple[int, int]]:
    """A direction turns round if the nearest thing that can move is a bad one: "costs fall"."""
    things, moved = [it for it in terms if it.kind in ("ill", "burden", "asset")], set()
    for term in terms:
        sign, place = _SIGNS.get(term.kind, 0), term.place
        if term.kind in ("up", "down"):
            near = {it: (abs(it.place - place), it.kind == "asset") for it in things}
            thing = min(near, key=near.__getitem__, default=None)
            if thing and near[thing][0] <= _SUBJECT_REACH and thing.kind != "asset":
                moved.add(thing)
                sign = -sign
        if term not in moved:
            yield place, sign


def _place(clause: str, offset: int) -> int:
    return clause.count(" ", 0, offset)


def _blanked(clause: str, found: re.Match[str]) -> str:
    """Every word keeps its place."""
    return clause[: found.start()] + re.sub(r"\S", "_", found[0]) + clause[found.end() :]
