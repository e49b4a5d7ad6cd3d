"""What "I did it" changes, given when it was said. Nothing is written here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from vaultsync.notes.task_states import LIVE
from vaultsync.privacy.secrets import mask
from vaultsync.session.note_cache import NoteFile
from vaultsync.work.tasks import changes, log
from vaultsync.work.tasks.changes import Plan
from vaultsync.work.tasks.deeds import Deed
from vaultsync.work.tasks.editing import Fields
from vaultsync.work.tasks.matching import matches
from vaultsync.work.tasks.task import Task

# For this long, words that fit a finished task may well be about that one.
_LINGERS = timedelta(days=1)
_SUGGESTIONS = 3
_EVIDENCE_CHARACTERS = 500


@dataclass(frozen=True)
class Life:
    """`opened` is when it last became something to do, and `ended` when it last stopped being."""

    made: datetime
    opened: datetime
    ended: datetime | None
    was_told: bool


def life_of(task: Task, file: NoteFile, saved: Callable[[], datetime], said: datetime) -> Life:
    """`saved` gives the file's time, which stands in for what a hand did without a log line."""
    moves = [step for step in log.steps(file.note.entries) if step.after]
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
    told = log.stamp(said.astimezone())
    return Life(made, opened, ended, any(it.said and log.stamp(it.said) == told for it in moves))


def verdicts(
    done: Sequence[Deed], lives: dict[Task, Life], said: datetime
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


def _lingers(life: Life, said: datetime) -> bool:
    return life.ended is not None and life.ended >= said - _LINGERS


def finishing_fields(task: Task) -> Fields:
    """Closes it, or hands it back to whoever was waiting for the person."""
    owner = task.goes_back_to
    return {"state": "open", "owner": owner} if owner else {"state": "done"}


def finishing_plan(task: Task, file: NoteFile) -> Plan | None:
    """What happens when the person is done with it, however they said so."""
    plan = changes.planned(task, file, finishing_fields(task))
    if plan and task.goes_back_to:
        return replace(plan, what=f"{plan.summary}, {log.HANDED_BACK}")
    return plan


def settling_plan(task: Task, file: NoteFile, sentence: str, private: bool) -> Plan:
    """Finishes it, and logs the sentence that said so."""
    plan = finishing_plan(task, file)
    assert plan
    evidence = log.quoted("Said", mask(sentence)[:_EVIDENCE_CHARACTERS], private)
    return replace(plan, below=(*plan.below, evidence))
