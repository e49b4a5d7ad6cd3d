import json
import sys

import pytest

_RECORDER = (
    "import json, os, sys; "
    "print(json.dumps([os.environ['VAULTSYNC_WAKE_ROOM'], sys.stdin.read().strip()]), "
    "file=open('woken', 'a'))"
)


@pytest.fixture
def vault(vault_of, on_thursday):
    files = {
        "Areas/Home.md": "---\nroom: home\nstands: The boiler is serviced\n---\n",
        "Areas/Money.md": "# Money\n",
        "Areas/Health.md": "---\nprivate: true\nstands: Biopsy booked\n---\n",
        "Projects/Refit.md": '---\nareas: ["[[Areas/Home]]", Money]\nroom: kitchen\n---\n',
        "Rooms/kitchen.md": "---\ntype: room\n---\n",
        "Rooms/family.md": "---\ntype: room\naudience: shared\n---\n",
    }
    return vault_of(files, "model: none\ntimezone: UTC")


@pytest.fixture
def woken(tmp_path, monkeypatch, save):
    """Gives each room and text that a real command was woken with. Links open SilverBullet."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    folder = tmp_path / "config/vaultsync"
    command = json.dumps([sys.executable, "-S", "-c", _RECORDER])
    links = "links:\n  open: silverbullet\n  url: https://notes.example.org\n"
    save(
        folder, {"config.yaml": f"{links}wake:\n  default:\n    command: {command}\n", "woken": ""}
    )
    return lambda: [tuple(json.loads(line)) for line in (folder / "woken").read_text().splitlines()]


@pytest.fixture
def read(vault):
    return lambda path: (vault.root / path).read_text()


@pytest.fixture
def retype(vault):
    """Changes a note as an editor would."""

    def run(path, old, new):
        data = (vault.root / path).read_bytes()
        assert old.encode() in data
        (vault.root / path).write_bytes(data.replace(old.encode(), new.encode(), 1))

    return run


@pytest.fixture
def head(vault, git):
    return lambda: git(vault.root, "rev-parse", "HEAD")


@pytest.fixture
def reported(vault):
    """What `status` says of one kind, as paths."""
    return lambda kind: [
        problem.path for problem in vault.status().problems if problem.kind == kind
    ]
