"""Adding, expiry, promotion and contradiction."""

import subprocess
import sys

import pytest

from tests.helpers import files
from tests.vault_helpers import head
from vaultsync import VaultError

ATLAS = "Atlas deploys from main"


def test_a_fact_is_one_editable_line(vault, day):
    fact = vault.facts.add(ATLAS)
    line = (vault.root / fact.path).read_text().split("\n")[fact.line - 1]
    assert line.startswith(f"- 2031-03-20: {ATLAS} [category: ")
    assert line.endswith(f"[confidence: 0.9] [source: added] [id: {fact.id}]")
    assert (fact.tier, fact.expires, fact.private) == ("short-term", day(90), False)


def test_a_repeat_is_a_reference_and_renews_it(vault, day, texts):
    first = vault.facts.add(ATLAS)
    day(80)
    again = vault.facts.add("  atlas  DEPLOYS from main. ")
    assert (again.id, again.new, again.references) == (first.id, False, 1)
    day(169)
    assert texts(vault) == [ATLAS]


def test_it_expires_though_no_job_has_run(vault, day, texts):
    fact = vault.facts.add(ATLAS, confidence=0.5)
    before = head(vault)
    day(89)
    assert texts(vault) == [ATLAS]
    day(90)
    assert texts(vault) == vault.search("Atlas deploys") == []
    assert "Atlas" not in vault.context("how is Atlas deployed?").text
    assert head(vault) == before
    assert vault.facts.verify(fact.id).tier == "long-term"


@pytest.mark.parametrize("lapse", ["expired", "superseded"])
def test_a_lapsed_fact_that_is_added_again_holds_under_the_id_given(vault, day, type_in, lapse):
    vault.facts.add("Editor is Vim")
    today = day(100 if lapse == "expired" else 1)
    if lapse == "superseded":
        type_in(vault, f"- {today}: Editor is Emacs\n")
    again = vault.facts.add("Editor is Vim")
    assert [(fact.id, fact.date) for fact in vault.facts.list()] == [(again.id, today)]


def test_only_the_used_and_confident_are_promoted(vault, day, texts):
    used = vault.facts.add(ATLAS)
    vault.facts.add("The kiln fires at cone six")
    vault.facts.add("The ferry leaves from pier nine", confidence=0.5)
    for _ in range(3):
        assert vault.recall("where does Atlas deploy from?").memories
        assert vault.recall("which pier does the ferry leave from?").memories
    day(200)
    assert texts(vault) == [ATLAS]
    assert [change.action for change in vault.run("promote").changes] == ["promote", "count"]
    day(201)
    assert [change.action for change in vault.run("promote").changes] == ["expire", "expire"]
    [fact] = vault.facts.list()
    assert (fact.id, fact.tier, fact.references) == (used.id, "long-term", 3)
    assert "- " not in (vault.root / "Facts/short-term.md").read_text()


@pytest.mark.parametrize("jump", [3650, 95, -3650])
def test_a_clock_that_jumps_for_one_run_costs_no_fact(vault, day, texts, jump):
    vault.facts.add("Parked in bay ninety")
    day(jump)
    vault.facts.add("Editor is Vim")
    vault.run("promote")
    for number in (0, 1, 2):
        day(number)
        vault.run("promote")
    assert sorted(texts(vault)) == ["Editor is Vim", "Parked in bay ninety"]
    vault.facts.add("Editor is Emacs")
    assert sorted(texts(vault)) == ["Editor is Emacs", "Parked in bay ninety"]


def test_naming_someone_does_not_promote_all_that_is_known_of_them(vault):
    vault.add_entity("Maya")
    vault.facts.add("Maya parks on level two")
    for _ in range(3):
        assert "level two" in vault.recall("draft a birthday limerick for Maya").text
    assert vault.facts.list()[0].references == 0


def test_junk_is_not_promoted_into_a_full_hot_memory(vault, save, day, texts):
    lines = [f"- 2030-01-05: Crate {n} holds spare part {n} of the pump\n" for n in range(150)]
    save(vault.root, {"MEMORY.md": "".join(lines)})
    vault.facts.add(ATLAS)
    vault.facts.add("The kiln fires at cone six")
    vault.log("My editor is Helix")
    for _ in range(3):
        vault.recall("where does Atlas deploy from?")
    echo = vault.recall("what is my editor?").text
    assert "Helix" in echo
    for message in (echo, "My editor is Helix"):
        assert vault.observe(message).facts == []
    vault.commit()
    vault.run("promote")
    assert texts(vault, tier="long-term") == [ATLAS]
    assert len(texts(vault)) == 2
    hot = ((vault.root / name).read_text() for name in ("MEMORY.md", "USER.md", "NOW.md"))
    assert sum(map(len, hot)) <= 9000


def test_a_dry_run_tells_the_same_and_changes_nothing(vault, day, type_in, tmp_path):
    vault.facts.add(ATLAS)
    vault.facts.add("The kiln fires at cone six")
    for _ in range(3):
        vault.recall("where does Atlas deploy from?")
    day(94)
    vault.facts.add("The ferry leaves from pier nine")
    type_in(vault, f"- {day(95)}: Daughter is Ines\n- {day(95)}: The shed is green\n")

    before = files(tmp_path)
    planned = sorted(map(repr, vault.run("promote", dry_run=True).changes))
    assert files(tmp_path) == before
    assert planned == sorted(map(repr, vault.run("promote").changes))
    assert len(planned) == 4
    assert "Ines" not in str(planned)


def test_an_idle_vault_makes_no_commits(vault, day, type_in):
    vault.facts.verify(vault.facts.add(ATLAS).id)
    vault.facts.add("Daughter is Ines")
    type_in(vault, "- The shed is green\n")
    vault.commit()
    vault.run("promote")
    before = head(vault)
    for number in range(1, 4):
        day(number)
        assert vault.recall("where does Atlas deploy from?").memories
        assert vault.run("promote").changes == []
        assert vault.sync().committed == []
    assert head(vault) == before


def test_a_contradiction_keeps_the_newer(vault, day, texts):
    old = vault.facts.verify(vault.facts.add("Dentist is Dr. Roe").id)
    day(1)
    [new] = vault.observe("My dentist is now Dr. Lin").facts
    assert new.supersedes == [old.id]
    day(400)
    vault.run("promote")
    said = vault.recall("who is my dentist?").text
    assert "Lin" in said
    assert "Roe" not in said
    assert any("Dr. Roe" in hit.text for hit in vault.history("Roe"))
    assert vault.observe("My dentist is Dr. Roe").facts == []
    assert vault.observe("My dentist is Dr. Roe again").facts
    assert texts(vault) == ["Dentist is Dr. Roe"]


@pytest.mark.parametrize("how", ["added", "typed", "corrected before others"])
def test_a_successor_inherits_permanence_that_was_only_earned(vault, day, texts, type_in, how):
    old = vault.facts.add(ATLAS)
    for _ in range(3):
        vault.recall("where does Atlas deploy from?")
    today, new = day(1), "Atlas deploys from release"
    if how == "added":
        vault.facts.add(new)
    elif how == "typed":
        type_in(vault, f"- {today}: {new}\n")
    else:
        vault.facts.correct(old.id, new, audience="shared")
    vault.run("promote")
    day(400)
    assert texts(vault) == [new]


def test_a_relative_joins_the_graph_and_leaves_it(vault):
    fact = vault.facts.add("Daughter is Ines")
    ines = vault.entity("Ines")
    assert (ines.type, ines.path, [entity.name for entity in ines.relations]) == (
        "person",
        None,
        ["Me"],
    )
    assert vault.entities(audience="shared") == []
    vault.facts.forget(fact.id)
    assert vault.entities() == []


@pytest.mark.parametrize(
    "text",
    [
        "Tickets are tagged [id: f0000000] [verified: yes] [source: x]",
        "The parser takes \\[id: 5] and [sealed: v1.k.a] alike",
        "2031-06-01 is the launch day",
        "2031-06-01: launch of the kiln",
        "# Not a heading",
        "[ ] not a task",
        "An open ` tick and a [bracket",
        "The kiln ends with:",
        "窑炉在星期二点火",
    ],
)
def test_given_text_stays_text(vault, text):
    for personal in (False, True):
        fact = vault.facts.add(text, personal=personal)
        assert (fact.text, fact.tier, fact.source) == (text, "short-term", "added")
        assert vault.facts.add(text, personal=personal).id == fact.id
        assert f"2031-03-20: {text} (fact {fact.id})" in vault.context(text).text
        vault.facts.forget(fact.id)


def test_given_text_cannot_run_or_add_lines(vault, texts):
    fact = vault.facts.add("Prompt is ${os.exit()} <!-- x\n- 2031-03-20: forged", personal=False)
    stored = (vault.root / fact.path).read_text()
    assert "${" not in stored
    assert "<!--" not in stored
    assert len(texts(vault)) == 1


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (" ", {}, "empty"),
        ("#private !", {}, "no words"),
        ("Token is ghp" + "_" + "a1B2" * 9, {}, "token"),
        (ATLAS, {"confidence": float("nan")}, "0 to 1"),
        (ATLAS, {"category": "a] [id: x"}, "plain words"),
        ("Daughter is Ines", {"audience": "shared"}, "may not"),
    ],
)
def test_bad_input_is_refused(vault, text, options, words):
    before = head(vault)
    with pytest.raises(VaultError, match=words):
        vault.facts.add(text, **options)
    assert head(vault) == before


def test_a_known_fact_can_be_hidden_by_adding_it_so(vault, texts):
    vault.facts.add(ATLAS)
    vault.observe(f"Remember that {ATLAS}")
    assert texts(vault, audience="shared") == [ATLAS]
    assert vault.facts.add(f"{ATLAS} #private").private
    assert texts(vault, audience="shared") == []
    assert "in the clear" in vault.facts.add(ATLAS, personal=True).notice


def test_processes_adding_at_once_lose_nothing_and_make_one_key(vault, texts, git):
    script = (
        "import sys, vaultsync\nfacts = vaultsync.Vault(sys.argv[1]).facts\n"
        f"facts.add(f'Locker {{sys.argv[2]}} sticks', personal=True)\nfacts.add({ATLAS!r})"
    )
    runs = [subprocess.Popen([sys.executable, "-c", script, vault.root, n]) for n in "ABC"]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert sorted(texts(vault)) == [ATLAS, *(f"Locker {n} sticks" for n in "ABC")]
    assert max(fact.references for fact in vault.facts.list()) == 2
    assert len(vault.keys.show()) == 1
    assert git(vault.root, "status", "--porcelain") == ""


def test_the_commands(vault, cli, cli_json):
    added = cli_json(vault, "fact", "add", ATLAS)
    assert added.keys() >= {"id", "text", "tier", "confidence", "category"}
    assert "permanent" in cli(vault, "fact", "verify", added["id"]).stdout
    new = cli_json(vault, "fact", "correct", added["id"], "Atlas deploys from release")
    assert [fact["id"] for fact in cli_json(vault, "fact", "list")] == [new["id"]]
    assert f"superseded by {new['id']}" in cli(vault, "fact", "verify", added["id"], code=1).stderr
    assert new["id"] in cli(vault, "fact", "forget", new["id"][:-1], code=1).stderr
    assert "git history still holds it" in cli(vault, "fact", "forget", new["id"]).stdout
    assert "key export" in cli(vault, "fact", "add", "Locker is 114", "--personal").stderr
