"""The shortcuts that a large index takes give what the long way gives."""

import random
from collections import Counter

import numpy as np
import pytest

from vaultsync import Vault
from vaultsync.index import table
from vaultsync.index.ranking.best_rows import BestRows, highest
from vaultsync.index.storage import postings
from vaultsync.index.storage.manifest import Manifest
from vaultsync.index.storage.merge_policy import MOST_ROWS, worth_merging
from vaultsync.index.storage.vectors import embed
from vaultsync.language.frequency import frequencies

WORDS = [word for word in frequencies("en") if word.isalpha()][300:3300]


def reader_of(vault):
    with vault._session.call() as call:
        return call.index.reader(call.audience)


@pytest.mark.parametrize("seed", range(20))
def test_the_highest_are_those_that_sorting_finds(seed):
    chance = np.random.default_rng(seed)
    size, count = chance.choice([0, 30, 5000, 60_000]), chance.choice([1, 40, 900])
    scores = chance.normal(size=size).round(chance.choice([0, 4]))
    # Every other seed puts the best rows where the sample looks.
    scores[:: 1 + size // 4096] += 9 * (seed % 2)
    allowed = chance.random(size) < chance.choice([0.01, 0.9])
    floor = min(np.sort(scores[allowed])[-count:], default=0)
    expected = np.flatnonzero(allowed & (scores >= floor))
    assert highest(scores, allowed, count).tolist() == expected.tolist()


def test_signs_and_four_bits_find_nearly_the_rows_that_the_whole_vectors_do(vault_of):
    chance = random.Random(1)
    lines = [" ".join(chance.sample(WORDS, 6)) for _ in range(4020)]
    view = reader_of(vault_of({"Words.md": "".join(f"- {line}\n" for line in lines[20:])})).view
    rows, shares = view.rows_in("Words.md")[1:], []
    allowed, whole = np.isin(np.arange(len(view.visible)), rows), view.model.encode(lines[20:])
    for query in lines[:20]:
        exact, [vector] = whole @ view.model.encode([query])[0], embed(view.model, [query])
        assert np.abs(view.vectors(rows) @ vector - exact).max() < 0.04
        best = BestRows(view, vector)(allowed, 20)
        shares.append(np.isin(rows[np.argsort(-exact)[:10]], best).mean())
    assert np.mean(shares) > 0.95


def test_an_open_vault_answers_as_a_new_one_through_many_writes(vault_of, save, monkeypatch):
    """Its table grows, is numbered anew now and then, and has long lists and encrypted rows."""
    monkeypatch.setattr(table, "_SPARE_ROWS", 60)
    monkeypatch.setattr(postings, "_LONGEST_LIST", 3)
    chance, vault = random.Random(2), vault_of({}, "episodes:\n  keep: true\n")
    where, sizes = {"host": "hermes", "session": "1", "chat": {"platform": "cli"}}, []

    def answers(vault):
        every = (("the crate", "owner"), ("the crate", "shared"), ("my migraine", "owner"))
        found = [vault.search(query, 999, audience) for query, audience in every]
        return [Counter((hit.path, hit.text, round(hit.score, 2)) for hit in own) for own in found]

    for step in range(24):
        path, word = f"Barn {chance.randrange(4)}.md", chance.choice(WORDS)
        if step % 8 == 0:
            vault.conversations.turn(where, f"I take the {word} pills for my migraine.", "Noted.")
        elif step % 8 == 4:
            vault.remember(f"The {word} crate is in the loft")
        elif step % 8 == 7:
            (vault.root / path).unlink(missing_ok=True)
        else:
            lines = (f"- The {word} crate {n} {'#private' * (n % 2)}\n" for n in range(step))
            save(vault.root, {path: "".join(lines)})
        vault.refresh()
        sizes.append(len(reader_of(vault).view.visible))
        with Vault(vault.root) as anew:
            assert answers(vault) == answers(anew)
    assert min(np.diff(sizes)) < 0 < max(np.diff(sizes))
    before = answers(vault)
    monkeypatch.undo()
    vault.index(rebuild=True)
    assert answers(vault) == before and all(before)


@pytest.mark.parametrize(
    ("live", "dead", "merged"),
    [
        ([1, 1, 0.6], [0, 0, 0], []),
        ([1, 0.4, 0.4, 0.4, 0.1], [0] * 5, [3, 4]),
        ([1, 0.3, 0.2], [0, 0, 0], [1, 2]),
        ([0.7, 1, 0.001], [0.3, 0, 0], [0]),
    ],
)
def test_no_merge_makes_a_shard_above_the_limit(live, dead, merged):
    # Sizes differ a little, as they would.
    rows = Counter({str(at): int(share * MOST_ROWS) - at for at, share in enumerate(live)})
    stored = {name: rows[name] + int(dead[int(name)] * MOST_ROWS) for name in rows}
    chosen = worth_merging(Manifest("", rows=stored, live=rows))
    assert chosen >= set(map(str, merged)) and bool(chosen) == bool(merged)
    assert sum(rows[name] for name in chosen) <= MOST_ROWS
