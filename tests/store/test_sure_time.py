from datetime import UTC, datetime, timedelta

import pytest

from vaultsync.store.sure_time import sure_time

START = datetime(2040, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("readings", "passed", "start"),
    [
        pytest.param([2], 1, 2, id="day by day"),
        pytest.param([3650, 3650], 1, 3650, id="ahead"),
        pytest.param([3650, 2], 1, 2, id="ahead, then right"),
        pytest.param([3650, 2, 3650], 2, 3650, id="ahead twice"),
        pytest.param([-3650], -3650, 1, id="behind"),
        pytest.param([-3650, 2], 1, 2, id="behind, then right"),
        pytest.param([200, 201], 200, 201, id="off for months"),
        pytest.param([3650, 3651, 2, 3], 2, 3, id="ahead for days, then right"),
    ],
)
def test_a_reading_is_believed_once_a_later_one_agrees(repo, readings, passed, start):
    *_, last = (sure_time(repo, START + timedelta(day)) for day in (0, 1, *readings))
    assert ((last.passed - START).days, (last.start - START).days) == (passed, start)


@pytest.mark.parametrize("damaged", ["", "[]", '{"believed": 1e99, "later": 1, "behind": null}'])
def test_without_a_record_the_last_commit_is_believed(repo, root, git, damaged):
    repo.state_dir.mkdir(parents=True, exist_ok=True)
    (repo.state_dir / "clock.json").write_text(damaged)
    committed = int(git(root, "log", "-1", "--format=%ct"))
    assert sure_time(repo, START).passed.timestamp() == committed
