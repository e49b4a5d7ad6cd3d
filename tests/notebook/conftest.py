import pytest


@pytest.fixture
def vault(keyword_vault_of):
    return keyword_vault_of({})
