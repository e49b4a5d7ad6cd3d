"""What other sync tools leave behind: git-style conflict blocks and conflict copies."""

import re
from dataclasses import dataclass

from vaultsync.language.sentences import fence_after

# The tag that a merge of our own leaves instead. Its one group is the conflict's number, if any.
CONFLICT_TAG = r"#conflict(?![\w/-])(?:\((\d{1,6})\))?"

_MARKER = re.compile(r"(<{7,}+|\|{7,}+|>{7,}+)(?:[ \t].*)?|(={7,}+)[ \t]*")
_COPY = re.compile(
    r"(?:\.conflicted(?::\d+|[.-]\d{10,}|-[0-9a-f]{6,})"  # SilverBullet
    r"| \(Conflicted copy [^/]*\d{12}\)"  # Obsidian
    r"|\.sync-conflict-\d{8}-\d{6}(?:-[0-9A-Z]{7})?"  # Syncthing
    r")(?=(?:\.[^./]+)?$)"
)


@dataclass(frozen=True)
class ConflictBlock:
    """The lines of its markers, counted from 1. `base` is 0 if the common text is not shown."""

    start: int
    base: int
    middle: int
    end: int


def conflict_blocks(text: str) -> list[ConflictBlock]:
    """The complete blocks outside fenced code. Of nested blocks, the innermost."""
    if "<<<<<<<" not in text:
        return []
    blocks = []
    fence = ""
    start = base = middle = size = 0
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff")), 1):
        marker = _MARKER.fullmatch(line)
        run = (marker[1] or marker[2]) if marker else ""
        if run.startswith("<") and not fence:
            start, base, middle, size = number, 0, 0, len(run)
        elif start and run == "|" * size and not (base or middle):
            base = number
        elif start and run == "=" * size and not middle:
            middle = number
        elif middle and run == ">" * size:
            blocks.append(ConflictBlock(start, base, middle, number))
            start = base = middle = 0
        elif not (base or middle):
            # Each version may open or close the same fence, so only the first is followed.
            fence = fence_after(line, fence)
    return blocks


def conflict_markers(text: str) -> list[int]:
    """The first line of each conflict block."""
    return [block.start for block in conflict_blocks(text)]


def original_of(path: str) -> str | None:
    """The file that a SilverBullet, Obsidian or Syncthing conflict copy belongs to."""
    folder, slash, name = path.rpartition("/")
    original = name
    while (copy := _COPY.search(original)) and copy.start():
        original = original[: copy.start()] + original[copy.end() :]
    return folder + slash + original if original != name else None
