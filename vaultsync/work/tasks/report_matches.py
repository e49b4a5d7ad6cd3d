"""Which tasks a message says are done. The verb has to fit, and so has the thing."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum
from functools import lru_cache

from vaultsync.notes.links import name_of, readable
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.session.call import Call
from vaultsync.session.note_cache import NoteFile
from vaultsync.work.tasks import task_log, verb_phrases
from vaultsync.work.tasks.done_reports import Report
from vaultsync.work.tasks.task import Task
from vaultsync.work.tasks.verb_phrases import Phrase, predicate, stems, tokens

_PARTS = re.compile(r",? (?:and then|and|&|then) |[,;] |\. ", re.I)
_ASIDE = re.compile(r"\([^()]*\)|#\w+|https?://\S+|^(?:todo:?|please|remember to|need to) ", re.I)
_NAMED = re.compile(r"t-\d+(?:\+t-\d+)*")
# "Booked the dentist" leaves out nothing that matters.
_OPTIONAL_WORDS = stems("appointment slot")
# For this long, words that fit a finished task may well be about that one.
_RECENT = timedelta(days=1)
_SUGGESTIONS = 3


class Fit(IntEnum):
    NONE = 0
    NEAR = 1
    CLEAR = 2


@dataclass(frozen=True)
class Goal:
    """One thing that a task asks for. A title such as "Insurance paperwork" has no verb."""

    verb: str
    particle: str
    phrases: tuple[Phrase, ...]


def _matches(
    reports: Sequence[Report], tasks: Sequence[Task]
) -> Iterator[tuple[str, list[Task], list[Task]]]:
    """Yields each report's sentence, the tasks that fit it clearly, and those that come near."""
    for report in (report for report in reports if not report.denied):
        words = report.phrases[0].words if report.phrases else ()
        if len(words) == 1 and _NAMED.fullmatch(words[0]):
            for number in re.findall(r"\d+", words[0]):
                named = [task for task in tasks if number_in(task.id) == int(number)]
                yield (
                    report.sentence,
                    [t for t in named if report.sure and _closes(report, t)],
                    named,
                )
        else:
            fits = {task: _fit(report, reports, task) for task in tasks}
            clear, near = ([t for t in tasks if fits[t] is fit] for fit in (Fit.CLEAR, Fit.NEAR))
            yield report.sentence, clear, near


def quick_test(reports: Sequence[Report]) -> Callable[[Task], bool]:
    """Rules out the closed tasks that share no word with the reports, as years of them do."""
    said = {word for report in reports for phrase in report.phrases for word in phrase.words}
    named = {int(n) for word in filter(_NAMED.fullmatch, said) for n in re.findall(r"\d+", word)}
    return lambda task: (
        task.state in LIVE
        or not said.isdisjoint(_title_words(task.title))
        or (bool(named) and number_in(task.id) in named)
    )


@lru_cache(maxsize=20_000)
def _title_words(title: str) -> frozenset[str]:
    goals = [one for goal in _goals(title) for one in (goal, _without_verb(goal))]
    return frozenset(word for goal in goals for phrase in goal.phrases for word in phrase.words)


def _without_verb(goal: Goal) -> Goal:
    """The first word may be no verb at all: "Water bill", "Insurance paperwork"."""
    return Goal("", "", predicate([goal.verb, *_words_of(goal.phrases)])[1])


def _closes(report: Report, task: Task) -> bool:
    """Whether the verb ends the task: "I finished T-7" does, and "I started T-7" does not."""
    ending = (
        verb_phrases.FINISHING | verb_phrases.HANDLING | {"close", "fix", "resolve", "tick off"}
    )
    wanted = (goals for goals in _goal_sets(task) if len(goals) == 1)
    return bool(_verbs(report) & ending) or any(_verb_fits(report, goals[0]) for goals in wanted)


def _goal_sets(task: Task) -> list[tuple[Goal, ...]]:
    texts = (task.action if task.state == "waiting" else None, task.title)
    return [goals for text in texts if text and (goals := _goals(text))]


@lru_cache(maxsize=4096)
def _goals(text: str) -> tuple[Goal, ...]:
    goals: list[Goal] = []
    for part in _PARTS.split(_ASIDE.sub(" ", readable(text))):
        if not (words := tokens(part)):
            continue
        is_verb = words[0] in verb_phrases.VERBS or words[1:2] in (["the"], ["a"], ["my"], ["it"])
        if goals and not (is_verb and words[1:]):
            goals.append(replace(goals[-1], phrases=predicate(words)[1]))
            continue
        goal = Goal(words[0], *predicate(words[1:]))
        if goals:
            goals[-1] = replace(goals[-1], phrases=goals[-1].phrases or goal.phrases)
            if {"it", "them"} & {*words}:
                goal = replace(goal, phrases=goals[-1].phrases[:1] + goal.phrases)
        goals.append(goal)
    return tuple(goals)


def _fit(report: Report, said: Sequence[Report], task: Task) -> Fit:
    """A task of several parts needs a report for each."""
    if not report.phrases:
        is_meant = task.waits_on_person and _closes(report, task)
        return Fit.NEAR if is_meant else Fit.NONE
    best = Fit.NONE
    for goals in _goal_sets(task):
        if not (fit := max(_goal_fit(report, goal, task) for goal in goals)):
            continue
        each = [[r for r in said if _goal_fit(r, goal, task) is Fit.CLEAR] for goal in goals]
        is_whole = all(some and all(r.sure and not r.denied for r in some) for some in each)
        best = max(best, fit if is_whole else Fit.NEAR)
    return best


def _goal_fit(report: Report, goal: Goal, task: Task) -> Fit:
    if _verb_fits(report, goal):
        return _thing_fit(report, goal, task)
    is_general = bool(_verbs(report) & (verb_phrases.FINISHING | verb_phrases.HANDLING))
    whole = _without_verb(goal)
    is_bill = "pay" in report.verbs and bool(
        stems(" ".join(verb_phrases.BILLS)) & {*_words_of(whole.phrases)}
    )
    if (is_general or is_bill) and whole.phrases:
        is_named = whole.phrases[0].words[0] in _words_of(report.phrases)
        if is_named and (fit := _thing_fit(report, whole, task)):
            return fit
    return min(Fit.NEAR, _thing_fit(report, goal, task)) if is_general else Fit.NONE


def _words_of(phrases: Sequence[Phrase]) -> list[str]:
    return [word for phrase in phrases for word in (phrase.lead, *phrase.words) if word]


def _verbs(report: Report) -> set[str]:
    return {f"{verb} {report.particle}".strip() for verb in report.verbs}


def _verb_fits(report: Report, goal: Goal) -> bool:
    said, wanted = _verbs(report), f"{goal.verb} {goal.particle}".strip()
    if wanted in said or said & verb_phrases.DONE_BY.get(wanted, set()):
        return True
    if said & verb_phrases.HANDLING or (
        said & verb_phrases.FINISHING and goal.verb in verb_phrases.WORKED_ON
    ):
        return True
    # "Sent off" is "sent", but "called off" is not "called", nor "turned" "turned off".
    particles = {report.particle, goal.particle}
    is_idle = particles <= {"", "up", "out", "over"} or goal.verb in ("send", "pay", "post")
    is_same = goal.verb in report.verbs and goal.verb not in verb_phrases.LIGHT
    return is_same and is_idle and "" in particles and "back" not in particles


def _thing_fit(report: Report, goal: Goal, task: Task) -> Fit:
    """Words may be left out, and circumstances added. No word may stand in another's place."""
    if not goal.phrases or not report.phrases:
        return Fit.NONE
    said = {word for phrase in report.phrases for word in phrase.words}
    wanted = {word for phrase in goal.phrases for word in phrase.words}
    nouns = [
        word for word in goal.phrases[0].words if word not in _OPTIONAL_WORDS and word[0].isalpha()
    ]
    head = (nouns or goal.phrases[0].words)[-1]
    if head not in said:
        return Fit.NEAR if 2 * len(said & wanted) >= len(wanted) else Fit.NONE
    about = " ".join((task.title, task.action or "", task.needs or "", name_of(task.node or "")))
    known = wanted | _OPTIONAL_WORDS | stems(readable(about))
    missing = {phrase.lead for phrase in goal.phrases if not said & {*phrase.words}}
    has_head = False
    for phrase in report.phrases:
        # What stands before the thing says which one it is; "of" and "for" say whose.
        is_other = not has_head or phrase.lead in ("of", "for", "without", *missing)
        if {*phrase.words} - known and (is_other or {*phrase.words} & wanted):
            return Fit.NEAR
        has_head = has_head or head in phrase.words
    ways = [{phrase.lead: phrase.words[-1] for phrase in side.phrases} for side in (report, goal)]
    is_reversed = any(
        ways[0].get(a, 0) == ways[1].get(b) for a, b in (("to", "from"), ("from", "to"))
    )
    # "Got the bill" is not "bought", and "took the car" is not "took the car to the garage".
    is_vague = (
        report.verbs & verb_phrases.LIGHT
        and not report.particle
        and wanted - said - _OPTIONAL_WORDS
    )
    return Fit.NEAR if is_reversed or is_vague else Fit.CLEAR


@dataclass(frozen=True)
class Timeline:
    """`opened` is when a task last became something to do, and `ended` when it last stopped being.
    `was_reported` is whether this very message has changed it before."""

    made: datetime
    opened: datetime
    ended: datetime | None
    was_reported: bool


def timeline_of(call: Call, task: Task, file: NoteFile, said: datetime) -> Timeline:
    """The file's time stands in for a hand edit that left no line in the log."""

    def saved() -> datetime:
        with suppress(OSError):
            seconds = (call.session.repo.root / file.path).stat().st_mtime
            return min(call.now, datetime.fromtimestamp(seconds).astimezone())
        return call.now

    moves = [line for line in task_log.read_log(file.note.entries) if line.after]
    made = moves[0].moment if moves and not moves[0].before else saved()
    made = min([made, *(move.moment for move in moves[:1])])
    openings = (
        move.moment
        for move in moves
        if move.after == "waiting" or (move.after in LIVE and move.before not in LIVE)
    )
    opened = max(openings, default=made)
    ended = max((m.moment for m in moves if m.said or m.after not in LIVE), default=None)
    logged = moves[-1].after if moves else "open"
    if task.state not in LIVE:
        ended = saved() if logged in LIVE else ended
    elif logged not in LIVE or task.state == "waiting" != logged:
        opened, ended = saved(), None
    elif not (moves and moves[-1].said):
        ended = None
    reports = (task_log.stamp(move.said) for move in moves if move.said)
    return Timeline(made, opened, ended, task_log.stamp(said.astimezone()) in reports)


def choose_tasks(
    reports: Sequence[Report], timelines: dict[Task, Timeline], said: datetime
) -> tuple[dict[Task, str], list[Task]]:
    """Returns the tasks to finish, each with its sentence, and those to suggest."""
    just_ended = {t for t, line in timelines.items() if line.ended and line.ended >= said - _RECENT}
    candidates = [
        task
        for task, timeline in timelines.items()
        if timeline.made <= said and (task.state in LIVE or task in just_ended)
    ]

    def is_open(task: Task) -> bool:
        is_settled = task.state not in LIVE or task in just_ended or timelines[task].was_reported
        return timelines[task].opened <= said and not is_settled

    def is_replaced(task: Task, others: Sequence[Task]) -> bool:
        """Last week's "Water the plants" is no rival of the one that was made after it."""
        ended = timelines[task].ended
        openings = (timelines[other].opened for other in others if is_open(other))
        return ended is not None and ended <= said and any(ended <= opened for opened in openings)

    finished: dict[Task, str] = {}
    suggested: list[Task] = []
    for sentence, fitting, near in _matches(reports, candidates):
        clear = [task for task in fitting if is_open(task) or not is_replaced(task, fitting)]
        if len(clear) != 1:
            suggested += filter(is_open, [*clear, *near])
        elif is_open(clear[0]):
            finished.setdefault(clear[0], sentence)
    return finished, [t for t in dict.fromkeys(suggested) if t not in finished][:_SUGGESTIONS]
