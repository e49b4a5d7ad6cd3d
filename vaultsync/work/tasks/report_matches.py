"""Which tasks a message says are done. The verb has to fit, and so has the thing."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum
from functools import lru_cache

from vaultsync.notes.links import name_of, readable
from vaultsync.notes.task_format import number_in
from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.secrets import mask
from vaultsync.session.note_cache import NoteFile
from vaultsync.work.tasks import task_log, verb_phrases
from vaultsync.work.tasks.done_reports import Report
from vaultsync.work.tasks.task import Task
from vaultsync.work.tasks.task_edits import Plan, finishing_plan
from vaultsync.work.tasks.verb_phrases import Phrase, predicate, stems, tokens

_PARTS = re.compile(r",? (?:and then|and|&|then) |[,;] |\. ", re.I)
_ASIDE = re.compile(r"\([^()]*\)|#\w+|https?://\S+|^(?:todo:?|please|remember to|need to) ", re.I)
_NAMED = re.compile(r"t-\d+(?:\+t-\d+)*")
# "Booked the dentist" leaves out nothing that matters.
_SLIGHT = stems("appointment slot")


class Fit(IntEnum):
    NONE = 0
    NEAR = 1
    CLEAR = 2


@dataclass(frozen=True)
class Match:
    """For one thing that was said: the tasks that fit it clearly, and those that come near."""

    sentence: str
    clear: list[Task]
    near: list[Task]


@dataclass(frozen=True)
class Goal:
    """One thing that a task asks for. A title such as "Insurance paperwork" has no verb."""

    verb: str
    particle: str
    phrases: tuple[Phrase, ...]


def matches(said: Sequence[Report], tasks: Sequence[Task]) -> list[Match]:
    found = []
    for deed in (it for it in said if not it.denied):
        if numbers := _numbers(deed):
            for number in numbers:
                named = [it for it in tasks if number_in(it.id) == number]
                clear = [it for it in named if deed.sure and _closes(deed, it)]
                found.append(Match(deed.sentence, clear, named))
            continue
        fits = [(task, _fit(deed, said, task)) for task in tasks]
        clear, near = ([it for it, fit in fits if fit is want] for want in (Fit.CLEAR, Fit.NEAR))
        found.append(Match(deed.sentence, clear, near))
    return found


def _numbers(deed: Report) -> list[int]:
    words = [word for phrase in deed.phrases[:1] for word in phrase.words]
    is_named = len(words) == 1 and _NAMED.fullmatch(words[0])
    return [int(it) for it in re.findall(r"\d+", words[0])] if is_named else []


def _closes(deed: Report, task: Task) -> bool:
    """ "I finished T-7" and "I paid T-7" do, and "I started T-7" does not."""
    ending = (
        verb_phrases.FINISHING | verb_phrases.HANDLING | {"close", "fix", "resolve", "tick off"}
    )
    wanted = (goals for goals in _aims(task) if len(goals) == 1)
    return bool(_verbs(deed) & ending) or any(_verb_fits(deed, goals[0]) for goals in wanted)


def _aims(task: Task) -> list[tuple[Goal, ...]]:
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


def _fit(deed: Report, said: Sequence[Report], task: Task) -> Fit:
    """A task of several parts needs a deed for each."""
    if not deed.phrases:
        is_meant = task.waits_on_person and _closes(deed, task)
        return Fit.NEAR if is_meant else Fit.NONE
    best = Fit.NONE
    for goals in _aims(task):
        if not (fit := max(_goal_fit(deed, goal, task) for goal in goals)):
            continue
        each = [[it for it in said if _goal_fit(it, goal, task) is Fit.CLEAR] for goal in goals]
        is_whole = all(some and all(it.sure and not it.denied for it in some) for some in each)
        best = max(best, fit if is_whole else Fit.NEAR)
    return best


def _goal_fit(deed: Report, goal: Goal, task: Task) -> Fit:
    if _verb_fits(deed, goal):
        return _thing_fit(deed, goal, task)
    is_general = bool(_verbs(deed) & (verb_phrases.FINISHING | verb_phrases.HANDLING))
    # The first word may be no verb at all: "Water bill", "Insurance paperwork".
    whole = Goal("", "", predicate([goal.verb, *_spelt(goal.phrases)])[1])
    is_bill = "pay" in deed.verbs and bool(
        stems(" ".join(verb_phrases.BILLS)) & {*_spelt(whole.phrases)}
    )
    if (is_general or is_bill) and whole.phrases:
        is_named = whole.phrases[0].words[0] in _spelt(deed.phrases)
        if is_named and (fit := _thing_fit(deed, whole, task)):
            return fit
    return min(Fit.NEAR, _thing_fit(deed, goal, task)) if is_general else Fit.NONE


def _spelt(phrases: Sequence[Phrase]) -> list[str]:
    return [word for phrase in phrases for word in (phrase.lead, *phrase.words) if word]


def _verbs(deed: Report) -> set[str]:
    return {f"{verb} {deed.particle}".strip() for verb in deed.verbs}


def _verb_fits(deed: Report, goal: Goal) -> bool:
    said, wanted = _verbs(deed), f"{goal.verb} {goal.particle}".strip()
    if wanted in said or said & verb_phrases.DONE_BY.get(wanted, set()):
        return True
    if said & verb_phrases.HANDLING or (
        said & verb_phrases.FINISHING and goal.verb in verb_phrases.WORKED_ON
    ):
        return True
    # "Sent off" is "sent", but "called off" is not "called", nor "turned" "turned off".
    particles = {deed.particle, goal.particle}
    is_idle = particles <= {"", "up", "out", "over"} or goal.verb in ("send", "pay", "post")
    is_same = goal.verb in deed.verbs and goal.verb not in verb_phrases.LIGHT
    return is_same and is_idle and "" in particles and "back" not in particles


def _thing_fit(deed: Report, goal: Goal, task: Task) -> Fit:
    """Words may be left out, and circumstances added. No word may stand in another's place."""
    if not goal.phrases or not deed.phrases:
        return Fit.NONE
    said = {word for phrase in deed.phrases for word in phrase.words}
    wanted = {word for phrase in goal.phrases for word in phrase.words}
    nouns = [it for it in goal.phrases[0].words if it not in _SLIGHT and it[0].isalpha()]
    head = (nouns or goal.phrases[0].words)[-1]
    if head not in said:
        return Fit.NEAR if 2 * len(said & wanted) >= len(wanted) else Fit.NONE
    about = " ".join((task.title, task.action or "", task.needs or "", name_of(task.node or "")))
    known = wanted | _SLIGHT | stems(readable(about))
    missing = {it.lead for it in goal.phrases if not said & {*it.words}}
    has_head = False
    for phrase in deed.phrases:
        # What stands before the thing says which one it is; "of" and "for" say whose.
        is_other = not has_head or phrase.lead in ("of", "for", "without", *missing)
        if {*phrase.words} - known and (is_other or {*phrase.words} & wanted):
            return Fit.NEAR
        has_head = has_head or head in phrase.words
    ways = [{it.lead: it.words[-1] for it in side.phrases} for side in (deed, goal)]
    is_reversed = any(
        ways[0].get(a, 0) == ways[1].get(b) for a, b in (("to", "from"), ("from", "to"))
    )
    # "Got the bill" is not "bought", and "took the car" is not "took the car to the garage".
    is_vague = deed.verbs & verb_phrases.LIGHT and not deed.particle and wanted - said - _SLIGHT
    return Fit.NEAR if is_reversed or is_vague else Fit.CLEAR


# For this long, words that fit a finished task may well be about that one.
_LINGERS = timedelta(days=1)
_SUGGESTIONS = 3
_EVIDENCE_CHARACTERS = 500


@dataclass(frozen=True)
class Timeline:
    """`opened` is when it last became something to do, and `ended` when it last stopped being."""

    made: datetime
    opened: datetime
    ended: datetime | None
    was_told: bool


def life_of(task: Task, file: NoteFile, saved: Callable[[], datetime], said: datetime) -> Timeline:
    """`saved` gives the file's time, which stands in for what a hand did without a log line."""
    moves = [step for step in task_log.read_log(file.note.entries) if step.after]
    made = moves[0].moment if moves and not moves[0].before else saved()
    made = min([made, *(step.moment for step in moves[:1])])
    openings = (
        it.moment
        for it in moves
        if it.after == "waiting" or (it.after in LIVE and it.before not in LIVE)
    )
    opened = max(openings, default=made)
    endings = (it.moment for it in moves if it.said or it.after not in LIVE)
    ended = max(endings, default=None)
    logged = moves[-1].after if moves else "open"
    if task.state not in LIVE:
        ended = saved() if logged in LIVE else ended
    elif logged not in LIVE or task.state == "waiting" != logged:
        opened, ended = saved(), None
    elif not (moves and moves[-1].said):
        ended = None
    told = task_log.stamp(said.astimezone())
    return Timeline(
        made, opened, ended, any(it.said and task_log.stamp(it.said) == told for it in moves)
    )


def choose_tasks(
    done: Sequence[Report], lives: dict[Task, Timeline], said: datetime
) -> tuple[dict[Task, str], list[Task]]:
    """The tasks to settle, each with its sentence, and those to suggest."""
    pool = [
        task
        for task, life in lives.items()
        if life.made <= said and (task.state in LIVE or _lingers(life, said))
    ]

    def is_open(task: Task) -> bool:
        life = lives[task]
        is_settled = task.state not in LIVE or _lingers(life, said) or life.was_told
        return life.opened <= said and not is_settled

    def is_over(task: Task, others: Sequence[Task]) -> bool:
        """Last week's "Water the plants" is no rival of the one that was made after it."""
        ended = lives[task].ended
        later = (lives[it].opened for it in others if is_open(it))
        return ended is not None and ended <= said and any(ended <= it for it in later)

    settled: dict[Task, str] = {}
    suggested: list[Task] = []
    for match in matches(done, pool):
        clear = [it for it in match.clear if is_open(it) or not is_over(it, match.clear)]
        if len(clear) == 1 and is_open(clear[0]):
            settled.setdefault(clear[0], match.sentence)
        elif len(clear) != 1:
            suggested += filter(is_open, [*clear, *match.near])
    return settled, [it for it in dict.fromkeys(suggested) if it not in settled][:_SUGGESTIONS]


def _lingers(life: Timeline, said: datetime) -> bool:
    return life.ended is not None and life.ended >= said - _LINGERS


def settling_plan(task: Task, file: NoteFile, sentence: str, private: bool) -> Plan:
    """Finishes it, and logs the sentence that said so."""
    plan = finishing_plan(task, file)
    assert plan
    evidence = task_log.quoted("Said", mask(sentence)[:_EVIDENCE_CHARACTERS], private)
    return replace(plan, below=(*plan.below, evidence))
