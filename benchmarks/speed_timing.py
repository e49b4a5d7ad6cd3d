"""What the speed benchmark measures within one process. Each is run in a fresh one."""

import random
import statistics
import string
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from life_stories import where
from speed_text import Turn

from vaultsync import Vault
from vaultsync.index.index import IndexReader
from vaultsync.index.view import View
from vaultsync.progress import no_progress
from vaultsync.vault import open_session

WARM_UP = 20
_DIMENSIONS = 256

Times = dict[str, list[float]]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(times: Times, skipped: int = 0) -> dict[str, float]:
    return {name: statistics.median(own[skipped:]) for name, own in times.items()}


def new_word() -> str:
    """No vault has it."""
    return "".join(random.choices(string.ascii_lowercase, k=9)).capitalize()


@contextmanager
def _reader(root: Path) -> Iterator[IndexReader]:
    with closing(open_session(root, "api", no_progress)) as session, session.call() as call:
        yield call.index.reader(call.audience)


def _entries(root: Path) -> list[str]:
    with _reader(root) as reader:
        return [reader.view.text(row) for row in np.flatnonzero(reader.view.visible).tolist()]


def index(root: Path, rebuild: bool = False) -> float:
    with Vault(root) as vault:
        return timed(partial(vault.index, rebuild=rebuild))


def whoosh_build(root: Path) -> float:
    """Whoosh as its manual has it. The notes are read and split before the clock starts."""
    from whoosh import analysis, fields
    from whoosh.index import create_in

    entries = _entries(root)
    schema = fields.Schema(number=fields.STORED, text=fields.TEXT(analysis.StemmingAnalyzer()))
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        writer = create_in(folder, schema).writer()
        for number, text in enumerate(entries):
            writer.add_document(number=number, text=text)
        writer.commit()
        return time.perf_counter() - start


def drop_vectors(root: Path, as_if_done: bool = False) -> None:
    """Deletes the stored sentence vectors. After `as_if_done`, an agent takes every note for
    encoded, so it works out a vector only when a message needs it."""
    with _reader(root) as reader:
        reader.sentence_vectors.clear()
    if as_if_done:
        with patch.object(View, "rows_in", lambda *_: np.zeros(0, np.int64)):
            encode_all(root)


def encode_all(root: Path) -> None:
    with Vault(root) as vault:
        while not vault.encode_ahead():
            pass


def encode_for(root: Path, messages: Sequence[str]) -> None:
    """Stores the vectors of the entries that these messages bring up, but not their own."""
    with Vault(root) as vault:
        for message in messages:
            vault.conversations.prompt(where(new_word()), message)


def save_bm25s(root: Path, folder: Path) -> None:
    import bm25s

    keywords = bm25s.BM25()
    keywords.index(bm25s.tokenize(_entries(root), show_progress=False), show_progress=False)
    keywords.save(folder, show_progress=False)


def recall(root: Path, size: int, bm25s_folder: Path, questions: Sequence[str]) -> Times:
    """Ours and the floor take turns. `answered` is 1 for each question that recalled a memory."""
    import bm25s

    keywords = bm25s.BM25.load(bm25s_folder)
    vectors = np.random.default_rng(0).random((size, _DIMENSIONS), np.float32)
    vectors -= 0.5
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]

    def floor(question: str, vector: np.ndarray) -> None:
        tokens = bm25s.tokenize(question, return_ids=False, show_progress=False)
        keywords.retrieve(tokens, k=10, show_progress=False)
        vectors @ vector

    times: Times = defaultdict(list)
    with Vault(root) as vault:
        for number, question in enumerate(questions):
            start = time.perf_counter()
            memories = vault.recall(question).memories
            times["ours"].append(time.perf_counter() - start)
            times["floor"].append(timed(partial(floor, question, vectors[number])))
            times["answered"].append(bool(memories))
    return {name: own[WARM_UP:] for name, own in times.items()}


Step = Callable[[Vault, Turn], dict[str, float]]
"""Does something with a real exchange, and returns its times by name."""


def on_each(roots: Sequence[Path], step: Step, turns: Sequence[Turn]) -> list[dict[str, float]]:
    """The medians of each vault. They stay open and take turns; the first two do not count."""
    times: list[Times] = [defaultdict(list) for _ in roots]
    with ExitStack() as stack:
        vaults = [stack.enter_context(Vault(root)) for root in roots]
        for turn in turns:
            for vault, own in zip(vaults, times, strict=True):
                for name, seconds in step(vault, turn).items():
                    own[name].append(seconds)
    return [medians(own, skipped=2) for own in times]


def turn_and_find(vault: Vault, turn: Turn) -> dict[str, float]:
    message = f"{turn[0]}\nThe folder is labelled {(word := new_word())}."
    saving = timed(partial(vault.conversations.turn, where("turns"), message, turn[1]))
    return {"A turn, then finding it": saving + _finding(vault, word)}


def log_and_find(vault: Vault, turn: Turn) -> dict[str, float]:
    line = f"Labelled the folder {(word := new_word())}. {' '.join(turn[0].split()[:20])}"
    return {"`log`, then finding it": timed(partial(vault.log, line)) + _finding(vault, word)}


def learn_a_fact(vault: Vault, turn: Turn) -> dict[str, float]:
    message = f"My editor is {(word := new_word())}."
    learning = timed(partial(vault.conversations.turn, where("facts"), message, turn[1]))
    finding = _finding(vault, word)
    if not any(word in fact.text for fact in vault.facts.list()):
        raise SystemExit(f"No fact was learned from: {message}")
    return {"A turn that learns a fact": learning, "The same, then finding it": learning + finding}


def status(vault: Vault, _: Turn) -> dict[str, float]:
    return {"`status` of an open vault": timed(vault.status)}


def history(root: Path, episodes: bool) -> float:
    with Vault(root) as vault:
        vault.search(new_word())
        return timed(partial(vault.history, new_word(), episodes=episodes))


def _finding(vault: Vault, word: str) -> float:
    start = time.perf_counter()
    if not any(word in hit.text for hit in vault.search(word)):
        raise SystemExit(f"The line with {word} was saved, and not found.")
    return time.perf_counter() - start
