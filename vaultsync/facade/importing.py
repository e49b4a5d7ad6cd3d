"""`vault.import_from`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from vaultsync.errors import Problem, VaultError, os_errors_explained
from vaultsync.importing import filing, sources
from vaultsync.importing.entries import Line, Wording
from vaultsync.importing.filing import Home
from vaultsync.importing.readers import BadLine, Message
from vaultsync.notes.secrets import mask
from vaultsync.session import Call
from vaultsync.store.files import text_of


@dataclass
class Imported:
    """Of the messages, `added` were new and `known` were there already; `redacted` new ones held
    a secret. `problems` are the lines and files that were left out. After a `dry_run`, this is
    what would have happened. `held` says why saved text is not committed yet."""

    dry_run: bool
    formats: list[str] = field(default_factory=list)
    added: int = 0
    known: int = 0
    redacted: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    held: Problem | None = None


def import_from(
    call: Call, source: Path, format: str | None, shared: bool, me: str, dry_run: bool
) -> Imported:
    files, done = sources.files_in(source, format), Imported(dry_run)
    state = call.session.repo.state_dir
    state.mkdir(parents=True, exist_ok=True)
    with FileLock(state / "import.lock"):
        known, new = filing.known_ids(call), defaultdict[Home, list[Line]](list)
        for file in files:
            wording = Wording(call.settings.timezone, me, known)
            for message in _messages(file, format, done, is_named=file == source):
                said = wording.of(message)
                if lines := said.lines:
                    known.update(line.id for line in lines)
                    private = not shared or message.topic == sources.ABOUT_THE_PERSON
                    stem = (
                        f"{call.settings.layout.imports}/{said.day.year}/{said.day} {message.topic}"
                    )
                    new[Home(stem, private)] += lines
                    done.added += 1
                    done.redacted += said.redacted
                else:
                    done.known += 1
        notes = filing.additions(call, new)
        done.notes = [note.path for note in notes]
        for batch in () if dry_run else filing.batches(notes):
            edits = {note.path: note.apply for note in batch}
            saved = call.write(edits, f"import: {', '.join(done.formats)}")
            done.held = saved.held or done.held
    return done


def _messages(file: Path, format: str | None, done: Imported, is_named: bool) -> Iterator[Message]:
    """In a folder, a file that cannot be read does not stop the others."""
    try:
        with os_errors_explained():
            text = text_of(str(file), file.read_bytes())
        if not text.strip():
            return
        if not (format := format or sources.format_of(file, text)):
            raise VaultError(
                f"{file} is not Hermes memory, a Claude Code transcript, or a chat log with one "
                "JSON object of role, content and time on each line. If it is, give its --format."
            )
    except VaultError as error:
        if is_named:
            raise
        done.problems.append(Problem("import", "It was left out.", str(error), str(file)))
        return
    done.formats += [format] * (format not in done.formats)
    for found in sources.read(file, text, format):
        if isinstance(found, BadLine):
            cause = f"Left out. {mask(found.cause)}"
            done.problems.append(Problem("import", cause, found.remedy, str(file), found.number))
        else:
            yield found
