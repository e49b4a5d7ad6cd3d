"""What Hermes does not tell a provider, read from its settings and its store of sessions."""

import sqlite3
from contextlib import closing
from pathlib import Path

from agent import memory_provider
from hermes_cli.config import cfg_get, load_config
from tools.memory_tool import MemoryStore

_FIRST_OF_ITS_LINE = """
    WITH RECURSIVE line(id, depth) AS (
        SELECT ?, 0
        UNION ALL
        SELECT parent.id, depth + 1 FROM line
        JOIN sessions child ON child.id = line.id
        JOIN sessions parent ON parent.id = child.parent_session_id
        WHERE parent.end_reason = 'compression' AND depth < 1000
    ) SELECT id FROM line ORDER BY depth DESC
"""


def own_memory() -> list[str]:
    """The entries of Hermes's MEMORY.md and USER.md that a system prompt built now would hold."""
    config, store = load_config(), MemoryStore()
    store.load_from_disk()
    files = (
        ("memory_enabled", "memory", store.memory_entries),
        ("user_profile_enabled", "user", store.user_entries),
    )
    return [
        entry
        for setting, target, entries in files
        if cfg_get(config, "memory", setting)
        for entry in entries
        if entry in (store.format_for_system_prompt(target) or "")
    ]


def entries(target: str) -> list[str]:
    """What Hermes's `memory` or `user` file holds now."""
    store = MemoryStore()
    store.load_from_disk()
    return list(store.user_entries if target == "user" else store.memory_entries)


def stored_prompt(home: Path, session: str) -> str | None:
    """A resumed session goes on with this system prompt, whatever the files hold by now."""
    return _stored(home, "SELECT system_prompt FROM sessions WHERE id = ?", session)


def conversation_of(home: Path, session: str) -> str:
    """Compression may give a session a new id. The conversation keeps its first."""
    return _stored(home, _FIRST_OF_ITS_LINE, session) or session


def working_folder() -> str:
    try:
        from agent.runtime_cwd import resolve_agent_cwd

        return str(resolve_agent_cwd().absolute())
    except (ImportError, OSError):
        return ""


def skips_greetings() -> bool:
    """After 0.19, Hermes asks for no memory before a bare "hi" or "continue"."""
    return hasattr(memory_provider, "is_trivial_prompt")


def rewrites_history() -> bool:
    """The gateway drops what was recalled for earlier messages when it stamps the time on them."""
    stamps = cfg_get(load_config(), "gateway", "message_timestamps")
    return bool(stamps.get("enabled") if isinstance(stamps, dict) else stamps)


def _stored(home: Path, query: str, session: str) -> str | None:
    address = f"{(home / 'state.db').absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0.2)) as store:
            row = store.execute(query, (session,)).fetchone()
    except sqlite3.Error:
        return None
    return row[0] if row else None
