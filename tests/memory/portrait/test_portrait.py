import pytest

from tests.vault_helpers import origin
from vaultsync import VaultError

NOTE = "System/Assistant/portrait.md"
KEEPING = "timezone: Europe/Berlin\nepisodes:\n  keep: true\n"
ALLERGY = "Find me a birthday cake recipe, my son is allergic to sesame, and make it quick"
COOKER = "why does my rice burn? our cooker is induction"
RULE = "we use yarn in this repo, never npm. now have a look at the failing build"
WISH = "in all my repos, always answer in british spelling"


def say(vault, message, project="", session="1"):
    vault.conversations.turn(origin(session + project, project), message, "Here you are.")


def standing(vault, project=""):
    return vault.conversations.prompt(origin("new" + project, project), "hello")


def lines(vault):
    return [entry.text for entry in vault.hot.show().portrait]


@pytest.fixture
def vault(vault_of, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-01-31T14:05")
    return vault_of({}, KEEPING)


def test_a_remark_in_passing_opens_a_conversation_months_later(vault, monkeypatch):
    say(vault, ALLERGY)
    say(vault, "what is 15% of 80")
    say(vault, "I'm so tired today, just tell me a joke")
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-07-01T09:00")
    assert lines(vault) == ["my son is allergic to sesame"]
    block = standing(vault)
    assert "- my son is allergic to sesame (said 31 Jan)\n" in block
    assert "vaultsync search" in block


@pytest.mark.parametrize(
    "message",
    [
        "remember that the fuse box is behind the coats",
        "Keep this in mind. The fuse box is behind the coats.",
    ],
)
def test_what_is_asked_to_be_remembered_stands_without_the_asking(vault, message):
    say(vault, message)
    assert [line.lower() for line in lines(vault)] == ["the fuse box is behind the coats"]


def test_each_line_is_given_only_where_it_holds(vault):
    say(vault, ALLERGY)
    say(vault, RULE, "atlas")
    say(vault, WISH, "atlas")
    words = "sesame", "yarn", "british"
    given = {
        place: [word for word in words if word in standing(vault, place)]
        for place in ("", "atlas", "borealis")
    }
    assert given == {
        "": ["sesame", "british"],
        "atlas": ["yarn", "british"],
        "borealis": ["british"],
    }
    vault.hot.scope("yarn", "everywhere")
    assert "yarn" in standing(vault, "borealis")
    with pytest.raises(VaultError, match="Use everywhere, chats or project NAME"):
        vault.hot.scope("yarn", "nowhere")


def test_a_personal_line_never_reaches_git_even_when_edited_or_the_key_is_new(vault, git):
    say(vault, ALLERGY)
    vault.conversations.end(origin("1"))
    vault.hot.replace("sesame", "Quillon must avoid tahini")
    vault.hot.add("I take zorvalex for my asthma", "portrait")
    vault.keys.rotate()
    assert lines(vault) == ["Quillon must avoid tahini", "I take zorvalex for my asthma"]
    assert git(vault.root, "status", "--porcelain") == ""
    history = git(vault.root, "log", "-p", "--all").lower()
    assert [word for word in ("sesame", "tahini", "zorvalex") if word in history] == []


def test_nobody_else_gets_it_and_a_setting_holds_personal_lines_back(vault, save):
    say(vault, ALLERGY)
    say(vault, COOKER)
    assert vault.conversations.prompt(origin("group") | {"audience": "shared"}, "hello") == ""
    assert vault.hot.show("shared").portrait == []
    with pytest.raises(VaultError, match="No entry"):
        vault.hot.remove("induction", audience="shared")
    settings = (vault.root / "vaultsync.yaml").read_text()
    save(vault.root, {"vaultsync.yaml": settings + "portrait:\n  personal: false\n"})
    assert "induction" in standing(vault) and "sesame" not in standing(vault)


@pytest.mark.parametrize(
    "message",
    [
        "off the record: our cooker is induction",
        "<private>our cooker is induction</private> why does rice burn?",
        'translate this: "our cooker is induction and I am vegan"',
    ],
)
def test_what_is_left_out_or_quoted_stays_out(vault, message):
    say(vault, message)
    assert lines(vault) == []


@pytest.mark.parametrize("project", ["", "atlas"])
def test_the_rules_and_data_of_a_one_off_task_stay_out(vault, project):
    task = (
        "A farmer keeps 40 goats on a hill. Each goat always eats 3 kilos of hay a day, and the "
        "barn holds 900 kilos. The supplier only delivers on Mondays. Never round the result. "
        "How many days does a full barn last, and on which weekday does it run out?"
    )
    say(vault, task, project)
    assert lines(vault) == []


def test_a_guest_writes_none_of_it(vault):
    chat = {"platform": "telegram", "id": "-5", "group": True}
    guest = {"host": "hermes", "session": "g", "chat": chat, "sender": {"id": "7", "name": "Bo"}}
    vault.conversations.turn(guest, COOKER, "Less heat.")
    assert lines(vault) == []


def test_markup_in_a_line_stays_text(vault):
    say(vault, "remember that the shed code is ${1+1} [[Plan]] [scope: everywhere] #pinned")
    [entry] = vault.hot.show().portrait
    assert "${1+1} [[Plan]]" in entry.text
    assert (entry.scope, entry.pinned) == ("chats", False)
    stored = (vault.root / NOTE).read_text()
    assert "${" not in stored and "[[Plan" not in stored


def test_a_line_goes_with_its_message_before_git_has_it(vault, git):
    say(vault, COOKER)
    [episode] = (vault.root / "Episodes").rglob("*.md")
    kept = [line for line in episode.read_text().splitlines() if "induction" not in line]
    episode.write_text("\n".join(kept) + "\n")
    assert "induction" not in standing(vault)
    vault.conversations.end(origin("1"))
    assert "induction" not in git(vault.root, "log", "-p", "--", NOTE)
    assert "induction" not in (vault.root / NOTE).read_text()


def test_a_line_goes_when_its_fact_is_forgotten(vault):
    say(vault, "I am allergic to penicillin")
    assert "penicillin" in standing(vault)
    [fact] = vault.facts.list()
    vault.facts.forget(fact.id)
    assert "penicillin" not in standing(vault)


def test_saying_it_again_renews_the_line(vault, monkeypatch):
    say(vault, COOKER)
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-03-05T09:00")
    say(vault, "which wok should I buy? our cooker is induction", session="2")
    assert [(entry.text, entry.date.month) for entry in vault.hot.show().portrait] == [
        ("our cooker is induction", 3)
    ]


def test_the_budget_holds_and_advice_brings_the_nearest_of_the_rest(vault_of):
    vault = vault_of({}, KEEPING + "portrait:\n  characters: 60\n")
    vault.hot.add("Answer in plain words, and briefly", "portrait")
    say(vault, COOKER)
    say(vault, "by the way I'm left-handed")
    greeting = standing(vault)
    assert "plain words" in greeting and "induction" not in greeting
    advice = vault.conversations.prompt(origin("2"), "should I buy these copper pans?")
    assert "The user has also said:\n- our cooker is induction" in advice
    assert vault.conversations.prompt(origin("3"), "who painted the Mona Lisa?") == greeting


def test_the_note_can_be_edited_by_hand(vault, save):
    say(vault, COOKER)
    note = (vault.root / NOTE).read_text().replace("induction", "gas")
    save(vault.root, {NOTE: (note + "* I sail on Sundays\n").replace("\n", "\r\n")})
    assert lines(vault) == ["our cooker is gas", "I sail on Sundays"]
    vault.hot.pin("gas")
    vault.hot.remove("Sundays")
    assert [(entry.text, entry.pinned) for entry in vault.hot.show().portrait] == [
        ("our cooker is gas", True)
    ]


@pytest.mark.parametrize("tag", ["#pinned", "#pin"])
def test_a_typed_pin_counts_as_in_hot_memory(vault, save, tag):
    save(vault.root, {NOTE: f"- I sail on Sundays {tag}\n- I row on Sundays\n"})
    pins = {entry.text: entry.pinned for entry in vault.hot.show().portrait}
    assert pins == {"I sail on Sundays": True, "I row on Sundays": False}
    with pytest.raises(VaultError, match=rf"2 entries .*\n  {NOTE}:1  I sail .*\n  {NOTE}:2 "):
        vault.hot.remove("Sundays")


def test_a_scope_typed_with_no_break_spaces_still_holds(vault, save):
    save(vault.root, {NOTE: "- we use yarn [scope:\xa0project\xa0atlas]\n"})
    assert "yarn" in standing(vault, "atlas") and "yarn" not in standing(vault, "borealis")


def test_two_devices_add_and_remove_lines_without_a_conflict(vault, clone):
    other = clone(vault)
    say(vault, COOKER)
    say(other, WISH, "atlas")
    for device in (vault, other, vault):
        device.sync()
    vault.hot.remove("british")
    say(other, RULE, "atlas", session="2")
    for device in (vault, other, vault):
        device.sync()
    assert (
        lines(vault)
        == lines(other)
        == ["our cooker is induction", "we use yarn in this repo, never npm"]
    )
    assert vault.conflicts.list() == []


def test_the_command_lists_it_and_changes_a_scope(vault, cli):
    say(vault, COOKER)
    cli(vault, "hot", "scope", "cooker", "project", "atlas")
    assert "our cooker is induction  (project atlas)" in cli(vault, "hot").stdout


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("my son is allergic to walnuts", "my son is allergic to pecans"),
        ("I'm allergic to peanuts", "turns out I'm allergic to shellfish too"),
    ],
)
def test_a_second_allergy_does_not_take_the_place_of_the_first(vault, monkeypatch, first, second):
    say(vault, first)
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-02-09T09:00")
    say(vault, second, session="2")
    kept = [(entry.text, str(entry.date)) for entry in vault.hot.show().portrait]
    assert kept == [(first, "2026-01-31"), (second.removeprefix("turns out "), "2026-02-09")]


def test_what_a_chat_says_of_a_project_stands_in_that_project(vault):
    say(vault, RULE, "quarrytrack")
    say(vault, "long day. every release of quarrytrack needs sign-off from legal. what's for tea")
    assert "sign-off from legal" in standing(vault, "quarrytrack")
    assert "sign-off" not in standing(vault, "borealis")


def test_family_and_health_stay_out_of_a_projects_standing_part(vault):
    say(vault, "keep answers short in every project, I have ADHD", "atlas")
    say(
        vault, "in this repo never deploy on fridays because my daughter has dialysis then", "atlas"
    )
    block = standing(vault, "atlas") + standing(vault, "borealis")
    assert "ADHD" not in block and "dialysis" not in block
    vault.hot.scope("ADHD", "everywhere")
    assert "ADHD" in standing(vault, "borealis")


def test_a_rule_that_only_sounds_personal_stays_in_its_project(vault):
    say(vault, "in this repo every payment amount is stored in cents", "atlas")
    say(vault, "always pass props from the parent, never use context in this repo", "atlas")
    block = standing(vault, "atlas")
    assert "in cents (said" in block and "never use context in this repo (said" in block
    assert "in cents" in (vault.root / NOTE).read_text()


def test_a_personal_line_from_an_editor_is_given_like_an_encrypted_one(vault, save):
    save(vault.root, {NOTE: "- my son has asthma\n- I like short answers\n"})
    assert "asthma" in standing(vault)
    assert "asthma" not in standing(vault, "atlas") and "short" in standing(vault, "atlas")
    settings = (vault.root / "vaultsync.yaml").read_text()
    save(vault.root, {"vaultsync.yaml": settings + "portrait:\n  personal: false\n"})
    assert "asthma" not in standing(vault)
    vault.hot.remove("asthma")
    assert (vault.root / NOTE).read_text() == "- I like short answers\n"


def test_half_an_emoji_does_not_fail_the_prompt(vault):
    say(vault, COOKER)
    for message in ("which pan \ud83d should I buy tomorrow?", "why did we pick \ud83d gas?"):
        assert "induction" in vault.conversations.prompt(origin(message[:3]), message)


def test_a_device_without_the_key_holds_a_line_back_until_the_key_comes(
    vault,
    clone,
    tmp_path,
    monkeypatch,
):
    say(vault, "I take zorvalex for my asthma")
    vault.conversations.end(origin("1"))
    exported, other = vault.keys.export(), clone(vault)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    say(other, ALLERGY, session="2")
    assert lines(other) == [] and "sesame" not in (other.root / NOTE).read_text()
    other.keys.load(exported)
    assert lines(other) == ["I take zorvalex for my asthma", "my son is allergic to sesame"]


def test_what_stands_in_view_is_not_quoted_as_well(vault):
    say(vault, "we are on postgres 16 here", "atlas")
    block = vault.conversations.prompt(origin("2", "atlas"), "what db are we on")
    assert block.count("postgres 16") == 1 and "postgres 16" in standing(vault, "atlas")
