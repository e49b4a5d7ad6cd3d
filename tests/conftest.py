"""Every test runs with a home folder of its own, no git identity and the real clock."""

import json
import logging
import os
import subprocess
import sys
import traceback
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import vaultsync
from tests.helpers import wait_until
from vaultsync.cli.root import main
from vaultsync.settings.device import config_file

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The embedding model is made once and kept beside the checkout, never in the real home folder.
MODEL_CACHE = Path(__file__).parent.parent / ".test_cache"


def pytest_addoption(parser):
    parser.addoption(
        "--quick",
        action="store_true",
        help="skip slow and browser tests, and of those on disk run only the first in each file",
    )


def pytest_collection_modifyitems(config, items):
    """Making a vault takes time, and every test that does so asks for a temporary folder."""
    if not config.getoption("quick"):
        return
    slow = {i for i in items if i.get_closest_marker("slow") or "browser" in i.fixturenames}
    on_disk = [i for i in items if "tmp_path_factory" in i.fixturenames and i not in slow]
    first_in_file = {item.path: item for item in reversed(on_disk)}
    left_out = slow | (set(on_disk) - set(first_in_file.values()))
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(scope="session", autouse=True)
def _own_home(request):
    # As a parameter, it would make every test look to --quick like one that works on disk.
    tmp_path_factory = request.getfixturevalue("tmp_path_factory")
    with pytest.MonkeyPatch.context() as patch:
        prefixes = ("VAULTSYNC_", "XDG_", "GIT_", "TELEGRAM_", "TODOIST_", "IMAP_", "OPENCLAW_")
        for name in list(os.environ):
            if name.startswith(prefixes) and name != "GIT_SSL_CAINFO":
                patch.delenv(name)
        patch.delenv("EMAIL", raising=False)
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
            patch.delenv(name, raising=False)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_CACHE_HOME", str(MODEL_CACHE))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        # Otherwise each test of a hook would leave a process behind.
        patch.setenv("VAULTSYNC_STANDBY", "0")
        yield


@pytest.fixture(scope="session")
def git():
    """Runs git as a person called Sam would, and gives what it printed."""

    def run(root, *args, when=None):
        dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when} if when else {}
        person = ["-c", "user.name=Sam", "-c", "user.email=sam@example.org"]
        done = subprocess.run(
            ["git", *person, "-C", str(root), *args],
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=os.environ | dates,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def save():
    """Saves files under a folder as an editor would: `save(root, {"a/b.md": text_or_bytes})`."""

    def run(root, files):
        for path, content in files.items():
            file = Path(root) / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())

    return run


def _vaults(tmp_path_factory, save):
    with ExitStack() as opened:

        def adopt(files, settings="", **options):
            root = tmp_path_factory.mktemp("vault")
            save(root, {"vaultsync.yaml": f"format: 1\n{settings}", **files})
            return opened.enter_context(vaultsync.Vault.init(root, **options))

        yield adopt


@pytest.fixture
def vault_of(tmp_path_factory, save):
    """Adopts files as an open Vault: `vault_of({"a.md": "text"}, "model: none")`."""
    yield from _vaults(tmp_path_factory, save)


@pytest.fixture(scope="module")
def lasting_vault_of(tmp_path_factory, save):
    """The same, for a vault that the tests of one module share and only read."""
    yield from _vaults(tmp_path_factory, save)


@pytest.fixture
def keyword_vault_of(vault_of):
    """Like `vault_of`, with no embedding model."""
    return lambda files, settings="": vault_of(files, f"model: none\n{settings}")


@pytest.fixture
def own_config(tmp_path, monkeypatch):
    """Gives the test device settings and keys of its own."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def starter_vault(tmp_path, own_config, monkeypatch):
    """Makes the vault of a new user, which keeps episodes, and sets the clock to `now`."""
    with ExitStack() as opened:

        def make(now, more_settings=""):
            monkeypatch.setenv("VAULTSYNC_NOW", now)
            vault = opened.enter_context(vaultsync.Vault.init(tmp_path / "vault"))
            with (vault.root / "vaultsync.yaml").open("a") as settings:
                settings.write(more_settings)
            return vault

        yield make


@pytest.fixture
def on_thursday(monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-03-20T10:00")


@pytest.fixture
def at(monkeypatch):
    """Sets the clock: `at("10:05")`, on that Thursday or on another `day` of its month."""
    return lambda time, day=20: monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-{day}T{time}")


@pytest.fixture
def clone(tmp_path, git):
    """Gives a vault a remote, and a second device."""
    with ExitStack() as stack:

        def make(vault):
            git(tmp_path, "clone", "--bare", str(vault.root), "remote")
            git(vault.root, "remote", "add", "origin", str(tmp_path / "remote"))
            git(tmp_path, "clone", "remote", "clone")
            return stack.enter_context(vaultsync.Vault.init(tmp_path / "clone"))

        yield make


@pytest.fixture
def woken(tmp_path, own_config):
    """Gives the room and the text of each wake-up since it was last called."""
    (file := tmp_path / "woken").touch()
    script = '{ echo "$VAULTSYNC_WAKE_ROOM"; cat; printf "\\0"; } >> "$0"'
    config_file().parent.mkdir(parents=True)
    command = json.dumps(["sh", "-c", script, str(file)])
    config_file().write_text(f"wake:\n  default:\n    command: {command}\n")

    def take():
        records = file.read_text().split("\0")[:-1]
        file.write_text("")
        return [tuple(record.rstrip("\n").split("\n", 1)) for record in records]

    return take


@pytest.fixture(scope="session")
def until():
    return wait_until


@pytest.fixture
def traces(caplog):
    """`traces(error)` is all that the error and the log, at its loudest, would show."""
    caplog.set_level(logging.DEBUG)
    return lambda error: "".join(traceback.format_exception(error)) + caplog.text


@pytest.fixture
def cli():
    """`cli(vault, "search", "x")` runs a command; anything but the exit `code` fails the test."""

    def run(vault, *arguments, code=0, **options):
        place = ["-C", str(vault.root)] if vault else []
        done = CliRunner().invoke(main, [*place, *arguments], catch_exceptions=False, **options)
        assert done.exit_code == code, done.output
        return done

    return run


@pytest.fixture
def cli_json(cli):
    return lambda *arguments, **options: json.loads(cli(*arguments, "--json", **options).stdout)


@pytest.fixture
def hook():
    """Runs `vaultsync hook` as a host does, and gives what it printed as JSON, if anything."""

    def run(root, event, *arguments):
        data = event if isinstance(event, bytes) else json.dumps(event).encode()
        patient = () if "--deadline" in arguments else ("--deadline", "120")
        command = [sys.executable, "-m", "vaultsync", "-C", root, "hook", *arguments, *patient]
        done = subprocess.run(command, input=data, capture_output=True)
        assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
        return json.loads(done.stdout or "null")

    return run


class Agent:
    """The real agent, as a process of its own."""

    def __init__(self, root, log, env, arguments):
        self._log = log
        with log.open("w") as stream:
            command = [sys.executable, "-m", "vaultsync", "-C", str(root), "agent", *arguments]
            self.process = subprocess.Popen(command, stderr=stream, env=os.environ | env)

    @property
    def log(self):
        return self._log.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(90)


@pytest.fixture
def start_agent(tmp_path, own_config, until, save):
    agents = []

    def run(root, *arguments, env=None, **settings):
        lines = [
            f"  {key}: {value}\n" for key, value in {"settle_seconds": 0.2, **settings}.items()
        ]
        save(tmp_path, {"config/vaultsync/config.yaml": "agent:\n" + "".join(lines)})
        agents.append(agent := Agent(root, tmp_path / f"{len(agents)}.log", env or {}, arguments))
        until(lambda: "Watching" in agent.log or agent.process.poll() is not None)
        return agent

    yield run
    for agent in agents:
        agent.process.kill()
        agent.process.wait()
        assert "Traceback" not in agent.log
