"""The rules that keep secrets and personal facts out of git, and the journal private."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from vaultsync.notes.conflict_markers import original_of
from vaultsync.notes.dates import split_dated
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import path_key, shared_audience
from vaultsync.privacy.secrets import NOT_A_SECRET, Secret, find_secrets
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.local_only import is_local_only

# Editors keep their plugins in the vault, and in code `password: x` is a variable.
_CODE = (".js", ".mjs", ".css", ".map")
_BY_NAME_ONLY = ("password", "key or token")
_NOT_ENCRYPTED = (
    "This fact looks personal, and is not encrypted. Run `vaultsync check --fix` with the vault's "
    "key to encrypt it, or add [personal: false] to keep it in the clear."
)
# Two texts share a run this long, or a whole sentence this long, only if one was copied.
_RUN, _SENTENCE = 8, 6
# Unspaced scripts count by the character.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_SENTENCE_END = re.compile(r"[.!?:\"“”。]+")
_NO_WORDS = re.compile(r"\w+://\S+|\[\[[^\[\]|]*\||\[\w+: [^\[\]]*\]|#\S+")
_FEW_CLUES = 40
_QUOTES_JOURNAL = (
    "This quotes the journal in a note that may be shared. "
    "Put it in other words, or tag it #private."
)
_Run = tuple[str, ...]


def secrets_rule(change: Change) -> Iterator[Finding]:
    """No token, private key or password enters git."""
    message = (
        "This looks like a secret ({}), and git would keep it for ever. "
        "Take it out, or keep it in a file listed under `local_only` in vaultsync.yaml. "
        f"If it is no secret, add {NOT_A_SECRET} to the line."
    )
    for (path, line), kind in _new_secrets(change).items():
        yield Finding("secrets", path, line, message.format(kind))


def secrets_in_file(path: str, text: str) -> list[Secret]:
    is_code = path.endswith(_CODE)
    return [x for x in find_secrets(text) if not (is_code and x.kind in _BY_NAME_ONLY)]


def _new_secrets(change: Change) -> dict[tuple[str, int], str]:
    """Returns each new secret's kind, by path and line.

    A value counts as old as often as the changed files held it, unless they were local-only.
    """
    if not any(secrets_in_file(path, text) for path, text in change.shortened.items()):
        return {}
    secrets = [
        (path, secret)
        for path, text in change.files.items()
        for secret in secrets_in_file(path, text)
    ]
    olds = [
        x for path, x in change.old_texts.items() if not is_local_only(path, x, change.settings)
    ]
    known = Counter(secret_value(text, secret) for text in olds for secret in find_secrets(text))
    old_lines = {line for text in olds for line in text.split("\n")}
    lines = {path: change.texts[path].split("\n") for path in dict(secrets)}
    added: dict[tuple[str, int], str] = {}
    # Untouched lines come first, so that it is the new copy of a value that is reported.
    for path, secret in sorted(secrets, key=lambda x: lines[x[0]][x[1].line - 1] not in old_lines):
        value = secret_value(change.texts[path], secret)
        known[value] -= 1
        if known[value] < 0:
            added.setdefault((path, secret.line), secret.kind)
    return added


def secret_value(text: str, secret: Secret) -> str:
    return "".join(text[secret.start : secret.end].split())


def personal_rule(change: Change) -> Iterator[Finding]:
    """A personal fact is committed only as ciphertext."""
    layout = change.settings.layout
    for path in change.notes:
        if {path, original_of(path)} & {layout.long_term, layout.short_term}:
            # The word lists are loaded only for a change that needs them: a git hook is waiting.
            from vaultsync.notes.fact_lines import read_facts

            for fact in read_facts(path, change.shortened[path]):
                is_new = not change.old_lines.issuperset(map(str.strip, fact.raw.split("\n")))
                if is_new and fact.is_exposed:
                    yield Finding("personal", path, fact.line, _NOT_ENCRYPTED)


def journal_rule(change: Change) -> Iterator[Finding]:
    """Text from the journal is not quoted where the shared audience can read it."""
    shared = shared_audience(change.settings)
    added = {
        (path, number): line
        for path in change.notes
        if shared.sees(path)
        for number, line in enumerate(change.shortened[path].split("\n"), 1)
        if line and line.strip() not in change.old_lines
    }
    if not added or not (journal := list(change.journal())):
        return
    runs = {place: set(_runs(line)) for place, line in added.items()}
    # A line that is reworded a little brings nothing out that was not out before.
    quoted = _runs_in(set().union(*runs.values()), journal)
    quoted -= _runs_in(
        quoted, (text for path, text in change.old_texts.items() if shared.sees(path))
    )
    for path in dict.fromkeys(path for (path, _), own in runs.items() if own & quoted):
        note = parse_note(path, change.notes[path])
        for entry in () if note.private else note.entries:
            if not entry.private and any(runs.get((path, n), set()) & quoted for n in entry.span):
                yield Finding("journal", path, entry.line, _QUOTES_JOURNAL)


def _words(text: str) -> list[str]:
    return _WORD.findall(path_key(_NO_WORDS.sub(" ", text)))


def _runs(line: str) -> Iterator[_Run]:
    line = split_dated(line.lstrip(" \t>-*+"))[1]
    words = _words(line)
    yield from (tuple(words[at : at + _RUN]) for at in range(len(words) - _RUN + 1))
    sentences = map(_words, _SENTENCE_END.split(line))
    yield from (tuple(sentence) for sentence in sentences if _SENTENCE <= len(sentence) < _RUN)


def _runs_in(runs: set[_Run], texts: Iterable[str]) -> set[_Run]:
    """Returns the runs that occur in `texts`.

    Most texts are ruled out by one word of each run, which is far quicker than splitting them.
    """
    clues, sizes = {max(run, key=len) for run in runs}, {len(run) for run in runs}
    matches: set[_Run] = set()
    for text in texts if runs else ():
        folded = path_key(text)
        if len(clues) > _FEW_CLUES or any(clue in folded for clue in clues):
            words = _words(text)
            for size in sizes:
                matches |= runs.intersection(zip(*(words[at:] for at in range(size)), strict=False))
    return matches
