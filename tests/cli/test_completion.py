import os
import subprocess
import sys
from pathlib import Path

import pytest

PRESS_TAB = """
eval "$(vaultsync completion bash)"
COMP_WORDS=(vaultsync "$@"); COMP_CWORD=$#
_vaultsync_completion vaultsync
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    odd = "---\nid: T-90; touch x\nstate: open\n---\n# Odd\n"
    vault = lasting_vault_of({"Tasks/T-90.md": odd}, "model: none")
    vault.tasks.add("Pay the water bill")
    vault.rooms.add("kitchen")
    return vault


def offered(folder, *words):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", PRESS_TAB, "bash", *words],
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_bash_completes_commands_options_and_jobs(tmp_path):
    assert offered(tmp_path, "rec") == ["recall", "recover"]
    assert offered(tmp_path, "search", "--audience", "s") == ["shared"]
    assert offered(tmp_path, "run", "brie") == ["briefing", "brief"]


def test_bash_completes_from_the_vault(vault, tmp_path):
    assert offered(vault.root, "task", "show", "t") == ["T-90", "T-91"]
    assert offered(tmp_path, "-C", str(vault.root), "room", "catchup", "k") == ["kitchen"]


def test_outside_a_vault_nothing_is_offered(tmp_path):
    assert offered(tmp_path, "task", "show", "") == []
