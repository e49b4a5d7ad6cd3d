import pytest

from tests.vault_helpers import origin


@pytest.mark.parametrize(
    ("personal", "unrelated", "echo", "name"),
    [
        (
            "My son Teodor has speech therapy on Wednesdays",
            "Bins go out on Wednesday",
            "Buy boots for Teodor",
            "Teodor",
        ),
        (
            "My daughter Frida swims on Tuesdays",
            "The market is on Tuesday",
            "Buy goggles for Frida",
            "Frida",
        ),
        (
            "My psychiatrist sends the URL for each lamotrigine refill",
            "Shorten the URL of the shop",
            "Order lamotrigine",
            "lamotrigine",
        ),
        ("My son Andy has asthma", "Sand and paint the shed", "Buy boots for Andy", "Andy"),
        ("My psychiatrist is Dr Wells", "Cover the well", "Write to Wells", "Wells"),
        ("My daughter Zoë has asthma", "Paint the shed", "Buy boots for Zoe", "Zoe"),
    ],
)
def test_only_a_word_that_gives_a_fact_away_is_encrypted_again(
    vault, leaks, personal, unrelated, echo, name
):
    assert vault.facts.add(personal).personal
    task = vault.tasks.add(unrelated)
    assert unrelated in (vault.root / task.path).read_text() and not task.private
    assert vault.tasks.add(echo).private and leaks(vault, name) == []


def test_a_project_keeps_a_rule_that_shares_a_weekday_with_the_family(vault_of):
    vault = vault_of({}, "episodes:\n  keep: true\n")
    vault.facts.add("My son Teodor has speech therapy on Wednesdays")
    reply = "The ledger export runs on Wednesdays, from the crontab of the billing host."
    vault.conversations.turn(origin("1", "atlas"), "When does the ledger export run?", reply)
    [episode] = (vault.root / "Episodes").rglob("*.md")
    assert reply in episode.read_text()
    asked = "Which day did you say the ledger export runs?"
    assert "Wednesdays" in vault.conversations.prompt(origin("2", "atlas"), asked)


def test_a_name_off_the_record_takes_no_common_word_out_of_later_replies(vault_of):
    vault = vault_of({}, "episodes:\n  keep: true\n")
    vault.conversations.turn(origin("1", "atlas"), "Off the record: Andy quit.", "Understood.")
    reply = "Stop the server and copy the folder, as Andy did."
    vault.conversations.turn(origin("1", "atlas"), "How do I move the database?", reply)
    [episode] = (vault.root / "Episodes").rglob("*.md")
    assert "Stop the server and copy the folder" in episode.read_text()
    assert "Andy" not in episode.read_text()
