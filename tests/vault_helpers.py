"""What many tests do to an open vault from outside: as an editor, as git, or as a host."""

import subprocess
from itertools import count, takewhile

from tests.helpers import files
from vaultsync.store.database import select
from vaultsync.store.repository import Repository

# The owner at a host's command line.
HERE = {"host": "hermes", "session": "1", "chat": {"platform": "cli"}}
_SESSIONS = count()


def read(vault, path):
    return (vault.root / path).read_text()


def retype(vault, path, old, new):
    """Changes a note as an editor would."""
    data = (vault.root / path).read_bytes()
    assert old.encode() in data
    (vault.root / path).write_bytes(data.replace(old.encode(), new.encode()))


def stored_bytes(vault):
    """Every file, those of git and of the state folder too, and git's objects unpacked."""
    command = ["git", "-C", vault.root, "cat-file", "--batch-all-objects", "--batch"]
    stored = {str(file.relative_to(vault.root)): data for file, data in files(vault.root).items()}
    return stored | {"git's objects": subprocess.check_output(command)}


def places_with(vault, *words):
    """Where any of the words is in the clear: in a name or a content, in any case, or as UTF-16."""
    wanted = [word.lower().encode() for word in words]
    lowered = {
        place: (place.encode() + data.replace(b"\0", b"")).lower()
        for place, data in stored_bytes(vault).items()
    }
    return [place for place, data in lowered.items() if any(word in data for word in wanted)]


def head(vault):
    return subprocess.check_output(["git", "-C", vault.root, "rev-parse", "HEAD"])


def is_committed(vault):
    return not subprocess.check_output(["git", "-C", vault.root, "status", "--porcelain"])


def reported(vault, kind):
    """The paths that `status` names for one kind of problem."""
    return [problem.path for problem in vault.status().problems if problem.kind == kind]


def converge(one, other):
    """Syncs two devices until they are at the same commit."""
    for device in (one, other, one):
        assert (done := device.sync()).ok, done.problems
    assert head(one) == head(other)


def origin(session=None, project=""):
    """Like `HERE`. With no `session`, it is a new conversation."""
    return HERE | {"session": session or f"session {next(_SESSIONS)}", "project": project}


def exchange(*texts):
    """The user and the assistant, in turn, as a host hands them to a compaction."""
    roles = ("user", "assistant") * len(texts)
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


def spooled(vault):
    """The speaker and the text of each message that waits for the digest."""
    query = "SELECT speaker, unseal(text) FROM spool ORDER BY rowid"
    return select(Repository(vault.root), query)


def lines_under(heading, block):
    lines = block.partition(f"{heading}:\n")[2].split("\n")
    return "\n".join(takewhile(lambda line: line.startswith("- "), lines))
