"""Over real ssh and https, each failure names its cause, asks nothing and loses nothing."""

import random

import pytest

from tests.servers.git_remotes import https_remote, ssh_remote

PLAN = "Work/Plan.md"
TOKEN, NEW_TOKEN = "t0ken-of-spring", "t0ken-of-autumn"


@pytest.fixture(autouse=True)
def _nothing_is_asked(laptop, monkeypatch, tmp_path):
    askpass = laptop.hook("askpass", f"touch {tmp_path}/asked")
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(askpass))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("GIT_SSL_CAINFO", raising=False)
    yield
    assert not (tmp_path / "asked").exists()


@pytest.fixture
def ssh(laptop, remote, tmp_path):
    with ssh_remote(tmp_path, remote) as server:
        laptop.git("remote", "set-url", "origin", server.url)
        laptop.git("config", "core.sshCommand", server.command)
        yield server


@pytest.fixture
def https(laptop, remote, tmp_path):
    with https_remote(tmp_path, remote, TOKEN) as server:
        laptop.git("remote", "set-url", "origin", server.url(TOKEN))
        laptop.git("config", "http.sslCAInfo", str(server.authority))
        yield server


@pytest.fixture(autouse=True)
def _both_have_edits(laptop, phone):
    laptop.append(PLAN, "- buy twine")
    phone.append(PLAN, "- oil the gate").sync()


def fails(laptop, kind, cause, remedy):
    result = laptop.try_sync()
    [problem] = result.problems
    assert problem.kind == kind and cause in problem.message and remedy in problem.remedy
    assert not result.ok and not result.pushed and laptop.problems() == [problem]
    state = [x.read_bytes() for x in laptop.repo.state_dir.rglob("*") if x.is_file()]
    assert "t0ken" not in repr([result, state]) and "twine" in laptop.committed(PLAN)


def recovers(laptop, phone):
    assert laptop.sync().pushed and laptop.problems() == []
    phone.sync()
    assert laptop.head() == phone.head() and laptop.git("status", "--porcelain") == ""
    assert "twine" in phone.read(PLAN) and "gate" in laptop.read(PLAN)
    laptop.git("fsck", "--strict")


def test_ssh_keys_that_are_wrong_locked_unknown_or_changed(laptop, phone, ssh):
    for client, cause, remedy in [
        ({"key": "wrong"}, "accepted no ssh key", "ssh-add"),
        ({"key": "locked"}, "accepted no ssh key", "ssh-add"),
        ({"host_key": None}, "does not know the ssh host key", "fingerprint"),
        ({"host_key": "wrong"}, "has changed", "posing"),
    ]:
        ssh.set_up_client(**client)
        fails(laptop, "sign-in", cause, remedy)
    ssh.set_up_client()
    recovers(laptop, phone)


def test_an_expired_token_in_the_address(laptop, phone, https):
    https.token = NEW_TOKEN
    fails(laptop, "sign-in", "refused the token", "expired")
    laptop.git("remote", "set-url", "origin", https.url(NEW_TOKEN))
    recovers(laptop, phone)


def test_an_expired_token_in_a_credential_helper(laptop, phone, https, tmp_path):
    store = tmp_path / "tokens"
    laptop.git("remote", "set-url", "origin", https.url())
    laptop.git("config", "credential.helper", f"store --file {store}")
    store.write_text(f"{https.url(TOKEN)}\n")
    https.token = NEW_TOKEN
    fails(laptop, "sign-in", "refused the token", "expired")
    fails(laptop, "sign-in", "wants a sign-in", "expired")
    store.write_text(f"{https.url(NEW_TOKEN)}\n")
    recovers(laptop, phone)


def test_a_certificate_that_is_not_trusted(laptop, phone, https):
    laptop.git("config", "--unset", "http.sslCAInfo")
    fails(laptop, "sync", "is not trusted", "http.sslCAInfo")
    laptop.git("config", "http.sslCAInfo", str(https.authority))
    recovers(laptop, phone)


@pytest.mark.parametrize("protocol", ["ssh", "https"])
@pytest.mark.parametrize("verb", ["push", "fetch"])
def test_a_connection_that_drops_or_stalls(laptop, phone, request, monkeypatch, protocol, verb):
    relay, photo = request.getfixturevalue(protocol).relay, random.Random(0).randbytes(400_000)
    (laptop if verb == "push" else phone).save({"Work/photo.jpg": photo})
    phone.sync()
    relay.most = len(photo) // 2
    fails(laptop, "offline", "broke off", "the next sync tries again")
    relay.stalls = True
    with monkeypatch.context() as patch:
        patch.setenv("VAULTSYNC_NETWORK_TIMEOUT", "1")
        fails(laptop, "offline", "no answer", "network")
    relay.most = None
    recovers(laptop, phone)
    assert {(x.root / "Work/photo.jpg").read_bytes() for x in (laptop, phone)} == {photo}
