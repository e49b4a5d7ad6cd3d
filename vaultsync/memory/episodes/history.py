"""What git's history says of episodes."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from vaultsync.memory.episodes.ids import ID
from vaultsync.notes.episode_format import without_messages
from vaultsync.privacy.audience import is_under
from vaultsync.session.call import Call
from vaultsync.store.files import note_texts

LISTED = re.compile(r"^said-[\w-]+$", re.M)
"""A line of a file of deleted ids."""

_LOG = "log --full-history --ignore-missing --no-renames --no-color --no-ext-diff --no-textconv"
_PATCH = "--format= --patch --unified=0 --no-prefix"


def added_lines(call: Call, *commits: str) -> Iterator[tuple[str, str]]:
    """Each episode that one of those commits changes, with the lines that it adds."""
    layout = call.settings.layout
    log = ("-c", "core.quotePath=false", *_LOG.split(), *_PATCH.split())
    patch = call.session.repo.git.run(*log, *commits, "--", layout.episodes, layout.imports)
    added = (line for line in patch.split(b"\n") if line.startswith(b"+"))
    lines = (line.decode(errors="replace").rstrip("\r") for line in added)
    path = ""
    for is_header, group in groupby(lines, lambda line: line.startswith("+++ ")):
        if is_header:
            path = [*group][-1][4:].rstrip("\t")
        else:
            yield path, "\n".join(line[1:] for line in group)


def drop_merged_copies(call: Call, since: str) -> bool:
    """Where one device has imported a message that another kept at the same time, a merge brings
    it twice, or brings back what the other has deleted. Says whether that made a commit."""
    repo, layout = call.session.repo, call.settings.layout
    twice: set[str] = set()
    deleted: set[str] = set()
    merges = repo.git.line("rev-list", "--merges", "--parents", f"{since}..HEAD")
    for _, one, other, *_ in map(str.split, merges.splitlines()):
        added = _ids_added(call, one, other), _ids_added(call, other, one)
        if both := added[0] & added[1]:
            twice |= both
            deleted |= both - (_ids_in(call, one) & _ids_in(call, other))
    if not twice:
        return False
    edits = {}
    # The hooked copy stays, and else the first.
    notes = sorted(
        note_texts(repo.root), key=lambda note: (is_under(note[0], layout.imports), note)
    )
    for path, text in notes:
        here = twice.intersection(ID.findall(text))
        if unwanted := here & deleted:
            edits[path] = partial(without_messages, ids=unwanted)
        deleted = deleted | here
    return bool(edits and call.write(edits, "episodes: mend after a merge").commit)


def _ids_added(call: Call, commit: str, other: str) -> set[str]:
    texts = (text for _, text in added_lines(call, commit, f"^{other}"))
    return {id for text in texts for id in (*ID.findall(text), *LISTED.findall(text))}


def _ids_in(call: Call, commit: str) -> set[str]:
    search = ("grep", "--no-color", "-h", "-o", "-E", r"\[id: said-[0-9a-f-]+\]", commit)
    return set(ID.findall(call.session.repo.git.line(*search, ok=(0, 1))))
