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
    ],
)
def test_a_weekday_or_a_term_of_software_gives_nothing_away(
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
