"""Commands for tasks."""

from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import print_row, report, report_each, report_text, say, warn_if_held
from vaultsync.cli.shell_completion import task_ids
from vaultsync.cli.vault_access import open_vault
from vaultsync.notes.task_states import STATES

if TYPE_CHECKING:
    from vaultsync.work.tasks.api import DidIt, SavedTask, ShownTask
    from vaultsync.work.tasks.task import Task

_STATE = click.Choice(STATES, case_sensitive=False)
_field_options = options.combined(
    click.option("--owner", help="me, assistant or a room's name. A new task is for me."),
    click.option("--next", metavar="STEP", help="The next step."),
    options.node,
    click.option("--due", metavar="DAY", help='Such as 2026-01-31, "Friday" or "in 2 weeks".'),
    click.option("--priority", metavar="[high|normal|low]"),
    click.option("--action", help="Exactly what the person must do, while it waits on them."),
    click.option("--needs", help="What the person needs for that."),
    options.private,
    options.room_audience_and_json,
)


@click.group()
@example('vaultsync task add "Pay the water bill" --due Friday')
def task() -> None:
    """Add, list, show and change tasks."""


@task.command(cls=TakesText)
@click.argument("title", nargs=-1, required=True)
@click.option("--state", type=_STATE, help="Default: open.")
@_field_options
@example('vaultsync task add "Renew the lease" --owner assistant --node Home --due "31 March"')
def add(title: tuple[str, ...], **keywords: Any) -> None:
    """Add a task under the next number."""
    _report_saved(open_vault().tasks.add(read_text(title), **keywords))


@task.command(name="list")
@click.option("--state", type=_STATE, multiple=True, help="Default: all but archived.")
@click.option("--all", "archived", is_flag=True, help="Archived tasks too.")
@click.option("--owner", help="me, assistant or a room's name.")
@click.option("--for-me", is_flag=True, help="Those that wait on the person.")
@click.option("--overdue", is_flag=True, help="Those not done whose day has passed.")
@click.option("--blocked", is_flag=True, help="Those that are waiting, or need something.")
@click.option("--node", help="Those of this area or project.")
@click.option("--below", is_flag=True, help="With --node, those of the nodes below it too.")
@click.option("--due", metavar="DAY", help="Those not done that are due by this day.")
@click.option("--priority", metavar="[high|normal|low]")
@click.option("--room", help="Those that this room owns or asked for, as it may see them.")
@options.audience_and_json
@example('vaultsync task list --owner me --due "this week"')
def list_tasks(**keywords: Any) -> None:
    """List tasks by number."""
    tasks = open_vault().tasks.list(**keywords)
    report_each(tasks, _print_task, "There are no such tasks. Add one with `vaultsync task add`.")


@task.command()
@click.argument("id", shell_complete=task_ids)
@options.room_audience_and_json
@example("vaultsync task show T-7")
def show(id: str, **keywords: Any) -> None:
    """Show a task with its log. ID is like T-7 or 7, or is the task's uid."""
    report(open_vault().tasks.show(id, **keywords), _print_task_in_full)


@task.command(name="set")
@click.argument("id", shell_complete=task_ids)
@click.option("--state", type=_STATE)
@click.option("--expect", type=_STATE, help="Change nothing unless it is in this state.")
@click.option("--title")
@_field_options
@example(
    'vaultsync task set T-7 --state waiting --expect doing --action "Sign page 2" --needs "A pen"'
)
def set_task(id: str, expect: str | None, room: str | None, audience: str, **fields: Any) -> None:
    """Change a task. A value of "" is taken out.

    If it is not in the state to --expect, or without that is in --state already, nothing changes:
    the exit code is 1, and --json prints the task as it stands.
    """
    from vaultsync.work.tasks.task import StateError

    if all(value is None for value in fields.values()):
        raise click.UsageError("Give --state, or another value to set.")
    try:
        task = open_vault().tasks.set(id, expect=expect, room=room, audience=audience, **fields)
    except StateError as error:
        report_text(error.task, "")
        raise
    _report_saved(task)


@task.command()
@click.argument("id", shell_complete=task_ids)
@options.room_audience_and_json
@example("vaultsync task reopen T-7")
def reopen(id: str, **keywords: Any) -> None:
    """Put a closed task back as it was, with what it was waiting for."""
    _report_saved(open_vault().tasks.reopen(id, **keywords))


@task.command(cls=TakesText)
@click.argument("sentence", nargs=-1, required=True)
@options.room_audience_and_json
@example('vaultsync task did "I paid the water bill"')
def did(sentence: tuple[str, ...], **keywords: Any) -> None:
    """Close, or hand back, the one task that the person clearly says they did."""
    result = open_vault().tasks.did(read_text(sentence), **keywords)
    report(result, print_closed_tasks, then="" if result.closed else "No task was closed.")


def print_closed_tasks(result: "DidIt") -> None:
    for task in result.closed:
        _print_task(task, "Closed " if task.state == "done" else "Handed back ")
        warn_if_held(task)
    for task in result.suggested:
        _print_task(task, "Perhaps ")


def _report_saved(task: "SavedTask") -> None:
    report(task, _print_task)
    if task.state == "waiting" and not task.action:
        say("With no --action, it does not wait on the person.", err=True)


def _print_task(task: "Task", prefix: str = "") -> None:
    print_row(
        task.id,
        f"{task.state:<8} {task.title}",
        task.owner,
        f"due {task.due}" if task.due else "",
        task.priority and f"{task.priority} priority",
        "private" * task.private,
        prefix=prefix,
    )
    _print_fields(task, "action", "needs")


def _print_task_in_full(task: "ShownTask") -> None:
    _print_task(task)
    _print_fields(task, "next", "node", "room", "uid", "path")
    for line in task.log:
        say(f"  - {line}")


def _print_fields(task: "Task", *names: str) -> None:
    for name in names:
        if value := getattr(task, name):
            say(f"  {name}: {value}")
