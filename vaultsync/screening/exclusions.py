"""What the user keeps out of memory: by saying so, by a pause, or by a setting."""

import os
import re
from collections.abc import Iterable
from datetime import date, datetime

from vaultsync.language.sentences import Span
from vaultsync.notes.inline import without_code
from vaultsync.notes.stored_sentences import LEFT_OUT
from vaultsync.privacy.audience import path_key
from vaultsync.privacy.secrets import replace_spans
from vaultsync.settings.config import Episodes

_PRIVATE = re.compile(r"<\s*private\s*>|<\s*/\s*private\s*>", re.I)
_SIGNS = ("record", "remember", "save", "store", "memori")
_OFF_THE_RECORD = re.compile(
    r"\boff[ -]the[ -]record\b(?! (?:label|player|type|set|list)s?\b)|"
    r"\b(?:don['’]?t|do not|no need to) "
    r"(?:remember|save|store|record|memori[sz]e) (?:this|that|it|any of (?:this|that|it))"
    r"(?= *+(?:$|[.,:;!—–-]|(?:but|please|though|part|bit|one|conversation|chat|message|"
    r"session|from|for the rest|in (?:your )?memory)\b))",
    re.I | re.M,
)
# "I don't remember that" is about the speaker.
_FORGETFUL = re.compile(r"\b(?:i|we|they)(?: \w+)? (?:don['’]?t|do not) remember\b", re.I)
_FOR_THE_REST = re.compile(
    r"\b(?:rest of|remainder of|from (?:now|here|this point)|until (?:i|further)|for now|"
    r"(?:this|the|our) (?:(?:whole|entire) )?(?:conversation|chat|session|thread|talk)|"
    r"(?:everything|anything|all|what) (?:that |i say )?(?:follows|after|else|next)|"
    r"going forward|any of this|(?:go|going|stay|staying|we(?:['’]?re| are)(?: now)?) off)\b",
    re.I,
)
_BACK_ON = re.compile(
    r"(?<!not )(?<!n't )\b(?:back on[ -]the[ -]record|on[ -]the[ -]record (?:again|now))\b|"
    r"^\W*(?:ok\w*\W+)?on[ -]the[ -]record\b",
    re.I,
)
_QUOTED = re.compile(r'["“][^"“”\n]{1,200}["”]')
_SENTENCE = re.compile(r"[^.!?\n]+")


class OffTheRecord:
    """Follows the user's messages in one conversation. While it `is_off`, none is kept."""

    def __init__(self, is_off: bool = False) -> None:
        self.is_off = is_off

    def leaves_out(self, message: str) -> bool:
        """Says whether this message is off the record, and with it the replies to it."""
        # This test is quick, since every message of a long transcript is read at each turn.
        if not any(map(message.lower().__contains__, _SIGNS)):
            return self.is_off
        if not _OFF_THE_RECORD.search(message := _FORGETFUL.sub("", message)):
            self.is_off = self.is_off and not any(map(_BACK_ON.search, _SENTENCE.findall(message)))
            return self.is_off
        # Alone in a message, the words can only be meant for what follows.
        is_alone = len(_OFF_THE_RECORD.sub("", message).split()) < 2
        # A pasted text that mentions them must not switch recording off for good.
        sentences = _SENTENCE.findall(_QUOTED.sub(" ", without_code(message)))
        asks_for_more = any(map(_FOR_THE_REST.search, filter(_OFF_THE_RECORD.search, sentences)))
        self.is_off = self.is_off or is_alone or asks_for_more
        return True


def private_parts(text: str) -> list[str]:
    parts = (
        _PRIVATE.sub("", text[start:end]).strip() for start, end in _private_spans(text, False)
    )
    return [part for part in parts if part]


def without_private(text: str, must_close: bool = False) -> str:
    """Puts LEFT_OUT in the place of each `<private>` part.

    A tag that is never closed hides the rest, unless it `must_close` or is quoted as code.
    """
    return cut_out(text, _private_spans(text, must_close))


def cut_out(text: str, spans: Iterable[Span], filler: str = LEFT_OUT) -> str:
    return replace_spans(text, spans, lambda _: filler)


def _private_spans(text: str, must_close: bool) -> list[Span]:
    spans, start, depth = [], 0, 0
    for tag in _PRIVATE.finditer(text):
        if "/" not in tag[0]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            spans.append((start, tag.end()))
    if depth:
        rest = text[spans[-1][1] if spans else 0 :]
        if not must_close and _PRIVATE.search(without_code(rest)):
            spans.append((start, len(text)))
        elif ends := [tag.end() for tag in _PRIVATE.finditer(text, start) if "/" in tag[0]]:
            spans.append((start, ends[-1]))
    return spans


def is_paused(settings: Episodes, when: date) -> bool:
    """A day with no time, or a time with no zone, cannot be placed in a pause."""
    if not (isinstance(when, datetime) and when.tzinfo):
        return False
    return any(start <= when and (end is None or when < end) for start, end in settings.pauses)


def is_skipped(settings: Episodes, project: str, folder: str, chats: Iterable[str] = ()) -> bool:
    """`chats` are the names that one chat goes by."""
    skipped_chats = {path_key(chat) for chat in settings.skip_chats}
    if any(path_key(chat) in skipped_chats for chat in chats):
        return True
    for name in settings.skip_projects:
        if name.startswith(("/", "~")):
            top = os.path.realpath(os.path.expanduser(name))
            if folder and f"{os.path.realpath(folder)}/".startswith(f"{top.rstrip('/')}/"):
                return True
        elif path_key(name) == path_key(project):
            return True
    return False
