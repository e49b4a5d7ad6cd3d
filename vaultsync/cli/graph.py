import click

from vaultsync.cli import options
from vaultsync.cli.output import counting, print_json, say


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME [OTHER]]")
@click.option(
    "--depth", type=click.IntRange(min=0), default=1, metavar="N", help="Steps from NAME."
)
@click.option("--notes", is_flag=True, help="Every note and link, not only entities.")
@click.option("--broken", is_flag=True, help="List the links that lead to no note.")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid diagram.")
@options.audience_option
@options.json_option
def graph(
    names: tuple[str, ...],
    depth: int,
    notes: bool,
    broken: bool,
    mermaid: bool,
    audience: str,
    as_json: bool,
) -> None:
    """Show the entity graph, the part around NAME, or the path from NAME to OTHER.

    \b
    Example:
      vaultsync graph --mermaid
      vaultsync graph Ines Atlas
      vaultsync graph --broken
    """
    if len(names) > 2 or (broken and names):
        raise click.UsageError(
            "Give at most two names, quoted if they hold spaces; none with --broken."
        )
    if mermaid and (as_json or broken or len(names) == 2):
        raise click.UsageError("--mermaid draws the graph: not JSON, broken links or a path.")
    vault = options.open_vault()
    result: object
    if broken:
        result = links = vault.broken_links(audience)
        lines = [f"{it.path}:{it.line}: {it.target}" for it in links] or ["No broken links."]
    elif len(names) == 2:
        result = steps = vault.path_between(names[0], names[1], audience)
        lines = [f"  {it.relation}: {it.name}  ({it.source}:{it.line})" for it in steps or ()]
        lines.insert(0, "Nothing joins them." if steps is None else names[0])
    else:
        result = network = vault.graph(*names, depth=depth, notes=notes, audience=audience)
        named = {node.id: node.name for node in network.nodes}
        lines = [
            f"{named[it.source]} -[{it.relation}]-> {named[it.target]}" for it in network.edges
        ]
        lines.append(f"{counting(len(named), 'node')}, {counting(len(network.edges), 'edge')}")
        if mermaid:
            lines = [network.mermaid()]
    if as_json:
        print_json(result)
    else:
        say("\n".join(lines))
