from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import board, options

if TYPE_CHECKING:
    from vaultsync.work.workers import Run


@click.group()
def worker() -> None:
    """Note that a worker has started or is done, and list the runs.

    \b
    Example:
      vaultsync worker start "Compare the three quotes" --room kitchen
    """


@worker.command(cls=options.TakesText)
@click.argument("title", nargs=-1, required=True)
@click.option("--asked-by", metavar="ROOM", help="The room to wake at its end. Default: --room.")
@click.option("--name", "worker", help="What the worker is called.")
@click.option("--hours", type=float, help="When it counts as stale. Default: board.stale_hours.")
@board.node_option
@board.private_option
@board.common
def start(title: tuple[str, ...], as_json: bool, **details: Any) -> None:
    """Open a run. `worker done` closes it, and so does a [done] posted in its room.

    \b
    Example:
      vaultsync worker start "Compare the three quotes" --room kitchen --asked-by hub
    """
    run = options.open_vault().workers.start(options.given_text(title), **details)
    board.report(run, as_json, _print)


@worker.command(cls=options.TakesText)
@click.argument("run")
@click.argument("result", nargs=-1)
@click.option("--failed", is_flag=True, help="It ended without its result.")
@board.common
def done(run: str, result: tuple[str, ...], as_json: bool, **details: Any) -> None:
    """Close a run, by its uid or title, and wake the room that asked.

    \b
    Example:
      vaultsync worker done r3a2c1d9e07 "The second quote is lowest"
    """
    ended = options.open_vault().workers.done(run, options.given_text(result), **details)
    board.report(ended, as_json, _print)


@worker.command(name="list")
@click.option("--stale", is_flag=True, help="Only those that have not reported back in time.")
@board.filters("running", "done", "failed")
def list_(as_json: bool, **filters: Any) -> None:
    """List the runs.

    \b
    Example:
      vaultsync worker list --stale
    """
    runs = options.open_vault().workers.list(**filters)
    board.report_all(runs, as_json, _print, "There are no such runs.")


def _print(run: "Run") -> None:
    started = f"started {run.started:%Y-%m-%d %H:%M}" if run.started else None
    asked = f"for {run.asked_by}" if run.asked_by not in (None, run.room) else None
    board.print_item(run, run.result, run.worker, started, asked, state="stale" * run.stale)
