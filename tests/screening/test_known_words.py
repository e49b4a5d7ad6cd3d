from functools import partial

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
        ("My son Oliver has asthma", "Buy olive oil", "Buy boots for Oliver", "Oliver"),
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


@pytest.mark.parametrize(("name", "word"), [("Andy", "and"), ("Oliver", "olive"), ("Nate", "NAT")])
def test_a_name_off_the_record_is_not_confused_with_a_word_like_it(vault_of, name, word):
    vault = vault_of({}, "episodes:\n  keep: true\n")
    turn = partial(vault.conversations.turn, origin("1", "atlas"))
    turn(f"Off the record: {name} quit.", "Understood.")
    turn("What is the label of the folder?", f"The label has {word} in it.")
    turn(f"Why does the label have {word} in it?", f"Because {name} chose it.")
    [episode] = (vault.root / "Episodes").rglob("*.md")
    assert f"The label has {word} in it." in episode.read_text()
    assert "Because (left out) chose it." in episode.read_text()


def test_the_verb_that_opens_a_personal_request_is_no_name(vault_of):
    vault = vault_of({}, "episodes:\n  keep: true\n")
    vault.facts.add("Remind Nate to take his lamotrigine")
    assert not vault.tasks.add("Remind the team of the release").private
    assert vault.tasks.add("Buy boots for Nate").private
