import pytest


@pytest.fixture
def state(tmp_path, monkeypatch):
    """OpenClaw's folder, in a home of the test's own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".openclaw").mkdir()
    return tmp_path / ".openclaw"
