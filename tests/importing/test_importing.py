import json
import os
import re

import pytest

from tests.importing.conftest import NOON, claude_record, entries, jsonl, said
from vaultsync import Vault, VaultError
from vaultsync.notes.links import readable

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def test_every_way_of_writing_a_time(vault, log):
    times = [NOON, "2026-01-31T08:05:00-05:00", "2026-01-31 14:05", 1769864700, 1769864700.25]
    times += [1769864700000, "1769864700", "2026-01-31 13:05:00 UTC"]
    vault.import_from(
        log(*(said("Hi", time=time) for time in times), said("Late", "ai", "2026-01-31T23:30Z"))
    )
    assert entries(vault) == ["2026-01-31 14:05: Me: Hi"] * 8 + [
        "2026-02-01 00:30: Assistant: Late"
    ]


def test_only_what_is_new_is_added(vault, log, git, tmp_path):
    first = [said("ok"), said("Done", "assistant"), said("ok")]
    assert vault.import_from(log(*first)).added == 3
    git(vault.root, "mv", "Imports", "Archive")
    git(vault.root, "commit", "--no-verify", "-m", "Move")
    git(tmp_path, "clone", str(vault.root), "clone")
    with Vault.init(tmp_path / "clone") as clone:
        head = git(clone.root, "rev-parse", "HEAD")
        again = clone.import_from(log(*first, name="renamed.txt"), me="Sam")
        assert (again.added, again.known, git(clone.root, "rev-parse", "HEAD")) == (0, 3, head)
        grown = clone.import_from(log(*first, said("ok"), said("Bye")))
        assert (grown.added, grown.known) == (2, 3)
        assert entries(clone) == ["2026-01-31 14:05: Me: ok", "2026-01-31 14:05: Me: Bye"]


def test_two_devices_that_both_imported_end_with_each_line_once(vault, log, clone):
    other = clone(vault)
    vault.import_from(log(said("ok"), said("ok")))
    other.import_from(log(said("ok"), said("ok"), said("Bye")))
    for device in (vault, other, vault):
        device.sync()
    assert [entry.rpartition(" ")[2] for entry in entries(vault)] == ["ok", "ok", "Bye"]


def test_it_is_private_dialogue(vault, log):
    talk = [said("The boiler was fixed by Okafor"), said("Noted", "assistant")]
    vault.import_from(log(*talk, *[said("Thanks"), said("Welcome", "assistant")] * 3))
    hit = vault.search("boiler")[0]
    assert (hit.speaker, hit.text) == ("User", "The boiler was fixed by Okafor")
    recalled = vault.recall("who fixed the boiler?").text
    assert "Okafor" in recalled and "[id:" not in recalled
    assert vault.search("boiler", audience="shared") == []
    for unrelated in ("tell me a joke", "Me too", "my dentist's assistant moved the appointment"):
        assert vault.recall(unrelated).text == ""


def test_shared_and_private_imports_stay_apart(vault, log):
    vault.import_from(log(said("The kiln is hot"), said("The kiln was dear #private")), shared=True)
    vault.import_from(log(said("The kiln is cracked")))
    found = {hit.text for hit in vault.search("kiln", audience="shared")}
    assert len(found) == 1 and "is hot" in found.pop()


def test_secrets_are_redacted(vault, log):
    key = f"-----BEGIN PRIVATE KEY-----\n{'QUJDRA' * 9}\n-----END PRIVATE KEY-----"
    texts = [
        f"Use \x1b[32m{TOKEN}",
        f"{TOKEN} #not-a-secret",
        key,
        "password: hunter2x9!",
        "My password:",
    ]
    assert vault.import_from(log(*map(said, texts))).redacted == 4
    assert not re.search("ghp_|QUJD|hunter", "".join(entries(vault)))


def test_a_long_message_loses_no_word(vault, log):
    text = " ".join(f"w{n}[{n}]" for n in range(6000))
    vault.import_from(log(said(text), said("菜" * 9000)))
    parts = [readable(entry.partition("Me: ")[2]) for entry in entries(vault)]
    assert " ".join(parts[:-2]) == text and "".join(parts[-2:]) == "菜" * 9000
    assert vault.search("w5999")


def test_bad_lines_are_named_and_the_rest_is_imported(vault, log):
    bad = ["{oops", "", said("x", time="01/02/2026"), {"role": "user"}, said("x", time=None), "[1]"]
    done = vault.import_from(log(*bad, said("Be brief", "system"), said("Fine")))
    assert [problem.line for problem in done.problems] == [1, 3, 4, 5, 6]
    assert entries(vault) == ["2026-01-31 14:05: Me: Fine"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_as_windows_saves_it(vault, tmp_path, encoding):
    text = "\r\n".join(json.dumps(said(words), ensure_ascii=False) for words in ("café", "thé"))
    (tmp_path / "log").write_bytes(text.encode(encoding))
    vault.import_from(tmp_path / "log")
    assert entries(vault) == ["2026-01-31 14:05: Me: café", "2026-01-31 14:05: Me: thé"]


def test_a_folder_of_transcripts(vault, save, tmp_path):
    asked = claude_record("u1", "user", "Why is it red?")
    tool = claude_record("u2", "user", [{"type": "tool_result", "content": "trace"}])
    answer = claude_record("u3", "assistant", [{"type": "text", "text": "A typo."}])
    first = jsonl({"type": "summary", "leafUuid": "u3"}, asked, tool, answer, answer)
    resumed = jsonl(asked, answer, claude_record("u4", "user", "Why is it red?"), '{"type": "us')
    save(tmp_path, {"p/a.jsonl": first, "p/b.jsonl": resumed, "history.jsonl": '{"display": 1}'})
    done = vault.import_from(tmp_path)
    assert done.notes == ["Imports/2026/2026-01-31 Claude Code ab12cd34.md"]
    assert [entry[18:] for entry in entries(vault)] == [
        "Me: Why is it red?",
        "Assistant: A typo.",
        "Me: Why is it red?",
    ]
    assert [(os.path.basename(problem.path), problem.line) for problem in done.problems] == [
        ("history.jsonl", None),
        ("b.jsonl", 4),
    ]


def test_a_hermes_home(vault, save, tmp_path):
    memory = "Deploys use\nblue-green\n§\nSee § 5 of the lease"
    save(tmp_path, {"memories/MEMORY.md": memory, "memories/USER.md": "Likes oolong"})
    for file in (tmp_path / "memories").iterdir():
        os.utime(file, (1769864700, 1769864700))
    vault.import_from(tmp_path, shared=True)
    words = ["Deploys use", "See § 5 of the lease", "Likes oolong"]
    assert entries(vault) == [f"2026-01-31 14:05: Hermes Memory: {entry}" for entry in words]
    assert vault.search("lease", audience="shared") and not vault.search(
        "oolong", audience="shared"
    )
    save(tmp_path, {"copy.txt": f"New one\r\n§\r\n{memory}"})
    assert vault.import_from(tmp_path / "copy.txt").added == 1


def test_what_cannot_be_imported_says_why(vault, save, tmp_path):
    save(tmp_path, {"a.txt": "Just words", "b.bin": b"\0\0\0"})
    for name, why in [
        ("a.txt", "--format"),
        ("b.bin", "not text"),
        ("c", "not exist"),
        ("", "no .jsonl"),
    ]:
        with pytest.raises(VaultError, match=why):
            vault.import_from(tmp_path / name)
    assert vault.import_from(tmp_path / "a.txt", "hermes").added == 1


def test_a_tag_that_is_only_mentioned_is_kept(vault, log):
    texts = [
        "Why does <system-reminder> show up in my logs? Also, the kayak is in shed four.",
        "<system-reminder> is what? Hm<system-reminder>\nBe brief\n</system-reminder>",
        "Go on\n<bash-stdout>total 4\ncut short",
    ]
    vault.import_from(log(*(claude_record(f"u{n}", "user", text) for n, text in enumerate(texts))))
    kept = [readable(entry.partition("Me: ")[2]) for entry in entries(vault)]
    assert kept == [texts[0], "<system-reminder> is what? Hm", "Go on"]


def test_what_an_earlier_release_imported_stays_as_it_is_and_is_known(vault, log, save):
    old = """\
---
private: true
---
- 2026-01-31 14:05: Me: I take sertraline for depression [id: said-c49de6d8b-c8690df9]
- 2026-01-31 14:05: Me: The wifi password is sunflower [id: said-ccbdac18b-cffd1fef]
- 2026-01-31 14:05: Me: Two lines [id: said-ce3b4ea13-a1561a8a]
"""
    save(vault.root, {"Imports/2026/2026-01-31 Chat.md": old})
    texts = ["I take sertraline for depression", "The wifi password is sunflower", "Two\nlines"]
    done = vault.import_from(log(*map(said, [*texts, "New"])), me="Sam")
    assert (done.known, done.notes) == (3, ["Imports/2026/2026-01-31 Chat (2).md"])
    assert (vault.root / "Imports/2026/2026-01-31 Chat.md").read_text() == old
    assert (vault.root / done.notes[0]).read_text() == (
        "---\ntype: episode\nprivate: true\ndate: 2026-01-31\nhost: chat\nme: Sam\n---\n"
        "- 2026-01-31 14:05: Sam: New [id: said-c65bc9de9-69ac9550]\n"
    )
