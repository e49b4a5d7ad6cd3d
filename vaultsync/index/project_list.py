"""Which headings of the project list are projects, and what each is called."""

import re
from collections.abc import Iterator

from vaultsync.index.storage.pieces import Kind
from vaultsync.index.view import View
from vaultsync.language.words import words
from vaultsync.notes.links import readable

# A heading made of these words alone sorts projects; it is not one.
_GROUPING = frozenset(
    """project projects my our all and active current ongoing open in progress paused on hold
    waiting planned upcoming future someday maybe backlog ideas done completed finished closed
    archive archived past old inactive side work personal md""".split()
)
_ORNAMENT = re.compile(r"^(?:\d{1,2}[.)] |[^\w(\"'.])+")
_REMARK = re.compile(r" [(\[—–-]|: ")


def listed_projects(view: View, path: str) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    """The row, name and aliases of each topmost heading, under the title and any grouping."""
    rows = view.rows_in(path)
    rows = rows[view["kind"][rows] == Kind.HEADING]
    levels = view["level"][rows]
    if len(rows) > 1 and levels[0] == 1 and (levels == 1).sum() == 1:
        rows = rows[1:]
    inside = None
    for row in rows.tolist():
        level = view["level"][row]
        if inside is not None and level > inside:
            continue
        name = _ORNAMENT.sub("", readable(view.text(row)).partition(" #")[0]).strip("*_ ")
        inside = None if _GROUPING.issuperset(words(name)) else level
        if inside is not None:
            # "Shed (paused)" is the Shed.
            short = _REMARK.split(name)[0].strip("*_ ")
            yield row, name, (short,) if short != name else ()
