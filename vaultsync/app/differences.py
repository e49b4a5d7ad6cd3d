"""Shows the versions of a conflict as plain text, with the words that differ marked."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

from markupsafe import Markup

from vaultsync.notes.blocks import without_markers
from vaultsync.notes.inert import display_text

_TOKEN = re.compile(r"\w+(?:[:.,'’]\w+)*|\s+|.")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3}|==|~~|`)(?=\S)(.+?)(?<=\S)\1(?![\w*])")


def wordings(versions: Sequence[str]) -> list[str]:
    """They stay as they are written if their markup is all that tells them apart."""
    shown = ["\n".join(map(_plain, version.split("\n"))) for version in versions]
    return shown if len(set(shown)) == len(set(versions)) else list(versions)


def _plain(line: str) -> str:
    box = re.match(r"\W*?(\[.\] )", line)
    words = without_markers(line).removeprefix(box[1] if box else "")
    return (box[1] if box else "") + _EMPHASIS.sub(r"\2", display_text(words))


def with_differences(versions: Sequence[str]) -> list[Markup]:
    """Marks in each version what any of the others lacks."""
    tokens = [_TOKEN.findall(text) for text in wordings(versions)]
    return [_marked(own, tokens) for own in tokens]


def _marked(own: list[str], versions: list[list[str]]) -> Markup:
    common = set(range(len(own)))
    for other in versions:
        blocks = SequenceMatcher(None, own, other).get_matching_blocks()
        common &= {at for start, _, size in blocks for at in range(start, start + size)}
    # The space between two marked words is marked with them.
    common -= {
        at for at in range(1, len(own) - 1) if own[at] == " " and not {at - 1, at + 1} & common
    }
    runs = groupby(enumerate(own), lambda token: token[0] in common)
    texts = ((is_common, "".join(token for _, token in run)) for is_common, run in runs)
    return Markup().join(
        text if is_common else Markup("<mark>{}</mark>").format(text) for is_common, text in texts
    )
