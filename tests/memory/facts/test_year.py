"""A year of daily use, against a plain model of what should hold."""

import random

import pytest

CAP = 1500
THINGS = (
    "anvil barrow chisel dinghy easel funnel gazebo hammock inkwell jigsaw kayak lantern mallet "
    "nozzle oboe pulley quilt ratchet sickle trowel ukulele vise wrench yoke zither"
).split()


@pytest.mark.slow
def test_a_year(vault, day, git):
    with (vault.root / "vaultsync.yaml").open("a") as settings:
        settings.write(f"hot:\n  cap: {CAP}\n")
    vault.commit()
    chance, unused = random.Random(4), list(THINGS)
    hot, facts = ["Never use emoji", "The gate sticks"], {}
    vault.hot.add(hot[0])
    vault.hot.add(hot[1], pin=True)

    def is_permanent(fact):
        return fact["verified"] or (fact["confidence"] >= 0.8 and fact["references"] >= 3)

    def holding(today):
        return {
            k: fact
            for k, fact in facts.items()
            if is_permanent(fact) or today - fact["stated"] < 90
        }

    def hot_text():
        return "".join(
            (vault.root / path).read_text() for path in ("MEMORY.md", "USER.md", "NOW.md")
        )

    for today in range(365):
        day(today)
        if today % 6 == 0:
            hot.append(f"Crate {today} holds part {chance.randrange(10**6)} of the old pump")
            vault.hot.add(hot[-1])
        if today % 14 == 0 and unused:
            thing, confidence = unused.pop(), chance.choice([0.5, 0.9, 0.9])
            added = vault.facts.add(
                f"The {thing} needs oiling", confidence=confidence, personal=chance.random() < 0.3
            )
            facts[thing] = {
                "id": added.id,
                "confidence": confidence,
                "stated": today,
                "references": 0,
                "verified": False,
            }
        thing = chance.choice(sorted(holding(today)))
        fact, roll = facts[thing], chance.random()
        if roll < 0.3:
            assert thing in vault.recall(f"where is my {thing}?").text
            fact["references"] += 1
        elif roll < 0.33:
            vault.facts.add(f"the {thing} needs oiling.", confidence=fact["confidence"])
            fact.update(stated=today, references=fact["references"] + 1)
        elif roll < 0.34:
            fact["verified"] = vault.facts.verify(fact["id"]).verified
        elif roll < 0.35 and len(holding(today)) > 1:
            vault.facts.forget(facts.pop(thing)["id"])
        assert len(hot_text()) <= CAP
        # The device is off for a month, and facts must expire all the same.
        has_run = not 200 <= today < 230 and vault.run("promote")
        listed = {fact.id: fact.tier == "long-term" for fact in vault.facts.list()}
        expected = {fact["id"]: is_permanent(fact) for fact in holding(today).values()}
        assert listed == expected if has_run else listed.keys() == expected.keys(), today

    earned = [fact for fact in facts.values() if is_permanent(fact) and not fact["verified"]]
    assert min(len(earned), len(facts) - len(expected)) >= 3
    stored = "".join(
        (vault.root / f"Facts/{path}-term.md").read_text() for path in ("short", "long")
    )
    assert stored.count("[id: ") == len(expected)
    assert sum(map(len, hot)) > CAP
    assert all(entry in hot_text() for entry in hot[:2])
    notes = "".join(file.read_text() for file in vault.root.rglob("*.md"))
    assert [entry for entry in hot if notes.count(entry) != 1] == []
    assert hot[2] in vault.recall(hot[2]).text
    assert git(vault.root, "status", "--porcelain") == ""
    assert vault.status().problems == []
