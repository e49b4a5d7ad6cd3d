"""What the bot does with what it is told."""

from datetime import datetime

import pytest

from tests.app.conftest import serve  # noqa: F401
from tests.vault_helpers import places_with, read
from vaultsync.settings.device import config_file

SETTINGS = "model: none\ntimezone: Pacific/Auckland\n"
# The 21st in Auckland.
SENT = int(datetime.fromisoformat("2021-03-20T19:30Z").timestamp())
STRANGER = 999


@pytest.fixture
def vault(vault_of, telegram):
    rooms = f"    {telegram.group}/7: family\n    {telegram.group}/8: hub\n"
    telegram.configure(f"bot:\n  poll_seconds: 1\n  users: [{telegram.guest}]\n  rooms:\n{rooms}")
    files = {"Journal/x.md": "- The boiler scares me\n", "Work/x.md": "- The boiler is <new>\n"}
    return vault_of(files, SETTINGS)


@pytest.fixture
def transcriber(vault, llm_server, telegram):
    """`llm_server` has a config folder of its own, so the bot's is named again."""
    telegram.configure(f"transcription:\n  url: {llm_server.url}\n  model: tiny-ears\n")
    assert llm_server.url in config_file().read_text()
    return llm_server


def test_text_is_saved_under_the_day_it_was_sent(vault, telegram, start_bot, git):
    link = {"type": "text_link", "offset": 0, "length": 4, "url": "https://example.org/a"}
    telegram.say("Paid\n# the ${bill}", date=SENT)
    telegram.say("/journal Slept well\n\nAnd long", date=SENT)
    telegram.say("/etc/hosts is mended", date=SENT)
    telegram.say("Read this", date=SENT, entities=[link])
    origin = {"type": "hidden_user", "date": SENT, "sender_user_name": "X"}
    telegram.say("/done 1", date=SENT, forward_origin=origin)
    (bot := start_bot(vault)).settle()
    assert read(vault, "Daily/2021-03-21.md").split("## Log\n\n")[1].splitlines()[:4] == [
        "- 2021-03-21: Paid # the $\\{bill} #private",
        "- 2021-03-21: /etc/hosts is mended #private",
        "- 2021-03-21: Read this (https://example.org/a) #private",
        "- 2021-03-21: Forwarded: /done 1 #private",
    ]
    assert "- 2021-03-21 08:30: Slept well\n\n  And long\n" in read(vault, "Journal/2021-03-21.md")
    assert telegram.texts[0] == "Saved in Daily/2021-03-21.md."
    assert (bot.stop(), git(vault.root, "status", "--porcelain")) == (0, "")
    assert [problem for problem in vault.status().problems if problem.kind == "bot"] == []


def test_a_request_to_forget_is_carried_out_and_not_saved(vault, telegram, start_bot):
    telegram.say("The regatta at Quillmere was a fiasco", date=SENT)
    telegram.say("Please forget what I said about the regatta.", date=SENT)
    start_bot(vault).settle()
    assert "regatta" not in read(vault, "Daily/2021-03-21.md")
    assert len(vault.forgetting.undoable()) == 1


def test_others_get_no_answer_and_save_nothing(vault, telegram, start_bot, git):
    head = git(vault.root, "rev-parse", "HEAD")
    telegram.say("Hello", user=STRANGER)
    telegram.say("/search boiler", user=STRANGER, chat=telegram.group, topic=7)
    telegram.speak(b"audio", user=STRANGER)
    telegram.say("Chatter in a group with no room", chat=telegram.group)
    telegram.say("/tasks@other_bot", chat=telegram.group)
    telegram.push(my_chat_member_of_a_later_api={})
    start_bot(vault).settle()
    assert set(telegram.calls) == {"getMe", "getUpdates"}
    assert git(vault.root, "rev-parse", "HEAD") == head


def test_a_refusal_is_told(vault, telegram, start_bot):
    bot, key = start_bot(vault), "ghp_" + "a1B2c3D4e5F6" * 3
    assert "Nothing was written" in bot.reply_to(f"My token is {key}")
    assert places_with(vault, key) == []
    assert "no command /serch" in bot.reply_to("/serch boiler")
    assert "empty" in bot.reply_to("/journal")
    photo = [{"file_id": "p", "file_unique_id": "p", "width": 1, "height": 1}]
    said = bot.reply_to(None, photo=photo, caption="The new tiles", date=SENT)
    assert "attachment was not saved" in said
    edited = telegram.say("The old tiles", date=SENT)["message"] | {"text": "The odd tiles"}
    telegram.push(edited_message=edited)
    bot.settle()
    log = read(vault, "Daily/2021-03-21.md")
    assert "The new tiles" in log and "odd" not in log
    assert "An edit changes nothing" in telegram.texts[-1]


def test_commands(vault, telegram, start_bot):
    vault.tasks.add("Pay the water bill", due="today")
    vault.tasks.add("Pay the gas bill")
    vault.log("Met <Maya>")
    bot = start_bot(vault)
    assert "The boiler is <new>" in (found := bot.reply_to("/search boiler")) and "scares" in found
    today = bot.reply_to("/today")
    assert "Log\n• Met <Maya>" in today and "water" in today and "gas" not in today
    vault.run("note")
    today = bot.reply_to("/today") + bot.reply_to("/search Daily water")
    assert "• [ ] T-01" in today and "Due\n" not in today and "[id: task" not in today
    assert "Which one?" in bot.reply_to("/done bill")
    assert bot.reply_to("/done@Vault_Bot WATER") == "Done: T-01 Pay the water bill"
    assert bot.reply_to("/tasks") == "• T-02 Pay the gas bill"
    assert bot.reply_to("/done t-2") == "Done: T-02 Pay the gas bill"
    assert [task.state for task in vault.tasks.list()] == ["done", "done"]
    assert "/journal" in bot.reply_to("/help")


def test_done_does_the_same_in_the_bot_and_in_the_app(vault, start_bot, serve):  # noqa: F811
    for _ in range(2):
        task = vault.tasks.add("Deposit", owner="kitchen")
        vault.tasks.set(task.id, state="waiting", owner="me", action="Pay 200")
    reply = start_bot(vault).reply_to("/done T-1")
    assert reply == "Done, and handed back to kitchen: T-01 Deposit"
    page = serve(vault.root).signed_in().form("/", "/tasks/done")().text
    assert "Done, and handed back to kitchen" in page
    after = [(task.state, task.owner, task.action) for task in vault.tasks.list()]
    assert after == [("open", "kitchen", None)] * 2


@pytest.mark.parametrize("who", ["the owner in a group", "a guest alone"])
def test_the_shared_audience_gets_nothing_private(vault, telegram, start_bot, who):
    where = {"chat": telegram.group} if "group" in who else {"user": telegram.guest}
    vault.tasks.add("See the therapist", due="today", private=True)
    vault.decisions.add("Which therapist?", ["A", "B"], private=True)
    vault.log("Saw the therapist #private")
    vault.log("Mowed the lawn")
    for text in ("/search boiler", "/today", "/tasks", "/done 1", "/decisions", "/journal x"):
        telegram.say(text, **where)
    start_bot(vault).settle()
    said = "\n".join(sent.text for sent in telegram.sent if sent.chat != telegram.owner)
    assert "<new>" in said and "Mowed" in said and "The journal is private" in said
    assert "therapist" not in said and "scares" not in said
    assert vault.tasks.show(1).state == "open"


def test_a_topic_is_a_shared_room_whoever_speaks(vault, telegram, start_bot):
    vault.tasks.add("Pay the water bill")
    bot, topic = start_bot(vault), {"chat": telegram.group, "topic": 7}
    assert bot.reply_to("I paid the water bill", user=telegram.guest, name="Me", **topic) == ""
    assert vault.tasks.show(1).state == "open"
    later = int(datetime.now().timestamp()) + 60
    assert "T-01 is done" in bot.reply_to("I paid the water bill", date=later, **topic)
    assert (telegram.sent[-1].chat, telegram.sent[-1].topic) == (telegram.group, 7)
    assert [room.audience for room in vault.rooms.list() if room.name == "family"] == ["shared"]
    assert "may not use the room hub" in bot.reply_to("Hello", chat=telegram.group, topic=8)


def test_a_late_reply_goes_under_wins_of_the_check_ins_day(vault, telegram, start_bot, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("VAULTSYNC_NOW", "2021-03-20T21:00")
        vault.run("checkin")
    bot, asked = start_bot(vault), telegram.as_message(telegram.sent[0])
    assert "under Wins" in bot.reply_to("Shipped it", date=SENT, reply_to_message=asked)
    assert "## Wins\n\n- 2021-03-20: Shipped it #private\n" in read(vault, "Daily/2021-03-20.md")
    other = telegram.as_message(telegram.sent[1])
    said = bot.reply_to("Thanks", date=SENT, reply_to_message=other)
    assert said == "Saved in Daily/2021-03-21.md."


def test_voice(vault, telegram, transcriber, start_bot):
    transcriber.say("Walked by the river")
    transcriber.respond(400)
    telegram.fail(502, method="file")
    telegram.speak(b"OggS one", date=SENT)
    telegram.speak(b"OggS two", date=SENT)
    telegram.speak(b"OggS", size=21 * 2**20)
    telegram.files.pop(telegram.speak(b"OggS gone")["message"]["voice"]["file_id"])
    start_bot(vault).settle()
    journal = read(vault, "Journal/2021-03-21.md")
    assert journal.count("08:30: Walked by the river") == journal.count("#untranscribed") == 1
    assert [file.read_bytes() for file in vault.root.glob("Journal/*.ogg")] == [b"OggS two"]
    expected = ("Walked by the river", "audio is kept", "over 20 MB", "refused")
    assert all(words in text for words, text in zip(expected, telegram.texts, strict=True))
    transcriber.say("Second thoughts")
    assert len(vault.journal.transcribe().written) == 1


def test_decisions_are_buttons_sent_once(vault, telegram, start_bot):
    bot = start_bot(vault)
    decision = vault.decisions.add("Which <tiles>?", ["Slate", "Кора пробкового дуба 🌳 " * 9])
    [sent] = bot.until(lambda: telegram.sent)
    assert (sent.chat, sent.buttons[0][0]) == (telegram.owner, "1. Slate")
    assert bot.stop() == 0
    file = vault.root / decision.path
    file.write_text(file.read_text().replace("Slate", "Marble"))
    telegram.press(sent, 1, user=STRANGER)
    telegram.press(sent, 1, user=telegram.guest)
    telegram.press(sent, 0)
    (bot := start_bot(vault)).settle()
    assert telegram.alerts == ["Only the owner can pick.", "The decision has changed. Pick again."]
    fresh = telegram.sent[0]
    telegram.press(fresh, 0)
    telegram.press(fresh, 1)
    bot.settle()
    assert telegram.alerts[2:] == ["Picked: Marble", "It is closed already. Picked: Marble"]
    assert vault.decisions.show(decision.uid).picked == "Marble"
    assert [(sent.text, sent.buttons) for sent in telegram.sent] == [
        ("Which <tiles>?\nPicked: Marble", ())
    ]


def test_a_markers_decision_reaches_the_owner_once(vault, telegram, start_bot):
    def post(text):
        vault.rooms.post("kitchen", text, speaker="assistant")

    telegram.configure(
        f"bot: {{poll_seconds: 1}}\nwake: {{default: {{telegram: {telegram.owner}}}}}"
    )
    bot = start_bot(vault)
    bot.until(lambda: "Listening" in bot.log)
    post("[decision] Which tiles?\n- Slate\n- Cork")
    bot.until(lambda: any(sent.buttons for sent in telegram.sent))
    assert telegram.texts == ["Which tiles?\nAsked in kitchen"]
    post("[blocked] No ladder")
    assert bot.stop() == 0
    post("[decision] Which tap?\n- Brass\n- Steel")
    _, ladder, tap = telegram.texts
    assert "No ladder" in ladder and "Which tap?" in tap and vault.status().ok


def test_voice_in_a_room(vault, telegram, llm_server, start_bot):
    telegram.configure(
        f"transcription:\n  url: {llm_server.url}\n  model: tiny-ears\n"
        f"bot:\n  rooms:\n    {telegram.group}: family\n"
    )
    llm_server.say("[blocked] The ladder is gone")
    llm_server.respond(400)
    telegram.speak(b"OggS one", chat=telegram.group)
    telegram.speak(b"OggS two", chat=telegram.group)
    start_bot(vault).settle()
    assert read(vault, "Rooms/family.md").count("The ladder is gone") == 1
    assert telegram.texts == ["The recording could not be written down. It is kept for the owner."]
    assert [file.read_bytes() for file in vault.root.glob("Journal/*.ogg")] == [b"OggS two"]


def test_chat_ids_are_found_before_any_is_set_and_no_message_is_lost(
    vault, telegram, start_bot, cli
):
    def chats(code=0):
        return cli(vault, "bot", "--chats", code=code).output

    config_file().write_text(f"telegram: {{url: {telegram.url}}}")
    assert "Send the bot /start" in chats(code=1)
    telegram.say("/start")
    telegram.say("Early words", date=SENT)
    telegram.say("/start", chat=telegram.group, topic=7)
    assert chats() == f"{telegram.owner}  Sam\n{telegram.group}/7  a topic of the group\n"
    telegram.configure()
    (bot := start_bot(vault)).settle()
    assert "Early words" in read(vault, "Daily/2021-03-21.md")
    assert "The bot is running" in chats(code=1) and bot.stop() == 0
