"""What a conversation decided and what it has in hand, by rules for English."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from vaultsync.language.english import ORDERS
from vaultsync.language.pasted import GAP, own_words
from vaultsync.notes.encoding import one_line
from vaultsync.privacy.credential_hints import names_credential, shows_credential
from vaultsync.privacy.secrets import MASK, mask
from vaultsync.rooms.news_subjects import cut
from vaultsync.rooms.summary import content_stems, is_withheld

_LONGEST = 240
_DECISIONS = 20
_UNDER_WAY = 4
_RECENT_MESSAGES = 12
_WHO = r"(?:we|i)(?:'ve| have)?(?: (?:just|finally|also|now|both|all))?"
_DECIDES = re.compile(
    rf"\b{_WHO} (?:decided|agreed|chose|chosen|opted|settled on|went with|picked(?! up))\b|"
    r"\b(?:let'?s|we(?:'ll| will|'re| are)|i(?:'ll| will|'m| am)) (?:(?:go|going|stick|sticking) "
    r"with|settle on)\b|\b(?:let'?s|we(?:'ll| will|'re going to)) (?:use|keep|drop|switch to)\b|"
    r"^(?:\[decision\]|(?:final )?decisions?(?: made)? —|(?:decided|agreed|going with)\b)|"
    r"\b(?:the|our|my) decision (?:is|was)\b|\bit(?: is|'s| was) (?:decided|agreed|settled)\b",
    re.I,
)
_GOES_ON = re.compile(
    r"\b(?:(?:i|we)(?:'m|'re| am| are)|still|currently|now) (?:\w+ )?(?:working on|in the middle "
    r"of|half ?way|waiting (?:on|for))\b|\bin progress\b|\bstill (?:needs?|have|has) to\b|"
    r"\b(?:i|we)(?:'m|'re| am| are) (?:still|currently|now) \w+ing\b|\bleft to do\b|"
    r"\b(?:the )?next steps? (?:is|are)\b|\bremains? to be\b|\bnot (?:done|finished) yet\b|"
    r"^(?:next|then|after that),? (?:i|we)(?:'ll| will| need| have)\b|^(?:working on|next up)\b|"
    r"^(?:next(?: steps?)?|to-? ?do|remaining|wip|still to do) —|^\[(?: |blocked)\]",
    re.I,
)
_UNSURE = re.compile(
    r"\b(?:if|unless|maybe|perhaps|might|suppose|imagine|whether|kidding|nothing)\b|\?|\|", re.I
)
# An assistant picks something at every step. That is a decision if it is shared, or has a reason.
_WEIGHED = re.compile(
    r"^(?:\[decision\]|(?:final )?decisions?|decided|agreed)|\b(?:decided|agreed|decision)\b|"
    r"\b(?:chose|chosen|opted|settled|went|picked|going|go|stick\w*)\b.*"
    r"\b(?:because|since|so that|over|instead of|rather than)\b",
    re.I,
)
_DONE = re.compile(r"\b(?:\w{2,}ed|done|wrote|written|built|made|ran|sent|set up)\b|^\[x\]", re.I)
_ALL_DONE = re.compile(
    r"^(?:all done|(?:everything|all of (?:it|that|this))\b[\w ]{0,30} (?:done|finished|complete))"
    r"\W*$",
    re.I,
)
_NOT_YET = re.compile(
    r"\b(?:not|never|yet|fail\w*|cannot|will|be|needs?|started|tried|half|partly)\b|n't|'ll", re.I
)
_FRAME = re.compile(rf"^Last asked: |^[\w -]{{1,20}} — |{_GOES_ON.pattern}(?<!ing)", re.I)
_LABEL = r"(?:final )?decisions?(?: made)?|decided|agreed|next(?: steps?)?|to-? ?do|remaining|wip|"
_LABELLED = re.compile(
    rf"(?:#+ |[-*] )?({_LABEL}still to do|(?:work )?in progress)(?::\s*(.*)|$)", re.I
)
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +(.*)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\bMrs\.)(?<!\.[a-z]\.)\s+")
_POLITE = re.compile(r"^(?:(?:ok|okay|now|next|then|please|let's|(?:can|could) you),? )+", re.I)
_GIVES_A_VALUE = re.compile(r"\d{3}|[:=]|\b(?:is|be|as)\b|\b(?:set|change|reset)\w*\b.* to\b", re.I)


@dataclass(frozen=True)
class Point:
    text: str
    by_owner: bool
    day: date | None = field(default=None, compare=False)


def decisions(messages: Sequence[Point]) -> list[Point]:
    said = _sentences([messages[at] for at in _without_narration(messages)])
    found = (it for it in said if _DECIDES.search(it.text))
    found = (it for it in found if it.by_owner or _WEIGHED.search(it.text))
    return [it for it in dict.fromkeys(found) if not _UNSURE.search(it.text)][-_DECISIONS:]


def under_way(messages: Sequence[Point]) -> list[Point]:
    """What the last messages say is open. Failing that, the work that was last asked for."""
    recent = _without_narration(messages)[-_RECENT_MESSAGES:]
    said = {it: at for at in recent for it in _sentences([messages[at]])}

    def still_open(points: list[Point]) -> list[Point]:
        return [it for it in points if not is_finished(it.text, messages[said[it] + 1 :])]

    found = [it for it in said if _GOES_ON.search(it.text) and not _UNSURE.search(it.text)]
    asked = [it for it in said if it.by_owner and _is_an_order(it.text)]
    last = [Point(f"Last asked: {it.text}", True) for it in still_open(asked[-1:])]
    return still_open(found)[-_UNDER_WAY:] or last


def is_finished(work: str, later: Sequence[Point]) -> bool:
    """Does a later sentence tell of it in the past, in mostly the same words?"""
    stems = content_stems(_FRAME.sub(" ", work)) - content_stems("still currently now")
    for line in (line for it in later for line in it.text.replace("**", "").splitlines()):
        for said in _SENTENCE_END.split(line.strip(" -*")):
            if _ALL_DONE.match(said):
                return True
            if _DONE.search(said) and not any(
                it.search(said) for it in (_NOT_YET, _UNSURE, _GOES_ON)
            ):
                same = stems.intersection(content_stems(said))
                if len(same) >= max(2, len(stems) * 2 / 3):
                    return True
    return False


def _without_narration(messages: Sequence[Point]) -> list[int]:
    """The places of all but what an assistant says between the steps of one turn."""
    following = [*(it.by_owner for it in messages[1:]), True]
    return [at for at, it in enumerate(messages) if it.by_owner or following[at]]


def _is_an_order(sentence: str) -> bool:
    first = _POLITE.sub("", sentence).partition(" ")[0].lower()
    return first in ORDERS and len(content_stems(sentence)) > 2


def _sentences(messages: Sequence[Point]) -> Iterator[Point]:
    for message in messages:
        if is_withheld(message.text):
            continue
        for line in own_words("\n".join(_relabelled(mask(message.text)))).split("\n"):
            line = item[1] if (item := _ITEM.fullmatch(line)) else line
            for sentence in _SENTENCE_END.split(line):
                is_whole = not sentence.endswith(":") and not sentence.startswith(GAP)
                if is_whole and len(content_stems(sentence)) > 1 and (safe := _safe(sentence)):
                    yield Point(cut(safe, _LONGEST), message.by_owner, message.day)


def _relabelled(text: str) -> Iterator[str]:
    """A label goes to each item under it, and loses its colon, or it would read as a speaker."""
    label = ""
    for line in text.replace("**", "").splitlines():
        if found := _LABELLED.fullmatch(line.strip()):
            label = "" if found[2] else found[1]
            yield f"{found[1]} — {found[2]}" if found[2] else ""
        elif label and (item := _ITEM.fullmatch(line.strip())):
            yield "" if item[1].lower().startswith("[x]") else f"{label} — {item[1]}"
        else:
            label = "" if line.strip() else label
            yield line


def _safe(sentence: str) -> str:
    """Masking knows a secret by its shape. One that is only named costs the whole sentence."""
    text = " ".join(MASK if shows_credential(it) else it for it in one_line(sentence).split())
    bare = text.replace(MASK, "")
    may_tell = names_credential(bare) and MASK not in text and _GIVES_A_VALUE.search(bare)
    return "" if may_tell or shows_credential(text) else text
