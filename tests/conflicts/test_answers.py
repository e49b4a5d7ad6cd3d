import pytest

from vaultsync.merge.note_merge import merge_text
from vaultsync.store.database import select
from vaultsync.store.repository import Repository


def answered_twice(vault, save, path, *answers):
    """Saves the merge of each answer's note, and returns those notes."""
    file, sides = vault.root / path, []
    base = file.read_text()
    for answer in answers:
        save(vault.root, {path: base})
        vault.commit()
        answer()
        sides.append(file.read_text())
    assert merge_text(base, *sides) == merge_text(base, *sides[::-1])
    save(vault.root, {path: merge_text(base, *sides)})
    vault.commit()
    return sides


def last_wake_up(vault):
    query = "SELECT name, key FROM outbox ORDER BY number"
    room, key = select(Repository(vault.root), query)[-1]
    assert key.startswith("settled:")
    [text] = [news.text for news in vault.rooms.catchup(room).news if "What holds" in news.text]
    return room, text


@pytest.mark.parametrize(("keep", "city"), [(1, "Porto"), (2, "Faro")])
def test_a_decision(keyword_vault_of, save, monkeypatch, keep, city):
    vault = keyword_vault_of({})
    decision = vault.decisions.add("Where to?", ["Faro", "Porto"], room="trips")

    def pick(option):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-0{3 - option}T10:00")
        vault.decisions.pick(decision.uid, option)

    sides = answered_twice(vault, save, decision.path, lambda: pick(1), lambda: pick(2))
    [conflict] = vault.conflicts.list()
    assert conflict.alternatives == ["decided: Porto", "decided: Faro"]
    assert (vault.root / decision.path).read_text().count("[x]") == 1
    vault.conflicts.settle(conflict.id, keep)
    assert (vault.root / decision.path).read_text() == sides[city == "Porto"]
    room, text = last_wake_up(vault)
    assert room == "trips" and text.endswith(f"What holds is: decided: {city}")


@pytest.mark.parametrize("comment", ["", 'Fine, "as is": `go`'])
@pytest.mark.parametrize("keep", [1, 2])
def test_a_draft(keyword_vault_of, save, keep, comment):
    vault = keyword_vault_of({})
    draft = vault.drafts.add("To the plumber", "Come on Friday", room="house")
    answers = (
        lambda: vault.drafts.send_back(draft.uid, "Too curt"),
        lambda: vault.drafts.accept(draft.uid, comment),
    )
    sides = answered_twice(vault, save, draft.path, *answers)
    [conflict] = vault.conflicts.list()
    vault.conflicts.settle(conflict.id, keep)
    assert (vault.root / draft.path).read_text() == sides[keep - 1]
    assert last_wake_up(vault)[1].count("returned: Too curt" if keep == 1 else "accepted") == 1


def test_answers_as_an_earlier_release_merged_them(keyword_vault_of):
    lost = "- Another device had this in the frontmatter: `{}` #conflict\n".format
    decision = "---\ntype: decision\nstate: decided\npicked: {}\ndecided: 2031-03-02\n---\n"
    vault = keyword_vault_of(
        {
            "Decisions/Trip.md": decision.format("Porto")
            + "## Options\n\n- [x] Faro\n- [x] Porto\n"
            + lost("decided: 2031-03-01")
            + lost("picked: Faro"),
            "Drafts/Note.md": "---\ntype: draft\nstate: returned\ncomment: Too curt\n---\nCome\n\n"
            + lost("state: accepted"),
        }
    )
    for conflict in vault.conflicts.list():
        vault.conflicts.settle(conflict.id, 2)
    options = "## Options\n\n- [x] Faro\n- [ ] Porto\n"
    assert (vault.root / "Decisions/Trip.md").read_text() == decision.format("Faro") + options
    draft = vault.drafts.show("Note")
    assert (draft.state, draft.comment, draft.body) == ("accepted", None, "Come")
