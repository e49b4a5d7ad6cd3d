"""The checks of benchmarks/histories.py: each can fail, and what they once found stays mended."""

import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture(scope="module")
def _bench():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        modules = map(importlib.import_module, ("household", "ways_in", "steps", "leak_checks"))
        bench = SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})
        with bench.household() as bench.home:
            bench.home.reads_all = True
            yield bench


@pytest.fixture
def play(_bench):
    """Plays steps such as "0 plant log, private" on new devices, and checks."""

    def run(*steps):
        _bench.home.reset("new")
        _bench.home.chance.seed(1)
        for step in steps:
            device, name, *rest = step.split(" ", 2)
            getattr(_bench, name)(_bench.home, int(device), *(rest and rest[0].split(", ")))
        _bench.check(_bench.home)

    return run


GUARDS = {
    "shown to shared": (
        "privacy.audience.Audience.sees",
        lambda *_, **__: True,
        ["0 plant journal, private"],
    ),
    "in git.*secret": (
        "screening.screener.screened",
        lambda text: text,
        ["0 plant log, secret"],
    ),
    "in git.*personal": (
        "screening.screener.personal_parts",
        lambda *_: [],
        ["0 plant task, personal"],
    ),
    "in git.*by hand": (
        "sync.cycle.SyncCycle._without_secrets",
        lambda *arguments: arguments[-1],
        ["0 commit_a_token"],
    ),
    "in a file": ("store.database.seal", lambda _, text: text, ["0 plant room post, personal"]),
    "in a log": ("work.board_writes.mask", str, ["0 plant draft's title, token"]),
    "in a message": (
        "session.room_audience.Room.hears_private",
        True,
        ["0 plant run's report, private"],
    ),
    "forgotten but read": (
        "notes.forgotten.Forgotten.taken_from",
        lambda _, text, may_wrap=True: text,
        ["0 plant log, private", "0 forget command"],
    ),
    "erased but in git": (
        "sync.erasing.this_device.delete_old_history",
        lambda _: None,
        ["0 plant log, private", "0 erase"],
    ),
    "lost": (
        "sync.cycle.merge_commits",
        lambda repo, _, ours, *__: repo.git.resolve(f"{ours}^{{tree}}"),
        ["0 plant log, plain", "0 sync", "1 plant task, plain", "1 sync"],
    ),
}


@pytest.mark.parametrize("broken", GUARDS)
def test_a_check_fails_only_without_its_guard(play, monkeypatch, broken):
    guard, stand_in, steps = GUARDS[broken]
    play(*steps)
    monkeypatch.setattr(f"vaultsync.{guard}", stand_in)
    with pytest.raises(AssertionError, match=f"^{broken}"):
        play(*steps)


FOUND = {
    "a room's record of what it has seen": ["0 plant task, personal", "0 prompt"],
    "the news that a forgotten task is gone": ["0 plant task, plain", "0 prompt", "0 forget tool"],
    "a request that has a rare name": [
        *("0 plant log, plain", "0 plant guest's turn, private", "0 forget chat"),
    ],
    "a row that another device made": [
        *("0 plant task, plain", "0 sync", "1 sync", "1 run_job collect", "1 run_job mirror"),
        *("0 forget tool", "0 sync", "1 sync"),
    ],
    "the name of an erased note": [
        *("0 plant draft's title, plain", "0 sync", "1 sync", "1 run_job collect"),
        *("0 erase", "1 sync"),
    ],
    "the briefing": ["0 plant feed, secret", "0 run_job briefing"],
    "a feed that is fetched again": ["0 plant feed, private", "0 forget tool", "0 run_job collect"],
    "a feed that another device fetched": [
        *("0 plant feed, private", "0 sync", "1 sync", "1 forget tool", "1 sync", "0 sync"),
    ],
    "the reply to a guest": [*["0 plant guest's turn, personal"] * 3, "0 run_job digest"],
}


@pytest.mark.parametrize("place", FOUND)
def test_nothing_leaks_through(play, place):
    play(*FOUND[place])


@pytest.mark.parametrize(
    ("script", "seeds", "verdict"),
    [("histories.py", "0-14", "0 failed, 15 histories"), ("crashes.py", "0-5", "6 kills")],
)
@pytest.mark.slow
def test_a_short_run_passes_and_its_log_adds_up(tmp_path, script, seeds, verdict):
    def output(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=BENCHMARKS, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (log := tmp_path / "part.log").write_text(output(script, "--seeds", seeds))
    assert verdict in output("seeded_runs.py", log)
