import pytest


@pytest.fixture
def vault(vault_of, on_thursday):
    return vault_of({}, "model: none\ntimezone: UTC")
