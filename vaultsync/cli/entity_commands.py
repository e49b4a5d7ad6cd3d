"""Commands for people, projects and other entities, and for the graph that links them."""

from typing import TYPE_CHECKING, Any

import click

from vaultsync.cli import options
from vaultsync.cli.options import example
from vaultsync.cli.output import report, report_text, report_written, say, styled, wants_json
from vaultsync.cli.vault_access import open_vault, through_agent
from vaultsync.language.wording import count_of

if TYPE_CHECKING:
    from vaultsync.index.graph import Relation
    from vaultsync.memory.entities.lookup import Entity

_SHOWN = 30
_type_option = click.option(
    "--type", type=click.Choice(["person", "project", "account", "service", "concept"])
)


@click.group()
@example("vaultsync entity show Maya")
def entity() -> None:
    """Look up, add and relate people, projects, accounts, services and concepts."""


@entity.command()
@click.argument("name", nargs=-1, required=True)
@click.option("--all", "everything", is_flag=True, help=f"Print more than {_SHOWN} of a kind.")
@options.audience_and_json
@example('vaultsync entity show "Maya Chen"')
def show(name: tuple[str, ...], everything: bool, audience: str) -> None:
    """Show the relations, backlinks and timeline of a name, alias or note."""
    entity = through_agent().entity(" ".join(name), audience)
    report(entity, lambda _: _print_entity(entity, everything))


def _print_entity(entity: "Entity", everything: bool) -> None:
    from vaultsync.memory.recall.plain_text import plain_words

    click.echo(styled(entity.name, bold=True), nl=False)
    say(f", {entity.type} ({entity.path or 'no note'})")
    if entity.aliases:
        say(f"Also: {', '.join(entity.aliases)}")
    timeline = [
        f"{event.date}  {f'{event.speaker}: ' if event.speaker else ''}"
        f"{plain_words(event.text, is_field=True)[:200]}  "
        f"({event.path}:{event.line}{'' if event.linked else ', unlinked'})"
        for event in entity.events
    ]
    relations = [*map(_relation_line, entity.relations)]
    sections = {"Relations": relations, "Backlinks": entity.backlinks, "Timeline": timeline}
    for title, lines in sections.items():
        if lines:
            click.echo(styled(f"\n{title}", bold=True))
        if len(lines) > _SHOWN and not everything:
            lines = [f"({len(lines) - _SHOWN:,} more with --all)", *lines[-_SHOWN:]]
        for line in lines:
            say(f"  {line}")


def _relation_line(step: "Relation") -> str:
    return f"{step.relation}: {step.name}  ({step.source}:{step.line})"


@entity.command("list")
@_type_option
@options.audience_and_json
@example("vaultsync entity list --type project")
def list_entities(type: str | None, audience: str) -> None:
    """List the entities."""
    entities = through_agent().entities(type, audience)
    lines = (f"{entity.type:8} {entity.name}  ({entity.path or 'no note'})" for entity in entities)
    report_text(entities, "\n".join(lines))


@entity.command()
@click.argument("name")
@_type_option
@click.option("--alias", "aliases", multiple=True, help="Another name. May be repeated.")
@click.option("--about", metavar="TEXT", help="A line for the note.")
@options.private
@options.audience_and_json
@example('vaultsync entity add "Maya Chen" --alias MC --about "Leads the platform team"')
def add(name: str, **keywords: Any) -> None:
    """Write an entity's note (a person's, by default), or add to the one that it has."""
    report_written(open_vault().add_entity(name, **keywords))


@entity.command()
@click.argument("subject")
@click.argument("relation")
@click.argument("other")
@options.audience_and_json
@example(
    "vaultsync entity link Ines parent Maya    # Ines's parent is Maya",
    "vaultsync entity link Maya owns Atlas",
)
def link(subject: str, relation: str, other: str, audience: str) -> None:
    """Write `RELATION: OTHER` in SUBJECT's note. It can then be read from both ends."""
    report_written(open_vault().link_entities(subject, relation, other, audience=audience))


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME [OTHER]]")
@click.option(
    "--depth", type=click.IntRange(min=0), default=1, metavar="N", help="Steps from NAME."
)
@click.option("--notes", is_flag=True, help="Every note and link, not only entities.")
@click.option("--broken", is_flag=True, help="List the links that lead to no note.")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid diagram.")
@options.audience_and_json
@example("vaultsync graph --mermaid", "vaultsync graph Ines Atlas", "vaultsync graph --broken")
def graph(names: tuple[str, ...], broken: bool, mermaid: bool, audience: str, **scope: Any) -> None:
    """Show the entity graph, the part around NAME, or the path from NAME to OTHER."""
    if len(names) > 2 or (broken and names):
        raise click.UsageError(
            "Give at most two names, quoted if they hold spaces; none with --broken."
        )
    if mermaid and (wants_json() or broken or len(names) == 2):
        raise click.UsageError("--mermaid draws the graph: not JSON, broken links or a path.")
    if broken:
        links = open_vault().broken_links(audience)
        lines = [f"{link.path}:{link.line}: {link.target}" for link in links]
        report_text(links, "\n".join(lines) or "No broken links.")
    elif len(names) == 2:
        steps = open_vault().path_between(names[0], names[1], audience)
        start = "Nothing joins them." if steps is None else names[0]
        report_text(steps, "\n  ".join([start, *map(_relation_line, steps or ())]))
    else:
        network = open_vault().graph(*names, audience=audience, **scope)
        name = {node.id: node.name for node in network.nodes}
        lines = [
            f"{name[edge.source]} -[{edge.relation}]-> {name[edge.target]}"
            for edge in network.edges
        ]
        lines.append(f"{count_of(len(name), 'node')}, {count_of(len(network.edges), 'edge')}")
        report_text(network, network.mermaid() if mermaid else "\n".join(lines))
