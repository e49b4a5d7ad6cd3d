import itertools
import unicodedata

import pytest

from vaultsync.memory.facts.claims import contradicts, topic_of
from vaultsync.statements.canonical import canonical


def pairs(text):
    return [tuple(line.strip().split(" / ")) for line in text.strip().split("\n")]


REPLACED = pairs("""
    Dentist is Dr. Roe / My dentist is now Dr. Lin
    Dentist is Dr. Roe / dentist is dr lin
    Dentist is Dr. Roe / Dr. Lin is my dentist
    Dentist is [[People/Roe|Dr. Roe]] #health / My new dentist is [[People/Lin]]
    Boss is Karen / My manager is Tom
    Lives in Porto / I moved to Lisbon
    Lives in Porto / I live in Lisbon now.
    I live in Porto with my wife / Lives in Lisbon
    Lives in Porto / Moved to Lisbon last month
    Lives in Porto / I don't live in Porto anymore
    Lives in Spain / Lives in France
    Lives at 4 Elm Road / Lives at 12 Oak Lane
    Maya lives in Porto / Maya lives in Bonn
    Sister lives in Porto / Sister moved to Berlin
    Sister Ana lives in Porto / Sister Ana lives in Berlin
    Atlas deploys from main / Atlas deploys from release
    [[Projects/Atlas|Atlas]] deploys from `main` / Atlas now deploys from the release branch
    Atlas is written in Go / Atlas is written in Rust
    Atlas is written in C / Atlas is written in C++
    Atlas runs on port 80 / Atlas listens on port 8080
    Atlas uses Postgres 14 / Atlas uses Postgres 16
    Eats meat / No longer eats meat
    I eat meat / Doesn’t eat meat
    No longer eats meat / Eats meat again
    Smokes / Quit smoking in 2019
    Likes tea / I hate tea
    Has a car / Doesn't have a car
    Allergic to nuts / I'm not allergic to nuts
    Is vegetarian / Is no longer vegetarian
    Is vegan / I'm pescatarian
    Uses vim / Switched from vim to helix
    Always use emoji / Never use emoji
    Maya's birthday is 3 May / Maya's birthday is 4 May
    Birthday is 1990-05-03 / My birthday is June 3rd
    Works at Acme / I work for Globex
    Works at Acme as a tester / Works at Globex
    Works at Acme / Left Acme
    Works as a nurse / Works as a teacher
    Is 34 years old / I'm 35
    Has two kids / Has 3 kids
    Takes 10 mg of lisinopril / Takes 20mg of lisinopril
    Rent is €900 / Rent is €1,050
    Standup is at 9:30 / Standup is at 10am
    Standup is at 9:30 / Standup is at 10
    Server 1 is in Bonn / Server 1 is in Ulm
    Favorite color is green / My favourite colour is red
    Editor is vim / My editor is Helix
    Timezone is CET / Timezone is America/Denver
    Email is a@example.org / Email is b@example.org
    Phone number is 555 0100 / Phone number is 555 0199
    Call me Sam / Call me Cap
    Prefers tea over coffee / I prefer coffee to tea
    Prefers dark mode / Prefers light mode
""")
BOTH_HOLD = pairs("""
    Daughter is Ines / Daughter is Noor
    Daughter is 7 / Daughter is 9
    Daughter's birthday is 3 May / Daughter's birthday is 9 June
    Sister lives in Porto / Sister lives in Berlin
    Best friend lives in Porto / Best friend lives in Berlin
    Dog is Rex / Dog is called Fido
    Likes tea / Likes coffee
    Likes tea and coffee / No longer likes tea
    Likes tea / Loves tea
    Likes dark chocolate / Likes light chocolate
    Allergic to nuts / Allergic to bees
    Allergic to nuts / Not allergic to bees
    Eats meat / No longer eats red meat
    Eats meat / Doesn't always eat meat
    Eats meat / Never eats meat on Fridays
    Atlas is fast / Atlas is written in Go
    Atlas runs on Linux / Atlas runs on Kubernetes
    Atlas uses Redis / Atlas uses Postgres
    Atlas supports Python 3.11 / Atlas supports Python 3.12
    Atlas deploys from main / Borealis deploys from release
    Atlas deploys from main / Atlas deploys from the main branch
    Atlas deploys from main / Atlas deploys from release for hotfixes
    Atlas deploys from main / Atlas deploys from GitHub Actions
    Dentist is Dr. Lin / Dentist is on holiday
    Dentist is Dr. Lin / Dentist is Portuguese
    Dentist is Dr. Lin / Dentist is in Porto
    Dentist is Dr. Lin / Dentist is Dr. Amy Lin
    Dentist is Dr. Lin / Dentist is not Dr. Roe
    Dentist is Dr. Lin / Maya's dentist is Dr. Roe
    Dentist is Dr. Lin / Dentist was Dr. Roe
    Dentist is Dr. Lin / Is my dentist Dr. Roe?
    Dentist is Dr. Lin / My other dentist is Dr. Roe
    Wife is Ana / Wife is a Google engineer
    Wife is Ana / Wife is 40
    Server 1 is in Bonn / Server 2 is in Ulm
    Server is in Bonn / Server is in Germany
    Maya is in Bonn / Maya is in Marketing
    Lives in Porto / Lives in Portugal
    Lives in Austin / Lives in Texas
    Lives in Porto / Lives in Porto, Portugal
    Lives in Porto / Lives in a small flat
    Lives in Porto / Lives in the suburbs
    Lives in Porto / Lives with Ana
    Lives in Porto / Used to live in Lisbon
    Lives in Porto / Lived in Lisbon
    Lives in Porto / Wants to move to Lisbon
    Lives in Porto / Maya lives in Lisbon
    Lives in Porto / Moved to Linux
    Lives in Porto in summer / Lives in Lisbon in winter
    Lives in Porto and works at Acme / Lives in Lisbon
    Works at Acme / Works at home
    Works at Acme / Also works at Globex
    Works at Acme / Works for Maya's team
    Works on Atlas / Works on Borealis
    Born in Lagos / Born in 1990
    Maya's birthday is 3 May / Maya's birthday is May 3rd
    Maya's birthday is 3 May / Maya's birthday is 1990-05-03
    Maya's birthday is 3 May / Noor's birthday is 4 May
    Standup is at 9am / Standup is at 09:00
    Standup is at 9:30 / Standup is 15 minutes
    Standup is at 9:30 on Mondays / Standup is at 10:00 on Fridays
    Yoga is on Monday / Yoga is on Thursday
    Meeting is at 3pm / Meeting is at 5pm
    Rent is €1,200 / Rent is 1200 euros
    Rent is 900 / Rent is due on the 1st
    Editor is vim / Editor is slow
    Laptop is 3 years old / Laptop is 14 inches
    Is 34 years old / Is 180 cm tall
    Is 34 years old / Is 12 weeks pregnant
    Has 2 cats / Has 3 kids
    Takes 10 mg of lisinopril / Takes 20 mg of atorvastatin
    Email is a@example.org / Work email is b@example.org
    Is a nurse / Is a runner
    Tochter ist Ines / Tochter ist Noor
""")


@pytest.mark.parametrize(("old", "new"), REPLACED)
def test_a_newer_fact_replaces_the_one_it_contradicts(old, new):
    assert contradicts(new, old)
    assert topic_of(new) == topic_of(old) is not None


@pytest.mark.parametrize(("one", "other"), BOTH_HOLD)
def test_facts_that_can_both_hold_are_left_alone(one, other):
    assert not contradicts(other, one)
    assert not contradicts(one, other)


def test_words_with_one_root_are_not_the_same_word():
    assert not contradicts("Does not like university", "Likes the universe")


def test_no_fact_contradicts_itself_however_it_is_typed():
    for text in itertools.chain(*REPLACED, *BOTH_HOLD):
        for retyped in (text, f"  {text.lower()}. ", unicodedata.normalize("NFD", text)):
            assert not contradicts(retyped, text), text


def test_tastes_do_not_crowd_into_one_topic():
    assert topic_of("Likes tea") != topic_of("Likes coffee")


@pytest.mark.parametrize("text", ["", " ", "not", "...", "is " * 5000])
def test_text_with_no_claim_has_no_topic(text):
    assert topic_of(text) is None


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("My dentist is now Dr. Lin.", "dentist is dr. lin"),
        ("  DENTIST\tis\u00a0Dr. Lin !\r\n", "dentist is dr. lin"),
        ("I live in Porto", "lives in porto"),
        ("I’m allergic to nuts", "allergic to nuts"),
        ("Is allergic to nuts", "allergic to nuts"),
        ("I have a cat", "has a cat"),
        ("Daughter is [[People/Ines|Ines]]", "daughter is ines"),
        ("Daughter is [[Ines]]", "daughter is ines"),
        ("Cafe\u0301 on the Straße…", "caf\u00e9 on the strasse"),
        ("我住在北京。", "我住在北京"),
        ("?!", "?!"),
    ],
)
def test_canonical_never_changes_because_vaults_store_its_hash(text, folded):
    assert canonical(text) == folded


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
        Knows C++ / Knows C
        Knows C# / Knows C
        Dose is 1.5 / Dose is 15
        Offset is -5 / Offset is 5
        Area is 10² / Area is 102
        Eats meat / Doesn't eat meat
        Is vegan / Is not vegan
        我住在北京 / 我住在上海
        Живёт в Москве / Живёт в Казани
        Likes 🍵 / Likes ☕
        Tiene un año / Tiene un ano
        Channel is #general / Channel is #random
        See [[Work/Plan]] / See [[Home/Plan]]
        Pays for Now TV / Pays for TV
    """),
)
def test_canonical_keeps_different_facts_apart(one, other):
    assert canonical(one) != canonical(other)
