"""Carries the correction of a fact over to the lines of hot memory that state the old one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vaultsync.errors import VaultError
from vaultsync.language.sentences import sentence_spans
from vaultsync.language.words import terms, word_spans
from vaultsync.memory.facts.fact import Fact, digest_of
from vaultsync.memory.hot.api import HotMemory
from vaultsync.memory.hot.hot_entries import whole_entries
from vaultsync.memory.hot.hot_file import PIN_MARK, is_table_or_code
from vaultsync.memory.portrait.portrait_note import read_portrait
from vaultsync.memory.scope import EVERYWHERE, is_same_place, project_in, scope_of, without_scope
from vaultsync.notes.encrypted_text import opened_text
from vaultsync.notes.fact_lines import without_marks
from vaultsync.session.call import Call
from vaultsync.session.decrypter import Decrypter
from vaultsync.statements.canonical import canonical

# A fact about the user has no subject, where hot memory often has one.
_USER = re.compile(r"(?:the )?(?:user|owner)(?:['’]s)? ", re.I)


@dataclass(frozen=True)
class _HotLine:
    """A paragraph or item of hot memory, or a line of the portrait. If it `is_fixed`, it cannot be
    replaced by itself."""

    place: str
    words: str
    scope: str
    is_private: bool
    has_children: bool = False
    is_fixed: bool = False


def correct_hot_memory(call: Call, old: Sequence[str], new: Fact) -> list[str]:
    """Puts the new fact wherever one of the `old` ones is stated. Returns what to tell the user.

    A line that only has the old words may be about someone else, so it is named and left.
    """
    hot, changed, left = HotMemory(call.session), set[str](), list[str]()
    # From the end, since an edit moves the lines below it.
    for line in reversed(list(_lines(call))):
        is_elsewhere = not is_same_place(line.scope, new.scope) and project_in(new.scope)
        if is_elsewhere and line.scope != EVERYWHERE:
            continue
        words = line.words
        # A private fact is given from where it is, and is not copied to a more open place.
        instead = "" if new.personal or (new.private and not line.is_private) else new.text
        for said in () if is_elsewhere or line.is_fixed else old:
            words = _corrected(words, said, instead)
        try:
            if words != line.words and (words or not line.has_children):
                if words:
                    hot.replace(line.place, words, audience=call.audience.name)
                else:
                    hot.remove(line.place, audience=call.audience.name)
                how = "corrected in" if words else "removed from"
                changed.add(f"Also {how} {line.place.rpartition(':')[0]}.")
                continue
        except VaultError:
            left.append(line.place)
            continue
        if any(_has_words(line, said) for said in old) and not _has_words(line, new.text):
            left.append(line.place)
    advice = f"Hot memory may still say the old thing: see {', '.join(reversed(left))}."
    return sorted(changed) + [advice] * bool(left)


def _has_words(line: _HotLine, fact: str) -> bool:
    return set(terms(line.words)) >= set(terms(canonical(fact)))


def _lines(call: Call) -> Iterator[_HotLine]:
    decrypt = Decrypter(call.session.repo)
    for entry in whole_entries(call):
        file, unit = entry.visible.file, entry.unit
        # Between two `§` all is one entry, so a part of it cannot be replaced alone.
        is_tied = file.has_separators and len(unit.parts) > 1
        for part in entry.visible.parts(unit):
            text = PIN_MARK.sub("", without_scope(opened_text(part.sentence, decrypt)))
            yield _HotLine(
                f"{unit.path}:{part.line}",
                without_marks(text)[0],
                scope_of(unit.parts[0].text),
                is_private=part.private or file.private or file.path == call.settings.layout.user,
                has_children=part is not unit.parts[-1],
                is_fixed=is_tied or is_table_or_code(part),
            )
    for line in read_portrait(call):
        place = f"{call.settings.layout.portrait}:{line.number}"
        yield _HotLine(place, line.words, line.scope, is_private=True)


def _corrected(text: str, old: str, new: str) -> str:
    """Replaces each sentence that is the `old` fact, and each clause that is it word for word."""
    for start, end in reversed(list(sentence_spans(text))):
        sentence = text[start:end].rstrip(" .!")
        subject = user[0] if (user := _USER.match(sentence)) else ""
        if digest_of(old) in map(digest_of, (sentence, sentence.removeprefix(subject))):
            rest = text[start + len(sentence) :] if new else text[end:].lstrip()
            text = f"{text[:start]}{new.rstrip('.')}{rest}".strip()
    clause = rf"(^|[.;,:] |\band ){re.escape(old.rstrip('.'))}(?=$|[.;,](?: |$)| and )"
    # A short fact has no subject, and its clause may have another's.
    if new and len(list(word_spans(old))) > 3 and old.casefold() not in new.casefold():
        text = re.sub(clause, lambda found: found[1] + new.rstrip("."), text, flags=re.I)
    return text
