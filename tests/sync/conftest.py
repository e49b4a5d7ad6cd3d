import shutil

import pytest

from vaultsync.notes.edit import append_item
from vaultsync.privacy.audience import Audience
from vaultsync.store.files import load_settings
from vaultsync.store.lost_lines import as_lost_lines, find_losses
from vaultsync.store.repository import Repository
from vaultsync.store.setup.vault_init import initialise
from vaultsync.store.status import store_status
from vaultsync.store.writes.transaction import write
from vaultsync.sync import sync_status
from vaultsync.sync.cycle import SyncCycle
from vaultsync.sync.edit_commit import commit_edits
from vaultsync.sync.tree_merge import merge_commits

PLAN = "- dig the north bed\n- order seed potatoes\n- mend the water butt\n"


class Device:
    def __init__(self, root, git, save):
        self.root, self.repo = root, Repository(root, needs_settings=False)
        self._git, self._save = git, save

    def git(self, *args):
        return self._git(self.root, *args).removesuffix("\n")

    def save(self, files):
        self._save(self.root, files)
        return self

    def append(self, path, line):
        return self.save({path: f"{self.read(path)}{line}\n"})

    def rename(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)
        return self

    def delete(self, *paths):
        for path in paths:
            (self.root / path).unlink()
        return self

    def read(self, path):
        return (self.root / path).read_text()

    def committed(self, path):
        return self._git(self.root, "show", f"HEAD:{path}")

    def tracked(self):
        return set(self.git("ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0")[:-1])

    def head(self):
        return self.git("rev-parse", "HEAD")

    def subject(self):
        return self.git("log", "-1", "--format=%s")

    def commit(self, **options):
        return commit_edits(self.repo, load_settings(self.root), actor="tester", **options)

    def try_sync(self, **options):
        return SyncCycle(self.repo, load_settings(self.root), actor="tester", **options).run()

    def sync(self, **options):
        result = self.try_sync(**options)
        assert result.ok, result.problems
        return result

    def write(self, path, item):
        """Adds a list item through the write path."""
        settings = load_settings(self.root)
        edits = {path: lambda text: append_item(text, f"- {item}", None)}
        owner = Audience.named("owner", settings)
        return write(self.repo, settings, edits, "edit", actor="tester", audience=owner)

    def problems(self, audience="owner"):
        settings = load_settings(self.root)
        reader = Audience.named(audience, settings)
        problems = store_status.problems(self.repo, reader)
        return problems + sync_status.problems(self.repo, settings, reader)

    def lost_lines(self):
        return [line.text for line in as_lost_lines(find_losses(self.repo))]

    def hook(self, name, script):
        file = self.root / ".git" / "hooks" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
        return file


@pytest.fixture(scope="session")
def _template(tmp_path_factory, git, save):
    folder = tmp_path_factory.mktemp("devices")
    first = Device(initialise(folder / "laptop").root, git, save)
    first.append("vaultsync.yaml", "model: none").save({"Work/Plan.md": PLAN})
    git(folder, "init", "-q", "--bare", "--template=", "remote")
    first.git("remote", "add", "origin", "../remote")
    first.sync()
    git(folder, "clone", "-q", "--template=", "remote", "phone")
    git(initialise(folder / "phone").root, "remote", "set-url", "origin", "../remote")
    for hooks in folder.glob("*/.git/hooks"):
        shutil.rmtree(hooks)
    return folder


@pytest.fixture
def remote(_template, tmp_path):
    shutil.copytree(_template / "remote", tmp_path / "remote")
    return tmp_path / "remote"


@pytest.fixture
def device(git, save):
    return lambda root: Device(root, git, save)


@pytest.fixture
def laptop(_template, remote, device):
    return device(shutil.copytree(_template / "laptop", remote.with_name("laptop")))


@pytest.fixture
def phone(_template, remote, device):
    return device(shutil.copytree(_template / "phone", remote.with_name("phone")))


@pytest.fixture
def converge(laptop, phone):
    """Syncs what both have saved, and checks that either side merges it to the same tree."""

    def run():
        laptop.sync()
        phone.sync()
        laptop.sync()
        assert laptop.head() == phone.head()
        assert laptop.git("status", "--porcelain") == phone.git("status", "--porcelain") == ""
        tree, *parents = phone.git("log", "-1", "--format=%T %P").split()
        assert merge_commits(phone.repo, load_settings(phone.root), *parents[::-1]) == tree

    return run
