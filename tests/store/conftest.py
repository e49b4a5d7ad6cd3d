import os
import subprocess
import sys

import pytest

from vaultsync.notes.edit import append_item
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Rules, Settings
from vaultsync.store.files import load_settings
from vaultsync.store.repository import Repository
from vaultsync.store.setup.vault_init import initialise
from vaultsync.store.writes.transaction import write

WRITER = """
import os, sys
from vaultsync.privacy.audience import Audience
from vaultsync.settings.config import Rules, Settings
from vaultsync.store.repository import Repository
from vaultsync.store.writes.transaction import write

def run(edits, **options):
    repo, settings = Repository(sys.argv[1]), Settings(rules=Rules(filing="off"))
    owner = Audience.named("owner", settings)
    return write(repo, settings, edits, "log", actor="p", audience=owner, **options)

def add(line):
    return run({"Log.md": lambda text: f"{text}- {line}\\n"})
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A new vault, made long before any date that a test uses."""
    with monkeypatch.context() as patch:
        patch.setenv("VAULTSYNC_NOW", "2001-01-01T00:00Z")
        return initialise(tmp_path / "vault").root


@pytest.fixture
def repo(root):
    return Repository(root)


@pytest.fixture
def owner():
    return Audience.named("owner", Settings())


@pytest.fixture
def shared():
    return Audience.named("shared", Settings())


@pytest.fixture
def edit(repo, owner):
    """Writes anything anywhere: where a note lies and how it is dated are tested with the rules."""
    settings = Settings(rules=Rules(filing="off", dated="off"))

    def run(path, change, audience=owner):
        return write(repo, settings, {path: change}, "edit", actor="tester", audience=audience)

    return run


@pytest.fixture
def add(edit):
    """Adds a list item through the write path."""

    def run(path, item, section=None, **options):
        return edit(path, lambda text: append_item(text, f"- {item}", section), **options)

    return run


@pytest.fixture
def run(repo, owner):
    """Writes under the vault's own settings, with every rule on."""

    def transact(edits=None, audience=owner, **options):
        settings = load_settings(repo.root)
        return write(repo, settings, edits or {}, "s", actor="a", audience=audience, **options)

    return transact


@pytest.fixture
def start(root):
    """Starts a process that runs `code`, in which WRITER's `run` and `add` write to the vault."""

    def popen(code, **options):
        return subprocess.Popen([sys.executable, "-c", WRITER + code, root], text=True, **options)

    return popen


@pytest.fixture
def recovered(repo):
    """Reads the notes in the recovery folder."""
    return lambda: sorted(f.read_bytes() for f in (repo.state_dir / "recovery").rglob("*.md"))


@pytest.fixture
def commit(root, git, save):
    """Sam saves files and commits everything. Gives the commit's id."""

    def run(files, day=None):
        save(root, files)
        git(root, "add", "-A")
        git(root, "commit", "--no-verify", "-qm", "by hand", when=day and f"{day}T12:00:00Z")
        return git(root, "rev-parse", "HEAD").strip()

    return run


@pytest.fixture
def leftover_lock(root):
    def leave(name="index.lock"):
        lock = root / ".git" / name
        lock.touch()
        os.utime(lock, (0, 0))
        return lock

    return leave


@pytest.fixture
def in_merge_conflict(root, git, commit):
    commit({"Plan.md": "- dig\n"})
    git(root, "switch", "-qc", "other")
    commit({"Plan.md": "- dig deep\n"})
    git(root, "switch", "-q", "main")
    commit({"Plan.md": "- dig wide\n"})
    with pytest.raises(AssertionError):
        git(root, "merge", "other")
