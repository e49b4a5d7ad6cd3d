import pytest

from vaultsync.language.words import light_stem


@pytest.mark.parametrize("pair", ["invoice invoices", "battery batteries", "webhook webhooks"])
def test_a_plural_has_the_light_stem_of_its_singular(pair):
    assert len(set(map(light_stem, pair.split()))) == 1


@pytest.mark.parametrize("pair", ["account accountant", "train training", "jo joe"])
def test_different_things_have_different_light_stems(pair):
    assert len(set(map(light_stem, pair.split()))) == 2


def test_a_verb_keeps_its_tense():
    words = "use uses using used running runs bored boring".split()
    stems = [light_stem(word, verbs=True) for word in words]
    assert stems == "us us us used run run bored bor".split()
