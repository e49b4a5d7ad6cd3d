"""Where a line of memory holds: everywhere, in chats but not in coding work, or in one project.

A line in a note says so with `[scope: chats]` or `[scope: project NAME]`.
"""

import re
from collections.abc import Callable

from vaultsync.errors import VaultError
from vaultsync.index.project_names import project_key, project_name
from vaultsync.notes.encoding import one_line
from vaultsync.session.call import Call

EVERYWHERE, CHATS = "everywhere", "chats"
_PROJECT = "project "
_SCOPE = rf"{EVERYWHERE}|{CHATS}|{_PROJECT}[^\[\]\n]+"
# Editors on phones type no-break spaces.
_MARK = re.compile(rf" ?(?<!\\)\[scope::? ({_SCOPE})\]".replace(" ", "[ \xa0]"))


def project_scope(project: str) -> str:
    return _PROJECT + project_name(project)


def scope_of_talk(project: str) -> str:
    """The scope of what is said in that project, or with "" in a chat."""
    return project_scope(project) if project else CHATS


def project_in(scope: str) -> str:
    return scope.removeprefix(_PROJECT) if scope.startswith(_PROJECT) else ""


def place_of(scope: str) -> str:
    """A key that is the same for the scopes of one project, and empty for any other."""
    return project_in(scope).casefold()


def is_same_place(scope: str, other: str) -> bool:
    return place_of(scope) == place_of(other)


def parse_scope(text: str) -> str:
    """Checks a scope that the user has given."""
    if not re.fullmatch(_SCOPE, scope := one_line(text)) or not project_name(
        project_in(scope) or scope
    ):
        raise VaultError(f"{scope[:60]!r} is no scope. Use everywhere, chats or project NAME.")
    return project_scope(project) if (project := project_in(scope)) else scope


def holds_here(call: Call) -> Callable[[str], bool]:
    """Tells whether a scope holds in the call's project, by any of its names, or in a chat."""
    if not call.project:
        return lambda scope: scope.casefold() in (EVERYWHERE, CHATS)
    names = call.read(lambda reader: reader.projects.names_of(call.project))
    return lambda scope: scope == EVERYWHERE or project_key(project_in(scope)) in names


def scope_of(line: str) -> str:
    mark = _MARK.search(line)
    return one_line(mark[1]) if mark else EVERYWHERE


def scope_mark(scope: str) -> str:
    """What to put at the end of a line."""
    return "" if scope == EVERYWHERE else f" [scope: {scope}]"


def with_scope_mark(sentence: str, scope: str) -> str:
    """Checks the scope. One that the sentence has already stays."""
    return sentence if _MARK.search(sentence) else sentence + scope_mark(parse_scope(scope))


def without_scope(line: str) -> str:
    return _MARK.sub("", line)
