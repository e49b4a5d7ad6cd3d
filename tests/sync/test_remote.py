"""git never prompts, never shows a credential and never waits without end."""

import base64
import http.server
import shlex
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

PLAN = "Work/Plan.md"


@pytest.fixture
def demanding():
    """A server that answers 401 to everything. Gives its address and the sign-ins it was sent."""
    sent = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if header := self.headers["Authorization"]:
                sent.append(base64.b64decode(header.split()[1]).decode())
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="vault"')
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}", sent
        server.shutdown()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize("user", ["", "hunter2token@", "sam:hunter2%21@"])
def test_it_asks_for_no_password_and_shows_none(laptop, demanding, monkeypatch, tmp_path, user):
    askpass = laptop.hook("askpass", f"touch {shlex.quote(str(tmp_path / 'asked'))}")
    laptop.git("config", "core.askPass", str(askpass))
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(askpass))
    laptop.git("remote", "set-url", "origin", f"http://{user}{demanding[0]}/vault.git")
    result = laptop.try_sync()
    assert [problem.kind for problem in result.problems] == ["sign-in"] and not result.offline
    assert not (tmp_path / "asked").exists()
    assert "hunter2" not in repr([result, laptop.problems()])


def test_a_credential_helper_is_used(laptop, demanding):
    laptop.git("config", "credential.helper", "!printf 'username=sam\\npassword=pw\\n' #")
    laptop.git("remote", "set-url", "origin", f"http://{demanding[0]}/vault.git")
    laptop.try_sync()
    assert demanding[1] == ["sam:pw"]


def test_the_persons_ssh_command_is_used_and_finds_no_terminal(laptop, remote, tmp_path):
    ssh = laptop.hook(
        "own-ssh",
        f'{{ (: </dev/tty) && echo tty; echo "$SSH_ASKPASS_REQUIRE"; }} >{tmp_path}/found\n'
        'exec sh -c "git ${2#git-}"',
    )
    laptop.git("config", "core.sshCommand", str(ssh))
    laptop.git("config", "ssh.variant", "simple")
    laptop.git("remote", "set-url", "origin", f"nas.invalid:{remote}")
    laptop.append(PLAN, "- x")
    on_a_terminal = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) and 1)"
    command = [sys.executable, "-m", "vaultsync", "-C", laptop.root, "sync"]
    result = subprocess.run(
        [sys.executable, "-c", on_a_terminal, *command], capture_output=True, text=True, input=""
    )
    assert "Pushed to origin." in result.stdout and result.returncode == 0
    assert (tmp_path / "found").read_text() == "never\n"


@pytest.fixture
def silent(laptop):
    """The laptop's remote takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        laptop.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.getsockname()[1]}/v")
        yield server


def test_a_silent_remote_is_given_up_on(laptop, silent, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NETWORK_TIMEOUT", "0.3")
    result = laptop.try_sync()
    assert result.offline and "no answer for 0.3 seconds" in str(result.problems[0])


def test_writes_go_on_while_the_network_hangs_and_stop_ends_the_wait(laptop, silent):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(laptop.try_sync, stop=stop)
        with silent.accept()[0]:
            assert laptop.write(PLAN, "buy twine").commit
            stop.set()
            assert [problem.kind for problem in running.result(20).problems] == ["stopped"]
    assert laptop.problems() == []
