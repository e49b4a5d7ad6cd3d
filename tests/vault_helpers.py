"""What many tests do to an open vault from outside: as an editor, as git, or as a host."""

import subprocess
from itertools import count, takewhile

_SESSIONS = count()


def read(vault, path):
    return (vault.root / path).read_text()


def retype(vault, path, old, new):
    """Changes a note as an editor would."""
    data = (vault.root / path).read_bytes()
    assert old.encode() in data
    (vault.root / path).write_bytes(data.replace(old.encode(), new.encode()))


def files_with(vault, word):
    """Looks into every file, those of git and of the state folder too, and ignores case."""
    files = (file for file in vault.root.rglob("*") if file.is_file())
    return [file for file in files if word.lower().encode() in file.read_bytes().lower()]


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
    """The owner at a host's command line. With no `session`, it is a new conversation."""
    session = session or f"session {next(_SESSIONS)}"
    return {"host": "hermes", "session": session, "chat": {"platform": "cli"}, "project": project}


def lines_under(heading, block):
    lines = block.partition(f"{heading}:\n")[2].split("\n")
    return "\n".join(takewhile(lambda line: line.startswith("- "), lines))
