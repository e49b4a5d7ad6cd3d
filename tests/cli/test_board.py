import pytest


def test_nodes(vault, cli, cli_json):
    cli(vault, "node", "add", "Home", "--tended-by", "home")
    cli(vault, "node", "add", "Money")
    added = cli_json(vault, "node", "add", "Kitchen", "refit", "--area", "Home", "--area", "Money")
    assert (added["type"], added["parents"]) == ("project", ["Areas/Home.md", "Areas/Money.md"])
    assert "cycle" in cli(vault, "node", "link", "Home", "Kitchen refit", code=1).stderr
    cli(vault, "node", "set", "Kitchen refit", "--stands", "-5 tiles short")
    cli(vault, "node", "unlink", "Kitchen refit", "Money")
    cli(vault, "node", "archive", "Money")
    tree = cli(vault, "node", "map").stdout
    assert tree == "Home (room home)\n└── Kitchen refit: -5 tiles short\n"
    assert cli(vault, "node", "map", "--mermaid").stdout.endswith("  n0 --> n1\n")
    assert len(cli_json(vault, "node", "list", "--all")) == 3
    cli(vault, "task", "add", "Order tiles", "--node", "Kitchen refit")
    assert "Order tiles" in cli(vault, "node", "show", "Home").stdout


def test_workers(vault, cli, cli_json, monkeypatch):
    run = cli_json(vault, "worker", "start", "Compare", "quotes", "--hours", "0.5")
    assert run["deadline"] == "2031-03-20T10:30:00+00:00"
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-03-20T10:31")
    assert "stale     Compare quotes" in cli(vault, "worker", "list", "--stale").stdout
    ended = cli_json(vault, "worker", "done", run["uid"], "No reply", "--failed")
    assert (ended["state"], ended["result"]) == ("failed", "No reply")
    assert cli_json(vault, "worker", "list") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_draft_from_a_file_as_people_save_it(vault, cli_json, encoding):
    data = "Chère Maya,\r\n\r\n- merci".encode(encoding)
    added = cli_json(vault, "draft", "add", "Letter", "--file", "-", input=data)
    assert added["body"] == "Chère Maya,\n\n- merci"


def test_drafts(vault, cli, cli_json):
    assert "--body or --file" in cli(vault, "draft", "add", "Letter", code=2).stderr
    cli(vault, "draft", "add", "Letter", "--body", "- one")
    assert cli(vault, "draft", "show", "Letter").stdout.endswith("\n\n- one\n")
    assert "comment: Say more" in cli(vault, "draft", "send-back", "Letter", "Say", "more").stdout
    cli(vault, "draft", "revise", "Letter", "--body", "One, two")
    assert cli_json(vault, "draft", "accept", "Letter")["state"] == "accepted"


def test_decisions(vault, cli, cli_json):
    asked = cli_json(vault, "decision", "add", "Which floor?", "-o", "Slate, grey", "-o", "Cork")
    assert asked["options"] == ["Slate, grey", "Cork"]
    assert "2 'Cork'" in cli(vault, "decision", "pick", asked["uid"], "3", code=1).stderr
    picked = cli(vault, "decision", "pick", asked["uid"], "2", "--expect", asked["revision"])
    assert "2. [x] Cork" in picked.stdout
    assert "'Cork' was picked" in cli(vault, "decision", "pick", asked["uid"], "1", code=1).stderr


def test_jobs(vault, cli, cli_json):
    cli(vault, "task", "add", "Order tiles")
    for job, path in (("mirror", "Views/Tasks.md"), ("today", "Views/Today.md")):
        assert cli_json(vault, "run", job)["changes"][0]["path"] == path
        assert cli_json(vault, "run", job)["changes"] == []
    cli(vault, "run", "brief")
    assert "Brief for 2031-03-20" in cli(vault, "room", "catchup", "hub").stdout
