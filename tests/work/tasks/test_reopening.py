import pytest

from tests.vault_helpers import read
from vaultsync.errors import StaleError


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of({}, "model: none")


@pytest.mark.parametrize(
    "details",
    [
        {"state": "doing"},
        {"state": "waiting", "owner": "me", "action": "Pay `5\\2` to [[Tom]] #bill", "needs": "$x"},
        {"state": "waiting", "action": "Ask about my chemotherapy", "needs": "The pin #private"},
    ],
)
def test_a_task_is_as_it_was_before_it_was_closed(vault, details):
    task = vault.tasks.set(vault.tasks.add("Errand", owner="kitchen").id, **details)
    with pytest.raises(StaleError, match="not closed"):
        vault.tasks.reopen(task.id)
    for _ in range(2):
        vault.tasks.set(task.id, state="done")
        vault.tasks.set(task.id, state="archived")
        assert vault.tasks.reopen(task.id) == task
    assert "chemotherapy" not in read(vault, task.path)
