"""An erase from the command line, over ssh, while both devices' agents run."""

import subprocess
import sys

import pytest

from tests.servers.git_remotes import ssh_remote

PLAN = "Work/Plan.md"


def command(device, *arguments):
    line = [sys.executable, "-m", "vaultsync", "-C", device.root, *arguments]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
def test_both_agents_go_on_without_it(laptop, phone, remote, tmp_path, holding, start_agent, until):
    laptop.append(PLAN, "- the shed password is larkfield").sync()
    phone.sync()
    with ssh_remote(tmp_path, remote) as server:
        for device in (laptop, phone):
            device.git("remote", "set-url", "origin", server.url)
            device.git("config", "core.sshCommand", server.command)
        agents = [start_agent(device.root, sync_seconds=2) for device in (laptop, phone)]
        assert "shed" in command(phone, "search", "shed")
        phone.append(PLAN, "- oil the gate")

        assert "try guesses" in command(laptop, "forget", "--erase", "--yes", "larkfield")
        until(lambda: "oil the gate" in laptop.read(PLAN) and laptop.head() == phone.head())
        assert "shed" not in command(phone, "search", "shed")
        assert [agent.stop() for agent in agents] == [0, 0]
    laptop.git("-C", remote, "gc", "-q", "--prune=now")
    assert holding("Larkfield", laptop, phone, remote) == []
