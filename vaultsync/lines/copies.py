"""What vaultsync has made of a sentence, and who else says it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from vaultsync.forgetting.finder import find_lines
from vaultsync.language.words import weighed_stems
from vaultsync.lines.stored_lines import StoredNote
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.memory.facts.fact_set import FactRecord
from vaultsync.notes.stored_sentences import without_sentences
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.encryption import load_keys
from vaultsync.session.call import Call
from vaultsync.store.writes.transaction import Edit


@dataclass
class Copies:
    """`digests` has the sentences that rooms' notes quote, and `others` the notes that are the
    user's to change. The portrait and the sentence's own note are in neither."""

    facts: list[FactRecord] = field(default_factory=list)
    digests: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    others: list[str] = field(default_factory=list)


def copies_of(
    call: Call, note: StoredNote, lines: range, seen: str | None, stems: Collection[str] = ()
) -> Copies:
    """Those of the sentences on these lines, or of the one that was `seen` there. With `stems`,
    only copies that have one of them count."""
    layout, facts, copies = call.settings.layout, current_facts(call).at, Copies()
    for match in find_lines(call, note.path, lines, seen):
        if not match.sure or match.why == "reply" or not has_any(match.text, stems):
            continue
        for place in match.places:
            if place.where != "note" or place.path in (note.path, layout.portrait):
                continue
            if fact := facts.get((place.path, place.line)):
                copies.facts += [fact] * (fact.state == "live" and fact not in copies.facts)
            elif is_under(place.path, layout.rooms):
                copies.digests[place.path].update(one.words for one in match.sentences)
            elif place.path not in copies.others and not is_under(place.path, layout.views):
                copies.others.append(place.path)
    return copies


def has_any(text: str, stems: Collection[str]) -> bool:
    """True for any text if there are no stems."""
    return not stems or not weighed_stems(text).keys().isdisjoint(stems)


def without_digested(copies: Copies) -> dict[str, Edit]:
    """A digest only repeats its episode, so it loses what no longer holds as it stands there."""
    return {path: partial(_without_words, words) for path, words in copies.digests.items()}


def _without_words(words: set[str], text: str) -> str:
    return without_sentences(text, load_keys(), lambda one: one.words in words, set())
