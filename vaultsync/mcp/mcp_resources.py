"""The MCP resources, which a host can show a model without a tool call: hot memory and skills.

They are found without the index, since hosts list them as they start.
"""

from contextlib import suppress
from urllib.parse import quote, unquote

from mcp import types

from vaultsync.errors import MissingError, VaultError
from vaultsync.language.wording import shorten
from vaultsync.notebook.api import NoteText
from vaultsync.notes.encoding import one_line
from vaultsync.notes.parse import parse_note
from vaultsync.tools.replies import text_page
from vaultsync.tools.tool_types import Caller

_HOT, _SKILLS = "vault://hot", "vault://skills/"
MARKDOWN = "text/markdown"
_DESCRIPTION_CHARACTERS = 300


def list_resources(caller: Caller) -> list[types.Resource]:
    about = "Standing preferences, who the owner is, and work in progress."
    resources = [_resource(_HOT, "Hot memory", about)]
    folder = caller.vault.root / caller.vault.settings.layout.skills
    for file in sorted(folder.glob("*/**/SKILL.md")):
        name = file.parent.relative_to(folder).as_posix()
        # A skill that is private or unreadable is left out. `status` reports an unreadable one.
        with suppress(VaultError):
            note = _skill(caller, name)
            texts = parse_note(note.path, note.text).frontmatter.texts("description")
            about = shorten(one_line(" ".join(texts)), _DESCRIPTION_CHARACTERS)
            resources.append(_resource(_SKILLS + quote(name), name, about))
    return resources


def read_resource(caller: Caller, uri: str) -> str:
    if uri == _HOT:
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


def _resource(uri: str, name: str, description: str) -> types.Resource:
    return types.Resource(uri=uri, name=name, description=description, mime_type=MARKDOWN)


def _skill(caller: Caller, name: str) -> NoteText:
    path = f"{caller.vault.settings.layout.skills}/{name}/SKILL.md"
    return caller.vault.notes.read(path, audience=caller.audience)


def _first_page(note: NoteText) -> str:
    if (shown := text_page(note.text, 0)) == note.text:
        return shown
    return f"{shown}\n(Read on with the read_note tool: path {note.path}, offset {len(shown)}.)\n"
