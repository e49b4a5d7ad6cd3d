"""Who gets in over HTTP, what goes to standard output, and how the server ends."""

import json
import signal
import socket
import subprocess

import httpx2
import pytest

HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


@pytest.fixture
def root(vault_of):
    return vault_of({"a.md": "Spare fuses.\n"}, "model: none\nmispelt: 1").root


def status(address, **headers):
    headers["Accept"] = "application/json, text/event-stream"
    return httpx2.post(
        address, json=HELLO, headers=headers, timeout=90, trust_env=False
    ).status_code


def test_http_needs_the_token_and_a_known_host(root, serve, token):
    process, address = serve(root, "--allow-host=mcp.example.org")
    assert address.startswith("http://127.0.0.1:")
    assert status(address) == status(f"{address}?token={token}") == status(f"{address}/x") == 401
    for wrong in ("Bearer", token, f"Basic {token}", f"Bearer {token[:-1]}", b"Bearer \xe9"):
        assert status(address, Authorization=wrong) == 401
    bearer = {"Authorization": f"bearer {token}"}
    assert status(address, **bearer) == 200
    assert (
        status(address, **bearer, Host="mcp.example.org", Origin="https://mcp.example.org") == 200
    )
    assert status(address, **bearer, Host="other.example.org") == 421
    assert status(address, **bearer, Origin="https://other.example.org") == 403
    process.terminate()
    printed, logged = process.communicate(timeout=90)
    assert (process.returncode, printed) == (0, "")
    assert token not in logged and "Traceback" not in logged


def test_the_token_may_be_in_the_secrets_file(root, serve, token, save, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    save(tmp_path, {"vaultsync/secrets.env": f'\ufeffVAULTSYNC_MCP_TOKEN="{token}"\r\n'})
    _, address = serve(root, token="")
    assert status(address, Authorization=f"Bearer {token}") == 200


def test_it_says_why_it_cannot_start(root, cli, token):
    def refusal(*options, token=token, code=1):
        env = {"VAULTSYNC_MCP_TOKEN": token}
        done = cli(None, "-C", str(root), "mcp", *options, env=env, code=code)
        assert not done.stdout
        assert not token or token not in done.stderr
        return done.stderr

    assert "VAULTSYNC_MCP_TOKEN is not set" in refusal("--http", "--port=0", token="")
    assert "16 or more" in refusal("--http", "--port=0", token="hunter2")
    assert "not a host" in refusal("--http", "--port=0", "--allow-host=https://example.org/")
    assert "go with --http" in refusal("--port=0", code=2)
    assert "A room cannot be called" in refusal("--room=a/b")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal("--http", f"--port={taken.getsockname()[1]}")


@pytest.mark.parametrize("ending", ["end of input", signal.SIGINT])
def test_standard_output_holds_the_protocol_alone(root, command, ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    search = {"name": "search", "arguments": {"query": "fuses"}}
    with subprocess.Popen(command(root), text=True, **pipes) as process:

        def send(message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(HELLO)
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "vaultsync"
        send({"method": "notifications/initialized"})
        send({"id": 2, "method": "tools/call", "params": search})
        assert (
            "Spare fuses." in json.loads(process.stdout.readline())["result"]["content"][0]["text"]
        )
        if ending == signal.SIGINT:
            process.send_signal(ending)
            process.wait(90)
        printed, logged = process.communicate(timeout=90)
    assert process.returncode == (-ending if ending == signal.SIGINT else 0)
    assert printed == ""
    assert "mispelt" in logged and "Traceback" not in logged
