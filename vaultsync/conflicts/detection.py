"""The conflicts in one file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vaultsync.conflicts import choices
from vaultsync.conflicts.choices import Choice, Kind, of_entries, rivals
from vaultsync.memory.facts.fact_cache import current_facts
from vaultsync.merge.conflict_tags import CONFLICT, is_conflict
from vaultsync.merge.note_merge import split_note
from vaultsync.merge.outline import read_outline
from vaultsync.notebook.note_view import visible_text
from vaultsync.notes.daily import digest
from vaultsync.notes.encoding import split_lines
from vaultsync.notes.fact_lines import bullet_of, split_fact
from vaultsync.privacy.audience import is_under
from vaultsync.privacy.encryption import fact_decrypter
from vaultsync.privacy.secrets import mask
from vaultsync.session.call import Call
from vaultsync.settings.config import SETTINGS_FILE
from vaultsync.work.tasks import task_log


@dataclass(frozen=True)
class Conflict:
    """`id` holds for as long as the alternatives read the same. A tag that has lost its rival has
    only one. Where a value gave way, the first is the one that stands."""

    id: str
    path: str
    line: int
    kind: Kind
    alternatives: list[str]
    can_keep_both: bool


def id_prefix(path: str) -> str:
    """So that an id which no longer holds still names its note."""
    return f"c{digest(path)}"


def conflicts_in(call: Call, path: str, text: str) -> list[tuple[Conflict, Choice]]:
    choices = sorted(_choices(call, path, text), key=lambda it: it.start)
    if choices and not call.audience.is_owner:
        choices = _public(call, path, text, choices)
    worded = [(it, tuple(_worded(call, it))) for it in choices]
    # Twins are told apart by their number too, or a second tap would settle the next one.
    twins, turns = Counter(words for _, words in worded), Counter[tuple[str, ...]]()
    found = []
    for it, words in worded:
        turns[words] += 1
        name = id_prefix(path) + digest(*words, turns[words], twins[words], size=6)
        found.append((Conflict(name, path, it.start + 1, it.kind, [*words], it.can_keep_both), it))
    return found


def _public(call: Call, path: str, text: str, choices: list[Choice]) -> list[Choice]:
    """A value's alternative is read from the frontmatter, so all of that must be public too."""
    seen = set(visible_text(call, path, text).places)
    is_front_seen = seen.issuperset(range(len(split_note(text)[0].lines)))
    return [
        it
        for it in choices
        if seen.issuperset(range(it.start, it.end))
        and (is_front_seen or it.kind in ("entry", "fact"))
    ]


def _worded(call: Call, choice: Choice) -> list[str]:
    """Of a fact its words, unless the versions differ only in the rest of the line."""
    texts = choice.alternatives
    if choice.kind == "fact":
        texts = [
            fact_decrypter(current_facts(call).keys)(it.removeprefix(bullet_of(it))) for it in texts
        ]
        words = [split_fact(it)[1] for it in texts]
        texts = words if all(words) and len(set(words)) == len(words) else texts
    return [mask(it) for it in texts]


def _choices(call: Call, path: str, text: str) -> Iterator[Choice]:
    if CONFLICT not in text:
        return
    lines, layout = split_lines(text), call.settings.layout
    if path == SETTINGS_FILE:
        comments = ((at, choices.IN_SETTINGS.match(line)) for at, line in enumerate(lines))
        yield from (choices.of_setting(lines, at, it[1]) for at, it in comments if it)
        return
    body, plain = split_note(text)[1], []
    offset, is_of_facts = len(lines) - len(body), path in layout.fact_files

    def logged(what: str) -> str:
        return task_log.format_line(call.now, what, call.session.actor)

    for unit in (it for it in read_outline(body).units if is_conflict(it.text)):
        if found := choices.GAVE_WAY.match(unit.text):
            yield choices.of_frontmatter(lines, offset, unit, found[2])
        elif is_under(path, layout.tasks) and (found := choices.OTHER_STATE.match(unit.text)):
            yield choices.of_task(lines, offset, unit, found[1], logged)
        else:
            plain.append(unit)
    for group in rivals(plain, fact_decrypter(current_facts(call).keys) if is_of_facts else str):
        choice = of_entries(lines, offset, group)
        if is_of_facts and choice.kind == "privacy" and "[sealed:" in choice.alternatives[0]:
            choice = replace(choice, kind="entry", alternatives=choice.alternatives[:1])
        is_fact = is_of_facts and choice.kind == "entry" and group[0].kind in ("item", "line")
        yield replace(choice, kind="fact") if is_fact else choice
