"""Keeps one whole answer when two devices have answered a decision or a draft.

An answer is several keys and a tick. Merged one by one, they would mix the two answers.

The daily note still keeps the "Decided" line of each device.
"""

import json
import re
from collections.abc import Mapping

from vaultsync.merge.three_way import both_changed
from vaultsync.notes.frontmatter import Frontmatter, read_frontmatter

ANSWER_KEYS = {"decision": ("state", "picked", "decided"), "draft": ("state", "comment")}
_CHECKBOX = re.compile(r"(?m)^([ \t]*+(?:[-*+]|\d{1,9}[.)])[ \t]++)\[[ xX]\](?= (.*))")


def kind_of(front: Frontmatter) -> str:
    """`decision`, `draft` or nothing."""
    types = (type.strip().lower() for type in front.texts("type"))
    return next((type for type in types if type in ANSWER_KEYS), "")


def answer_in(front: Frontmatter, kind: str) -> dict[str, str]:
    return {key: ", ".join(front.texts(key)) for key in ANSWER_KEYS[kind]}


def gist_of(answer: Mapping[str, str]) -> list[str]:
    """The same pick on two days is one answer."""
    return [value for key, value in answer.items() if key != "decided"]


def agree_on_answer(base: str, first: str, second: str) -> tuple[str, str, list[str]]:
    """The sides with the same answer, and the one that gave way, as a YAML mapping on one line.

    The answer that sorts last stays. So a draft counts as accepted only if both sides say so.
    """
    fronts = [read_frontmatter(text) for text in (base, first, second)]
    if not (kind := kind_of(fronts[0])) or any(front.error or not front.end for front in fronts):
        return first, second, []
    old, left, right = (answer_in(front, kind) for front in fronts)
    if not both_changed(old, left, right):
        return first, second, []
    if list(left.values()) > list(right.values()):
        lost, second = right, _with_answer_of(first, second, kind)
    else:
        lost, first = left, _with_answer_of(second, first, kind)
    noted = json.dumps({key: text for key, text in lost.items() if text}, ensure_ascii=False)
    return first, second, [noted] * (gist_of(left) != gist_of(right))


def _with_answer_of(winner: str, loser: str, kind: str) -> str:
    def answer_lines(text: str) -> list[int]:
        fields = (f for f in read_frontmatter(text).fields if f.key.lower() in ANSWER_KEYS[kind])
        return [at for field in fields for at in range(field.line - 1, field.end_line)]

    # The winner's lines stand on its own side too, and the merge by key keeps them once.
    lines, kept, dropped = loser.split("\n"), winner.split("\n"), answer_lines(loser)
    place = min(dropped, default=read_frontmatter(loser).end - 1)
    lines = [line for at, line in enumerate(lines) if at not in dropped]
    lines[place:place] = (kept[at] for at in answer_lines(winner))
    boxes = {box[2]: box[0] for box in _CHECKBOX.finditer(winner) if kind == "decision"}

    def as_winners(box: re.Match[str]) -> str:
        return box[1] + boxes.get(box[2], box[0])[-3:]

    return _CHECKBOX.sub(as_winners, "\n".join(lines))
