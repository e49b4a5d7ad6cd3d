import base64
import http.server
import json
import shlex
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from vaultsync.store.setup.vault_init import initialise

PLAN = "Work/Plan.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_with_no_remote_it_just_commits(laptop):
    laptop.git("remote", "remove", "origin")
    done = laptop.append(PLAN, "- x").sync()
    assert (done.committed, done.remote, done.pushed) == ([PLAN], None, False)


def test_offline_it_commits_and_says_so_until_the_remote_is_back(laptop, remote):
    away = remote.rename(remote.with_name("unplugged"))
    done = laptop.append(PLAN, "- x").try_sync()
    assert (done.ok, done.offline, done.committed) == (False, True, [PLAN])
    assert [problem.kind for problem in laptop.problems()] == ["offline"]
    away.rename(remote)
    assert laptop.sync().pushed and laptop.problems() == []


def test_a_push_that_another_device_beats_is_merged_and_retried(laptop, phone, remote, git):
    phone.append(PLAN, "- oil the gate").commit()
    push = f'env -i PATH="$PATH" git -C {shlex.quote(str(phone.root))} push -q'
    laptop.hook("pre-push", f'rm "$0"; {push}')
    assert laptop.append(PLAN, "- buy twine").sync().received == [PLAN]
    text = git(remote, "show", f"HEAD:{PLAN}")
    assert "oil the gate" in text and "buy twine" in text


def test_a_remote_that_refuses_is_quoted(laptop, remote, save):
    save(remote, {"hooks/pre-receive": "#!/bin/sh\necho closed for repairs; exit 1\n"})
    (remote / "hooks/pre-receive").chmod(0o755)
    done = laptop.append(PLAN, "- x").try_sync()
    assert not done.offline and "closed for repairs" in str(done.problems[0])


def test_two_vaults_that_each_ran_init_join_whatever_their_branches(laptop, device, tmp_path):
    desk = device(initialise(tmp_path / "desk").root)
    desk.git("branch", "-m", "master")
    desk.git("remote", "add", "nas", "../remote")
    desk.save({PLAN: "- build a cold frame\n"}).sync()
    laptop.sync()
    assert desk.head() == laptop.head()
    assert desk.git("rev-parse", "--abbrev-ref", "@{upstream}") == "nas/main"
    assert "cold frame" in laptop.read(PLAN) and "north bed" in laptop.read(PLAN)


def test_a_side_branch_is_not_poured_into_the_main_one(laptop, remote, git):
    before = laptop.head()
    laptop.git("switch", "-qc", "trial")
    laptop.append(PLAN, "- x").sync()
    assert git(remote, "rev-parse", "main", "trial").split() == [before, laptop.head()]


def test_a_renamed_remote_branch_is_followed(laptop, remote, git):
    git(remote, "branch", "-m", "main", "trunk")
    laptop.append(PLAN, "- x").sync()
    assert git(remote, "branch", "--format=%(refname:short)").split() == ["trunk"]


@pytest.mark.parametrize("line", ["- buy twine", f"- token {TOKEN}"])
def test_a_rewritten_remote_loses_nothing_and_gets_no_secret_back(laptop, phone, remote, git, line):
    laptop.append(PLAN, line).git("commit", "-qam", "by hand")
    laptop.sync()
    phone.append("NOW.md", "- 2026-01-31: Sowing beans").git("commit", "-qam", "rewritten")
    phone.git("push", "-q", "--force")
    for _ in range(2 if TOKEN in line else 1):
        assert [problem.kind for problem in laptop.try_sync().problems] == ["rewritten"]
    assert (line in git(remote, "show", f"HEAD:{PLAN}")) == (TOKEN not in line)
    if TOKEN in line:
        laptop.git(*laptop.problems()[0].remedy.split("`")[1].split()[1:])
    assert laptop.sync().problems == [] and "Sowing" in laptop.read("NOW.md")


def test_syncs_at_the_same_time_all_succeed(laptop, phone):
    laptop.append(PLAN, "- buy twine")
    phone.append(PLAN, "- oil the gate")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda device: device.sync(), [laptop, laptop, phone]))
    laptop.sync()
    assert [laptop.read(PLAN).count(words) for words in ("twine", "gate")] == [1, 1]


@pytest.fixture
def demanding():
    """A server that answers 401 to everything. Gives its address and the sign-ins it was sent."""
    sent = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if given := self.headers["Authorization"]:
                sent.append(base64.b64decode(given.split()[1]).decode())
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
    done = laptop.try_sync()
    assert [problem.kind for problem in done.problems] == ["sign-in"] and not done.offline
    assert not (tmp_path / "asked").exists()
    assert "hunter2" not in repr([done, laptop.problems()])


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
    done = subprocess.run(
        [sys.executable, "-c", on_a_terminal, *command], capture_output=True, text=True, input=""
    )
    assert "Pushed to origin." in done.stdout and done.returncode == 0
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
    done = laptop.try_sync()
    assert done.offline and "no answer for 0.3 seconds" in str(done.problems[0])


def test_writes_go_on_while_the_network_hangs_and_stop_ends_the_wait(laptop, silent):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(laptop.try_sync, stop=stop)
        with silent.accept()[0]:
            assert laptop.write(PLAN, "buy twine").commit
            stop.set()
            assert [problem.kind for problem in running.result(20).problems] == ["stopped"]
    assert laptop.problems() == []


def test_the_command_reports_and_exits_1_when_a_file_is_held(laptop):
    command = [sys.executable, "-m", "vaultsync", "-C", laptop.root, "sync", "--json"]
    laptop.append(PLAN, "- x").save({"Work/Keys.md": f"- {TOKEN}\n"})
    done = subprocess.run(command, capture_output=True, text=True)
    found = json.loads(done.stdout)
    assert (done.returncode, found["committed"], found["pushed"]) == (1, [PLAN], True)
    assert found["problems"][0]["path"] == "Work/Keys.md"
