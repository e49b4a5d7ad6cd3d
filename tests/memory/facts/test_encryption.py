"""Personal facts and their keys."""

import base64
import hashlib
import hmac
import json
import re
import subprocess

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tests.vault_helpers import places_with
from vaultsync import Vault, VaultError
from vaultsync.memory.facts.fact import digest_of

SHORT = "Facts/short-term.md"
INES, PEANUTS, ATLAS = "Daughter is Quince", "Allergic to peanuts", "Atlas deploys from main"
TRACES = ("Quince", digest_of(INES).hex()[:7], hashlib.sha256(INES.encode()).hexdigest()[:8])


def kinds(vault):
    return [(problem.kind, problem.level) for problem in vault.status().problems]


@pytest.mark.parametrize("text", [INES, PEANUTS, "Salary is 52,000 euros", "Lives at 4 Elm Street"])
def test_these_are_personal_by_default(vault, text):
    assert vault.facts.add(text).personal
    assert places_with(vault, text) == []
    assert text in vault.recall(text).text


def test_the_format_is_as_documented(vault, tmp_path):
    fact = vault.facts.add(INES)
    [file] = (tmp_path / "config/vaultsync/keys").iterdir()
    assert (file.stat().st_mode & 0o777, str(file) in fact.notice) == (0o600, True)
    _, name, secret = vault.keys.export().split(":")
    assert name in (vault.root / "vaultsync.yaml").read_text()
    body = re.search(rf"\[sealed: v1\.{name}\.(\w+)\]", (vault.root / SHORT).read_text())[1]
    data = base64.b32decode(body.upper() + "=" * (-len(body) % 8))
    cipher = AESGCM(hmac.digest(bytes.fromhex(secret), b"seal", "sha256"))
    plain = cipher.decrypt(data[:12], data[12:], f"v1.{name}.{fact.id}".encode())
    assert (json.loads(plain), len(plain)) == ([INES, "family"], 64)


def test_a_general_fact_makes_no_key(vault):
    assert not vault.facts.add(INES, personal=False).personal
    assert vault.sync().ok
    assert vault.keys.show() == []
    assert SHORT in places_with(vault, INES)


WAYS = {
    "sync": lambda vault: vault.sync(),
    "commit": lambda vault: vault.commit(),
    "promote": lambda vault: vault.run("promote"),
    "check --fix": lambda vault: vault.check(fix=True),
    "another fact": lambda vault: vault.facts.add("The shed is green"),
    "verify": lambda vault: vault.facts.verify(vault.facts.list()[-1].id),
    "forget": lambda vault: vault.facts.forget(vault.facts.list()[-1].id),
    "correct": lambda vault: vault.facts.correct(vault.facts.list()[-1].id, "Daughter is Rita"),
    "rotate": lambda vault: vault.keys.rotate(),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_typed_one_is_encrypted_and_leaves_no_trace(vault, type_in, texts, way):
    vault.facts.add(ATLAS)
    type_in(vault, f"- {INES}\n")
    assert "Quince" in vault.recall("who is my daughter?").text
    WAYS[way](vault)
    assert places_with(vault, *TRACES) == []
    assert (INES in texts(vault)) == (way not in ("forget", "correct"))
    assert vault.sync().ok
    assert (places_with(vault, *TRACES), kinds(vault)) == ([], [])


def test_a_held_commit_keeps_no_copy_of_it(vault, type_in):
    vault.facts.add(PEANUTS)
    type_in(vault, f"- {INES} [source: Quince's school]\n")
    (vault.root / ".git/index.lock").touch()
    assert vault.facts.add(ATLAS).held
    assert places_with(vault, *TRACES) == []


def test_a_line_reworded_into_a_personal_one_is_not_reported_lost(vault):
    vault.facts.add("The piano teacher is Ms Vale")
    file = vault.root / SHORT
    file.write_text(file.read_text().replace("The piano", "My daughter Quince's piano"))
    assert vault.sync().ok
    assert (places_with(vault, *TRACES), kinds(vault)) == ([], [])


def test_one_that_was_committed_in_the_clear_is_encrypted_by_a_commit(vault, type_in, git):
    type_in(vault, f"- {INES}\n")
    git(vault.root, "add", "Facts")
    git(vault.root, "commit", "-qm", "Mine", "--no-verify")
    vault.run("promote")
    assert "Quince" not in git(vault.root, "show", f"HEAD:{SHORT}")
    assert git(vault.root, "status", "--porcelain") == ""


@pytest.mark.parametrize("path", [SHORT, "Facts/short-term.conflicted:1700000000.md"])
def test_the_hook_refuses_it(vault, save, git, path):
    Vault.init(vault.root).close()
    save(vault.root, {path: f"- {INES}\n"})
    git(vault.root, "add", "Facts")
    person = ["-c", "user.name=Sam", "-c", "user.email=sam@example.org"]
    command = ["git", *person, "-C", vault.root, "commit", "-m", "Mine"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "looks personal" in done.stderr + done.stdout) == (1, True)
    assert "Quince" not in done.stderr + done.stdout


def test_check_fix_encrypts_it(vault, type_in, cli):
    type_in(vault, f"- {INES}\n")
    assert "[personal]" in cli(vault, "check", code=1).stdout
    cli(vault, "check", "--fix")
    assert places_with(vault, *TRACES) == []


def test_the_agent_encrypts_it(vault, type_in, start_agent, until, git):
    agent = start_agent(vault.root)
    type_in(vault, f"- {INES}\n")
    until(lambda: "sealed" in git(vault.root, "log", "-p", "origin/main"))
    agent.stop()
    assert places_with(vault, *TRACES) == []
    assert "key export" in agent.log
    assert "Quince" not in agent.log


def test_a_device_without_the_key_does_all_else(laptop, phone, converge, texts):
    fact = laptop.facts.add(INES)
    converge()
    phone.facts.add(ATLAS)
    phone.run("promote")
    assert texts(phone) == [ATLAS]
    [problem] = phone.status().problems
    assert laptop.keys.show()[0].id in problem.message
    assert "key import" in problem.remedy
    for refused in (lambda: phone.facts.add(PEANUTS), lambda: phone.keys.rotate()):
        with pytest.raises(VaultError, match="key import"):
            refused()
    with pytest.raises(VaultError, match="cannot be decrypted"):
        phone.facts.verify(fact.id)
    assert "key import" in phone.observe("I am allergic to peanuts").skipped[0].reason
    exported = laptop.keys.export()
    phone.keys.load(f"my keys:\r\n {exported}\r\n")
    assert (texts(phone), kinds(phone)) == ([INES, ATLAS], [])


def test_typed_without_the_key_it_waits_in_its_file_alone(laptop, phone, converge, type_in, texts):
    laptop.facts.add(PEANUTS)
    converge()
    type_in(phone, f"- {INES}\n")
    phone.facts.add(ATLAS)
    phone.run("promote")
    laptop.facts.add("The shed is green")
    laptop.sync()
    assert not phone.sync().ok
    assert places_with(phone, *TRACES) == [SHORT]
    exported = laptop.keys.export()
    phone.keys.load(exported)
    phone.sync()
    converge()
    assert places_with(phone, *TRACES) == []
    assert sorted(texts(laptop)) == [PEANUTS, ATLAS, INES, "The shed is green"]


@pytest.mark.parametrize("both", ["make a first key", "rotate"])
def test_keys_made_offline_on_two_devices_are_all_kept(laptop, phone, converge, texts, both):
    def carry(source, target):
        exported = source.keys.export()
        target.keys.load(exported)

    laptop.facts.add(INES)
    if both == "rotate":
        converge()
        carry(laptop, phone)
        laptop.keys.rotate()
        phone.keys.rotate()
    phone.facts.add(PEANUTS)
    converge()
    assert INES in texts(laptop)
    assert PEANUTS in texts(phone)
    assert ("key", "error") in kinds(laptop)
    carry(laptop, phone)
    carry(phone, laptop)
    laptop.run("promote")
    converge()
    for device in (laptop, phone):
        assert (sorted(texts(device)), kinds(device)) == ([PEANUTS, INES], [])
    assert (phone.root / SHORT).read_text().count("[sealed: ") == 2


def test_rotation_keeps_the_old_key_for_history_and_hashes(vault, texts):
    vault.facts.add(INES)
    vault.facts.forget(vault.facts.add(PEANUTS).id)
    done = vault.keys.rotate()
    assert [(key.current, key.facts) for key in vault.keys.show()] == [(False, 0), (True, 1)]
    assert (done.facts, texts(vault), len(vault.keys.export().split())) == (1, [INES], 2)
    assert vault.observe("I am allergic to peanuts").facts == []
    assert vault.history("peanuts") == []
    assert "added" in [revision.action for revision in vault.history(INES)]


def test_after_a_lost_key_one_can_start_again(vault, tmp_path, texts):
    fact = vault.facts.add(INES)
    next((tmp_path / "config/vaultsync/keys").iterdir()).unlink()
    vault.facts.forget(fact.id)
    vault.keys.rotate()
    vault.facts.add(PEANUTS)
    assert (texts(vault), kinds(vault)) == ([PEANUTS], [])


def test_import_refuses_a_mistyped_or_foreign_key(laptop, phone, cli):
    laptop.facts.add(INES)
    exported = cli(laptop, "key", "export").stdout
    mistyped = exported.strip()[:-1] + ("0" if exported.strip()[-1] != "0" else "1")
    assert "no whole key" in cli(phone, "key", "import", input=mistyped, code=1).stderr
    assert "not one of this vault's" in cli(phone, "key", "import", input=exported, code=1).stderr
    laptop.sync()
    phone.sync()
    assert "current, 1 fact" in cli(phone, "key", "import", input=exported.encode("utf-16")).stdout


def test_a_key_is_never_made_inside_the_vault(vault, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(vault.root / "config"))
    with pytest.raises(VaultError, match="inside the vault"):
        vault.facts.add(INES)
    assert places_with(vault, "Quince", "vaultsync-key") == []


@pytest.mark.parametrize("damage", ["changed", "cut", "moved", "no id"])
def test_damaged_ciphertext_is_reported_and_kept(vault, texts, day, damage):
    fact, other = vault.facts.add(INES), vault.facts.add(PEANUTS)
    file = vault.root / SHORT
    text = file.read_text()
    own, others = re.findall(r"\[sealed: \S+\]", text)
    old, new = {
        "changed": (own, own[:40] + ("a" if own[40] != "a" else "b") + own[41:]),
        "cut": (own, own[:30] + "]"),
        "moved": (own, others),
        "no id": (f" [id: {fact.id}]", ""),
    }[damage]
    file.write_text(text.replace(old, new))
    assert [fact.id for fact in vault.facts.list()] == [other.id]
    assert any("does not decrypt" in problem.message for problem in vault.status().problems)
    for number in (200, 201):
        day(number)
        vault.run("promote")
    assert file.read_text().count("[sealed: ") == 1
