import pytest

from vaultsync.memory.grounding import evidence_in, support_for


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("My dentist is now Dr. Lin.", "Dentist is Dr. Lin"),
        ("Ines is my daughter.", "Daughter is Ines"),
        ("I live in Porto, not Lisbon.", "Lives in Porto"),
        ("I don't eat meat.", "Does not eat meat"),
        ("I don’t drive but I cycle.", "Cycles"),
        ("I no longer work at Acme.", "Used to work at Acme"),
        ("I have two cats.", "Has 2 cats"),
        ("The rent is $1,200.", "Rent is $1200"),
        ("2026-01-03: Maya deployed Atlas", "Atlas was deployed by Maya on January 3rd, 2026"),
        ("I have a daughter. Her name is Ines.", "Daughter is Ines"),
        ("Daughter is Ines. Ines lives in Porto.", "Your daughter Ines lives in Porto"),
        ("I speak German and Portuguese.", "Speaks Portuguese"),
        ("The cafe\u0301 opens at 7:30.", "Café opens at 07:30"),
        ("Ich wohne in Köln.", "Wohne in Köln"),
        ("我住在北京。", "住在北京"),
    ],
)
def test_supported(text, claim):
    assert support_for(claim, evidence_in(text))


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("I live in Porto.", "Lives in Lisbon"),
        ("I live in Porto.", "Lives in Porto with Maya"),
        ("I live in Porto.", "It is"),
        ("I live in Porto.", "Does not live in Porto"),
        ("I live in Porto, not Lisbon.", "Lives in Lisbon"),
        ("I don't eat meat.", "Eats meat"),
        ("I dont eat meat.", "Eats meat"),
        ("I take coffee without sugar.", "Takes coffee with sugar"),
        ("I used to live in Lisbon.", "Lives in Lisbon"),
        ("I quit smoking.", "Never smoked"),
        ("I never stopped running.", "Stopped running"),
        ("Ich mag Kaffee nicht.", "Mag Kaffee"),
        ("Я не ем мясо.", "Ем мясо"),
        ("我不吃肉。", "我吃肉"),
        ("The heating is off.", "Heating is on"),
        ("I work before noon.", "Works after noon"),
        ("I have two cats.", "Has 3 cats"),
        ("I have two cats.", "Has one cat"),
        ("We run Python 3.11.", "Runs Python 11.3"),
        ("The freezer is at -18.", "Freezer is at 18"),
        ("The fee is €40.", "Fee is $40"),
        ("Birthday is 3 June.", "Birthday is 3 May"),
        ("My dentist is Dr. Roe and my doctor is Dr. Lin.", "Dentist is Dr. Lin"),
        ("Maya lives in Porto. Ravi lives in Lisbon.", "Maya lives in Lisbon"),
        ("Maya lives in Porto and Ravi in Lisbon.", "Maya lives in Lisbon"),
        ("Maya manages Ravi.", "Ravi manages Maya"),
        ("I prefer tea to coffee.", "Prefers coffee to tea"),
        ("I moved from Lisbon to Porto.", "Moved from Porto to Lisbon"),
        ("I moved from Lisbon to Porto.", "Moved to Lisbon"),
    ],
)
def test_not_supported(text, claim):
    assert support_for(claim, evidence_in(text)) == []
