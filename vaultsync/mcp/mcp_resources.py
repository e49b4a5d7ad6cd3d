"""What a host can put before a model without a call: hot memory and the skills.

They are found without the index, since hosts list them as they start.
"""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, unquote

from vaultsync.errors import MissingError, VaultError
from vaultsync.notebook.api import NoteText
from vaultsync.notes.encoding import one_line
from vaultsync.notes.parse import parse_note
from vaultsync.tools.replies import cut, text_page
from vaultsync.tools.tool_types import Caller

HOT, _SKILLS = "vault://hot", "vault://skills/"
_DESCRIPTION_CHARACTERS = 300


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    description: str


def list_resources(caller: Caller) -> list[Resource]:
    about = "Standing preferences, who the owner is, and work in progress."
    found = [Resource(HOT, "Hot memory", about)]
    folder = caller.vault.root / caller.vault.settings.layout.skills
    for file in sorted(folder.glob("*/**/SKILL.md")):
        name = file.parent.relative_to(folder).as_posix()
        # One that is hidden or cannot be read is left out. `status` tells the owner of the latter.
        with suppress(VaultError):
            note = _skill(caller, name)
            said = parse_note(note.path, note.text).frontmatter.texts("description")
            about = cut(one_line(" ".join(said)), _DESCRIPTION_CHARACTERS)
            found.append(Resource(_SKILLS + quote(name), name, about))
    return found


def read_resource(caller: Caller, uri: str) -> str:
    if uri == HOT:
        parts = []
        for path in caller.vault.settings.layout.hot:
            with suppress(MissingError):
                note = caller.vault.notes.read(path, audience=caller.audience)
                parts.append(f"<!-- {path} -->\n{_first_page(note)}")
        return "\n".join(parts)
    if uri.startswith(_SKILLS):
        with suppress(MissingError):
            return _first_page(_skill(caller, unquote(uri.removeprefix(_SKILLS))))
    raise MissingError(f"There is no resource {uri[:200]!r}. List the resources, and name one.")


def _skill(caller: Caller, name: str) -> NoteText:
    path = f"{caller.vault.settings.layout.skills}/{name}/SKILL.md"
    return caller.vault.notes.read(path, audience=caller.audience)


def _first_page(note: NoteText) -> str:
    if (shown := text_page(note.text, 0)) == note.text:
        return shown
    return f"{shown}\n(Read on with the read_note tool: path {note.path}, offset {len(shown)}.)\n"
