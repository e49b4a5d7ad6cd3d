"""The product's main promise, through both real programs."""

from datetime import datetime, timedelta

from tests.assistants.hermes.conftest import (
    hermes,  # noqa: F401
    model,  # noqa: F401
)
from vaultsync import Vault


def test_a_remark_to_claude_code_comes_back_weeks_later_in_hermes(
    claude,
    hermes,  # noqa: F811
    model,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    # Claude Code's hooks are started with no XDG_CONFIG_HOME, and both must find the one key.
    monkeypatch.delenv("XDG_CONFIG_HOME")
    with Vault.init(tmp_path / "vault") as vault:
        vault.install_claude()
        vault.install_hermes()
    claude.say("Sort these imports. Sorry for typos, my daughter's clarinet lesson is next door.")
    claude.say("Rename the helper. I have to take my motorbike to Bruno's garage in a minute.")

    monkeypatch.setenv("VAULTSYNC_NOW", (datetime.now() + timedelta(weeks=6)).isoformat())
    hermes.terminal(session="one", text="my bike won't start, who should I call?")
    told = model.last.partition("Recalled:")[2]
    assert "User: " in told and "Bruno's garage" in told and "clarinet" not in told
    hermes.terminal(session="two", text="which instrument does my kid play again?")
    assert "clarinet" in model.last.partition("<memory-context>")[2]
    hermes.terminal(session="three", text="What is the boiling point of ethanol?")
    assert "Recalled:" not in model.last

    notes = "".join(file.read_text() for file in vault.root.rglob("*.md"))
    assert "Bruno" in notes and "clarinet" not in notes
