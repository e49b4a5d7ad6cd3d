import pytest

SITE = "https://notes.example.org"


@pytest.fixture
def wake(telegram):
    def configure(chat, links=f"open: silverbullet, url: {SITE}"):
        telegram.configure(f"links: {{{links}}}\nwake:\n  default:\n    telegram: {chat}\n")

    return configure


@pytest.fixture
def vault(vault_of):
    return vault_of({}, "model: none")


def block(vault, text, **options):
    return vault.rooms.post("kitchen", f"[blocked] {text}", speaker="assistant", **options)


def test_a_wake_up_links_its_note_and_what_was_said_stays_text(vault, telegram, wake):
    wake(telegram.owner)
    said = r"Tiles <b>3 & 4</b> in C:\_old at [our bank](https://elsewhere.example.org/pay)"
    assert block(vault, said).woken == ["hub"]
    [sent] = telegram.sent
    assert r"Tiles <b>3 & 4</b> in C:\_old" in sent.text
    assert "https://elsewhere.example.org/pay" in sent.text
    assert sent.links == [f"{SITE}/Rooms/kitchen"]


def test_an_address_that_telegram_will_not_link_is_shown(vault, telegram, wake):
    wake(telegram.owner, "open: obsidian, vault: Notes")
    block(vault, "No tiles")
    assert telegram.texts[0].endswith("kitchen (obsidian://open?vault=Notes&file=Rooms%2Fkitchen)")


def test_it_stays_in_the_outbox_until_telegram_confirms_it(vault, telegram, wake):
    wake(telegram.owner)
    telegram.fail(500)
    assert block(vault, "No tiles").unsent == ["hub"]
    assert "Telegram did not confirm" in " ".join(map(str, vault.status().problems))
    assert (vault.rooms.flush().sent, vault.rooms.flush().sent) == (["hub"], [])
    assert len(telegram.sent) == 1
    assert vault.status().ok


def test_a_group_hears_only_what_the_shared_audience_may(vault, telegram, wake):
    wake(f"{telegram.group}/7")
    block(vault, "The zebra is in the way")
    vault.rooms.post("family", "[blocked] No ladder", speaker="assistant", audience="shared")
    assert [(sent.chat, sent.topic) for sent in telegram.sent] == [(telegram.group, 7)] * 2
    assert "zebra" not in telegram.texts[0]
    assert "owner alone" in telegram.texts[0]
    assert "No ladder" in telegram.texts[1]


def test_a_chat_that_is_no_id_is_named_with_its_line(vault, telegram, wake):
    wake('"@family"')
    block(vault, "No tiles")
    [problem] = map(str, vault.status().problems)
    assert "config.yaml:8" in problem
    assert "a chat's id" in problem
