"""The real agent, as a process of its own."""

import os
import subprocess
import sys

import pytest

from vaultsync import Vault


@pytest.fixture
def root(tmp_path, git):
    root = Vault.init(tmp_path / "vault").root
    with (root / "vaultsync.yaml").open("a") as settings:
        settings.write("model: none\n")
    git(root, "commit", "-qam", "No model")
    return root


class Agent:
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
def start(tmp_path, until, save, monkeypatch):
    agents = []
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))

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
