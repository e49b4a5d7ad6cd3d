"""Where a line of memory holds: everywhere, in chats but not in coding work, or in one project.

A line in a note says so with `[scope: chats]` or `[scope: project NAME]`.
"""

import re

from vaultsync.errors import VaultError
from vaultsync.notes.encoding import one_line

EVERYWHERE, CHATS = "everywhere", "chats"
_PROJECT = "project "
_SCOPE = rf"{EVERYWHERE}|{CHATS}|{_PROJECT}[^\[\]\n]+"
_MARK = re.compile(rf" ?\[scope::? ({_SCOPE})\]")
_NOT_IN_A_NAME = re.compile(r"[^\w .+@&'-]+")


def project_scope(project: str) -> str:
    return _PROJECT + one_line(_NOT_IN_A_NAME.sub(" ", project))


def project_in(scope: str) -> str:
    return scope.removeprefix(_PROJECT) if scope.startswith(_PROJECT) else ""


def parse_scope(text: str) -> str:
    """Checks a scope that the user has given."""
    if not re.fullmatch(_SCOPE, scope := one_line(text)):
        raise VaultError(f"{scope[:60]!r} is no scope. Use everywhere, chats or project NAME.")
    return project_scope(project) if (project := project_in(scope)) else scope


def holds_in(scope: str, project: str) -> bool:
    """`project` is where the conversation is, or "" in a chat."""
    here = project_scope(project) if project else CHATS
    return scope.casefold() in (EVERYWHERE, here.casefold())


def scope_of(line: str) -> str:
    mark = _MARK.search(line)
    return mark[1].strip() if mark else EVERYWHERE


def scope_mark(scope: str) -> str:
    """What to put at the end of a line."""
    return "" if scope == EVERYWHERE else f" [scope: {scope}]"


def without_scope(line: str) -> str:
    return _MARK.sub("", line)
