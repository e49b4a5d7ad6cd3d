import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from vaultsync import VaultError
from vaultsync.net.telegram_chat import Chat, deliver
from vaultsync.net.telegram_message import line
from vaultsync.settings.device import config_file, load_device

LONG = [line(letter * 4000) for letter in "abc"]


@pytest.fixture
def send(telegram, tmp_path):
    telegram.configure()

    def run(message=LONG[:1], key="morning", chat=telegram.owner, patience=30):
        deliver(tmp_path, load_device().telegram, Chat(chat), key, message, patience)

    return run


def test_a_failed_message_is_sent_by_the_next_run_and_not_by_the_third(telegram, send):
    telegram.fail(500)
    with pytest.raises(VaultError, match="did not confirm"):
        send()
    assert telegram.sent == []
    send()
    send()
    assert telegram.texts == ["a" * 4000]


def test_a_rerun_sends_only_the_missing_parts_of_the_first_message(telegram, send, tmp_path):
    telegram.fail(200, 502)
    with pytest.raises(VaultError):
        send(LONG)
    send([line("The news has changed since")])
    assert [text[0] for text in telegram.texts] == ["a", "b", "c"]
    assert not any("ccc" in file.read_text() for file in tmp_path.glob("telegram/*"))


def test_a_part_whose_answer_is_lost_is_sent_again(telegram, send):
    telegram.answers.append(lambda request: request.connection.close())
    with pytest.raises(VaultError, match="did not confirm"):
        send()
    send()
    assert telegram.calls.count("sendMessage") == 2


def test_two_runs_at_once_send_it_once(telegram, send):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: send(), range(4)))
    assert len(telegram.sent) == 1


def test_a_pause_is_waited_out_unless_it_is_too_long(telegram, send):
    telegram.fail(429, retry_after=2)
    send()
    assert len(telegram.sent) == 1
    telegram.fail(429, retry_after=3600)
    with pytest.raises(VaultError, match="pause of 3600 seconds"):
        send(key="evening")


def test_it_works_inside_an_event_loop(telegram, send):
    async def caller():
        send()

    asyncio.run(caller())
    assert len(telegram.sent) == 1


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (
            lambda request: request.send(502, f"<h1>No upstream for {request.path}</h1>".encode()),
            "answered 502",
        ),
        (
            lambda request: request.send(200, f"<h1>Sign in to see {request.path}</h1>".encode()),
            "answered 200",
        ),
        (
            lambda request: request.send(200, f'{{"cut off at {request.path}'.encode()),
            "did not confirm",
        ),
        (lambda request: request.send(200, b'{"ok": false}'), "did not confirm"),
        (lambda request: request.send(200, b'{"ok": true, "result": true}'), "did not confirm"),
        (lambda request: request.refuse(500, f"Failed on {request.path}"), "did not confirm"),
        (lambda request: request.refuse(401, "Unauthorized"), "Check TELEGRAM_BOT_TOKEN"),
        (
            lambda request: request.refuse(403, "Forbidden: bot was blocked by the user"),
            "was blocked",
        ),
        (lambda request: request.refuse(400, "Upgraded", migrate_to_chat_id=-1009), "is now -1009"),
        (lambda request: request.connection.close(), "did not confirm"),
    ],
)
def test_a_failure_is_explained_and_never_shows_the_token(telegram, send, traces, answer, said):
    telegram.answers.append(answer)
    with pytest.raises(VaultError, match=said) as raised:
        send()
    shown = traces(raised.value)
    assert "sendMessage" in shown
    assert telegram.token.partition(":")[2] not in shown
    send()
    assert len(telegram.sent) == 1


def test_a_server_that_hangs_is_given_up_on(telegram, send):
    telegram.configure(seconds=0.3)
    telegram.hang()
    with pytest.raises(VaultError, match=r"did not answer within 0\.3 seconds"):
        send()


def test_bad_settings_name_their_remedy(telegram, send, monkeypatch):
    with pytest.raises(VaultError, match=r"chat 77 \(Chat not found\). Check that id"):
        send(chat=77)
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", f"bot{telegram.token}/")
    with pytest.raises(VaultError, match="is not a bot's token"):
        send()
    monkeypatch.delenv("TELEGRAM_BOT_TOKEN")
    with pytest.raises(VaultError, match="is not set"):
        send()
    config_file().write_text(f"telegram:\n  chat: {telegram.group}\n")
    with pytest.raises(VaultError, match="a group may not hear"):
        load_device()
