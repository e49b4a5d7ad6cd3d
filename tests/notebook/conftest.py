import pytest


@pytest.fixture
def vault_with(vault_of):
    return lambda files, settings="": vault_of(files, f"model: none\n{settings}")


@pytest.fixture
def vault(vault_with):
    return vault_with({})
