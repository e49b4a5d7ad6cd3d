"""The last state of a project: what was decided, what was done, and what is next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from vaultsync.index.index import IndexReader
from vaultsync.index.view import View
from vaultsync.language.content_words import content_words
from vaultsync.memory.progress.exchanges import (
    LINE_CHARACTERS,
    Exchange,
    Sentence,
    in_order_of_time,
    quotation,
    read_exchanges,
    replacements,
)
from vaultsync.memory.progress.roles import Role, is_finished
from vaultsync.memory.recall.dated_words import with_dates
from vaultsync.memory.recall.plain_text import cut
from vaultsync.memory.recall.selection import Memory

_MOST_EPISODES, _MOST_EXCHANGES = 12, 16
# An episode that leaves nothing open is a small request, unless it has this many files or steps,
# or has begun a branch.
_MANY = 3
# So many episodes before the last work may be part of it, if they are this recent.
_EPISODES_BEFORE, _DAYS_BEFORE = 2, 7
_CHARACTERS, _OF_A_PART, _OF_THE_FILES = 600, 220, 100
_RESULTS = Role.DONE, Role.ALL_DONE, Role.FIX


@dataclass(frozen=True)
class State:
    """`work` has the last real work's exchanges, those that tell most about it first. `since`
    has the small requests of later episodes, the latest first."""

    work: list[Exchange]
    since: list[Exchange]
    decided: list[Sentence]
    open: list[Sentence]
    branch: str


def state_of(reader: IndexReader, mask: np.ndarray) -> State:
    """Reads the latest of the episodes whose rows are in the `mask`."""
    view, episodes = reader.view, latest_episodes(reader, mask)
    since: list[Exchange] = []
    for episode in episodes:
        if _is_real_work(episode):
            break
        since = episode + since
    else:
        episode, since = since[-_MOST_EXCHANGES:], []
    work = episode
    for earlier in islice(episodes, _EPISODES_BEFORE):
        branches = {_last_branch(earlier), _last_branch(episode)} - {""}
        days = view["day"][episode[0].sentences[0].row] - view["day"][earlier[0].sentences[0].row]
        if len(branches) < 2 and days <= _DAYS_BEFORE:
            work = earlier + work
    unfinished = ((at, _unfinished(work[at:] + since)) for at in reversed(range(len(work))))
    last_open, left = next(((at, own) for at, own in unfinished if own), (-1, []))
    # The work ends with its last edit, or where it was said what is left.
    edited = [at for at, exchange in enumerate(work) if exchange.files]
    last_episode = len(work) - len(episode)
    end = max([last_open, *edited[-1:]]) if last_open >= last_episode else len(work) - 1
    start = _start_of(work[: end + 1], last_episode)
    return State(
        work[start : end + 1][::-1] + work[end + 1 :],
        since[::-1],
        [one for exchange in (work + since)[::-1] for one in exchange.having(Role.DECIDED)],
        left,
        _last_branch(work[: end + 1]),
    )


def _start_of(work: list[Exchange], last_episode: int) -> int:
    """The work began with its branch, or else with its first file."""
    texts = [" ".join(one.text for one in exchange.having(Role.DONE)) for exchange in work]
    branched = [at for at, text in enumerate(texts) if "branch" in text.lower()]
    placed = (at for at, text in enumerate(texts) if work[at].files or _names_a_place(text))
    in_last = (at for at in branched if at >= last_episode)
    return next(in_last, branched[-1] if branched else next(placed, last_episode))


def latest_episodes(reader: IndexReader, mask: np.ndarray) -> Iterator[list[Exchange]]:
    """Yields the last exchanges of each episode, the latest episode first."""
    view = reader.view
    notes = view["note"][in_order_of_time(view, mask & view["opens_message"])[::-1]]
    for note in notes[np.sort(np.unique(notes, return_index=True)[1])[:_MOST_EPISODES]].tolist():
        rows = view.rows_in(view.notes[note].path)
        rows = rows[mask[rows]]
        numbers = view.exchange_numbers(rows)
        exchanges = read_exchanges(reader, rows[numbers > numbers[-1] - _MOST_EXCHANGES])
        if exchanges := [exchange for exchange in exchanges if exchange.sentences]:
            yield exchanges


def _is_real_work(episode: list[Exchange]) -> bool:
    files = {file for exchange in episode for file in exchange.files}
    steps = sum(bool(exchange.having(*_RESULTS)) for exchange in episode)
    texts = (one.text.lower() for exchange in episode for one in exchange.having(Role.DONE))
    is_large = len(files) >= _MANY or steps > _MANY or any("branch" in text for text in texts)
    return is_large or any(exchange.having(Role.OPEN) for exchange in episode)


def _last_branch(exchanges: Sequence[Exchange]) -> str:
    return next((exchange.branch for exchange in reversed(exchanges) if exchange.branch), "")


def _unfinished(exchanges: Sequence[Exchange]) -> list[Sentence]:
    """What the first exchange leaves open, and none of the others finishes."""
    first, *others = exchanges
    later = [(one.text, one.role) for exchange in others for one in exchange.sentences]
    # "Done." reports whatever was asked for.
    answered = (exchange for exchange in others if exchange.having(Role.DONE))
    later += [(one.text, Role.DONE) for done in answered for one in done.having(Role.REQUEST)]
    replied = [(one.text, one.role) for one in first.reply]
    left = [
        one
        for one in sorted(first.having(Role.OPEN), key=first.message.__contains__)
        if not is_finished(one.text, later + replied * (one in first.message))
    ]
    # "So that comes next" means nothing without the sentence before it.
    leads = (lead for one in left for lead in first.before(one) if lead.role != Role.DONE)
    return left + [lead for lead in leads if len(content_words(lead.text)) > 1 and lead not in left]


def summary(reader: IndexReader, state: State, project: str) -> list[Memory]:
    """Three lines at most, of whole sentences. What is next has the first claim on the room."""
    view = reader.view
    files = dict.fromkeys(file for exchange in state.work for file in exchange.files)
    place = [f"on branch {state.branch}"] * bool(state.branch)
    place += [f"in {cut(', '.join(files), _OF_THE_FILES)}"] * bool(files)
    done = [one for exchange in state.work for one in exchange.having(*_RESULTS)]
    done = [one for one in done if len(content_words(one.text)) > 1] or done
    # The last step alone seldom says what the work is. One that names its branch or file does.
    done[1:] = sorted(done[1:], key=lambda one: not _names_a_place(one.text))
    label = " ".join(["Done", *place])
    following = _line(view, "Next", state.open, _OF_A_PART)
    decided = _line(
        view, "Decided", _current(reader, state.decided[:2], project), _OF_A_PART * 3 // 4
    )
    used = sum(len(memory.shown) + 1 for memory in (*following, *decided))
    return [*decided, *_line(view, label, done, _CHARACTERS - used), *following]


def _current(reader: IndexReader, decided: list[Sentence], project: str) -> list[Sentence]:
    """Puts what has replaced a decision in its place."""
    new = {
        old: Sentence(version.rows[0], 0, version.words, Role.DECIDED, False)
        for old, version in replacements(reader, decided, project).items()
    }
    rows = {sentence.row for sentence in new.values()}
    return [new.get(one, one) for one in decided if one in new or one.row not in rows]


def _names_a_place(text: str) -> bool:
    return "branch" in text.lower() or any(mark in w[1:-1] for w in text.split() for mark in "/.")


def _line(view: View, label: str, sentences: list[Sentence], size: int) -> list[Memory]:
    """If none of the sentences fits, the first one is cut."""
    room = min(size, LINE_CHARACTERS) - len(f"- {label}:  (assistant, 2026-01-31)")
    chosen: list[Sentence] = []
    for sentence in sentences:
        if len(sentence.text) < room and all(sentence.text != one.text for one in chosen):
            chosen.append(sentence)
            room -= len(sentence.text) + 1
    if not sentences:
        return []
    chosen.sort(key=lambda one: (view["day"][one.row], view["minute"][one.row], one))
    texts = [one.text for one in chosen] or [cut(sentences[0].text, max(room, 80))]
    rows = [one.row for one in chosen or sentences[:1]]
    speakers = " and ".join(dict.fromkeys(str(view.speaker(row)).lower() for row in rows))
    dated = (with_dates(view, row, text) for row, text in zip(rows, texts, strict=True))
    words = " ".join(text + "." * text[-1].isalnum() for text in dated)
    return [
        Memory(
            *(f"{label}: {words}", "", f"{speakers}, {view.day(rows[-1])}"),
            *(view.note(rows[-1]).path, None),
            sentences=tuple(texts),
            encrypted=tuple(t for t, row in zip(texts, rows, strict=True) if view["sealed"][row]),
        )
    ]


def details(
    reader: IndexReader, state: State, given: list[Memory], project: str
) -> Iterator[Memory]:
    """Yields a line for each exchange of the work that says more than was `given`."""
    known = {text for memory in given for text in memory.sentences}
    for exchange in (*state.work[:_MANY], *state.since[:2], *state.work[_MANY:]):
        reported = exchange.having(Role.OPEN, Role.DECIDED, *_RESULTS)
        # The end of the work is quoted whatever it says.
        others = (
            exchange.reply if reported or exchange in (*state.work[:1], *state.since[:1]) else []
        )
        new = [one for one in (*reported, *others) if one.text not in known and not one.is_pasted]
        if new:
            yield quotation(reader, [*new[:2], *exchange.message[:1], *new[2:]], project)
