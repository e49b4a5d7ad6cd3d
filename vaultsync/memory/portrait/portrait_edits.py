"""What `vault.hot` does to a line of the portrait."""

from vaultsync.errors import VaultError
from vaultsync.gate.entry import Gate
from vaultsync.gate.personal_sentences import personal_category
from vaultsync.memory.portrait.portrait_note import Line, read_portrait
from vaultsync.memory.scope import CHATS, EVERYWHERE
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import display_text
from vaultsync.privacy.audience import path_key
from vaultsync.privacy.topics import PERSONAL, category_of
from vaultsync.session.call import Call


def find_line(call: Call, query: str) -> Line | None:
    """`query` is some of the line's words, or its place: `System/Assistant/portrait.md:7`."""
    path, wanted = call.settings.layout.portrait, path_key(one_line(query))
    lines = [
        line
        for line in read_portrait(call)
        if wanted in path_key(line.words) or wanted == path_key(f"{path}:{line.number}")
    ]
    if len(lines) > 1:
        opening = (
            f"{len(lines)} lines of the portrait match, so nothing was changed. "
            "Give more of the text, or the place as it is shown here:"
        )
        listed = (f"  {path}:{line.number}  {line.words}" for line in lines)
        raise VaultError("\n".join([opening, *listed]))
    return lines[0] if lines else None


def same_line(call: Call, new: Line) -> Line | None:
    wanted = path_key(new.words)
    return next((line for line in read_portrait(call) if path_key(line.words) == wanted), None)


def typed_line(call: Call, sentence: str, old: Line | None = None, is_pinned: bool = False) -> Line:
    """A line in the user's own wording. In the place of an encrypted one, it is encrypted too."""
    words = display_text(sentence)
    category = kind if (kind := category_of(words)) in PERSONAL else ""
    category = category or personal_category(words) * Gate(call).is_echo(words)
    if old:
        category, scope, is_pinned = category or old.category, old.scope, old.is_pinned
    else:
        scope = CHATS if category else EVERYWHERE
    return Line(words, call.now.date(), scope, category=category, is_pinned=is_pinned)
