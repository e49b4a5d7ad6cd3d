"""Which lines count as lost after a sync."""

from datetime import timedelta

import pytest

from vaultsync import clock
from vaultsync.store.files import load_settings
from vaultsync.store.writes.transaction import recover

PLAN = "Work/Plan.md"


def test_lines_that_a_sync_tags_or_removes_are_not_lost(laptop, phone, converge):
    laptop.write(PLAN, "paint the shed green")
    laptop.write(PLAN, "sharpen the hoe")
    laptop.sync()
    phone.sync()
    text = phone.read(PLAN)
    phone.save({PLAN: text.replace("- sharpen the hoe\n", "").replace("green", "red")})
    laptop.save({PLAN: text.replace("green", "blue")})
    converge()
    assert laptop.read(PLAN).count("#conflict") == 2 and "hoe" not in laptop.read(PLAN)
    assert laptop.lost_lines() == []


def test_a_sync_does_not_hide_a_line_that_an_editor_lost(laptop, phone, converge):
    stale = laptop.read(PLAN)
    laptop.write(PLAN, "sharpen the hoe")
    laptop.save({PLAN: stale})
    phone.append(PLAN, "- buy twine")
    converge()
    assert laptop.lost_lines() == ["- sharpen the hoe"]


@pytest.fixture
def arrived(laptop, phone):
    """The laptop's note as it was before two lines came from the phone."""
    stale = laptop.read(PLAN)
    phone.append(PLAN, "- net the cherries\n- lime the brassicas").sync()
    laptop.sync()
    return stale


def test_a_stale_buffer_over_received_lines_is_reported_and_recovered(laptop, phone, arrived):
    laptop.save({PLAN: f"{arrived}- oil the shears\n"}).sync()
    phone.sync()
    phone.append(PLAN, "- turn the compost").sync()
    laptop.sync()
    (problem,) = laptop.problems()
    assert problem.message.startswith("2 lines that a sync brought are gone")
    recover(laptop.repo, load_settings(laptop.root), actor="tester")
    added = ("net the cherries", "lime the brassicas", "oil the shears", "turn the compost")
    expected = [*arrived.splitlines(), *(f"- {line}" for line in added)]
    assert sorted(laptop.read(PLAN).splitlines()) == sorted(expected)
    assert laptop.problems() == []


@pytest.mark.parametrize(
    "saves",
    [
        ["", "- oil the shears\n"],
        ["- net the cherries\n- oil the shears\n"],
        ["- net the cherries today\n- oil the shears\n"],
        ["- net the cherries\n- lime the brassicas\n- rake\n", "- oil the shears\n"],
    ],
    ids=["only deleted", "kept one", "reworded one", "deleted in a later save"],
)
def test_received_lines_that_were_deleted_on_purpose_are_not_lost(laptop, arrived, saves):
    for tail in saves:
        laptop.save({PLAN: arrived + tail})
        assert laptop.problems() == []
        laptop.sync()
    assert laptop.problems() == []


@pytest.mark.parametrize(("saved_after", "count"), [(0, 2), (2, 0)])
def test_only_a_save_within_a_day_is_stale(laptop, arrived, monkeypatch, saved_after, count):
    start = clock.now()
    monkeypatch.setenv("VAULTSYNC_NOW", (start + timedelta(days=saved_after)).isoformat())
    laptop.save({PLAN: f"{arrived}- oil the shears\n"}).sync()
    monkeypatch.setenv("VAULTSYNC_NOW", (start + timedelta(days=3)).isoformat())
    assert len(laptop.lost_lines()) == count


@pytest.mark.parametrize("kept", ["five", "six"])
def test_resolving_a_conflict_loses_no_line(laptop, phone, converge, kept):
    laptop.save({"Work/Ida.md": "- Meet Ida at four\n"}).sync()
    phone.sync()
    laptop.save({"Work/Ida.md": "- Meet Ida at five\n"})
    phone.save({"Work/Ida.md": "- Meet Ida at six\n"})
    converge()
    laptop.save({"Work/Ida.md": f"- Meet Ida at {kept}\n"}).sync()
    phone.sync()
    assert laptop.lost_lines() == phone.lost_lines() == []
