import pytest

pytestmark = pytest.mark.usefixtures("llm_server")


def test_text_comes_from_arguments_or_standard_input(vault, cli, cli_json):
    assert "Journal/2031-03-20.md:7" in cli(vault, "journal", "add", "-5 degrees", "today").stdout
    written = cli_json(vault, "journal", "add", "-", "--date", "yesterday", input="One\n\nTwo\n")
    assert (vault.root / written["path"]).read_text().endswith("- 2031-03-19: One\n\n  Two\n")


def test_refusals(vault, cli):
    assert "either TEXT or --audio" in cli(vault, "journal", "add", code=2).stderr
    cli(vault, "journal", "add", "Rain", "--audio", "a.wav", code=2)
    assert "private" in cli(vault, "journal", "add", "Rain", "--audience", "shared", code=1).stderr


def test_a_recording_fails_loudly_until_it_is_transcribed(vault, cli, llm_server, tmp_path):
    (memo := tmp_path / "memo.wav").write_bytes(b"RIFF")
    failed = cli(vault, "journal", "add", "--audio", str(memo), code=1).stderr
    assert "kept as Journal/2031-03-20-" in failed and "vaultsync journal transcribe" in failed
    assert "transcription.url" in cli(vault, "journal", "transcribe", code=1).stderr
    llm_server.configure()
    llm_server.say("Slept well.")
    assert "Saved to Journal/2031-03-20.md:7" in cli(vault, "journal", "transcribe").stdout
    assert cli(vault, "journal", "transcribe").stdout == "No recording is waiting.\n"
