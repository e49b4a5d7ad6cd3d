import pytest

from tests.assistants.loopback_model import Model
from tests.assistants.programs import Claude


@pytest.fixture
def claude(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with Model() as model:
        yield Claude(model, tmp_path)
