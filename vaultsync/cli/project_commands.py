"""Commands for the projects that the user works in."""

from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.options import example
from vaultsync.cli.output import in_brackets, report_each, report_text, styled
from vaultsync.cli.vault_access import open_vault

if TYPE_CHECKING:
    from vaultsync.chat.project_api import Project


@click.group()
@example("vaultsync project list", "vaultsync project tie . Atlas")
def project() -> None:
    """List the projects that you work in, and tie one to a note.

    What is said in a repository belongs to its project, and stays out of the others.
    """


@project.command(name="list")
@options.json
@example("vaultsync project list")
def list_projects() -> None:
    """List the projects, the latest first, with their other names, notes and rooms."""
    if_none = "Nothing was said in a project yet. `vaultsync install claude` connects Claude Code."
    report_each(open_vault().projects.list(), _print_project, if_none)


@project.command()
@click.argument("place", metavar="PROJECT")
@click.argument("note", required=False)
@click.option("--room", is_flag=True, help="PROJECT is a chat room. With no NOTE, untie it.")
@options.json
@example(
    "vaultsync project tie ~/code/billing-v2 Atlas", "vaultsync project tie --room atlas-team Atlas"
)
def tie(place: str, note: str | None, room: bool) -> None:
    """Tie a project, by its name or folder, to a NOTE in Projects/, which is made if need be.

    The note's lines then count as the project's own, and its aliases name the project. Projects
    and rooms that are tied to one note share their memory. To untie a project, take its name out
    of the note's aliases.
    """
    if room:
        written = open_vault().projects.tie_room(place, note)
    elif note:
        written = open_vault().projects.tie(options.name_or_folder(place), note)
    else:
        raise click.UsageError("Give the NOTE to tie the project to.")
    verb = "Nothing to change" if not written.changed else "Tied" if note else "Untied"
    report_text(written, f"{verb} in {written.path}")


def _print_project(project: "Project") -> None:
    details = in_brackets(
        f"also {', '.join(project.names)}" if project.names else "",
        project.note,
        *(f"room {room}" for room in project.rooms),
        f"last on {project.last}" if project.last else "",
    )
    click.echo(f"{styled(project.name, colour='cyan')} {details}")
