from datetime import date

import pytest

from vaultsync.index.query import parse_query
from vaultsync.index.ranking.other_spellings import is_one_typo

pytestmark = pytest.mark.usefixtures("on_thursday")


def talk(day, *turns):
    return {f"Daily/{day}.md": "".join(f"- {day}: {turn}\n" for turn in turns)}


NOTES = {
    "Shed.md": "- Sharpened the lawnmower\n- Installed Grafana\n- Lent the ladder to Marisa\n"
    "- Painted the horse\n",
    "Journal/Worries.md": "- Asked about chemotherapy\n- Der Scheidungsanwalt hat angerufen\n",
    "Haus.md": "- Die Dachrinne wurde gereinigt\n- Der Zaun für den Garten ist bestellt\n"
    "- Zwei Stühle abgeholt\n- Der Preis ist gestiegen\n- Gerichtstermin verlegt\n"
    "- Danke, das war ein schöner Tag\n",
    "家.md": "- 冰箱的保修期到明年八月\n- 谢谢你，今天很好\n",
    "Daily/2029-05-01.md": "- My optician is Dr. Amin\n- The locker number is 12\n"
    "- The lease is 900 a month\n",
    "Daily/2031-01-10.md": "- Switched optician, Dr. Sato in the arcade has me from here on\n"
    "- The locker number is 48\n- Paid the lease\n",
    "People/Ilse.md": "- Teaches geography.\n- Born in Graz.\n- Drives a van.\n- Has a twin.\n"
    "- Allergic to sesame and fish.\n",
    "Visits.md": "- Ilse came by\n- Wrote to Ilse\n- Ilse rang\n",
    "System/Assistant/preferences.md": "- A quiet room at the back of any hotel.\n",
    "Guides/Hotels.md": "- A hotel must show its fire exits.\n",
    "Remarks.md": "- That was a big help\n- The next step is a long break\n",
    **talk("2030-06-12", "Ana: hi", "Ben: hey", "Ana: I visited the aquarium last Friday"),
    **talk("2030-06-13", "Ana: hi", "Ben: hey", "Ana: I visited the observatory yesterday"),
    **talk("2030-08-01", "Ben: which instrument do you play?", "Ana: the oboe", "Ben: oh nice"),
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


def first(vault, query, **arguments):
    return next((hit.text for hit in vault.search(query, **arguments)), "")


def recalled(vault, message, **arguments):
    return [hit.text for hit in vault.recall(message, **arguments).memories]


@pytest.mark.parametrize("typed", ["lawnmwoer", "lawmower", "lawnmowwer", "kawnmower", "lawnmowee"])
def test_a_typo_finds_the_word_that_was_meant(vault, typed):
    assert first(vault, typed) == "Sharpened the lawnmower"
    assert recalled(vault, f"where is the {typed}?") == ["Sharpened the lawnmower"]


def test_typos_are_corrected_by_the_vaults_own_words_with_no_model(vault_of):
    vault = vault_of(NOTES, "model: none")
    assert first(vault, "grafnaa") == "Installed Grafana"
    assert first(vault, "house") == ""
    assert first(vault, "and Marisu") == ""
    vault.log("Deployed Keycloak")
    assert "Keycloak" in first(vault, "keyclaok")


@pytest.mark.parametrize("query", ["chemotherpay", "Wer ist der Anwalt?"])
def test_a_private_word_corrects_nothing_for_others(vault, query):
    assert vault.recall(query).memories[0].path == "Journal/Worries.md"
    assert vault.recall(query, audience="shared").text == ""


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *((typo, True) for typo in ("form", "fro", "froom", "grom")),
        ("from", False),
        ("morf", False),
    ],
)
def test_one_typo(typed, expected):
    assert is_one_typo(typed, "from") is expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Wann war die Reinigung der Rinne?", "Die Dachrinne wurde gereinigt"),
        ("Was ist mit dem Gartenzaun?", "Der Zaun für den Garten ist bestellt"),
        ("Wann muss ich zum Gericht?", "Gerichtstermin verlegt"),
        ("Wo ist mein Stuhl?", "Zwei Stühle abgeholt"),
        ("Wo sind die Stuehle?", "Zwei Stühle abgeholt"),
        ("冰箱的保修期到什么时候？", "冰箱的保修期到明年八月"),
    ],
)
def test_german_and_chinese_are_recalled(vault, message, expected):
    assert recalled(vault, message) == [expected]


@pytest.mark.parametrize(
    "message",
    ["Danke, schönen Tag!", "Wo ist mein Reis?", "谢谢你", "今天很好", "that was a big help"],
)
def test_small_talk_is_silent_though_the_vault_has_its_words(vault, message):
    assert vault.recall(message).text == ""


def test_a_remark_with_a_subject_still_recalls(vault):
    assert recalled(vault, "I sharpened the lawnmower") == ["Sharpened the lawnmower"]


def test_a_changed_fact_comes_first_unless_the_past_is_asked_for(vault):
    assert "Sato" in first(vault, "who is my optician?")
    assert first(vault, "what is the locker number?") == "The locker number is 48"
    assert "Amin" in first(vault, "who was my optician in 2029?")


def test_a_later_mention_outdates_nothing(vault):
    assert first(vault, "how much is the lease a month?") == "The lease is 900 a month"


def test_a_plan_with_someone_brings_up_what_bears_on_it(vault):
    assert recalled(vault, "booking dinner with Ilse")[0] == "Allergic to sesame and fish."


def test_a_plan_brings_up_a_preference_but_no_manual(vault):
    found = recalled(vault, "I'm reserving a hotel in Trieste")
    assert found == ["A quiet room at the back of any hotel."]
    assert not parse_query("nothing much", date(2031, 3, 20)).is_a_plan


def test_a_day_that_an_entry_speaks_of_is_found(vault):
    assert "aquarium" in first(vault, "what did Ana visit on 7 June 2030?")


def test_a_short_reply_is_found_by_its_question(vault):
    assert first(vault, "which instrument does Ana play?").endswith("the oboe")


def test_a_filter_may_leave_no_candidate(vault_of):
    vault = vault_of({"Empty/🙂.md": "", "Shed.md": "- Oiled the hinge\n"})
    for word in ("hinge", "banana", "election", "guitar", "river"):
        assert vault.search(word, folder="Empty") == []


@pytest.mark.parametrize("unit", ["was ", "冰箱的", "Dachrinnen und ", "lawnmwoer\ud800 "])
def test_a_long_message_in_any_language_is_answered(vault, unit):
    assert len(vault.recall(unit * 1000).memories) <= 3
