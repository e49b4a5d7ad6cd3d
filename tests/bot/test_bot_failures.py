"""Kills, outages and rivals: no word is lost or doubled, and `status` tells."""

from datetime import UTC, datetime

import pytest

from vaultsync import VaultError
from vaultsync.bot.bot_settings import load_bot_settings
from vaultsync.net.telegram_api import call_bot_api
from vaultsync.settings.device import load_device

# It dies as it is about to rename a file to this name, or run this git command, for the nth time.
KILL = """
import os, signal, sys
seen = []
def hook(event, args):
    if event in ("os.rename", "subprocess.Popen") and {name!r} in str(args[1]):
        seen.append(args)
        if len(seen) == {nth}:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
"""


@pytest.fixture
def vault(vault_of, telegram):
    telegram.configure()
    return vault_of({}, "model: none\n")


def logged(vault):
    lines = (
        line for file in vault.root.glob("Daily/*.md") for line in file.read_text().splitlines()
    )
    texts = (line.partition(": ")[2] for line in lines if line.startswith("- "))
    return [text.removesuffix(" #private") for text in texts]


def trouble(vault, audience="owner"):
    return " ".join(
        str(problem) for problem in vault.status(audience).problems if problem.kind == "bot"
    )


@pytest.mark.parametrize(
    ("name", "nth"),
    [("messages.json", 1), ("commit-tree", 1), ("messages.json", 2), ("bot-4242.json", 1)],
)
def test_a_kill_neither_loses_nor_doubles(vault, telegram, start_bot, git, name, nth):
    vault.log("Coffee")
    telegram.say("Coffee")
    telegram.say("Coffee")
    assert start_bot(vault, KILL.format(name=name, nth=nth)).process.wait(60) == -9
    assert len(telegram.updates) == 2 and "The bot has died" in trouble(vault)
    start_bot(vault).settle()
    assert (logged(vault), len(telegram.sent)) == (["Coffee"] * 3, 2)
    assert (git(vault.root, "status", "--porcelain"), trouble(vault)) == ("", "")


def test_an_id_counts_once_also_in_a_note_saved_by_windows(vault, save):
    sent = datetime(2021, 3, 20, 12, tzinfo=UTC)
    save(vault.root, {"Daily/2021-03-20.md": "\ufeff## Log\r\n\r\n- 2021-03-20: Tea".encode()})
    for id in "aab":
        vault.messages.keep(id, "Tea", sent, day=sent.date())
    assert logged(vault) == ["Tea"] * 3


def test_outages_and_pauses_are_waited_out(vault, telegram, start_bot):
    telegram.fail(502, method="getMe")
    telegram.fail(429, 500, 500, method="getUpdates")
    telegram.fail(429, 500)
    telegram.say("Once")
    bot = start_bot(vault)
    bot.until(lambda: "The bot is failing: Telegram did not confirm" in trouble(vault))
    bot.settle()
    assert (logged(vault), len(telegram.sent), trouble(vault)) == (["Once"], 1, "")


def test_a_message_waits_unconfirmed_while_the_vault_cannot_take_it(vault, telegram, start_bot):
    file = vault.root / "vaultsync.yaml"
    good = file.read_text()
    file.write_text(f"{good}timezone: Mars\n")
    telegram.say("Patience")
    bot = start_bot(vault)
    bot.until(lambda: telegram.sent)
    assert "keep trying" in telegram.texts[0] and len(telegram.updates) == 1
    file.write_text(good)
    bot.settle()
    assert logged(vault) == ["Patience"] and "Saved" in telegram.texts[1]


@pytest.mark.parametrize("rival", ["a webhook", "another program"])
def test_a_bot_that_is_not_ours_alone(vault, telegram, start_bot, rival):
    telegram.webhook = rival == "a webhook"
    if telegram.webhook:
        vault.decisions.add("Which?", ["A", "B"])
    bot = start_bot(vault)
    if not telegram.webhook:
        bot.until(lambda: telegram.calls.count("getUpdates") == 2)
        bot.until(
            lambda: (
                call_bot_api(load_device().telegram, lambda api: api.get_updates()) or ended(bot)
            )
        )
    assert bot.process.wait(60) == 1 and telegram.sent == []
    for said in (bot.log, trouble(vault)):
        assert rival in said and "a token of its own, never the assistant's" in said
    assert "409" not in trouble(vault, "shared")


def ended(bot):
    return bot.process.poll() is not None


def test_one_per_vault_and_a_stop_in_a_long_poll(vault, telegram, start_bot):
    first = start_bot(vault)
    first.until(lambda: telegram.calls.count("getUpdates") == 2)
    second = start_bot(vault)
    assert second.process.wait(60) == 1
    assert f"already running for {vault.root} (process {first.process.pid})" in second.log
    assert (first.stop(), trouble(vault), telegram.calls.count("getUpdates")) == (0, "", 2)


def test_update_ids_may_start_anew(vault, telegram, start_bot):
    bot = start_bot(vault)
    bot.reply_to("Before")
    bot.until(lambda: telegram.calls.count("getUpdates") >= 3)
    telegram.update_ids = iter([5])
    bot.reply_to("After")
    assert logged(vault) == ["Before", "After"]


@pytest.mark.parametrize(
    ("yaml", "remedy"),
    [
        ("bot:\n  txt: journal", "Unknown setting bot.txt"),
        ("bot:\n  users: ['@maya']", "numeric Telegram id"),
        ("bot:\n  rooms:\n    family: -100", "a chat's id"),
    ],
)
def test_bad_settings_are_explained(telegram, yaml, remedy):
    telegram.configure(yaml)
    with pytest.raises(VaultError, match=remedy):
        load_bot_settings(load_device().telegram)


# Each look at the clock in the thread that answers finds it 25 minutes on.
HURRY = """
import itertools, sys, time
real, looks = time.monotonic, itertools.count()
def monotonic():
    is_answering = sys._getframe(1).f_globals["__name__"] == "vaultsync.bot.update_handler"
    return real() + (1500 * next(looks) if is_answering else 0)
time.monotonic = monotonic
"""


def test_after_an_hour_it_asks_for_the_message_again_and_goes_on(vault, telegram, start_bot):
    telegram.fail(502, 502, 502, method="file")
    telegram.speak(b"OggS")
    telegram.say("The next one")
    start_bot(vault, HURRY).settle()
    expected = ("I keep trying", "I gave up on a message. Send it again.", "Saved in")
    assert all(words in text for words, text in zip(expected, telegram.texts, strict=True))
    assert (logged(vault), trouble(vault)) == (["The next one"], "")
