import json
import shutil

import pytest
from whoosh import index, query

from vaultsync import Vault
from vaultsync.index.storage import merge_policy


def shards(vault):
    return list((vault.root / ".git/vaultsync/cache/index").glob("shard-*"))


def stored_rows(vault):
    manifest = vault.root / ".git/vaultsync/cache/index/manifest.json"
    return sum(json.loads(manifest.read_text())["rows"].values())


def answers(vault):
    return [
        (vault.search("crate 3 barn", 30, who), vault.recall("Is Maya's crate in barn 2?", who))
        for who in ("owner", "shared")
    ], vault.entity("Maya")


def crates(barn, word="Crate"):
    lines = (f"- {word} {n} of [[Maya]] in barn {barn} {'#private' * (n % 2)}\n" for n in range(9))
    return {f"Barn {barn}.md": "".join(lines)}


@pytest.fixture
def scattered(vault_of, save, monkeypatch):
    """Six shards, as months of writes would leave them."""
    monkeypatch.setattr(merge_policy, "_QUICK_ROWS", 0)
    vault = vault_of({"People/Maya.md": "Keeps bees.\n"})
    for barn in range(6):
        save(vault.root, crates(barn))
        vault.refresh()
    assert len(shards(vault)) == 6
    return vault


def test_compacting_leaves_one_shard_and_the_same_answers(scattered):
    before = answers(scattered)
    assert scattered.keep_compact()
    assert scattered.compact().shards == 6
    assert answers(scattered) == before
    scattered.refresh()
    assert answers(scattered) == before
    assert len(shards(scattered)) == 1
    assert not scattered.keep_compact() and scattered.compact().shards == 0


def test_what_is_written_during_a_compaction_is_neither_held_up_nor_lost(scattered, save):
    def meanwhile(label, done, total):
        if label == "Indexing notes" and done == 3:
            save(scattered.root, crates(0, "Barrel") | crates(5, "Barrel"))
            (scattered.root / "Barn 1.md").unlink()
            scattered.log("Swept the yard")
            scattered.refresh()
            assert scattered.search("swept")

    with Vault(scattered.root, progress=meanwhile) as other:
        assert other.compact().shards
    with Vault(scattered.root) as anew:
        assert {hit.path for hit in anew.search('"barrel"', 99)} == {"Barn 0.md", "Barn 5.md"}
        assert {hit.path[5] for hit in anew.search('"crate"', 99)} == set("234")
        before = answers(anew)
        anew.index(rebuild=True)
        assert answers(anew) == before == answers(scattered)


def test_the_cache_can_be_deleted_during_a_compaction_and_during_a_build(scattered):
    deletions = ["building", "compacting"]

    def meanwhile(label, done, total):
        if label == "Indexing notes" and done == 3 and deletions:
            deletions.pop()
            shutil.rmtree(scattered.root / ".git/vaultsync/cache")

    before = answers(scattered)
    with Vault(scattered.root, progress=meanwhile) as other:
        assert other.compact().shards == 0
        assert answers(other) == before and not deletions


def test_the_rows_of_changed_notes_are_dropped(vault_of, save):
    vault = vault_of(crates(0) | crates(1) | crates(2))
    vault.refresh()
    rows = stored_rows(vault)
    (vault.root / "Barn 0.md").unlink()
    vault.refresh()
    assert (stored_rows(vault), vault.compact().shards) == (rows, 1)
    assert stored_rows(vault) == rows - 10


def test_with_nobody_to_compact_shards_still_do_not_pile_up(scattered, save):
    for barn in range(6, 40):
        save(scattered.root, crates(barn))
        scattered.refresh()
        assert len(shards(scattered)) <= 17
    assert len(scattered.search('"crate 4"', 99)) == 40


def test_changes_to_long_notes_are_folded_together_too(vault_of, save):
    vault = vault_of({})
    for barn in range(12):
        save(vault.root, {f"Barn {barn}.md": "".join(f"- Crate {n}\n" for n in range(60))})
        vault.refresh()
        assert len(shards(vault)) <= 5


def test_a_shard_is_an_ordinary_whoosh_index(vault_of):
    vault = vault_of({"Barn.md": "- Hay\n- Straw\n- Hay on hay\n"})
    vault.refresh()
    with index.open_dir(shards(vault)[0]).searcher() as searcher:
        assert len(list(searcher.docs_for_query(query.Term("words", "hay")))) == 2
        assert searcher.frequency("words", "hay") == 3
        assert b"straw" in searcher.lexicon("words")
