"""Real kills, at points that git's own hooks and filters pick out; and disks that refuse."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

PLAN = "Work/Plan.md"
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
SYNC = """
import os, pathlib, sys
from vaultsync.store.files import load_settings
from vaultsync.store.repository import Repository
from vaultsync.sync.cycle import SyncCycle

def die_before_replacing(event, args):
    if event == "os.link" and str(args[1]).endswith(os.environ.get("DIE_AT", "\\0")):
        os.kill(os.getpid(), 9)

sys.addaudithook(die_before_replacing)
root = pathlib.Path(sys.argv[1])
print(*SyncCycle(Repository(root), load_settings(root), actor="tester").run().problems)
"""


def sync_apart(device, *prefix, env=None, **options):
    return subprocess.run(
        [*prefix, sys.executable, "-c", SYNC, device.root],
        capture_output=True,
        text=True,
        start_new_session=True,
        env=os.environ | (env or {}),
        **options,
    )


def kill_while_git_locks(device, ref):
    hook = device.hook(
        "reference-transaction", f'[ "$1" = prepared ] && grep -q {ref} && kill -9 0; exit 0'
    )
    process = sync_apart(device)
    hook.unlink()
    return process


@pytest.fixture
def half_merged(laptop, phone):
    """The phone was killed after updating Plan.md and before creating Zinc.md."""
    laptop.append(PLAN, "- buy twine").save({"Work/Zinc.md": "- galvanised\n"}).sync()
    phone.append(PLAN, "- oil the gate")
    assert sync_apart(phone, env={"DIE_AT": "Zinc.md"}).returncode == -9
    assert "twine" in phone.read(PLAN) and not (phone.root / "Work/Zinc.md").exists()


def test_a_plain_write_finishes_a_half_applied_merge(phone, half_merged):
    assert [(problem.kind, problem.level) for problem in phone.problems()] == [
        ("unfinished-sync", "warning")
    ]
    assert not (phone.root / "Work/Zinc.md").exists()
    assert phone.write(PLAN, "sweep up").commit
    assert phone.git("log", "-2", "--format=%s") == "edit\nsync: merge origin/main"
    assert phone.git("status", "--porcelain", "--ignored") == ""
    assert [phone.committed(PLAN).count(x) for x in ("twine", "gate", "sweep")] == [1, 1, 1]
    assert phone.read("Work/Zinc.md") == "- galvanised\n" and phone.problems() == []


def test_an_edit_made_after_the_crash_stands(phone, half_merged):
    edited = phone.read(PLAN).replace("buy twine", "buy wire")
    phone.save({PLAN: edited}).sync()
    assert phone.committed(PLAN) == edited


def test_a_write_is_held_while_a_merge_cannot_be_finished(phone, half_merged):
    (lock := phone.root / ".git/index.lock").unlink()
    lock.touch()
    os.utime(lock, (0, 0))
    before = phone.head()
    assert phone.write(PLAN, "sweep up").held and phone.head() == before and lock.exists()
    lock.unlink()
    phone.sync()
    assert [phone.committed(PLAN).count(x) for x in ("twine", "gate", "sweep")] == [1, 1, 1]


@pytest.mark.parametrize("ref", ["refs/heads/main", "refs/remotes/origin/main"])
def test_its_own_git_locks_are_cleared(laptop, phone, ref):
    laptop.append(PLAN, "- buy twine").sync()
    process = kill_while_git_locks(phone.append(PLAN, "- oil the gate"), ref)
    if process.returncode:
        assert (phone.root / f".git/{ref}.lock").exists()
    else:
        assert "Killed" in process.stdout
    assert phone.sync().problems == []
    assert [phone.committed(PLAN).count(x) for x in ("twine", "gate")] == [1, 1]
    assert phone.git("status", "--porcelain") == ""


@pytest.mark.parametrize("side", ["laptop", "phone"])
def test_no_room_gives_a_clear_error_and_damages_nothing(laptop, phone, side):
    laptop.append(PLAN, "- buy twine").save({"Work/Zinc.md": "- galvanised\n" * 10_000})
    device = laptop if side == "laptop" else phone
    if device is phone:
        laptop.sync()
    before = device.head(), device.read(PLAN), device.git("status", "--porcelain", "--ignored")
    process = sync_apart(
        device, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert "File too large" in process.stdout and not process.stderr
    after = device.head(), device.read(PLAN), device.git("status", "--porcelain", "--ignored")
    assert after == before
    device.sync()
    assert "Work/Zinc.md" in device.tracked() and device.problems() == []


@pytest.mark.parametrize("folder", ["Work", "."])
def test_a_read_only_vault_gives_a_clear_error_and_damages_nothing(laptop, phone, folder):
    laptop.append(PLAN, "- buy twine").append("NOW.md", "- 2026-01-31: Sowing beans").sync()
    # Without this capability, permissions bind root too.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if prefix and subprocess.run(["env", *prefix, "true"], capture_output=True).returncode:
        pytest.skip("root cannot give up its right to write here")
    before = phone.head()
    folders = [path for path in (phone.root / folder).glob("**") if path.is_dir()]
    for path in folders:
        path.chmod(0o555)
    process = sync_apart(phone, *prefix)
    for path in folders:
        path.chmod(0o755)
    assert "permissions" in process.stdout + process.stderr
    assert (phone.head(), phone.git("status", "--porcelain", "--ignored")) == (before, "")
    assert phone.sync().received == ["NOW.md", PLAN]


@pytest.mark.slow
def test_a_short_run_of_the_clones_converges():
    command = [sys.executable, BENCHMARKS / "convergence.py", "--runs", "10", "--steps", "25"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert "Every run converged" in process.stdout, process.stdout + process.stderr
