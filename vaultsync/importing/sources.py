"""Which files a path stands for, and what format each is in."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from vaultsync.errors import VaultError, suggestion
from vaultsync.importing import readers

FORMATS = ("hermes", "claude", "chat")
ABOUT_THE_PERSON = "Hermes on the user"
_HERMES_FILES = ("MEMORY.md", "USER.md")
_LINES_LOOKED_AT = 200


def files_in(source: Path, format: str | None) -> list[Path]:
    if format is not None and format not in FORMATS:
        hint = suggestion(format, FORMATS)
        raise VaultError(f"There is no format {format!r}. {hint}Use {', '.join(FORMATS)}.")
    if not source.exists():
        raise VaultError(f"{source} does not exist. Give a file or a folder to import.")
    if not source.is_dir():
        return [source]
    found: list[Path] = []
    if format in (None, "hermes"):
        is_home = (source / "memories").is_dir()
        if is_home or format or source.resolve().name == "memories":
            folder = source / "memories" if is_home else source
            found = [folder / name for name in _HERMES_FILES if (folder / name).is_file()]
    if not found and format != "hermes":
        logs = (it for it in source.rglob("*") if it.suffix.lower() in (".jsonl", ".ndjson"))
        found = sorted(it for it in logs if it.is_file())
    if not found:
        raise VaultError(
            f"{source} holds no Hermes memories and no .jsonl file. Give a Hermes home, a folder "
            "of transcripts or chat logs, or one file."
        )
    return found


def format_of(file: Path, text: str) -> str | None:
    for _, record in islice(readers.records(text), _LINES_LOOKED_AT):
        keys = {key.strip().lower() for key in record or ()}
        if {"role", "content"} <= keys or (record or {}).get("type") in ("session", "message"):
            return "chat"
        if "type" in keys and keys & {"message", "sessionid", "uuid", "leafuuid", "messageid"}:
            return "claude"
    return "hermes" if file.name in _HERMES_FILES or readers.has_separators(text) else None


def read(file: Path, text: str, format: str) -> Iterator[readers.Message | readers.BadLine]:
    if format != "hermes":
        return readers.claude_transcript(text) if format == "claude" else readers.chat_log(text)
    topic = ABOUT_THE_PERSON if "user" in file.stem.lower() else "Hermes memory"
    return readers.hermes_memories(text, datetime.fromtimestamp(file.stat().st_mtime, UTC), topic)
