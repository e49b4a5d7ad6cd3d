import pytest

FILES = {
    "Daily/2031-03-18.md": "## Log\n\n- 2031-03-18: Tom repaired the boiler with a new valve\n",
    "People/Maya Chen.md": "Allergic to peanuts.\n",
    "Garden.md": "- Planted garlic in the north bed\n",
    "Journal/2031-03-01.md": "- Worried about the mortgage\n",
}
pytestmark = pytest.mark.usefixtures("on_thursday")


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(FILES)


@pytest.mark.parametrize(
    "message",
    ["who repaired the boiler?", "is Maya back?", "what did I do on Tuesday?", "thanks!", "", "?"],
)
def test_it_agrees_with_recall(vault, message):
    found = vault.explain(message)
    assert found.recall == vault.recall(message)
    assert [entry.hit for entry in found.recalled] == found.recall.memories
    assert bool(found.silence) != bool(found.recall.text)


def test_it_says_how_each_word_was_found(vault):
    found = vault.explain("who repaired the boilers and valves on the submarine?")
    best = [*found.recalled, *found.near][0]
    hows = {match.word: match.how for match in best.words}
    assert (hows["repaired"], hows["submarine"]) == ("exact", "missing")
    assert 0 < best.coverage < 1
    alike = vault.explain("peanut allergy").recalled[0].words
    assert {match.word: match.how for match in alike} == {"peanut": "exact", "allergy": "alike"}


def test_it_names_entities_and_days(vault):
    assert vault.explain("is Maya back?").entities == ["Maya Chen"]
    found = vault.explain("what did I do on Tuesday?")
    assert (str(found.days[0]), "dated" in found.recalled[0].why) == ("2031-03-18", True)


def test_it_says_why_it_is_silent(vault):
    assert "Small talk" in vault.explain("thanks!").silence
    assert "No entry has" in vault.explain("xylophone").silence
    assert "nothing is dated" in vault.explain("what did I do yesterday?").silence
    found = vault.explain("garlic submarine xylophone warranty")
    assert found.near[0].hit.path == "Garden.md"
    assert f"scores {found.near[0].score:.0%}" in found.silence


def test_a_near_miss_is_as_private_as_a_hit(vault):
    message = "mortgage submarine xylophone warranty"
    assert vault.explain(message).near
    assert "Worried" not in repr(vault.explain(message, "shared"))


def test_a_fact_does_not_count_as_recalled_by_it(vault_of):
    vault = vault_of({}, "model: none")
    vault.facts.add("Atlas deploys from the trunk")
    before = vault.facts.list()
    assert vault.explain("Atlas deploys trunk").recalled
    assert vault.facts.list() == before
    vault.recall("Atlas deploys trunk")
    assert vault.facts.list() != before


def test_it_gives_the_score_that_the_threshold_applies_to(vault_of):
    vault = vault_of({"MEMORY.md": "- I always book an aisle seat on flights\n"}, "model: none")
    found = vault.explain("I'm going to book flights to Lisbon for the conference")
    [habit], [slight] = found.recalled, vault.explain("Write a book review of Moby Dick").near
    assert 0 <= slight.score < found.threshold <= habit.score <= 1
    assert "not likely enough" in slight.why and "is likely enough" in habit.why
