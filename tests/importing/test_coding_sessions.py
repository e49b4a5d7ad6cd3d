import pytest
import zstandard

from tests.chat.transcripts.test_transcripts import RECORDS
from tests.importing.conftest import jsonl, texts

SAID = ["Me: Fix the café map", "Assistant: Fixed."]


@pytest.mark.parametrize("folder", ["sessions/2026/03/14", "archived_sessions"])
def test_a_session_that_codex_compressed_is_read_and_counts_once(vault, save, tmp_path, folder):
    home, rollout = tmp_path / "codex", jsonl(*RECORDS["codex"]).encode()
    save(home, {f"{folder}/rollout-1.jsonl.zst": zstandard.compress(rollout)})
    assert vault.import_from(home).problems == []
    save(home, {f"{folder}/rollout-1.jsonl": rollout})
    assert (vault.import_from(home).added, texts(vault)) == (0, SAID)


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_broken_line_is_named_and_the_rest_is_imported(vault, save, tmp_path, host):
    first, *rest = RECORDS[host]
    save(tmp_path, {"session.jsonl": f'{jsonl(first).strip()}\n{{"cut\n{jsonl(*rest)}'})
    [problem] = vault.import_from(tmp_path / "session.jsonl", format=host).problems
    assert (problem.line, texts(vault)) == (2, SAID)
