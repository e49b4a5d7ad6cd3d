"""Commands for what assistants leave on the board: workers' runs, drafts and decisions."""

from typing import TYPE_CHECKING, Any, BinaryIO

import click

from vaultsync import limits
from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import print_row, report, report_each, say
from vaultsync.cli.vault_access import open_vault

if TYPE_CHECKING:
    from vaultsync.work.decisions import Decision
    from vaultsync.work.drafts import Draft
    from vaultsync.work.items import Item
    from vaultsync.work.workers import Run

_new_item_options = options.combined(options.node, options.private, options.room_audience_and_json)
_body_options = options.combined(
    click.option("--body", metavar="TEXT", help="Its text, in Markdown."),
    click.option("--file", type=click.File("rb"), help="A file with its text; - for stdin."),
)


def _filter_options(*states: str) -> options.Decorator:
    """Returns the options of a `list` command. The first state is the default."""
    choice = click.Choice([*states, "all"], case_sensitive=False)
    return options.combined(
        click.option("--state", type=choice, help=f"Default: {states[0]}."),
        click.option("--node", help="Those of this area or project, and of what is below it."),
        options.room_audience_and_json,
    )


def print_item(item: "Item", *details: str | None, state: str = "") -> None:
    """Prints a run, draft or decision on one line. `state` is shown in place of its own."""
    from vaultsync.notes.inert import display_text
    from vaultsync.notes.links import name_of

    room, node = item.room and f"room {item.room}", item.node and name_of(item.node)
    text = f"{state or item.state:9} {display_text(item.title)}"
    print_row(item.uid, text, *details, room, node, "private" * item.private)


@click.group()
@example('vaultsync worker start "Compare the three quotes" --room kitchen')
def worker() -> None:
    """Note that a worker has started or is done, and list the runs."""


@worker.command(name="start", cls=TakesText)
@click.argument("title", nargs=-1, required=True)
@click.option("--asked-by", metavar="ROOM", help="The room to wake at its end. Default: --room.")
@click.option("--name", "worker", help="What the worker is called.")
@click.option("--hours", type=float, help="When it counts as stale. Default: board.stale_hours.")
@_new_item_options
@example('vaultsync worker start "Compare the three quotes" --room kitchen --asked-by hub')
def start_run(title: tuple[str, ...], **keywords: Any) -> None:
    """Open a run. `worker done` closes it, and so does a [done] posted in its room."""
    report(open_vault().workers.start(read_text(title), **keywords), _print_run)


@worker.command(name="done", cls=TakesText)
@click.argument("run")
@click.argument("result", nargs=-1)
@click.option("--failed", is_flag=True, help="It ended without its result.")
@options.room_audience_and_json
@example('vaultsync worker done r3a2c1d9e07 "The second quote is lowest"')
def end_run(run: str, result: tuple[str, ...], **keywords: Any) -> None:
    """Close a run, by its uid or title, and wake the room that asked."""
    report(open_vault().workers.done(run, read_text(result), **keywords), _print_run)


@worker.command(name="list")
@click.option("--stale", is_flag=True, help="Only those that have not reported back in time.")
@_filter_options("running", "done", "failed")
@example("vaultsync worker list --stale")
def list_runs(**keywords: Any) -> None:
    """List the runs."""
    report_each(open_vault().workers.list(**keywords), _print_run, "There are no such runs.")


def _print_run(run: "Run") -> None:
    started = f"started {run.started:%Y-%m-%d %H:%M}" if run.started else None
    asked_by = f"for {run.asked_by}" if run.asked_by not in (None, run.room) else None
    print_item(run, run.result, run.worker, started, asked_by, state="stale" * run.stale)


@click.group()
@example('vaultsync draft add "Letter to the landlord" --file letter.md --room home')
def draft() -> None:
    """Leave a draft for the person to read, accept it, or send it back."""


@draft.command(name="add", cls=TakesText)
@click.argument("title", nargs=-1, required=True)
@_body_options
@_new_item_options
@example('vaultsync draft add "Reply to the plumber" --body "Thursday at nine suits us."')
def add_draft(
    title: tuple[str, ...], body: str | None, file: BinaryIO | None, **keywords: Any
) -> None:
    """Add a draft. It is listed in "For you" until it is accepted or sent back."""
    text = _read_body(body, file)
    report(open_vault().drafts.add(" ".join(title), text, **keywords), _print_draft)


@draft.command(name="list")
@_filter_options("open", "accepted", "returned", "withdrawn")
@example("vaultsync draft list --state returned --room home")
def list_drafts(**keywords: Any) -> None:
    """List the drafts."""
    report_each(open_vault().drafts.list(**keywords), _print_draft, "There are no such drafts.")


@draft.command(name="show")
@click.argument("name", metavar="DRAFT")
@options.room_audience_and_json
@example('vaultsync draft show "Reply to the plumber"')
def show_draft(name: str, **keywords: Any) -> None:
    """Print a draft, by its uid or title, as it was written."""
    draft = open_vault().drafts.show(name, **keywords)
    report(draft, _print_draft, then=f"\n{draft.body}")


@draft.command(cls=TakesText)
@click.argument("name", metavar="DRAFT")
@click.argument("comment", nargs=-1)
@options.room_audience_and_json
@example("vaultsync draft accept d3a2c1d9e07")
def accept(name: str, comment: tuple[str, ...], **keywords: Any) -> None:
    """Accept a draft, and tell the room that wrote it."""
    report(open_vault().drafts.accept(name, read_text(comment), **keywords), _print_draft)


@draft.command(name="send-back", cls=TakesText)
@click.argument("name", metavar="DRAFT")
@click.argument("comment", nargs=-1, required=True)
@options.room_audience_and_json
@example('vaultsync draft send-back d3a2c1d9e07 "Shorter, and name the date"')
def send_back(name: str, comment: tuple[str, ...], **keywords: Any) -> None:
    """Send a draft back to the room that wrote it, with a comment."""
    report(open_vault().drafts.send_back(name, read_text(comment), **keywords), _print_draft)


@draft.command(cls=TakesText)
@click.argument("name", metavar="DRAFT")
@_body_options
@options.room_audience_and_json
@example("vaultsync draft revise d3a2c1d9e07 --file letter.md")
def revise(name: str, body: str | None, file: BinaryIO | None, **keywords: Any) -> None:
    """Give a draft that was sent back a new text. It is then open again."""
    text = _read_body(body, file)
    report(open_vault().drafts.revise(name, text, **keywords), _print_draft)


def _read_body(body: str | None, file: BinaryIO | None) -> str:
    from vaultsync.store.files import text_of, too_large

    if body is not None and not file:
        # TakesText put this space before the dash.
        return body[1:] if body.startswith(" -") else body
    if body is not None or not file:
        raise click.UsageError("Give the text with either --body or --file.")
    if len(data := file.read(limits.NOTE_BYTES + 1)) > limits.NOTE_BYTES:
        raise too_large("The draft")
    return text_of("The draft", data)


def _print_draft(draft: "Draft") -> None:
    print_item(draft, draft.comment and f"comment: {draft.comment}")


@click.group()
@example('vaultsync decision add "Which floor?" -o Slate -o Cork --room kitchen')
def decision() -> None:
    """Ask the person to choose between a few options, and record the pick."""


@decision.command(name="add", cls=TakesText)
@click.argument("question", nargs=-1, required=True)
@click.option("-o", "--option", "choices", multiple=True, required=True, help="Give 2 to 10.")
@click.option("--context", default="", help="What the person should know first.")
@_new_item_options
@example('vaultsync decision add "Which floor?" -o Slate -o Cork --context "Cork is warmer"')
def add_decision(question: tuple[str, ...], choices: tuple[str, ...], **keywords: Any) -> None:
    """Add a decision. It is listed in "For you" until an option is picked."""
    decision = open_vault().decisions.add(read_text(question), choices, **keywords)
    report(decision, _print_decision)


@decision.command(name="list")
@_filter_options("open", "decided", "withdrawn")
@example("vaultsync decision list --state decided")
def list_decisions(**keywords: Any) -> None:
    """List the decisions."""
    decisions = open_vault().decisions.list(**keywords)
    report_each(decisions, _print_decision, "There are no such decisions.")


@decision.command(name="show")
@click.argument("name", metavar="DECISION")
@options.room_audience_and_json
@example('vaultsync decision show "Which floor?"')
def show_decision(name: str, **keywords: Any) -> None:
    """Print a decision, by its uid or question."""
    decision = open_vault().decisions.show(name, **keywords)
    place = f"{decision.path}, revision {decision.revision}"
    report(decision, _print_decision, then=f"{decision.context}\n" * bool(decision.context) + place)


@decision.command(cls=TakesText)
@click.argument("name", metavar="DECISION")
@click.argument("option", nargs=-1, required=True)
@click.option("--expect", metavar="REVISION", help="Pick only if it still reads as it did then.")
@options.room_audience_and_json
@example("vaultsync decision pick d3a2c1d9e07 Cork")
def pick(name: str, option: tuple[str, ...], **keywords: Any) -> None:
    """Pick an option, by its words or number. It is logged, and the room that asked is woken."""
    report(open_vault().decisions.pick(name, read_text(option), **keywords), _print_decision)


def _print_decision(decision: "Decision") -> None:
    print_item(decision, decision.picked and f"picked: {decision.picked}")
    for number, option in enumerate(decision.options, 1):
        say(f"  {number}. [{'x' if option == decision.picked else ' '}] {option}")
