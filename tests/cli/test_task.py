def test_a_task_from_start_to_end(vault, cli, cli_json):
    added = cli_json(
        vault, "task", "add", "Renew the lease", "--owner", "assistant", "--due", "Mon"
    )
    assert (added["id"], added["state"], added["due"]) == ("T-01", "open", "2031-03-24")
    cli(vault, "task", "set", "1", "--state", "waiting", "--action", "Sign the form")
    assert cli(vault, "task", "list", "--for-me").stdout == (
        "T-01  waiting  Renew the lease (assistant, due 2031-03-24)\n  action: Sign the form\n"
    )
    assert "No task was closed" in cli(vault, "task", "did", "I'll sign the form").stdout
    assert "Handed back T-01" in cli(vault, "task", "did", "I signed the form").stdout
    assert "Said: I signed the form" in cli(vault, "task", "show", added["uid"]).stdout
    assert "Said" not in cli(vault, "task", "show", "t-1", "--audience", "shared").stdout
    lost = cli_json(vault, "task", "set", "1", "--state", "done", "--expect", "doing", code=1)
    assert lost["state"] == "open"


def test_observe_says_what_it_closed(vault, cli):
    cli(vault, "task", "add", "Pay the invoice")
    assert cli(vault, "observe", "I paid the invoice").stdout.startswith("Closed T-01")


def test_bad_input(vault, cli):
    assert "There is no task '9'" in cli(vault, "task", "show", "9", code=1).stderr
    assert "Give --state" in cli(vault, "task", "set", "9", code=2).stderr
    cli(vault, "task", "add", "Sweep", "--state", "soon", code=2)
    assert "--action" in cli(vault, "task", "add", "Sweep", "--state", "waiting", code=1).stderr
