import re

import pytest

pytestmark = pytest.mark.usefixtures("on_thursday")

FILLER = "We talked over the weather and the price of things. "
NOTES = {
    "Daily/2031-03-04.md": (
        "- [[People/Tom Okafor|Tom]] repaired the boiler\n- Maya left for Lisbon\n"
        "- Thanks to all, that was a good morning\n- Nadia called\n"
    ),
    "Daily/2031-03-18.md": "## Log\n- Planted garlic\n- Nadia came by\n",
    "Invoices.md": "".join(f"- Paid the invoice of supplier {n}\n" for n in range(6)),
    "Minutes.md": f"{FILLER * 8}\nThe dishwasher warranty ends in June.\n{FILLER * 8}\n",
    "People/Maya Chen.md": "---\naliases: [Mimi]\nowns: Atlas\nbirthday: 4 May\n---\nRuns IT.\n",
    "People/Tom Okafor.md": FILLER * 12,
    "People/Nadia.md": "",
    "People/Quentin.md": "",
    "Projects/Atlas.md": "- [uses: [[Hetzner]]]\n- The billing system\n",
    "Films/Solaris.md": '---\ncategories:\n  - "[[Films]]"\ndirector: Tarkovsky\n---\n',
    "Films/Stalker.md": '---\ncategories:\n  - "[[Films]]"\ndirector: Tarkovsky\n---\n',
    "Chat.md": "".join(f"- 2031-02-0{n}: Priya: line {n}\n" for n in (1, 2, 3)),
    "Views/Tasks.md": "- Descale the kettle\n",
    "Templates/Day.md": "- Descale the kettle\n",
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


def lines(found):
    return found.text.split("\n")[1:]


def test_a_memory_is_dated_and_has_its_source(vault):
    found = vault.recall("who repaired the boiler?")
    assert lines(found) == ["- 2031-03-04: Tom repaired the boiler (Daily/2031-03-04.md:1)"]
    assert found.memories[0].text == "[[People/Tom Okafor|Tom]] repaired the boiler"


@pytest.mark.parametrize(
    "message",
    [
        *["", "thanks!", "good morning", "ok, sounds good", "how are you today?", "👍"],
        *["what is the capital of Mongolia?", "explain how a boiler differs from a heat pump"],
    ],
)
def test_small_talk_and_other_subjects_recall_nothing(vault, message):
    assert vars(vault.recall(message)) == {"memories": [], "entities": [], "text": ""}


def test_templates_and_views_are_searched_but_not_recalled(vault):
    assert len(vault.search('"descale the kettle"')) == 2
    assert vault.recall("descale the kettle").text == ""


def test_a_question_about_a_day_recalls_that_day(vault):
    found = vault.recall("what did I do last Tuesday?")
    assert {hit.text for hit in found.memories} == {"Planted garlic", "Nadia came by"}


def test_at_most_three_memories_and_two_profiles(vault):
    assert len(vault.recall("which invoices are paid?").memories) == 3
    found = vault.recall("Tom, Maya and Nadia")
    assert [entity.name for entity in found.entities] == ["Tom Okafor", "Maya Chen"]
    assert all(len(entity.profile) <= 300 for entity in found.entities)
    assert all(re.search(r"\d{4}-\d\d-\d\d", line) and ".md" in line for line in lines(found))


def test_a_long_entry_is_cut_around_what_was_asked(vault):
    (hit, *_) = vault.recall("when does the dishwasher warranty end?").memories
    assert len(hit.text) <= 300
    assert "The dishwasher warranty ends in June." in hit.text
    assert hit.text in NOTES["Minutes.md"]


def test_limits_and_threshold_are_settings(vault_of, save):
    vault = vault_of(NOTES, "recall: {memories: 5, characters: 20, entities: 0}")
    assert [len(hit.text) <= 20 for hit in vault.recall("paid invoices").memories] == [True] * 5
    assert vault.recall("Maya").entities == []
    partly = "garlic, saffron and turmeric"
    save(vault.root, {"vaultsync.yaml": "recall: {threshold: 0.99}"})
    assert vault.recall(partly).text == ""
    save(vault.root, {"vaultsync.yaml": "recall: {threshold: 0.2}"})
    assert vault.recall(partly).memories[0].text == "Planted garlic"


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        ("Mimi", "Runs IT; also called Mimi; owns: Atlas; birthday: 4 May"),
        ("Atlas", "The billing system; uses: Hetzner; owner: Maya Chen"),
        ("Nadia", "mentioned 2 times, last on 2031-03-18"),
        ("Quentin", "nothing is written yet"),
        ("Priya", "quoted 3 times since 2031-02-01"),
    ],
)
def test_profiles(vault, name, profile):
    assert [entity.profile for entity in vault.recall(f"any news of {name}?").entities] == [profile]


def test_a_named_entity_brings_its_entries(vault):
    assert "Maya left for Lisbon" in [hit.text for hit in vault.recall("is Maya back?").memories]


def test_a_field_is_recalled_with_its_subject(vault):
    def said(message):
        return {re.sub(r"^- .*?: | \(.*", "", line) for line in lines(vault.recall(message))}

    assert said("Solaris") == {"Solaris, director: Tarkovsky"}
    assert said("Tarkovsky") == {"Solaris, director: Tarkovsky", "Stalker, director: Tarkovsky"}
    assert "Solaris, categories: Films" in said("which films have I seen?")


def test_a_profile_does_not_repeat_what_was_recalled(vault_of):
    vault = vault_of({"People/Maya Chen.md": "Allergic to peanuts\n\nLives in Porto\n"})
    found = vault.recall("what is Maya Chen allergic to?")
    assert found.text.count("Allergic to peanuts") == found.text.count("Lives in Porto") == 1
    assert "Allergic to peanuts" in found.entities[0].profile


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("the boiler is making that noise again", "boiler"),
        ("can you book my dentist for me", "Dentist"),
        ("I have to email the accountant", "accountant"),
        ("can you shorten this for me", ""),
        ("can you move the car for me", ""),
    ],
)
def test_a_thing_that_is_taken_as_known_brings_up_its_record(vault_of, message, word):
    log = "- Tom fixed the boiler\n- Dentist is Dr. Lin\n- Paid the accountant\n- Washed the car\n"
    vault = vault_of({"Daily/2026-01-05.md": log, "Guides/Style.md": "One idea to a paragraph.\n"})
    found = vault.recall(message).memories
    assert [word in hit.text for hit in found] == ([True] if word else [])
