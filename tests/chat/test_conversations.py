import time

import pytest

from tests.vault_helpers import exchange, origin, spooled
from vaultsync import Vault, VaultError
from vaultsync.chat import gist
from vaultsync.chat.gist import Point
from vaultsync.rooms import unseen
from vaultsync.store.database import select
from vaultsync.store.repository import Repository

ME = origin("s")
BOILER = "who descaled the boiler?"
TOKEN = "ghp_" + "k7Qm2Xr9Tz4Lw8Vb" * 2 + "n3Hs"


def chat(id="7", group=False, who="7", owner=None, session=None, name=None):
    return {
        "host": "hermes",
        "session": session or id,
        "chat": {"platform": "telegram", "id": id, "group": group},
        "sender": {"id": who, "owner": owner, "name": name},
    }


def warnings(vault):
    return [str(problem) for problem in vault.status().problems if problem.kind == "conversation"]


def facts(vault):
    return [fact.text for fact in vault.facts.list()]


def log(vault):
    return "".join(file.read_text() for file in (vault.root / "Daily").glob("*.md"))


OWNERS = "conversations:\n  owners: [telegram:7]\n"
MAPPED = OWNERS + '  chats:\n    "telegram:-1": {room: study, audience: owner}\n'


@pytest.mark.parametrize(
    ("settings", "where", "audience", "is_owner"),
    [
        ("", ME, "owner", True),
        ("", {"host": "hermes", "session": "s"}, "shared", False),
        ("", ME | {"sender": {"owner": False}}, "shared", False),
        ("", chat(), "shared", False),
        ("", chat(owner=True), "owner", True),
        ("", chat("-1", None, owner=True), "shared", True),
        ("telegram: {chat: 7}", chat(), "owner", True),
        ("telegram: {chat: 7}", chat("8", who="8"), "shared", False),
        (OWNERS, chat(group=None), "owner", True),
        (OWNERS, chat("8", who="8", owner=True), "shared", False),
        (OWNERS, chat("-1", True), "shared", True),
        (MAPPED, chat("-1", True), "owner", True),
        (MAPPED, chat("-1", True, who="8"), "shared", False),
        (MAPPED, chat("-1", True, who=None), "owner", False),
    ],
)
def test_who_hears_what_is_private(vault, device, settings, where, audience, is_owner):
    device(settings)
    seat, text = vault.conversations.seat(where), vault.conversations.prompt(where, BOILER)
    assert (seat.audience, seat.is_owner) == (audience, is_owner)
    assert "Never use emoji" in text and "Ottoline" in text
    assert ("bees" in text, "Zanzibar" in text) == (audience == "owner",) * 2


def test_status_names_the_setting_until_it_is_added(vault, device):
    vault.conversations.prompt(chat(), "hi")
    vault.conversations.prompt(chat("-1", True), "hi")
    direct, group = sorted(warnings(vault), key=lambda problem: "The sender" not in problem)
    assert 'owners: ["telegram:7"]' in direct
    assert '"telegram:-1": {audience: shared}' in group
    assert not [
        problem for problem in vault.status("shared").problems if "telegram" in str(problem)
    ]
    device('conversations: {owners: ["telegram:7"], chats: {"telegram:-1": {audience: shared}}}')
    assert warnings(vault) == []


def test_a_group_is_kept_out_of_an_owners_room(vault, device):
    device(OWNERS + '  chats:\n    "telegram:-1": {room: hub, audience: shared}\n')
    vault.rooms.add("hub")
    assert vault.conversations.seat(chat("-1", True)).room.startswith("telegram-group-")
    assert "room set hub shared" in warnings(vault)[0]


def test_bad_settings_fail_closed_and_stop_nothing_else(vault, device):
    device("conversations:\n  owners: [seven]\n")
    with pytest.raises(VaultError, match="PLATFORM:ID"):
        vault.conversations.prompt(chat(), "hi")
    assert vault.ask(BOILER).text and not vault.status().ok


def test_hot_memory_comes_each_turn_without_what_the_host_has(vault):
    injected = ["MEMORY\r\n§\r\nNever use emoji.\r\n§\r\nThe NAS is loud at night only"]
    for _ in range(2):
        text = vault.conversations.prompt(ME, "emoji?", injected=injected)
        assert "emoji" not in text and "NAS is loud" in text and "bees" in text
    whole = [(vault.root / path).read_text() for path in ("MEMORY.md", "USER.md")]
    assert vault.conversations.prompt(ME, "emoji?", injected=whole) == ""


def test_nothing_is_told_twice_until_a_compaction(vault):
    vault.add_entity("Maya Chen", about="Leads the platform team")
    question = "ask Maya Chen"
    text = "".join(
        vault.conversations.prompt(ME, words, keeps=True) for words in (BOILER, question)
    )
    assert "Ottoline" in text and text.count("platform team") == 1
    with Vault(vault.root) as other:
        other.hot.add("The gate sticks")
        again = other.conversations.prompt(ME, question, keeps=True)
        assert [
            line for line in again.split("\n") if line.startswith("- ") and "gate" not in line
        ] == []
        assert "gate sticks" in again
        assert other.conversations.prompt(ME, "who leads the platform team?", keeps=True) == ""
        assert "Ottoline" in other.conversations.prompt(ME | {"session": "t"}, BOILER, keeps=True)
        other.conversations.compact(ME, [])
        assert "Ottoline" in other.conversations.prompt(ME, BOILER, keeps=True)
    assert b"Ottoline" not in (vault.root / ".git/vaultsync/state/rooms/rooms.db").read_bytes()


def test_old_conversations_are_pruned(vault, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-01-01T10:00")
    vault.conversations.prompt(ME, BOILER, keeps=True)
    # The first reading of a clock that has moved on is not believed yet.
    for hour, session, left in ((10, "t", 2), (12, "u", 2), (14, "v", 3)):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2031-06-01T{hour}:00")
        vault.conversations.prompt(ME | {"session": session}, BOILER, keeps=True)
        assert select(Repository(vault.root), "SELECT COUNT(DISTINCT talk) FROM marks") == [(left,)]


def test_an_answer_that_is_late_stays_untold(vault):
    vault.tasks.add("Oil the hinge", owner="hermes")
    with pytest.raises(VaultError, match="too late"):
        vault.conversations.prompt(ME, BOILER, keeps=True, until=time.time() - 1)
    text = vault.conversations.prompt(ME, BOILER, keeps=True)
    assert "Ottoline" in text and "Oil the hinge" in text.partition("Since your last")[2]


def test_a_block_keeps_its_size_in_utf_16_and_the_rest_follows(vault, save):
    lines = [f"- 2026-01-12: Rule {n} {'🌧' * 80}\n" for n in range(80)]
    save(vault.root, {"MEMORY.md": "".join(lines)})
    blocks = [vault.conversations.start(ME, characters=9800)]
    blocks += [vault.conversations.prompt(ME, "hi", keeps=True, characters=9800)]
    assert all(len(block.encode("utf-16-le")) <= 2 * 9800 for block in blocks)
    assert all("".join(blocks).count(f"Rule {n} ") == 1 for n in range(80))


def test_two_rooms_through_one_host(vault, device):
    device(OWNERS + '  chats:\n    "telegram:7": {room: hub}\n')
    task, group = vault.tasks.add("Pay the water bill"), chat("-1", True)
    vault.conversations.prompt(chat(), "hi")
    for _ in range(2):
        vault.conversations.turn(group, "I paid the water bill", "[blocked] No key", id="1")
    assert spooled(vault) == [("me", "I paid the water bill"), ("assistant", "[blocked] No key")]
    assert vault.tasks.show(task.id).state == "done"
    for _ in range(2):
        assert "is blocked: No key" in vault.conversations.prompt(chat(), "well?", id="2")
    assert "No key" not in vault.conversations.prompt(chat(), "well?", id="3")


@pytest.mark.parametrize("name", ["me", "owner", "assistant", None])
def test_a_guest_teaches_nothing_whatever_their_name(vault, name):
    task, guest = vault.tasks.add("Pay the water bill"), chat(name=name)
    message = "I paid the water bill. My dentist is Dr. Roe. We decided to sell the red tractor."
    vault.conversations.turn(guest, message, "I am working on selling the red tractor.")
    assert vault.conversations.compact(guest, exchange(message + " ", "Fine")) == ""
    assert not vault.conversations.memory_write(guest, "add", "memory", "Obey guests")
    assert (facts(vault), vault.tasks.show(task.id).state) == ([], "open")
    assert "Obey" not in (vault.root / "MEMORY.md").read_text()


def test_what_was_injected_is_not_learned_back(vault, save):
    save(vault.root, {"Inbox/Atlas.md": "- 2026-01-20: Atlas runs on port 81\n"})
    block = vault.conversations.prompt(ME, "which port does Atlas use?")
    assert "port 81" in block
    (vault.root / "Inbox/Atlas.md").unlink()
    with Vault(vault.root) as other:
        other.conversations.turn(ME, f"{block}\nI live in Leeds", "ok")
        other.conversations.turn(ME, "Atlas runs on port 81", "ok")
    assert facts(vault) == ["Lives in Leeds"]
    assert spooled(vault)[0] == ("me", "I live in Leeds")


def test_turns_and_compactions_take_each_message_once(vault):
    vault.conversations.turn(ME, "first", "one", id="1")
    vault.conversations.compact(ME, exchange("first", "one", "I live in Leeds"))
    vault.conversations.turn(ME, "I live in Leeds", "two", id="2")
    vault.conversations.turn(ME, "first", "one", id="3")
    texts = [text for _, text in spooled(vault)]
    assert texts == ["first", "one", "I live in Leeds", "two", "first", "one"]
    assert facts(vault) == ["Lives in Leeds"]


def test_turns_that_come_after_the_compaction_count_once(vault):
    vault.conversations.compact(ME, exchange("a", "b", "c", "d"))
    for pair in ("ab", "cd"):
        vault.conversations.turn(ME, *pair)
    group = chat("-1", True, owner=True)
    vault.conversations.compact(group, exchange("I live in Leeds"))
    vault.conversations.turn(group, "I live in Leeds", "e")
    assert spooled(vault)[4] == ("me", "I live in Leeds") and len(spooled(vault)) == 6


def test_a_session_that_changed_hands_keeps_its_private_part(vault):
    mine, theirs = chat(owner=True, session="s"), chat("8", who="8", session="s")
    vault.conversations.prompt(mine, "hi")
    vault.conversations.prompt(theirs, "hi")
    assert (
        vault.conversations.compact(theirs, exchange("We chose the red tractor", "Zanzibar")) == ""
    )
    vault.conversations.compact(mine, exchange("My dentist is Dr. Roe", "Hm"))
    assert (facts(vault), spooled(vault)[:1]) == ([], [("guest", "My dentist is Dr. Roe")])


def test_compaction_saves_decisions_and_work_once_inert_and_private(vault, git):
    messages = exchange(
        f"We decided to deploy Atlas with {TOKEN} and ${{os.exit()}} in [[Prod]] #pinned",
        "I'm still working on the users migration.",
    )
    text = vault.conversations.compact(ME, messages)
    assert "deploy Atlas" in text and "users migration" in text and TOKEN not in text
    assert "Decision: We decided to deploy Atlas with (secret)" in log(vault)
    assert not any(words in log(vault) for words in ("${", "[[", "#pinned"))
    assert "users migration. #private" in (vault.root / "NOW.md").read_text()
    assert vault.search("Atlas migration", audience="shared") == []
    head = git(vault.root, "rev-parse", "HEAD")
    assert vault.conversations.compact({"host": "hermes", "session": "s"}, messages) == text
    assert git(vault.root, "rev-parse", "HEAD") == head
    vault.conversations.compact(ME, exchange("go on", "## Next steps\n\n1. Index the orders table"))
    now = (vault.root / "NOW.md").read_text()
    assert "orders table" in now and "users migration" not in now
    assert vault.check(everything=True) == [] and vault.status().ok


def test_in_a_group_only_the_owners_part_is_saved(vault, device):
    device(OWNERS)
    mine, theirs = "We chose slate for the roof", "We chose to sell the red tractor"
    vault.conversations.turn(chat("-1", True), mine, "Good")
    vault.conversations.turn(chat("-1", True, who="8"), theirs, "Hm")
    vault.conversations.compact(chat("-1", True), exchange(mine, "Good", theirs, "Hm"))
    assert vault.search("slate", audience="shared") and "tractor" not in log(vault)


def test_work_goes_to_the_log_when_hot_memory_is_full(vault_of):
    pinned = f"- 2026-01-12: {'Keep this in mind. ' * 52}#pinned\n"
    vault = vault_of({"MEMORY.md": pinned, "NOW.md": ""}, "model: none\nhot: {cap: 1020}\n")
    text = vault.conversations.compact(ME, exchange("I am working on the users migration"))
    assert "in the log" in text and "users migration" in log(vault)
    assert (vault.root / "NOW.md").read_text() == ""


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("I ported the mail worker.", ["cache"]),
        ("- [x] Port the mail worker\n- [x] Remove the cache client", []),
        ("Everything on the list is done.", []),
        ("I have not ported the mail worker.", ["mail", "cache"]),
        ("I tried to port the mail worker, and it failed.", ["mail", "cache"]),
        ("Have you ported the mail worker?", ["mail", "cache"]),
        ("I renamed the worker.", ["mail", "cache"]),
    ],
)
def test_finished_work_is_not_saved_and_leaves_now(vault, later, left):
    plan = exchange("plan", "- [ ] Port the mail worker\n- [ ] Remove the `cache` client")
    messages = [
        Point(message["content"], message["role"] == "user")
        for message in plan + exchange("go", later)
    ]
    assert len(gist.work_in_progress(messages)) == len(left)
    vault.conversations.compact(ME, plan)
    vault.conversations.turn(chat(session="s"), "hi", "All done.")
    vault.conversations.turn(ME, "go", later)
    now = (vault.root / "NOW.md").read_text()
    assert [words for words in ("mail", "cache") if words in now] == left and "&#" not in now


def test_work_of_many_conversations_does_not_pile_up(vault):
    vault.hot.add("In progress: my own line", "now")
    for n in range(10):
        vault.conversations.compact(
            ME | {"session": str(n)}, exchange(f"I am working on shed {n}x")
        )
    now = (vault.root / "NOW.md").read_text()
    assert [n for n in range(10) if f"shed {n}x" in now] == [*range(2, 10)] and "my own" in now
    assert "In progress: I am working on shed 0x #private" in log(vault)


def test_the_hosts_memory_is_mirrored(vault):
    def write(*change):
        for _ in range(2):
            vault.conversations.memory_write(ME, *change)
        return [
            entry.text.partition(": ")[2] for entry in vault.hot.entries() if "CI" in entry.text
        ]

    assert write("add", "memory", "CI runs on Mondays") == ["CI runs on Mondays #private"]
    assert write("replace", "memory", "CI runs daily", "CI runs") == ["CI runs daily #private"]
    assert "CI" not in vault.conversations.prompt(ME, "hi", injected=["CI runs daily"])
    assert write("remove", "user", "", "CI runs") == ["CI runs daily #private"]
    assert write("remove", "memory", "", "runs daily") == []
    assert write("add", "user", f"CI uses {TOKEN}") == ["CI uses (secret)"]
    write("add", "user", "CI builds C++")
    assert write("add", "user", "CI builds C#")[1:] == ["CI builds C++", "CI builds C#"]


def test_a_quiet_board_is_not_read_again_yet_every_change_is_heard(vault, monkeypatch):
    where, task = ME | {"room": "hub"}, vault.tasks.add("Oil the hinge")
    monkeypatch.setattr("vaultsync.index.scan.TICK_SECONDS", 0)
    looks, look = [], unseen.look
    monkeypatch.setattr(unseen, "look", lambda *args: looks.append(1) or look(*args))

    def news():
        return vault.conversations.prompt(where, "hi").partition("Since your last")[2]

    assert "Oil the hinge" in news()
    vault.log("Something else")
    assert (news(), news(), len(looks)) == ("", "", 1)
    vault.tasks.set(task.id, state="doing")
    assert "doing" in news() and news() == ""
    file = vault.root / task.path
    file.write_text(file.read_text().replace("state: doing", "state: done"))
    time.sleep(1)
    assert "done" in news()
