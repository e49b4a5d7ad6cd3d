from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import board, options
from vaultsync.cli.output import print_json, printable, say, styled

if TYPE_CHECKING:
    from vaultsync.work.nodes.api import ShownNode
    from vaultsync.work.nodes.node import Node

_TYPE = click.Choice(["area", "project"], case_sensitive=False)
_TENDED = click.option("--tended-by", metavar="ROOM", help="The room that tends it.")
_STANDS = click.option("--stands", metavar="LINE", help="Where it stands, in one line.")
_BRIEF = click.option(
    "--brief", metavar="[now|daily|weekly|monthly|off]", help="When mirror writes its brief."
)
_ALL = click.option("--all", "archived", is_flag=True, help="Archived nodes too.")
_NODE = click.argument("name", metavar="NODE")


@click.group()
def node() -> None:
    """Areas and projects: add, link and archive them, and show their map.

    \b
    Example:
      vaultsync node add "Kitchen refit" --area Home --tended-by kitchen
    """


@node.command(cls=options.TakesText)
@click.argument("name", nargs=-1, required=True)
@click.option("--type", type=_TYPE, help="Default: a project if it has an area, else an area.")
@click.option("--area", "areas", multiple=True, help="What it lies under. It may have several.")
@_TENDED
@_STANDS
@_BRIEF
@board.private_option
@board.common
def add(name: tuple[str, ...], as_json: bool, **details: Any) -> None:
    """Add an area or a project. With no --tended-by, --room tends it.

    \b
    Example:
      vaultsync node add "Kitchen refit" --area Home --area Money --room kitchen
    """
    board.report(
        options.open_vault().nodes.add(options.given_text(name), **details), as_json, _print
    )


@node.command(name="set", cls=options.TakesText)
@_NODE
@_TENDED
@_STANDS
@_BRIEF
@click.option("--private/--not-private", default=None, help="Keep it from shared rooms.")
@board.common
def set_(name: str, as_json: bool, **details: Any) -> None:
    """Change a node. An empty value takes that value out.

    \b
    Example:
      vaultsync node set "Kitchen refit" --stands "Tiles are ordered" --brief now
    """
    board.report(options.open_vault().nodes.set(name, **details), as_json, _print)


@node.command()
@_NODE
@click.argument("area")
@board.common
def link(name: str, area: str, as_json: bool, **caller: Any) -> None:
    """Put a node under an area, beside any that it has. A cycle is refused.

    \b
    Example:
      vaultsync node link "Kitchen refit" Money
    """
    board.report(options.open_vault().nodes.link(name, area, **caller), as_json, _print)


@node.command()
@_NODE
@click.argument("area")
@board.common
def unlink(name: str, area: str, as_json: bool, **caller: Any) -> None:
    """Take a node out from under an area.

    \b
    Example:
      vaultsync node unlink "Kitchen refit" Money
    """
    board.report(options.open_vault().nodes.unlink(name, area, **caller), as_json, _print)


@node.command()
@_NODE
@board.common
def archive(name: str, as_json: bool, **caller: Any) -> None:
    """Take a node off the map. Its note, links and tasks stay.

    \b
    Example:
      vaultsync node archive "Kitchen refit"
    """
    board.report(options.open_vault().nodes.archive(name, **caller), as_json, _print)


@node.command()
@_NODE
@board.common
def unarchive(name: str, as_json: bool, **caller: Any) -> None:
    """Put an archived node back on the map.

    \b
    Example:
      vaultsync node unarchive "Kitchen refit"
    """
    board.report(options.open_vault().nodes.unarchive(name, **caller), as_json, _print)


@node.command(name="list")
@click.option("--type", type=_TYPE)
@_ALL
@board.common
def list_(as_json: bool, **filters: Any) -> None:
    """List the nodes. With --room, those that it tends, and those above and below them.

    \b
    Example:
      vaultsync node list --type project
    """
    nodes = options.open_vault().nodes.list(**filters)
    board.report_all(nodes, as_json, _print, "There are no such nodes. Try `vaultsync node add`.")


@node.command()
@_NODE
@board.common
def show(name: str, as_json: bool, **caller: Any) -> None:
    """Show a node, with what is under way in it and below it.

    \b
    Example:
      vaultsync node show Home
    """
    board.report(options.open_vault().nodes.show(name, **caller), as_json, _print_whole)


@node.command(name="map")
@click.argument("around", metavar="[NODE]", required=False)
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart in place of the tree.")
@_ALL
@board.common
def map_(mermaid: bool, as_json: bool, **asked: Any) -> None:
    """Draw all nodes, or one with those above and below it.

    \b
    Example:
      vaultsync node map --mermaid
    """
    drawn = options.open_vault().nodes.map(**asked)
    if as_json:
        print_json(drawn)
    elif mermaid or drawn.tree:
        say(drawn.mermaid if mermaid else drawn.tree)
    else:
        say("There are no nodes. Add one with `vaultsync node add`.", err=True)


def _print(found: "Node") -> None:
    from vaultsync.notes.inert import display_text
    from vaultsync.notes.links import name_of

    details = (
        found.type,
        f"in {' and '.join(map(name_of, found.parents))}" * bool(found.parents),
        found.room and f"room {found.room}",
        found.brief and f"{found.brief} brief",
        "archived" * found.archived,
        "private" * found.private,
    )
    aside = styled(f"({', '.join(filter(None, details))})", dim=True)
    stands = f": {printable(display_text(found.stands))}" if found.stands else ""
    click.echo(f"{styled(found.name, bold=True)} {aside}{stands}")


def _print_whole(found: "ShownNode") -> None:
    _print(found)
    say(found.address or found.path)
    for path in found.children:
        say(f"Below it: {path}")
    for task in found.tasks:
        say(f"{task.id:11}  {task.state:9} {task.title}")
    for run in found.runs:
        board.print_item(run, "run", state="stale" * run.stale)
    for kind, items in (("draft", found.drafts), ("decision", found.decisions)):
        for item in items:
            board.print_item(item, kind)
