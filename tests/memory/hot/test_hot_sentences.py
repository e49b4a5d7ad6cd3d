"""An edit of one statement leaves the others of its entry as they were."""

import pytest

from tests.vault_helpers import origin
from vaultsync import VaultError

DAY, TODAY = "- 2030-01-01: ", "- 2031-03-20: "
KEY = "The spare key is with Ottoline."


@pytest.mark.parametrize(
    ("text", "old", "new", "becomes"),
    [
        (f"{DAY}Vet is Dr. Roe. {KEY}", "Dr. Roe", "Vet is Lin", f"{DAY}Vet is Lin. {KEY}"),
        (f"Vet is Roe. {KEY}", "Vet is Roe.", "Vet is Lin.", f"Vet is Lin. {KEY}"),
        (f"{DAY}{KEY} Vet is Roe ^a1", "roe", "Vet is Lin", f"{DAY}{KEY} Vet is Lin ^a1"),
        (
            f"{DAY}Car is red; bike is blue",
            "red",
            "Car is grey.",
            f"{DAY}Car is grey; bike is blue",
        ),
        (f"{DAY}Car is red, bike is blue", "Car is red", "No car", f"{DAY}No car, bike is blue"),
        (f"{DAY}Likes figs, plums", "plums", "Likes pears", f"{TODAY}Likes pears"),
        (f"{DAY}The vet is\n  still Roe. {KEY}", "Roe", "Vet is Lin", f"{DAY}Vet is Lin. {KEY}"),
        (
            f"{DAY}A is red. B is blue.",
            "red",
            "A is tan. B is blue.",
            f"{TODAY}A is tan. B is blue.",
        ),
        (f"{DAY}A is red. B is blue.", "MEMORY.md:1", "C is tan", f"{TODAY}C is tan"),
        (f"{DAY}车是红的。钥匙在抽屉里。", "红", "车是灰的", f"{DAY}车是灰的。钥匙在抽屉里。"),
        (
            f"{DAY}Run `a; b` #pinned first. {KEY}",
            "first",
            "Run c",
            f"{DAY}Run c. {KEY} #pinned",
        ),
        (
            f"{DAY}Choir #private is on Thursdays",
            "Choir is on Thursdays",
            "Choir is on Fridays",
            f"{TODAY}Choir is on Fridays #private",
        ),
        (
            f"{DAY}**Choir** [private: true] is with [[Maya]]. {KEY}",
            "Choir is with Maya",
            "Choir is off",
            f"{DAY}Choir is off. {KEY} #private",
        ),
        (f"{DAY}Vet is Roe #pinned ^a1", "Roe", "Vet is Lin ^a1", f"{TODAY}Vet is Lin #pinned ^a1"),
        (f"{DAY}Vet is Roe #private. {KEY}", "Vet", None, f"{DAY}{KEY} #private"),
        (f"{DAY}Car is red; bike is blue", "bike", None, f"{DAY}Car is red"),
        ("Car is red\n\nBike is blue\n§\nTea", "Car is", None, "Bike is blue\n§\nTea"),
    ],
)
def test_only_the_statement_that_is_named_changes(hot_vault, read, text, old, new, becomes):
    vault = hot_vault({"MEMORY.md": f"{text}\n"})
    assert (vault.hot.replace(old, new) if new else vault.hot.remove(old)).changed
    assert read(vault, "MEMORY.md") == f"{becomes}\n"


def test_words_that_stand_in_two_sentences_are_refused(hot_vault):
    vault = hot_vault({"MEMORY.md": f"{DAY}Car is red. Van is red. Bike is blue.\n"})
    with pytest.raises(VaultError, match="in 2 sentences"):
        vault.hot.replace("red", "Car is grey")


def test_an_encrypted_neighbour_stays_and_stays_encrypted(hot_vault, read):
    vault = hot_vault({}, cap=9000)
    vault.hot.add(f"I have asthma. I take sertraline daily. {KEY}")
    vault.hot.replace("asthma", "I have eczema")
    vault.hot.replace("Ottoline", "The spare key is lost")
    [entry] = vault.hot.entries()
    assert "I have eczema. I take sertraline daily. The spare key is lost." in entry.text
    assert not any(word in read(vault, "MEMORY.md") for word in ("eczema", "sertraline"))
    assert vault.hot.entries("shared") == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Car is a Fiat\nBike is a Dahon\n",
        "car is a fiat\nbike is a Dahon\n§\nTea\n",
        f"{DAY}Bike is a Dahon\n  - Car is a Fiat\n",
    ],
)
def test_a_host_replaces_and_removes_one_line_of_an_entry(hot_vault, read, text):
    vault = hot_vault({"MEMORY.md": text})

    def write(*change):
        for _ in range(2):
            vault.conversations.memory_write(origin("s"), *change)
        return [read(vault, "MEMORY.md").lower().count(name) for name in ("fiat", "volvo", "dahon")]

    if not text:
        assert write("add", "memory", "Car is a Fiat\nBike is a Dahon") == [1, 0, 1]
    assert write("replace", "memory", "Car is a Volvo", "Car is a Fiat") == [0, 1, 1]
    assert "Volvo" not in str(vault.hot.entries("shared"))
    assert write("remove", "memory", "", "Car is a Volvo") == [0, 0, 1]
