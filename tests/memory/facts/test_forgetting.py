"""What is corrected or forgotten is gone, and stays gone."""

import shutil

import pytest

from vaultsync import Vault, VaultError

ATLAS, RELEASE = "Atlas deploys from main", "Atlas deploys from release"
QUESTION = "who is my daughter?"


def everything(vault, conversation=None):
    return repr(
        [
            vault.search("daughter"),
            vault.recall(QUESTION, conversation=conversation),
            vault.context("and the weather?", conversation=conversation),
            vault.context(QUESTION, conversation=conversation),
            vault.ask(QUESTION, conversation=conversation),
            [vault.entity(entity.name) for entity in vault.entities()],
            vault.graph(),
            vault.facts.list(),
        ]
    )


@pytest.mark.parametrize("how", ["forget", "correct"])
def test_it_is_gone_at_once_from_a_long_lived_vault(vault, how):
    said = vault.observe("My daughter is Ines", "Ines, a fine name.", conversation="c")
    assert "Ines" in everything(vault, "c")
    with Vault(vault.root) as other:
        getattr(other.facts, how)(said.facts[0].id, *["Daughter is Rita"] * (how == "correct"))
    after = everything(vault, "c")
    assert "Ines" not in after
    assert ("Rita" in after) == (how == "correct")


def test_the_exchange_that_taught_it_leaves_the_window(vault):
    said = vault.observe("My daughter is Ines", "Ines, a fine name.", conversation="c")
    vault.observe("The weather is grim", conversation="c")
    assert "a fine name" in vault.context("", conversation="c").text
    vault.facts.forget(said.facts[0].id)
    assert [line.text for line in vault.context("", conversation="c").lines] == [
        "The weather is grim"
    ]


def test_it_is_gone_at_once_from_the_agent(vault, start_agent, cli):
    agent = start_agent(vault.root)
    reads = [
        ("search",),
        *((command, "--conversation", "c") for command in ("recall", "context", "ask")),
    ]
    cli(vault, "observe", "My daughter is Ines", "--conversation", "c")
    for read in reads:
        done = cli(vault, *read, QUESTION)
        assert "Ines" in done.stdout
        assert "No agent" not in done.stderr
    cli(vault, "fact", "forget", vault.facts.list()[0].id)
    assert [read for read in reads if "Ines" in cli(vault, *read, QUESTION).output] == []
    cli(vault, "entity", "show", "Ines", code=1)
    assert "Ines" not in agent.log


def test_forget_removes_the_lines_that_say_it(vault):
    where = vault.log(f"Told the team that {ATLAS}")
    vault.log("Atlas was slow today")
    gone = vault.facts.forget(vault.facts.add(ATLAS).id)
    assert (gone.copies, gone.elsewhere) == ([f"{where.path}:{where.line}"], [])
    assert [hit.text[12:] for hit in vault.search('"Atlas"')] == ["Atlas was slow today"]
    assert "git history still holds it" in gone.notice
    assert "Atlas" not in (vault.root / "Facts/retired.md").read_text()


@pytest.mark.parametrize(
    "text", ["My dentist is Dr. Roe", "I moved to Porto", "We use Postgres for billing"]
)
def test_it_is_not_learned_again_from_old_text(vault, texts, text):
    vault.facts.forget(vault.facts.add(text).id)
    seen = vault.observe(f"Morning! {text}.")
    assert (seen.facts, len(seen.skipped)) == ([], 1)
    vault.facts.add(text)
    vault.run("promote")
    assert texts(vault) == [text]


@pytest.mark.parametrize("stale", ["repeats", "verifies", "promotes", "learns it anew"])
@pytest.mark.parametrize("how", ["forget", "correct"])
def test_a_stale_device_does_not_bring_it_back(laptop, phone, converge, texts, day, how, stale):
    fact = laptop.facts.add(ATLAS)
    if stale != "learns it anew":
        converge()
    getattr(laptop.facts, how)(fact.id, *[RELEASE] * (how == "correct"))
    day(2)
    if stale == "verifies":
        phone.facts.verify(fact.id)
    elif stale == "promotes":
        for _ in range(3):
            phone.recall("where does Atlas deploy from?")
        assert phone.run("promote").changes
    else:
        phone.facts.add(ATLAS)
    converge()
    for device in (laptop, phone):
        assert texts(device) == [RELEASE] * (how == "correct")
        assert not any(ATLAS in file.read_text() for file in device.root.glob("Facts/*"))
        assert device.status().problems == []


@pytest.mark.parametrize("both", ["add", "repeat", "verify", "promote", "forget", "correct"])
def test_two_devices_doing_the_same_end_with_one_line(laptop, phone, converge, texts, day, both):
    fact = None if both == "add" else laptop.facts.add(ATLAS)
    converge()
    ids = []
    for number, device in enumerate((laptop, phone), 1):
        day(number)
        if both in ("add", "repeat"):
            ids.append(device.facts.add(ATLAS).id)
        elif both == "promote":
            for _ in range(2 + number):
                device.recall("where does Atlas deploy from?")
            device.run("promote")
        else:
            getattr(device.facts, both)(fact.id, *[RELEASE] * (both == "correct"))
    converge()
    expected = {"forget": [], "correct": [RELEASE]}.get(both, [ATLAS])
    stored = "".join(file.read_text() for file in phone.root.glob("Facts/*"))
    assert (texts(phone), stored.count("Atlas")) == (expected, len(expected))
    assert laptop.status().problems == phone.status().problems == []


@pytest.mark.parametrize("personal", [False, True])
@pytest.mark.parametrize("keep", [1, 2])
def test_two_corrections_of_one_fact_conflict(laptop, phone, converge, texts, personal, keep):
    fact = laptop.facts.add("Dentist is Dr. Lin", personal=personal)
    if personal:
        shutil.copytree(f"{laptop.root}-config", f"{phone.root}-config")
    converge()
    both = ["Dentist is Dr. Moss", "Dentist is Dr. Vega"]
    for device, text in zip((laptop, phone), both, strict=True):
        device.facts.correct(fact.id, text)
    converge()
    laptop.run("promote")
    [conflict] = laptop.conflicts.list()
    assert sorted(conflict.alternatives) == sorted(texts(laptop)) == both
    kept = laptop.conflicts.settle(conflict.id, keep).kept
    converge()
    assert (texts(phone), phone.status().problems) == (kept, [])
    with pytest.raises(VaultError, match=kept[0]):
        phone.facts.correct(fact.id, "Dentist is Dr. Orr")
    assert personal != ("Dentist" in (phone.root / "Facts/long-term.md").read_text())


def test_the_shared_audience_changes_no_private_fact(vault, texts):
    [mine] = vault.observe("My editor is Helix").facts
    for change in (vault.facts.forget, lambda id, **who: vault.facts.correct(id, "x", **who)):
        with pytest.raises(VaultError, match="There is no fact"):
            change(mine.id, audience="shared")
    twin = vault.facts.add(mine.text, audience="shared")
    with pytest.raises(VaultError, match="Only the owner"):
        vault.facts.verify(twin.id, audience="shared")
    vault.facts.forget(twin.id, audience="shared")
    vault.facts.add("Editor is Emacs", audience="shared")
    vault.run("promote")
    assert texts(vault) == [mine.text, "Editor is Emacs"]
