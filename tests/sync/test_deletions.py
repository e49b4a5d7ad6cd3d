"""A change that deletes most of the vault stops the sync."""

import pytest


@pytest.fixture
def many(laptop):
    notes = {f"Inbox/{number}.md": f"- note number {number}\n" for number in range(20)}
    laptop.save(notes).sync()
    return list(notes)


@pytest.mark.parametrize("how", ["deleted", "emptied", "committed by hand"])
def test_wiping_most_of_the_vault_stops_and_asks(laptop, many, remote, git, how):
    before = laptop.head()
    laptop.save(dict.fromkeys(many, "\n")) if how == "emptied" else laptop.delete(*many)
    if how == "committed by hand":
        laptop.git("commit", "-qam", "oops")
    result = laptop.try_sync()
    assert not result.ok and "20 of 29 notes" in str(result.problems[0])
    assert "--allow-deletions" in str(laptop.problems()[0])
    assert git(remote, "rev-parse", "HEAD").strip() == before
    assert laptop.sync(allow_deletions=True).pushed
    assert laptop.problems() == []


def test_an_incoming_wipe_stops_and_asks(laptop, phone, many, remote):
    phone.sync()
    # Deletions that were allowed while offline need no second permission to be pushed.
    away = remote.rename(remote.with_name("unplugged"))
    assert laptop.delete(*many).try_sync(allow_deletions=True).committed == sorted(many)
    away.rename(remote)
    laptop.sync()
    for problems in (phone.try_sync().problems, phone.problems()):
        assert [problem.kind for problem in problems] == ["mass-deletion"]
    assert all((phone.root / path).exists() for path in many)
    assert phone.sync(allow_deletions=True).received == sorted(many)
    assert not (phone.root / "Inbox").exists()


def test_moving_most_of_the_vault_is_no_deletion(laptop, phone, many):
    phone.sync()
    laptop.rename("Inbox", "Guides").sync()
    assert laptop.subject() == "edit: rename 20 notes"
    assert len(phone.sync().received) == 40
