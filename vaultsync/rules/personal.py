"""A personal fact is committed only as ciphertext."""

from collections.abc import Iterator

from vaultsync.notes.conflict_markers import original_of
from vaultsync.rules.change import Change, Finding

_MESSAGE = (
    "This fact looks personal, and is not encrypted. Run `vaultsync check --fix` with the vault's "
    "key to encrypt it, or add [personal: false] to keep it in the clear."
)


def judge(change: Change) -> Iterator[Finding]:
    layout = change.settings.layout
    for path in change.notes:
        if {path, original_of(path)} & {layout.long_term, layout.short_term}:
            # The word lists are loaded only for a change that needs them: a git hook is waiting.
            from vaultsync.notes.fact_lines import read_facts

            old = {line.strip() for text in change.old_texts.values() for line in text.split("\n")}
            for fact in read_facts(path, change.notes[path]):
                is_new = not old.issuperset(map(str.strip, fact.raw.split("\n")))
                if is_new and fact.is_exposed:
                    yield Finding("personal", path, fact.line, _MESSAGE)
