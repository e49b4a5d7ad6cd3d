from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.output import print_json, print_written, say, styled
from vaultsync.cli.reader import open_reader

if TYPE_CHECKING:
    from vaultsync.memory.entities.lookup import Entity

_SHOWN = 30
_type_option = click.option(
    "--type", "kind", type=click.Choice(["person", "project", "account", "service", "concept"])
)


@click.group()
def entity() -> None:
    """Look up, add and relate people, projects, accounts, services and concepts.

    \b
    Example:
      vaultsync entity show Maya
    """


@entity.command()
@click.argument("name", nargs=-1, required=True)
@click.option("--all", "everything", is_flag=True, help=f"Print more than {_SHOWN} of a kind.")
@options.audience_option
@options.json_option
def show(name: tuple[str, ...], everything: bool, audience: str, as_json: bool) -> None:
    """Show the relations, backlinks and timeline of a name, alias or note.

    \b
    Example:
      vaultsync entity show "Maya Chen"
    """
    found = open_reader().entity(" ".join(name), audience)
    if as_json:
        print_json(found)
    else:
        print_entity(found, everything)


@entity.command("list")
@_type_option
@options.audience_option
@options.json_option
def list_(kind: str | None, audience: str, as_json: bool) -> None:
    """List the entities.

    \b
    Example:
      vaultsync entity list --type project
    """
    found = open_reader().entities(kind, audience)
    if as_json:
        print_json(found)
        return
    for item in found:
        say(f"{item.type:8} {item.name}  ({item.path or 'no note'})")


@entity.command()
@click.argument("name")
@_type_option
@click.option("--alias", "aliases", multiple=True, help="Another name. May be repeated.")
@click.option("--about", metavar="TEXT", help="A line for the note.")
@options.audience_option
@options.json_option
def add(
    name: str,
    kind: str | None,
    aliases: tuple[str, ...],
    about: str | None,
    audience: str,
    as_json: bool,
) -> None:
    """Write an entity's note (a person's, by default), or add to the one that it has.

    \b
    Example:
      vaultsync entity add "Maya Chen" --alias MC --about "Leads the platform team"
    """
    vault = options.open_vault()
    written = vault.add_entity(name, kind, aliases=aliases, about=about, audience=audience)
    print_written(written, as_json)


@entity.command()
@click.argument("subject")
@click.argument("relation")
@click.argument("other")
@options.audience_option
@options.json_option
def link(subject: str, relation: str, other: str, audience: str, as_json: bool) -> None:
    """Write `RELATION: OTHER` in SUBJECT's note. It can then be read from both ends.

    \b
    Example:
      vaultsync entity link Ines parent Maya    # Ines's parent is Maya
      vaultsync entity link Maya owns Atlas
    """
    written = options.open_vault().link_entities(subject, relation, other, audience=audience)
    print_written(written, as_json)


def print_entity(found: "Entity", everything: bool = False) -> None:
    from vaultsync.memory.recall.plain_text import plain_words

    click.echo(styled(found.name, bold=True), nl=False)
    say(f", {found.type} ({found.path or 'no note'})")
    if found.aliases:
        say(f"Also: {', '.join(found.aliases)}")
    timeline = [
        f"{event.date}  {f'{event.speaker}: ' if event.speaker else ''}"
        f"{plain_words(event.text, is_field=True)[:200]}  "
        f"({event.path}:{event.line}{'' if event.linked else ', unlinked'})"
        for event in found.events
    ]
    relations = [f"{it.relation}: {it.name}  ({it.source}:{it.line})" for it in found.relations]
    sections = {"Relations": relations, "Backlinks": found.backlinks, "Timeline": timeline}
    for title, lines in sections.items():
        if lines:
            click.echo(styled(f"\n{title}", bold=True))
        if len(lines) > _SHOWN and not everything:
            lines = [f"({len(lines) - _SHOWN:,} more with --all)", *lines[-_SHOWN:]]
        for line in lines:
            say(f"  {line}")
