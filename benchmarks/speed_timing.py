"""The rows of the speed benchmark that time one thing. Each is run in a fresh process."""

import random
import resource
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from speed_vault import Author

from vaultsync import Vault
from vaultsync.language.embedding import load_model
from vaultsync.notes.parse import parse_note
from vaultsync.progress import no_progress

Clock = Callable[[], float]
_WARM_UP, _QUERIES = 100, 400
_PROCESSES = 11
_LOGS = 40


def cpu_time() -> float:
    """Of this process and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(clock: Clock, work: Callable[[], object]) -> float:
    start = clock()
    work()
    return clock() - start


def entries_of(root: Path) -> list[str]:
    notes = (parse_note(str(file), file.read_text("utf-8")) for file in sorted(root.glob("*/*.md")))
    return [entry.text for note in notes for entry in note.entries]


def questions(root: Path, size: int, count: int, seed: int) -> list[str]:
    """All different, each about a line of some note."""
    author, chance, notes = Author(size, seed), random.Random(seed), sorted(root.glob("*/*.md"))
    found: dict[str, None] = {}
    while len(found) < count:
        lines = chance.choice(notes).read_text("utf-8").splitlines() or [""]
        found[author.question(chance.choice(lines))] = None
    return list(found)


def command(root: Path, *arguments: str) -> list[str]:
    return [str(Path(sys.executable).with_name("vaultsync")), "-C", str(root), *arguments]


def own_build(clock: Clock, root: Path) -> float:
    with Vault(root) as vault:
        return timed(clock, partial(vault.index, rebuild=True))


def whoosh_build(clock: Clock, root: Path) -> float:
    """Whoosh as its manual has it. The notes are read and split before the clock starts."""
    from whoosh import analysis, fields, index

    entries = entries_of(root)
    schema = fields.Schema(number=fields.STORED, text=fields.TEXT(analysis.StemmingAnalyzer()))
    with tempfile.TemporaryDirectory() as folder:
        start = clock()
        writer = index.create_in(folder, schema).writer()
        for number, text in enumerate(entries):
            writer.add_document(number=number, text=text)
        writer.commit()
        return clock() - start


def encode_candidates(root: Path, size: int) -> None:
    """Stores the sentence vectors that `warm_recall` needs. An agent would have stored them all."""
    with Vault(root) as vault:
        for query in questions(root, size, _WARM_UP + _QUERIES, seed=2):
            vault.recall(query)


def warm_recall(clock: Clock, root: Path, size: int) -> tuple[float, float, float, float]:
    """The median, the 95th percentile, the baseline's median, and the share with a memory."""
    import bm25s

    model, problem = load_model("default", root, no_progress)
    if model is None:
        raise SystemExit(str(problem))
    entries = entries_of(root)
    vectors, keywords = model.encode(entries), bm25s.BM25()
    keywords.index(bm25s.tokenize(entries, show_progress=False), show_progress=False)
    del entries

    def baseline(query: str) -> None:
        tokens = bm25s.tokenize(query, return_ids=False, show_progress=False)
        keywords.retrieve(tokens, k=10, show_progress=False)
        vectors @ model.encode([query])[0]

    ours, theirs, answered = [], [], 0
    with Vault(root) as vault:
        for query in questions(root, size, _WARM_UP + _QUERIES, seed=2):
            start = clock()
            answered += bool(vault.recall(query).memories)
            ours.append(clock() - start)
            theirs.append(timed(clock, partial(baseline, query)))
    ours, theirs, share = ours[_WARM_UP:], theirs[_WARM_UP:], answered / len(ours)
    slow = statistics.quantiles(ours, n=20)[-1]
    return statistics.median(ours), slow, statistics.median(theirs), share


def recall_commands(root: Path, size: int, seed: int) -> list[list[str]]:
    return [
        command(root, "recall", question)
        for question in questions(root, size, 1 + _PROCESSES, seed)
    ]


def in_turns(clock: Clock, *series: Sequence[list[str]]) -> list[float]:
    """The median of each series of commands. The first of each is not counted."""
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    rounds = [
        [timed(clock, partial(run, args)) for args in turn] for turn in zip(*series, strict=True)
    ]
    return [statistics.median(own[1:]) for own in zip(*rounds, strict=True)]


def log_and_find(clock: Clock, *vaults: tuple[Path, int]) -> list[float]:
    """The median for each vault and its size. They take turns, and the first two do not count."""
    opened = [(Vault(root), Author(size, seed=4)) for root, size in vaults]
    rounds = [
        [timed(clock, partial(_log_and_find, vault, author.sentence())) for vault, author in opened]
        for _ in range(2 + _LOGS)
    ]
    return [statistics.median(own[2:]) for own in zip(*rounds, strict=True)]


def _log_and_find(vault: Vault, sentence: str) -> None:
    word = f"ref{secrets.token_hex(4)}"
    written = vault.log(f"Filed {word}. {sentence}")
    hit = vault.search(f"filed {word}")[0]
    if (hit.path, hit.line) != (written.path, written.line):
        raise SystemExit(f"The line with {word} was logged, and not found.")
