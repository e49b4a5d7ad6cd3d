"""Commands for nodes: the areas and projects that group the work."""

from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.board_commands import print_item
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import (
    in_brackets,
    printable,
    report,
    report_each,
    report_text,
    say,
    styled,
    wants_json,
)
from vaultsync.cli.vault_access import open_vault

if TYPE_CHECKING:
    from vaultsync.work.nodes.api import ShownNode
    from vaultsync.work.nodes.node import Node

_TYPE = click.Choice(["area", "project"], case_sensitive=False)
_node_argument = click.argument("name", metavar="NODE")
_archived_option = click.option("--all", "archived", is_flag=True, help="Archived nodes too.")
_field_options = options.combined(
    click.option("--tended-by", metavar="ROOM", help="The room that tends it."),
    click.option("--stands", metavar="LINE", help="Where it stands, in one line."),
    click.option(
        "--brief", metavar="[now|daily|weekly|monthly|off]", help="When mirror writes its brief."
    ),
)


@click.group()
@example('vaultsync node add "Kitchen refit" --area Home --tended-by kitchen')
def node() -> None:
    """Areas and projects: add, link and archive them, and show their map."""


@node.command(cls=TakesText)
@click.argument("name", nargs=-1, required=True)
@click.option("--type", type=_TYPE, help="Default: a project if it has an area, else an area.")
@click.option("--area", "areas", multiple=True, help="What it lies under. It may have several.")
@_field_options
@options.private
@options.room_audience_and_json
@example('vaultsync node add "Kitchen refit" --area Home --area Money --room kitchen')
def add(name: tuple[str, ...], **keywords: Any) -> None:
    """Add an area or a project. With no --tended-by, --room tends it."""
    report(open_vault().nodes.add(read_text(name), **keywords), _print_node)


@node.command(name="set", cls=TakesText)
@_node_argument
@_field_options
@options.private
@options.room_audience_and_json
@example('vaultsync node set "Kitchen refit" --stands "Tiles are ordered" --brief now')
def set_node(name: str, **keywords: Any) -> None:
    """Change a node. An empty value takes that value out."""
    report(open_vault().nodes.set(name, **keywords), _print_node)


def _add_change(verb: str, about: str, takes_area: bool = False) -> None:
    sample = f'vaultsync node {verb} "Kitchen refit"' + " Money" * takes_area

    @node.command(verb, help=options.help_text(about, sample))
    @options.combined(_node_argument, *[click.argument("area")] * takes_area)
    @options.room_audience_and_json
    def change(name: str, **keywords: Any) -> None:
        report(getattr(open_vault().nodes, verb)(name, **keywords), _print_node)


_add_change(
    "link", "Put a node under an area, beside any that it has. A cycle is refused.", takes_area=True
)
_add_change("unlink", "Take a node out from under an area.", takes_area=True)
_add_change("archive", "Take a node off the map. Its note, links and tasks stay.")
_add_change("unarchive", "Put an archived node back on the map.")


@node.command(name="list")
@click.option("--type", type=_TYPE)
@_archived_option
@options.room_audience_and_json
@example("vaultsync node list --type project")
def list_nodes(**keywords: Any) -> None:
    """List the nodes. With --room, those that it tends, and those above and below them."""
    nodes = open_vault().nodes.list(**keywords)
    report_each(nodes, _print_node, "There are no such nodes. Try `vaultsync node add`.")


@node.command()
@_node_argument
@options.room_audience_and_json
@example("vaultsync node show Home")
def show(name: str, **keywords: Any) -> None:
    """Show a node, with what is under way in it and below it."""
    report(open_vault().nodes.show(name, **keywords), _print_node_in_full)


@node.command(name="map")
@click.argument("around", metavar="[NODE]", required=False)
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart in place of the tree.")
@_archived_option
@options.room_audience_and_json
@example("vaultsync node map --mermaid")
def draw_map(mermaid: bool, **keywords: Any) -> None:
    """Draw all nodes, or one with those above and below it."""
    drawing = open_vault().nodes.map(**keywords)
    report_text(drawing, drawing.mermaid if mermaid else drawing.tree)
    if not (drawing.tree or mermaid or wants_json()):
        say("There are no nodes. Add one with `vaultsync node add`.", err=True)


def _print_node(node: "Node") -> None:
    from vaultsync.notes.inert import display_text
    from vaultsync.notes.links import name_of

    details = in_brackets(
        node.type,
        f"in {' and '.join(map(name_of, node.parents))}" * bool(node.parents),
        node.room and f"room {node.room}",
        node.brief and f"{node.brief} brief",
        "archived" * node.archived,
        "private" * node.private,
    )
    stands = f": {printable(display_text(node.stands))}" if node.stands else ""
    click.echo(f"{styled(node.name, bold=True)} {details}{stands}")


def _print_node_in_full(node: "ShownNode") -> None:
    _print_node(node)
    say(node.address or node.path)
    for path in node.children:
        say(f"Below it: {path}")
    for task in node.tasks:
        say(f"{task.id:11}  {task.state:9} {task.title}")
    for run in node.runs:
        print_item(run, "run", state="stale" * run.stale)
    for draft in node.drafts:
        print_item(draft, "draft")
    for decision in node.decisions:
        print_item(decision, "decision")
