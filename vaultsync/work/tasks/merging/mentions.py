"""Mends the links to a renumbered task, and plain mentions of its number. Pure."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote

from vaultsync.notes.generated import is_generated, is_hand_edited, with_generated_marker
from vaultsync.notes.task_format import id_of
from vaultsync.privacy.audience import path_key

Renumbered = Mapping[int, tuple[int, str]]
"""An old number to the new one, and the path that the task had."""

_MENTION = re.compile(
    r"\w{2,20}://\S+|(?<![\w+/-])(?P<folder>(?:[\w.%-]*+/)*+)T-(?P<number>\d{1,9})(?![\w+]|[-.]\d)",
    re.I | re.A,
)


def mended_line(line: str, moved: Renumbered) -> str:
    def mend(found: re.Match[str]) -> str:
        if not found["number"] or not (new := moved.get(int(found["number"]))):
            return found[0]
        # Other/T-14 is another note, but T-13/T-14 are two tasks.
        folder = path_key(unquote(found["folder"]).rstrip("/").rpartition("/")[2])
        is_own = path_key(posixpath.dirname(new[1])).endswith(folder) or not folder.strip(".")
        return found["folder"] + id_of(new[0]) if is_own else found[0]

    return _MENTION.sub(mend, re.sub(r"(?<=\d)/(?=[Tt]-\d)", "\0", line)).replace("\0", "/")


def mended_side(text: str, base: str, opposite: str, moved: Renumbered) -> tuple[str, str]:
    """A side's text with the lines mended that it added, and the base's text to go with it.

    Lines of the base that the opposite side mended earlier are mended in both, or an edit to one
    of them would clash with that.
    """
    old, others = Counter(base.split("\n")), Counter(opposite.split("\n"))
    done = {
        line for line in old if others[new := mended_line(line, moved)] > old[new] and new != line
    }
    lines = []
    for line in text.split("\n"):
        old[line] -= 1
        lines.append(mended_line(line, moved) if old[line] < 0 or line in done else line)
    base_lines = (mended_line(line, moved) if line in done else line for line in base.split("\n"))
    return _restamped(text, "\n".join(lines)), _restamped(base, "\n".join(base_lines))


def _restamped(old: str, new: str) -> str:
    return (
        with_generated_marker(new)
        if new != old and is_generated(old) and not is_hand_edited(old)
        else new
    )
